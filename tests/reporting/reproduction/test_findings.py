import pytest

from knapscape.commands.reproduce.findings import FAILS, HOLDS, UNDECIDED, lead_of, verdict_on
from knapscape.reporting.tables import Number

AHEAD, OPEN, BEHIND = Number(2, 1, 1, 3), Number(1, 1, -1, 3), Number(-2, 1, -3, -1)


@pytest.mark.parametrize(
    ("leads", "verdict"),
    [
        ([AHEAD, AHEAD], HOLDS),
        ([AHEAD, OPEN], UNDECIDED),
        ([AHEAD, OPEN, BEHIND], FAILS),
        ([Number(1)], HOLDS),
        ([Number(0)], FAILS),
    ],
)
def test_a_finding_holds_only_if_every_lead_is_sure(leads, verdict):
    assert verdict_on(leads) == verdict


def test_far_more_asks_for_a_multiple():
    ours, theirs = Number(270, 0, 260, 280), Number(250, 0, 245, 255)
    assert verdict_on([lead_of(ours, theirs)]) == HOLDS
    assert verdict_on([lead_of(ours, theirs, factor=2)]) == FAILS
