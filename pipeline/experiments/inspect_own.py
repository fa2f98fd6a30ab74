"""`inspect` on a user's problem. What its code cannot compute again is taken from the run that stored it."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.errors import InputError, require
from pipeline.experiments.inspect_portfolio import config_to_inspect, unrepeatable
from pipeline.problems.code import Objects
from pipeline.problems.functions import find_feature, find_solver, values_of
from pipeline.problems.inspection import Inspection, winners
from pipeline.problems.own import OwnProblem
from pipeline.problems.portfolio import Portfolio
from pipeline.problems.programs import program_solver
from pipeline.problems.protocol import Arguments, Feature, Solver
from pipeline.problems.stored import instances_in, read_table
from pipeline.runtime.folder import Run, find_runs
from pipeline.solvers.tolerance import Tolerance, tolerance_of

log = logging.getLogger(__name__)

_INSTANCES = "instances.parquet"
_BLOCK_ROWS = 2_000


class _Plan(NamedTuple):
    """What to show. A feature or a solver is None if its code is not at hand, and so is the problem."""

    problem: OwnProblem | None
    maximise: bool
    columns: list[str]
    features: dict[str, Feature | None]
    solvers: dict[str, Solver | None]


def inspect_own(
    paths: Sequence[Path],
    run: Run | None,
    problem: str | None,
    portfolio: Sequence[str] | None,
    objects: Objects,
    optimum: bool,
) -> Inspection:
    """Inspect the instances of a user's problem.

    Args:
        paths: Parquet tables, run folders, and folders of either.
        run: The run that says which features to show, and what the next two arguments default to.
        problem: The problem's name, if the caller gave one.
        portfolio: The solvers' names, if the caller gave any.
        objects: The objects that the caller handed in for those names.
        optimum: Whether a default portfolio keeps the solver `optimum`.
    """
    files = [file for path in paths for file in _files_in(path)]
    plan = _plan(run, problem, portfolio, objects, optimum)
    taken = {"name", "items", "winner", "target", *(f"score_{name}" for name in plan.solvers)}
    features = {name: f"feature_{name}" if name in taken else name for name in plan.features}

    frames, identities, instances = [], set[int](), list[Arguments]()
    for file in files:
        stored = read_table(file, plan.columns)
        for start in range(0, len(stored), _BLOCK_ROWS):
            block = stored.slice(start, _BLOCK_ROWS)
            own = instances_in(file, block, plan.problem) if plan.problem else []
            frames.append(_frame(block, own, _names(block, file, start), file, plan, features))
            instances += own
            identities.update(hash(repr(row)) for row in block.select(plan.columns).to_pylist())
            frames[-1].index = pd.Index([str(file.parent if file.name == _INSTANCES else file)] * len(block))
    table = pd.concat(frames)
    _add_scores(table, instances, plan, may_fail=run is not None and not portfolio)
    # Runs name their instances alike, so a repeated name gets its path in front.
    uses = Counter(table["name"])
    table["name"] = [
        f"{path}/{name}" if uses[name] > 1 and len(files) > 1 else name
        for path, name in table["name"].items()
    ]
    if "target" in table and table["target"].isna().all():
        del table["target"]
    _warn_of_stored(plan)
    return Inspection(table.reset_index(drop=True), tuple(plan.solvers), features, len(identities))


def _add_scores(table: pd.DataFrame, instances: Sequence[Arguments], plan: _Plan, may_fail: bool) -> None:
    """Fill in the scores of the solvers that are at hand, and each instance's winner."""
    problem, solvers = plan.problem, {name: solver for name, solver in plan.solvers.items() if solver}
    if problem and solvers:
        portfolio = Portfolio(
            list(solvers), lambda: problem, lambda _, name: solvers[name], may_fail=may_fail
        )
        for name in solvers:
            outcomes = portfolio.outcomes(name, instances, table["name"].tolist(), table)
            table[f"score_{name}"] = [outcome.score for outcome in outcomes]
        portfolio.caution_of_claims()
    scores = table[[f"score_{name}" for name in plan.solvers]].to_numpy(float)
    tolerance = tolerance_of(instances[:100]) if problem else Tolerance(share=1e-9)
    table["winner"] = winners(scores, list(plan.solvers), plan.maximise, tolerance.widened(scores[:100].T))


def _files_in(path: Path) -> list[Path]:
    require(path.exists(), f"{path} does not exist")
    if not path.is_dir():
        return [path]
    runs = find_runs(path)
    for run in runs:
        require(
            (run / _INSTANCES).is_file(),
            f"{run} has no {_INSTANCES}, and its status is {Run.open(run).summary['status']}",
        )
    files = [run / _INSTANCES for run in runs] + ([] if runs == [path] else sorted(path.glob("*.parquet")))
    require(files, f"{path} holds no runs and no Parquet tables")
    return files


