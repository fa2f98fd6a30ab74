"""Which instances are relatives, and so count as one observation in folds, tests and intervals.

A search makes each instance by changing an earlier one a little, so its instances are near-copies. A table
tells an instance's search by the columns `target` and `repeat`. Exports keep the name, `SOLVER-PASS-NUMBER`,
which tells it too if SOLVER is the instance's target, a built-in solver or a dotted name. Other names of that
form, such as `set-100-1`, are common in benchmarks whose instances are independent.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from pipeline.problems import registry
from pipeline.reports.tables import counted
from pipeline.runtime.folder import Run

ENOUGH_PASSES = 10
INFERENCE = "reliable intervals and tests"

_BUILT_IN = "|".join(
    re.escape(solver) for name in registry.BUILT_IN for solver in registry.part(name, "parameters").SOLVERS
)
_DOTTED = r"[^\W\d]\w*(?:\.[^\W\d]\w*)+"
# A name that occurs twice gets its folder in front or a number behind, which a file name spells with "_".
_ENDING = r"-(?P<repeat>0|[1-9]\d{0,2})-\d+(?:[#~_]\d+)*$"
_GENERATED = re.compile(rf"(?:^|[/_])(?P<solver>{_BUILT_IN}|{_DOTTED}){_ENDING}")


def generated_name(solver: str, repeat: int, number: int) -> str:
    """The name of the `number`-th instance that `solver` wins in pass `repeat`."""
    return f"{solver}-{repeat}-{number}"


def stated_passes(table: pd.DataFrame) -> pd.Series:
    """The pass of each row that has a `target` and a whole number as its `repeat`, and null elsewhere."""
    table = table.reindex(columns=["target", "repeat"])
    repeats = pd.to_numeric(table["repeat"], errors="coerce").astype(float)
    return repeats.where(table["target"].notna() & (repeats % 1 == 0) & repeats.between(0, 2**31)).astype(
        "Int64"
    )


def searches_of(table: pd.DataFrame) -> np.ndarray:
    """A number for each row, which is the same for the rows of one search, and for all that state none."""
    labels, repeats = table.reindex(columns=["name", "target"]), stated_passes(table).fillna(-1).tolist()
    found = map(
        _search_of, labels["name"].fillna("").astype(str).tolist(), labels["target"].tolist(), repeats
    )
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(search, len(numbers)) for search in found], int)


def _search_of(name: str, target: object, repeat: int) -> tuple[str, int] | None:
    """The solver and the pass of the search that made an instance, if any. `repeat` is -1 if not stated."""
    if repeat >= 0:
        return str(target), repeat
    if match := _GENERATED.search(name):
        return match["solver"], int(match["repeat"])
    if isinstance(target, str) and (match := re.search(f"(?:^|/){re.escape(target)}{_ENDING}", name)):
        return target, int(match["repeat"])
    return None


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
    def of(cls, names: Sequence[str], table: pd.DataFrame | None = None) -> "Relatives":
        """Group instances by their names and by `table`, which has a row for each and any columns.

        Passes of different runs share a group if they have the same number, because runs with the same
        seed start them from the same instances.
        """
        table = pd.DataFrame(index=range(len(names))) if table is None else table
        targets = table["target"] if "target" in table else [None] * len(names)
        found = list(map(_search_of, names, targets, stated_passes(table).fillna(-1).tolist()))
        unit = "pass"
        keys = [f"pass {search[1]}" if search else row for row, search in enumerate(found)]
        if all(found) and len(set(keys)) == 1:
            unit, keys = "search", [search[0] for search in found if search]
        groups, distinct = pd.factorize(np.array(keys, dtype=object))
        if len(distinct) == len(groups):
            return cls(groups, "instance", 0)
        return cls(groups, unit, len(distinct) - found.count(None))

    @classmethod
    def in_run(cls, run: Run, names: Sequence[str]) -> "Relatives":
        """Group the instances of `run` that have these names."""
        path = run.path / "instances.parquet"
        if not path.is_file():  # a sweep's ranks can be used without it
            return cls.of(names)
        table = run.table(
            "instances", [key for key in ("name", "target", "repeat") if key in pq.read_schema(path).names]
        )
        return cls.of(names, table.set_index("name").reindex(names))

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
