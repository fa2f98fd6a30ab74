"""Problems that are declared by their fields."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import knapscape
from knapscape import Graph, InputError, Number, Numbers, Points
from knapscape.kernels.rng import Random
from knapscape.problems import steps
from knapscape.problems.checked import problem_named
from knapscape.problems.plain import plain, size_of

HERE = ("ray=serial", "tracking=none")
SHORT = (*HERE, "search.generations=20", "search.repeats=1")
EVERY_KIND = {
    "sizes": Numbers(-5, 50, count=(1, 9)),
    "shares": Numbers(0.0, 1.0, count="sizes"),
    "places": Points("shares", 20),
    "links": Graph((2, 7)),
    "limit": Number(3, 80),
    "rate": Number(0.5, 2.5),
}


def declared(fields, **members):
    return type("Mine", (knapscape.Problem,), {"maximise": True, "fields": fields, **members})


def walk(problem, length=1500):
    random = Random(0)
    for step in range(length):
        if step % 50 == 0:
            instance = steps.start(problem, None, random)
        yield (instance := steps.vary(problem, instance, random))


def test_fields_alone_keep_the_contract():
    assert "smaller gives smaller instances" in knapscape.check(declared(EVERY_KIND))


def test_instances_stay_within_their_fields_and_reach_their_ends():
    problem, seen = problem_named("Mine", declared(EVERY_KIND)), set()
    instances = list(walk(problem))
    for instance in [
        *instances,
        *(small for large in instances[::100] for small in steps.smaller(problem, large)),
    ]:
        sizes, shares, places, links, limit, rate = problem.handed(instance)
        assert 1 <= len(sizes) == len(shares) == len(places) <= 9 and 2 <= len(links) <= 7
        assert sizes.dtype == places.dtype == np.int64 and shares.dtype == float and type(limit) is int
        assert -5 <= sizes.min() <= sizes.max() <= 50 and 0 <= shares.min() <= shares.max() <= 1
        assert 0 <= places.min() <= places.max() <= 20 and 3 <= limit <= 80 and 0.5 <= rate <= 2.5
        assert isinstance(links, nx.Graph) and not nx.number_of_selfloops(links)
        seen |= {f"{len(sizes)} items", f"size {sizes.max()}", f"limit {limit}"}
    assert {"1 items", "9 items", "size 50", "limit 3", "limit 80"} <= seen


def test_the_moves_make_ties_and_exact_sums_that_sampling_does_not():
    fields = {"weights": Numbers(1, 10**6, count=4), "capacity": Number(1, 4 * 10**6)}
    problem, subsets = problem_named("Mine", declared(fields)), np.array(list(np.ndindex(2, 2, 2, 2)))

    def shares(instances):
        flags = [(len(set(weights)) < 4, capacity in subsets @ weights) for weights, capacity in instances]
        return np.mean(flags, axis=0)

    rng = np.random.default_rng(0)
    sampled = [problem.made("random", rng) for _ in range(1000)]
    assert (shares(sampled) < 0.002).all()
    assert (shares([problem.made("mutate", rng, instance) for instance in sampled]) > 0.02).all()


def test_only_valid_instances_are_made_or_offered_as_smaller():
    fields = {"sizes": Numbers(1, 30, count=(2, 6)), "limit": Number(1, 30)}
    mine = declared(fields, valid=lambda self, instance: instance["sizes"].max() <= instance["limit"])
    problem = problem_named("Mine", mine)
    instances = list(walk(problem, 300))
    smaller = [small for large in instances[::30] for small in steps.smaller(problem, large)]
    assert smaller and all(sizes.max() <= limit for sizes, limit in [*instances, *smaller])
    with pytest.raises(InputError, match=r"Mine\.valid refuses it"):
        knapscape.score(lambda sizes, limit: 1, {"sizes": [9, 1], "limit": 2}, problem=mine)


def test_the_one_shrinker_takes_each_kind_of_field_to_its_simplest():
    problem = problem_named("Mine", declared(EVERY_KIND))
    instance = max(walk(problem, 100), key=size_of)
    while smaller := next(
        (one for one in steps.smaller(problem, instance) if size_of(one) < size_of(instance)), None
    ):
        instance = smaller
    assert plain(instance) == [[0], [0.0], [[0, 0]], [[False, False], [False, False]], 3, 0.5]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: {"a": Number(5, 2)}, r"bounds must be in order.*such as Number\(2, 5\)"),
        (lambda: {"a": Numbers(1, 9, count=(8, 2))}, r"length must be in order.*count=\(2, 30\)"),
        (lambda: {"a": Numbers(1, 9, count=2.5)}, "length must be a whole number"),
        (lambda: {"a": Numbers(1, 9, count="b")}, "'b', which is no field with a length"),
        (lambda: {"a": Numbers(1, 9, count="b"), "b": Number(1, 4)}, "no field with a length"),
        (lambda: {"a": Numbers(1, 9, count="b"), "b": Points("a", 5)}, "a and b is stated nowhere"),
        (lambda: {"a": Points(4, 0)}, "side must be above 0"),
        (lambda: {"a": (1, 9)}, r"fields is a dict from names to .* but a is \(1, 9\)"),
        (lambda: {"a b": Number(1, 9)}, "cannot be the name of a solver's parameter"),
        (lambda: {"a": Number(3, 3)}, "allow only one instance"),
    ],
)
def test_fields_that_contradict_each_other_show_the_accepted_form(tmp_path, make, cause):
    with pytest.raises(InputError, match=cause):
        knapscape.generate(*SHORT, problem=declared(make()), out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        (
            {"draw": lambda self, instance: None},
            r"draw must be a method that takes \(axes, instance, solution\)",
        ),
        ({"bound": 7}, r"bound must be a method that takes \(instance\)"),
        ({"bound": lambda self, instance: None}, "bound must return one finite number"),
        ({"valid": lambda self, instance: None}, "valid must return True or False"),
        ({"valid": lambda self, instance: False}, "refused 10,000 random instances"),
        ({"random": lambda self, rng: {"a": [0.5]}}, "a holds 0.5, but its field has whole bounds"),
        ({"is_valid": lambda self, instance: True}, "is_valid would never be used: did you mean valid"),
        ({"repiar": lambda self, instance: instance}, "did you mean repair"),
        ({"feature": lambda self, instance: {}}, "did you mean features"),
        ({"maximize": False}, "did you mean maximise"),
        ({"suffix": "col"}, "suffix must be a point"),
        ({"forms": [("item",)]}, "forms must be a list"),
    ],
)
def test_a_member_of_the_wrong_form_shows_the_accepted_one(members, cause):
    with pytest.raises(InputError, match=cause):
        problem_named("Mine", declared({"a": Numbers(1, 9, count=3)}, **members))


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"optimum": lambda self, instance: 5}, "total scores .* beats the optimum of 5"),
        ({"score": lambda self, instance, solution: 1}, "must check feasibility"),
        ({"mutate": lambda self, instance, rng: instance}, "mutate changed only 0"),
        (
            {
                "write": lambda self, instance, path: path.write_text("1"),
                "read": lambda self, path: {"a": [1]},
            },
            "came back as another instance",
        ),
    ],
)
def test_the_contract_names_what_a_problem_breaks(members, cause):
    mine = declared({"a": Numbers(1, 9, count=3)}, solvers={"total": lambda a: a.sum()}, **members)
    with pytest.raises(InputError, match=cause):
        knapscape.check(mine, instances=20)


def test_a_helper_with_another_form_may_have_a_name_like_a_members():
    helpers = {"is_valid": lambda self, instance, solution: True, "bounds": (1, 9)}
    assert not problem_named("Mine", declared({"a": Numbers(1, 9, count=3)}, **helpers)).can("valid")


def test_a_tie_between_fields_becomes_simpler_and_stays_a_tie():
    problem = problem_named("Mine", declared({"a": Numbers(0, 9.0, 1), "b": Numbers(1, 9.0, "a")}))
    instance = problem.typed({"a": [2.56248], "b": [2.56248]})[0]
    assert [[2.0], [2.0]] in map(plain, steps.smaller(problem, instance))


def test_a_graph_that_would_lose_anything_is_refused():
    problem = problem_named("Mine", declared({"graph": Graph(4)}))
    assert problem.written(problem.typed({"graph": nx.Graph([(3, 1), (3, 2)])})[0]) == {
        "graph": {"nodes": 3, "edges": [[0, 2], [1, 2]]}
    }
    for graph, cause in [
        (nx.DiGraph([(0, 1)]), "must be an undirected"),
        (nx.Graph([(0, 1, {"weight": 2})]), "attribute 'weight', which would be lost"),
        (np.array([[0, 1], [0, 0]]), "must be symmetric"),
        ({"nodes": 2, "edges": [[1, 2]]}, "pairs of its nodes"),
    ]:
        with pytest.raises(ValueError, match=cause):
            problem.typed({"graph": graph})


JOBS = declared(
    {"times": Numbers(1, 100, count=(2, 30)), "machines": Number(2, 5)},
    solvers={"first": lambda times, machines: times[0], "last": lambda times, machines: times[-1]},
    bound=lambda self, instance: instance["times"].max(),
)


@pytest.mark.usefixtures("no_reports")
def test_keys_set_the_sizes_and_leave_the_class_alone(tmp_path):
    words = ("fields.machines=3", "fields.times.count=[4,6]", "fields.times.high=9")
    table = knapscape.generate(*SHORT, *words, problem=JOBS, out=tmp_path / "run").table("instances")
    assert set(table["machines"]) == {3} and set(table["times"].map(len)) == {4, 5, 6}
    assert table["times"].map(max).max() == 9 and JOBS.fields["machines"] == Number(2, 5)
    for word, cause in [
        ("fields.jobs=3", "none of the problem's fields"),
        ("fields.times=3", "fields.times.count"),
    ]:
        with pytest.raises(InputError, match=cause):
            knapscape.generate(*SHORT, word, problem=JOBS, out=tmp_path / "other")


@pytest.mark.usefixtures("no_reports")
def test_coverage_draws_random_instances_under_the_keys_of_the_run_beside_a_file(tmp_path):
    words = ("fields.times.count=[4,6]", "fields.times.high=9")
    run = knapscape.generate(*SHORT, *words, problem=JOBS, out=tmp_path / "run")
    file = knapscape.export(run, tmp_path / "a.csv", "csv")
    bare, told = (knapscape.coverage(run, file, problem=JOBS, overrides=keys) for keys in ((), words))
    assert bare["sets"][1]["random_instances"] == told["sets"][1]["random_instances"]


def test_a_claim_is_held_to_the_bound():
    with pytest.raises(InputError, match="no solution scores more than 4"):
        knapscape.score(lambda times, machines: 5, {"times": [4, 1], "machines": 2}, problem=JOBS)


@pytest.mark.parametrize(
    ("problem", "items", "single"),
    [
        (JOBS, {"times": [4, 9, 2]}, {"machines": 2}),
        ("knapsack", {"profit": [4, 9, 2], "weight": [3, 5, 1]}, {"capacity": 6}),
        (
            "knapsack",
            {"profit": [4, 9, 2], "weight_1": [3, 5, 1], "weight_2": [1, 2, 7]},
            {"capacity_1": 6, "capacity_2": 8},
        ),
        ("binpacking", {"size": [4, 9, 2]}, {"capacity": 10}),
        ("tsp", {"x": [0, 90, 20], "y": [30, 5, 100]}, {}),
    ],
)
def test_parquet_workbooks_json_and_text_give_the_same_table(tmp_path, problem, items, single):
    frame = pd.DataFrame(items | single)
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.rename(columns=str.upper).to_csv(tmp_path / "a.txt", index=False, sep=";")
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    (tmp_path / "a.json").write_text(json.dumps(items | single))
    first, *others = (list(knapscape.inspect(file, problem=problem).records()) for file in tmp_path.iterdir())
    assert first[0]["items"] == 3 and others == [first] * 4


@pytest.mark.parametrize("title", ["instance", "Instance_ID", "problem"])
@pytest.mark.parametrize(
    ("problem", "header"), [(JOBS, "times,note,machines"), ("knapsack", "profit,weight,capacity")]
)
def test_a_column_of_names_tells_instances_apart(tmp_path, title, problem, header):
    (tmp_path / "a.csv").write_text(f"{title},{header}\nA,5,2,3\nB,7,1,3\nA,4,2,3\nB,3,1,3\nB,9,2,3\n")
    table = knapscape.inspect(tmp_path / "a.csv", problem=problem).table
    assert table["name"].tolist() == ["A", "B"] and table["items"].tolist() == [2, 3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("times,machines\n5,2\n4,2\n,2\n", "line 4: `times` is missing$"),
        ("times,machines\n5,2\n4.5,2\n", "line 3: `times` is 4.5, but the problem has whole numbers there$"),
        ("times,machines\n5,2\n4,3\n", "line 3: `machines` 3 differs .* column `instance`$"),
        ("machines: 3\ntimes,machines\n5,2\n4,2\n", "line 1: `machines` has another value too$"),
        ("times\n5\n4\n", "state a value of `machines`"),
    ],
)
def test_a_mistake_in_an_item_table_names_its_line(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        knapscape.inspect(tmp_path / "a.csv", problem=JOBS)
