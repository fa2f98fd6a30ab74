"""The papers' conclusions, and whether each holds in our run."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from knapscape.commands.sweep.ranks import Ranks
from knapscape.reporting.tables import Number

HOLDS, FAILS, UNDECIDED, UNTESTED = "holds", "does not hold", "undecided", "not tested"
RULE = (
    "A finding says that something is ahead of something else. It holds if each such lead has a 95% interval "
    "above 0 in our run, and does not hold if one lies below 0. “Far more” asks for twice as many, and "
    "“more” of a count does not hold if ours is no higher. Otherwise it is undecided."
)


class Finding(NamedTuple):
    """One conclusion of a paper."""

    claim: str
    verdict: str
    evidence: str


def verdict_on(leads: Sequence[Number]) -> str:
    """That on the claim that all these `leads` are positive. One without an interval never varied."""
    ends = [(lead.low, lead.high) if lead.has_interval else (lead.value, lead.value) for lead in leads]
    if any(high < 0 or low == high == 0 for low, high in ends):
        return FAILS
    return HOLDS if all(low > 0 for low, _ in ends) else UNDECIDED


def lead_of(own: Number, other: Number, factor: float = 1) -> Number:
    """How far `own` is above so many times an independent `other`."""
    halves = [(number.high - number.low) / 2 if number.has_interval else 0 for number in (own, other)]
    lead, half = own.value - factor * other.value, math.hypot(halves[0], factor * halves[1])
    return Number(lead, own.digits, lead - half, lead + half)


def rank_finding(
    claim: str,
    readings: Sequence[Ranks],
    budget: int,
    pairs: Sequence[tuple[str, str]],
    published: Mapping[str, float],
) -> Finding:
    """That the first of each of the `pairs` has the better mean rank. `readings`: as written, and fitted."""
    if budget not in readings[0].budgets:
        return Finding(claim, UNTESTED, f"This run has no results at {budget:,} evaluations.")

    def verdict(ranks: Ranks) -> str:
        most = len(ranks.strategies)
        places = {name: ranks.at(ranks.rank, budget, name).astype(float) for name in ranks.strategies}
        return verdict_on(
            [ranks.mean(places[worse] - places[better], 2, -most, most) for better, worse in pairs]
        )

    def order(means: Mapping[str, float]) -> str:
        return ", ".join(f"{name} {means[name]:.2f}" for name in sorted(means, key=means.__getitem__))

    written, fitted = readings
    ours = {name: written.mean_rank(budget, name).value for name in published}
    evidence = (
        f"Mean ranks here: {order(ours)}. Published: {order(published)}. With ea=fitted: {verdict(fitted)}."
    )
    return Finding(claim, verdict(written), evidence)


def rank_findings(
    train: Sequence[Ranks],
    test: Sequence[Ranks],
    training_table: Mapping[int, Mapping[str, Sequence[float]]],
    test_table: Mapping[int, Mapping[str, Sequence[float]]],
) -> list[Finding]:
    """Those of the paper on constraint handling, whose tables give the mean rank first."""
    findings = []
    for budget, rows in training_table.items():
        means = {name: values[0] for name, values in rows.items()}
        order = sorted(means, key=means.__getitem__)
        claim = f"After {budget:,} evaluations, the techniques rank {', '.join(order)}"
        findings.append(rank_finding(claim, train, budget, list(itertools.pairwise(order)), means))
    for budget, rows in test_table.items():
        means = {name: values[0] for name, values in rows.items()}
        behind = [name for name in means if means[name] > means["LA"]]
        ahead = [name for name in means if means[name] < means["LA"]]
        rivals = f"all but {', '.join(ahead)}" if ahead else "all the others"
        claim = f"After {budget:,} evaluations, switching by the landscape (LA) ranks ahead of {rivals}"
        findings.append(rank_finding(claim, test, budget, [("LA", name) for name in behind], means))
    return findings
