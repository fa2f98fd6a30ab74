import json
import logging
import sys

import pytest

import pipeline
from pipeline.cli.main import main
from pipeline.errors import InputError
from pipeline.experiments.inspect import Targets, inspect
from pipeline.problems.knapsack.optimum.solver import Effort, solve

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
            logging.getLogger("pipeline"), setting, getattr(logging.getLogger("pipeline"), setting)
        )

    def run(*arguments, status=0):
        assert main(["inspect", *map(str, arguments)]) == status
        return capsys.readouterr()

    return run


def test_winners_ties_and_targets(table):
    inspection = pipeline.inspect(table)
    assert [record["winner"] for record in inspection.records()] == ["MaP", "MaP", None, None]
    assert inspection.table["optimum"].tolist() == [10, 10, 12.5, 2]
    assert inspection.distinct == 3
    assert inspection.targets == Targets(wins=1, checked=3, unchecked={"mine.solve": 1})


def test_json_is_in_real_units_with_the_findings_apart(knapscape, table):
    result = knapscape("inspect", table, "--json")
    record = json.loads(result.stdout)[2]
    assert record.pop("features") == pytest.approx(
        {"capacity": 9.5, "max_p": 10, "max_w": 5, "min_p": 2.5, "min_w": 1}
        | {"avg_eff": 1.125, "mean": 4.625, "std": 11.671875**0.5}
    )
    assert json.dumps(record) == (
        '{"name": "c", "items": 2, "capacity": 9.5, "total_profit": 12.5, "total_weight": 6, "profit": '
        '{"Def": 12.5, "MaP": 12.5, "MiW": 12.5, "MPW": 12.5}, "winner": null, "optimum": 12.5, '
        '"upper_bound": 12.5}'
    )
    assert "4 instances, 3 distinct" in result.stderr
    assert "The target wins 1 of 3 rows" in result.stderr
    assert "'mine.solve' (1)" in result.stderr


def test_no_optimum(command, table):
    records = json.loads(command(table, "--json", "--no-optimum").out)
    assert {(record["optimum"], record["upper_bound"]) for record in records} == {(None, None)}
    assert "optimum" not in command(table, "--no-optimum").out


def test_an_unproved_value_is_not_called_an_optimum(command, tmp_path, monkeypatch):
    path = tmp_path / "hard.kp"
    path.write_text("6 100\n50 40\n47 37\n45 35\n43 33\n39 29\n34 24\n")
    monkeypatch.setattr(solve, "__defaults__", ((Effort(1, 0),),))
    (record,) = json.loads(command(path, "--json").out)
    assert record["optimum"] is None and record["upper_bound"] >= 130
    output = command(path).out
    assert "unproved: " in output and "proved for 0" in output


def test_a_users_solver_competes_in_real_units(table, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(
        "def solve(profits, weights, capacity):\n    return profits.sum() + 1\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    inspection = inspect(table, portfolio=["MaP", "mine.solve"], optimum=False)
    del sys.modules["mine"]
    assert inspection.table["profit_mine.solve"].tolist() == [14, 14, 12.6, 3]
    assert inspection.targets == Targets(wins=1, checked=2, unchecked={"Def": 1, "MPW": 1})


@pytest.mark.parametrize("optimum", [True, False])
def test_a_solver_that_claims_the_impossible_is_named(table, tmp_path, monkeypatch, caplog, optimum):
    (tmp_path / "claims.py").write_text(
        "def everything(profits, weights, capacity):\n    return profits.sum()\n"
        "def rounded(profits, weights, capacity):\n    return profits.max() + 1e-9\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    inspect(table, portfolio=["MaP", "claims.everything", "claims.rounded"], optimum=optimum)
    del sys.modules["claims"]
    (warning,) = caplog.messages
    assert warning.startswith("claims.everything claims more profit than any solution has on 2 of 4")
    assert "on 'a' it returns 13, where at most 10 is possible" in warning


@pytest.mark.parametrize("portfolio", [[], ["Def", "Def"], ["Def", "Best"], "Def", ["absent.solve"]])
def test_a_bad_portfolio(table, portfolio):
    with pytest.raises(InputError, match="solver"):
        inspect(table, portfolio=portfolio)


def test_a_large_set_is_summarised(command, tmp_path):
    path = tmp_path / "many.csv"
    path.write_text("capacity,p_0,p_1,w_0,w_1\n" + "5,3,10,1,5\n" * 2500)
    lines = command(path).out.splitlines()
    assert len(lines) < 25
    assert ["MaP", "2,500", "10", "0.00%"] in [line.split() for line in lines]
    assert len(json.loads(command(path, "--json", "--no-optimum").out)) == 2500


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
