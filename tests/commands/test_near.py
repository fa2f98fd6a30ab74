"""`generate` and `worst` from given instances. What is said of the finds is worked out again here."""

import itertools
import json
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import knapscape
from benchmarks.sources import SOURCES, UNSEEN
from knapscape.commands.common.reports import report
from knapscape.commands.common.session import enqueue
from knapscape.commands.generate.report.text import generation_finding
from knapscape.commands.main import main
from knapscape.config.compose import configure
from knapscape.problems.near.vacancy import Vacancy
from tests.problems.examples import Partition, differencing, greedy
from tests.reporting.pages import Report

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_reports")]

HERE = ("ray=serial", "tracking=none", "search.repeats=1")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def drawn(problem, count=40):
    rng = np.random.default_rng(7)
    return [SOURCES[problem](rng) for _ in range(count)]


def generated(given, *words, generations=10, **keys):
    return knapscape.generate(*HERE, f"search.generations={generations}", *words, files=given, **keys)


def lists_of(instance):
    return [np.asarray(value) for value in instance.values() if np.ndim(value)]


def are_kin(one, other):
    ranks = [np.concatenate([stats.rankdata(values) for values in lists_of(own)]) for own in (one, other)]
    return len(ranks[0]) == len(ranks[1]) and np.corrcoef(*ranks)[0, 1] >= 0.9


@pytest.mark.parametrize("problem", SOURCES)
def test_finds_are_like_the_given_set_and_no_copies_of_it(problem):
    given = drawn(problem)
    run = generated(given, problem=problem)
    table, features = run.table("instances"), run.summary["features"]
    found, own = table[list(given[0])].to_dict("records"), run.table("given")
    assert table["family"].nunique() > 50
    assert not any(itertools.starmap(are_kin, itertools.product(found[::4], given)))
    for name in features:
        assert table[name].between(own[name].min() - 1e-6, own[name].max() + 1e-6).all()
    for new, old in zip(
        zip(*map(lists_of, found), strict=True), zip(*map(lists_of, given), strict=True), strict=True
    ):
        for measure in (len, np.min, np.max):
            assert min(map(measure, old)) <= min(map(measure, new)) or measure is np.max
            assert max(map(measure, new)) <= max(map(measure, old)) or measure is np.min
    new, old = (pd.DataFrame([UNSEEN[problem](**one) for one in own]) for own in (found[::2], given))
    assert (new.ge(old.min()) & new.le(old.max())).mean().mean() > 0.8


