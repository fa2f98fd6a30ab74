"""`inspect` on knapsacks with several constraints."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pipeline.constraints.relaxation import relax
from pipeline.problems.inspection import Inspection, Rows, exact, rounded, winners
from pipeline.problems.knapsack.multidimensional.features import FEATURES, features_of
from pipeline.problems.knapsack.multidimensional.instance import MixedSet, rows_of
from pipeline.problems.knapsack.multidimensional.solvers import solved
from pipeline.problems.portfolio import Portfolio
from pipeline.problems.stored import identity

log = logging.getLogger(__name__)

_PROGRESS_ROWS = 10


@dataclass(frozen=True, eq=False)
class MultiInspection(Inspection):
    """The result of `inspect` where an instance has several constraints.

    `table` has a row an instance, in the units of its file: `name`, the features, `profit_<solver>`, `winner`
    (null on a tie), `lp_bound`, `optimum` (null unless proved), and, if the optimum was sought, `best_found`
    and `upper_bound`, which is the optimum or else the linear bound.
    """

    score_name = "profit"

    _details: list[dict[str, Any]] = field(repr=False)
    """The keys `capacity`, `solution` and `packed` of each record."""

    def records(self) -> Iterator[dict[str, Any]]:
        records = self._records(["name", "items"], ["winner", "optimum", "upper_bound", "lp_bound"])
        return (record | details for record, details in zip(records, self._details, strict=True))

    def remark(self) -> str:
        is_sought = self.table["upper_bound"].notna().any()
        return f"The optimum is proved for {self.table['optimum'].notna().sum():,}." if is_sought else ""

    def _listing(self) -> list[Rows | str]:
        features = [["name", *FEATURES]]
        profits = [["name", *self.portfolio, "winner", "optimum", "linear bound"]]
        for record, best in zip(self.records(), self.table["best_found"], strict=True):
            features.append(
                [record["name"], exact(record["items"]), *map(rounded, record["features"].values())]
            )
            optimum = "not sought" if np.isnan(best) else f"at least {exact(best)}"
            optimum = optimum if record["optimum"] is None else exact(record["optimum"])
            scores = map(exact, record["profit"].values())
            profits.append(
                [record["name"], *scores, record["winner"] or "tie", optimum, rounded(record["lp_bound"])]
            )
        return [features, profits, "--json lists the items that each solver packs."]


def inspect_mixed(instances: MixedSet, solvers: Portfolio, optimum: bool) -> MultiInspection:
    """As `inspect`, once the instances are read."""
    portfolio, rows, details, optima = solvers.names, [], [], []
    for done, one in enumerate(instances):
        if optimum and done and done % _PROGRESS_ROWS == 0:
            log.info(
                "Solved %s of %s instances (--no-optimum skips this)", f"{done:,}", f"{len(instances):,}"
            )
        optima.append(solved(one) if optimum else None)
    arguments = [(one.profits, one.weights, one.capacity) for one in instances]
    bounds = [best.upper_bound if best else np.nan for best in optima]
    outcomes = {
        name: solvers.outcomes(name, arguments, instances.names, instances.table, bounds)
        for name in portfolio
    }
    for row, (one, best) in enumerate(zip(instances, optima, strict=True)):
        is_proved = best is not None and best.profit == best.upper_bound
        packed = {
            name: None
            if (solution := each[row].solution) is None
            else np.flatnonzero(solution > 0.5).tolist()
            for name, each in outcomes.items()
        }
        if solvers.is_ours("optimum"):
            packed["optimum"] = (best or solved(one)).items.tolist()
        scaled = {f"profit_{name}": each[row].score for name, each in outcomes.items()} | {
            "lp_bound": relax(one.profits, *rows_of(one)).bound,
            "optimum": best.profit if best and is_proved else np.nan,
            "best_found": best.profit if best else np.nan,
            "upper_bound": best.upper_bound if best else np.nan,
        }
        rows.append({key: value / 10**one.decimals for key, value in scaled.items()})
        details.append(
            {
                "capacity": list(map(one.real, rows_of(one)[1])),
                "solution": best.items.tolist() if best and is_proved else None,
                "packed": packed,
            }
        )
    table = pd.DataFrame(features_of(instances), columns=FEATURES).astype({"items": int, "constraints": int})
    table = pd.concat([pd.DataFrame({"name": instances.names}), table, pd.DataFrame(rows)], axis=1)
    profits = table[[f"profit_{name}" for name in portfolio]].to_numpy()
    table["winner"] = winners(profits, portfolio, maximise=True)
    distinct = len({identity((one.profits, one.weights, one.capacity, one.decimals)) for one in instances})
    return MultiInspection(table, portfolio, {name: name for name in FEATURES[1:]}, distinct, details)
