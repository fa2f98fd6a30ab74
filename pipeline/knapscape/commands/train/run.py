"""Induce the switching trees from a sweep."""

import hashlib
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from knapscape.analysis.stored_instances import read_table, relatives_in
from knapscape.cautions import caution
from knapscape.commands.common.plan import Plan
from knapscape.commands.common.session import Session
from knapscape.config.schema import Config
from knapscape.constraints.parameters import TECHNIQUES
from knapscape.constraints.switching.policies import save_rules
from knapscape.constraints.switching.trees import (
    PREDICTORS,
    count_leaves,
    held_out_accuracy,
    induce,
    predict,
    to_rules,
)
from knapscape.errors import require
from knapscape.files import write_json
from knapscape.folders.folder import Run
from knapscape.kernels.seeds import seed_for

DECADES = [10**power for power in range(2, 10)]


def prepare(config: Config) -> Plan:
    """Check that the source is a sweep to learn from, and read its examples."""
    sweep = Run.open(str(config.source))
    examples = read_examples(sweep)
    if not sweep.config["ea"]["shared_seeds"]:
        caution(
            f"In the sweep {sweep.path} each technique had random numbers of its own, so luck decided "
            "between those that act alike, and the trees will choose badly. Train on a sweep of "
            f"strategies=[{','.join(TECHNIQUES)}] alone."
        )
    digest = hashlib.sha256(examples[[*PREDICTORS, "best"]].to_numpy(float).tobytes())
    return Plan(partial(_run, sweep, examples), digest.hexdigest())


def read_examples(run: Run) -> pd.DataFrame:
    """A row per instance, technique and power of ten from 100 evaluations: the predictors and `best`."""
    summary = run.summary
    require(
        summary["command"] == "sweep",
        f"train learns from a run of `knapscape sweep`, but {run.path} is a run of {summary['command']}",
    )
    require(
        summary["status"] == "finished",
        f"the sweep {run.path} is {summary['status']}; finish it with `knapscape resume`",
    )
    missing = [technique for technique in TECHNIQUES if technique not in summary["strategies"]]
    require(
        not missing,
        f"the sweep {run.path} lacks {', '.join(missing)}; sweep with strategies=[{','.join(TECHNIQUES)}]",
    )
    require(
        DECADES[0] in summary["budgets"],
        f"the sweep {run.path} has no results at {DECADES[0]} evaluations; "
        f"sweep with ea.budget at least, and ea.population at most, {DECADES[0]}",
    )
    require(
        summary["instances"] >= 2, f"the sweep {run.path} has one instance, which leaves none to hold out"
    )
    where = {"strategy": TECHNIQUES, "budget": DECADES}
    examples = read_table(run, "ranks", ["instance", "strategy", "rank", *PREDICTORS], where).to_pandas()
    # Other strategies of the sweep may have come first, and must not take the label from the techniques.
    examples["best"] = examples["rank"] == examples.groupby(["instance", "budget"])["rank"].transform("min")
    return examples


def examples_of(technique: str, examples: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """What one tree learns from: float64[rows, PREDICTORS], and whether its technique is among the best."""
    own = examples[examples["strategy"] == technique]
    return own[list(PREDICTORS)].to_numpy(float), own["best"].to_numpy()


def _run(sweep: Run, examples: pd.DataFrame, session: Session) -> dict[str, Any]:
    parameters = session.config.trees
    seed = seed_for(session.config.seed, "folds")
    instance, names = pd.factorize(examples["instance"])
    relatives = relatives_in(sweep, list(names))
    warning = relatives.warning(f"{parameters.folds} folds", parameters.folds)
    if warning:
        caution(warning)
    trees, figures = {}, {}
    metrics: dict[str, float] = {}
    with session.progress("Trees", len(TECHNIQUES)) as advance:
        for technique in TECHNIQUES:
            predictors, best = examples_of(technique, examples)
            groups = relatives.groups[instance[examples["strategy"] == technique]]
            tree = trees[technique] = induce(predictors, best, parameters)
            accuracies = {
                "training_accuracy": float((predict(tree, predictors) == best).mean()),
                "held_out_accuracy": held_out_accuracy(predictors, best, groups, parameters, seed),
                "majority_accuracy": float(max(best.mean(), 1 - best.mean())),
            }
            figures[technique] = {"root": tree.get("feature"), "leaves": count_leaves(tree), **accuracies}
            if (held_out_share := accuracies["held_out_accuracy"]) is not None:
                metrics[f"held_out_accuracy/{technique}"] = held_out_share
            advance()
    session.log(0, metrics)
    write_json(session.path / "trees.json", trees)
    save_rules(session.path / "rules.yaml", {technique: to_rules(tree) for technique, tree in trees.items()})
    held_out = {"unit": relatives.unit, "observations": relatives.count, "warning": warning}
    return {"trees": figures, "held_out": held_out, "example": _example(sweep, examples)}


def _example(sweep: Run, examples: pd.DataFrame) -> dict[str, Any]:
    """For the page: what each tree learned from at the last budget of the middle instance."""
    last = examples[examples["budget"] == examples["budget"].max()]
    name = last["instance"].iloc[len(last) // 2]
    own = last[last["instance"] == name].set_index("strategy")[[*PREDICTORS, "best"]]
    return {"sweep": sweep.path.name, "instance": name, "techniques": own.to_dict("index")}
