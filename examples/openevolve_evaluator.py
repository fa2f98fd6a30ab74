"""An evaluator for OpenEvolve, whose programs define the bin-packing rule `priority(item, bins)`.

    openevolve-run initial_program.py openevolve_evaluator.py

The instances are in the folder that the variable TRAINING_SET names, or else in train/.
"""

import functools
import os
from pathlib import Path

import knapscape


@functools.cache  # each of OpenEvolve's processes loads the instances once
def bench():
    return knapscape.Bench(os.environ.get("TRAINING_SET", "train"), problem="binpacking", timeout=30)


def evaluate(program_path):
    result = bench().evaluate(Path(program_path).read_text(encoding="utf-8"))
    if result.failure:
        return {"combined_score": 0.0, "error": result.feedback}
    # OpenEvolve seeks the highest combined_score. This one is 1 where every packing reaches the bound.
    return {
        "combined_score": 1 / (1 + result.mean_gap),
        "bins": result.mean_score,
        "feedback": result.feedback,
    }
