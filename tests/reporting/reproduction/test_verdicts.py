import pytest

from knapscape.commands.reproduce import published
from knapscape.commands.reproduce.verdicts import PERCENTAGE_SLACK, Comparison
from knapscape.reporting.tables import Number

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
        (Number(2.55, 2), Number(2.554, 2, 2.5539, 2.5541), 0, "matches"),
        (Number(2.55, 2), Number(2.556, 2, 2.5559, 2.5561), 0, "differs"),
        (Number(131, 0), Number(2065, 0, 0, 4000), 1, "undecided"),
        (Number(125, 0), Number(116, 0, 0, 168), 1, "undecided"),
        (Number(2.55, 2), Number(2.5, 2, 1.2, 3.8), 0, "undecided"),
        (Number(15, 0), Number(21, 0, 21, 21), 0, "undecided"),
        (Number(15, 0), Number(21, 0), 1, "undecided"),
        (Number(15, 0), Number(15, 0), 0, "undecided"),
        ("rfbx", "rfbx", 0, "matches"),
        ("rfbx", "fvc", 0, "differs"),
        (Number(1), None, 1, "not run"),
    ],
)
def test_the_rule(theirs, ours, better, verdict):
    assert Comparison("", theirs, ours, better).verdict == verdict


def test_a_small_percentage_matches_within_two_points():
    def verdict(high):
        return Comparison("", Number(0, 1), Number(0, 1, 0, high), slack=PERCENTAGE_SLACK).verdict

    assert (verdict(1.7), verdict(3.4)) == ("matches", "undecided")


def test_the_published_numbers_add_up_as_in_the_papers():
    for row in published.COVERAGE.values():
        assert row["Def"] + row["MPW"] + row["MaP"] + row["MiW"] == row["all"]
    assert [sum(values) for values in published.OVERLAPS.values()] == [93, 101, 105]
    # At the full budget there are no ties, so ranks average to those of a permutation.
    assert sum(row[0] for row in published.TRAINING_RANKS[100_000].values()) == pytest.approx(10)
    assert sum(row[0] for row in published.TEST_RANKS[100_000].values()) == pytest.approx(21)
