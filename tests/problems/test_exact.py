import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.optimize

from knapscape.problems.proofs.program import Program, suggest

ONE_OF_TWO = Program(*map(np.array, ([-1, -2], [0, 0], [1, 1], [[1, 1]], [0], [1])))


def test_a_suggestion_that_breaks_a_row_is_dropped(monkeypatch):
    answer = scipy.optimize.OptimizeResult(x=np.array([1.0, 1.0]), success=True)
    monkeypatch.setattr(scipy.optimize, "milp", lambda *arguments, **options: answer)
    assert suggest(ONE_OF_TWO) is None


def test_standard_output_comes_back_after_solves_that_overlap(monkeypatch, capfd):
    milp, (first_in, second_in, first_out) = scipy.optimize.milp, (threading.Event() for _ in range(3))

    def overlapping(*arguments, **options):
        arrived, awaited = (second_in, first_out) if first_in.is_set() else (first_in, second_in)
        arrived.set()
        assert awaited.wait(60)
        os.write(1, b"noise")
        return milp(*arguments, **options)

    monkeypatch.setattr(scipy.optimize, "milp", overlapping)
    with ThreadPoolExecutor(2) as threads:
        first = threads.submit(suggest, ONE_OF_TWO)
        assert first_in.wait(60)
        second = threads.submit(suggest, ONE_OF_TWO)
        assert first.result().tolist() == [0, 1]
        first_out.set()
        assert second.result().tolist() == [0, 1]
    os.write(1, b"heard")
    assert capfd.readouterr().out == "heard"
