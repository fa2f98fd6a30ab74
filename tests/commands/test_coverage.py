import inspect
import json

import numpy as np
import pytest

import knapscape
from knapscape.commands.coverage.sets import read_set
from knapscape.problems.checked import Feature, problem_named
from tests.reporting.routes import TINY, Routes, routes, trace

pytestmark = pytest.mark.slow

MEASURES = ("instances", "published_bins", "bins", "solver_bins", "pair_cells")
PCA_FILES = ("pca8.csv", "pca6.csv", "pca4.csv")


def test_table_3(cli, reference):
    files = [reference / "novelty" / name for name in ("nn.csv", "features8.csv", *PCA_FILES)]
    sets = json.loads(cli("coverage", *files, "--json").stdout)["sets"]
    sets += json.loads(cli("coverage", "--pool", *files[2:], "--json").stdout)["sets"]
    rows = [[each[name] for name in MEASURES] for each in sets]
    assert rows[:2] == [[21367, 115, 118, 340, 2844], [1623, 125, 126, 362, 3277]]
    assert [row[:3] for row in rows[2:]] == [[1801, 87, 87], [1919, 94, 89], [1600, 72, 72], [5320, 109, 107]]
    assert [each["distinct"] for each in sets[2:5]] == [199, 227, 160]
    assert sets[0]["targets"] == {"Def": 3312, "MPW": 8288, "MaP": 6456, "MiW": 3311}


def test_table_4(reference, tmp_path):
    folder = reference / "novelty"
    for name in PCA_FILES:
        (tmp_path / name).symlink_to(folder / name)
    overlaps = knapscape.coverage(folder / "nn.csv", folder / "features8.csv", tmp_path)["overlaps"]
    assert [list(each["by_feature"]["published_bins"].values()) for each in overlaps] == [
        [7, 18, 13, 10, 10, 12, 14, 17],
        [7, 15, 14, 10, 7, 10, 13, 17],
        [18, 16, 13, 9, 7, 12, 13, 17],
    ]
    assert [each["published_bins"] for each in overlaps] == [101, 93, 105]


def test_users_ranges_replace_the_default(tmp_path):
    (tmp_path / "tiny").write_text("2 5\n3 4\n6 2\n")
    assert knapscape.coverage(tmp_path / "tiny")["sets"][0]["bins"] == 3
    assert (
        knapscape.coverage(tmp_path / "tiny", overrides=["coverage.ranges.capacity=[0,9]"])["sets"][0]["bins"]
        == 4
    )
    with pytest.raises(knapscape.InputError, match="absent"):
        knapscape.coverage(tmp_path / "absent")


@pytest.fixture(scope="module")
def own(tmp_path_factory, no_reports):
    return routes(tmp_path_factory.mktemp("own") / "run", features=["mean", trace])


def test_a_run_of_a_users_problem_needs_none_of_its_code(own, cli):
    result = json.loads(cli("coverage", own.path, own.path / "instances.parquet", "--json").stdout)
    assert result["ranges"] == own.summary["ranges"]
    first, stored = result["sets"][0], own.table("instances")
    assert first.items() >= own.summary["coverage"].items() and first["targets"] == own.summary["wins"]
    assert first["distinct"] == len({(np.stack(x.costs).tobytes(), x.toll) for x in stored.itertuples()})
    assert result["overlaps"][0]["bins"] == first["bins"]
    chosen = knapscape.coverage(
        own, features=["trace"], coverage={"bins": 2, "ranges": {"trace": [-999, 999]}}
    )
    assert (chosen["ranges"], chosen["sets"][0]["bins"]) == ({"trace": [-999, 999]}, 1)


def test_a_table_of_instances_is_measured_as_its_run_was(own, cli, tmp_path):
    own.table("instances", ["target", "costs", "toll", "waits"]).to_parquet(tmp_path / "bare.parquet")
    (tmp_path / "roads.py").write_text(
        "\n".join(["import numpy as np", *map(inspect.getsource, (Routes, trace))])
    )
    words = ["bare.parquet", "--problem", "roads.Routes", "features=[mean,roads.trace]", "--json"]
    result = json.loads(cli("coverage", *words).stdout)
    assert result["ranges"] == own.summary["ranges"]
    assert result["sets"][0].items() >= own.summary["coverage"].items()


