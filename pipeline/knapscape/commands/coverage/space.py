"""The problem, features and grid on which `coverage` measures all its sets, so that they can be compared."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from knapscape.commands.coverage.sets import not_at_hand, run_at
from knapscape.config.compose import configure
from knapscape.config.overrides import key_of
from knapscape.config.schema import Config
from knapscape.errors import require
from knapscape.folders.folder import Run
from knapscape.folders.stored_problem import StoredProblem
from knapscape.problems import registry
from knapscape.problems.checked import CheckedProblem, Feature, find_problem
from knapscape.problems.functions import find_feature
from knapscape.search.pilot import known_range
from knapscape.usercode.objects import Objects

Runs = Mapping[Run, StoredProblem]


class Space(NamedTuple):
    """`ranges` holds those that the keys or the runs give. The others are the problem's, or a pilot's."""

    problem: CheckedProblem | StoredProblem
    features: list[Feature]
    ranges: dict[str, Sequence[float]]
    bins: int


def common_space(paths: Sequence[str | Path], words: Sequence[str], objects: Objects) -> Space:
    """The space that the override `words`, with their `objects`, and the runs among `paths` decide."""
    runs = {run: StoredProblem.of(run) for run in map(run_at, paths) if run}
    keys = set(map(key_of, words))
    searches = {run: stored for run, stored in runs.items() if "coverage" in run.config}

    # What the runs say comes first, so that the user's own words replace it.
    of_runs = _common_problem(runs) if runs and "problem" not in keys else None
    first_words: list[str] = []
    added = {name for stored in runs.values() for name in stored.added_features}
    # A name that any run has as one of its problem's features means that feature.
    added -= {name for stored in runs.values() for name in set(stored.features) - stored.added_features}
    labels = {f"feature {name}": not_at_hand for name in added}
    if of_runs is not None:
        first_words.append(f"problem={of_runs.name}")
        labels |= {} if of_runs.name in registry.BUILT_IN else {f"problem {of_runs.name}": not_at_hand}
    sets_domain = any(key.partition(".")[0] in registry.BUILT_IN for key in keys)
    if searches and not sets_domain and "coverage.bins" not in keys:
        bins = [run.summary["bins_per_feature"] for run in searches]
        first_words.append(f"coverage.bins={_agreed(bins, 'numbers of bins: choose one with coverage.bins')}")
    config = configure("coverage", [*first_words, *words], objects=Objects(labels | objects.by_label))

    if not sets_domain and not config.fields:
        _adopt_domain(config, searches)
    problem = of_runs if of_runs and of_runs.name not in registry.BUILT_IN else find_problem(config)

    if searches and "features" not in keys:
        features = _common_features(searches)
    else:
        usual = problem.definition.default_features if isinstance(problem, CheckedProblem) else None
        names = config.features or usual or problem.features
        features = [_find_feature(problem, name, config, searches) for name in names]
    ranges = _given_ranges(problem, features, config, searches, sets_domain)
    return Space(problem, features, ranges, config.coverage.bins)


def _adopt_domain(config: Config, runs: Runs) -> None:
    """Give `config` any sizes and bounds that all `runs` have, so that random instances are like theirs."""
    section = config.problem if config.problem in registry.BUILT_IN else "fields"
    domains = [run.config.get(section) for run in runs]
    if domains and domains[0] and all(domain == domains[0] for domain in domains):
        setattr(config, section, type(getattr(config, section))(**domains[0]))


def _common_problem(runs: Runs) -> StoredProblem:
    """The runs' problem. A class is the same problem whether it was handed in or given by its dotted name."""
    (first_run, first), *others = runs.items()
    for run, stored in others:
        require(
            len({(one.name.rpartition(".")[2], one.parameters) for one in (first, stored)}) == 1,
            f"{first_run.path} is a run of the problem {first.name} ({', '.join(first.parameters)}), and "
            f"{run.path} of {stored.name} ({', '.join(stored.parameters)}): measure each problem apart",
        )
    return first


def _common_features(runs: Runs) -> list[Feature]:
    """The runs' features. Those of a built-in problem can always be computed, so there they are united."""
    (first_run, first), *others = runs.items()
    for run, stored in others:
        require(
            stored.added_features == first.added_features
            and (stored.name in registry.BUILT_IN or set(stored.features) == set(first.features)),
            f"these runs have different features: {first_run.path} has {_listed(first)}, and {run.path} has "
            f"{_listed(stored)}. Choose some for all with features=[...]",
        )
    names = dict.fromkeys(name for stored in runs.values() for name in stored.features)
    return [Feature(name, not_at_hand if name in first.added_features else None) for name in names]


def _listed(stored: StoredProblem) -> str:
    return ", ".join(f"your {name}" if name in stored.added_features else name for name in stored.features)


def _find_feature(problem: CheckedProblem | StoredProblem, name: str, config: Config, runs: Runs) -> Feature:
    function = config.objects.by_label.get(f"feature {name}")
    if function is not_at_hand:
        return Feature(name, not_at_hand)
    if isinstance(problem, CheckedProblem):
        return find_feature(problem, name, config.objects, config.plugin_dir)
    require(
        function is None and all(name in stored.features for stored in runs.values()),
        f"to compute the feature {name}, give the problem too: --problem NAME, or problem= in Python. "
        f"Without it, choose from the features that every run stores, such as {problem.features[0]}",
    )
    return Feature(name)


def _given_ranges(
    problem: CheckedProblem | StoredProblem,
    features: list[Feature],
    config: Config,
    runs: Runs,
    sets_domain: bool,
) -> dict[str, Sequence[float]]:
    """Each feature's range from its key, or else from the runs, if either has one.

    If the user's keys set the domain of a built-in problem, its ranges come before those of the runs.
    """
    names = [feature.name for feature in features]
    ranges = {name: span for name, span in config.coverage.ranges.items() if span is not None}
    for name in names:
        require(names.count(name) == 1, f"features has two that are called {name}: rename one")
    for name in ranges:
        require(name in names, f"coverage.ranges.{name} is for no feature: choose from {', '.join(names)}")
    domain = f", or one domain with {problem.name}.* keys" if problem.name in registry.BUILT_IN else ""
    for feature in features:
        name, is_added = feature.name, feature.function is not None
        is_of_domain = sets_domain and isinstance(problem, CheckedProblem) and known_range(problem, feature)
        of_runs = [
            run.summary["ranges"][name]
            for run, stored in runs.items()
            if name in run.summary["ranges"] and (name in stored.added_features) == is_added
        ]
        if of_runs and name not in ranges and not is_of_domain:
            advice = f"choose one with coverage.ranges.{name}=[low,high]{domain}"
            ranges[name] = _agreed(of_runs, f"ranges of {name}: {advice}")
    return ranges


def _agreed(values: Sequence[Any], what: str) -> Any:
    require(all(value == values[0] for value in values), f"these runs were measured over different {what}")
    return values[0]
