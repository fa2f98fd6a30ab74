"""Reading and checking the instances from which `generate` or `worst` starts."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from knapscape.analysis.families import related_to_first
from knapscape.arrays import Floats
from knapscape.cautions import caution
from knapscape.commands.compare.given import Given, read_given
from knapscape.config.schema import Config
from knapscape.errors import InputError, require
from knapscape.io.stored import StoredInstances
from knapscape.kernels.rng import Random
from knapscape.problems.checked import Feature, find_problem
from knapscape.problems.fields.together import Fields
from knapscape.problems.near.like import LikeSpace, with_rounding
from knapscape.problems.near.origin import Limits, Origin
from knapscape.problems.near.roaming import RoamingSpace
from knapscape.problems.near.space import NearSpace
from knapscape.problems.near.traits import Traits
from knapscape.problems.parameters import ENOUGH_FOR_RANGES
from knapscape.problems.plain import items_of
from knapscape.problems.shifts.home import most_models
from knapscape.reporting.tables import listed
from knapscape.search.study import features_of
from knapscape.solvers.solver import Arguments

_MOST_GIVEN, _MOST_MODELS, _SAMPLES = 10_000, 500, 60
_STEADY = 0.005  # a feature that varies by less than this share of its size does not
_SELDOM, _NEVER = 0.2, 0.1  # shares of the samples that lie in a trait's range


class Source(NamedTuple):
    """What the driver knows of the given instances. They are in `given` as the search takes them."""

    origin: Origin
    given: Given
    features: Sequence[str]

    def keep(self, folder: Path) -> None:
        """Write them into a run's `folder`, with their features."""
        self.given.keep(folder, dict(zip(self.features, self.origin.features.T, strict=True)))


def read_source(config: Config) -> Source | None:
    """None for a search from random instances. It settles the sizes and the features in `config`."""
    if not (config.files or config.instances or (config.near and Given.kept_for(config))):
        require(not config.near, f"near={config.near} needs instances: name their files, a folder or a run")
        return None
    near = config.near = config.near or "like"
    given = _as_searched(read_given(find_problem(config), config, most=_MOST_GIVEN))
    config.instances = None  # which every task would carry
    _fit_settings(config, given)
    problem, instances = find_problem(config), given.instances
    features, limits = features_of(problem, config), Limits.of(problem, instances)
    traits = Traits(problem, features, Fields(limits.fields))
    values = _traits_of(traits, given)
    if not config.features:
        varies = np.ptp(values, axis=0) > _STEADY * abs(values).max(axis=0)
        if (
            len(instances) >= ENOUGH_FOR_RANGES
            and not varies[: len(features)].all()
            and varies[: len(features)].any()
        ):
            features = [feature for feature, flag in zip(features, varies, strict=False) if flag]
            traits = Traits(problem, features, Fields(limits.fields))
            values = _traits_of(traits, given)
        config.features = [feature.name for feature in features]
    rows, sets = most_models(given.sizes, _MOST_MODELS), given.file.table["set"].tolist()
    origin = Origin(
        near,
        [instances[row] for row in rows],
        [sets[row] for row in rows],
        limits,
        values[:, : len(features)],
    )
    space, rng = RoamingSpace(problem, origin, features), np.random.default_rng(0)
    samples = [space.resampled(rng) for _ in range(_SAMPLES)]
    space.home.caution_of_guesses()
    if space.home.is_resampled and _are_ordered(space, samples):
        origin = origin._replace(view="steps")
    if near == "like":
        origin = origin._replace(box=_box(traits.names, values, traits.of(samples), len(features)))
        _require_reach(LikeSpace(problem, origin, features), traits, features)
    return Source(origin, given, [feature.name for feature in features])


