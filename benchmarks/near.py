"""`generate PATH`: whether its finds are like the given set, fill its gaps, and help to train a selector."""

import itertools
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import RandomForestClassifier

from benchmarks.sources import SOURCES, UNSEEN, by_angle, there_and_back
from benchmarks.tools import on_both_cores, quiet_run
from knapscape.problems.checked import problem_named

SEED = 3000
_PLANES = {
    "binpacking": ("mean", "std"),
    "knapsack": ("correlation", "cv_w"),
    "tsp": ("distance_cv", "nearest_mean"),
}
_UNIFORM = {
    "binpacking": lambda rng, own: (
        own | {"sizes": rng.integers(1, own["sizes"].max() + 1, len(own["sizes"]))}
    ),
    "knapsack": lambda rng, own: _uniform_knapsack(rng, own),
    "tsp": lambda rng, own: {
        key: rng.integers(0, values.max() + 1, len(values)) for key, values in own.items()
    },
}
_CONTESTED = {
    "binpacking": ["FF", "SS"],
    "knapsack": ["Def", "MaP", "MiW"],
    "tsp": [by_angle, there_and_back],
}
"""The portfolios on which, in a trial, real instances taught a selector most. Many leave nothing to learn."""
_VARIED, _BINS, _TESTED, _SETS = 400, 10, 2000, 20


def _drawn(problem: str, count: int, seed: int) -> list[dict]:
    rng = np.random.default_rng(seed)
    return [SOURCES[problem](rng) for _ in range(count)]


def _generated(problem: str, given: list[dict], seed: int, **keys: Any) -> tuple[pd.DataFrame, list[str]]:
    with quiet_run("generate", (), {"problem": problem, "seed": seed} | keys, given) as run:
        return run.table("instances"), run.summary["features"]


def _instances(table: pd.DataFrame, like: dict) -> list[dict]:
    return table[list(like)].to_dict("records")


def _features(problem: str, instances: list[dict], names: Any = None) -> pd.DataFrame:
    checked = problem_named(problem, problem)
    names = names or checked.features
    return pd.DataFrame(
        checked.feature_table([checked.typed(own)[0] for own in instances], names), columns=names
    )


def _inside(new: pd.DataFrame, given: pd.DataFrame) -> pd.Series:
    slack = 1e-9 * given.abs().max()
    return (new.ge(given.min() - slack) & new.le(given.max() + slack)).mean()


def _ranks(instance: dict) -> np.ndarray:
    ranks = np.concatenate(
        [stats.rankdata(own) - (len(own) + 1) / 2 for own in instance.values() if np.ndim(own)]
    )
    return ranks / np.linalg.norm(ranks)


def _likeness(job: tuple[str, int]) -> dict[str, Any]:
    problem, seed = job
    given = _drawn(problem, 50, seed)
    table, steered = _generated(problem, given, seed)
    found = _instances(table, given[0])
    unseen = [
        pd.DataFrame([UNSEEN[problem](**own) for own in instances]) for instances in (found[::5], given)
    ]
    theirs = list(map(_ranks, given))
    is_copy = [any(len(one) == len(own) and one @ own >= 0.9 for one in theirs) for own in map(_ranks, found)]
    return {
        "finds": len(table),
        "families without a given instance": table["family"].nunique() - table["family"][is_copy].nunique(),
        "least share within a steered feature": _inside(table[steered], _features(problem, given, steered))
        .min()
        .item(),
        "least share within an unseen one": _inside(*unseen).min().item(),
        "which is": _inside(*unseen).idxmin(),
    }


def likeness() -> dict[str, Any]:
    """Default runs from 50 instances, for two sets of each problem."""
    jobs = list(itertools.product(SOURCES, (SEED, SEED + 1)))
    return {
        f"{job[0]}, set {job[1]}": found
        for job, found in zip(jobs, on_both_cores(_likeness, jobs), strict=True)
    }


def _cells(values: pd.DataFrame, whole: pd.DataFrame) -> set[tuple]:
    """On a grid over the `whole` set, for each pair of its features."""
    shares = ((values[whole.columns] - whole.min()) / (whole.max() - whole.min())).to_numpy()
    bins = np.where((shares < 0) | (shares > 1), -1, np.minimum(_BINS * shares, _BINS - 1).astype(int))
    return {
        (*pair, *cell)
        for pair in itertools.combinations(range(bins.shape[1]), 2)
        for cell in np.unique(bins[:, pair], axis=0).tolist()
        if min(cell) >= 0
    }


