"""Running the passes that a run reports, and writing their instances and coverage."""

import functools
import logging
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd

from knapscape.analysis.coverage import Footprint, pooled
from knapscape.analysis.margins import leads, margins
from knapscape.commands.common.answers import write_examples
from knapscape.commands.common.failures import FailureLog
from knapscape.commands.common.session import Session
from knapscape.commands.common.setup import Setup
from knapscape.commands.common.trial import reexamined
from knapscape.commands.generate.dispatch import Dispatcher, Pass
from knapscape.commands.generate.examples import Scoring, worked_wins
from knapscape.commands.generate.instance_table import instance_table, instance_writer
from knapscape.commands.generate.passes import baselines, pass_result, run_pass
from knapscape.commands.generate.report.advice import advice_without_wins
from knapscape.commands.generate.win_sample import WinSample
from knapscape.config.compose import to_dict
from knapscape.execution.results import Result, Task
from knapscape.folders.folder import Run
from knapscape.kernels.seeds import seed_for
from knapscape.search.descriptor import Descriptor
from knapscape.search.parameters import MEASURES
from knapscape.solvers.caller import Options
from knapscape.solvers.outcome import Call, Outcome
from knapscape.solvers.solver import Arguments

log = logging.getLogger(__name__)

_RANDOM = "random_"
"""How the names of the figures of as many random instances begin."""


