"""The rule that sets one of our results against a published one."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from knapscape.commands.reproduce.findings import Finding
from knapscape.folders.folder import Run
from knapscape.folders.record import flatten
from knapscape.reporting.page import Page
from knapscape.reporting.tables import Cell, Number, Table, listed

RULE = (
    "The papers give no intervals, so we take their sampling error to be like ours. A number agrees if the "
    "published value lies within our 95% interval, widened by √2 for that second error and by half of the "
    "last published digit. It matches only if it is also precise: neither the published value nor an end of "
    "our interval may be further from our value than a fifth of the published one, or 2 points for a "
    "percentage if that is more. Otherwise it is undecided. So is a number without an interval, because one "
    "observation, or several equal ones, do not show how much it can vary. Where the two do not agree, ours "
    "exceeds if it is the better of two fitnesses, coverages, instance counts or results of LA, and "
    "otherwise it differs. A name matches only if it is the same. There is no other tolerance, so a small "
    "difference can fail, and about one true match in twenty fails by chance."
)
PERCENTAGE_SLACK = 2
# Each verdict, and how it reads after a count above one.
PLURALS = {
    "matches": "match",
    "exceeds": "exceed",
    "differs": "differ",
    "undecided": "undecided",
    "not run": "not run",
}
UNKNOWN = "Cause not known."


@dataclass(frozen=True)
class Comparison:
    """One published result and ours, which is None if this run did not reach it.

    `better` is 1 where more is better, -1 where less is, and 0 for a number that only describes.
    `reason` is what the evidence says if the two do not match. `slack` is a distance that counts as
    precise even where it is more than a fifth of the published value, as it must be for a share of 0%.
    """

    label: str
    published: Number | str
    ours: Number | str | None
    better: int = 0
    reason: str = UNKNOWN
    slack: float = 0

    @property
    def lacks_interval(self) -> bool:
        """Whether ours is a number whose error is unknown."""
        return isinstance(self.ours, Number) and not self.ours.low < self.ours.high

    @property
    def verdict(self) -> str:
        ours, published = self.ours, self.published
        if ours is None:
            return "not run"
        if isinstance(ours, str) or isinstance(published, str):
            return "matches" if ours == published else "differs"
        if self.lacks_interval:
            return "undecided"
        lead = ours.value - published.value
        below, above = ours.value - ours.low, ours.high - ours.value
        if abs(lead) <= math.sqrt(2) * (below if lead > 0 else above) + 0.5 * 10**-published.digits:
            precise = max(abs(lead), below, above) <= max(self.slack, published.value / 5)
            return "matches" if precise else "undecided"
        return "exceeds" if lead * self.better > 0 else "differs"


class Ledger:
    """Puts the comparisons with one paper on the page, and keeps count of their verdicts."""

    def __init__(self, page: Page, run: Run, sizes: Mapping[str, int]) -> None:
        """`sizes` are the paper's values of some keys of `run`'s configuration."""
        self._page = page
        self.by_subject: dict[str, Counter[str]] = {}
        """The verdicts of each table, under a few words on what it holds."""
        self.findings: list[Finding] = []
        """The paper's conclusions."""
        ours = flatten(run.config)
        self.departures = [
            f"{key} is {ours[key]:,} (paper: {size:,})" for key, size in sizes.items() if ours[key] != size
        ]

    @property
    def counts(self) -> Counter[str]:
        """How often each verdict was given."""
        return sum(self.by_subject.values(), Counter())

    def warn_of_sizes(self) -> None:
        if self.departures:
            self._page.warning(
                f"This run's sizes are not the paper's: {listed(self.departures)}. "
                "The verdicts below therefore say nothing about whether the paper reproduces."
            )

    def add(self, name: str, subject: str, remark: str, comparisons: Sequence[Comparison]) -> None:
        """Show the table `name`. Its caption is its `subject`, and then the `remark`."""
        self.by_subject[subject] = Counter(comparison.verdict for comparison in comparisons)
        rows: list[list[Cell]] = []
        for comparison in comparisons:
            verdict = comparison.verdict
            why = None
            if comparison.lacks_interval:
                why = "Our observations are too few, or too alike, to give an interval."
            elif verdict == "undecided":
                why = "Our interval is too wide to tell."
            elif verdict in ("exceeds", "differs"):
                why = "No cause is sought at these sizes." if self.departures else comparison.reason
            rows.append([comparison.label, comparison.published, comparison.ours, verdict, why])
        header = ["Quantity", "Published", "Ours", "Verdict", "Why, as far as the evidence goes"]
        self._page.table(Table(name, f"{subject}{remark}.", header, rows))

    def tally(self) -> str:
        """Such as "62 results, 20 match, 30 exceed and 12 differ"."""
        parts = [
            f"{count} {verdict if count == 1 else plural}"
            for verdict, plural in PLURALS.items()
            if (count := self.counts[verdict])
        ]
        return f"{self.counts.total()} results, {listed(parts)}"
