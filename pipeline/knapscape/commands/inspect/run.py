"""What instances are like: their features, each solver's score, the winner and the optimum."""

import logging
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, cast

import numpy as np
import pandas as pd

from knapscape.arrays import Floats
from knapscape.cautions import caution
from knapscape.commands.inspect.choice import Choice
from knapscape.commands.inspect.result import Inspection, Solutions
from knapscape.commands.inspect.solving import UNKNOWN, best_known, outcomes_of
from knapscape.commands.inspect.text import MOST_LISTED
from knapscape.errors import require
from knapscape.files import expanded
from knapscape.folders.folder import runs_in
from knapscape.folders.stored_problem import StoredProblem
from knapscape.io.stored import StoredInstances
from knapscape.problems.checked import Feature
from knapscape.problems.files import features_in, read_files, reader_of
from knapscape.problems.functions import values_of
from knapscape.problems.plain import items_of
from knapscape.solvers.answers import LARGEST
from knapscape.solvers.outcome import Outcome
from knapscape.solvers.solver import about_claims
from knapscape.solvers.tolerance import Tolerance, tolerance_of
from knapscape.usercode.objects import Objects, named

log = logging.getLogger(__name__)

_COLUMNS = ("name", "items", "winner", "target", "optimum", "best_found", "lower_bound", "upper_bound")


def inspect(
    *paths: str | PathLike[str],
    columns: str | None = None,
    capacity: float | str | Sequence[float] | None = None,
    optimum: bool = True,
    portfolio: Sequence[Any] | Mapping[str, Any] | None = None,
    problem: Any = None,
) -> Inspection:
    """Inspect instances: compute their features and each solver's score, and find each one's winner.

    Args:
        paths: Files, folders of files and run folders.
        columns: As for `read_instances`.
        capacity: As for `read_instances`.
        optimum: Whether to run the exact solver.
        portfolio: A list of built-in names, dotted names and functions, or a dict that names them. By default
            the portfolio of the runs among `paths`, and otherwise the problem's own solvers. A stochastic
            solver gets one run with the seed 0. But where it is part of a run's portfolio, that run's
            confirmed mean is shown.
        problem: A built-in name, a dotted name, or a problem of your own. By default that of the runs among
            `paths`, and otherwise the default problem.

    Returns:
        An object with the DataFrame `table`, `records()` as `--json` prints them, `distinct` and `targets`.
    """
    require(paths, "name at least one file or folder of instances")
    solvers, by_label = (None, {}) if portfolio is None else _named_solvers(portfolio)
    name = None
    if problem is not None:
        (name,), problem_by_label = named("problem", problem)
        by_label |= problem_by_label
    runs = [run for path in paths for run in runs_in(expanded(path))]
    choice = Choice(runs, name, solvers, Objects(by_label))
    reader = reader_of(choice.problem) if choice.problem else cast(StoredProblem, choice.stored).reader
    files = read_files(reader, paths, columns=columns, capacity=capacity)
    return _inspected(choice, StoredInstances.joined(files), optimum)


def _inspected(choice: Choice, file: StoredInstances, optimum: bool) -> Inspection:
    problem, instances, scales = choice.problem, file.instances or (), file.factors
    known: Any = problem or choice.stored
    labels, noun = file.table["name"].tolist(), known.score_prefix
    counted = (problem.definition.optimum_total if problem else None) or ""
    totals = [noun, counted] if counted else [noun]
    features = choice.features(instances)
    taken = {*_COLUMNS, *(f"{total}_{name}" for total in totals for name in choice.solvers)}
    values = _feature_values(choice, features, file)
    if np.array_equal(values.get("items", ()), sizes := list(map(items_of, instances))):
        del values["items"]
    titles = {name: f"feature_{name}" if name in taken else name for name in values}

    columns: dict[str, Any] = {"name": labels, "items": sizes}
    details = problem.call("details", instances) if problem else {}
    columns |= {name: _in_own_units(values, scales) for name, values in details.items()}
    columns |= {titles[name]: column for name, column in values.items()}

    best = [UNKNOWN] * len(instances)
    if problem and optimum:
        is_few = len(instances) <= MOST_LISTED
        best = best_known(problem, instances, labels, "full" if is_few else "bounds")
    found, bounds = np.array([(one.score, one.bound) for one in best], float).T
    # A count, such as of bins, bounds the scores only where they are that count.
    limits = np.full(len(best), np.nan) if counted and not known.whole_scores else bounds
    scores, outcomes = _scores(choice, file, limits.tolist())
    solutions = Solutions(problem, instances, scales, outcomes, best)
    columns |= {f"{noun}_{name}": values / scales for name, values in scores.items()}
    if counted:
        for name in scores:
            sums = (solutions.totals(row, solutions.of(name, row)) for row in range(len(instances)))
            columns[f"{counted}_{name}"] = [one.get(counted, np.nan) for one in sums]

    matrix = np.column_stack(list(scores.values()))
    tolerance = problem.tolerance_on(instances) if problem else tolerance_of(instances[:100])
    tolerance = tolerance.widened(matrix[:100, :32].T)
    bound = "upper_bound" if known.maximise and not counted else "lower_bound"
    columns |= {
        "winner": winners(matrix, list(scores), known.maximise, tolerance),
        "optimum": np.where(found == bounds, found, np.nan) / scales,
        "best_found": found / scales,
        bound: bounds / scales,
    }
    if "target" in file.table and "target" not in known.parameters and file.table["target"].notna().any():
        columns["target"] = file.table["target"].astype(object).map(str, na_action="ignore").astype(object)
    _caution_of_stored(choice, features)
    distinct = len(np.unique(file.identities()))
    return Inspection(
        pd.DataFrame(columns), tuple(scores), distinct, titles, list(details), totals, bound, solutions
    )


