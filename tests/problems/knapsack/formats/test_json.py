"""JSON in the shapes that people and programs write."""

import json
import re

import pandas as pd
import pytest

from knapscape.errors import InputError
from knapscape.problems.knapsack.formats.reader import read_instances
from knapscape.problems.knapsack.instance import Instance

ARRAYS = {"profits": [8, 0, 1.125], "weights": [2, 30, 4]}
RECORDS = [
    {"name": name, "value": p, "weight": w} for name, p, w in zip("abc", *ARRAYS.values(), strict=True)
]
FRAME = pd.DataFrame(RECORDS).assign(capacity=9)
ONE = {"capacity": 9, **ARRAYS}


def expected(name):
    return Instance(name, [8000, 0, 1125], [2000, 30000, 4000], 9000, 3)


@pytest.fixture
def read(tmp_path):
    def read(document, name="trip.json", **options):
        text = document if isinstance(document, str) else json.dumps(document, indent=1)
        (tmp_path / name).write_text(text)
        return list(read_instances(tmp_path / name, **options))

    return read


@pytest.mark.parametrize(
    "document",
    [
        ONE,
        [ONE],
        {"n": 3, "optimum": 9.125, "about": {"seed": 1, "name": "x"}, "log": ["a"] * 9, "data": ONE},
        {"Values": ["8", "0", "1.125"], "Weights": [[2, 30, 4]], "capacities": [9]},
        {"maxWeight": 9, "items": RECORDS},
        {"capacity": 9, "items": RECORDS, "bestSolution": {"items": RECORDS[:1]}},
        {"capacity": 9, "items": RECORDS, "selected": RECORDS[:1]},
        {"W": 9, "items": {record["name"]: record for record in RECORDS}},
        {"knapsack": {"capacity": 9}, "items": RECORDS},
        {"capacity": 9, "value": {"a": 8, "b": 0, "c": 1.125}, "weight": {"c": 4, "a": 2, "b": 30}},
        FRAME.to_dict("list"),
        *(FRAME.to_json(orient=orient) for orient in ("records", "columns", "index", "table")),
    ],
)
def test_one_instance(read, caplog, document):
    assert read(document) == [expected("trip")]
    assert not caplog.text


def test_json_is_known_by_its_content_and_takes_the_capacity_option(read):
    assert read(RECORDS, "trip.txt", capacity=9) == [expected("trip")]
    assert read("[Spring]\n" + FRAME.to_csv(), "trip.csv") == [expected("trip")]


@pytest.mark.parametrize(
    ("document", "names"),
    [
        ([ONE, {"capacity": 9, "items": RECORDS}], ["trip_0", "trip_1"]),
        ({"capacity": 9, "instances": [{"name": "x", **ARRAYS}, {"name": "x", **ARRAYS}]}, ["x", "x#2"]),
        ({"small": ONE, "large": ONE, "about": {"seed": 1}}, ["trip_small", "trip_large"]),
        ([{"capacity": 9, "p1": 8, "p2": 0, "p3": 1.125, "w1": 2, "w2": 30, "w3": 4}], ["trip_0"]),
    ],
)
def test_several_instances(read, document, names):
    assert read(document) == list(map(expected, names))


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (ARRAYS, "capacity is missing"),
        (ONE | {"volumes": [1, 2, 3]}, "the numbers in 'volumes' may be"),
        ({"capacity": 9, "items": RECORDS, "volumes": [1, 2, 3]}, "the numbers in 'volumes' may be"),
        (ONE | {"weights": [2, 30]}, "$, entry 2: the weight is missing"),
        ([ONE, ONE | {"profits": [8, None, 1]}], "$.1, entry 1: the profit is missing"),
        ({"capacity": 9, "items": [*RECORDS, {"value": 1}]}, "$.items, entry 3: the weight is missing"),
        ({"capacity": 9, "items": [*RECORDS, {"name": "d"}]}, "$.items, entry 3: the profit is missing"),
        ([ONE, {"capacity": 9, "profits": [1]}], "$.1: unlike the others, this lacks"),
        ({"a": ONE, "b": {"profits": [], "weights": []}}, "$.b: unlike the others"),
        (ONE | {"weights": [[2, 30, 4], [1, 1, 1]]}, "is not a number"),
        (ONE | {"weights": [2, True, 4]}, "'True' is not a number"),
        ({"capacity": 9, "items": RECORDS, "answer": RECORDS[:1]}, "each of ['items', 'answer'] could"),
        ({"capacity": 9, "profits": [1, None], "weights": [2, None]}, "$, entry 1: expected `profit`"),
        *(
            ({"capacity": 9, "items": [*RECORDS, entry]}, "$.items, entry 3: expected `profit`")
            for entry in (None, 4, {}, {"value": None, "weight": None})
        ),
        ({"capacity": 9, "items": {"a": RECORDS[0], "b": None}}, "$.items, entry b: expected `profit`"),
        ([ONE, None], "$.1: unlike the others"),
        (ARRAYS | {"capacities": [9, 9]}, "several knapsacks"),
        (ARRAYS | {"capacities": [9, 9, 9]}, "several knapsacks"),
        (ARRAYS | {"capacity": [9, 5]}, "capacity 5 differs"),
        ({"capacity": 9, "items": [[8, 2], [1, 4]]}, "no arrays or records with the keys `profit`"),
        (json.dumps(ONE)[:-3], "not valid JSON"),
        pytest.param("[" * 10**5, "not valid JSON", id="too deep"),
    ],
)
def test_a_mistake_is_reported_with_its_place(read, document, message):
    with pytest.raises(InputError, match=rf"trip\.json.*{re.escape(message)}"):
        read(document)
