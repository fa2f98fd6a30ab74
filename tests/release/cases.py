"""The runs that a user makes, under a release and under today's code. They use only what was released.

The working directory is a copy of `user/`, in which `runs/NAME` is the release's folder of each run.
"""

import functools
import importlib
import shlex
from collections.abc import Callable
from dataclasses import dataclass

import knapscape

QUIET = ("ray=serial", "tracking=none")


@dataclass(frozen=True)
class Case:
    line: str
    """The command and its words."""
    objects: Callable[[], dict] = dict
    """Makes the objects that are handed in."""
    stop_after: int | None = None
    """If given, the release makes the run a second time, and is stopped after this many tasks."""
    is_queued: bool = False
    """Whether the release submits it a second time, as a job that never starts."""

    @property
    def is_left_unfinished(self):
        return self.is_queued or self.stop_after is not None

    def run(self, out, *more):
        command, *words = *shlex.split(self.line), *more
        options = {"files": words.pop(0)} if command == "sweep" and "=" not in words[0] else {}
        return getattr(knapscape, command)(*words, *QUIET, f"out={out}", **options, **self.objects())


def _solver_objects():
    theirs, packing = importlib.import_module("theirs"), importlib.import_module("packing")

    def starting_at(first, profits, weights, capacity):
        return packing.pack(profits, weights, capacity, [*range(first, len(profits)), *range(first)])

    return {
        "portfolio": {"MaP": "MaP", "plain": theirs.backward, "fifth": functools.partial(starting_at, 5)},
        "features": ["mean", theirs.heavy_share],
    }


def _problem_objects():
    partition = importlib.import_module("partition")
    return {"problem": partition.Minimal(), "portfolio": [partition.greedy, lambda numbers: numbers.min()]}


def _technique_objects():
    theirs, handling = importlib.import_module("theirs"), importlib.import_module("handling")
    return {
        "strategies": {"QP": "QP", "mine": handling.Doubling(), "repairing": handling.dropping},
        "references": [theirs.backward],
    }


_SEARCH = "search.generations=60 search.repeats=2"
_LEARNING = (
    "search.generations=30 search.repeats=2 meta.generations=4 meta.population=5 meta.finalist_passes=2"
)
_BENCHMARK = "benchmark.items=120 benchmark.correlations=[-0.7,0.4] benchmark.capacity_ratios=[0.05,0.3,0.6]"
_SWEEP = f"{_BENCHMARK} benchmark.seeds=2 ea.runs=2 ea.budget=3000 ea.shared_seeds=true"
_DESCRIPTORS = ("network", "random", "features", "scaled", "pca", "pca6", "pca4", "performance")

