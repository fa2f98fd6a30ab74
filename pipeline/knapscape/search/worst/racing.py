"""Where scores vary, the highest of many means is high by luck. So whichever find leads gets more runs."""

import heapq
from collections.abc import Sequence

from knapscape.kernels.rng import Random
from knapscape.search.worst.assessment import Assessor
from knapscape.search.worst.confirming import remeasured
from knapscape.search.worst.finds import Find

MOST_RUNS = 4096


def raced(assessor: Assessor, finds: Sequence[Find], runs: int, budget: int, random: Random) -> list[Find]:
    """`finds`, whose verdicts rest on so many `runs`, after up to `budget` more.

    The leader's runs are doubled until it has `longest(budget)`, or another leads. Its last figure comes from
    those runs alone, which played no part in making it the leader.
    """
    finds, most = list(finds), longest(budget)
    queue = [(-find.verdict.severity, place, runs) for place, find in enumerate(finds)]
    heapq.heapify(queue)
    while queue and queue[0][2] < most and budget > 0:
        _, place, done = heapq.heappop(queue)
        more, find = min(2 * done, most), finds[place]
        verdict, _ = remeasured(assessor, find, more, random)
        if more < most:
            old, share = find.verdict, more / (done + more)
            score, better = (
                was + share * (now - was) for was, now in zip(old[2:4], verdict[2:4], strict=True)
            )
            verdict = assessor.verdict(score, better, old.proved, old.seed)
        finds[place], budget = find._replace(verdict=verdict), budget - more
        heapq.heappush(queue, (-verdict.severity, place, more))
    return finds


def longest(budget: int) -> int:
    """The runs on which the figure of a race's winner rests."""
    return min(budget // 8, MOST_RUNS)
