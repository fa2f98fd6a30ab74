import re
import sys

import numpy as np
import pandas as pd
import pytest

import knapscape
from knapscape.commands.common.session import enqueue
from knapscape.config.compose import configure
from knapscape.usercode.objects import load

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_reports")]

SOLVERS = """
import numba
import numpy as np

def backward(profits, weights, capacity):
    total = 0
    for item in range(len(profits) - 1, -1, -1):
        if weights[item] <= capacity:
            capacity -= weights[item]
            total += profits[item]
    profits[:] = 0  # must not reach the search
    return total

def noise(profits, weights, capacity, seed):
    with open("calls", "a") as file:
        file.write(".")
    return np.random.default_rng(seed).integers(450, 551)

def other_noise(profits, weights, capacity, seed):
    return np.random.default_rng([seed, 1]).integers(450, 551)

def noisy_first_item(profits, weights, capacity, seed):
    return max(profits[0] + seed % 201 - 100, 0)

def late_nan(profits, weights, capacity):
    return np.nan if weights.sum() % 10 == 0 else 1.0

def raises(profits, weights, capacity):
    if capacity:
        raise ZeroDivisionError("no luck")
    return 0

def nothing(profits, weights, capacity):
    pass

def swapped(weights, profits, capacity):
    return 0

def pair(profits, weights, capacity):
    return capacity, 0

def mistyped(profits, weights, capacity):
    return profits.no_such_thing

def mostly_one(profits, weights, capacity, seed):
    return 0 if seed % 40 == 7 else 501

def always_one(profits, weights, capacity, seed):
    return 501

def level(profits, weights, capacity):
    return 500

def two(profits, weights):
    return 0

fast_backward, fast_nan, fast_raises, fast_nothing = map(numba.njit, (backward, late_nan, raises, nothing))
fast_pair, fast_mistyped = map(numba.njit, (pair, mistyped))
"""


@pytest.fixture(autouse=True)
def solvers(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(SOLVERS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for module in ("mine", "tuned", "kit", "kit.rules", "kit.numbers"):
        sys.modules.pop(module, None)


def generate(*solvers, overrides=("ray=serial",)):
    """`method=paper` never scales an instance down, so the numbers that these solvers claim are possible."""
    sizes = ("search.generations=30", "search.repeats=1", "tracking=none", "method=paper")
    return knapscape.generate(f"portfolio=[{','.join(solvers)}]", *sizes, *overrides)


def test_a_plain_solver_on_ray_gives_the_instances_of_a_compiled_one():
    compiled = generate("Def", "mine.fast_backward").table("instances")
    plain = generate("Def", "mine.backward", overrides=["ray.cpus=2"]).table("instances")
    assert (plain["target"] == "mine.backward").sum() > 50
    assert plain["gap"].tolist() == compiled["gap"].tolist()
    np.testing.assert_array_equal(np.stack(plain["profits"]), np.stack(compiled["profits"]))
    backward = sys.modules["mine"].backward
    scores = [backward(row.profits.copy(), row.weights, row.capacity) for row in plain.itertuples()]
    assert plain["profit_mine.backward"].tolist() == scores


def test_luck_is_not_confirmed_as_a_win(tmp_path):
    run = generate("mine.noise", "mine.other_noise", overrides=["ray=serial"])
    in_searches = 2 * 310 + 18  # and in the trial of the solvers before them
    assert len((tmp_path / "calls").read_text()) - in_searches > 200 * 30 and run.summary["instances"] == 0


def test_an_unvarying_sample_is_not_taken_for_certainty():
    assert generate("mine.mostly_one", "mine.level").summary["wins"]["mine.mostly_one"] == 0
    assert generate("mine.always_one", "mine.level").summary["wins"]["mine.always_one"] > 200


def test_real_stochastic_wins_are_confirmed_with_their_fresh_means():
    table = generate("mine.noise", "mine.noisy_first_item", overrides=["ray=serial", "search.solver_runs=3"])
    table = table.table("instances")
    true_mean = pd.Series([profits[0] for profits in table["profits"]])
    assert table["target"].nunique() == 2
    assert ((true_mean > 500) == (table["target"] == "mine.noisy_first_item")).all()
    assert abs((table["profit_mine.noisy_first_item"] - true_mean)[true_mean > 100].mean()) < 4


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent.solver", "No module named 'absent'"),
        ("mine.absent", "no attribute 'absent'"),
        ("mine.two", "must take"),
        ("mine.swapped", "mind the order"),
        ("mine.raises", "no luck"),
        ("mine.fast_raises", "no luck"),
        ("mine.late_nan", "NaN"),
        ("mine.fast_nan", "NaN"),
        ("mine.nothing", "NoneType"),
        ("mine.fast_nothing", "must return one boolean"),
        ("mine.pair", "must return one boolean"),
        ("mine.fast_pair", "must return one boolean"),
        ("mine.fast_mistyped", "no_such_thing"),
    ],
)
def test_a_bad_solver_is_reported_by_name(name, cause):
    with pytest.raises(knapscape.InputError, match=re.escape(name)) as error:
        generate("MPW", "mine.fast_backward", name)
    assert cause in str(error.value) and "\n" not in str(error.value)


@pytest.mark.parametrize("plugin_dir", [".", "elsewhere"])
def test_resume_notices_an_edit_to_any_module_that_a_solver_imports(tmp_path, plugin_dir, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    files = {
        "tuned.py": "def solve(p, w, c):\n    from kit.rules import scale\n    return scale\n",
        "kit/rules.py": "from . import numbers\nscale = numbers.ten\n",
        "kit/numbers.py": "ten = 10\n",
        "kit/unused.py": "",
    }
    (tmp_path / "kit").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    words = ["portfolio=[Def,tuned.solve]", "search.generations=2", "ray=serial", "tracking=none"]
    run = enqueue(configure("generate", [*words, f"plugin_dir={plugin_dir}"]))
    (tmp_path / "kit/unused.py").write_text("other = 1\n")
    (tmp_path / "kit/numbers.py").write_text("ten = 11\n")
    with pytest.raises(knapscape.InputError, match=r"numbers\.py has changed"):
        knapscape.resume(run.path)
    (tmp_path / "kit/numbers.py").write_text(files["kit/numbers.py"])
    assert knapscape.resume(run.path).summary["status"] == "finished"


def test_a_second_module_of_the_same_name_is_refused(tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/mine.py").write_text(SOLVERS)
    load("solver", "mine.backward", tmp_path)
    with pytest.raises(knapscape.InputError, match="already loaded"):
        load("solver", "mine.backward", tmp_path / "other")


def test_the_techniques_are_solvers_too():
    sizes = ["ray=serial", "search.generations=8", "search.solver_runs=2", "ea.budget=100"]
    table = generate("LP", "FR", overrides=[*sizes, "knapsack.capacity_ratio=0.2"]).table("instances")
    won = table[table["target"] == "FR"]
    assert len(won) > 0
    assert (won["profit_FR"] > won["profit_LP"]).all()
