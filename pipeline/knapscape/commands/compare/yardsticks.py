"""What gaps are measured from: a known score, the optimum, the problem's bound, or the best solver."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from knapscape.arrays import Floats
from knapscape.commands.compare.given import Given
from knapscape.commands.inspect.solving import best_known
from knapscape.errors import InputError, require
from knapscape.problems.checked import CheckedProblem, Feature
from knapscape.problems.functions import find_feature, values_of
from knapscape.problems.glossary import Glossary
from knapscape.problems.problem import Effort
from knapscape.reporting.tables import counted, listed
from knapscape.solvers.solver import Arguments
from knapscape.solvers.tolerance import Tolerance
from knapscape.usercode.objects import Objects

KINDS = ("known", "optimum", "bound", "best")
"""In the order of preference."""
MOST_SOLVED = 100
"""Beyond so many instances, `auto` takes only the optima that are quick to prove."""


class Measures(NamedTuple):
    """What is known of each of some instances before any solver runs, in their files' units. NaN for none."""

    features: Floats
    """Shape (instances, features)."""
    bounds: Floats
    optima: Floats
    """The proved ones."""


def effort_for(given: Given, yardstick: str) -> Effort | None:
    """How hard to look for optima under that `compare.yardstick`. None for not at all."""
    problem = given.problem
    # The exact solver may count something else than the score.
    is_counted = problem.whole_scores or not problem.definition.optimum_total
    can_solve = is_counted and (problem.can("best_known") or problem.can("optimum"))
    require(
        yardstick != "optimum" or can_solve,
        f"compare.yardstick=optimum: {problem.name} has no optimum of this score",
    )
    require(
        yardstick != "bound" or problem.can("bound"),
        f"compare.yardstick=bound: {problem.name} has no bound(instance)",
    )
    if not can_solve or yardstick in ("bound", "best"):
        return None
    return "full" if yardstick == "optimum" or np.isnan(given.known).sum() <= MOST_SOLVED else "bounds"


def features_for(
    given: Given, names: Sequence[str] | None, objects: Objects, folder: str | None
) -> list[Feature]:
    """Those of these `names`, or else all that the problem has for such instances."""
    problem = given.problem
    if names:
        return [find_feature(problem, name, objects, folder) for name in names]
    return list(map(Feature, problem.call("features_to_show", given.instances) or problem.features))


def measures_of(
    problem: CheckedProblem,
    features: Sequence[Feature],
    instances: Sequence[Arguments],
    scales: np.ndarray,
    effort: Effort | None,
    to_solve: np.ndarray,
) -> Measures:
    """Those of `instances`, which have grown by their `scales`. Only those `to_solve` get an optimum."""
    optima, rows = np.full(len(instances), np.nan), np.flatnonzero(to_solve).tolist()
    if effort and rows:
        found = best_known(problem, [instances[row] for row in rows], ["an instance"] * len(rows), effort)
        optima[rows] = [best.score if best.proved else math.nan for best in found]
    bounds = [problem.bound(instance) if problem.can("bound") else math.nan for instance in instances]
    return Measures(
        feature_values(problem, features, instances, scales),
        np.array(bounds, float) / scales,
        optima / scales,
    )


def feature_values(
    problem: CheckedProblem, features: Sequence[Feature], instances: Sequence[Arguments], scales: np.ndarray
) -> Floats:
    """As `Measures.features`. A feature that is undefined on an instance is NaN there."""
    values = np.full((len(instances), len(features)), np.nan)
    own = [place for place, feature in enumerate(features) if not feature.function]
    names = [features[place].name for place in own]
    try:
        values[:, own] = problem.feature_table(instances, names)
    except InputError:
        for row, instance in enumerate(instances):
            with suppress(InputError):
                values[row, own] = problem.feature_table([instance], names)[0]
    values[:, [place for place in own if features[place].name in problem.definition.features_with_unit]] /= (
        scales[:, None]
    )
    for place in set(range(len(features))) - set(own):
        for row, (instance, scale) in enumerate(zip(instances, scales.tolist(), strict=True)):
            copy = tuple(np.copy(value)[()] if scale == 1 else value / scale for value in instance)
            with suppress(InputError):
                values[row, place] = values_of(features[place], problem, lambda copy=copy: [copy])[0]  # type: ignore[misc]
    return values


def chosen(given: Given, measures: Measures, yardstick: str, best: Floats) -> tuple[Floats, np.ndarray]:
    """Each instance's yardstick under that `compare.yardstick`, and which of `KINDS` it is.

    `best` is the best solver's score on each.
    """
    options = np.column_stack([given.known, measures.optima, measures.bounds, best])
    if yardstick == "best":
        options[:, :-1] = np.nan
    is_there = ~np.isnan(options)
    is_there[:, -1] = True
    places = is_there.argmax(axis=1)
    return options[np.arange(len(options)), places], np.array(KINDS)[places]


def gaps_of(scores: Floats, yardsticks: Floats, given: Given, tolerance: Tolerance) -> Floats:
    """How much worse each score is than its yardstick, as a share of that. NaN for a share of 0."""
    behind = tolerance.difference(scores, yardsticks) * (-1 if given.problem.maximise else 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        gaps = np.where(behind == 0, 0.0, behind / abs(yardsticks))
    return np.where(np.isinf(gaps), np.nan, gaps)


def described(counts: Mapping[str, int], glossary: Glossary) -> str:
    """Such as "the optimum on 12 instances and the best known score on 3", for `counts` by kind."""
    words = {"known": "the best known score", "optimum": "the optimum", "bound": glossary.bound}
    words["best"] = "the best solver's score"
    kinds = [kind for kind in KINDS if counts.get(kind)]
    if len(kinds) == 1:
        return words[kinds[0]]
    return listed([f"{words[kind]} on {counted(counts[kind], 'instance')}" for kind in kinds])
