"""Folders, runs, names, stored features, our own formats and the published files."""

import decimal
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knapscape.commands.coverage.sets import MeasuredSet, read_set
from knapscape.commands.export.run import export
from knapscape.errors import InputError
from knapscape.files import RUN_FORMAT
from knapscape.problems.checked import Feature, problem_named
from knapscape.problems.knapsack.formats.parquet import to_arrow
from knapscape.problems.knapsack.formats.reader import read_instances
from knapscape.problems.knapsack.formats.sets import InstanceSet
from knapscape.problems.knapsack.instance import Instance
from knapscape.problems.knapsack.settings import STANDARD_FEATURES

PLAIN = "2 5\n1 2\n3 4\n"
PROPERTY = settings(derandomize=True, deadline=None, max_examples=20, database=None)


def read_features(*paths):
    """The eight features as `coverage` takes them, with the target and a hash."""
    problem, features = problem_named("knapsack", "knapsack"), list(map(Feature, STANDARD_FEATURES))
    values, targets, identities, *_ = MeasuredSet.join([read_set(path, problem, features) for path in paths])
    frame = pd.DataFrame(values, columns=list(STANDARD_FEATURES)).assign(identity=identities)
    return frame.assign(target=np.where(targets == "", None, targets)) if any(targets) else frame


def write(path, text=PLAIN):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@st.composite
def instance_sets(draw):
    names = st.text("ab =+-@',;\"#é\n", min_size=1, max_size=5).filter(lambda name: name == name.strip())
    instances = []
    for name in draw(st.lists(names, min_size=1, max_size=4, unique=True)):
        size = draw(st.integers(1, 5))
        profits = draw(st.lists(st.integers(0, 10**14), min_size=size, max_size=size))
        weights = draw(st.lists(st.integers(1, 10**14), min_size=size, max_size=size))
        # A last digit that is not zero needs all the decimal places.
        capacity = draw(st.integers(0, 10**14 - 1)) * 10 + draw(st.integers(1, 9))
        instances.append(Instance(name, profits, weights, capacity, draw(st.integers(0, 12))))
    return instances


def as_run(folder, instances):
    summary = {"format": 1, "command": "sweep", "status": "finished", "instances": len(instances)}
    summary |= {"ranks": {}, "strategies": ["QP"]}
    write(folder / "summary.json", json.dumps(summary))
    write(folder / "config.yaml", "command: sweep\n")
    values = [(one.profits, one.weights, one.capacity) for one in instances]
    decimals = np.array([one.decimals for one in instances])
    stored = InstanceSet([one.name for one in instances], values, decimals, pd.DataFrame())
    pq.write_table(to_arrow(stored), folder / "instances.parquet")
    return folder


@PROPERTY
@given(instance_sets())
def test_our_own_formats_round_trip(tmp_path_factory, instances):
    folder = tmp_path_factory.mktemp("trip")
    run = as_run(folder / "run", instances)
    assert list(read_instances(run)) == list(instances)
    export(run, folder / "csv", format="csv")
    assert list(read_instances(folder / "csv")) == list(instances)
    export(run, folder / "kp", format="kp")
    assert sorted(read_features(folder / "kp")["identity"]) == sorted(
        read_features(folder / "csv")["identity"]
    )
    export(run, folder / "all.json", format="json")
    assert list(read_instances(folder / "all.json")) == list(instances)


def test_a_folder_names_what_it_skips(tmp_path, caplog):
    write(tmp_path / "a.kp")
    write(tmp_path / "README", "Instances for the spring.\n")
    write(tmp_path / ".hidden", "1 broken\n")
    write(tmp_path / "deep/n_2_eps_0.1/test.in", "1\n0 1 2\n5\n")
    write(tmp_path / "deep/n_2_eps_0.1/outp.out", "1\n1 2\n")
    (tmp_path / "deep/loop").symlink_to(tmp_path)
    as_run(tmp_path / "run", [Instance("stored", [1], [1], 1)])
    assert read_instances(tmp_path).names == ["a", "n_2_eps_0.1", "stored"]
    assert "README, line 1: not an instance file" in caplog.text

    write(tmp_path / "b.kp", "2 5\n1 2\n")
    with pytest.raises(InputError, match=r"b\.kp, line 2"):
        read_instances(tmp_path)