def generate_instances(
    session: Session, setup: Setup, descriptors: Mapping[str, Sequence[Descriptor]], failures: FailureLog
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Run each label's descriptors, one a pass, on the same seeds. The first label's instances are kept.

    Some wins are then solved again in new processes. If that shows a habit of a solver which the passes did
    not allow for, they are all run again. `failures` are those of the run so far.

    Returns the headline figures of those instances, and the table of all passes.
    """
    while True:
        sample = WinSample(setup.study) if setup.has_users_solvers else None
        with closing(Dispatcher(session, setup, failures)) as dispatcher:
            headlines, table = _run_passes(session, dispatcher, setup, descriptors, sample)
        probes = {place: sample.probes(place) for place in setup.runs} if sample else {}
        edition, setup = setup.edition, reexamined(session, setup, probes)
        if setup.edition == edition and setup.config.search.store:
            write_examples(session.path, _examples(Run(session.path), setup))
        setup.caller.close()
        if setup.edition == edition:
            break
        log.warning(
            "A solver did not do the same when some wins were solved again, so the passes start anew."
        )

    if setup.has_users_solvers:
        for figures in table[table["descriptor"] == next(iter(descriptors))].to_dict("records"):
            _log_pass(session, figures)
    if setup.needs_guard:
        session.write_table("failures", dispatcher.failures.table())
    headlines = (
        setup.summary()
        | headlines
        | {
            "failures": dispatcher.failures.figures(),
            "given": setup.origin.summary() if setup.origin else None,
        }
    )
    if losers := [name for name, count in headlines["wins"].items() if count == 0]:
        advice = advice_without_wins(to_dict(session.config), losers)
        log.warning("No instance was found that %s wins. %s", " or ".join(losers), advice)
    return headlines, table


def _examples(run: Run, setup: Setup) -> list[dict[str, Any]]:
    caller, evaluator = setup.caller, setup.study.evaluator

    def solve(name: str, instance: Arguments, seed: int) -> Outcome | None:
        place = setup.portfolio.index(name)
        if caller.solvers[place].habits.claims:
            return None
        return caller.outcomes([Call(place, instance, seed)], Options(solutions=True))[0]

    stochastic = {solver.name for solver in setup.study.solvers if solver.stochastic}
    scoring = Scoring(setup.portfolio, evaluator.score_prefix, evaluator.maximise, stochastic)
    return worked_wins(run, setup.study.problem, scoring, solve)


def _run_passes(
    session: Session,
    dispatcher: Dispatcher,
    setup: Setup,
    descriptors: Mapping[str, Sequence[Descriptor]],
    sample: WinSample | None,
) -> tuple[dict[str, Any], pd.DataFrame]:
    kept, store = next(iter(descriptors)), setup.config.search.store
    passes = [(label, repeat) for label, own in descriptors.items() for repeat in range(len(own))]
    threads, cpus = session.tasks.width(setup.threads, len(passes))

    def work(label: str, repeat: int) -> Pass:
        keep = label == kept and (store or sample is not None)
        descriptor, seed = descriptors[label][repeat], _seed_of(setup, repeat)
        key = f"pass/{label}/{repeat}{setup.edition}"
        task = Task(key, run_pass, (setup, descriptor, seed, threads, keep), cpus)
        return Pass(task, lambda: descriptor, seed, functools.partial(pass_result, setup, seed, keep))

    rows: list[dict[str, Any]] = []
    footprints, families = [], 0
    results = dispatcher.map("Generating", (work(*entry) for entry in passes), len(passes))
    path = session.path / "instances.parquet"
    with instance_writer(setup.study, path) as write, closing(results):
        for (label, repeat), result in zip(passes, results, strict=True):
            if "random_bins" not in result:  # the first release's checkpoints lack these figures
                instances = result if "values" in result else {}
                result = result | baselines(
                    setup, _seed_of(setup, repeat), result["wins"].tolist(), instances
                )
            rows.append({"descriptor": label, "repeat": repeat, **_figures_of(setup, result)})
            if label == kept:
                footprints.append((_footprint(result), _footprint(result, _RANDOM)))
                if sample is None:  # or else the pass may yet be run again
                    _log_pass(session, rows[-1])
            if "values" in result:
                wins = instance_table(setup.study, repeat, result | {"family": result["family"] + families})
                if sample is not None:
                    sample.add(wins)
                if store:
                    write(wins)
                    families += rows[-1]["families"]
                del wins
            del result  # before the next pass arrives, as its instances may be large

    table = pd.DataFrame(rows)
    session.write_table("passes", table)
    return _headlines(setup, table[table["descriptor"] == kept], footprints, path), table


def _footprint(result: Result, prefix: str = "") -> Footprint:
    return Footprint(*(result[prefix + name] for name in MEASURES))


def _figures_of(setup: Setup, result: Result) -> dict[str, Any]:
    """Those of one pass, for its row of passes.parquet."""
    figures = _footprint(result).counts()
    figures |= {_RANDOM + name: count for name, count in _footprint(result, _RANDOM).counts().items()}
    kinds = ["wins"]
    if setup.config.search.store and "families" in result:
        figures["families"] = int(result["families"].sum())
        kinds.append("families")
    for kind in kinds:
        figures |= {
            f"{kind}_{name}": count for name, count in zip(setup.portfolio, result[kind], strict=True)
        }
    return figures


def _log_pass(session: Session, row: Mapping[str, Any]) -> None:
    names = ["bins", "pair_cells", "families"]
    session.log(row["repeat"], {f"pass/{name}": row[name] for name in names if name in row})


def _seed_of(setup: Setup, repeat: int) -> int:
    return seed_for(setup.config.seed, "pass", repeat)


def mean_coverage(passes: pd.DataFrame, prefix: str = "") -> dict[str, float]:
    """Each measure's mean over the rows of a table of passes."""
    return {name: float(passes[prefix + name].mean()) for name in MEASURES}


def _headlines(
    setup: Setup, passes: pd.DataFrame, footprints: Sequence[tuple[Footprint, Footprint]], instances: Path
) -> dict[str, Any]:
    """From the kept `passes`, each with the footprint of its wins and that of random instances."""
    study, evaluator = setup.study, setup.study.evaluator
    wins = {name: int(passes[f"wins_{name}"].sum()) for name in setup.portfolio}
    coverage, by_chance = (pooled(column).counts() for column in zip(*footprints, strict=True))
    figures = {
        "instances": sum(wins.values()),
        "wins": wins,
        "coverage": coverage,
        "per_pass": mean_coverage(passes),
        "ceilings": setup.grid.ceilings(len(setup.portfolio)),
        "ranges": dict(zip(study.feature_names, setup.grid.ranges.tolist(), strict=True)),
        "bins_per_feature": setup.grid.bins,
        "families": None,
        "margins": None,
        "random_instances": {"coverage": by_chance, "per_pass": mean_coverage(passes, _RANDOM)},
    }
    if setup.config.search.store:
        table = pd.read_parquet(
            instances, columns=["target", "gap", *evaluator.score_columns], read_dictionary=["target"]
        )
        figures["families"] = {name: int(passes[f"families_{name}"].sum()) for name in setup.portfolio}
        figures["margins"] = margins(
            leads(table, evaluator.score_prefix, evaluator.maximise), setup.portfolio
        )
    return figures
