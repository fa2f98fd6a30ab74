"""For `stress`: how cities may differ, and what a construction rule decides."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from knapscape.problems.fields.together import Values
from knapscape.problems.shifts.numbers import unit_shift
from knapscape.problems.shifts.points import PointList
from knapscape.problems.shifts.shift import ITEMS, Shift, items_shift, middle_of, round_numbers
from knapscape.problems.tsp.settings import MAX_CITIES

_SIDE = 10_000  # of cities that are placed by their distances


def tour_shifts(instances: Sequence[Values]) -> dict[str, Shift]:
    """As `Problem.shifts`."""
    cities = PointList(
        instances,
        "cities",
        lambda instance: np.column_stack([instance["x"], instance["y"]]),
        lambda instance, points: {"x": points[:, 0].copy(), "y": points[:, 1].copy()},
        lambda instance, places: {key: values[places] for key, values in instance.items()},
    )
    width = middle_of([max(np.ptp(instance["x"]), np.ptp(instance["y"]), 4) for instance in instances])
    steps = round_numbers(max(width / 100, 2), max(width / 5, 2), True)
    return {
        ITEMS: items_shift([len(instance["x"]) for instance in instances], 5, MAX_CITIES, "cities"),
        **cities.shifts(),
        "step": Shift(_in_steps, steps, 1, "with coordinates in multiples of {:,}"),
        "unit": unit_shift(["x", "y"]),
    }


def _in_steps(instance: Values, step: int, rng: Generator) -> Values:
    return {key: step * np.rint(values / step).astype(np.int64) for key, values in instance.items()}


def in_the_plane(instance: Values) -> Values:
    """Cities with about the `distances` of `instance`, by classical multidimensional scaling."""
    from scipy.linalg import eigh

    squares = instance["distances"].astype(float) ** 2
    products = (squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares - squares.mean()) / 2
    sizes, axes = eigh(products, subset_by_index=[len(squares) - 2, len(squares) - 1])
    cities = axes * np.sqrt(np.maximum(sizes, 0)) * np.where(axes[0] < 0, -1, 1)
    y, x = np.rint(_SIDE * (cities - cities.min(axis=0)) / (np.ptp(cities) or 1)).astype(np.int64).T
    return {"x": x.copy(), "y": y.copy()}


def tour_decisions(tour: np.ndarray, distances: np.ndarray) -> dict[str, float]:
    """As `Problem.decisions`, for a tour that is built city by city."""
    tour = tour[: len(distances)]
    in_order = distances[np.ix_(tour, tour)]
    edges = np.append(in_order.diagonal(1), in_order[-1, 0])
    nearest = np.array([row[place + 1 :].min() for place, row in enumerate(in_order[:-1])])
    length = edges.sum() or 1
    return {
        "steps that do not go to the nearest city left": float(np.mean(edges[:-1] > nearest)),
        "steps that go over twice as far as the nearest city left": float(np.mean(edges[:-1] > 2 * nearest)),
        "length that lies in the longest tenth of the steps": np.sort(edges)[-1 - len(tour) // 10 :].sum()
        / length,
        "length that lies in the last tenth of the steps": edges[-1 - len(tour) // 10 :].sum() / length,
    }
