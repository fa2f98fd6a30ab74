"""Run the benchmarks, and print their figures as YAML."""

import argparse
from collections.abc import Callable
from typing import Any

import yaml

from benchmarks import (
    commands,
    comparison,
    costly,
    diversity,
    ea,
    ea_parts,
    first_minutes,
    hard_sets,
    learning,
    minutes,
    near,
    own_problem,
    passes,
    problems,
    release,
    search,
    search_parts,
    several,
    stress,
    techniques,
    verdicts,
    workers,
    worst,
)
from benchmarks.tools import peer_environment
from knapscape.folders.provenance import provenance

PARTS: dict[str, Callable[[argparse.Namespace], Any]] = {
    "two-workers": lambda args: workers.measure(2 * args.rounds),
    "costly-busy": lambda args: costly.busy_workers(),
    "costly-call": lambda args: costly.cost_of_a_call(),
    "costly-speedup": lambda args: costly.two_workers(args.rounds),
    "coordinators": lambda args: costly.coordinators(),
    "large-sweep": lambda args: costly.large_sweep(),
    "large-compare": lambda args: costly.large_comparison(),
    **{f"minutes-{name}": lambda args, name=name: minutes.measure(name) for name in minutes.CASES},
    "search": lambda args: search.beside_peers(peer_environment(args.peer_python), args.rounds),
    "passes": lambda args: passes.beside_digneapy(peer_environment(args.peer_python), args.rounds),
    "rules": lambda args: passes.own_rules(args.rounds),
    "search-growth": lambda args: search.growth(args.rounds),
    "search-parts": lambda args: search_parts.measure(),
    "diversity": lambda args: diversity.compare(),
    "diversity-own": lambda args: diversity.on_own_problem(),
    "spread-growth": lambda args: diversity.growth(args.rounds),
    "learning": lambda args: learning.measure("knapsack"),
    "learning-binpacking": lambda args: learning.measure("binpacking"),
    "learning-tsp": lambda args: learning.measure("tsp"),
    "problems-growth": lambda args: problems.growth(),
    "problems-wins": lambda args: problems.wins(),
    "worst": lambda args: worst.severities(),
    **{f"limit-{name}": lambda args, name=name: worst.limits(name) for name in worst.LIMITS},
    "worst-bugs": lambda args: worst.bugs(),
    "worst-nodes": lambda args: worst.nodes(),
    "worst-seconds": lambda args: worst.seconds(),
    "evaluator": lambda args: comparison.evaluator(args.rounds),
    "compare-busy": lambda args: comparison.busy_workers(),
    "compare-growth": lambda args: comparison.growth(),
    "compare-same": lambda args: comparison.false_alarms(),
    "stress-truth": lambda args: stress.truth(),
    "stress-same": lambda args: stress.false_alarms(),
    "stress-grid": lambda args: stress.beside_grid(),
    "stress-training": lambda args: stress.training(),
    "near-like": lambda args: near.likeness(),
    "near-gaps": lambda args: near.gaps(),
    "near-selectors": lambda args: near.selectors(),
    "hard-work": lambda args: hard_sets.work(),
    "hard-band": lambda args: hard_sets.band(),
    "verdicts": lambda args: verdicts.measure(),
    "plugin": lambda args: search.plugin_cost(args.rounds),
    "release": lambda args: release.measure(4 * args.rounds),
    "own-problem": lambda args: own_problem.measure(peer_environment(args.peer_python), args.rounds),
    "ea": lambda args: ea.measure(peer_environment(args.peer_python), 2 * args.rounds),
    "techniques": lambda args: techniques.beside_deap(peer_environment(args.peer_python), 2 * args.rounds),
    "constraints-growth": lambda args: techniques.growth(args.rounds),
    "several": lambda args: several.gaps(args.orlib),
    "switching": lambda args: several.switching(),
    "ea-parts": lambda args: ea_parts.measure(),
    "first-minutes": lambda args: first_minutes.measure(3 * args.rounds),
    "start-up": lambda args: commands.start_up(args.rounds),
    "growth": lambda args: commands.growth(),
    "inspect": lambda args: commands.inspection(),
    "full-size": lambda args: commands.full_size(),
}


def _rounded(figures: Any) -> Any:
    if isinstance(figures, dict):
        return {name: _rounded(value) for name, value in figures.items()}
    return float(f"{figures:.4g}") if isinstance(figures, float) else figures


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=3, help="interleaved rounds; twice as many if noisy")
    parser.add_argument("--peer-python", default="python3.12", help="a Python 3.12, which digneapy needs")
    parser.add_argument("--orlib", help="a folder with OR-Library's mknapcb files, for the part `several`")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"unknown part {', '.join(sorted(unknown))}")
    print(yaml.safe_dump({"machine": provenance()}, sort_keys=False), flush=True)
    for name in args.parts or PARTS:
        print(yaml.safe_dump({name: _rounded(PARTS[name](args))}, sort_keys=False), flush=True)


if __name__ == "__main__":
    main()