def _as_searched(given: Given) -> Given:
    """In one unit, and without the values that cannot be drawn."""
    problem, factors = given.problem, given.file.factors
    if (unit := int(factors.max())) > 1:
        caution(f"Your instances have decimals, so the new ones are whole numbers, {unit:,} times as large.")
    instances, is_placed = [], False
    for name, instance, factor in zip(given.names, given.instances, (unit // factors).tolist(), strict=True):
        found: Arguments | None = instance
        if len(instance) > len(problem.parameters):
            found, is_placed = problem.returned("resampling_model", problem.instance(instance)), True
        elif factor > 1:
            found = problem.if_valid("read", problem.keyed([value * factor for value in instance]))
        require(found, f"{name} is past the limits of {problem.name} in the unit of the others")
        assert found is not None
        for key, value in problem.keyed(found).items() if problem.is_trusted else ():
            require(
                np.ndim(value) == problem.storage.axes[key],
                f"{name} has several rows of {key}, and a search makes only instances with one",
            )
        instances.append(found)
    if is_placed:
        caution(f"New instances have no {problem.keys[-1]}, so yours were first placed in the plane.")
    return Given(problem, StoredInstances(given.file.table, instances))


def _fit_settings(config: Config, given: Given) -> None:
    """The size of a built-in problem becomes that of the largest instance, so that its limits apply."""
    if (settings := config.problem_settings) is None:
        return
    counts = list(map(items_of, given.instances))
    name, key = given.names[int(np.argmax(counts))], settings.size_key
    try:
        settings = dataclasses.replace(settings, **{key: max(counts), f"min_{key}": min(counts)})
        settings.check_search(config.search.population * config.search.generations)
    except InputError as error:
        raise InputError(f"{name} has {max(counts):,} {key}, which a search cannot take: {error}") from None
    setattr(config, config.problem, settings)


def _traits_of(traits: Traits, given: Given) -> Floats:
    values = traits.of(given.instances)
    for row, column in np.argwhere(~np.isfinite(values))[:1].tolist():
        raise InputError(f"{traits.names[column]} is not defined on {given.names[row]}")
    return values


def _are_ordered(space: NearSpace, samples: Sequence[Arguments]) -> bool:
    """Whether even fresh samples would pass for near-copies."""
    models = space.origin.models
    columns = space.columns(space.pack([*models, *samples])).values()
    return bool(related_to_first(list(columns), len(models), "order").mean() > 0.25)


def _box(names: Sequence[str], given: Floats, sampled: Floats, steered: int) -> Floats:
    """As `Origin.box`. A trait that resampling cannot keep is left free, unless the search steers by it."""
    if len(given) < ENOUGH_FOR_RANGES:
        caution(
            f"Under {ENOUGH_FOR_RANGES} instances show little of their range, so it was widened to that of "
            f"{_SAMPLES} samples of their items."
        )
        given = np.vstack([given, sampled])
    box = np.array([given.min(axis=0), given.max(axis=0)])
    low, high = with_rounding(box)
    is_lost = ((low <= sampled) & (sampled <= high)).mean(axis=0) < _SELDOM
    is_lost[:steered] = False
    if is_lost.any():
        lost = list(dict.fromkeys(np.array(names)[is_lost].tolist()))
        caution(
            f"Resampling loses some structure of your instances, so the new ones differ in {listed(lost)}."
        )
    return np.where(is_lost, [[-1e300], [1e300]], box)


def _require_reach(space: LikeSpace, traits: Traits, features: Sequence[Feature]) -> None:
    random = Random(0)
    values = traits.of([space.random(random) for _ in range(_SAMPLES // 3)])
    if space.wanted(values).mean() >= _NEVER:
        return
    low, high = with_rounding(space.origin.box)[:, : len(features)]
    values = values[:, : len(features)]
    place = int(((values < low) | (values > high)).mean(axis=0).argmax())
    raise InputError(
        f"no new instance is like yours in the feature {features[place].name}: yours have {low[place]:.4g} "
        f"to {high[place]:.4g}, and samples of their items {values[:, place].min():.4g} to "
        f"{values[:, place].max():.4g}. Leave it out of features=[...], or use near=any"
    )
