"""The files of the TSP: every type of distance, and the layouts that users write."""

import gzip
import itertools
import json
import math
import sys

import numpy as np
import pandas as pd
import pytest

import knapscape
from knapscape.problems.tsp.files import TSPReader
from knapscape.problems.tsp.solvers import distances_of

CITIES = [(10, 20), (310, 25), (305, 410), (160, 400), (15, 390)]
MATRIX = [[0, 3, 5, 4, 9], [3, 0, 6, 7, 8], [5, 6, 0, 2, 11], [4, 7, 2, 0, 12], [9, 8, 11, 12, 0]]
QUIET = {"problem": "tsp", "ray": "serial", "tracking": "none"}


def read(tmp_path, text, name="cities.txt"):
    """The distances, in the units of the file."""
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    (file,) = TSPReader().read([tmp_path / name])
    return (distances_of(*file.instances[0]) / file.factors[0]).tolist()


def text_of(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def tsplib(kind, section, rows, more="", count=5):
    head = f"NAME: t\nTYPE: TSP\nDIMENSION: {count}\nEDGE_WEIGHT_TYPE: {kind}\n"
    return f"{head}{more}{section}\n{text_of(rows)}EOF\n"


def rounded(cities):
    return [[int(math.dist(one, other) + 0.5) for other in cities] for one in cities]


@pytest.mark.parametrize(
    ("kind", "distance"),
    [
        ("CEIL_2D", lambda steps: math.ceil(math.hypot(*steps))),
        ("ATT", lambda steps: math.ceil(math.hypot(*steps) / math.sqrt(10))),
        ("EUC_3D", lambda steps: int(math.hypot(*steps) + 0.5)),
        *((f"MAN_{axes}D", lambda steps: int(sum(steps) + 0.5)) for axes in (2, 3)),
        *((f"MAX_{axes}D", lambda steps: max(int(step + 0.5) for step in steps)) for axes in (2, 3)),
    ],
)
def test_each_type_of_distance(tmp_path, kind, distance):
    cities = np.random.default_rng(0).uniform(0, 1000, (5, 3 if "3D" in kind else 2)).round(2)
    text = tsplib(kind, "NODE_COORD_SECTION", [(row, *city) for row, city in enumerate(cities, 1)])
    expected = [[distance(abs(one - other)) for other in cities] for one in cities]
    assert (
        read(tmp_path, text) == read(tmp_path, gzip.compress(text.lower().encode()), "t.tsp.gz") == expected
    )


@pytest.mark.parametrize(
    ("half", "diagonal", "by"), list(itertools.product(["UPPER", "LOWER"], ["", "_DIAG"], ["ROW", "COL"]))
)
def test_each_half_of_a_matrix(tmp_path, half, diagonal, by):
    places = [pair[:: 1 if by == "ROW" else -1] for pair in itertools.product(range(5), repeat=2)]
    values = [
        MATRIX[row][column]
        for row, column in places
        if (diagonal if row == column else (row < column) == (half == "UPPER"))
    ]
    layout = f"EDGE_WEIGHT_FORMAT: {half}{diagonal}_{by}\n"
    assert (
        read(tmp_path, tsplib("EXPLICIT", "EDGE_WEIGHT_SECTION", [values[:4], values[4:]], layout)) == MATRIX
    )


def test_the_published_optima(reference):
    for folder in ("tsp", "tsp_other"):
        index = pd.read_csv(reference / folder / "index.csv").query("distance != 'EUC_2D'")
        table = knapscape.inspect(*(reference / folder / name for name in index["file"]), problem="tsp").table
        for row, optimum in zip(table.itertuples(), index["optimum"], strict=True):
            assert row.optimum == optimum if row.items <= 200 else 0.97 * optimum < row.lower_bound < optimum


NAMES = ["A", "New York", "C", "D", "E"]
LAYOUTS = {
    "bare": (CITIES, rounded(CITIES)),
    "counted": ([[5], *CITIES], rounded(CITIES)),
    "numbered": ([(row, *city) for row, city in enumerate(CITIES, 1)], rounded(CITIES)),
    "counted and numbered": ([[5], *((row, *city) for row, city in enumerate(CITIES))], rounded(CITIES)),
    "named": ([(name, *city) for name, city in zip(NAMES, CITIES, strict=True)], rounded(CITIES)),
    "matrix": (MATRIX, MATRIX),
    "counted matrix": ([[5], *MATRIX], MATRIX),
    "named matrix": (
        [["", *NAMES], *([name, *row] for name, row in zip(NAMES, MATRIX, strict=True))],
        MATRIX,
    ),
    "numbered matrix": ([["", *range(5)], *([row, *own] for row, own in enumerate(MATRIX))], MATRIX),
    "lower half": ([own[: row + 1] for row, own in enumerate(MATRIX)], MATRIX),
    "lower half without zeros": ([own[:row] for row, own in enumerate(MATRIX)], MATRIX),
    "upper half": ([[""] * (row + 1) + own[row + 1 :] for row, own in enumerate(MATRIX)], MATRIX),
    "half of zeros": (np.triu(MATRIX).tolist(), MATRIX),
    "numbered columns": ([(0, 1), *np.add(CITIES, 0.5).tolist()], rounded(CITIES)),
    "numbered both ways": ([("", 0, 1), *((row, *city) for row, city in enumerate(CITIES))], rounded(CITIES)),
    "dashes": ([[value or "-" for value in own] for own in MATRIX], MATRIX),
    "decimals": (np.divide(MATRIX, 4).tolist(), np.divide(MATRIX, 4).tolist()),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_reads_the_same_as_people_save_it(tmp_path, layout):
    rows, expected = LAYOUTS[layout]
    for separator in " \t,;":
        text = text_of(rows, separator)
        for variant in (text, text.upper().replace("\n", "\r\n\r\n"), f"Our trip in May of 2024\n\n{text}"):
            assert read(tmp_path, variant) == expected, variant


def test_json_lists(tmp_path):
    assert read(tmp_path, json.dumps({"name": "t", "cities": CITIES}), "a.json") == rounded(CITIES)
    assert read(tmp_path, json.dumps(MATRIX), "a.json") == MATRIX


def test_places_on_the_earth_and_in_the_unit_square(tmp_path):
    quarter = math.pi / 2 * 6_371_008.8
    for header in ("name,Latitude,Longitude", "name,LAT,lng"):
        distances = read(tmp_path, f"{header}\nA,0,0\nB,0,90\nC,90,17\nD,45,0\n")
        assert distances[0] == pytest.approx([0, quarter, quarter, quarter / 2], abs=1)
    cities = np.random.default_rng(0).random((6, 2))
    distances = read(tmp_path, text_of([("x", "y"), *cities]))
    assert distances[0] == pytest.approx([math.dist(cities[0], city) for city in cities], abs=3e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            text_of([[0, 5, 2], [1, 0, 3], [2, 4, 0]]),
            "from city 1 to city 2 is not that of the way back",
        ),
        (text_of([[0, 1], *CITIES]), "may number the columns"),
        (text_of([[0, "?", 5, 4, 9], *MATRIX[1:]]), "no square matrix"),
        (text_of([[6], *CITIES]), "announces 6 cities, but 5 follow"),
        (text_of([[3, 50], [4, 5], [6, 7], [8, 9]]), "may be a knapsack"),
        (text_of([[3], [150], [20], [30], [40]]), "another problem"),
        (text_of([["step", "cost"], *CITIES]), "titles of this header are unknown"),
        (text_of([*CITIES[:3], [7, "abc"], *CITIES[3:]]), "line 4: 'abc' is not a number"),
        ("lat,lon\n95,0\n0,1\n1,1\n", "line 2: a latitude must be from -90 to 90"),
        (
            tsplib("EXPLICIT", "EDGE_WEIGHT_SECTION", [[1, 2]], "EDGE_WEIGHT_FORMAT: UPPER_ROW\n"),
            "has 10 numbers, but 2 follow",
        ),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "file.txt").write_text(text)
    with pytest.raises(knapscape.InputError, match=message):
        knapscape.inspect(tmp_path / "file.txt", problem="tsp")


@pytest.fixture
def folder(tmp_path):
    cities, folder = [(row, *city) for row, city in enumerate(CITIES, 1)], tmp_path / "tsplib"
    folder.mkdir()
    (folder / "att.tsp").write_text(tsplib("ATT", "NODE_COORD_SECTION", cities))
    (folder / "plain.tsp").write_text(tsplib("EUC_2D", "NODE_COORD_SECTION", cities))
    (folder / "plain.opt.tour.gz").write_bytes(
        gzip.compress(b"TYPE : TOUR\nTOUR_SECTION\n1 2 3\n4\n5\n-1\nEOF\n")
    )
    (folder / "roads.csv").write_text(text_of(MATRIX, ","))
    line = [(row, row, 0) for row in range(1, 5002)]
    (folder / "huge.tsp").write_text(tsplib("EUC_2D", "NODE_COORD_SECTION", line, count=5001))
    return folder


def test_what_a_solver_cannot_take_is_left_out_by_name(folder, tmp_path, no_reports):
    def in_order(x, y):
        return np.arange(len(x))

    run = knapscape.compare(files=sorted(folder.iterdir()), portfolio=["NN"], out=tmp_path / "ours", **QUIET)
    table, (warning,) = run.table("instances").set_index("name"), run.summary["warnings"]
    assert table["yardstick_kind"].to_dict() == {"att": "optimum", "plain": "known", "roads": "optimum"}
    assert (
        table["yardstick"]["plain"] == sum(rounded(CITIES)[city][city - 1] for city in range(5))
        and "huge.tsp" in warning
    )
    for format in ("json", "tsp"):
        again = knapscape.inspect(knapscape.export(run, tmp_path / format, format), problem="tsp").table
        assert again["score_NN"].tolist() == table["score_NN"].tolist()

    run = knapscape.compare(files=folder, portfolio=[in_order], out=tmp_path / "theirs", **QUIET)
    scores = run.table("results").set_index("name")["score"]
    assert scores.to_dict() == {
        "att": table["yardstick"]["att"],
        "huge": 10_000,
        "plain": table["yardstick"]["plain"],
    }
    assert "in_order cannot take roads" in " ".join(run.summary["warnings"])


def test_each_form_of_a_solver_gets_the_given_distances(tmp_path):
    def nearest(current_node, destination_node, unvisited_nodes, distance_matrix):
        assert distance_matrix.max() == 1
        return unvisited_nodes[0]

    code = "import sys; assert '9 8 11 12 0' in open(sys.argv[1]).read(); print(0, 1, 2, 3, 4)"
    program = f'{sys.executable} -c "{code}" {{instance}}'
    for solver in ("NN", nearest, lambda distances: [0, 1, 2, 3, 4] * int(distances[3, 4] == 12), program):
        assert knapscape.score(solver, {"distances": MATRIX}, problem="tsp") == 3 + 6 + 2 + 12 + 9
    x, y = zip(*CITIES, strict=True)
    with pytest.raises(knapscape.InputError, match="must return the solution"):
        knapscape.score(lambda x, y: 40, {"x": x, "y": y, "distances": MATRIX}, problem="tsp")
