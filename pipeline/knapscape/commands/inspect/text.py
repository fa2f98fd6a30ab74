"""An `Inspection` for the terminal: a listing of a few instances, or a summary of many."""

import textwrap
from typing import Any

import numpy as np

from knapscape.commands.inspect.result import Inspection
from knapscape.reporting.tables import aligned, counted

Rows = list[list[str]]
"""A table of text, with its header first."""

MOST_LISTED = 100
_FEATURES_A_TABLE = 10
# Solutions are shown for so many instances, if none has more than so many items.
_MOST_INSTANCES, _MOST_ITEMS = 5, 100
_LINE = 72


def described(inspection: Inspection) -> str:
    """Its tables, and then its `findings`."""
    parts = _listing(inspection) if len(inspection.table) <= MOST_LISTED else _summary(inspection)
    texts = [
        part if isinstance(part, str) else aligned([list(map(_printable, row)) for row in part])
        for part in parts
    ]
    return "\n\n".join([*filter(None, texts), findings(inspection)])


def findings(inspection: Inspection) -> str:
    """How many instances there are, and whether their targets win them."""
    table, targets = inspection.table, inspection.targets
    lines = [f"{counted(len(table), 'instance')}, {inspection.distinct:,} distinct."]
    if table[inspection.bound].notna().any():
        lines[0] += f" The optimum is proved for {table['optimum'].notna().sum():,}."
    if targets and targets.checked:
        rivals = ", ".join(map(_printable, inspection.portfolio))
        lines.append(f"The target wins {targets.wins:,} of {targets.checked:,} rows, among {rivals}.")
    if targets and targets.unchecked:
        others = [f"{name!r} ({count:,})" for name, count in targets.unchecked.items()]
        listed = ", ".join([*others[:10], "…"] if len(others) > 10 else others)
        lines.append(f"Not checked, as the target is not in --portfolio: {listed}.")
    return "\n".join(lines)


def _listing(inspection: Inspection) -> list[Rows | str]:
    """Tables of the features and of the scores, with a row an instance."""
    records = list(inspection.figures())
    names = [record["name"] for record in records]
    features = [["items", *(exact(record["items"]) for record in records)]]
    features += [
        [key, *(rounded(record["features"][key]) for record in records)] for key in inspection.features
    ]
    parts: list[Rows | str] = [
        _side_by_side(["name", *names], *features[start : start + _FEATURES_A_TABLE])
        for start in range(0, len(features), _FEATURES_A_TABLE)
    ]
    for total in inspection.totals:
        is_score = total == inspection.totals[0]
        columns = [
            [solver, *(exact(record[total][solver]) for record in records)] for solver in inspection.portfolio
        ]
        if is_score:
            columns.append(["winner", *(record["winner"] or "tie" for record in records)])
        if total == inspection.totals[-1] and inspection.table[inspection.bound].notna().any():
            columns.append(["optimum", *(_optimum(record, inspection.bound) for record in records)])
        parts.append(_side_by_side(["name" if is_score else total, *names], *columns))
    if len(records) > _MOST_INSTANCES or inspection.table["items"].max() > _MOST_ITEMS:
        return [*parts, "--json lists the solutions."]
    return [*parts, *(_solutions(inspection, row, record) for row, record in enumerate(records))]


def _side_by_side(*columns: list[str]) -> Rows:
    return [list(row) for row in zip(*columns, strict=True)]


def _optimum(record: dict[str, Any], bound: str) -> str:
    if record["optimum"] is not None:
        return exact(record["optimum"])
    if record[bound] is None:
        return "unknown"
    if record["best_found"] is None:
        return f"at {'most' if bound == 'upper_bound' else 'least'} {exact(record[bound])}"
    return "unproved: " + " to ".join(map(exact, sorted([record["best_found"], record[bound]])))


def _solutions(inspection: Inspection, row: int, record: dict[str, Any]) -> Rows | str:
    """The score, the totals and the solution of each solver on one instance."""
    solutions, score = inspection.solutions, inspection.totals[0]
    found = {name: solutions.of(name, row) for name in inspection.portfolio}
    if record["optimum"] is not None:
        found.setdefault("optimum", solutions.optimal(row))
    found = {name: solution for name, solution in found.items() if solution is not None}
    if not (found and solutions.problem):
        return ""
    is_indices, rows = solutions.problem.can("listed"), []
    for name, solution in found.items():
        totals, listed = solutions.totals(row, solution), solutions.problem.call("listed", solution)
        if name in record[score]:
            cells = [exact(record[score][name])]
        else:
            cells = [exact(record["optimum"]) if len(inspection.totals) == 1 else ""]
        cells += [exact(total / solutions.scales[row].item()) for total in totals.values()]
        text = _spans(listed) if is_indices else str(listed)
        first, *others = textwrap.wrap(text, _LINE, break_on_hyphens=False) or ["none"]
        rows += [[name, *cells, first], *([""] * (1 + len(cells)) + [line] for line in others)]
    noun = solutions.problem.definition.glossary.solutions_noun
    header = [record["name"], score, *totals, f"{noun} items, counted from 0" if is_indices else "solution"]
    # Padded to one width, so that they stay flush left in a column that is set flush right.
    return [[*cells[:-1], cells[-1].ljust(_LINE)] for cells in [header, *rows]]


def _summary(inspection: Inspection) -> list[Rows | str]:
    """The range of each feature, and how each solver does over all instances."""
    table, score = inspection.table, inspection.totals[0]
    features = [["", "least", "median", "greatest"]]
    for name, column in (("items", "items"), *inspection.features.items()):
        features.append([name, *map(rounded, table[column].quantile([0, 0.5, 1]))])
    solvers, solved = inspection.portfolio, table[table["optimum"] > 0]
    columns = [
        ["solver", *solvers],
        ["wins", *(f"{(table['winner'] == name).sum():,}" for name in solvers)],
        [f"mean {score}", *(rounded(table[f"{score}_{name}"].mean()) for name in solvers)],
    ]
    if len(solved):
        title = "mean gap to optimum" if len(solved) == len(table) else "mean gap where the optimum is proved"
        ratios = [solved[f"{inspection.totals[-1]}_{name}"] / solved["optimum"] for name in solvers]
        columns.append([title, *(f"{abs(1 - ratio).mean():.2%}" for ratio in ratios)])
    ties = f"Ties for the best {score}: {table['winner'].isna().sum():,}. --json lists every instance."
    return [features, _side_by_side(*columns), ties]


def exact(value: float | None) -> str:
    """A number with all its digits. A call that failed in a run has none."""
    return "failed" if value is None else f"{value:,}".removesuffix(".0")


def rounded(value: float | None) -> str:
    """A number with six digits, or as many as its whole part has."""
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 10**5 else f"{value:,.6g}"


def _spans(items: list[int]) -> str:
    """Rising indices, with three or more in a row as a span: "0-3 7 8"."""
    runs = np.split(items, np.flatnonzero(np.diff(items) > 1) + 1)
    return " ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else " ".join(map(str, run)) for run in runs)


def _printable(text: str) -> str:
    """A name from a file may hold line breaks and terminal escapes."""
    return text if text.isprintable() else repr(text)
