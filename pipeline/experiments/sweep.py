"""Run constraint-handling strategies over the benchmark, or over the user's instances, and rank them."""

import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.config.schema import Config
from pipeline.constraints.benchmark import Recipe, recipes
from pipeline.constraints.ea import warm_up
from pipeline.constraints.parameters import budgets
from pipeline.constraints.policies import Rules, load_rules, save_rules
from pipeline.errors import require
from pipeline.experiments.session import Plan, Session
from pipeline.experiments.sweep_batches import batches, finished_batches
from pipeline.experiments.sweep_tables import SweepTables
from pipeline.experiments.sweep_task import sweep_batch
from pipeline.problems.knapsack.formats.parquet import to_arrow
from pipeline.problems.knapsack.formats.reader import read_instances
from pipeline.problems.knapsack.instance import Instance, InstanceSet
from pipeline.problems.knapsack.optimum.solver import solve
from pipeline.reports.relatives import INFERENCE, Relatives, stated_passes
from pipeline.runtime.folder import Run
from pipeline.runtime.tasks import Task

# Work is counted in evaluations. A task of the papers' size, one instance, dwarfs the cost of sending it,
# so smaller instances are batched up to that size.
TASK_WORK = 4_000_000
RUN_OVERHEAD = 2_000
# The optimum takes up to items × capacity states. Counting them gives a hard file a task of its own.
STATES_PER_EVALUATION = 100
MOST_ROWS = 2_000_000_000

log = logging.getLogger(__name__)


def prepare(config: Config) -> Plan:
    """Read and check the instances and the policy, and compile the kernels."""
    rules = _policy(Path(config.policy)) if config.policy is not None else None
    digest = hashlib.sha256(json.dumps(rules).encode())
    sources: InstanceSet | list[Recipe]
    if config.files:
        sources = read_instances(*config.files, columns=config.columns, capacity=config.capacity)
        digest.update(json.dumps(sources.names).encode())
        for array in (
            sources.profits,
            sources.weights,
            sources.offsets,
            sources.capacities,
            sources.decimals,
        ):
            digest.update(array.data)
    else:
        sources = recipes(config.benchmark, config.seed)
    rows = len(sources) * len(config.strategies) * config.ea.runs * len(budgets(config.ea))
    require(
        rows <= MOST_ROWS,
        f"instances × strategies × ea.runs × checkpoints is {rows:,}, and the limit is {MOST_ROWS:,}; "
        "sweep fewer instances or lower ea.runs",
    )
    relatives = Relatives.of(sources.names, sources.table) if isinstance(sources, InstanceSet) else None
    if relatives and (warning := relatives.warning(INFERENCE)):
        log.warning("%s", warning)
    warm_up()
    solve(np.array([6, 5, 5]), np.array([4, 3, 3]), 6)
    return Plan(partial(_run, sources, rules), digest.hexdigest())


def _policy(path: Path) -> Rules:
    run = Run.open(path)
    command, status = run.summary["command"], run.summary["status"]
    require(
        command == "train", f"policy must be a run of `knapscape train`, but {path} is a run of {command}"
    )
    require(status == "finished", f"the policy {path} is {status}; finish it with `knapscape resume`")
    return load_rules(path / "rules.yaml")


def _run(sources: InstanceSet | list[Recipe], rules: Rules | None, session: Session) -> dict[str, Any]:
    config = session.config
    if rules is not None:
        save_rules(session.path / "policy.yaml", rules)  # the record stays whole if the policy's run goes
    checkpoints = budgets(config.ea)
    tables = SweepTables(session.path, _catalogue(sources), config.strategies, config.ea.runs, checkpoints)
    with tables.writing(), session.progress("Instances", len(sources)) as advance:
        for result in session.tasks.map(_tasks(sources, rules, session)):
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
    return {
        "instances": len(sources),
        "strategies": list(config.strategies),
        "budgets": checkpoints,
        "proved": tables.proved,
        "ranks": ranks,
    }


def _catalogue(sources: InstanceSet | list[Recipe]) -> pa.Table:
    """The columns of instances.parquet that are known before any task has run."""
    if isinstance(sources, InstanceSet):
        table = to_arrow(sources)
        if "target" in sources.table:
            table = table.append_column("target", pa.array(sources.table["target"], pa.string()))
        if (passes := stated_passes(sources.table)).notna().any():
            table = table.append_column("repeat", pa.array(passes))
        return table
    return pa.table({key: [getattr(recipe, key) for recipe in sources] for key in ("name", "rho", "c")})


def _tasks(sources: Sequence[Instance | Recipe], rules: Rules | None, session: Session) -> Iterator[Task]:
    config, finished = session.config, finished_batches(session.path, len(sources))
    for key, batch in batches(sources, partial(_work, config), TASK_WORK, finished):
        yield Task(key, sweep_batch, (batch, list(config.strategies), config.ea, config.seed, rules))


def _work(config: Config, source: Instance | Recipe) -> int:
    """What sweeping one instance costs, in evaluations."""
    if isinstance(source, Recipe):
        items, optimum = source.items, 0
    else:
        items = len(source.profits)
        optimum = items * source.capacity // STATES_PER_EVALUATION
    return optimum + len(config.strategies) * config.ea.runs * (config.ea.budget + RUN_OVERHEAD + items)
