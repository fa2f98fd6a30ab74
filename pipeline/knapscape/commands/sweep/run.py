"""Run constraint-handling strategies over the benchmark, or over the user's instances, and rank them."""

import hashlib
import json
from collections.abc import Iterator, Sequence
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
from knapscape.commands.sweep.batches import batches, finished_batches
from knapscape.commands.sweep.participants import Participants
from knapscape.commands.sweep.tables import SweepTables
from knapscape.commands.sweep.task import Source, instance_of, sweep_batch
from knapscape.commands.sweep.trial import try_participants
from knapscape.config.schema import Config
from knapscape.constraints.benchmark import Recipe, recipes
from knapscape.constraints.ea.run import warm_up
from knapscape.constraints.parameters import ENGINE_STRATEGIES, budgets, can_share_seeds
from knapscape.constraints.switching.policies import Rules, load_rules, save_rules
from knapscape.errors import require
from knapscape.execution.results import Task
from knapscape.folders.folder import Run
from knapscape.problems.knapsack.formats.parquet import to_arrow
from knapscape.problems.knapsack.formats.reader import read_instances
from knapscape.problems.knapsack.formats.sets import InstanceSet
from knapscape.problems.knapsack.instance import Instance, end_to_end, has_several
from knapscape.problems.knapsack.optimum.solver import solve
from knapscape.problems.knapsack.settings import CONSTRAINT_FEATURES, STANDARD_FEATURES

# Work is counted in evaluations. A task of the papers' size, one instance, dwarfs the cost of sending it,
# so smaller instances are batched up to that size.
TASK_WORK = 4_000_000
RUN_OVERHEAD = 2_000
LOOP_COST = 100  # of an evaluation under a technique that the engine does not run
# The optimum takes up to items × capacity states. Counting them gives a hard file a task of its own.
STATES_PER_EVALUATION = 100
MOST_ROWS = 2_000_000_000
_EXAMPLES = 4

Sources = InstanceSet | list[Recipe]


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
        if warning := Relatives.of(_catalogue(sources)["group"].to_pylist()).warning(INFERENCE):
            caution(warning)
    else:
        sources = recipes(config.benchmark, config.seed)
    rows = len(sources) * len(config.strategies) * config.ea.runs * len(budgets(config.ea))
    require(
        rows <= MOST_ROWS,
        f"instances × strategies × ea.runs × checkpoints is {rows:,}, and the limit is {MOST_ROWS:,}; "
        "sweep fewer instances or lower ea.runs",
    )
    if config.ray.mode != "serial":
        config.objects.require_sendable()
    examples = [instance_of(sources[row]) for row in range(0, len(sources), -(-len(sources) // _EXAMPLES))]
    participants, behaviour = try_participants(Participants(config, rules), examples, len(sources))
    counts = _constraint_counts(sources)
    for constraints in (
        {min(count, 2) for count in counts} if set(config.strategies) & set(ENGINE_STRATEGIES) else ()
    ):
        warm_up(constraints)
    if 1 in counts:
        solve(np.array([6, 5, 5]), np.array([4, 3, 3]), 6)
    return Plan(
        partial(_run, sources, participants),
        digest.hexdigest(),
        behaviour,
        outdated=partial(_outdated, participants),
    )


def _outdated(participants: Participants, _: object) -> str | None:
    """As the functions of `earlier`."""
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


def _run(sources: Sources, participants: Participants, session: Session) -> dict[str, Any]:
    config, constraints = session.config, max(_constraint_counts(sources))
    if participants.rules is not None:
        save_rules(
            session.path / "policy.yaml", participants.rules
        )  # the record stays whole if the policy's run goes
    checkpoints = budgets(config.ea)
    tables = SweepTables(session.path, _catalogue(sources), config, are_several=constraints > 1)
    with ExitStack() as stack:
        stack.callback(participants.dismiss_guard)
        stack.enter_context(tables.writing())
        advance = stack.enter_context(session.progress("Instances", len(sources)))
        for result in session.tasks.map(_tasks(sources, participants, session)):
            tables.append(result)
            advance(len(result["items"]))

    ranks = tables.mean_ranks()
    for budget in checkpoints:
        metrics = {
            f"{measure}/{strategy}": value
            for strategy, measures in ranks[str(budget)].items()
            for measure, value in measures.items()
            if value is not None
        }
        session.log(budget, metrics)
        for strategy, measures in ranks[str(budget)].items():  # MLflow draws equal names in one chart
            own = {measure: value for measure, value in measures.items() if value is not None}
            session.log(budget, own, child=strategy)
    return {
        "problem": "knapsack",
        "maximise": True,
        "instance_columns": ["profits", "weights", "capacity"],
        "graph_columns": [],
        "score_prefix": "profit",
        "features": list(CONSTRAINT_FEATURES if constraints > 1 else STANDARD_FEATURES),
        "added_features": [],
        "stochastic": list(config.strategies),
        "instances": len(sources),
        "strategies": list(config.strategies),
        "budgets": checkpoints,
        "proved": tables.proved,
        "ranks": ranks,
        "constraints": constraints,
        "not_black_box": [
            name for name in participants.techniques if not participants.checked(name).is_black_box
        ],
        "reference_gaps": tables.mean_reference_gaps(),
    }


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


def _tasks(sources: Sequence[Source], participants: Participants, session: Session) -> Iterator[Task]:
    finished = finished_batches(session.tasks, len(sources))
    for key, batch in batches(sources, partial(_work, participants), TASK_WORK, finished):
        yield Task(key, sweep_batch, (batch, participants))


def _work(participants: Participants, source: Source) -> int:
    """What sweeping one instance costs, in the engine's evaluations."""
    config, optimum = participants.config, 0
    if any(solver.function for solver in participants.references.values()):
        return TASK_WORK  # there is no telling
    items = source.items if isinstance(source, Recipe) else len(source.profits)
    if isinstance(source, Instance) and source.constraints == 1:
        optimum = items * source.capacity // STATES_PER_EVALUATION
    strategies = len(config.strategies) + LOOP_COST * len(participants.techniques)
    return optimum + strategies * config.ea.runs * (config.ea.budget + RUN_OVERHEAD + items)