def _plan(
    run: Run | None, given: str | None, portfolio: Sequence[str] | None, objects: Objects, optimum: bool
) -> _Plan:
    config, summary = (config_to_inspect(run), run.summary) if run else ({}, {})
    folder = config.get("plugin_dir")
    lost = set(config.get("objects", ())) - set(objects.by_label)

    def found(noun: str, name: str, find: Any, is_callers: bool) -> Any:
        """What `find` gives. None if the run's own code is an object that is gone, or cannot be imported."""
        if f"{noun} {name}" in lost:
            return None
        places = [None, folder] if is_callers and folder else [folder]
        for place in places:
            try:
                return find(name, place)
            except InputError as error:
                failure = error
        if is_callers:
            raise failure
        log.warning("%s", failure)
        return None

    name = given or config["problem"]
    own = found("problem", name, lambda name, place: objects.find("problem", name, place), given is not None)
    require(not isinstance(own, str), f"problem must be built in, an object or a dotted name, not {name!r}")
    problem = None if own is None else OwnProblem(name, own)

    names = portfolio or config.get("portfolio") or (problem.solvers if problem else ())
    names = [name for name in names if portfolio or optimum or name != "optimum"]
    require(names, f"{name} has no solvers of its own: name some with --portfolio")
    if problem is None:
        features, solvers = dict.fromkeys(summary["ranges"]), dict.fromkeys(names)
        return _Plan(None, summary["maximise"], summary["instance_columns"], features, solvers)

    def feature(name: str, place: str | None) -> Feature:
        return find_feature(problem, name, objects, place)

    def solver(name: str, place: str | None) -> Solver:
        commands = {} if portfolio else config.get("solver", {}).get("commands", {})
        if name in commands:
            return program_solver(problem, name, commands[name], place or ".")
        return find_solver(problem, name, objects, place)

    columns = list(summary.get("ranges", problem.features))
    require(columns, f"{name} has no features to show")
    features = {
        column: found("feature", name, feature, False)
        for column, name in zip(columns, config.get("features") or columns, strict=True)
    }
    stored = (
        unrepeatable(run, names, objects)
        if run and not portfolio and summary.get("score_prefix") != "seconds"
        else []
    )
    solvers = {
        name: None if name in stored else found("solver", name, solver, bool(portfolio) or not run)
        for name in names
    }
    return _Plan(problem, problem.maximise, list(problem.parameters), features, solvers)


def _names(block: pa.Table, file: Path, start: int) -> list[str]:
    """The names of the rows from `start` on. One without a name is called after its file and its row."""
    given = block["name"].to_pylist() if "name" in block.column_names else [None] * len(block)
    return [
        f"{file.stem}_{row}" if name in (None, "") else str(name) for row, name in enumerate(given, start)
    ]


def _frame(
    block: pa.Table,
    instances: list[Arguments],
    names: list[str],
    file: Path,
    plan: _Plan,
    features: dict[str, str],
) -> pd.DataFrame:
    """The rows of `Inspection.table` for some rows of a `file`, with only the stored scores filled in.

    `features` gives each feature's column.
    """
    problem = plan.problem

    def copies() -> list[Arguments]:
        return problem.arguments(instances) if problem else []

    def stored(column: str, what: str) -> np.ndarray:
        lacking = what if problem else "its problem"
        require(
            column in block.column_names,
            f"{file} stores no column {column}, and the code of {lacking} is not at hand to compute it",
        )
        return block[column].to_numpy()

    columns: dict[str, Any] = {"name": names, "items": _sizes(block.select(plan.columns))}
    if problem:
        own = [feature.name for feature in plan.features.values() if feature and not feature.function]
        measured = dict(zip(own, problem.measurer(own, ())(instances).T, strict=True))
    for name, feature in plan.features.items():
        if problem and feature:
            values = values_of(feature, problem, copies) if feature.function else measured[feature.name]
        else:
            values = stored(name, f"feature {name}")
        columns[features[name]] = values

    for name, solver in plan.solvers.items():
        columns[f"score_{name}"] = (
            np.nan if solver else stored(f"score_{name}", f"solver {name}").astype(float)
        )
    columns["winner"] = None
    if "target" in block.column_names and "target" not in plan.columns:
        columns["target"] = [None if each is None else str(each) for each in block["target"].to_pylist()]
    return pd.DataFrame(columns)


def _sizes(instances: pa.Table) -> list[int]:
    """The length of each instance's first array, or its number of values if it has no array."""
    for column in instances.columns:
        if pa.types.is_nested(column.type):
            return list(map(len, column))
    return [instances.num_columns] * len(instances)


def _warn_of_stored(plan: _Plan) -> None:
    stored = [f"feature {name}" for name, feature in plan.features.items() if not feature]
    stored += [f"solver {name}" for name, solver in plan.solvers.items() if not solver]
    if plan.problem is None:
        log.warning(
            "These are the features and scores that the run stored, because its problem is not at hand. "
            "To compute them again, hand in problem= and portfolio= from Python, or give dotted names."
        )
    elif stored:
        log.warning(
            "These values are those that the run stored, as the code is not at hand or one call cannot "
            "repeat them: %s.",
            ", ".join(stored),
        )
