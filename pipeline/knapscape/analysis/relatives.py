"""Which instances are relatives, and so count as one observation in folds, tests and intervals.

A search makes each instance by changing an earlier one a little, so its instances are near-copies. A table
tells an instance's search by the columns `target` and `repeat`. Exports keep the name, `SOLVER-PASS-NUMBER`,
which tells it too if SOLVER is the instance's target, a built-in solver or a dotted name. Other names of that
form, such as `set-100-1`, are common in benchmarks whose instances are independent, so they count only if the
instances bear them out. Instances that tell no search are grouped by their numbers.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knapscape.analysis.near_copies import group_near_copies, joined
from knapscape.problems import registry
from knapscape.reporting.tables import counted

ENOUGH_PASSES = 10
INFERENCE = "reliable intervals and tests"
LABELS = ("name", "target", "repeat")
"""The columns that can tell an instance's search."""

_BUILT_IN = "|".join(
    re.escape(solver)
    for name in registry.BUILT_IN
    for solver in (*registry.glossary(name).solvers, "optimum")
)
_DOTTED = r"[^\W\d]\w*(?:\.[^\W\d]\w*)+"
# A name that occurs twice gets its folder in front or a number behind, which a file name spells with "_".
_ENDING = r"-(?P<repeat>0|[1-9]\d{0,2})-\d+(?:[#~_]\d+)*$"
_GENERATED = re.compile(rf"(?:^|[/_])(?P<solver>{_BUILT_IN}|{_DOTTED}){_ENDING}")
_PERHAPS_GENERATED = re.compile(rf"(?P<solver>[^/]+?){_ENDING}")

Search = tuple[str, int]
"""A search's solver and pass."""


def generated_names(solvers: pa.Array, repeat: int, numbers: pa.Array) -> pa.Array:
    """Such as MPW-3-17, for number 17 of the instances that MPW wins in pass 3."""
    return pc.binary_join_element_wise(solvers, str(repeat), numbers.cast(pa.string()), "-")


def stated_passes(table: pd.DataFrame) -> pd.Series:
    """The pass of each row that has a `target` and a whole number as its `repeat`, and null elsewhere."""
    table = table.reindex(columns=["target", "repeat"])
    repeats = pd.to_numeric(table["repeat"], errors="coerce").astype(float)
    is_stated = table["target"].notna() & (repeats % 1 == 0) & repeats.between(0, 2**31)
    return repeats.where(is_stated).astype("Int64")


