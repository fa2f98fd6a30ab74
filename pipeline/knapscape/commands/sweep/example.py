"""The parts of a sweep's page that show single instances: one worked through, and the map of them all."""

import numpy as np
import pandas as pd

from knapscape.analysis.stored_instances import arguments_in, instance_columns, read_table
from knapscape.commands.common.picking import NOBODY, add_picker
from knapscape.commands.sweep.ranks import Ranks
from knapscape.reporting.page import Page
from knapscape.reporting.tables import Cell, Number, Table

_RANKING = (
    "On each instance, the strategy with more feasible runs ranks higher. Where those are equally many, the "
    "higher mean profit of the feasible runs decides, or with none, the lower mean excess weight."
)
_MOST_RUNS, _MOST_SUMMED = 30, 2000
_MEANINGS = {
    "rho": "the correlation of profit and weight that the instance was made with",
    "c": "the capacity's share of the total weight",
    "upper_bound": "the optimum, or a bound on it where that is not proved",
}


def add_instances(page: Page, ranks: Ranks) -> None:
    """The example is an instance whose ranks at the last budget are nearest to the mean ranks."""
    last = ranks.rank[:, -1]
    typical = ranks.names[int(np.argmin(abs(last - last.mean(axis=0)).sum(axis=1)))]
    table = instance_columns(ranks.run, ["name", "rho", "c", "upper_bound"]).to_pandas()
    names = table.pop("name").tolist()
    _add_example(page, ranks, typical, names.index(typical))

    rows = pd.Index(ranks.names).get_indexer(names)
    for strategy, profits in zip(ranks.strategies, ranks["profit"][rows, -1].T, strict=True):
        table[f"mean profit of {strategy}"] = profits
    is_best = ranks.best[rows, -1]
    best = np.where(is_best.sum(axis=1) == 1, np.array(ranks.strategies)[is_best.argmax(axis=1)], NOBODY)
    groups = pd.Series(best, name=f"first rank after {ranks.budgets[-1]:,} evaluations")
    add_picker(page, ranks.run, table, groups, ["c", "upper_bound"], [names.index(typical)], _MEANINGS)


def _add_example(page: Page, ranks: Ranks, name: str, row: int) -> None:
    run, budget, place = ranks.run, ranks.budgets[-1], ranks.names.index(name)
    runs = read_table(
        run, "runs", ["strategy", "profit", "violation"], {"instance": [name], "budget": [budget]}
    ).to_pandas()
    means = [ranks[column][place, -1] for column in ("success", "profit", "violation")]
    rows: list[list[Cell]] = []
    for strategy, rank, success, profit, excess in zip(
        ranks.strategies, ranks.rank[place, -1].tolist(), *means, strict=True
    ):
        own = runs[runs["strategy"] == strategy]
        texts = [
            f"({over:.12g} too heavy)" if over else f"{value:.12g}"
            for value, over in zip(own["profit"], own["violation"], strict=True)
        ]
        results = ", ".join(texts[:_MOST_RUNS] + ["…"] * (len(texts) > _MOST_RUNS))
        rows.append([strategy, rank, round(success * len(own)), Number(profit), Number(excess), results])
    page.heading("An example")
    page.paragraph(f"{_RANKING} The ranks on {name} are the nearest to the mean ranks.")
    header = [
        "Strategy",
        "Rank",
        "Feasible runs",
        "Mean profit",
        "Mean excess weight",
        "The profit of each run",
    ]
    page.table(Table("example", f"The runs on {name}, after {budget:,} evaluations.", header, rows))

    if not (run.path / "best.parquet").is_file():
        return
    (best,) = read_table(run, "best", ["items", "strategy"], {"instance": [name]}).to_pylist()
    ((profits, weights, capacity),), items = arguments_in(run, np.array([row])), best["items"]
    if 0 < len(items) <= _MOST_SUMMED:
        page.fold(f"The best solution of any run, which {best['strategy']} found")
        sums = {"Its items, from 0": ", ".join(map(str, items)), "Profit": _summed(profits[items])}
        limits = zip(np.atleast_2d(weights), np.atleast_1d(capacity).tolist(), strict=True)
        for number, (loads, limit) in enumerate(limits, 1):
            sums[f"Weight {number}" if np.ndim(capacity) else "Weight"] = (
                f"{_summed(loads[items])}, of {limit:,}"
            )
        page.key(sums)


def _summed(values: np.ndarray) -> str:
    return f"{' + '.join(map(str, values.tolist()))} = {values.sum():,.15g}"