def test_wins_that_no_label_tells_are_unknown_and_not_zero(cli, tmp_path, no_reports):
    portfolio = {"MPW": "MPW", "Def": "Def", "idle": lambda profits, weights, capacity: 0}
    run = knapscape.generate(*TINY, portfolio=portfolio, out=tmp_path / "run")
    files, wins = knapscape.export(run, tmp_path / "files", "kp", keep=4), run.summary["wins"]
    run.table("instances").query("target == 'MPW'").to_parquet(tmp_path / "some.parquet")

    labelled, bare, some = knapscape.coverage(run, files, tmp_path / "some.parquet")["sets"]
    assert (labelled["targets"], labelled["unlabelled"], wins["idle"]) == (wins, 0, 0)
    assert (bare["targets"], bare["unlabelled"], some["targets"]) == (None, 4, {"MPW": wins["MPW"]})
    assert bare["solver_bins"] is None and bare["random_instances"]["solver_bins"] is None
    assert json.loads(cli("coverage", "files", "--json").stdout)["sets"][0]["targets"] is None

    def last_columns(*words):
        table = cli("coverage", *words).stdout.partition("\n\n")[0]
        return [line.split()[-3:] for line in table.splitlines()]

    assert last_columns("run", "files", "some.parquet") == [
        ["Def", "MPW", "idle"],
        [str(wins["Def"]), str(wins["MPW"]), "0"],
        ["n/a", "n/a", "n/a"],
        ["n/a", str(wins["MPW"]), "n/a"],
    ]
    assert last_columns("--pool", "run", "files")[1][-1] == f">={wins['MPW']}"


def test_stored_values_are_used_unless_they_are_another_features(own, tmp_path):
    problem, stored = problem_named("Routes", Routes), own.table("instances")
    stored.assign(trace=-1).to_parquet(tmp_path / "changed.parquet")
    features = [Feature("trace", trace), Feature("stops"), Feature("mean", trace)]
    expected = np.column_stack([np.full(len(stored), -1), stored["waits"].map(len), stored["trace"]])
    np.testing.assert_array_equal(read_set(tmp_path / "changed.parquet", problem, features).values, expected)
    anew = knapscape.coverage(own, problem=Routes, features={"trace": lambda costs, toll, waits: -1})
    assert anew["sets"][0]["bins"] == 0


def test_own_features_of_knapsack_files_are_in_the_files_units(tmp_path):
    (tmp_path / "tiny").write_text("2 5\n3.5 4\n6 2\n")
    seen = []

    def mean(profits, weights, capacity):
        seen.append((profits.tolist(), weights.tolist(), capacity))
        return profits.mean()

    result = knapscape.coverage(
        tmp_path / "tiny", features=[mean, "capacity"], coverage={"ranges": {"mean": [4.7, 4.8]}}
    )
    assert seen[0] == ([3.5, 6], [4, 2], 5) and len(seen) == 2  # and as many random instances
    assert (
        result["ranges"] == {"mean": [4.7, 4.8], "capacity": [711, 30000]} and result["sets"][0]["bins"] == 1
    )


def test_what_cannot_be_compared_or_computed_is_refused(own, tmp_path, no_reports):
    knapsacks = knapscape.generate(*TINY, out=tmp_path / "knapsacks")
    fewer = routes(tmp_path / "fewer", features=["mean"], coverage={"ranges": {"mean": [0, 99]}})
    stored, bare, ragged, numbers = own.table("instances"), *(tmp_path / f"{x}.parquet" for x in "abc")
    stored[["costs", "toll", "waits"]].to_parquet(bare)
    stored.assign(costs=[[[1, 2], [3]]] * len(stored)).to_parquet(ragged)
    stored[["mean"]].to_parquet(numbers)
    for paths, keys, message in [
        ([own, knapsacks], {}, "problem Routes .* of knapsack"),
        ([knapsacks], {"problem": Routes}, "problem knapsack, not of Routes"),
        ([own, fewer], {}, "different features: .* mean, your trace"),
        ([own, fewer], {"features": ["mean"]}, "different ranges of mean"),
        ([own], {"features": ["stops"]}, "--problem NAME"),
        ([own, bare], {}, "feature mean: .*--problem NAME"),
        ([own, bare], {"problem": Routes}, "feature trace: .*features="),
        ([ragged], {"problem": Routes}, "`costs` differ in length"),
        ([numbers], {"problem": Routes}, r"feature toll, and the instances \(costs, toll, waits\)"),
        (
            [own.path / "config.yaml"],
            {"problem": Routes},
            "Parquet or a table with `costs_0_0`",
        ),
        ([own], {"overrides": ["coverage.ranges.maen=[0,1]"]}, "choose from mean, trace"),
        ([own], {"knapsack": {"items": 9}}, "no effect on the problem Routes"),
        ([own], {"capacity": "9"}, "no effect on the problem Routes"),
    ]:
        with pytest.raises(knapscape.InputError, match=message):
            knapscape.coverage(*paths, **keys)
    agreed = knapscape.coverage(own, fewer, features=["mean"], coverage={"ranges": {"mean": [0, 99]}})
    assert agreed["sets"][1]["bins"] == fewer.summary["coverage"]["bins"]
