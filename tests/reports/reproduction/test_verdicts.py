import pytest

from pipeline.reports.reproduction import published
from pipeline.reports.reproduction.verdicts import Comparison
from pipeline.reports.tables import Number

OURS = Number(100, 1, 98, 101)


@pytest.mark.parametrize(
    ("theirs", "ours", "better", "verdict"),
    [
        (Number(97.2, 1), OURS, 1, "matches"),
        (Number(97.1, 1), OURS, 1, "exceeds"),
        (Number(97.1, 1), OURS, 0, "differs"),
        (Number(97.1, 1), OURS, -1, "differs"),
        (Number(101.4, 1), OURS, 1, "matches"),
        (Number(101.5, 1), OURS, 1, "differs"),
        (Number(101.5, 1), OURS, -1, "exceeds"),
        (Number(2.55, 2), Number(2.554), 0, "matches"),
        (Number(2.55, 2), Number(2.556), 0, "differs"),
        (Number(131, 0), Number(2065, 0, 0, 4000), 1, "undecided"),
        (Number(1.4, 1), Number(2.8, 1, 1.3, 5.9), 0, "matches"),
        ("rfbx", "rfbx", 0, "matches"),
        ("rfbx", "fvc", 0, "differs"),
        (Number(1), None, 1, "not run"),
    ],
)
def test_the_rule(theirs, ours, better, verdict):
    assert Comparison("", theirs, ours, better).verdict == verdict


def test_the_published_numbers_add_up_as_in_the_papers():
    for row in published.COVERAGE.values():
        assert row["Def"] + row["MPW"] + row["MaP"] + row["MiW"] == row["all"]
    assert [sum(values) for values in published.OVERLAPS.values()] == [93, 101, 105]
    # At the full budget there are no ties, so ranks average to those of a permutation.
    assert sum(row[0] for row in published.TRAINING_RANKS[100_000].values()) == pytest.approx(10)
    assert sum(row[0] for row in published.TEST_RANKS[100_000].values()) == pytest.approx(21)
