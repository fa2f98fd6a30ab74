import pandas as pd
import pytest

import pipeline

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
    return pipeline.sweep(*options, f"out={folder / 'run'}", files=folder / "mine.parquet")


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    options = [
        "ray=serial",
        "tracking=none",
        "descriptor=features",
        "search.generations=40",
        "search.repeats=1",
    ]
    return pipeline.generate(*options, f"out={tmp_path_factory.mktemp('generated') / 'run'}")
