"""Sweeps whose outcome a test chooses."""

import json

import pandas as pd

import knapscape
from tests.reporting.pages import QUIET, Report


def planted_sweep(folder, orders, names=None):
    """A finished sweep with an instance for each of `orders`, on which the strategies rank in that order."""
    folder.mkdir(exist_ok=True)
    names = names or [f"own{number}" for number in range(len(orders))]
    profits = [[6 + number, 5, 5] for number in range(len(names))]  # equal instances would be relatives
    items = {"profits": profits, "weights": [[4, 3, 3]] * len(names)}
    pd.DataFrame({"name": names, "capacity": 6, **items}).to_parquet(folder / "own.parquet")
    options = [f"strategies=[{','.join(orders[0])}]", "ea.budget=100", "ea.runs=1", f"out={folder}/run"]
    run = knapscape.sweep(*QUIET, *options, files=folder / "own.parquet")

    ranks, order_of, summary = run.table("ranks"), dict(zip(names, orders, strict=True)), run.summary
    ranks["rank"] = [order_of[row.instance].index(row.strategy) + 1 for row in ranks.itertuples()]
    ranks.to_parquet(run.path / "ranks.parquet")
    for (budget, strategy), mean in ranks.groupby(["budget", "strategy"])["rank"].mean().items():
        summary["ranks"][str(budget)][strategy]["mean_rank"] = mean
    (run.path / "summary.json").write_text(json.dumps(summary))
    return run


def report_of(run):
    """The page of `run`, in a test that uses `no_reports`."""
    _report(run.path)
    return Report(run.path)


_report = knapscape.report  # taken before `no_reports` replaces it