OTHER_FILES = {
    "about.json": json.dumps({"seeds": [1, 2], "note": "by hand", "n": 2}, indent=2),
    "seeds.json": json.dumps([1, 2, 3], indent=2),
    "ranges.json": json.dumps({"capacity": 9, **{key: {"min": 1, "max": 9} for key in ("profit", "weight")}}),
    "loose.json": '{\n// sizes\n"n": [\n10,\n20]}',
    "results.csv": "run,best,seconds\n1,20,0.5\n2,25,0.6\n3,22,0.5\n",
    "answer.json": json.dumps({"chosen": [{"profit": 1, "weight": 2}]}),
    "seeds.txt": "11\n12\n13\n",
    "optimum.txt": "295\n",
    "solution.txt": "0 1 1 0\n",
    "settings.txt": "n 50\nc 100\nseed 3\n",
    "notes.txt": "Columns are name, profit, weight\nMade in spring.\n",
    "README.md": "An example:\n```\n2 5\n1 2\n3 4\n```\n",
    "make.py": "x = f(n, profits, weights, c)\ny = g(1, 2)\n",
    "archive.zip": "PK\3\4\0",
}


@pytest.mark.parametrize("name", OTHER_FILES)
def test_no_other_file_stops_a_folder(tmp_path, caplog, name):
    write(tmp_path / "a.kp")
    other = write(tmp_path / name, OTHER_FILES[name])
    assert read_instances(tmp_path).names == ["a"]
    assert f"skipped {other}" in caplog.text
    with pytest.raises(InputError, match=name):
        read_instances(other)


def test_another_programs_summary_does_not_make_a_run(tmp_path):
    write(tmp_path / "a.kp")
    write(tmp_path / "summary.json", '{"solved": 1}')
    write(tmp_path / "config.yaml", "seed: 1\n")
    assert read_instances(tmp_path).names == ["a"]


@pytest.mark.parametrize(
    "text",
    [
        "Spring trip\n3,5\n1,2\n3,4\n",
        "Spring trip\n3 5\n1 2\n3 4\n",
        "2 5\n1\n3\n",
        "2 5 0\n1 2\n3 4\n",
        "2 5\n",
        "profit,weight,capacity\n1,x,5\n",
        '{"values": [1], "weights": [2',
    ],
)
def test_an_instance_with_a_mistake_stops_a_folder(tmp_path, text):
    write(tmp_path / "a.kp")
    with pytest.raises(InputError, match="broken"):
        read_instances(write(tmp_path / "broken", text).parent)


@pytest.mark.parametrize("text", ["seed,score\n1,7\n2,9\n3,8\n", "solver,profit,weight\nDef,7,5\n"])
def test_results_that_may_be_an_instance_stop_a_folder_with_advice(tmp_path, text):
    write(tmp_path / "a.kp")
    with pytest.raises(InputError, match=r"scores\.csv, line .*move it out of the folder"):
        read_instances(write(tmp_path / "scores.csv", text).parent)


def test_text_above_bare_numbers_gets_a_warning(tmp_path, caplog):
    read_instances(write(tmp_path / "a.kp", "# a comment\n" + PLAIN))
    assert not caplog.text
    read_instances(write(tmp_path / "b.kp", "Spring trip\n" + PLAIN))
    assert "b.kp: skipped the text above line 2" in caplog.text


@pytest.mark.parametrize(
    ("name", "content"), [("b.csv", b"caf\xe9,1"), ("b.txt", b"2\0"), ("b.xlsx", b"PK\3\4")]
)
def test_a_folder_is_not_read_without_a_file_that_may_be_an_instance(tmp_path, name, content):
    write(tmp_path / "a.kp")
    for harmless in "README.txt", "~$b.xlsx", "photo.jpg":
        (tmp_path / harmless).write_bytes(content)
    assert read_instances(tmp_path).names == ["a"]
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        read_instances(tmp_path)


def test_paths_without_instances(tmp_path):
    run = as_run(tmp_path / "run", [])
    with pytest.raises(InputError, match="holds no instances"):
        read_instances(run)
    (run / "instances.parquet").unlink()
    with pytest.raises(InputError, match=r"instances\.parquet is missing"):
        read_instances(run)
    with pytest.raises(InputError, match="absent: No such file"):
        read_instances(tmp_path / "absent")


@pytest.mark.parametrize(
    ("change", "stored", "message"),
    [
        (
            {"format": RUN_FORMAT + 1},
            True,
            f"has format {RUN_FORMAT + 1}, and this knapscape reads up to {RUN_FORMAT}",
        ),
        ({"format": None}, True, "summary.json is damaged"),
        ({"status": "interrupted"}, False, "status is interrupted.*knapscape resume"),
        ({"command": "train", "instances": None}, False, "a run of train has no instances"),
    ],
)
def test_a_run_that_cannot_be_read_says_why(tmp_path, change, stored, message):
    run = as_run(tmp_path / "run", [Instance("stored", [1], [1], 1)])
    write(run / "summary.json", json.dumps(json.loads((run / "summary.json").read_text()) | change))
    if not stored:
        (run / "instances.parquet").unlink()
    for path in run, tmp_path:
        with pytest.raises(InputError, match=message):
            read_instances(path)


