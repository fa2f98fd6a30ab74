import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.optimize

from pipeline.problems.exact import solve_integers


def test_standard_output_comes_back_after_solves_that_overlap(monkeypatch, capfd):
    milp, (first_in, second_in, first_out) = scipy.optimize.milp, (threading.Event() for _ in range(3))

    def overlapping(*arguments, **options):
        arrived, awaited = (second_in, first_out) if first_in.is_set() else (first_in, second_in)
        arrived.set()
        assert awaited.wait(60)
        os.write(1, b"noise")
        return milp(*arguments, **options)

    monkeypatch.setattr(scipy.optimize, "milp", overlapping)
    task = np.array([-1, -2]), np.array([[1, 1]]), -np.inf, np.array([1]), 1
    with ThreadPoolExecutor(2) as threads:
        first = threads.submit(solve_integers, *task)
        assert first_in.wait(60)
        second = threads.submit(solve_integers, *task)
        assert first.result()[1] == -2
        first_out.set()
        assert second.result()[1] == -2
    os.write(1, b"heard")
    assert capfd.readouterr().out == "heard"
