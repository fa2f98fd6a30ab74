"""The 0/1 knapsack problem. In files, a knapsack may have several constraints: then `weights` is a matrix."""

import functools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.random import Generator

from knapscape.arrays import Floats
from knapscape.constraints.parameters import TECHNIQUES
from knapscape.constraints.relaxation import relax
from knapscape.errors import require
from knapscape.problems.compiled.genes import with_given_ranges
from knapscape.problems.fields.numbers import Number, Numbers
from knapscape.problems.fields.together import Values
from knapscape.problems.given import made_whole, numbers_of
from knapscape.problems.knapsack import advice, solutions
from knapscape.problems.knapsack.compiled.genes import KnapsackGenes
from knapscape.problems.knapsack.drawing import draw
from knapscape.problems.knapsack.features import constraint_features, features_of
from knapscape.problems.knapsack.heuristics import greedy_solution, heuristic_profits, order_of
from knapscape.problems.knapsack.instance import MAX_TOTAL, Instance, has_several, in_parts
from knapscape.problems.knapsack.moves import Moves
from knapscape.problems.knapsack.optimum.bounds import linear_bound
from knapscape.problems.knapsack.optimum.claims import most_profit
from knapscape.problems.knapsack.optimum.several import solve_several
from knapscape.problems.knapsack.optimum.solver import EFFORTS, best_items, solve, work_of
from knapscape.problems.knapsack.ranges import feature_ranges
from knapscape.problems.knapsack.settings import (
    CONSTRAINT_FEATURES,
    FEATURES,
    GLOSSARY,
    HEURISTICS,
    SHAPE_FEATURES,
    Settings,
)
from knapscape.problems.knapsack.shifts import knapsack_decisions, knapsack_shifts, with_same_share
from knapscape.problems.problem import BestKnown, Effort, Mistake, Problem
from knapscape.problems.shifts.shift import Shift
from knapscape.solvers.solver import Arguments

if TYPE_CHECKING:
    from knapscape.io.reading import Reader

_MOST_FOR_WORST = 1000  # items


