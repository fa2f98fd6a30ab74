from contextlib import closing

import pytest
from matplotlib.figure import Figure

from knapscape.reporting import saving


def save_all(folder, titles, cpus, monkeypatch):
    monkeypatch.setattr(saving, "usable_cpus", lambda: cpus)
    folder.mkdir()
    with closing(saving.FigureSaver()) as saver:
        for number, title in enumerate(titles):
            figure = Figure((2, 1))
            figure.suptitle(title)
            saver.save(figure, folder / f"figure.{number}")
        saver.finish()
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_figures_saved_side_by_side_are_those_saved_in_turn(tmp_path, monkeypatch):
    together, in_turn = (save_all(tmp_path / str(cpus), "abcde", cpus, monkeypatch) for cpus in (2, 1))
    assert together == in_turn and len(set(together.values())) == 10


def test_an_error_in_a_copy_reaches_the_caller(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="nonsense"):
        save_all(tmp_path / "figures", ["fine", r"$\nonsense$"], 2, monkeypatch)