def test_a_solver_that_wins_nowhere_near_gets_no_wins_unless_the_search_may_leave():
    rng = np.random.default_rng(0)
    weights = rng.integers(50, 100, (25, 30))
    given = [{"profits": 1000 - 5 * own, "weights": own, "capacity": int(own.sum() // 2)} for own in weights]
    run = generated(given, portfolio=["Def", "MPW"])
    assert run.summary["wins"]["Def"] == 0 < run.summary["wins"]["MPW"]
    assert "none like yours for Def" in generation_finding(run)
    assert all(
        (row.profits == 1000 - 5 * row.weights).mean() > 0.8 for row in run.table("instances").itertuples()
    )
    assert generated(given, "near=any", portfolio=["Def", "MPW"], generations=60).summary["wins"]["Def"]


def test_sorted_instances_stay_sorted_and_have_many_families():
    given = [own | {"sizes": -np.sort(-own["sizes"])} for own in drawn("binpacking")]
    table = generated(given, problem="binpacking", portfolio=["FF", "NF"]).table("instances")
    assert all((np.diff(sizes) <= 0).all() for sizes in table["sizes"])
    assert table["family"].nunique() > len(table) / 2 > 20


def test_a_gap_is_filled_and_the_report_and_coverage_draw_it(tmp_path):
    rng = np.random.default_rng(0)
    means = [*rng.uniform(30, 38, 20), *rng.uniform(72, 80, 20)]
    given = [
        {"sizes": rng.uniform(mean - 25, mean + 25, 40).round().astype(int), "capacity": 150}
        for mean in means
    ]
    keys = {"problem": "binpacking", "features": ["mean", "std"], "portfolio": ["BF", "NF"], "near": "gaps"}

    def in_the_gap(run):
        narrow = [sizes.mean() for sizes in run.table("instances")["sizes"] if 12 < sizes.std() < 17]
        return np.count_nonzero(np.histogram(narrow, 5, (45, 65))[0])

    run = generated(given, generations=30, **keys)
    assert in_the_gap(run) >= 4 > 2 * in_the_gap(generated(given, "method=random", generations=30, **keys))
    report(run.path)
    page = Report(run.path)
    assert "given" in page.figures and "empty cells within their ranges" in page.text
    sets = knapscape.coverage(run, figure="both.png")["sets"]
    assert [own["instances"] for own in sets] == [run.summary["instances"], 40]
    assert (tmp_path / "both.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(knapscape.InputError, match="already exists"):
        knapscape.coverage(run, figure="both.png")


def test_a_queued_run_on_ray_and_the_manifests_command_make_the_same_instances(tmp_path):
    given, words = drawn("tsp", 20), ["problem=tsp", "search.generations=3", "search.repeats=2", "seed=5"]
    run = knapscape.generate(*words, "ray=serial", "tracking=none", files=given)
    queued = enqueue(configure("generate", [*words, "tracking=none"], instances=given))
    manifest = json.loads((knapscape.export(run, "set", "tsp", 3, solve=0) / "manifest.json").read_text())
    assert str(tmp_path) not in json.dumps(manifest)
    (tmp_path / "given.parquet").write_bytes((run.path / "given.parquet").read_bytes())
    main([*shlex.split(manifest["again"]["commands"][0])[1:], "ray=serial", "tracking=none"])
    for again in (knapscape.resume(queued), knapscape.Run.open("RUN")):
        pd.testing.assert_frame_equal(again.table("instances"), run.table("instances"))


def test_a_problem_without_fields_starts_from_a_run():
    keys = {"problem": Partition, "portfolio": [differencing, greedy]}
    first = knapscape.generate(*HERE, "search.generations=3", "method=random", **keys)
    run = generated([first.path], generations=5, **keys)
    (key,) = run.summary["instance_columns"]
    old, new = (set(map(tuple, own.table("instances")[key])) for own in (first, run))
    assert len(new) > 10 and not old & new


def test_worst_stays_like_the_given_set_and_says_how_bad_that_is_itself():
    given = drawn("knapsack", 25)
    run = knapscape.worst("MPW", *HERE, "search.generations=20", against="MaP", files=given)
    ratios = [knapscape.score("MaP", own) / knapscape.score("MPW", own) for own in given]
    assert run.summary["given"]["severity"] == pytest.approx(max(ratios))
    table, own = run.table("instances"), run.table("given")
    assert table["items"].between(30, 50).all() and not table["shrunk"].any()
    assert table["correlation"].between(own["correlation"].min(), own["correlation"].max()).all()
    worst = table.iloc[0][["profits", "weights", "capacity"]].to_dict()
    assert run.summary["severity"] == knapscape.score("MaP", worst) / knapscape.score("MPW", worst) > 1
    report(run.path)
    assert "given" in Report(run.path).figures


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"near": "gaps"}, "near=gaps needs instances"),
        ({"files": drawn("knapsack", 1), "near": "far"}, "near must be like, gaps or any"),
        ({"files": drawn("tsp", 1)}, "no instance of knapsack"),
        (
            {"files": [{"name": "two", "profits": [1, 2], "weights": [[1, 2], [2, 1]], "capacity": [2, 2]}]},
            "two has several rows of weights",
        ),
        (
            {"files": [{"name": "big", "x": range(2001), "y": range(2001)}], "problem": "tsp"},
            "big has 2,001 cities, which a search cannot take",
        ),
    ],
)
def test_bad_input_is_named_before_work_starts(tmp_path, keys, message):
    with pytest.raises(knapscape.InputError, match=message):
        knapscape.generate(*HERE, **keys)
    assert not list(tmp_path.iterdir())


def test_the_greatest_given_value_lies_in_the_sets_own_bins():
    vacancy = Vacancy(np.array([[2.0, 0.1], [4.0, 0.7]]))
    assert vacancy.is_within[vacancy.is_taken].tolist() == [True, True]


@pytest.mark.slow
def test_a_manifest_tells_given_sets_of_one_name_apart(tmp_path):
    rng = np.random.default_rng(0)
    for place, number in itertools.product("ab", range(3)):
        (tmp_path / place / "set").mkdir(parents=True, exist_ok=True)
        np.savetxt(tmp_path / place / f"set/{number}.txt", [30, 100, *rng.integers(10, 70, 30)], fmt="%d")
    again = []
    for places in ("ab", "a"):
        files = [tmp_path / place / "set" for place in places]
        run = knapscape.generate(*HERE, "search.generations=3", problem="binpacking", files=files)
        folder = knapscape.export(run, tmp_path / f"from-{places}", "bpp", keep=1, solve=0)
        again.append(json.loads((folder / "manifest.json").read_text())["again"])
    assert "generate a/set b/set" in again[0]["commands"][0] and "generate set " in again[1]["commands"][0]
    assert again[0]["given"]["instances"] == 6 and again[0]["given"]["sha256"] != again[1]["given"]["sha256"]