class Knapsack(Problem):
    """The instances that the `settings` allow."""

    maximise = True
    suffix = ".kp"
    glossary = GLOSSARY
    answers = "one boolean or 0/1 for each item, or else its profit"
    whole_scores = True
    default_portfolio = compiled_solvers = HEURISTICS
    features_with_unit = ("capacity", "max_p", "max_w", "min_p", "min_w", "mean", "std", "mean_p", "mean_w")

    def __init__(self, settings: Settings) -> None:
        self._kind, settings = settings.random_kind, settings.for_search()
        self._settings, self._moves, self._has_users_features = settings, Moves(settings, self._kind), False
        low, high = settings.min_value, settings.max_value
        self.fields = {
            "profits": Numbers(low, high, (settings.min_items, settings.items)),
            "weights": Numbers(low, high, "profits"),
            "capacity": Number(1, settings.items * high + 1),
        }
        self.solvers = {name: functools.partial(greedy_solution, name) for name in HEURISTICS}
        if settings.items > _MOST_FOR_WORST:
            self.no_optimum_reason = (
                f"the exact solver is too slow beyond {_MOST_FOR_WORST:,} items. Lower knapsack.items"
            )

    def configured(self, config: Any) -> Self:
        """The `coverage` keys set its ranges, and the `ea` keys make the techniques its solvers."""
        from knapscape.constraints.solvers import technique_solver

        self.ranges = with_given_ranges(feature_ranges(self._settings, config.coverage.bins), config)
        self.default_features = self._settings.default_features(config.search.algorithm)
        if config.near:  # given instances may differ in their capacities
            self.default_features = SHAPE_FEATURES
        self.solvers = {**self.solvers, **{name: technique_solver(name, config.ea) for name in TECHNIQUES}}
        self._has_users_features = any(
            name not in FEATURES or f"feature {name}" in config.objects.by_label
            for name in config.features or ()
        )
        return self

    def kernels(self) -> KnapsackGenes:
        return KnapsackGenes(self._settings, self._kind, self.ranges, keep_varied=self._has_users_features)

    def random(self, rng: Generator) -> Values:
        return self._moves.random(rng)

    def start(self, earlier: Values | None, rng: Generator) -> Values:
        return earlier or self._moves.start(rng)

    def vary(self, instance: Values, rng: Generator) -> Values:
        return self._moves.vary(instance, rng)

    def repair(self, instance: Values) -> Values:
        capacity = self._moves.capacity_for(instance["weights"].tolist(), instance["capacity"])
        return instance | {"capacity": capacity}

    def small_instance(self) -> Values:
        return {"profits": np.array([6, 5, 4, 1]), "weights": np.array([4, 3, 3, 5]), "capacity": 6}

    def from_typed(self, instance: Values) -> tuple[Values, int]:
        profits = numbers_of("profits", instance["profits"], 1)
        weights = numbers_of("weights", instance["weights"], 1, 2)
        capacity = numbers_of("capacity", instance["capacity"], weights.ndim - 1)
        (profits, weights, capacity), scale = made_whole([profits, weights, capacity], MAX_TOTAL)
        checked = Instance("", profits, weights, capacity)
        return {key: getattr(checked, key) for key in instance}, scale

    def features_to_show(self, instances: Sequence[Arguments]) -> Sequence[str]:
        return CONSTRAINT_FEATURES if has_several(instances) else FEATURES

    def feature_table(self, instances: Sequence[Arguments], names: Sequence[str]) -> Floats:
        if tuple(names) == CONSTRAINT_FEATURES:
            return np.array([constraint_features(*instance) for instance in instances], float)
        require(not has_several(instances), "only sweep, compare and inspect take several constraints")
        return np.concatenate([features_of(*part, names) for part in in_parts(instances)])

    def details(self, instances: Sequence[Arguments]) -> dict[str, Sequence[Any]]:
        profits, _, capacities = zip(*instances, strict=True)
        if has_several(instances):
            rows = [(np.atleast_2d(own), np.atleast_1d(capacity)) for _, own, capacity in instances]
            bounds = [relax(own, *row).bound for own, row in zip(profits, rows, strict=True)]
            return {"capacity": [capacity for _, capacity in rows], "lp_bound": bounds}
        sums = [np.add.reduceat(items, starts[:-1], axis=1) for *items, starts, _ in in_parts(instances)]
        totals = np.hstack(sums).tolist()
        return {"capacity": capacities, "total_profit": totals[0], "total_weight": totals[1]}

    def score(self, instance: Values, solution: Any) -> float:
        return solutions.profit_of(solution, *instance.values())

    def heuristic_scores(self, instances: Sequence[Arguments], name: str) -> Sequence[Any]:
        if has_several(instances):
            return super().heuristic_scores(instances, name)
        return [
            score for part in in_parts(instances) for score in heuristic_profits(*part, [name])[:, 0].tolist()
        ]

    def totals(self, instance: Values, solution: Any) -> dict[str, float]:
        weights = instance["weights"]
        return {"weight": weights[self.listed(solution)].sum()} if weights.ndim == 1 else {}

    def listed(self, solution: Any) -> Any:
        """The indices of the packed items."""
        return np.flatnonzero(np.asarray(solution) > 0.5).tolist()

    def bound(self, instance: Values) -> float:
        profits, weights, capacity = instance.values()
        if weights.ndim > 1:
            return math.floor(relax(profits, weights, capacity).bound)
        with np.errstate(divide="ignore"):  # an item may weigh nothing
            return linear_bound(profits, weights, int(capacity))

    def shuffled(self, instance: Values, rng: Generator) -> Values:
        order = rng.permutation(len(instance["profits"]))
        return instance | {key: instance[key].take(order, -1) for key in ("profits", "weights")}

    def possible(self, instance: Values, claim: float) -> tuple[float, float]:
        profits, weights, capacity = instance.values()
        if weights.ndim == 1:
            return 0, most_profit(profits, weights, capacity, float(claim))
        return 0, self.bound(instance)

    def optimum(self, instance: Values) -> float:
        best, bound, _ = self.best_known(instance, "bounds")
        if best != bound:
            raise ValueError(
                f"the optimum lies from {best} to {int(bound)}, and proving it is past the exact solver's "
                "limit. Use fewer items or smaller values, or leave optimum out of the portfolio"
            )
        return best

    def work(self, instance: Values) -> float:
        """The states that the dynamic program merges."""
        return work_of(*instance.values())

    def best_known(self, instance: Values, effort: Effort) -> BestKnown:
        profits, weights, capacity = instance.values()
        if weights.ndim > 1:
            return solve_several(profits, weights, capacity)
        if effort == "quick":
            return solve(profits, weights, capacity, EFFORTS[:1])
        best = solve(profits, weights, capacity)
        if effort != "solution":
            return best
        items = best_items(profits, weights, capacity, int(best.score))
        return best._replace(solution=np.isin(np.arange(len(profits)), items))

    def reader(self) -> "Reader":
        from knapscape.problems.knapsack.formats.reader import KnapsackReader

        return KnapsackReader()

    def write(self, instance: Values, path: Path) -> None:
        from knapscape.problems.knapsack.formats.writing import kp_text

        path.write_text(kp_text(Instance("instance", *instance.values())), encoding="ascii")

    def draw(self, axes: Any, instance: Values, solution: Any) -> None:
        profits, weights, capacity = instance.values()
        draw(axes, profits, weights, capacity, solution)

    def in_words(self, instance: Values, solution: Any) -> str:
        profits, weights, _ = instance.values()
        if not (items := self.listed(solution)):
            return "no item"
        names, sums = ", ".join(map(str, items)), " + ".join(map(str, profits[items].tolist()))
        weight = weights[..., items].sum(axis=-1).tolist()
        return f"item{'s' if items[1:] else ''} {names}: profit {sums}, weight {weight}"

    def contrast(self, instance: Values, solution: Any, other: Any) -> str:
        alone = (np.asarray(solution) > 0.5) & (np.asarray(other) <= 0.5)
        if not alone.any():
            return "packs nothing that the other leaves out"
        total = f". That is a profit of {instance['profits'] @ alone:,}" if alone.sum() > 1 else ""
        return f"alone packs {self.in_words(instance, alone)}{total}"

    def first_mistake(
        self, instance: Values, solution: Any, best: float, solver: str | None
    ) -> Mistake | None:
        """Only our greedy heuristics tell in what order they decide. They skip no item that fits."""
        if solver not in HEURISTICS:
            return None
        (profits, weights, room), total = instance.values(), 0
        order = order_of(solver, profits, weights)
        for step, item in enumerate(order.tolist(), 1):
            if solution[item]:
                room, total = room - weights[item], total + profits[item]
                rest = [other for other in order[step:].tolist() if weights[other] <= room]
                most = solve(profits[rest], weights[rest], int(room)) if rest else BestKnown(0, 0)
                if total + most.score < best:
                    text = f"it packs item {item}, which leaves room for {room}"
                    point = float(weights[item]), float(profits[item])
                    return Mistake(step, text, point) if total + most.bound < best else None
        return None

    def shifts(self, instances: Sequence[Values]) -> dict[str, Shift]:
        return knapsack_shifts(instances)

    def with_items(self, instance: Values, items: Values) -> Values:
        return with_same_share(instance, items)

    def decisions(self, instance: Values, solution: Any) -> dict[str, float]:
        return knapsack_decisions(
            np.isin(np.arange(len(instance["profits"])), self.listed(solution)), instance
        )

    def advice_without_wins(self, config: Mapping[str, Any]) -> str:
        return advice.without_wins(self._settings, config)
