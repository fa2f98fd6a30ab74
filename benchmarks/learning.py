"""The first paper's question on wider features: does a learned descriptor beat random networks and PCA?"""

import tempfile
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import held_out
from benchmarks.diversity import HELD_OUT, PASSES, SEED, with_intervals
from benchmarks.search import Searches
from benchmarks.tools import SERIAL
from knapscape import evolve, generate
from knapscape.analysis.coverage import Grid
from knapscape.commands.common.setup import Setup
from knapscape.commands.generate.descriptors import random_networks
from knapscape.kernels.rng import Random
from knapscape.kernels.seeds import seed_for
from knapscape.problems import registry
from knapscape.problems.checked import CheckedProblem
from knapscape.problems.knapsack.settings import SHAPE_FEATURES, STANDARD_FEATURES
from knapscape.search.descriptor import Descriptor, load, scaled
from knapscape.search.method import Found

SETTINGS = {
    "improved": ["method=improved"],
    "spread": ["method=spread"],
}
WIDER = {
    "knapsack": STANDARD_FEATURES + SHAPE_FEATURES[:-1],
    "binpacking": tuple(registry.glossary("binpacking").features),
    "tsp": tuple(registry.glossary("tsp").features),
}
GENERATIONS = {"knapsack": 250, "binpacking": 60, "tsp": 25}  # of CMA-ES: fewer where a pass takes longer
_JUDGES = {
    "binpacking": (held_out.of_packing, held_out.PACKING_RANGES),
    "tsp": (held_out.of_tour, held_out.TOUR_RANGES),
}
_JUDGED = 2000


def held_out_cells(problem: CheckedProblem, genomes: np.ndarray) -> int:
    """Beyond the knapsack, on an even sample of the instances, so that more wins alone do not count."""
    if problem.name not in _JUDGES:
        columns = map(np.array, zip(*problem.space.arguments(genomes), strict=True))
        return HELD_OUT[10].pairs(held_out.held_out(*columns)).sum()
    measure, ranges = _JUDGES[problem.name]
    sample = problem.space.arguments(genomes[np.linspace(0, len(genomes) - 1, _JUDGED).astype(int)])
    return (
        Grid(np.array(list(ranges.values()), float), 10)
        .pairs(np.array([measure(*each) for each in sample]))
        .sum()
    )


def _one_pass(setup: Setup, descriptor: Descriptor | None, repeat: int) -> dict[str, int]:
    """Without a descriptor, random instances stand in for the wins."""
    study, targets = setup.study, range(len(setup.portfolio))
    if descriptor is None:
        genomes = study.problem.space.sample(
            len(targets) * setup.config.search.evaluations, Random(SEED + repeat)
        )
        sets = [Found(genomes, study.problem.space.measurer(study.feature_names, ())(genomes))]
    else:
        sets = [setup.search(descriptor, target, seed_for(SEED, repeat, target)) for target in targets]
    return {
        "pair_cells": setup.grid.footprint([found.values for found in sets]).counts()["pair_cells"],
        "held-out cells": held_out_cells(study.problem, np.concatenate([found.genomes for found in sets])),
    }


def compare(problem: str, *words: str) -> dict[str, Any]:
    """Each descriptor's coverage on fresh seeds, and the learned one's lead, paired by seed."""
    words = (f"problem={problem}", f"features=[{','.join(WIDER[problem])}]", *words)
    meta = ("meta.objective=pair_cells", f"meta.generations={GENERATIONS[problem]}")
    setup = Searches(*words, f"search.repeats={PASSES}").setup
    with tempfile.TemporaryDirectory() as folder:
        brief = (*SERIAL, "search.repeats=1", "search.store=false")
        runs = {
            "learned": evolve(*words, *meta, *brief, f"out={folder}/learned"),
            "PCA": generate(*words, *brief, "descriptor=pca", f"out={folder}/pca"),
        }
        columns = setup.study.evaluator.columns
        descriptors = {
            name: [load(run.path / "descriptor.json", columns)] * PASSES for name, run in runs.items()
        }
    descriptors["random networks"] = random_networks(setup)
    descriptors["all features, scaled"] = [scaled(setup.study.feature_names, setup.grid.ranges)] * PASSES
    descriptors["random instances"] = [None] * PASSES
    tables = {
        name: pd.DataFrame(_one_pass(setup, descriptor, repeat) for repeat, descriptor in enumerate(each))
        for name, each in descriptors.items()
    }
    tables |= {f"learned minus {name}": tables["learned"] - tables[name] for name in list(tables)[1:]}
    return {name: with_intervals(table) for name, table in tables.items()}


def measure(problem: str) -> dict[str, Any]:
    """`compare` for each of the `SETTINGS`."""
    return {name: compare(problem, *words) for name, words in SETTINGS.items()}
