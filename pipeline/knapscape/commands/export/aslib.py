"""A scenario of ASlib, the algorithm selection library."""

import logging
import math
from collections.abc import Iterable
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
PORTFOLIO_RUNS = "Each solver has the one value that the run stores."
RANDOM_FOLDS = "Instances are dealt into {count} folds at random, evenly within each target solver."
GROUPED_FOLDS = "Some instances are near-copies of each other, so each {unit} lies in one fold, of {count}."


def write_aslib(selection: Selection, folder: Path) -> None:
    """The four ARFF files, description.txt and readme.txt."""
    names = [arff_text(name) for name in selection.names]
    algorithms = [arff_text(algorithm) for algorithm in selection.algorithms]
    problem, glossary = selection.problem, selection.problem.glossary
    titles, step = feature_titles(problem.features, KEYS), glossary.item_noun
    runs = Runs.of(selection)
    _write_arff(
        folder / "feature_values.arff",
        [f"{arff_name(title)} NUMERIC" for title in titles],
        (
            (name, 1, *("?" if math.isnan(value) else value for value in features.tolist()))
            for name, features in zip(names, selection.features, strict=True)
        ),
    )
    _write_arff(
        folder / "feature_runstatus.arff",
        [f"{step} {{ok,timeout,memout,presolved,crash,other}}"],
        (
            (name, 1, "other" if is_lacking else "ok")
            for name, is_lacking in zip(names, np.isnan(selection.features).any(axis=1), strict=True)
        ),
    )
    _write_arff(
        folder / "algorithm_runs.arff",
        [
            "algorithm STRING",
            f"{runs.measure} NUMERIC",
            "runstatus {ok,timeout,memout,not_applicable,crash,other}",
        ],
        (
            (
                names[row],
                repetition + 1,
                algorithms[column],
                value.item(),
                runs.statuses[row, column, repetition],
            )
            for (row, column, repetition), value in np.ndenumerate(runs.values)
        ),
    )
    relatives = relatives_in(selection.run, selection.names)
    folds = _grouped_folds(relatives) if relatives.exist else _random_folds(selection.targets)
    _write_arff(
        folder / "cv.arff",
        ["fold NUMERIC"],
        ((name, 1, fold) for name, fold in zip(names, folds, strict=True)),
    )
    (folder / "description.txt").write_text(_description(selection, runs, titles, step), encoding="utf-8")
    summary = selection.run.summary
    about_runs = SWEEP_RUNS.format(budget=summary["budgets"][-1]) if selection.is_sweep else PORTFOLIO_RUNS
    dealing = (GROUPED_FOLDS if relatives.exist else RANDOM_FOLDS).format(
        count=max(folds), unit=relatives.unit
    )
    readme = README.format(
        problem=glossary.title or problem.name,
        command=summary["command"],
        measure=runs.measure,
        direction="maximised" if runs.maximise else "minimised",
        runs=about_runs,
        features=glossary.about_features
        if problem.has_standard_features
        else "The features are those of the run",
        folds=dealing,
    )
    if failed := np.count_nonzero(runs.statuses != "ok"):
        readme += FAILED.format(count=failed, cutoff=runs.cutoff)
    warnings = [relatives.warning(f"{FOLDS} folds", FOLDS)]
    if runs.maximise != problem.maximise:
        warnings.append(NEGATED.format(measure=runs.measure, score=problem.score_prefix))
    for warning in filter(None, warnings):
        log.warning("%s", warning)
        readme += f"{warning}\n"
    (folder / "readme.txt").write_text(readme, encoding="utf-8")


def _write_arff(path: Path, attributes: list[str], rows: Iterable[tuple]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(f"@RELATION {path.stem}\n\n")
        for attribute in (*map(" ".join, KEYS.items()), *attributes):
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
