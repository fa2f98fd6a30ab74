"""A problem with a choice of features and solvers, and the loop that searches it."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from knapscape.arrays import Floats
from knapscape.errors import require
from knapscape.problems.checked import CheckedProblem, Feature, find_problem
from knapscape.problems.compiled.domain import Domain
from knapscape.problems.functions import find_feature, names_in_portfolio
from knapscape.problems.near.like import LikeSpace
from knapscape.problems.near.origin import Origin
from knapscape.problems.near.roaming import RoamingSpace
from knapscape.problems.parameters import MOST_SOLVERS
from knapscape.problems.programs import solver_named
from knapscape.search.evaluator import Evaluator
from knapscape.search.fused.search import LOOPS, FusedSearcher
from knapscape.search.loop import PlainSearcher
from knapscape.search.method import Method, method_class
from knapscape.search.methods.gaps import GapFilling
from knapscape.search.parameters import MAX_FEATURES, SearchParameters
from knapscape.solvers.solver import Habits, Solver

Searcher = PlainSearcher | FusedSearcher

_TABLE_COLUMNS = ("name", "target", "repeat", "gap", "family")


def features_of(problem: CheckedProblem, config: Any) -> list[Feature]:
    """Those that a configuration names, or else the problem's."""
    names = config.features or problem.definition.default_features or problem.features
    return [find_feature(problem, name, config.objects, config.plugin_dir) for name in names]


@dataclass(eq=False)
class Study:
    """What all searches of a run share. Each process builds its own, as pickled kernels lose their cache."""

    problem: CheckedProblem
    features: Sequence[Feature]
    solvers: Sequence[Solver]
    algorithm: str
    """`search.algorithm`. Only some have a fused loop."""
    method: type[Method]
    """Its class, for the plain loop."""
    timed: bool
    """Whether the solvers compete on their time."""
    gives_work: bool = False
    """Whether the first solver is the problem's `optimum`, and returns its `work` as a cost."""

    def __post_init__(self) -> None:
        self.feature_names = [feature.name for feature in self.features]
        self.evaluator = Evaluator(self.problem, self.features, self.solvers, self.timed, self.gives_work)
        """For the thread that made the study. An evaluator serves one thread only."""
        self._check_columns()

    @functools.cached_property
    def domain(self) -> Domain | None:
        """The kernels for the fused loop, or None if the plain loop is needed. They may take long to make."""
        if self.algorithm not in LOOPS or self.timed or any(feature.function for feature in self.features):
            return None
        return self.problem.space.domain(self.problem, self.feature_names, self.solvers)

    @classmethod
    def of(cls, config: Any, least_solvers: int = 1, origin: Origin | None = None) -> "Study":
        """The study that a configuration names, from any `origin`. Raises `InputError` if it is none."""
        problem = find_problem(config)
        features, method = features_of(problem, config), method_class(config)
        if origin:
            problem.start_from(
                (LikeSpace if origin.near == "like" else RoamingSpace)(problem, origin, features)
            )
            method = GapFilling if (origin.near, config.search.algorithm) == ("gaps", "spread") else method
        names = names_in_portfolio(problem, config.portfolio or problem.default_portfolio, config.plugin_dir)
        require(len(names) <= MOST_SOLVERS, f"portfolio may hold at most {MOST_SOLVERS:,} solvers")
        solvers, timed = [solver_named(problem, name, config) for name in names], config.measure == "seconds"
        if timed:
            solvers = [
                solver._replace(function=solver.function or problem.alone(solver.name)) for solver in solvers
            ]
        is_own = "optimum" not in config.solver.commands and "solver optimum" not in config.objects.by_label
        gives_work = (
            (names, config.against, timed) == (["optimum"], "none", False) and is_own and problem.can("work")
        )
        if gives_work:
            solvers = [
                solvers[0]._replace(function=lambda *values: problem.definition.work(problem.keyed(values)))
            ]
        require(
            len(solvers) >= least_solvers,
            f"{problem.name} has fewer than two solvers of its own. Name two or more in portfolio, each a "
            f"function of ({', '.join(problem.parameters)})",
        )
        require(
            1 <= len(features) <= MAX_FEATURES,
            f"{problem.name} has {len(features)} features: choose 1 to {MAX_FEATURES} with features=[...]",
        )
        return cls(problem, features, solvers, config.search.algorithm, method, timed, gives_work)

    def knowing(self, habits: Mapping[str, Habits]) -> "Study":
        """The same study, in which the solvers have these `habits`, by name."""
        solvers = [solver._replace(habits=habits.get(solver.name, solver.habits)) for solver in self.solvers]
        study = replace(self, solvers=solvers)
        is_alike = [solver.stochastic for solver in solvers] == [solver.stochastic for solver in self.solvers]
        if is_alike and "domain" in vars(self):
            vars(study)["domain"] = self.domain
        return study

    def searcher(
        self, ranges: Floats, sizes: Sequence[int], parameters: SearchParameters, keep_genomes: bool = True
    ) -> Searcher:
        """What runs one search at a time: the fused loop where it applies, and else the plain one.

        Args:
            ranges: The coverage range of each feature, shape (features, 2).
            sizes: The `Descriptor.sizes` of the descriptors that it will be given.
            parameters: The `search` keys.
            keep_genomes: False if only the values of the wins are needed.
        """
        if self.domain is None:
            evaluator = Evaluator(self.problem, self.features, self.solvers, self.timed)
            return PlainSearcher(evaluator, self.method, ranges, parameters)
        return FusedSearcher(self.domain, self.evaluator, sizes, parameters, keep_genomes)

    def _check_columns(self) -> None:
        """Features, scores and the instance's values become columns of one table."""
        columns = [*_TABLE_COLUMNS, *self.evaluator.columns]
        for name in self.feature_names:
            require(
                columns.count(name) == 1,
                f"instances.parquet would have two columns {name}: rename the feature",
            )
        for name in self.problem.parameters:
            require(
                name not in (*_TABLE_COLUMNS, *self.evaluator.score_columns),
                f"instances.parquet would have two columns {name}: rename that key of the instances",
            )
