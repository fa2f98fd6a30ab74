import json
import logging
import shutil
import subprocess
import sys
import types

import numpy as np
import pandas as pd
import pytest

import knapscape
from knapscape.commands.inspect.result import Targets
from knapscape.commands.inspect.run import inspect
from knapscape.commands.inspect.text import described
from knapscape.commands.main import main
from knapscape.errors import InputError
from knapscape.problems.knapsack.optimum.solver import Effort, solve
from tests.problems.knapsack.plain import heuristic_profit

# MaP alone finds 10 in the first two rows. In the third, every heuristic packs everything.
TARGETED = """name,target,capacity,p_0,p_1,w_0,w_1
a,map_kp,5,3,10,1,5
b,Default,5,3,10,1,5
c,MPW,9.5,2.5,10,1,5
d,mine.solve,5,1,1,1,1
"""


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "targeted.csv"
    path.write_text(TARGETED)
    return path


@pytest.fixture
def command(capsys, monkeypatch):
    """Runs `knapscape inspect` in this process, and gives its output and its messages."""
    for setting in "handlers", "propagate", "level":  # `main` changes them
        monkeypatch.setattr(
            logging.getLogger("knapscape"), setting, getattr(logging.getLogger("knapscape"), setting)
        )

    def run(*arguments, status=0):
        assert main(["inspect", *map(str, arguments)]) == status
        return capsys.readouterr()

    return run


def test_winners_ties_and_targets(table):
    inspection = knapscape.inspect(table)
    assert [record["winner"] for record in inspection.records()] == ["MaP", "MaP", None, None]
    assert inspection.table["optimum"].tolist() == [10, 10, 12.5, 2]
    assert inspection.distinct == 3
    assert inspection.targets == Targets(wins=1, checked=3, unchecked={"mine.solve": 1})


def test_json_is_in_real_units_with_the_findings_apart(cli, table):
    result = cli("inspect", table, "--json")
    record = json.loads(result.stdout)[2]
    assert record.pop("features") == pytest.approx(
        {"capacity": 9.5, "max_p": 10, "max_w": 5, "min_p": 2.5, "min_w": 1}
        | {"avg_eff": 1.125, "mean": 4.625, "std": 11.671875**0.5}
        | {"correlation": 1, "eff_spread": np.log(1.25) / 2, "mean_p": 6.25, "mean_w": 3, "cv_p": 0.6}
        | {"cv_w": 2 / 3, "capacity_share": 9.5 / 6, "dominance": 0, "greedy_gap": 0, "break_place": 1}
    )
    assert json.dumps(record) == (
        '{"name": "c", "items": 2, "capacity": 9.5, "total_profit": 12.5, "total_weight": 6, "profit": '
        '{"Def": 12.5, "MaP": 12.5, "MiW": 12.5, "MPW": 12.5}, "winner": null, "optimum": 12.5, '
        '"best_found": 12.5, "upper_bound": 12.5, "solution": [0, 1], "packed": {"Def": [0, 1], '
        '"MaP": [0, 1], "MiW": [0, 1], "MPW": [0, 1]}}'
    )
    assert "4 instances, 3 distinct" in result.stderr
    assert "The target wins 1 of 3 rows" in result.stderr
    assert "'mine.solve' (1)" in result.stderr


def test_no_optimum(command, table):
    records = json.loads(command(table, "--json", "--no-optimum").out)
    assert {(record["optimum"], record["upper_bound"], record["solution"]) for record in records} == {
        (None,) * 3
    }
    assert "optimum" not in command(table, "--no-optimum").out


def test_an_unproved_value_is_not_called_an_optimum(command, tmp_path, monkeypatch):
    path = tmp_path / "hard.kp"
    path.write_text("6 100\n50 40\n47 37\n45 35\n43 33\n39 29\n34 24\n")
    monkeypatch.setattr(solve, "__defaults__", ((Effort(1, 0),),))
    (record,) = json.loads(command(path, "--json").out)
    assert record["optimum"] is None and record["upper_bound"] >= 130 and record["solution"] is None
    output = command(path).out
    assert "unproved: " in output and "proved for 0" in output
    assert "solver optimum failed on hard: " in command(path, "--portfolio", "optimum", status=2).err


