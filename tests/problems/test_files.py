"""The files of bin packing and the TSP, in and out, and the commands that use them."""

import json

import numpy as np
import pandas as pd
import pytest

import knapscape
from knapscape.problems import registry
from knapscape.problems.checked import problem_named
from knapscape.problems.files import read_files, reader_of
from tests.reporting.pages import Report

CITIES = """NAME: a
TYPE : TSP
DIMENSION: 3
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0
2 3.0 0
3 3 4
EOF
"""


def read(tmp_path, problem, text, **options):
    (tmp_path / "a.txt").write_text(text, newline="")
    files = read_files(reader_of(problem_named(problem, problem)), [tmp_path / "a.txt"], **options)
    return [[np.asarray(value).tolist() for value in each] for file in files for each in file.instances]


@pytest.mark.parametrize(
    "text",
    [
        "3\n10\n6\n4\n5\n",
        "3\r\n10\r\n\r\n6\r\n4\r\n\r\n5",
        "3\n10\n6 4 5\n",
        "3\t10\n\n6\n4\n5",
        "My items\n3;10;\n6;4;5 # in order\n",
        "3,10\n6,\n4,\n5,\n",
        " 1\n u3_00\n 10 3 2\n6\n4\n5\n",
        "1\nt3\n1.0 3 2\n0.6\n0.4\n0.5\n",
        "Item,Size,Capacity\na,6,10\nb,4,\nc,5,\n",
        "Bin capacity;10\n;\nWeight (kg);\n6;\n4;\n5;\n",
        "name,capacity,size_1,size_2,size_3,size_4\na,10,6,4,5,\n",
        '{"capacity": 10, "sizes": [6, 4, 5]}',
    ],
)
def test_items_read_the_same_however_they_were_saved(tmp_path, text):
    assert read(tmp_path, "binpacking", text) == [[[6, 4, 5], 10]]


def test_a_table_without_a_capacity_takes_the_option(tmp_path):
    assert read(tmp_path, "binpacking", "size\n6\n4\n", capacity="9") == [[[6, 4], 9]]


@pytest.mark.parametrize(
    "text",
    [
        CITIES,
        CITIES.replace("NAME: a", "COMMENT: id, x, y"),
        CITIES.replace("\n", "\r\n\r\n").lower(),
        CITIES.replace("EOF\n", "").replace(" 0", ";0").replace(" 3.0", ";3,0").replace("3 3 4", "3;3;4"),
        CITIES.replace("1 0 0\n2 3.0 0\n", "2\t3e0\t0\n 1  0  0\n"),
        "Stops\ncity;X;Y\na;0;0\nb;3;0\n;;\nc;3;4\n",
        "x_0,x_1,x_2,y_0,y_1,y_2\n0,3,3,0,0,4\n",
        '{"x": [0, 3, 3], "y": [0, 0, 4]}',
    ],
)
def test_cities_read_the_same_however_they_were_saved(tmp_path, text):
    assert read(tmp_path, "tsp", text) == [[[0, 3, 3], [0, 0, 4]]]


