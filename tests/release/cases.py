"""A user's programs, which the release and today's code both run. They use only what was released.

As a script, under the release, this records their results in the working directory.
"""

import inspect
import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pipeline

QUIET = ("ray=serial", "tracking=none")
SEARCH = "search.generations=60 search.repeats=2"
LEARNING = (
    "search.generations=30 search.repeats=2 meta.generations=4 meta.population=5 meta.finalist_passes=2"
)
BENCHMARK = "benchmark.items=120 benchmark.correlations=[-0.7,0.4] benchmark.capacity_ratios=[0.05,0.3,0.6]"
SWEEP = f"{BENCHMARK} benchmark.seeds=2 ea.runs=2 ea.budget=3000"
DESCRIPTORS = ("network", "random", "features", "scaled", "pca", "pca6", "pca4", "performance")
TINY_REPRODUCTION = (
    f"preset=quick {BENCHMARK} ea.runs=2 ea.budget=1000 search.generations=20 "
    "meta.generations=2 meta.population=4 meta.finalists=1"
)

# Each run's name, and its command line. `{name}` is the folder that the release made for an earlier one.
RUNS = {
    "defaults": "generate search.repeats=1",
    **{
        f"{method}-{descriptor}": f"generate {SEARCH} method={method} descriptor={descriptor} seed=3"
        for method in ("paper", "improved")
        for descriptor in DESCRIPTORS
    },
    "evolved-capacity": f"generate {SEARCH} knapsack.capacity=evolved knapsack.items=21 search.population=7",
    "fixed-capacity": f"generate {SEARCH} knapsack.capacity=fixed knapsack.fixed_capacity=5000 search.k=5",
    "large-values": f"generate {SEARCH} knapsack.max_value=100000 search.min_gap=50 portfolio=[MPW,Def]",
    "plain-solver": f"generate {SEARCH} portfolio=[MaP,theirs.backward,theirs.fraction]",
    "numba-solver": f"generate {SEARCH} portfolio=[theirs.compiled,MiW] descriptor=performance",
    "stochastic-solver": "generate search.generations=8 search.repeats=3 search.solver_runs=2 "
    "portfolio=[Def,MaP,theirs.shuffled]",
    "techniques": "generate preset=techniques portfolio=[LP,FR] search.generations=8 search.repeats=1 "
    "search.solver_runs=2 ea.budget=100 knapsack.capacity_ratio=0.2",
    "evolve-paper": f"evolve {LEARNING} method=paper meta.repetitions=2",
    "evolve-improved": f"evolve {LEARNING} seed=5",
    "evolve-pairs": f"evolve {LEARNING} meta.objective=pair_cells descriptor.layers=[5,3,3]",
    "learned-descriptor": f"generate {SEARCH} descriptor.path={{evolve-improved}}",
    "fitted-pca": f"generate {SEARCH} descriptor=pca4 descriptor.instances={{paper-features}}",
    "sweep": f"sweep {SWEEP} strategies=[LP,QP,FR,BO,RS,LA,auto]",
    "sweep-fitted": f"sweep {SWEEP} ea=fitted ea.shared_seeds=false benchmark=test seed=2",
    "sweep-files": "sweep instances ea.runs=3 ea.budget=300000 strategies=[QP,BO,auto]",
    "train": "train {sweep}",
    "sweep-trees": f"sweep {SWEEP} strategies=[trees,QP] policy={{train}}",
    "reproduce": f"reproduce {TINY_REPRODUCTION}",
}

# The runs that the release also makes a second time and stops, each after this many tasks.
INTERRUPTED = {
    "improved-pca": 2,
    "plain-solver": 1,
    "stochastic-solver": 2,
    "evolve-paper": 23,
    "sweep-files": 1,
    "reproduce": 30,
}

FILES = {
    "packing.py": """
def pack(profits, weights, capacity, order):
    total = 0
    for item in order:
        if weights[item] <= capacity:
            capacity, total = capacity - weights[item], total + profits[item]
    return total
""",
    "theirs.py": """
import numba
import numpy as np
from packing import pack

_pack = numba.njit(pack)

def backward(profits, weights, capacity):
    return pack(profits, weights, capacity, range(len(profits) - 1, -1, -1))

def fraction(profits, weights, capacity):
    return 0.79 * profits.sum()

def shuffled(profits, weights, capacity, seed):
    return pack(profits, weights, capacity, np.random.default_rng(seed).permutation(len(profits)))

@numba.njit
def compiled(profits, weights, capacity):
    return _pack(profits, weights, capacity, np.arange(len(profits))[::-1])
""",
    "instances/plain.txt": "4 10\n6 4\n5 3\n9 5\n2 2\n",
    "instances/decimals.kp": "3 2.5\n1.25 1.5\n2.5 1\n3 2.25\n",
    "instances/items.csv": "Value;Weight;Capacity\n7;3;9\n4;4;\n8;6;\n",
    "instances/wide.csv": "name,capacity,p_0,p_1,w_0,w_1\na,5,3,4,2,4\nb,6,9,1,5,2\n",
}


def run(name, out, released):
    """Make the run `name` in the folder `out`, from the working directory `released`."""
    folders = {each: released / "runs" / each for each in RUNS}
    command, *words = (word.format_map(folders) for word in RUNS[name].split())
    options = {"files": words.pop(0)} if words[0] == "instances" else {}
    return getattr(pipeline, command)(*words, *QUIET, f"out={out}", **options)


def answers(released):
    """What the commands that make no run say, and what the interface offers."""

    def parameters(function):
        return [[each.name, each.kind.name, repr(each.default)] for each in function.parameters.values()]

    def printed(*words):
        command = [sys.executable, "-m", "pipeline.cli.main", *words]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    runs = [released / "runs" / name for name in ("defaults", "paper-pca")]
    names = [name for name in pipeline.__all__ if not name.endswith("Error")]
    commands = [
        line.split()[0] for line in printed("--help").split("commands:\n")[1].split("\n\n")[0].split("\n")
    ]
    found = {
        "inspect": list(pipeline.inspect("instances", portfolio=["MPW", "theirs.backward"]).records()),
        "coverage": pipeline.coverage(*runs, "instances"),
        "parameters": {name: parameters(inspect.signature(getattr(pipeline, name))) for name in names},
        "help": {command: printed(command, "--help") for command in commands},
    }
    return json.loads(json.dumps(found))


def _interrupt(name, tasks, released):
    """Press Ctrl-C as the result after `tasks` arrives."""
    from pipeline.runtime.journal import Journal

    add, allowed = Journal.add, iter(range(tasks))

    def add_or_stop(journal, outcome):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        add(journal, outcome)

    Journal.add = add_or_stop
    with suppress(KeyboardInterrupt):
        run(name, released / "interrupted" / name, released)
    Journal.add = add


def _record(released):
    from pipeline.reports import build

    build.report = lambda run: None  # Pages may change, and drawing them would take most of the time.
    (released / "instances").mkdir()
    for name, text in FILES.items():
        (released / name).write_text(text)
    for name in RUNS:
        run(name, released / "runs" / name, released)
    for name, tasks in INTERRUPTED.items():
        _interrupt(name, tasks, released)
    (released / "answers.json").write_text(json.dumps(answers(released) | {"source": pipeline.__file__}))


if __name__ == "__main__":
    _record(Path.cwd())
