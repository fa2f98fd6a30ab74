"""A scenario of ASlib, the algorithm selection library."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import yaml

from knapscape.analysis.relatives import Relatives
from knapscape.analysis.stored_instances import relatives_in
from knapscape.commands.export.aslib_runs import NO_CUTOFF, Runs
from knapscape.commands.export.selection import Selection
from knapscape.io.names import arff_name, arff_text, feature_titles

log = logging.getLogger(__name__)

FOLDS = 10
KEYS = {"instance_id": "STRING", "repetition": "NUMERIC"}
"""The first attributes of every ARFF file."""
_STEP_STATUSES = "{ok,timeout,memout,presolved,crash,other}"
_RUN_STATUSES = "{ok,timeout,memout,not_applicable,crash,other}"

README = """\
{problem} instances and results, exported by knapscape from a run of `knapscape {command}`.

The measure is the {measure}, which is {direction}. {runs}
A cutoff of 10^19, which is above every possible value, stands for none.
{features}, and their cost is not measured.
{folds}
"""
FAILED = """\
{count} of the runs did not end with a score. Each has the cutoff, {cutoff:g}, in its place, which is
worse than every score. Its status is timeout, crash (it crashed or raised an error) or other.
"""
NEGATED = (
    "Some solver calls failed, and readers would take those for the best runs of a maximised measure. So the "
    "scenario holds {measure}, which is minimised: the {score} with its sign changed."
)
SWEEP_RUNS = "Each repetition is an EA run of {budget:,} evaluations.\nOne that ends infeasible scores 0."
PORTFOLIO_RUNS = "Each solver has one value: its score, or the mean of its runs."
OWN_FEATURES = "The features are those of the run"
RANDOM_FOLDS = "Instances are dealt into {count} folds at random, evenly within each target solver or set."
GROUPED_FOLDS = "Some instances are near-copies of each other, so each {unit} lies in one fold, of {count}."


def write_aslib(selection: Selection, folder: Path) -> None:
    """The four ARFF files, description.txt and readme.txt."""
    relatives = relatives_in(selection.run, selection.names)
    folds = _grouped_folds(relatives) if relatives.exist else _random_folds(selection.sources)
    titles, step = feature_titles(selection.problem.features, KEYS), selection.problem.glossary.item_noun
    names = np.array([arff_text(name) for name in selection.names], object)
    once, is_lacking = (names, np.ones(len(names), int)), np.isnan(selection.features)

    features = np.where(is_lacking, "?", selection.features.astype(object))
    columns = {
        f"{arff_name(title)} NUMERIC": values for title, values in zip(titles, features.T, strict=True)
    }
    _write_arff(folder / "feature_values.arff", *once, columns)
    statuses = np.where(is_lacking.any(axis=1), "other", "ok")
    _write_arff(folder / "feature_runstatus.arff", *once, {f"{step} {_STEP_STATUSES}": statuses})
    _write_arff(folder / "cv.arff", *once, {"fold NUMERIC": folds})

    runs, algorithms = Runs.of(selection), np.array(list(map(arff_text, selection.algorithms)), object)
    row, algorithm, repetition = np.indices(runs.values.shape).reshape(3, -1)
    columns = {
        "algorithm STRING": algorithms[algorithm],
        f"{runs.measure} NUMERIC": runs.values.flat,
        f"runstatus {_RUN_STATUSES}": runs.statuses.flat,
    }
    _write_arff(folder / "algorithm_runs.arff", names[row], repetition + 1, columns)
    (folder / "description.txt").write_text(_description(selection, runs, titles, step), encoding="utf-8")
    (folder / "readme.txt").write_text(_readme(selection, runs, relatives, max(folds)), encoding="utf-8")


def _write_arff(path: Path, names: Iterable, repetitions: Iterable, columns: Mapping[str, Iterable]) -> None:
    """`columns` are those after the `KEYS`, each under its attribute's name and type."""
    rows = zip(names, repetitions, *columns.values(), strict=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(f"@RELATION {path.stem}\n\n")
        for attribute in (*map(" ".join, KEYS.items()), *columns):
            file.write(f"@ATTRIBUTE {attribute}\n")
        file.write("\n@DATA\n")
        file.writelines(",".join(map(str, row)) + "\n" for row in rows)


def _readme(selection: Selection, runs: Runs, relatives: Relatives, folds: int) -> str:
    """The text of readme.txt. Its warnings are logged too."""
    summary, problem, glossary = selection.run.summary, selection.problem, selection.problem.glossary
    readme = README.format(
        problem=glossary.title or problem.name,
        command=summary["command"],
        measure=runs.measure,
        direction="maximised" if runs.maximise else "minimised",
        runs=SWEEP_RUNS.format(budget=summary["budgets"][-1]) if selection.is_sweep else PORTFOLIO_RUNS,
        features=glossary.about_features if problem.has_standard_features else OWN_FEATURES,
        folds=(GROUPED_FOLDS if relatives.exist else RANDOM_FOLDS).format(count=folds, unit=relatives.unit),
    )
    if failed := np.count_nonzero(runs.statuses != "ok"):
        readme += FAILED.format(count=failed, cutoff=runs.cutoff)
    warnings = [relatives.warning(f"{FOLDS} folds", FOLDS)]
    if runs.maximise != problem.maximise:
        warnings.append(NEGATED.format(measure=runs.measure, score=problem.score_prefix))
    for warning in filter(None, warnings):
        log.warning("%s", warning)
        readme += f"{warning}\n"
    return readme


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


def _description(selection: Selection, runs: Runs, features: list[str], step: str) -> str:
    problem = selection.problem
    description = {
        "scenario_id": f"KNAPSCAPE-{selection.run.summary['command'].upper()}",
        "performance_measures": [runs.measure],
        "maximize": [runs.maximise],
        "performance_type": ["runtime" if problem.score_prefix == "seconds" else "solution_quality"],
        "algorithm_cutoff_time": runs.cutoff,
        "algorithm_cutoff_memory": NO_CUTOFF,
        "features_cutoff_time": NO_CUTOFF,
        "features_cutoff_memory": NO_CUTOFF,
        "number_of_feature_steps": 1,
        "feature_steps": {step: {"provides": list(features)}},
        "default_steps": [step],
        "features_deterministic": list(features),
        "features_stochastic": [],
        "metainfo_algorithms": {
            algorithm: {"configuration": "", "deterministic": algorithm not in problem.stochastic}
            for algorithm in selection.algorithms
        },
    }
    return yaml.safe_dump(description, sort_keys=False)
