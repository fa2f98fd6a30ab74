"""What `inspect` shows of knapsacks: their table, the optimum, and the items that each solver packs."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pipeline.problems.inspection import Inspection, Rows, exact, rounded
from pipeline.problems.knapsack.heuristics import heuristic_items
from pipeline.problems.knapsack.instance import Instance, InstanceSet
from pipeline.problems.knapsack.optimum.solver import best_items
from pipeline.problems.knapsack.parameters import FEATURES, HEURISTICS, STANDARD_FEATURES

# A terminal shows the packed items of so many instances, if none has more than so many items.
_MOST_INSTANCES, _MOST_ITEMS = 5, 100
_LINE = 72


@dataclass(frozen=True, eq=False)
class KnapsackInspection(Inspection):
    """The result of `inspect` on knapsacks.

    `table` has a row an instance, in the units of its file: `name`, `items`, `total_profit`, `total_weight`,
    the built-in features, `profit_<solver>`, `winner` (null on a tie), `optimum` (null unless proved),
    `best_found` and `upper_bound` (null unless the optimum was sought), and `target` if any file has one.

    The items that built-in solvers pack are worked out only as `records` reaches each instance.
    """

    score_name = "profit"

    _instances: InstanceSet = field(repr=False)
    _returned: dict[str, list[bytes | None]] = field(repr=False)
    """For each of the user's solvers, a bit for each item of each instance. None where it gave a number."""

    def records(self) -> Iterator[dict[str, Any]]:
        for row, record in enumerate(self._without_items()):
            yield record | self._items(row, record)

    def remark(self) -> str:
        return f"The optimum is proved for {self.table['optimum'].notna().sum():,}." * self._sought

    @property
    def _sought(self) -> bool:
        return bool(self.table["upper_bound"].notna().any())

    def _without_items(self) -> Iterator[dict[str, Any]]:
        before = ["name", "items", "capacity", "total_profit", "total_weight"]
        return self._records(before, ["winner", "optimum", "upper_bound"])

    def _items(self, row: int, record: dict[str, Any]) -> dict[str, Any]:
        """The keys `solution` and `packed` of a record."""
        one = self._instances[row]
        arguments = one.profits, one.weights, one.capacity

        def optimal(profit: float) -> list[int]:
            return best_items(*arguments, round(profit * 10**one.decimals)).tolist()

        solution = None if record["optimum"] is None else optimal(record["optimum"])
        packed: dict[str, list[int] | None] = {}
        for name in self.portfolio:
            if name in self._returned:
                bits = self._returned[name][row]
                packed[name] = None if bits is None else _set_bits(bits)
            elif name in HEURISTICS:
                packed[name] = heuristic_items(name, *arguments).tolist()
            else:  # the solver `optimum`
                packed[name] = optimal(record["profit"][name]) if solution is None else list(solution)
        return {"solution": solution, "packed": packed}

    def _listing(self) -> list[Rows | str]:
        structural = FEATURES[len(STANDARD_FEATURES) :]
        features, structure = [["name", "items", *STANDARD_FEATURES]], [["name", *structural]]
        profits = [["name", *self.portfolio, "winner", *["optimum"] * self._sought]]
        for record, best in zip(self._without_items(), self.table["best_found"], strict=True):
            values = [rounded(record["features"][key]) for key in STANDARD_FEATURES[1:]]
            features.append([record["name"], exact(record["items"]), exact(record["capacity"]), *values])
            structure.append([record["name"], *(rounded(record["features"][key]) for key in structural)])
            profits.append(
                [record["name"], *map(exact, record["profit"].values()), record["winner"] or "tie"]
            )
            if record["optimum"] is not None:
                profits[-1].append(exact(record["optimum"]))
            elif self._sought:
                profits[-1].append(f"unproved: {exact(best)} to {exact(record['upper_bound'])}")
        if len(self.table) > _MOST_INSTANCES or self.table["items"].max() > _MOST_ITEMS:
            return [features, structure, profits, "--json lists the items that each solver packs."]
        return [features, structure, profits, *map(_packing, self._instances, self.records())]

    def _solver_rows(self) -> Rows:
        rows, solved = super()._solver_rows(), self.table[self.table["optimum"] > 0]
        if len(solved):
            rows[0].append("mean gap to optimum")
            for name, row in zip(self.portfolio, rows[1:], strict=True):
                row.append(f"{(1 - solved[f'profit_{name}'] / solved['optimum']).mean():.2%}")
        return rows

    def _ties(self) -> str:
        return f"Ties for the highest profit: {self.table['winner'].isna().sum():,}"


def _set_bits(bits: bytes) -> list[int]:
    return np.flatnonzero(np.unpackbits(np.frombuffer(bits, np.uint8))).tolist()


def _packing(one: Instance, record: dict[str, Any]) -> Rows | str:
    """The profit, the weight and the items of each solution to one instance."""
    solutions = [(name, items) for name, items in record["packed"].items() if items is not None]
    if record["solution"] is not None and ("optimum", record["solution"]) not in solutions:
        solutions.append(("optimum", record["solution"]))
    rows = [[one.name, "profit", "weight", "packed items, counted from 0"]]
    for name, items in solutions:
        totals = [exact(one.real(values[items].sum())) for values in (one.profits, one.weights)]
        first, *others = textwrap.wrap(_spans(items), _LINE, break_on_hyphens=False) or ["none"]
        rows += [[name, *totals, first], *(["", "", "", line] for line in others)]
    # Padded to one width, so that they stay flush left in a column that is set flush right.
    return [[*row[:-1], row[-1].ljust(_LINE)] for row in rows] if solutions else ""


def _spans(items: list[int]) -> str:
    """Rising indices, with three or more in a row as a span: "0-3 7 8"."""
    runs = np.split(items, np.flatnonzero(np.diff(items) > 1) + 1)
    return " ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else " ".join(map(str, run)) for run in runs)