def _feature_values(
    choice: Choice, features: Mapping[str, Feature | None], file: StoredInstances
) -> dict[str, Any]:
    problem, values = choice.problem, dict[str, Any]()
    own = [feature.name for feature in features.values() if feature and not feature.function]
    measured = dict(zip(own, features_in(file, problem, own).T, strict=True)) if problem else {}
    for name, feature in features.items():
        if problem is None or feature is None:
            values[name] = choice.stored_column(file, name, f"feature {name}")
        elif feature.function:
            values[name] = values_of(feature, problem, file.in_own_units)
        else:
            values[name] = measured[feature.name]
    return values


def _scores(
    choice: Choice, file: StoredInstances, bounds: list[float]
) -> tuple[dict[str, Floats], dict[str, Sequence[Outcome] | None]]:
    """By solver, its scores in the units that solvers get, and its outcomes unless it is compiled in."""
    problem, instances, labels = choice.problem, file.instances or (), file.table["name"].tolist()
    scores: dict[str, Floats] = {}
    outcomes: dict[str, Sequence[Outcome] | None] = {}
    for name, solver in choice.solvers.items():
        if problem is None or solver is None:
            noun = cast(StoredProblem, choice.stored).score_prefix
            scores[name] = choice.stored_column(file, f"{noun}_{name}", f"solver {name}") * file.factors
            outcomes[name] = [Outcome()] * len(instances)
        elif solver.function is None:
            scores[name] = np.array(problem.call("heuristic_scores", instances, name), float)
            outcomes[name] = None
        else:
            outcomes[name] = made = outcomes_of(problem, solver, instances, labels, bounds, choice.may_fail)
            scores[name] = np.array([outcome.score for outcome in made])
    claims = [
        name
        for name, made in outcomes.items()
        if name != "optimum" and any(outcome.is_claim for outcome in made or ())
    ]
    if claims:
        caution(about_claims(claims))
    return scores, outcomes


def _in_own_units(values: Sequence[Any], scales: np.ndarray) -> Any:
    """One of `Problem.details`. It has a number for each instance, or else an array."""
    if not np.ndim(values[0]):
        return np.array(values) / scales
    return [
        (value / scale if scale > 1 else value).tolist()
        for value, scale in zip(values, scales.tolist(), strict=True)
    ]


def _caution_of_stored(choice: Choice, features: Mapping[str, Feature | None]) -> None:
    stored = [f"feature {name}" for name, feature in features.items() if not feature]
    stored += [f"solver {name}" for name, solver in choice.solvers.items() if not solver]
    if choice.problem is None:
        caution(
            "These are the features and scores that the run stored, because its problem is not at hand. "
            "To compute them again, hand in problem= and portfolio= from Python, or give dotted names."
        )
    elif stored:
        caution(
            "These values are those that the run stored, as the code is not at hand or one call "
            f"cannot repeat them: {', '.join(stored)}."
        )


def winners(scores: Floats, portfolio: Sequence[str], maximise: bool, tolerance: Tolerance) -> np.ndarray:
    """For scores[instances, solvers], the name of each instance's best solver, or None on a tie.

    A solver without a score is behind all the others.
    """
    merits = np.nan_to_num(scores if maximise else -scores, nan=-10 * LARGEST)
    alone = (tolerance.difference(merits, merits.max(axis=1, keepdims=True)) == 0).sum(axis=1) == 1
    return np.where(alone, np.array(portfolio, object)[merits.argmax(axis=1)], np.array(None))


def _named_solvers(portfolio: Any) -> tuple[list[str], dict[str, Any]]:
    mistake = f"the portfolio must be a list of different solvers, or a dict of them, not {portfolio!r}"
    require(not isinstance(portfolio, str) and hasattr(portfolio, "__len__") and len(portfolio), mistake)
    if not isinstance(portfolio, Mapping):
        portfolio = list(portfolio)
        names = [solver for solver in portfolio if isinstance(solver, str)]
        require(len(set(names)) == len(names), mistake)
    return named("portfolio", portfolio)
