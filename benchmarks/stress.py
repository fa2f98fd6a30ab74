"""`stress`: whether its breaks are true, its false alarms, its calls, and what its samples teach a rule."""

import functools
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from scipy import optimize, stats

from benchmarks import packers
from benchmarks.tools import on_both_cores, quiet_run
from knapscape import Run
from knapscape.problems.checked import problem_named
from knapscape.problems.shifts.home import Home
from knapscape.search.stress.following import ladders_of

_SEEDS = range(2000, 2050)
_GRIDS = (16, 24, 32, 64)


def _home(seed: int, items: int = 1000) -> list[dict]:
    """In turns 1, 5 and 20 instances."""
    return packers.weibull((1, 5, 20)[seed % 3], items, np.random.default_rng(seed))


def _stressed(solver: Any, home: list[dict], seed: int, **keys: Any) -> AbstractContextManager[Run]:
    packers.best_fit(np.array([1]), 1)  # loaded before the guards fork
    return quiet_run(
        "stress", [solver], {"problem": "binpacking", "against": "BF", "seed": seed} | keys, home
    )


def _plain_sample(shifts: dict[str, float], rng: np.random.Generator) -> dict:
    """From the distribution itself. The shifts follow the manual, and share no code with the product's."""
    count, unit = int(shifts.get("items", 1000)), int(shifts.get("unit", 1))
    sizes = 45 * rng.weibull(3, count) * shifts.get("scale", 1)
    sizes = sizes.mean() + shifts.get("spread", 1) * (sizes - sizes.mean())
    sizes = np.where(
        rng.random(count) < shifts.get("small", 0), rng.uniform(1, 1 + sizes.mean() / 5, count), sizes
    )
    sizes = np.where(rng.random(count) < shifts.get("large", 0), rng.uniform(50, 100, count), sizes)
    if "kinds" in shifts:
        groups = np.array_split(np.sort(sizes), min(int(shifts["kinds"]), count))
        sizes = rng.permutation(np.concatenate([np.full(len(group), rng.choice(group)) for group in groups]))
    if step := shifts.get("step"):
        sizes = step * np.rint(np.rint(sizes) / step).clip(1, 100 // step)
    if length := int(shifts.get("runs", 0)):
        sizes = np.sort(sizes)[np.argsort(rng.random(count)[np.arange(count) // length], kind="stable")]
    if trend := shifts.get("order"):
        sizes = sizes[
            np.argsort(
                trend * stats.zscore(stats.rankdata(sizes)) + rng.normal(0, np.sqrt(1 - trend**2), count)
            )
        ]
    capacity = int(shifts.get("capacity", 100))
    return {
        "sizes": np.rint(unit * sizes).clip(1, unit * min(capacity, 100)).astype(int),
        "capacity": unit * capacity,
    }


@functools.cache
def _true_loss(shifts: tuple[tuple[str, float], ...]) -> float:
    rng = np.random.default_rng(0)
    return packers.behind(packers.waiting, [_plain_sample(dict(shifts), rng) for _ in range(400)])


def _checked_run(seed: int) -> list[tuple[dict, float, float]]:
    with _stressed(packers.waiting, _home(seed), seed) as run:
        breaks = run.summary["breaks"]
    return [(own["shifts"], own["behind"], _true_loss(tuple(own["shifts"].items()))) for own in breaks]


def truth() -> dict[str, Any]:
    """The breaks of 50 runs, beside a plain harness on 400 new samples each."""
    runs = on_both_cores(_checked_run, _SEEDS)
    found = [own for run in runs for own in run]
    alone = Counter(
        name
        for run in runs
        for name in {*(name for shifts, *_ in run if len(shifts) == 1 for name in shifts)}
    )
    return {
        "breaks": len(found),
        "with the harness's sign": sum(true > 0 for *_, true in found),
        "the others": [[shifts, round(true, 5)] for shifts, _, true in found if true <= 0],
        "median of the reported loss over the harness's": float(
            np.median([own / true for _, own, true in found if true])
        ),
        "runs with a break in": dict(alone.most_common()),
        "least break in items": dict(
            Counter(shifts["items"] for shifts, *_ in found if list(shifts) == ["items"])
        ),
    }


def _alarms(seed: int) -> tuple[bool, bool]:
    one, other = (
        {name: functools.partial(packers.jittery, own=own)} for own, name in enumerate(("one", "other"))
    )
    with (
        _stressed(packers.best_fit_rule, _home(seed, 400), seed) as rule,
        _stressed(one, _home(seed, 400), seed, against=other) as seeds,
    ):
        return bool(rule.summary["breaks"]), bool(seeds.summary["breaks"])


def false_alarms() -> dict[str, str]:
    """Runs on two solvers that are really the same, and how many report any break."""
    counts = np.sum(on_both_cores(_alarms, _SEEDS), axis=0).tolist()
    names = ("best fit as a rule, against BF", "two seeds of one stochastic rule")
    return {name: f"{count} of {len(_SEEDS)}" for name, count in zip(names, counts, strict=True)}


def _beside_grid(seed: int) -> dict[int, tuple[float, int, int, int, list[int]]]:
    """For each grid: our share of its calls, the sides broken in both and in one, and our lag in rungs."""
    given = packers.weibull(20, 1000, np.random.default_rng(seed))
    with _stressed(packers.waiting, given, seed, stress={"combinations": 0}) as run:
        summary = run.summary
    home = Home(
        problem_named("binpacking", "binpacking"), [tuple(own.values()) for own in given], [""] * 20, False
    )
    lost = summary["left_out"]["invalid"] | summary["left_out"]["limit"]
    valid = {
        name: own._replace(values=[value for value in own.values if value not in lost.get(name, ())])
        for name, own in home.shifts.items()
    }
    ladders, ours, losses = ladders_of(valid), {}, {}
    for side, ladder in enumerate(ladders):
        for rung in range(len(ladder.values)):
            drawn = filter(
                None, (home.sample(ladder.point(rung), 1000 * seed + row) for row in range(2 * max(_GRIDS)))
            )
            pairs = zip(drawn, range(max(_GRIDS)), strict=False)
            losses[side, rung] = [
                packers.waiting(*own).max() - packers.best_fit(*own).max() for own, _ in pairs
            ]
            if any(own["shifts"] == dict(ladder.point(rung)) for own in summary["breaks"]):
                ours[side] = rung
    result = {}
    for size in _GRIDS:
        theirs: dict[int, int] = {}
        for (side, rung), own in losses.items():
            limit = stats.t.isf(0.01 / len(losses), size - 1) * np.std(own[:size], ddof=1) / np.sqrt(size)
            if np.mean(own[:size]) > limit:
                theirs.setdefault(side, rung)
        both = ours.keys() & theirs.keys()
        lags = [ours[side] - theirs[side] for side in both]
        result[size] = (
            summary["calls"] / (size * len(losses)),
            len(both),
            len(ours) - len(both),
            len(theirs) - len(both),
            lags,
        )
    return result


def beside_grid() -> dict[str, Any]:
    """An even grid tries the same values, with t-tests and Bonferroni's correction at the same risk."""
    runs, result = on_both_cores(_beside_grid, _SEEDS[:6]), {}
    for size in _GRIDS:
        share, both, ours, theirs, lags = zip(*(run[size] for run in runs), strict=True)
        result[f"{size} samples a point"] = {
            "our calls over the grid's": float(np.mean(share)),
            "breaks of both, ours alone, the grid's alone": [sum(both), sum(ours), sum(theirs)],
            "rungs by which ours lie further out": float(np.mean(np.concatenate(lags))),
        }
    return result


def _rule(values: np.ndarray) -> Callable[..., np.ndarray]:
    tight, gap, loosest, patience = values.tolist()
    return lambda sizes, capacity: packers.pack(sizes, capacity, tight, gap, loosest > 0.5, patience, True)


def _tuned(instances: list[dict], seed: int) -> Callable[..., np.ndarray]:
    """The four numbers of a rule, by 240 evaluations of differential evolution."""
    usual = np.array([packers.best_fit(**own).max() + 1 for own in instances])

    def loss(values: np.ndarray) -> float:
        return float(np.mean([_rule(values)(**own).max() + 1 for own in instances] / usual))

    bounds = [(0, 0.5), (0, 1), (0, 1), (0, 4)]
    return _rule(
        optimize.differential_evolution(loss, bounds, maxiter=11, popsize=5, tol=0, polish=False, seed=seed).x
    )


def _random_packing(rng: np.random.Generator) -> dict:
    capacity = int(rng.choice([100, 150, 500, 1000]))
    low, high = np.sort(rng.integers(1, capacity + 1, 2))
    return {"sizes": rng.integers(low, high + 1, rng.choice([100, 300, 1000])), "capacity": capacity}


def _unseen(rng: np.random.Generator) -> list[list[dict]]:
    """Ten instances of each of 24 distributions that no shift was made from."""
    shapes = [
        lambda count: rng.uniform(20 / 150, 100 / 150, count),
        lambda count: rng.normal(0.33, 0.08, count),
        lambda count: rng.lognormal(-1.6, 0.6, count),
        lambda count: rng.exponential(0.2, count),
        lambda count: rng.normal(rng.choice([0.2, 0.6], count), 0.05),
        lambda count: rng.choice(rng.uniform(0.1, 0.7, 8), count, p=rng.dirichlet(np.ones(8))),
    ]
    return [
        [
            {"sizes": np.rint(capacity * shape(count)).clip(1, capacity).astype(int), "capacity": capacity}
            for _ in range(10)
        ]
        for shape in shapes
        for count in (150, 2000)
        for capacity in (120, 800)
    ]


def _trained(seed: int) -> dict[str, tuple[float, float, float]]:
    rng, count = np.random.default_rng(seed), 100
    home = packers.weibull(count, 1000, rng)
    rules = {"at home": _tuned(home, seed)}
    with _stressed({"tuned": rules["at home"]}, home, seed) as run:
        samples = (
            run.table("instances").groupby("set").head(20).sample(count, random_state=seed, replace=False)
        )
    stored = [{"sizes": np.array(row.sizes), "capacity": row.capacity} for row in samples.itertuples()]
    rules["on the samples"] = _tuned(stored, seed)
    rules["on random instances"] = _tuned([_random_packing(rng) for _ in range(count)], seed)
    unseen, fresh, result = _unseen(rng), packers.weibull(40, 1000, rng), {}
    for name, rule in rules.items():
        losses = [packers.behind(rule, instances) for instances in unseen]
        result[name] = 100 * packers.behind(rule, fresh), 100 * float(np.mean(losses)), 100 * max(losses)
    return result


def training() -> dict[str, Any]:
    """% more bins than best fit, of a rule that is tuned on 100 instances. Means of ten seeds."""
    runs, titles = on_both_cores(_trained, _SEEDS[:10]), ("at home", "unseen, mean", "unseen, worst")
    figures = {name: np.array([run[name] for run in runs]) for name in runs[0]}
    result: dict[str, Any] = {
        f"tuned {name}": dict(zip(titles, own.mean(axis=0).tolist(), strict=True))
        for name, own in figures.items()
    }
    for other in ("at home", "on random instances"):
        gains = figures["on the samples"][:, 1] - figures[other][:, 1]
        interval = stats.ttest_1samp(gains, 0).confidence_interval()
        result[f"unseen, the samples less tuned {other}"] = [
            round(float(own), 3) for own in (gains.mean(), *interval)
        ]
    return result