def test_names_are_unique(tmp_path):
    first, second = write(tmp_path / "n50/R1/s000.kp"), write(tmp_path / "n100/R1/s000.kp")
    assert read_instances(first, second).names == ["n50/R1/s000", "n100/R1/s000"]
    assert read_instances(first, first).names == ["s000", "s000#2"]
    table = write(tmp_path / "t.csv", "name,capacity,p_0,w_0\na,1,1,1\na,1,1,1\na#2,1,1,1\n")
    assert read_instances(table).names == ["a", "a#3", "a#2"]
    other = write(tmp_path / "a.kp")
    assert read_instances(other, table).names == ["a.kp/a", "t.csv/a", "t.csv/a#2", "a#2"]


def test_stored_features_are_exact_and_missing_ones_computed(tmp_path):
    stored = pd.DataFrame(np.random.default_rng(0).random((200, 8)) * 1000, columns=STANDARD_FEATURES)
    stored["target"] = ["default_kp", "MPW KP", "mine.solve", "Default"] * 50
    stored.to_csv(tmp_path / "features.csv", index=False)
    features = read_features(tmp_path / "features.csv", write(tmp_path / "one.kp", "2 0.5\n1 2\n3 4\n"))
    assert np.array_equal(features[list(STANDARD_FEATURES)][:200], stored[list(STANDARD_FEATURES)])
    assert features["target"][:4].tolist() == ["Def", "MPW", "mine.solve", "Def"]
    assert features[list(STANDARD_FEATURES)].iloc[-1].tolist() == pytest.approx(
        [0.5, 3, 4, 1, 2, 0.3125, 2.5, 1.25**0.5]
    )
    assert features["identity"].dtype == np.uint64 and features["identity"].is_unique
    with pytest.raises(InputError, match="features but no items"):
        read_instances(tmp_path / "features.csv")

    stored.assign(capacity=5, p_0=1, w_0=2).to_csv(tmp_path / "wide.csv", sep=";", decimal=",")
    features = read_features(tmp_path / "wide.csv")
    assert np.array_equal(features[list(STANDARD_FEATURES[1:])], stored[list(STANDARD_FEATURES[1:])])
    assert features["identity"].nunique() == 1


def test_parquet_from_other_programs(tmp_path):
    profits = pa.array([[0.1, 2.0]], pa.list_(pa.float32()))
    table = {"capacity": [decimal.Decimal("2.35")], "profits": profits, "weights": [[1, 2]]}
    pq.write_table(pa.table(table), tmp_path / "theirs.parquet")
    assert list(read_instances(tmp_path / "theirs.parquet")) == [
        Instance("theirs_0", [10, 200], [100, 200], 235, 2)
    ]


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([[1], [0]], "row 2: the weight is zero"),
        ([[1], [None]], "row 2: the weight is missing"),
        ([[1], [1, 2]], "row 2: 1 profits, but another number"),
        ([["1"], ["2"]], "must hold numbers"),
        ([1, 2], "no columns `profit`"),
    ],
)
def test_bad_parquet(tmp_path, weights, cause):
    path = tmp_path / "bad.parquet"
    pq.write_table(pa.table({"capacity": [1, 1], "profits": [[1], [1]], "weights": weights}), path)
    with pytest.raises(InputError, match=cause):
        read_instances(path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="cut short"):
        read_instances(path)


def test_a_long_quoted_table_keeps_its_line_numbers(tmp_path):
    rows = "".join(f'"n{row}",5,{row},1\n' for row in range(2500))
    path = write(tmp_path / "long.csv", "name,capacity,p_0,w_0\n" + rows)
    assert [one.profits.item() for one in read_instances(path)] == list(range(2500))
    with pytest.raises(InputError, match="line 2502: the weight is zero"):
        read_instances(write(path, path.read_text() + "last,5,1,0\n"))


def test_the_published_files_have_their_sums(reference):
    for row in pd.read_csv(reference / "instances/index.csv").itertuples():
        columns = "profit-weight" if row.file == "dignea/10_269.kp" else None
        instances = read_instances(reference / "instances" / row.file, columns=columns)
        first = instances[0]
        sums = [first.real(value) for value in (first.capacity, first.profits.sum(), first.weights.sum())]
        assert (len(instances), len(first.profits)) == (row.instance_count, row.n), row.file
        assert sums == [row.capacity, row.sum_profits, row.sum_weights], row.file
