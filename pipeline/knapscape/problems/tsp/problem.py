"""The travelling salesperson problem: cities in the plane, with distances rounded as TSPLIB does.

An instance from a file may have other `distances`. Its `x` and `y` are then only a guide, or all 0.
"""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.random import Generator

from knapscape.arrays import Integers
from knapscape.kernels.rng import new_stream
from knapscape.problems.compiled.genes import with_given_ranges
from knapscape.problems.fields.chance import below, between, often_most, step
from knapscape.problems.fields.numbers import Numbers
from knapscape.problems.fields.together import Values
from knapscape.problems.given import numbers_of
from knapscape.problems.problem import BestKnown, Effort, Form, Mistake, Problem
from knapscape.problems.proofs.branch_and_cut import iterations_of
from knapscape.problems.shifts.shift import Shift
from knapscape.problems.tsp import rules
from knapscape.problems.tsp.kernels import CITIES, SIDE, TSPGenes, feature_ranges, features_of, move
from knapscape.problems.tsp.optimum import (
    FEW_CITIES,
    MOST_SOLVED,
    first_edge_off_every_optimum,
    shortest_tour,
)
from knapscape.problems.tsp.settings import (
    GLOSSARY,
    HEURISTICS,
    MAX_CITIES,
    MAX_COORDINATE,
    STANDARD_FEATURES,
    Settings,
)
from knapscape.problems.tsp.shifts import in_the_plane, tour_decisions, tour_shifts
from knapscape.problems.tsp.solvers import (
    distances_of,
    length_of,
    solve,
    tour_of,
    two_opt,
    workspace_of,
)
from knapscape.solvers.answers import whole_numbers
from knapscape.solvers.outcome import Failed
from knapscape.solvers.solver import Arguments

if TYPE_CHECKING:
    from knapscape.io.reading import Reader

_MAGNIFICATION = 1024  # a power of two, which changes no distance in the unit square


