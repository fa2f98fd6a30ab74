"""A user's programs that work on stored runs and files. They follow the manual of their release.

Each gets a new folder, `out`, and `command`, which runs a command line and returns what it printed. Each
asserts what the manual promises it, and returns the answers that it got, as data for JSON.
"""

import json
from pathlib import Path

import pandas as pd
import pytest

import knapscape
from tests.release.cases import CASES, QUIET

TWO_ITEMS = {"profits": [2, 3], "weights": [1, 2], "capacity": 2}


def inspect_files(out, command):
    inspection = knapscape.inspect("instances", portfolio=["MPW", "theirs.backward"])
    assert len(inspection.table) == inspection.distinct == 5
    records = list(inspection.records())
    assert json.loads(command("inspect instances --json --portfolio MPW,theirs.backward")) == records
    return records


def measure_coverage(out, command):
    return knapscape.coverage("runs/defaults", "runs/paper-pca", "instances")


def read_files(out, command):
    [decimals] = knapscape.read_instances("instances/decimals.kp")
    assert isinstance(decimals, knapscape.Instance) and decimals.decimals == 2
    assert decimals.profits.tolist() == [125, 250, 300] and decimals.capacity == 250
    [swapped] = knapscape.read_instances("instances/plain.txt", columns="weight-profit")
    assert swapped.weights.tolist() == [6, 5, 9, 2]
    [several] = knapscape.read_instances("several/items.csv")
    assert several.weights.tolist() == [[4, 2, 3, 1], [2, 3, 1, 2]] and several.capacity.tolist() == [7, 5]
    return {"name": decimals.name}


def inspect_other_problems(out, command):
    def first_record(words):
        return json.loads(command(f"inspect {words} --json"))[0]

    records = [
        first_record("packings --problem binpacking --portfolio BF,FFD,rules.priority"),
        first_record("tours --problem tsp --portfolio NN,rules.by_angle"),
        first_record("several/items.csv"),
    ]
    assert [record["optimum"] for record in records] == [3, 191, 15]
    names = "worst-bins", "worst-tour-rule", "own-problem"
    return records + [first_record(f"runs/{name} --no-optimum") for name in names]


def measure_other_problems(out, command):
    return [
        json.loads(command("coverage runs/bins runs/packing-rule --json")),
        json.loads(command("coverage runs/tours runs/tour-rule --pool --json")),
        knapscape.coverage("runs/own-objects", features=["mean"]),
        knapscape.coverage("runs/worst", "instances", knapsack={"items": 6}),
    ]


def score_solvers(out, command):
    assert knapscape.score("MPW", TWO_ITEMS) == 2
    assert knapscape.score(lambda profits, weights, capacity: [0, 1], TWO_ITEMS, timeout=60) == 3
    assert knapscape.score("sh solve.sh {instance}", TWO_ITEMS) == 2
    assert knapscape.score("FF", {"sizes": [4, 4, 6, 6], "capacity": 10}, problem="binpacking") == 3
    assert knapscape.score("partition.greedy", {"numbers": [5, 4, 3]}, problem="partition.Partition") == 2
    with pytest.raises(knapscape.InputError, match="infeasible"):
        knapscape.score("theirs.fragile", TWO_ITEMS)
    # This is the test that `worst` prints.
    example = knapscape.Run.open("runs/worst").summary["examples"][0]["instance"]
    assert knapscape.score("theirs.lightest_first", example) < knapscape.score("optimum", example)
    return knapscape.score("theirs.shuffled", TWO_ITEMS, seed=3)


def replay_failures(out, command):
    for name in ("failing-solver", "worst-failing"):
        failures = knapscape.Run.open(f"runs/{name}").table("failures")
        row = failures["kind"].tolist().index("error")
        with pytest.raises(knapscape.InputError, match="a multiple of five"):
            knapscape.replay(f"runs/{name}", row, timeout=60)
        command(f"replay runs/{name} {row} --timeout 60", status=2)
    return sorted(set(failures["kind"]))


def list_runs(out, command):
    records = knapscape.runs("runs/spread", "runs/plain-solver", "runs/worst", "unfinished/sweep-technique")
    assert [record["status"] for record in records] == [*["finished"] * 3, "interrupted"]
    assert records[0]["settings"]["method"] == "spread"
    assert json.loads(command("runs runs/worst --json"))[0]["command"] == "worst"
    assert "runs/spread" in command("runs runs/spread")
    return records[2]


def export_runs(out, command):
    """What the release exported lies in `programs/export_runs`. It is still read, and no column goes."""
    formats = {
        "spread": ["kp", "csv"],
        "sweep-several": ["orlib"],
        "bins": ["bpp", "digneapy", "orlib", "csv"],
        "tours": ["tsp", "csv"],
    }
    for name, kinds in formats.items():
        problem = knapscape.Run.open(f"runs/{name}").config.get("problem", "knapsack")
        for kind in kinds:
            new, old = (place / f"{name}-{kind}" for place in (out, Path("programs/export_runs")))
            command(f"export runs/{name} {new} --format {kind} --keep 2")
            for folder in {new, old}:
                assert len(knapscape.inspect(folder, problem=problem, optimum=False).table) == 2
            if kind == "csv":
                assert set(pd.read_csv(old / "instances.csv")) <= set(pd.read_csv(new / "instances.csv"))
    return sorted(str(file.relative_to(out)) for file in out.glob("*/*") if file.stem != "manifest")


def repeat_runs(out, command):
    quiet = " ".join(QUIET)
    command(f"generate --like runs/packing-rule seed=2 out={out}/command {quiet}")
    objects = CASES["4926b82"]["own-objects"].objects()
    repeated = [
        knapscape.Run.open(out / "command"),
        knapscape.generate(like="runs/own-objects", seed=2, out=out / "objects", **objects),
        knapscape.worst("MPW", *QUIET, like="runs/spread", search={"generations": 2}, out=out / "worst"),
        knapscape.train("runs/sweep", like="runs/train", out=out / "train"),
    ]
    assert repeated[0].config["portfolio"] == ["BF", "rules.priority", "rules.two_at_a_time"]
    assert repeated[0].config["seed"] == 2 and repeated[1].summary["portfolio"] == ["greedy", "lambda"]
    assert repeated[2].config["knapsack"]["items"] == 12
    return [run.summary for run in repeated]


def configure_runs(out, command):
    """Files of the user's own, a run's config.yaml, and several runs at once."""
    quiet = " ".join(QUIET)
    command(f"generate --config-dir settings preset=tiny --multirun seed=1,2 out={out}/grid {quiet}")
    command(f"generate --config-dir runs/spread --config-name config out={out}/again")
    configs = [knapscape.Run.open(out / name).config for name in ("grid/0", "grid/1", "again")]
    assert [config["seed"] for config in configs] == [1, 2, 0]
    assert [config["search"]["generations"] for config in configs] == [3, 3, 10]
    assert "#SBATCH --nodes=2" in command("submit evolve slurm.nodes=2 --dry-run")
    command("generate search.generation=3", status=2)
    return configs[0]


_FIRST = [inspect_files, measure_coverage]
_SECOND = [
    *_FIRST,
    read_files,
    inspect_other_problems,
    measure_other_problems,
    score_solvers,
    replay_failures,
    list_runs,
    export_runs,
    repeat_runs,
    configure_runs,
]
PROGRAMS = {
    release: {program.__name__: program for program in programs}
    for release, programs in {"8927e9a": _FIRST, "4926b82": _SECOND}.items()
}
"""For each release's commit, its programs by name."""