def searches_of(table: pd.DataFrame) -> np.ndarray:
    """A number for each row, which is the same for the rows of one search, and for all that state none."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(search, len(numbers)) for search in _stated_searches(table)], int)


def _stated_searches(table: pd.DataFrame) -> list[Search | None]:
    labels, repeats = table.reindex(columns=["name", "target"]), stated_passes(table).fillna(-1).tolist()
    names = labels["name"].fillna("").astype(str).tolist()
    return list(map(_search_of, names, labels["target"].tolist(), repeats))


def _search_of(name: str, target: object, repeat: int) -> Search | None:
    """The solver and the pass of the search that made an instance, if any. `repeat` is -1 if not stated."""
    if repeat >= 0:
        return str(target), repeat
    if match := _GENERATED.search(name):
        return match["solver"], int(match["repeat"])
    if isinstance(target, str) and (match := re.search(f"(?:^|/){re.escape(target)}{_ENDING}", name)):
        return target, int(match["repeat"])
    return None


def group_labels(table: pa.Table) -> list[str]:
    """The group of each instance in `table`, such as "pass 3", "search MPW", "group 17" or "instance 5".

    `table` has the column `name`, and may have `target`, `repeat` and the instances' arrays. Passes of
    different runs share a group if they have the same number, because runs with the same seed start them from
    the same instances.
    """
    stated = table.select([key for key in LABELS if key in table.column_names]).to_pandas()
    searches = _stated_searches(stated)
    arrays = [column.combine_chunks() for column in table.columns if column.type.num_fields]
    if arrays:
        searches = _with_confirmed_names(searches, stated["name"].tolist(), arrays)
    known = [search for search in searches if search]
    if len(known) < len(searches):
        return _labels_by_likeness(searches, arrays)
    if len({repeat for _, repeat in known}) == 1:
        return [f"search {solver}" for solver, _ in known]
    return [f"pass {repeat}" for _, repeat in known]


def _with_confirmed_names(
    searches: Sequence[Search | None], names: Sequence[str], arrays: Sequence[pa.Array]
) -> list[Search | None]:
    """`searches`, with those of the names that look generated for a solver that we do not know.

    A solver's names are believed if its passes count from 0, and if one of them does hold near-copies.
    """
    rows_of: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, name in enumerate(names):
        if searches[row] is None and (match := _PERHAPS_GENERATED.search(name)):
            rows_of[match["solver"]][int(match["repeat"])].append(row)
    confirmed = list(searches)
    for solver, passes in rows_of.items():
        if 0 in passes and any(_holds_near_copies(arrays, rows) for rows in passes.values()):
            for repeat, rows in passes.items():
                for row in rows:
                    confirmed[row] = solver, repeat
    return confirmed


def _holds_near_copies(arrays: Sequence[pa.Array], rows: list[int]) -> bool:
    groups = group_near_copies([array.take(rows) for array in arrays], np.ones(len(rows), bool))
    return len(set(groups.tolist())) < len(rows)


def _labels_by_likeness(searches: Sequence[Search | None], arrays: Sequence[pa.Array]) -> list[str]:
    """An instance without a search joins its near-copies, and so their pass if they have one."""
    passes = np.array([search[1] if search else -1 for search in searches])
    stated = np.flatnonzero(passes >= 0)
    _, firsts, pass_of = np.unique(passes[stated], return_index=True, return_inverse=True)
    groups = joined(group_near_copies(arrays, passes < 0), stated, stated[firsts][pass_of])
    labels = {
        group: f"group {group}" if size > 1 else f"instance {group}"
        for group, size in enumerate(np.bincount(groups))
    }
    labels |= {groups[row]: f"pass {passes[row]}" for row in stated[firsts]}
    return [labels[group] for group in groups.tolist()]


@dataclass(frozen=True)
class Relatives:
    """Instances in groups. Those of different groups are independent of each other."""

    groups: np.ndarray
    """int[instances]: each instance's group, numbered from 0 in order of appearance."""
    unit: str
    """What a group is.

    That is a "pass", a "search" if there is one pass, a "group" of near-copies if no instance tells its pass,
    or an "instance" if none is related.
    """
    origins: int
    """How many of the groups are passes or searches. The others come from elsewhere."""
    by_likeness: bool = False
    """Whether some groups are known only by their instances' numbers."""

    @classmethod
    def of(cls, labels: Sequence[str]) -> "Relatives":
        """From what `group_labels` gives."""
        groups, distinct = pd.factorize(np.array(labels, dtype=object))
        if len(distinct) == len(groups):
            return cls(groups, "instance", 0)
        kinds = [label.partition(" ")[0] for label in distinct]
        unit = next((kind for kind in ("pass", "search") if kind in kinds), "group")
        return cls(groups, unit, 0 if unit == "group" else kinds.count(unit), "group" in kinds)

    @property
    def count(self) -> int:
        """The number of groups."""
        return int(self.groups.max()) + 1

    @property
    def exist(self) -> bool:
        """Whether any instance has a relative."""
        return self.unit != "instance"

    def __str__(self) -> str:
        """Such as "10 passes", "4 searches of one pass", "9 groups" or "2 passes and 30 other instances"."""
        if not self.origins:
            return counted(self.count, self.unit)
        text = counted(self.origins, self.unit)
        if self.unit == "search":
            text += " of one pass"
        if others := self.count - self.origins:
            text += f" and {counted(others, 'other group' if self.by_likeness else 'other instance')}"
        return text

    def warning(self, purpose: str, needed: int = ENOUGH_PASSES) -> str | None:
        """What to tell the user if the instances are of fewer passes than the `needed` for `purpose`."""
        if self.unit == "group" and self.count < needed:
            return (
                f"Some instances are near-copies of others, which leaves only {self}: too few for {purpose}. "
                f"Use at least {needed} instances that are not related."
            )
        if self.unit == "search" or (self.unit == "pass" and self.origins < needed):
            return (
                f"The instances of one search are near-copies, and these come from only {self}: too few for "
                f"{purpose}. Use instances of at least {needed} passes (search.repeats={needed})."
            )
        return None