class TSP(Problem):
    """The instances that the `settings` allow."""

    maximise = False
    suffix = ".tsp"
    optional_keys = ("distances",)
    forms = (
        Form(("distances",), rules.on_distances, False, rules.compiled_on_distances),
        Form(("distance_matrix",), rules.on_distances, False, rules.compiled_on_distances),
        Form(
            ("current_node", "destination_node", "unvisited_nodes", "distance_matrix"),
            rules.by_next_node,
            is_rule=True,
            compiled=rules.compiled_by_next_node,
        ),
    )
    glossary = GLOSSARY
    answers = (
        "the tour, as the cities in their order, counted from 0, or else its length by rounded distances"
    )
    whole_scores = True
    default_features = STANDARD_FEATURES
    compiled_solvers = HEURISTICS
    stepwise_solvers = ("NN",)
    feature_table = staticmethod(features_of)

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.fields = {
            "x": Numbers(0, settings.side, (settings.min_cities, settings.cities)),
            "y": Numbers(0, settings.side, "x"),
        }
        self.solvers = {name: functools.partial(tour_of, name) for name in HEURISTICS}
        self.ranges = feature_ranges(settings.cities)
        if settings.cities > MOST_SOLVED:
            self.no_optimum_reason = f"the exact solver takes at most {MOST_SOLVED} cities. Lower tsp.cities"

    def configured(self, config: Any) -> Self:
        self.ranges = with_given_ranges(self.ranges, config)
        return self

    def kernels(self) -> TSPGenes:
        return TSPGenes(self._settings, self.ranges)

    def random(self, rng: Generator) -> Values:
        cities = often_most(self._settings.min_cities, self._settings.cities, rng)
        x, y = rng.integers(self._settings.side + 1, size=(2, cities))
        return {"x": x, "y": y}

    def small_instance(self) -> Values:
        return {"x": np.array([0, 30, 0, 40]), "y": np.array([0, 50, 40, 0])}

    def from_typed(self, instance: Values) -> tuple[Values, int]:
        from knapscape.problems.tsp.files import whole_instance

        given = numbers_of("distances", instance["distances"], 2) if "distances" in instance else None
        nowhere = None if given is None else np.zeros(len(given))
        x, y = (numbers_of(key, instance.get(key, nowhere), 1) for key in "xy")
        if len(x) != len(y):
            raise ValueError(f"x has {len(x):,} numbers, and y has {len(y):,}")
        cities = np.array([x, y], float)
        if not 3 <= len(x) <= MAX_CITIES or abs(cities).max() > MAX_COORDINATE:
            raise ValueError(
                f"it needs 3 to {MAX_CITIES:,} cities, with coordinates within ±{MAX_COORDINATE:,}"
            )
        values, scale = whole_instance(cities, given)
        return dict(zip(("x", "y", "distances"), values, strict=False)), scale

    def needs_optional_keys(self, instance: Values) -> str | None:
        if instance["x"].any() or instance["y"].any():
            return None
        return "it has distances but no coordinates, so a solver must take (distances)"

    def shuffled(self, instance: Values, rng: Generator) -> Values:
        order = rng.permutation(len(instance["x"]))
        return {key: values[np.ix_(*[order] * values.ndim)] for key, values in instance.items()}

    def warm_up(self) -> None:
        workspace_of(*self.small_instance().values())
        rules.warm_up()

    def score(self, instance: Values, solution: Any) -> float:
        return length_of(solution, *instance.values())

    def heuristic_scores(self, instances: Sequence[Arguments], name: str) -> Sequence[Any]:
        return [length_of(tour_of(name, *values), *values) for values in instances]

    def bound(self, instance: Values) -> float:
        return self.best_known(instance, "bounds").bound

    def possible(self, instance: Values, claim: float) -> tuple[float, float]:
        x, y, *given = values = tuple(instance.values())
        most = len(x) * (int(given[0].max()) if given else math.ceil(math.hypot(np.ptp(x), np.ptp(y))))
        if len(x) > MAX_CITIES:
            return 0, most
        if len(x) > FEW_CITIES and claim >= length_of(tour_of("Greedy", *values), *values):
            return 0, most
        return self.bound(instance), most

    def optimum(self, instance: Values) -> Integers:
        best = shortest_tour(*instance.values())
        if not best.proved:
            raise Failed("error", "it proved no optimum within its limits. Try fewer tsp.cities")
        return best.solution

    def work(self, instance: Values) -> float:
        return iterations_of(shortest_tour, *instance.values())

    def best_known(self, instance: Values, effort: Effort) -> BestKnown:
        x, y = instance["x"], instance["y"]
        if len(x) > MAX_CITIES:
            return BestKnown(math.nan, math.nan)
        if effort != "quick":
            length, bound, tour = shortest_tour(x, y, instance.get("distances"), search=effort != "bounds")
            return BestKnown(length, bound, np.roll(tour, -tour.argmin()))
        if len(x) <= FEW_CITIES:
            return shortest_tour(x, y)._replace(solution=None)
        workspace, lengths = workspace_of(x, y), []
        for heuristic in range(len(HEURISTICS)):  # each improved by 2-opt
            solve(heuristic, workspace, len(x))
            two_opt(workspace, len(x), tour := workspace[-1])
            lengths.append(int(workspace[tour[: len(x)], tour[1 : len(x) + 1]].sum()))
        return BestKnown(min(lengths), 0)

    def reader(self) -> "Reader":
        from knapscape.problems.tsp.files import TSPReader

        return TSPReader()

    def write(self, instance: Values, path: Path) -> None:
        from knapscape.problems.tsp.tsplib import tsplib_text

        path.write_text(tsplib_text("instance", tuple(instance.values())), encoding="ascii")

    def draw(self, axes: Any, instance: Values, solution: Any) -> None:
        from matplotlib.colors import to_hex

        x, y, colour = instance["x"], instance["y"], to_hex("C0")
        if solution is not None:
            closed = np.resize(np.asarray(solution, int), len(x) + 1)
            axes.plot(x[closed], y[closed], color=colour, linewidth=1.2)
        axes.scatter(x, y, 9 if len(x) < 300 else 2, colour, zorder=3)
        axes.scatter(x[0], y[0], 30, "black", marker="s", zorder=4)
        for city, point in enumerate(zip(x, y, strict=True) if len(x) <= 30 else ()):
            axes.annotate(city, point, (4, 4), textcoords="offset points", fontsize=7)
        axes.set(xticks=[], yticks=[])
        axes.set_aspect("equal", "datalim")

    def advice_without_wins(self, config: Mapping[str, Any]) -> str:
        if config["tsp"]["cities"] < 7:
            return "With so few cities, most solvers find the same tour. Raise tsp.cities."
        if config["tsp"]["side"] < 4:
            return "On so small a square, most tours are equally long. Raise tsp.side."
        smaller_gap = " or a smaller search.min_gap" if config["search"]["min_gap"] > 1 else ""
        return f"Try more search.generations{smaller_gap}."

    def shifts(self, instances: Sequence[Values]) -> dict[str, Shift]:
        return tour_shifts(instances)

    def resampling_model(self, instance: Values) -> Values:
        return in_the_plane(instance) if "distances" in instance else instance

    def decisions(self, instance: Values, solution: Any) -> dict[str, float]:
        return tour_decisions(whole_numbers(solution), distances_of(*instance.values()))

    # For `worst`.

    def vary(self, instance: Values, rng: Generator) -> Values:
        axes, count = [instance["x"].tolist(), instance["y"].tolist()], len(instance["x"])
        city, other, kind = below(count, rng), below(count, rng), below(20, rng)
        if kind == 0:  # one of the changes in kernels.py
            genome, settings = np.array(axes, np.int32), np.zeros(SIDE + 1, np.int64)
            settings[[CITIES, SIDE]] = count, self._settings.side
            move(genome.ravel(), settings, new_stream(below(2**53, rng)))
            return dict(zip(instance, genome.astype(np.int64), strict=True))
        is_exact, reach = below(3, rng) == 0, self._settings.side ** rng.random()
        for values in axes:
            near = values[other] + (0 if is_exact else step(reach, rng))
            if kind == 1:
                values[city], values[other] = values[other], values[city]
            elif kind == 2 and count < self._settings.cities:
                values.insert(city, near)
            elif kind == 3 and count > self._settings.min_cities and is_exact:
                del values[city]
            elif kind <= 4:
                values[city] = near
            elif kind == 5:
                values[city] = between(0, self._settings.side, rng)
            else:
                values[city] += round(reach * (rng.random() - rng.random()))
            changed = min(city, len(values) - 1)  # the last city may have been deleted
            values[changed] = min(max(values[changed], 0), self._settings.side)
        return {"x": np.array(axes[0]), "y": np.array(axes[1])}

    def in_words(self, instance: Values, solution: Any) -> str:
        tour = whole_numbers(solution)[: len(instance["x"])]
        edges = distances_of(*instance.values())[tour, np.roll(tour, -1)].tolist()
        return f"cities {', '.join(map(str, tour.tolist()))} and back: {' + '.join(map(str, edges))}"

    def contrast(self, instance: Values, solution: Any, other: Any) -> str:
        tours = (whole_numbers(tour)[: len(instance["x"])].tolist() for tour in (solution, other))
        own, theirs = (
            {(min(edge), max(edge)) for edge in itertools.pairwise(tour + tour[:1])} for tour in tours
        )
        if not (edges := sorted(own - theirs)):
            return "has no edge that the other lacks"
        lengths = distances_of(*instance.values())[*np.transpose(edges)].tolist()
        names = ", ".join(f"{one}–{another}" for one, another in edges)
        return f"alone has the edges {names}: {' + '.join(map(str, lengths))} = {sum(lengths):,}"

    def first_mistake(
        self, instance: Values, solution: Any, best: float, solver: str | None
    ) -> Mistake | None:
        """`Greedy` takes its edges shortest first, and a rule along its tour. `TwoOpt` has no such steps."""
        x, y = instance["x"], instance["y"]
        if solver not in (None, "NN", "Greedy") or len(x) > FEW_CITIES:
            return None
        distances, tour = distances_of(x, y), whole_numbers(solution)[: len(x)].tolist()
        edges = list(zip(tour, tour[1:] + tour[:1], strict=True))
        if solver == "Greedy":
            edges.sort(key=lambda edge: (distances[edge], *sorted(edge)))
        if (place := first_edge_off_every_optimum(distances, edges)) is None:
            return None
        one, other = edges[place]
        text = f"it joins city {one} to city {other}, {distances[one, other]} away"
        return Mistake(place + 1, text, (float(x[one] + x[other]) / 2, float(y[one] + y[other]) / 2))

    def nearness(self, instance: Values, solution: Any) -> float:
        """Less all that rounding could add, so that the search gains nothing by crowding the cities."""
        return -len(instance["x"])

    def rounding(self, instance: Values) -> float:
        """Half a unit for each edge of each of two tours."""
        return len(instance["x"])

    def magnified(self, instance: Values) -> Values:
        factor = _MAGNIFICATION
        while factor > 1 and factor * max(instance["x"].max(), instance["y"].max()) > MAX_COORDINATE:
            factor //= 2
        return {key: factor * values for key, values in instance.items()}
