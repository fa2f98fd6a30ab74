"""The first paper's question on wider features: does a learned descriptor beat random networks and PCA?"""

import tempfile
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import held_out
from benchmarks.diversity import HELD_OUT, PASSES, SEED, with_intervals
from benchmarks.search import TARGETS, Searches
from benchmarks.tools import SERIAL
from pipeline import evolve, generate
from pipeline.experiments.descriptors import random_networks
from pipeline.experiments.passes import Setup
from pipeline.kernels.seeds import seed_for
from pipeline.problems.knapsack.parameters import SHAPE_FEATURES, STANDARD_FEATURES
from pipeline.search.descriptor import Descriptor, load, scaled

WIDER = f"features=[{','.join(STANDARD_FEATURES + SHAPE_FEATURES[:-1])}]"
SETTINGS = {
    "improved": ["method=improved"],
    "spread": ["method=spread"],
}


def _one_pass(setup: Setup, descriptor: Descriptor, repeat: int) -> dict[str, int]:
    sets = [setup.search(descriptor, target, seed_for(SEED, repeat, target)) for target in TARGETS]
    instances = setup.study.problem.arguments(np.concatenate([found.genomes for found in sets]))
    unseen = held_out.held_out(*map(np.array, zip(*instances, strict=True)))
    return {
        "pair_cells": setup.grid.footprint([found.values for found in sets]).counts()["pair_cells"],
        "held-out cells": HELD_OUT[10].pairs(unseen).sum(),
    }


def compare(*words: str) -> dict[str, Any]:
    """Each descriptor's coverage on fresh seeds, and the learned one's lead, paired by seed."""
    words = (WIDER, "meta.objective=pair_cells", *words)
    setup = Searches(*(word for word in words if "meta." not in word), f"search.repeats={PASSES}").setup
    with tempfile.TemporaryDirectory() as folder:
        brief = (*SERIAL, "search.repeats=1", "search.store=false")
        runs = {
            "learned": evolve(*words, *brief, f"out={folder}/learned"),
            "PCA": generate(
                WIDER, f"method={setup.config.method}", *brief, "descriptor=pca", f"out={folder}/pca"
            ),
        }
        columns = setup.study.evaluator.columns
        descriptors = {
            name: [load(run.path / "descriptor.json", columns)] * PASSES for name, run in runs.items()
        }
    descriptors["random networks"] = random_networks(setup)
    descriptors["all features, scaled"] = [scaled(setup.study.feature_names, setup.grid.ranges)] * PASSES
    tables = {
        name: pd.DataFrame(_one_pass(setup, descriptor, repeat) for repeat, descriptor in enumerate(each))
        for name, each in descriptors.items()
    }
    tables |= {f"learned minus {name}": tables["learned"] - tables[name] for name in list(tables)[1:]}
    return {name: with_intervals(table) for name, table in tables.items()}


def measure() -> dict[str, Any]:
    """`compare` for each of the `SETTINGS`."""
    return {name: compare(*words) for name, words in SETTINGS.items()}
