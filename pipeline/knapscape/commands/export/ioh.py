"""A sweep as IOHprofiler logs: a folder per strategy, and a function per instance."""

import json
from pathlib import Path

import numpy as np

from knapscape.commands.export.selection import Selection
from knapscape.errors import require
from knapscape.io.names import file_stems

# IOHanalyzer reads `version` as that of the log format, and takes JSON logs from this one on.
LOG_VERSION = "0.3.3"
MOST_FUNCTIONS = 65_535  # iohinspector holds a function's number in 16 bits
# Readers know a new run by its row for evaluation 1, when only the empty knapsack is known to be feasible.
RUN_START = "evaluations raw_y\n1 0\n"


def write_ioh(selection: Selection, folder: Path) -> None:
    """For each strategy and instance, a JSON description and a .dat file with every run's checkpoints."""
    require(
        len(selection.rows) <= MOST_FUNCTIONS,
        f"ioh holds at most {MOST_FUNCTIONS:,} instances, not {len(selection.rows):,}; choose with --keep",
    )
    budgets, ea = selection.run.summary["budgets"], selection.run.config["ea"]
    folders = [folder / stem for stem in file_stems(selection.algorithms)]
    progress, solutions = selection.progress(budgets), selection.solutions()
    stems = file_stems(selection.names)
    for row, instance in enumerate(selection.instances()):
        function, items = row + 1, len(instance.profits)
        for column, (strategy, own) in enumerate(zip(selection.algorithms, folders, strict=True)):
            profits = progress[row, column].tolist()
            data = f"data_f{function}/IOHprofiler_f{function}_DIM{items}.dat"
            (own / data).parent.mkdir(parents=True)
            (own / data).write_text(_data(profits, budgets), encoding="ascii", newline="")
            runs = [
                {"instance": 1, "evals": budgets[-1], "best": _best(run, budgets, packed, items)}
                for run, packed in zip(profits, solutions[row, column], strict=True)
            ]
            description = {
                "version": LOG_VERSION,
                "suite": "knapscape",
                "function_id": function,
                "function_name": selection.names[row],
                "maximization": True,
                "algorithm": {"name": strategy, "info": f"({ea['population']}+1) EA, {ea['variant']}"},
                "attributes": ["evaluations", "raw_y"],
                "scenarios": [{"dimension": items, "path": data, "runs": runs}],
            }
            path = own / f"IOHprofiler_f{function}_{stems[row]}.json"
            path.write_text(json.dumps(description, separators=(",", ":")), encoding="ascii")


def _data(profits: list[list[float]], budgets: list[int]) -> str:
    return "".join(
        RUN_START + "".join(f"{budget} {profit}\n" for budget, profit in zip(budgets, run, strict=True))
        for run in profits
    )


def _best(profits: list[float], budgets: list[int], packed: bytes, items: int) -> dict[str, object]:
    """A run's final result, and the first checkpoint that had it."""
    if profits[-1] == 0:
        return {"evals": 1, "y": 0, "x": [0] * items}
    solution = np.unpackbits(np.frombuffer(packed, np.uint8), count=items)
    return {"evals": budgets[profits.index(profits[-1])], "y": profits[-1], "x": solution.tolist()}
