"""A scenario of ASlib, the algorithm selection library."""

import logging
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import yaml

from pipeline.problems.knapsack.parameters import FEATURES, HEURISTICS
from pipeline.reports.exports.names import arff_text
from pipeline.reports.exports.selection import Selection
from pipeline.reports.relatives import Relatives

log = logging.getLogger(__name__)

FOLDS = 10
STEP = "items"
# Nothing is cut off, but the format wants a number, and readers take any result above it for a timeout.
NO_CUTOFF = 10**19

README = """\
0/1 knapsack instances and results, exported by knapscape from a run of `knapscape {command}`.

The measure is the profit, which is maximised. {runs}
No run has a limit on time or memory, so the cutoffs are set above every possible value.
The eight features are statistics of the items and the capacity, and their cost is not measured.
{folds}
"""
SWEEP_RUNS = "Each repetition is an EA run of {budget:,} evaluations.\nOne that ends infeasible scores 0."
PORTFOLIO_RUNS = "Each solver has the one value that the run stores."
RANDOM_FOLDS = "Instances are dealt into {count} folds at random, evenly within each target solver."
GROUPED_FOLDS = (
    "Generated instances are near-copies of each other, so each {unit} lies in one fold, of {count}."
)


def write_aslib(selection: Selection, folder: Path) -> None:
    """The four ARFF files, description.txt and readme.txt."""
    names = [arff_text(name) for name in selection.names]
    algorithms = [arff_text(algorithm) for algorithm in selection.algorithms]
    _write_arff(
        folder / "feature_values.arff",
        [f"{feature} NUMERIC" for feature in FEATURES],
        ((name, 1, *features.tolist()) for name, features in zip(names, selection.features, strict=True)),
    )
    _write_arff(
        folder / "feature_runstatus.arff",
        [f"{STEP} {{ok,timeout,memout,presolved,crash,other}}"],
        ((name, 1, "ok") for name in names),
    )
    _write_arff(
        folder / "algorithm_runs.arff",
        ["algorithm STRING", "profit NUMERIC", "runstatus {ok,timeout,memout,not_applicable,crash,other}"],
        (
            (name, repetition, algorithm, profit, "ok")
            for name, results in zip(names, selection.performance(), strict=True)
            for algorithm, profits in zip(algorithms, results.tolist(), strict=True)
            for repetition, profit in enumerate(profits, start=1)
        ),
    )
    relatives = Relatives.of(selection.names)
    folds = _grouped_folds(relatives) if relatives.exist else _random_folds(selection.targets)
    _write_arff(
        folder / "cv.arff",
        ["fold NUMERIC"],
        ((name, 1, fold) for name, fold in zip(names, folds, strict=True)),
    )
    (folder / "description.txt").write_text(_description(selection), encoding="utf-8")
    summary = selection.run.summary
    runs = SWEEP_RUNS.format(budget=summary["budgets"][-1]) if selection.is_sweep else PORTFOLIO_RUNS
    dealing = (GROUPED_FOLDS if relatives.exist else RANDOM_FOLDS).format(
        count=max(folds), unit=relatives.unit
    )
    readme = README.format(command=summary["command"], runs=runs, folds=dealing)
    if warning := relatives.warning(f"{FOLDS} folds of whole passes", FOLDS):
        log.warning("%s", warning)
        readme += f"{warning}\n"
    (folder / "readme.txt").write_text(readme, encoding="utf-8")


def _write_arff(path: Path, attributes: list[str], rows: Iterable[tuple]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(f"@RELATION {path.stem}\n\n")
        for attribute in ("instance_id STRING", "repetition NUMERIC", *attributes):
            file.write(f"@ATTRIBUTE {attribute}\n")
        file.write("\n@DATA\n")
        file.writelines(",".join(map(str, row)) + "\n" for row in rows)


def _grouped_folds(relatives: Relatives) -> list[int]:
    """Each instance's fold, from 1. Groups stay whole, and the folds are about equally large."""
    from sklearn.model_selection import GroupKFold

    groups, folds = relatives.groups, np.ones(len(relatives.groups), int)
    if relatives.count > 1:
        splits = GroupKFold(min(FOLDS, relatives.count)).split(groups, groups=groups)
        for fold, (_, held_out) in enumerate(splits, start=1):
            folds[held_out] = fold
    return folds.tolist()


def _random_folds(targets: list[str]) -> list[int]:
    """Each instance's fold, from 1. The seed is fixed, so that two exports of a run agree."""
    order = np.lexsort((np.random.default_rng(0).permutation(len(targets)), np.array(targets)))
    return (1 + np.argsort(order) % FOLDS).tolist()


def _description(selection: Selection) -> str:
    description = {
        "scenario_id": f"KNAPSCAPE-{selection.run.summary['command'].upper()}",
        "performance_measures": ["profit"],
        "maximize": [True],
        "performance_type": ["solution_quality"],
        "algorithm_cutoff_time": NO_CUTOFF,
        "algorithm_cutoff_memory": NO_CUTOFF,
        "features_cutoff_time": NO_CUTOFF,
        "features_cutoff_memory": NO_CUTOFF,
        "number_of_feature_steps": 1,
        "feature_steps": {STEP: {"provides": list(FEATURES)}},
        "default_steps": [STEP],
        "features_deterministic": list(FEATURES),
        "features_stochastic": [],
        "metainfo_algorithms": {
            algorithm: {"configuration": "", "deterministic": algorithm in HEURISTICS}
            for algorithm in selection.algorithms
        },
    }
    return yaml.safe_dump(description, sort_keys=False)
