import time

import pandas as pd
import pytest

import knapscape

NAMES = ["../../escape", "=SUM(A1:A9)", 'it\'s 100%, {"quoted"} \\', "Twin", "twin", "plain_1"]


@pytest.fixture(scope="session")
def swept(tmp_path_factory):
    """A sweep of awkwardly named instances of several sizes, with decimals, and with infeasible runs."""
    folder = tmp_path_factory.mktemp("swept")
    sizes = [3, 10, 65, 130, 300, 9]
    profits = [[(7 * item + size) % 97 + 1.0 for item in range(size)] for size in sizes]
    weights = [[(11 * item + size) % 89 + 1.0 for item in range(size)] for size in sizes]
    profits[1][0], weights[1][1] = 0.07, 12.345
    capacities = [40, 200.5, 1500, 900, 400, 1000]
    table = pd.DataFrame({"name": NAMES, "capacity": capacities, "profits": profits, "weights": weights})
    table.to_parquet(folder / "mine.parquet")
    options = ["ray=serial", "tracking=none", "ea.budget=400", "ea.runs=3", "strategies=[QP,LP,RS]"]
    return knapscape.sweep(*options, f"out={folder / 'run'}", files=folder / "mine.parquet")


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    options = [
        "ray=serial",
        "tracking=none",
        "descriptor=features",
        "search.generations=40",
        "search.repeats=1",
    ]
    return knapscape.generate(*options, f"out={tmp_path_factory.mktemp('generated') / 'run'}")


def unreliable(profits, weights, capacity):
    """It fails in three ways, which its first profit chooses."""
    if profits[0] % 8 == 0:
        raise ValueError("no")
    if profits[0] % 8 == 1:
        return "no number"
    if profits[0] % 64 == 2:
        time.sleep(60)
    return int(0.8 * profits.sum())


@pytest.fixture(scope="session")
def failed(tmp_path_factory):
    """A run in which a solver raised errors, gave invalid answers and timed out."""
    options = ["ray=serial", "tracking=none", "method=spread", "search.generations=10", "search.repeats=2"]
    solver = {"on_failure": "lose", "timeout": 0.5}
    out = tmp_path_factory.mktemp("failed") / "run"
    return knapscape.generate(*options, portfolio=["MPW", unreliable], solver=solver, out=out)


@pytest.fixture(scope="session")
def undefined(tmp_path_factory):
    """A run of `worst` with a feature that its smallest instances lack."""
    features = {"mean": "mean", "fifth": lambda profits, weights, capacity: profits[4]}
    options = ["ray=serial", "tracking=none", "search.generations=20", "search.repeats=1"]
    return knapscape.worst("MaP", *options, features=features, out=tmp_path_factory.mktemp("worst") / "run")