def _filling(job: tuple[str, str, int]) -> dict[str, Any]:
    problem, region, seed = job
    varied = _drawn(problem, _VARIED, seed)
    plane = _features(problem, varied, _PLANES[problem]).rank(pct=True)
    is_cut = (abs(plane - 0.5) < 0.35).all(axis=1) if region == "middle" else plane.iloc[:, 0] > 0.7
    given = list(itertools.compress(varied, ~is_cut))
    table, steered = _generated(problem, given, seed, near="gaps")
    whole = _features(problem, varied, steered)
    emptied = _cells(whole, whole) - _cells(whole[~is_cut], whole)
    sampled, resampled = (
        _generated(problem, given, seed, near=near, method="random")[0] for near in ("gaps", "like")
    )
    found = {"filled by near=gaps": table, "with method=random": sampled, "and with near=like": resampled}
    shares = {name: len(emptied & _cells(own, whole)) / len(emptied) for name, own in found.items()}
    return {"cells emptied": len(emptied)} | shares


def gaps() -> dict[str, Any]:
    """From a varied set without the middle of two features, or without the top 30% of one."""
    jobs = list(itertools.product(SOURCES, ("middle", "top"), [SEED]))
    return {
        f"{job[0]}, {job[1]}": found for job, found in zip(jobs, on_both_cores(_filling, jobs), strict=True)
    }


def _uniform_knapsack(rng: np.random.Generator, own: dict) -> dict:
    profits, weights = (rng.integers(1, own[key].max() + 1, len(own[key])) for key in ("profits", "weights"))
    capacity = int(own["capacity"] / own["weights"].sum() * weights.sum())
    return {"profits": profits, "weights": weights, "capacity": capacity}


def _are_best(problem: str, instances: list[dict]) -> np.ndarray:
    """Shape (instances, solvers)."""
    checked = problem_named(problem, problem)
    values = [checked.typed(own)[0] for own in instances]
    solvers = [checked.alone(own) if isinstance(own, str) else own for own in _CONTESTED[problem]]
    scores = np.array([[checked.score(own, solve(*own)) for solve in solvers] for own in values])
    scores = scores if checked.maximise else -scores
    return scores >= scores.max(axis=1, keepdims=True) - 1e-12


def _accuracies(job: tuple[str, int]) -> dict[str, float]:
    problem, seed = job
    given, tests, rng = (
        _drawn(problem, 50, seed),
        _drawn(problem, _TESTED, seed + 500),
        np.random.default_rng(seed),
    )
    added: dict[str, list[dict]] = {"alone": []}
    for method in ("spread", "random"):
        table = _generated(
            problem, given, seed, method=method, portfolio=_CONTESTED[problem], search={"repeats": 1}
        )[0]
        added[f"method={method}"] = _instances(table, given[0])
    count = len(added["method=spread"])
    added["uniform"] = [
        _UNIFORM[problem](rng, own) for own in itertools.islice(itertools.cycle(given), count)
    ]
    added["from the source"] = _drawn(problem, count, seed + 1000)
    added["method=spread, weighted"] = added["method=spread"]
    are_best, features = _are_best(problem, tests), _features(problem, tests)
    accuracies = {"best single solver": 100 * are_best.mean(axis=0).max()}
    for name, more in added.items():
        rows, winners = np.nonzero(_are_best(problem, given + more))
        forest = RandomForestClassifier(100, min_samples_leaf=3, random_state=0)
        weights = None
        if name.endswith("weighted"):  # each solver wins as often as on the given instances
            weights = (1 + _are_best(problem, given).sum(axis=0))[winners] / np.bincount(winners)[winners]
            weights /= weights.mean()
        forest.fit(_features(problem, given + more).iloc[rows], winners, weights)
        accuracies[name] = 100 * are_best[np.arange(_TESTED), forest.predict(features)].mean()
    return accuracies | {"additions": count}


def selectors() -> dict[str, Any]:
    """A random forest on all of a problem's features. Figures are means over sets, with 95% intervals."""
    result = {}
    for problem in SOURCES:
        table = pd.DataFrame(
            on_both_cores(_accuracies, [(problem, SEED + 100 + row) for row in range(_SETS)])
        )
        result[problem] = {name: float(value) for name, value in table.mean().items()}
        added = ("method=spread", "method=spread, weighted", "method=random", "from the source")
        for ours, other in [*itertools.product(added, ["alone"]), ("method=random", "uniform")]:
            gains = table[ours] - table[other]
            low, high = stats.ttest_1samp(gains, 0).confidence_interval()
            result[problem][f"{ours} less {other}"] = f"{gains.mean():+.1f} [{low:+.1f}, {high:+.1f}]"
    return result
