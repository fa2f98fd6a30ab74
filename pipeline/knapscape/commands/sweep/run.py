"""Run constraint-handling strategies over the benchmark, or over the user's instances, and rank them."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from knapscape.analysis.relatives import INFERENCE, Relatives, group_labels, stated_passes
from knapscape.cautions import caution
from knapscape.commands.common.plan import Plan
from knapscape.commands.common.session import Session
from knapscape.commands.sweep.batches import batch_tasks, rows_an_instance
from knapscape.commands.sweep.participants import Participants
from knapscape.commands.sweep.sizing import fit_sizes
from knapscape.commands.sweep.tables import SweepTables
from knapscape.commands.sweep.task import instance_of
from knapscape.commands.sweep.trial import announce, try_participants
from knapscape.config.schema import Config
from knapscape.constraints.benchmark import Recipe, recipes
from knapscape.constraints.ea.run import warm_up
from knapscape.constraints.parameters import ENGINE_STRATEGIES, budgets, can_share_seeds
from knapscape.constraints.switching.policies import Rules, load_rules, save_rules
from knapscape.errors import require
from knapscape.folders.folder import Run
from knapscape.problems.knapsack.formats.parquet import to_arrow
from knapscape.problems.knapsack.formats.reader import read_instances
from knapscape.problems.knapsack.formats.sets import InstanceSet
from knapscape.problems.knapsack.instance import end_to_end, has_several
from knapscape.problems.knapsack.optimum.solver import solve
from knapscape.problems.knapsack.settings import CONSTRAINT_FEATURES, STANDARD_FEATURES

MOST_ROWS = 2_000_000_000
_EXAMPLES = 4

Sources = InstanceSet | list[Recipe]

_CURVES = ("mean_rank", "success", "gap")


def prepare(config: Config) -> Plan:
    """Read and check the instances and the policy, and compile the kernels."""
    if config.ea.shared_seeds is None:
        config.ea.shared_seeds = can_share_seeds(config.strategies)
    rules = _policy(Path(config.policy)) if config.policy is not None else None
    digest = hashlib.sha256(json.dumps(rules).encode())
    sources: Sources
    if config.files:
        sources = read_instances(*config.files, columns=config.columns, capacity=config.capacity)
        digest.update(json.dumps(sources.names).encode())
        for array in _arrays_of(sources):
            digest.update(array.data)
    else:
        sources = recipes(config.benchmark, config.seed)
    _require_few_rows(config, len(sources))
    if config.ray.mode != "serial":
        config.objects.require_sendable()
    examples = [instance_of(sources[row]) for row in range(0, len(sources), -(-len(sources) // _EXAMPLES))]
    participants, behaviour = try_participants(Participants(config, rules), examples)
    counts = _constraint_counts(sources)
    if set(config.strategies) & set(ENGINE_STRATEGIES):
        for constraints in {min(count, 2) for count in counts}:
            warm_up(constraints)
    if 1 in counts:
        solve(np.array([6, 5, 5]), np.array([4, 3, 3]), 6)
    fit_sizes(participants, examples, len(sources) if config.files else None)
    if config.open_sizes and not config.files:
        sources = recipes(config.benchmark, config.seed)
    _require_few_rows(config, len(sources))
    announce(participants, len(sources))
    catalogue = _catalogue(sources)
    if config.files and (warning := Relatives.of(catalogue["group"].to_pylist()).warning(INFERENCE)):
        caution(warning)
    run = partial(_run, sources, catalogue, participants)
    return Plan(run, digest.hexdigest(), behaviour, outdated=partial(_outdated, participants))


def _require_few_rows(config: Config, instances: int) -> None:
    rows = instances * rows_an_instance(config)
    require(
        rows <= MOST_ROWS,
        f"instances × strategies × ea.runs × checkpoints is {rows:,}, and the limit is {MOST_ROWS:,}; "
        "sweep fewer instances or lower ea.runs",
    )


def _outdated(participants: Participants, _: object) -> str | None:
    """As `Plan.outdated`."""
    for name, habits in participants.habits.items():
        if set(habits.flags()) - {"claims"}:
            return f"it did not allow for the reference {name} giving other answers from call to call"
    return None


def _arrays_of(instances: InstanceSet) -> list[np.ndarray]:
    if not has_several(instances.values):
        return [*end_to_end(instances.values), instances.decimals]
    return [
        np.asarray(value)
        for one in instances
        for value in (one.profits, one.weights, one.capacity, one.decimals)
    ]


def _constraint_counts(sources: Sources) -> set[int]:
    if isinstance(sources, InstanceSet):
        return {np.size(capacity) for _, _, capacity in sources.values}
    return {recipe.constraints for recipe in sources}


def _policy(path: Path) -> Rules:
    run = Run.open(path)
    command, status = run.summary["command"], run.summary["status"]
    require(
        command == "train", f"policy must be a run of `knapscape train`, but {path} is a run of {command}"
    )
    require(status == "finished", f"the policy {path} is {status}; finish it with `knapscape resume`")
    return load_rules(path / "rules.yaml")


def _run(
    sources: Sources, catalogue: pa.Table, participants: Participants, session: Session
) -> dict[str, Any]:
    config, constraints = session.config, max(_constraint_counts(sources))
    if participants.rules is not None:  # the record stays whole if the policy's run goes
        save_rules(session.path / "policy.yaml", participants.rules)
    tables = SweepTables(session.path, catalogue, config, are_several=constraints > 1)
    with ExitStack() as stack:
        stack.callback(participants.dismiss_guard)
        stack.enter_context(tables.writing())
        advance = stack.enter_context(session.progress("Instances", len(sources)))
        for result in session.tasks.map(batch_tasks(sources, participants, session.tasks)):
            tables.append(result)
            advance(len(result["items"]))

    ranks = tables.mean_ranks()
    _log_curves(session, ranks)
    return {
        "problem": "knapsack",
        "maximise": True,
        "instance_columns": ["profits", "weights", "capacity"],
        "graph_columns": [],
        "score_prefix": "profit",
        "item_noun": "items",
        "features": list(CONSTRAINT_FEATURES if constraints > 1 else STANDARD_FEATURES),
        "added_features": [],
        "stochastic": list(config.strategies),
        "instances": len(sources),
        "strategies": list(config.strategies),
        "budgets": budgets(config.ea),
        "proved": tables.proved,
        "ranks": ranks,
        "constraints": constraints,
        "not_black_box": [
            name for name in participants.techniques if not participants.checked(name).is_black_box
        ],
        "reference_gaps": tables.mean_reference_gaps(),
    }


def _log_curves(session: Session, ranks: Mapping[str, Mapping[str, Mapping[str, Any]]]) -> None:
    """Each strategy is a child run, as MLflow draws equal names in one chart. `ranks` are by budget."""
    last = [*ranks.values()][-1]
    # MLflow's charts open with the latest few runs, so the best come last.
    order = sorted(last, key=lambda name: -last[name]["mean_rank"])
    for strategy in order:
        for budget, figures in ranks.items():
            own = figures[strategy]
            session.log(int(budget), {key: own[key] for key in _CURVES if own[key] is not None}, strategy)
    for budget, figures in ranks.items():
        session.log(int(budget), {f"mean_rank/{order[-1]}": figures[order[-1]]["mean_rank"]})


def _catalogue(sources: Sources) -> pa.Table:
    """The columns of instances.parquet that are known before any task has run."""
    if isinstance(sources, InstanceSet):
        table = to_arrow(sources)
        if "target" in sources.table:
            table = table.append_column("target", pa.array(sources.table["target"], pa.string()))
        if (passes := stated_passes(sources.table)).notna().any():
            table = table.append_column("repeat", pa.array(passes))
        return table.append_column("group", pa.array(group_labels(table)))
    return pa.table({key: [getattr(recipe, key) for recipe in sources] for key in ("name", "rho", "c")})
