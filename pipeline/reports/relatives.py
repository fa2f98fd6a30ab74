"""Which instances are relatives, and so count as one observation in folds, tests and intervals.

A search makes each instance by changing an earlier one a little, so its instances are near-copies. A
generated instance is called `SOLVER-PASS-NUMBER`. Every export and every sweep keeps that name, so the name
alone tells where an instance came from.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.constraints.parameters import TECHNIQUES
from pipeline.problems.knapsack.parameters import HEURISTICS
from pipeline.reports.tables import counted

ENOUGH_PASSES = 10
INFERENCE = "reliable intervals and tests"

_BUILT_IN = "|".join((*HEURISTICS, *TECHNIQUES))
_DOTTED = r"[^\W\d]\w*(?:\.[^\W\d]\w*)+"
# A name that occurs twice gets its folder in front or a number behind, which a file name spells with "_".
_GENERATED = re.compile(
    rf"(?:^|[/_])(?P<solver>{_BUILT_IN}|{_DOTTED})-(?P<repeat>0|[1-9]\d{{0,2}})-\d+(?:[#~_]\d+)*$"
)


def generated_name(solver: str, repeat: int, number: int) -> str:
    """The name of the `number`-th instance that `solver` wins in pass `repeat`."""
    return f"{solver}-{repeat}-{number}"


@dataclass(frozen=True)
class Relatives:
    """Instances in groups. Those of different groups are independent of each other."""

    groups: np.ndarray
    """int[instances]: each instance's group, numbered from 0 in order of appearance."""
    unit: str
    """What a group is: a "pass", a "search" if there is one pass, or an "instance" if none is related."""
    origins: int
    """How many of the groups are passes or searches. Each of the others is an instance from elsewhere."""

    @classmethod
    def of(cls, names: Iterable[str]) -> "Relatives":
        """Group instances by their names.

        Passes of different runs share a group if they have the same number, because runs with the same
        seed start them from the same instances.
        """
        found = [_GENERATED.search(name) for name in names]
        unit = "pass"
        keys = [match["repeat"] if match else row for row, match in enumerate(found)]
        if all(found) and len(set(keys)) == 1:
            unit, keys = "search", [match["solver"] for match in found if match]
        groups, distinct = pd.factorize(np.array(keys, dtype=object))
        if len(distinct) == len(groups):
            return cls(groups, "instance", 0)
        return cls(groups, unit, len(distinct) - found.count(None))

    @property
    def count(self) -> int:
        """The number of groups."""
        return int(self.groups.max()) + 1

    @property
    def exist(self) -> bool:
        """Whether any instance has a relative."""
        return self.unit != "instance"

    def __str__(self) -> str:
        """Such as "10 passes", "4 searches of one pass" or "2 passes and 30 other instances"."""
        if not self.exist:
            return counted(self.count, "instance")
        text = counted(self.origins, self.unit) + " of one pass" * (self.unit == "search")
        others = self.count - self.origins
        return f"{text} and {counted(others, 'other instance')}" if others else text

    def warning(self, purpose: str, needed: int = ENOUGH_PASSES) -> str | None:
        """What to tell the user if the instances are of fewer passes than the `needed` for `purpose`."""
        if not self.exist or (self.unit == "pass" and self.origins >= needed):
            return None
        return (
            f"The instances of one search are near-copies, and these come from only {self}: too few for "
            f"{purpose}. Use instances of at least {needed} passes (search.repeats={needed})."
        )