@pytest.mark.parametrize(
    ("problem", "text", "message"),
    [
        ("binpacking", "3\n10\n6\n11\n5\n", "line 4: an item of size 11 is larger than the bin"),
        ("binpacking", "4\n10\n6\n4\n5\n", "line 5: line 1 announces 4 items, but 3 follow"),
        ("binpacking", "2\nu\n10 1 1\n6\n", "line 4: line 1 announces 2 instances, but 1 follow"),
        ("binpacking", "2\nu\n10 2 1\n6\nv\n10 1 1\n6\n", "line 4: line 3 announces 2 items, but 1 follow"),
        ("binpacking", "2 10\n6\n0\n", "line 3: a size must be above 0"),
        ("binpacking", "2 10\n6\nfour\n", "line 3: 'four' is not a number"),
        ("binpacking", "1 6000000\n6\n", "line 1: the capacity 6000000 is above the limit"),
        ("binpacking", "100001 9\n" + "1\n" * 100_001, "line 1: 100001 items, but the limit is 100,000"),
        ("binpacking", "size\n6\n4\n", "line 1: the capacity is missing"),
        ("binpacking", "size,capacity\n6,10\n4,12\n", "line 3: a second capacity, 12"),
        ("binpacking", "3 7\n6 4\n5 3\n9 5\n", "line 2: .* --columns size-count.* --problem knapsack"),
        ("binpacking", "profit,weight,capacity\n6,4,7\n", "line 1: .* 'profit'.* --problem knapsack"),
        ("binpacking", "10 3\n6\n4\n5\n", "line 1: the capacity seems to come before the number of items"),
        ("tsp", "instance,x,y\na,1,2\na,3,4\nb,5,6\n", "line 1: .* several instances"),
        ("tsp", "x,y\n9000000.1,0.2\n9000000.3,0.4\n9000000.9,0.6\n", "line 2: .* far from the origin"),
        ("binpacking", CITIES, "line .* --problem tsp"),
        ("tsp", CITIES.replace("EUC_2D", "XRAY1"), "line 4: the distance type 'XRAY1' is not supported"),
        ("tsp", CITIES.replace(": TSP", ": CVRP"), "line 2: the type of file 'CVRP' is not supported"),
        ("tsp", CITIES.replace(": 3", ": 4"), "line 8: line 3 announces 4 cities, but the file has 3"),
        ("tsp", CITIES.replace(": 3", ": 85900"), "line 3: it has 85,900 cities, and the limit is 5,000"),
        ("tsp", CITIES.replace("3 3 4", "2 3 4"), "line 8: city 2 is listed twice"),
        ("tsp", CITIES.replace("3 3 4", "3 3"), "line 8: expected `number x y`"),
        ("tsp", CITIES.replace("3 3 4", "3 3 1e9"), "line 8: the coordinate 1000000000 is beyond"),
        ("tsp", "3\n10\n6\n4\n5\n", "line 1: not an instance file.* --problem binpacking"),
        ("knapsack", "3\n10\n6\n4\n5\n", "line .* --problem binpacking"),
        ("knapsack", CITIES, "line .* --problem tsp"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_with_its_line(tmp_path, problem, text, message):
    with pytest.raises(knapscape.InputError, match=f"a.txt, {message}"):
        read(tmp_path, problem, text)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("problem=binpacking binpacking.max_size=151", "larger than a bin"),
        ("problem=binpacking binpacking.items=10001", "binpacking.items must be from 2 to 10,000"),
        ("problem=tsp tsp.cities=2001", "tsp.cities must be from 4 to 2,000"),
        ("problem=tsp portfolio=[NN,FF]", "unknown name 'FF'"),
        ("problem=tsp binpacking.items=5", "no effect on the problem tsp"),
        ("tsp.cities=20", "tsp.cities=20 .* problem=tsp"),
    ],
)
def test_a_wrong_key_is_named(words, message):
    with pytest.raises(knapscape.InputError, match=message):
        knapscape.generate(*words.split())


@pytest.mark.slow
@pytest.mark.parametrize("problem", ["binpacking", "tsp"])
def test_a_run_is_reported_exported_and_read_back(tmp_path, cli, problem):
    small = ("preset=quick", "ray=serial", "tracking=none", "search.generations=60", "meta.generations=2")
    run = knapscape.evolve(*small, problem=problem, out=tmp_path / "run")
    assert "examples" in Report(run.path).figures
    stored, measured = run.table("instances"), knapscape.coverage(run.path)["sets"][0]
    assert measured["families"] == sum(run.summary["families"].values())
    columns = [name for name in stored if name.startswith("score_") or name in run.summary["ranges"]]
    for format in (*registry.glossary(problem).formats, "csv", "json"):
        folder = knapscape.export(run, tmp_path / format, format, keep=12, solve=0)
        table = knapscape.inspect(folder, problem=problem, optimum=False).table.set_index("name")
        pd.testing.assert_frame_equal(
            table[columns],
            stored.set_index("name").loc[table.index, columns],
            check_dtype=False,
            check_exact=True,
        )
        assert len(table) == knapscape.coverage(folder, problem=problem)["sets"][0]["families"] == 12
    for format in ("isa", "aslib"):
        assert any(knapscape.export(run, tmp_path / format, format, solve=0).iterdir())

    records = json.loads(cli("inspect", "run", "--json").stdout)
    assert [record["winner"] for record in records] == stored["target"].tolist()
    costs = "bins" if problem == "binpacking" else "score"
    assert all(record["lower_bound"] <= min(record[costs].values()) for record in records)
    with pytest.raises(knapscape.InputError, match=f"is a run of the problem {problem}, not of knapsack"):
        knapscape.inspect(run.path, problem="knapsack")
