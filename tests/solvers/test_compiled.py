"""Users' numba functions run inside the compiled loops, and give what they give in Python."""

import time

import numba
import numpy as np
import pandas as pd
import pytest

import knapscape
from knapscape.commands.generate.preparation import checked_setup
from knapscape.config.compose import configure
from knapscape.config.keywords import from_keywords
from knapscape.problems.binpacking.rules import by_priority
from knapscape.problems.compiled import callback
from knapscape.problems.tsp.rules import by_next_node
from knapscape.solvers.outcome import Failed

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_reports")]

SMALL = ("ray=serial", "tracking=none", "search.generations=15", "search.repeats=1")


def by_formula(item, bins):
    return item / (bins - item + 1.5) - (bins - item > 60)


def with_gaps(item, bins, weight=2):
    """NaN is the highest, and the answer has strides."""
    return np.repeat(np.where((bins - item) % 17 == 3, np.nan, -weight * bins), 2)[::2]


def on_floats(item, bins_remain_cap):
    room = bins_remain_cap - item
    room[:] = 1 / (room + 2)
    return room


def far_labels(sizes, capacity):
    """Next fit, with labels that the compiled check cannot hold."""
    bins, room, label = np.empty(len(sizes), np.int64), 0, 0
    for item in range(len(sizes)):
        if sizes[item] > room:
            room, label = capacity, label + (1 if sizes[0] % 2 else 1000)
        bins[item], room = label, room - sizes[item]
    return bins


def claims_bins(sizes, capacity):
    return len(sizes) - sizes[0] % 3 * 5 - np.sum(sizes[::2] + sizes[1::2] <= capacity) // 3


def away_from_home(current_node, destination_node, unvisited_nodes, distance_matrix):
    costs = distance_matrix[current_node] - 0.3 * distance_matrix[destination_node]
    return unvisited_nodes[np.argmin(costs[unvisited_nodes])]


def writing(current_node, destination_node, unvisited_nodes, distance_matrix):
    distance_matrix[current_node] -= 0.3 * distance_matrix[destination_node]
    distance_matrix[destination_node] = 0
    return unvisited_nodes[np.argmin(distance_matrix[current_node][unvisited_nodes])]


def by_angle(x, y):
    return np.argsort((y - y.mean()) / (np.abs(x - x.mean()) + 1) * np.sign(x - 500), kind="mergesort")


def by_distance(distances, seed):
    return np.argsort(distances[seed % 2], kind="mergesort")


def claims_length(x, y):
    return 4000 + x[0] + y[0]


@pytest.mark.parametrize(
    ("keys", "function"),
    [
        *(({"problem": "binpacking", "rival": "NF"}, own) for own in (by_formula, with_gaps, on_floats)),
        ({"problem": "binpacking", "rival": "Harmonic"}, far_labels),
        ({"problem": "binpacking", "rival": "NF", "binpacking": {"score": "bins"}}, claims_bins),
        *(
            ({"problem": "tsp", "rival": "NN", "tsp": {"cities": 7}}, own)
            for own in (away_from_home, writing, by_angle, by_distance, claims_length)
        ),
    ],
)
def test_a_numba_function_is_linked_and_gives_the_table_of_its_python(tmp_path, monkeypatch, keys, function):
    monkeypatch.chdir(tmp_path)
    keys, compiled = dict(keys), numba.njit(function)
    rival = keys.pop("rival")
    words, objects = from_keywords(keys | {"portfolio": [rival, compiled]})
    domain = checked_setup(configure("generate", [*SMALL, *words], objects=objects)).study.domain
    assert domain.solve is not callback._call_python
    runs = [
        knapscape.generate(*SMALL, "solver.on_failure=lose", portfolio=[rival, own], **keys)
        for own in (function, compiled)
    ]
    assert len(runs[0].table("instances")) > 50
    pd.testing.assert_frame_equal(*(run.table("instances") for run in runs))


def test_wrong_answers_of_numba_rules_are_explained_as_in_python():
    def too_few(item, bins):
        return bins[1:] if item == 5 else bins

    def back(current_node, destination_node, unvisited_nodes, distance_matrix):
        return unvisited_nodes[0] if len(unvisited_nodes) > 3 else current_node

    for call, rule, instance in (
        (by_priority, too_few, (np.array([3, 4, 5, 2]), 9)),
        (by_next_node, back, (np.arange(6), np.arange(6))),
    ):
        causes = []
        for own in (rule, numba.njit(rule)):
            with pytest.raises(Failed) as error:
                call(own, *instance)
            causes.append(error.value.failure)
        assert causes[0] == causes[1] and causes[0].kind == "invalid"


def test_a_rule_in_python_may_keep_what_it_is_offered():
    kept = []

    def keeping(item, bins):
        kept.append((bins, bins.copy()))
        return item - bins

    by_priority(keeping, np.random.default_rng(0).integers(1, 50, 400), 100)
    assert len(kept) == 400 and all(np.array_equal(*pair) for pair in kept)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("generate", ["search.generations=100"]),
        ("generate", ["search.generations=100", "method=dominated"]),
        ("generate", ["search.generations=100", "solver.timeout=0.15"]),
        ("worst", ["search.generations=100", "blocks.evaluations=0", "search.shrink_tries=1"]),
    ],
)
def test_an_instance_that_has_been_answered_is_not_solved_again(tmp_path, monkeypatch, command, words):
    monkeypatch.chdir(tmp_path)

    def counted(sizes, capacity):
        time.sleep(2e-5)  # a quicker one is not worth remembering
        with (tmp_path / "calls").open("a") as file:
            file.write(f"{sizes.tolist()}\n")
        return np.arange(len(sizes))

    keys = {"items": 3, "min_size": 1, "max_size": 3, "capacity": 4}
    words, keys = [*SMALL[:2], "search.repeats=1", *words], {"problem": "binpacking", "binpacking": keys}
    if command == "generate":
        run = knapscape.generate(*words, portfolio=["FF", counted], **keys)
    else:
        run = knapscape.worst(counted, *words, against="FF", **keys)
    calls = (tmp_path / "calls").read_text().splitlines()
    # There are 39 instances at most. `worst` also draws 2,020 at random, beside the 1,010 of its search.
    assert run.summary["instances"] and len(calls) < (150 if command == "generate" else 2020 + 300)
