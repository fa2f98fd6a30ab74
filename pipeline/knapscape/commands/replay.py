"""`replay`: make a call that failed once more."""

import argparse
from pathlib import Path
from typing import Any

from knapscape.analysis.stored_instances import reading
from knapscape.commands.common.handed_in import objects_for
from knapscape.config import compose
from knapscape.errors import InputError, require
from knapscape.folders.code_copy import config_with_code
from knapscape.folders.folder import Run
from knapscape.io.stored import values_in
from knapscape.problems.checked import find_problem
from knapscape.problems.functions import own_solver
from knapscape.problems.programs import solver_named
from knapscape.reporting.failures import instance_column
from knapscape.solvers.caller import Caller, attended
from knapscape.solvers.outcome import Call, shown


def replay(run: str | Path | Run, row: int = 0, *, timeout: float | None = None, **objects: Any) -> float:
    """Call a solver again on an instance where it failed, with today's code, and return its score.

    It raises `InputError`, with the cause and the instance, if the call fails again.

    Args:
        run: A run folder with a `failures.parquet`.
        row: The row of that table, from 0.
        timeout: Seconds to wait for the call. By default the run's `solver.timeout`.
        objects: The `problem`, `portfolio` and `features` of a run that was made with objects.

    Example:
        knapscape.replay("results/runs/first", 3, portfolio=["MPW", my_mended_solver])
    """
    import pyarrow.parquet as pq

    folder = Run.open(run)
    unknown = ", ".join(objects.keys() - {"problem", "portfolio", "features"})
    require(not unknown, f"replay takes problem, portfolio, features and timeout, not {unknown}")
    require(timeout is None or timeout > 0, f"the timeout must be above 0, not {timeout}")
    require(
        (folder.path / "failures.parquet").is_file(), f"{run} has no failures.parquet, so nothing to replay"
    )
    with reading(folder, "failures") as path:
        table = pq.read_table(path)
    require(0 <= row < len(table), f"{path} has {len(table):,} rows, counted from 0, so no row {row}")
    config = compose.from_dict(config_with_code(folder), objects_for(folder, objects, "knapscape.replay"))
    problem, table = find_problem(config), table.slice(row, 1)
    name, seed = table["solver"][0].as_py(), table["seed"][0].as_py()
    columns = [column for column in map(instance_column, problem.keys) if column in table.column_names]
    instance = problem.restored(tuple(values_in(path, table, column)[0] for column in columns))
    call = Call(0, instance, seed or 0)
    caller = Caller(
        problem,
        [solver_named(problem, name, config)],
        timeout or config.solver.timeout,
        are_costs=config.against == "none" and config.measure != "seconds",
        optimum=own_solver(problem, "optimum") if problem.can("optimum") else None,
    )
    with attended(caller):
        outcome = caller.checked_alone(call)
    if outcome.failure:
        seeded = "" if seed is None else f" with seed {seed}"
        raise InputError(
            f"solver {name} failed again{seeded}: {outcome.failure.cause}. {shown(problem, instance)}"
        )
    return outcome.score


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run folder with a failures.parquet")
    parser.add_argument(
        "row", metavar="ROW", type=int, nargs="?", default=0, help="its row, from 0 (default: 0)"
    )
    parser.add_argument(
        "--timeout", type=float, metavar="SECONDS", help="in place of the run's solver.timeout"
    )
    parser.epilog = "example:\n  knapscape replay results/runs/first 3"


def main(args: argparse.Namespace) -> None:
    print(f"The call now succeeds, with the score {replay(args.run, args.row, timeout=args.timeout):.15g}.")