# The knapsack alone: every method with every descriptor, and the papers' reproduction.
_FIRST = {
    "defaults": Case("generate search.repeats=1"),
    **{
        f"{method}-{descriptor}": Case(f"generate {_SEARCH} method={method} descriptor={descriptor} seed=3")
        for method in ("paper", "improved")
        for descriptor in _DESCRIPTORS
    },
    "improved-pca": Case(f"generate {_SEARCH} method=improved descriptor=pca seed=3", stop_after=2),
    "evolved-capacity": Case(
        f"generate {_SEARCH} knapsack.capacity=evolved knapsack.items=21 search.population=7"
    ),
    "fixed-capacity": Case(
        f"generate {_SEARCH} knapsack.capacity=fixed knapsack.fixed_capacity=5000 search.k=5"
    ),
    "large-values": Case(
        f"generate {_SEARCH} knapsack.max_value=100000 search.min_gap=50 portfolio=[MPW,Def]"
    ),
    "plain-solver": Case(
        f"generate {_SEARCH} portfolio=[MiW,theirs.backward,theirs.nearly_richest]", stop_after=1
    ),
    "fractional-solver": Case(f"generate {_SEARCH} portfolio=[MiW,theirs.fractional]", stop_after=1),
    "numba-solver": Case(f"generate {_SEARCH} portfolio=[theirs.compiled,MiW] descriptor=performance"),
    "stochastic-solver": Case(
        "generate search.generations=8 search.repeats=3 search.solver_runs=2 "
        "portfolio=[Def,MaP,theirs.shuffled]",
        stop_after=2,
    ),
    "techniques": Case(
        "generate preset=techniques portfolio=[LP,FR] search.generations=8 search.repeats=1 "
        "search.solver_runs=2 ea.budget=100 knapsack.capacity_ratio=0.2"
    ),
    "evolve-paper": Case(f"evolve {_LEARNING} method=paper meta.repetitions=2", stop_after=23),
    "evolve-improved": Case(f"evolve {_LEARNING} seed=5"),
    "evolve-pairs": Case(f"evolve {_LEARNING} meta.objective=pair_cells descriptor.layers=[5,3,3]"),
    "learned-descriptor": Case(f"generate {_SEARCH} descriptor.path=runs/evolve-improved"),
    "fitted-pca": Case(f"generate {_SEARCH} descriptor=pca4 descriptor.instances=runs/paper-features"),
    "sweep": Case(f"sweep {_SWEEP} strategies=[LP,QP,FR,BO,RS,LA,auto]"),
    "sweep-fitted": Case(f"sweep {_SWEEP} ea=fitted ea.shared_seeds=false benchmark=test seed=2"),
    "sweep-files": Case(
        "sweep instances ea.runs=3 ea.budget=300000 strategies=[QP,BO,auto] ea.shared_seeds=true",
        stop_after=1,
    ),
    "train": Case("train runs/sweep"),
    "sweep-trees": Case(f"sweep {_SWEEP} strategies=[trees,QP] policy=runs/train"),
    "reproduce": Case(
        f"reproduce preset=quick {_BENCHMARK} ea.runs=2 ea.budget=1000 search.generations=20 "
        "meta.generations=2 meta.population=4 meta.finalists=1",
        stop_after=36,
    ),
}

_SHORT = "search.generations=10 search.repeats=2"
_SMALL = f"{_SHORT} knapsack.items=12"
_BINS = f"problem=binpacking binpacking.items=12 {_SHORT}"
_CITIES = f"problem=tsp tsp.cities=8 {_SHORT}"
_BRIEF_LEARNING = "meta.generations=2 meta.population=4 meta.finalists=1 meta.finalist_passes=1"
_FEW_KNAPSACKS = "benchmark.items=20 benchmark.capacity_ratios=[0.2,0.5] benchmark.seeds=2 ea.runs=2"
_SHORT_BENCHMARK = f"{_FEW_KNAPSACKS} benchmark.correlations=[0.4] ea.budget=100"
_SHORT_SWEEP = f"{_SHORT_BENCHMARK} ea.shared_seeds=true"

