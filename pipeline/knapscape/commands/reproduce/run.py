"""`reproduce`: the experiments of both papers and our improvements, each a run of its own in a sub-folder."""

import copy
import dataclasses
import functools
import logging
from pathlib import Path
from typing import Any

from knapscape.commands.common.plan import Plan
from knapscape.commands.common.session import Session
from knapscape.commands.common.sizing import Step, cpus_of, fit
from knapscape.commands.evolve import run as evolve
from knapscape.commands.generate.descriptors import random_networks
from knapscape.commands.generate.preparation import checked_setup
from knapscape.commands.generate.sizing import pace_of
from knapscape.commands.sweep import run as sweep
from knapscape.commands.sweep.participants import Participants
from knapscape.commands.sweep.sizing import evaluation_seconds
from knapscape.commands.sweep.task import instance_of
from knapscape.commands.train import run as train
from knapscape.config.compose import revise
from knapscape.config.schema import Config
from knapscape.constraints.benchmark import recipes
from knapscape.constraints.ea.run import warm_up
from knapscape.constraints.parameters import budgets
from knapscape.errors import require

_TEST_SEEDS, _SECONDS_A_STAGE = 2, 1.5
_MARGINS = (10, 30, 100, 300)
_RIVAL_DESCRIPTORS = ("features", "scaled", "pca")
_ABLATIONS = {
    "uncapped-gap": "search.cap_gap=false",
    "stale-novelty": "search.refresh_novelty=false",
    "no-moves": "search.move_rate=0",
    "unclipped-features": "search.clip_features=false",
    "more-crossover": "search.crossover_rate=0.8",
}

log = logging.getLogger(__name__)


def prepare(config: Config) -> Plan:
    """Check every stage's configuration, and compile the kernels of both papers."""
    # The report names each stage by these settings, and counts bins from the stored instances.
    for key, is_default in {
        "benchmark.name": config.benchmark.name == "train",
        "benchmark.constraints": config.benchmark.constraints == 1,
        "ea.variant": config.ea.variant == "paper",
        "ea.shared_seeds": config.ea.shared_seeds is not False,
        "search.store": config.search.store,
    }.items():
        require(is_default, f"reproduce sets {key} for each stage: leave it out")
    config.ea.shared_seeds = True  # the paper's tables have the exact ties that this gives
    first = train.DECADES[0]
    require(
        first in budgets(config.ea),
        f"the trees need results at {first} evaluations: "
        f"set ea.budget at least, and ea.population at most, {first}",
    )
    if config.minutes is not None:
        _fit_sizes(config)
    stages = _stages(config)
    evolve.prepare(copy.deepcopy(stages["evolve-paper"]))
    sweep.prepare(stages["sweep-train"])
    return Plan(functools.partial(_run, stages))


def _fit_sizes(config: Config) -> None:
    """It is only ever made smaller than the papers' experiments."""
    stages, meta, search, ea = _stages(config), config.meta, config.search, config.ea
    setup = checked_setup(dataclasses.replace(stages["evolve-improved"], minutes=1))
    pace, cpus = pace_of(setup, random_networks(setup)[0]), cpus_of(config)
    examples = [instance_of(recipes(config.benchmark, config.seed)[0])]
    warm_up()
    a_strategy = evaluation_seconds(Participants(stages["sweep-train"], None), examples) / len(
        config.strategies
    )

    def seconds() -> float:
        """Two more repetitions learn for `improved`. The other stages have 25 × `search.repeats` passes."""
        passes = evolve.unstored_passes(config) * (1 + 2 / meta.repetitions) + 25 * search.repeats
        cells, seeds = (
            len(config.benchmark.rhos) * len(config.benchmark.capacity_ratios),
            config.benchmark.seeds,
        )
        runs = cells * ea.runs * (8 * seeds + 25 * min(seeds, _TEST_SEEDS))
        searching = passes * len(setup.portfolio) * search.evaluations * pace.seconds
        return (searching + runs * ea.budget * a_strategy) / cpus + _SECONDS_A_STAGE * len(stages)

    lower = [
        Step("meta.repetitions", 1),
        Step("benchmark.seeds", 2),
        Step("meta.generations", 30),
        Step("benchmark.seeds", 1),
        Step("ea.runs", 3),
        Step("search.generations", 200),
        Step("meta.generations", 5),
    ]
    fit(config, seconds, lower, [])


def _run(stages: dict[str, Config], session: Session) -> dict[str, Any]:
    for number, (name, config) in enumerate(stages.items(), 1):
        log.info("Stage %d of %d: %s", number, len(stages), name)
        config.source, config.policy = (
            earlier and str(session.path / Path(earlier).name) for earlier in (config.source, config.policy)
        )
        session.stage(name, config)
    return {"stages": list(stages)}


def _stages(config: Config) -> dict[str, Config]:
    """Each stage by its name. A `source` or a `policy` names an earlier one, whose folder `_run` knows."""

    def stage(command: str, *overrides: str, **values: Any) -> Config:
        return revise(
            dataclasses.replace(config, command=command, minutes=None, open_sizes=[], **values), *overrides
        )

    def generate(*overrides: str) -> Config:
        return stage("generate", "method=improved", "search.store=false", *overrides)

    def test(*strategies: str, **values: Any) -> Config:
        seeds = min(_TEST_SEEDS, config.benchmark.seeds)
        overrides = ("benchmark.name=test", f"benchmark.seeds={seeds}")
        return stage("sweep", *overrides, strategies=["LP", "QP", "FR", "BO", "RS", *strategies], **values)

    many_passes = f"search.repeats={min(3 * config.search.repeats, 1000)}"
    learning = ("method=improved", "meta.repetitions=1", "search.store=false", many_passes)
    baselines = {"features": "features", "pca8": "pca", "pca6": "pca6", "pca4": "pca4"}
    return {
        "evolve-paper": stage("evolve", "method=paper"),
        **{name: stage("generate", "method=paper", f"descriptor={kind}") for name, kind in baselines.items()},
        "sweep-train": stage("sweep"),
        "sweep-train-fitted": stage("sweep", "ea.variant=fitted"),
        "train": stage("train", source="sweep-train"),
        "sweep-test": test("LA"),
        "sweep-test-fitted": revise(test("LA"), "ea.variant=fitted"),
        "sweep-trees": test("trees", policy="train"),
        "sweep-auto": revise(test("auto", "trees", policy="train"), "ea.shared_seeds=false"),
        "evolve-improved": stage("evolve", *learning),
        "improved-shipped": generate(many_passes, "search.store=true"),
        **{f"improved-{kind}": generate(many_passes, f"descriptor={kind}") for kind in _RIVAL_DESCRIPTORS},
        **{f"ablation-{name}": generate(change) for name, change in _ABLATIONS.items()},
        "ablation-pooled-objective": stage("evolve", *learning, "meta.objective=bins"),
        **{f"margin-{margin}": generate(f"search.min_gap={margin}") for margin in _MARGINS},
    }
