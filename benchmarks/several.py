"""What the strategies reach with several constraints, and whether switching between them helps."""

import tempfile
from itertools import product
from pathlib import Path
from typing import Any

import knapscape
from benchmarks.diversity import SEED
from knapscape.commands.sweep.contest import duel
from knapscape.commands.sweep.ranks import Ranks
from knapscape.constraints.parameters import TECHNIQUES

SIZES = ((5, 100), (10, 250), (30, 500))
BLACK_BOX = [*TECHNIQUES, "RS", "LA", "SR", "EPS", "auto"]
_KEYS = {"tracking": "none", "seed": SEED}


def gaps(orlib: str | None) -> dict[str, Any]:
    """Mean % gaps to the linear bound: on the mknapcb files in `orlib`, and on new instances."""
    files, result = sorted(Path(orlib).glob("mknapcb*")) if orlib else [], {}
    with tempfile.TemporaryDirectory() as folder:
        for budget, strategies in ((10**5, [*BLACK_BOX, "repair"]), (10**6, ["auto"])) if files else ():
            ea = {"budget": budget, "runs": 5 if budget == 10**5 else 1, "shared_seeds": True}
            run = knapscape.sweep(
                files=files, strategies=strategies, ea=ea, out=f"{folder}/{budget}", **_KEYS
            )
            table = run.table("ranks").query(f"budget == {budget}")
            by_file = 100 * table.groupby(["strategy", table["instance"].str.split("_").str[0]])["gap"].mean()
            blind = Ranks(run, [name for name in strategies if name != "repair"])
            result[f"files, {budget:,} evaluations"] = {
                name: by_file[name].to_dict()
                | {
                    "all": float(by_file[name].mean()),
                    "feasible": float(table.query("strategy == @name")["success"].mean()),
                }
                | ({"rank": blind.mean_rank(budget, name).value} if name in blind.strategies else {})
                for name in strategies
            }
        for constraints, items in product((5, 10, 30), (100, 250, 500)):
            run = _sweep(folder, "test", constraints, items, ["LP", "QP", "auto"], ea={"shared_seeds": True})
            result[f"{constraints} x {items}"] = {
                name: f"{100 * each['gap']:.2f}, rank {each['mean_rank']:.2f}, feasible {each['success']:g}"
                for name, each in run.summary["ranks"]["100000"].items()
            }
    return result


def switching() -> dict[str, Any]:
    """Trees are trained on 90 instances of a size, and tested on 30 others without shared seeds."""
    result = {}
    with tempfile.TemporaryDirectory() as folder:
        for constraints, items in SIZES:
            examples = _sweep(folder, "train", constraints, items, list(TECHNIQUES))
            policy = knapscape.train(examples, out=f"{examples.path}-trees", **_KEYS)
            strategies = [*TECHNIQUES, "RS", "LA", "trees", "auto"]
            run = _sweep(
                folder, "test", constraints, items, strategies, policy=policy.path, ea={"shared_seeds": False}
            )
            ranks, gap = Ranks(run, strategies[:-1]), run.summary["ranks"]
            for budget in (1000, 10_000, 100_000):
                # The technique to beat is chosen on the training instances, as the trees are.
                best = min(
                    TECHNIQUES, key=lambda name: examples.summary["ranks"][str(budget)][name]["mean_rank"]
                )
                duels = [duel(ranks, budget, *pair) for pair in product(("LA", "trees"), (best, "RS"))]
                result[f"{constraints} x {items}, {budget:,} evaluations"] = {
                    "mean rank": ", ".join(
                        f"{name} {ranks.mean_rank(budget, name).point}" for name in ranks.strategies
                    ),
                    "gap": ", ".join(
                        f"{name} {100 * (each['gap'] or float('nan')):.2f}"
                        for name, each in gap[str(budget)].items()
                    ),
                    **{
                        f"{d.first} against {d.second}": f"{d.wins} to {d.losses}, p {d.p_value:.2g}"
                        for d in duels
                    },
                }
    return result


def _sweep(
    folder: str, name: str, constraints: int, items: int, strategies: list[str], **keys: Any
) -> knapscape.Run:
    benchmark = {
        "name": name,
        "seeds": 30 if name == "train" else 10,
        "constraints": constraints,
        "items": items,
    }
    out = f"{folder}/{name}-{constraints}-{items}"
    return knapscape.sweep(benchmark=benchmark, strategies=strategies, out=out, **_KEYS, **keys)