def test_a_users_solver_competes_in_real_units(table, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(
        "def solve(profits, weights, capacity):\n    return profits[weights <= capacity].max(initial=0) - 1\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    inspection = inspect(table, portfolio=["MaP", "mine.solve"], optimum=False)
    del sys.modules["mine"]
    assert inspection.table["profit_mine.solve"].tolist() == [9, 9, 9.9, 0]
    assert inspection.targets == Targets(wins=1, checked=2, unchecked={"Def": 1, "MPW": 1})


@pytest.mark.parametrize("optimum", [True, False])
def test_an_impossible_claim_is_invalid_and_a_possible_one_is_called_a_claim(table, caplog, optimum):
    with pytest.raises(InputError, match="on a: it returned 13, but no solution scores more than 10"):
        inspect(table, portfolio=["MaP", lambda profits, weights, capacity: profits.sum()], optimum=optimum)
    inspect(
        table, portfolio={"MaP": "MaP", "empty": lambda profits, weights, capacity: 1e-9}, optimum=optimum
    )
    (warning,) = caplog.messages
    assert warning.startswith("The score of empty is the solver's own claim")


@pytest.mark.parametrize("portfolio", [[], ["Def", "Def"], ["Def", "Best"], "Def", ["absent.solve"]])
def test_a_bad_portfolio(table, portfolio):
    with pytest.raises(InputError, match="solver"):
        inspect(table, portfolio=portfolio)


def test_a_large_set_is_summarised(command, tmp_path):
    path = tmp_path / "many.csv"
    path.write_text("capacity,p_0,p_1,w_0,w_1\n" + "5,3,10,1,5\n" * 2500)
    lines = command(path).out.splitlines()
    assert len(lines) < 35
    assert ["MaP", "2,500", "10", "0.00%"] in [line.split() for line in lines]
    assert len(json.loads(command(path, "--json", "--no-optimum").out)) == 2500


def test_a_set_that_is_read_in_parts_keeps_each_instance_with_its_figures(tmp_path):
    rng = np.random.default_rng(0)
    profits, weights = zip(
        *(rng.integers(1, 50, (2, size)) for size in rng.integers(2, 9, 9000)), strict=True
    )
    pd.DataFrame({"profits": profits, "weights": weights, "capacity": 60}).to_parquet(
        tmp_path / "set.parquet"
    )
    table = inspect(tmp_path / "set.parquet", optimum=False).table
    assert table["total_weight"].tolist() == list(map(sum, weights))
    assert table["max_p"].tolist() == list(map(max, profits))
    expected = [heuristic_profit("MPW", *items, 60) for items in zip(profits, weights, strict=True)]
    assert table["profit_MPW"].tolist() == expected


def test_a_name_cannot_steer_the_terminal(command, table):
    table.write_text(TARGETED.replace("a,map", "\x1b[2Ja,map"))
    output = command(table).out
    assert "\x1b" not in output and r"\x1b[2Ja" in output


def test_bad_input_gives_one_message_and_no_output(command, table, tmp_path):
    (tmp_path / "cut.kp").write_text("2 5\n1 2\n")
    output, messages = command(table, tmp_path / "cut.kp", "--json", status=2)
    assert output == ""
    assert messages.count("\n") == 1 and "cut.kp, line 2" in messages


def test_the_published_sets(reference):
    features = inspect(reference / "novelty/features8.csv", optimum=False)
    assert features.targets == Targets(wins=191, checked=1623, unchecked={})
    assert inspect(reference / "novelty/pca8.csv", optimum=False).distinct == 199


def test_help_imports_nothing_heavy():
    program = (
        "import contextlib, sys\nfrom knapscape.commands.main import main\n"
        "with contextlib.suppress(SystemExit): main(['inspect', '--help'])\n"
        "assert not {'numba', 'pandas'} & set(sys.modules)"
    )
    assert (
        b"--problem"
        in subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout
    )


# The packed items.


@pytest.mark.parametrize("scale", [1, 1000])
def test_each_solution_fits_and_has_the_stated_profit(tmp_path, scale):
    random = np.random.default_rng(0)
    drawn = [(*random.integers(1, 3000, (2, 1 + row % 20)), int(random.integers(9000))) for row in range(60)]
    rows = [[values / scale for values in instance] for instance in drawn]
    pd.DataFrame(rows, columns=["profits", "weights", "capacity"]).to_parquet(tmp_path / "set.parquet")
    for record, (profits, weights, capacity) in zip(inspect(tmp_path).records(), drawn, strict=True):
        for name, items in record["packed"].items():
            assert profits[items].sum() == heuristic_profit(
                name, profits.tolist(), weights.tolist(), capacity
            )
        stated = [*record["profit"].values(), record["optimum"]]
        for items, profit in zip([*record["packed"].values(), record["solution"]], stated, strict=True):
            assert weights[items].sum() <= capacity and profits[items].sum() / scale == profit


def test_a_terminal_shows_the_items_of_small_inputs_only(command, tmp_path):
    path = tmp_path / "few.kp"
    path.write_text("6 10\n1 1\n1 1\n1 1\n20 9\n1 1\n13 5\n")
    lines = command(path).out.splitlines()
    assert "Def          17       9  0-2 4 5" in lines
    assert "optimum      21      10  0 3" in lines
    path.write_text("101 10\n" + "1 1\n" * 101)
    output = command(path).out
    assert "--json lists the solutions" in output and len(output.splitlines()) < 15


def test_solutions_are_not_traced_unless_they_are_shown(command, tmp_path, monkeypatch):
    monkeypatch.delattr("knapscape.problems.knapsack.problem.best_items")
    path = tmp_path / "some.csv"
    path.write_text("capacity,p_0,p_1,w_0,w_1\n" + "5,3,10,1,5\n" * 6)
    assert "proved for 6" in command(path).out


@pytest.mark.parametrize("optimum", [True, False])
def test_a_portfolio_of_objects_and_the_optimum(table, optimum):
    def last(profits, weights, capacity, seed):
        profits[:] = 0  # it has a copy
        return [seed, 1]

    portfolio = {"MPW": "MPW", "best": "optimum", "last": last, "Def": lambda profits, weights, capacity: 1}
    record = next(inspect(table, portfolio=portfolio, optimum=optimum).records())
    assert record["profit"] == {"MPW": 3, "best": 10, "last": 10, "Def": 1}
    assert record["packed"] == {"MPW": [0], "best": [1], "last": [1], "Def": None}
    assert inspect(table, portfolio=["MiW", last], optimum=optimum).table["winner"][0] == "last"


@pytest.mark.parametrize(
    ("answer", "mistake"),
    [([1, 1], "infeasible"), ([1, 0, 1], "shape"), ([1], "indices"), ([0, 2], "2 for item 1")],
)
def test_a_wrong_solution_is_reported_with_its_solver_and_instance(table, answer, mistake):
    with pytest.raises(InputError, match=f"solver mine failed on a: .*{mistake}"):
        inspect(table, portfolio={"mine": lambda profits, weights, capacity: answer})


# A user's problem.

SPLITTING = """
class Split:
    maximise = False
    solvers = {"halves": lambda numbers, bonus: [2 * place < len(numbers) for place in range(len(numbers))]}

    def random(self, rng):
        return {"numbers": rng.integers(1, 50, rng.integers(4, 8)).tolist(), "bonus": 1}

    def mutate(self, instance, rng):
        instance["numbers"][rng.integers(4)] = int(rng.integers(1, 50))
        return instance

    def features(self, instance):
        return {"total": sum(instance["numbers"]), "largest": max(instance["numbers"])}

    def score(self, instance, sides):
        return abs(sum(number if side else -number for number, side in zip(instance["numbers"], sides)))


def greedy(numbers, bonus):
    numbers.sort(reverse=True)  # only a list can do this
    difference = 0
    for number in numbers:
        difference = abs(difference - number)
    return difference
"""


@pytest.fixture
def splitting(tmp_path, monkeypatch):
    """The module of a problem that minimises, in the working directory, beside a table of its instances."""
    (tmp_path / "splitting.py").write_text(SPLITTING)
    numbers = [[3, 3, 2, 2, 2], [5, 4, 2, 1], [1, 1], [1, 1]]
    pd.DataFrame({"numbers": numbers, "bonus": 1}).to_parquet(tmp_path / "set.parquet")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    module = types.ModuleType("notebook")
    exec(SPLITTING, vars(module))
    yield module
    sys.modules.pop("splitting", None)


def test_a_table_of_a_users_problem(command, splitting):
    words = "set.parquet", "--problem", "splitting.Split", "--portfolio", "halves,splitting.greedy"
    records = json.loads(command(*words, "--json").out)
    assert records[1] == {
        "name": "set_1",
        "items": 4,
        "features": {"total": 12, "largest": 5},
        "score": {"halves": 6, "splitting.greedy": 0},
        "winner": "splitting.greedy",
        **dict.fromkeys(["optimum", "best_found", "lower_bound", "solution"]),
        "solutions": records[1]["solutions"],
    }
    assert records[2]["winner"] is None
    assert "4 instances, 3 distinct." in command(*words).out
    assert inspect("set.parquet", problem=splitting.Split).table["score_halves"].tolist() == [4, 6, 0, 0]


def test_a_large_table_of_matrices_with_a_feature_called_items(command, splitting):
    class Grid(splitting.Split):
        solvers = types.MappingProxyType({"trace": lambda cells: cells.trace()})

        def random(self, rng):
            return {"cells": rng.random((2, 2))}

        def mutate(self, instance, rng):
            return instance

        def features(self, instance):
            return {"items": instance["cells"].size}

    pd.DataFrame({"cells": [[[row, 1], [2, 3]] for row in range(2100)]}).to_parquet("grids.parquet")
    inspection = inspect("grids.parquet", problem=Grid)
    *_, last = inspection.records()
    assert (last["name"], last["items"], last["features"]) == ("grids_2099", 2, {"items": 4})
    assert last["score"] == {"trace": 2102}
    assert ["trace", "2,100", "1,052.5"] in map(str.split, described(inspection).splitlines())


@pytest.mark.parametrize(
    ("columns", "mistake"),
    [
        ({"numbers": [[1, 2]]}, "no columns `numbers` and `bonus`"),
        ({"numbers": [[1, None]], "bonus": 1}, "empty cells"),
        ({"numbers": [[1.5, 2]], "bonus": 1}, "numbers holds fractions"),
        ({"numbers": [[[3]]], "bonus": 1}, "numbers has 2 axes"),
    ],
)
def test_a_table_that_does_not_fit_the_problem(splitting, columns, mistake):
    pd.DataFrame(columns).to_parquet("bad.parquet")
    with pytest.raises(InputError, match=f"bad.parquet.*{mistake}"):
        inspect("bad.parquet", problem=splitting.Split)


def generated(**keys):
    search = {"generations": 20, "repeats": 1}
    return knapscape.generate("ray=serial", "tracking=none", search=search, out="run", **keys)


@pytest.mark.usefixtures("no_reports")
def test_a_run_names_its_problem_and_its_portfolio(splitting, tmp_path, caplog):
    run = generated(problem="splitting.Split", portfolio=["halves", "splitting.greedy"])
    stored = run.table("instances")
    caplog.clear()
    computed = inspect(run)
    assert [message.partition(" is ")[0] for message in caplog.messages] == ["The score of splitting.greedy"]
    assert computed.targets == Targets(len(stored), len(stored), {}) and len(stored)
    for column in "name", "total", "score_halves", "score_splitting.greedy":
        assert computed.table[column].tolist() == stored[column].tolist()

    del sys.modules["splitting"]
    (tmp_path / "splitting.py").unlink()
    assert list(inspect(run).records()) == list(computed.records()) and "stored" not in caplog.text
    del sys.modules["splitting"]
    shutil.rmtree(run.path / "code")
    assert list(inspect(run).figures()) == list(computed.figures())
    assert "cannot import problem splitting.Split" in caplog.text and "that the run stored" in caplog.text


@pytest.mark.usefixtures("no_reports")
def test_a_run_of_objects_shows_what_it_stored_until_they_are_handed_in(splitting, caplog):
    run = generated(problem=splitting.Split(), portfolio=["halves", splitting.greedy])
    caplog.clear()
    stored = list(inspect(run).figures())
    assert "features and scores that the run stored" in caplog.messages[0]
    assert list(inspect(run, problem=splitting.Split()).figures()) == stored
    assert caplog.messages[1].endswith(": solver greedy.")
    assert (
        list(inspect(run, problem=splitting.Split(), portfolio=["halves", splitting.greedy]).figures())
        == stored
    )
    assert sum("stored" in message for message in caplog.messages) == 2

    changed = inspect(run, problem=splitting.Split(), portfolio={"greedy": lambda numbers, bonus: -1})
    assert set(changed.table["score_greedy"]) == {-1}
    with pytest.raises(InputError, match="store no column score_new"):
        inspect(run, portfolio={"new": splitting.greedy})
    assert inspect(run, "run/instances.parquet").table["name"].is_unique