# What the second release added, and each command again.
_SECOND = {
    "defaults": Case(f"generate {_SHORT}", stop_after=1),
    "paper-pca": Case(f"generate {_SHORT} method=paper descriptor=pca"),
    "spread": Case(f"generate {_SMALL} method=spread portfolio=[MaP,MPW,optimum]"),
    "dominated": Case(f"generate {_SMALL} method=dominated features=[correlation,std,theirs.heavy_share]"),
    "plain-solver": Case(
        f"generate {_SMALL} portfolio=[Def,theirs.lightest_first,theirs.nearly_richest]", stop_after=1
    ),
    "numba-solver": Case(f"generate {_SMALL} portfolio=[MiW,theirs.compiled]", stop_after=1),
    "stochastic-solver": Case(
        f"generate {_SMALL} search.solver_runs=2 search.confirmation_runs=10 portfolio=[MaP,theirs.shuffled]",
        stop_after=1,
    ),
    "timed-solver": Case(
        "generate search.generations=3 search.repeats=1 search.timing_runs=2 knapsack.items=12 "
        "measure=seconds portfolio=[theirs.backward,theirs.dawdling]",
        stop_after=5,
    ),
    "program": Case(
        "generate search.generations=3 search.repeats=1 knapsack.items=12 portfolio=[MiW,mine] "
        "'solver.commands.mine=sh solve.sh {instance}'",
        stop_after=5,
    ),
    "solver-objects": Case(f"generate {_SMALL}", _solver_objects, stop_after=1),
    "failing-solver": Case(
        f"generate {_SMALL} portfolio=[MiW,theirs.fragile] solver.on_failure=lose solver.timeout=60",
        stop_after=5,
    ),
    "impossible-scores": Case(
        f"generate {_SMALL} portfolio=[MiW,theirs.boastful] solver.on_failure=lose", stop_after=1
    ),
    "edited-solver": Case(f"generate {_SMALL} portfolio=[MiW,edited.first_item]", stop_after=1),
    "evolve": Case(f"evolve {_SMALL} {_BRIEF_LEARNING}", stop_after=5),
    "learned-descriptor": Case(f"generate {_SMALL} descriptor.path=runs/evolve"),
    "bins": Case(f"generate {_BINS}"),
    "packing-rule": Case(f"generate {_BINS} portfolio=[BF,rules.priority,rules.two_at_a_time]", stop_after=1),
    "evolve-bins": Case(f"evolve {_BINS} {_BRIEF_LEARNING} binpacking.score=bins portfolio=[FF,BFD,NF]"),
    "tours": Case(
        f"generate {_CITIES} portfolio=[NN,TwoOpt,rules.by_angle,rules.nearest_first]", stop_after=1
    ),
    "tour-rule": Case(f"generate {_CITIES} portfolio=[NN,rules.select_next_node]", stop_after=1),
    "own-problem": Case(f"generate {_SHORT} problem=partition.Partition", stop_after=1),
    "own-objects": Case(f"evolve {_SHORT} {_BRIEF_LEARNING}", _problem_objects, stop_after=5),
    "own-descriptor": Case(
        f"generate {_SHORT} descriptor.path=runs/own-objects/descriptor.json", _problem_objects
    ),
    "worst": Case(f"worst theirs.lightest_first {_SHORT} knapsack.items=6", stop_after=2),
    "worst-failing": Case(f"worst theirs.fragile {_SHORT} knapsack.items=6 against=MPW"),
    "worst-stochastic": Case(
        f"worst theirs.shuffled {_SHORT} knapsack.items=6 search.confirmation_runs=5", stop_after=2
    ),
    "worst-cost": Case(f"worst theirs.skipped_items {_SHORT} knapsack.items=6 against=none"),
    "worst-bins": Case(f"worst FF {_BINS}", stop_after=2),
    "worst-tour-rule": Case(f"worst rules.select_next_node {_CITIES}", stop_after=2),
    "worst-own": Case(f"worst partition.greedy {_SHORT} problem=partition.Partition", stop_after=2),
    "sweep": Case(f"sweep {_SHORT_SWEEP} strategies=[LP,QP,FR,BO,SR,EPS,repair,auto]"),
    "sweep-technique": Case(
        f"sweep {_SHORT_SWEEP} references=[MPW,theirs.shuffled] "
        "strategies=[FR,handling.rising,handling.counting,handling.Doubling,handling.prepared]",
        stop_after=1,
    ),
    "sweep-objects": Case(f"sweep {_SHORT_SWEEP}", _technique_objects, stop_after=1),
    "sweep-queued": Case(f"sweep {_SHORT_SWEEP} seed=1", _technique_objects, is_queued=True),
    "sweep-several": Case(f"sweep {_FEW_KNAPSACKS} benchmark.constraints=3 ea.budget=300000", stop_after=1),
    "sweep-files": Case(
        "sweep several ea.runs=2 ea.budget=100 strategies=[QP,auto,handling.dropping] ea.shared_seeds=true"
    ),
    "train": Case("train runs/sweep-several", stop_after=0),
    "sweep-trees": Case(f"sweep {_SHORT_SWEEP} strategies=[trees,QP] policy=runs/train"),
    "reproduce": Case(f"reproduce preset=quick {_SHORT_BENCHMARK} {_SHORT} {_BRIEF_LEARNING}", stop_after=21),
}

CASES = {"8927e9a": _FIRST, "4926b82": _SECOND}
"""For each release's commit, its runs by name. A run may use those before it."""
