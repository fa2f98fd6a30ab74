"""Which solvers `inspect` shows: those that the user names, or else a run's own, or the heuristics."""

import functools
import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pipeline.cautions import caution
from pipeline.constraints.parameters import TECHNIQUES
from pipeline.errors import InputError, require
from pipeline.problems import registry
from pipeline.problems.code import Objects
from pipeline.problems.functions import find_solver
from pipeline.problems.portfolio import Portfolio
from pipeline.problems.programs import program_solver
from pipeline.problems.protocol import Problem
from pipeline.runtime.code_copy import config_with_code, file_digest
from pipeline.runtime.folder import Run
from pipeline.solvers.solver import Solver

log = logging.getLogger(__name__)


def built_in_portfolio(
    problem: str, runs: Sequence[Run], chosen: Sequence[str] | None, objects: Objects
) -> Portfolio:
    """The `chosen` solvers of a built-in `problem`, or else those of its `runs`, or its heuristics."""
    parameters = registry.part(problem, "parameters")
    make_problem = functools.cache(lambda: _problem_as_in(problem, runs))
    run = None if chosen else _run_with_the_portfolio(runs)
    config = config_to_inspect(run) if run else {}
    find = functools.partial(_find, config, objects)
    names, stored = list(chosen or parameters.HEURISTICS), list[str]()
    if run:
        others = [name for name in names if name not in config["portfolio"]]
        names = [*config["portfolio"], *(others if config["command"] == "worst" else ())]
    own = {
        *config.get("solver", {}).get("commands", ()),
        *(label.split(" ", 1)[1] for label in objects.by_label),
    }
    heuristics = [name for name in names if name in parameters.COMPILED and name not in own]
    if run:
        stored = unrepeatable(run, names, objects)
        rest = [name for name in names if name not in (*heuristics, *stored)]
        stored += [name for name in rest if not _is_at_hand(find, make_problem(), name)]
        if config.get("measure") == "seconds":  # it has stored no scores
            names, stored = [name for name in names if name not in stored], []
        if not names:
            return built_in_portfolio(problem, runs, parameters.HEURISTICS, objects)
    if stored:
        caution(f"The scores of {', '.join(stored)} are the run's, as one call cannot repeat them here.")
    return Portfolio(names, make_problem, find, heuristics, stored, may_fail=run is not None)


def config_to_inspect(run: Run) -> dict[str, Any]:
    """The configuration of `run`, with which its code is found. Warns if that is not the code that ran."""
    config = config_with_code(run)
    for name, digest in run.summary.get("code", {}).get("files", {}).items():
        file = Path(config["plugin_dir"] or ".", name)
        if file.is_file() and file_digest(file) != digest:
            caution(f"{file} has changed since the run, so scores that are worked out again may differ.")
    return config


def unrepeatable(run: Run, names: Sequence[str], objects: Objects) -> list[str]:
    """Those of a run's solvers whose scores one call would not give again, or whose object is gone."""
    summary, lost = run.summary, set(run.config.get("objects", ())) - set(objects.by_label)
    if summary.get("score_prefix") == "seconds":
        others = list(TECHNIQUES)
    elif summary.get("against") == "none":  # its solver returns a cost
        others = summary["portfolio"]
    else:
        # Without a timeout, a solver that hung would hang here too, and one that crashed is slow to restart.
        stopped = [
            name for name, kinds in summary.get("failures", {}).items() if {"timeout", "crash"} & {*kinds}
        ]
        others = [*summary.get("stochastic", ()), *TECHNIQUES, *stopped]
    return [name for name in names if name in others or f"solver {name}" in lost]


def _run_with_the_portfolio(runs: Sequence[Run]) -> Run | None:
    searches = [
        run
        for run in runs
        if run.summary["command"] in ("generate", "evolve", "worst")
        and (run.config.get("against") != "none" or run.config["measure"] == "seconds")  # or it has costs
    ]
    if len({tuple(run.config["portfolio"]) for run in searches}) > 1:
        caution("These runs have different portfolios, so the heuristics are shown. Choose with --portfolio.")
        return None
    return searches[0] if searches else None


def _find(config: Mapping[str, Any], objects: Objects, problem: Problem, name: str) -> Solver:
    """The solver `name`, which may be one of the run whose `config` this is."""
    if command := config.get("solver", {}).get("commands", {}).get(name):
        return program_solver(problem, name, command, config["plugin_dir"])
    # The techniques are left to `sweep`, which checks instances for them.
    known = [solver for solver in problem.solvers if solver not in TECHNIQUES]
    meant = objects.by_label.get(f"solver {name}", name)
    require(
        not isinstance(meant, str) or meant in known or "." in meant,
        f"unknown solver {meant!r}: choose from {', '.join(known)}, or give a function or its dotted name",
    )
    return find_solver(problem, name, objects, config.get("plugin_dir"))


def _is_at_hand(find: Callable[[Problem, str], Solver], problem: Problem, name: str) -> bool:
    try:
        find(problem, name)
    except InputError as error:
        log.warning("%s", error)
        return False
    return True


def _problem_as_in(name: str, runs: Sequence[Run]) -> Problem:
    """A built-in problem as the first of its `runs` sets it up, or else with its defaults.

    Hydra is slow to import, so call this only if need be.
    """
    from pipeline.config.compose import from_dict
    from pipeline.problems.finding import find_problem

    settings = next(({name: run.config[name]} for run in runs if name in run.config), {})
    return find_problem(from_dict({"command": "coverage", "problem": name, **settings}))
