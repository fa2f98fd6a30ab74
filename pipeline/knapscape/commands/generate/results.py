"""Running the passes that a run reports, and writing their instances and coverage."""

import functools
import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from knapscape.analysis.coverage import Footprint, pooled
from knapscape.analysis.margins import leads, margins
from knapscape.commands.common.failures import FailureLog
from knapscape.commands.common.session import Session
from knapscape.commands.common.setup import Setup
from knapscape.commands.common.trial import Trial, reexamined
from knapscape.commands.generate.dispatch import Dispatcher, Pass, dispatching
from knapscape.commands.generate.instance_table import instance_table, instance_writer
from knapscape.commands.generate.passes import baselines, pass_result, run_pass
from knapscape.commands.generate.report.advice import advice_without_wins
from knapscape.commands.generate.win_sample import WinSample
from knapscape.config.compose import to_dict
from knapscape.execution.results import Task
from knapscape.files import replacing
from knapscape.kernels.seeds import seed_for
from knapscape.search.descriptor import Descriptor
from knapscape.search.parameters import MEASURES

log = logging.getLogger(__name__)


def generate_instances(
    session: Session,
    setup: Setup,
    trial: Trial,
    descriptors: Mapping[str, Sequence[Descriptor]],
    failures: FailureLog,
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Run each label's descriptors, one a pass, on the same seeds. The first label's instances are kept.

    Some wins are then solved again in new processes. If that shows a habit of a solver which the passes did
    not allow for, they are all run again. `failures` are those of the run so far.

    Returns the headline figures of those instances, and the table of all passes.
    """
    while True:
        sample = WinSample(setup.study) if setup.has_users_solvers else None
        with dispatching(session, setup, trial, failures) as dispatcher:
            headlines, table = _run_passes(session, dispatcher, setup, descriptors, sample)
        probes = {place: sample.probes(place) for place in setup.runs} if sample else {}
        edition, setup = setup.edition, reexamined(session, setup, probes)
        solutions = sample.solutions(setup.caller) if sample and setup.edition == edition else {}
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
        dispatcher.failures.write(session.path)
    headlines |= setup.summary() | {"failures": dispatcher.failures.figures(), "solutions": solutions}
    if losers := [name for name, count in headlines["wins"].items() if count == 0]:
        advice = advice_without_wins(to_dict(session.config), losers)
        log.warning("No instance was found that %s wins. %s", " or ".join(losers), advice)
    return headlines, table


def _run_passes(
    session: Session,
    dispatcher: Dispatcher,
    setup: Setup,
    descriptors: Mapping[str, Sequence[Descriptor]],
    sample: WinSample | None,
) -> tuple[dict[str, Any], pd.DataFrame]:
    kept = next(iter(descriptors))
    passes = [(label, repeat) for label, each in descriptors.items() for repeat in range(len(each))]
    threads, cpus = session.tasks.width(setup.threads, len(passes))

    def work(label: str, repeat: int) -> Pass:
        store = label == kept and (session.config.search.store or sample is not None)
        descriptor, seed = descriptors[label][repeat], _seed_of(setup, repeat)
        task = Task(
            f"pass/{label}/{repeat}{setup.edition}", run_pass, (setup, descriptor, seed, threads, store), cpus
        )
        return Pass(task, lambda: descriptor, seed, functools.partial(pass_result, setup, seed, store))

    rows, footprints, random_footprints, families = [], [], [], 0
    results, path = dispatcher.map(work(*entry) for entry in passes), session.path / "instances.parquet"
    with (
        instance_writer(setup.study, path) as write,
        dispatcher.progress("Generating", len(passes), len(passes)) as advance,
    ):
        for (label, repeat), result in zip(passes, results, strict=True):
            if "random_bins" not in result:  # the first release's checkpoints lack these figures
                instances = result if "values" in result else {}
                result = result | baselines(
                    setup, _seed_of(setup, repeat), result["wins"].tolist(), instances
                )
            footprint, random = (
                Footprint(*(result[start + name] for name in MEASURES)) for start in ("", "random_")
            )
            figures = footprint.counts() | {
                f"random_{name}": count for name, count in random.counts().items()
            }
            if not session.config.search.store:
                result.pop("families", None)
            if "families" in result:
                figures["families"] = int(result["families"].sum())
            by_solver = {
                f"{kind}_{name}": count
                for kind in ("wins", "families")
                for name, count in zip(setup.portfolio, result.get(kind, ()), strict=False)
            }
            rows.append({"descriptor": label, "repeat": repeat, **figures, **by_solver})
            if label == kept:
                footprints.append(footprint)
                random_footprints.append(random)
                if sample is None:  # or else the pass may yet be run again
                    _log_pass(session, rows[-1])
            if "values" in result:
                wins = instance_table(setup.study, repeat, result | {"family": result["family"] + families})
                if sample is not None:
                    sample.add(wins)
                if session.config.search.store:
                    write(wins)
                    families += figures["families"]
                del wins
            del result  # before the next pass arrives, as its instances may be large
            advance()

    table = pd.DataFrame(rows)
    write_table(session, "passes", table)
    own = table[table["descriptor"] == kept]
    return _headlines(setup, own, footprints) | _proportions(setup, own, random_footprints, path), table


def _log_pass(session: Session, row: Mapping[str, Any]) -> None:
    names = [*MEASURES, *(f"random_{name}" for name in MEASURES), "families"]
    session.log(row["repeat"], {f"pass/{name}": row[name] for name in names if name in row})


def _seed_of(setup: Setup, repeat: int) -> int:
    return seed_for(setup.config.seed, "pass", repeat)


def write_table(session: Session, name: str, table: pd.DataFrame) -> None:
    """Write `name`.parquet to the run folder."""
    with replacing(session.path / f"{name}.parquet") as temporary:
        table.to_parquet(temporary, index=False)


def mean_coverage(passes: pd.DataFrame) -> dict[str, float]:
    """Each measure's mean over the rows of a table of passes."""
    return {name: float(passes[name].mean()) for name in MEASURES}


def _headlines(setup: Setup, passes: pd.DataFrame, footprints: Iterable[Footprint]) -> dict[str, Any]:
    wins = {name: int(passes[f"wins_{name}"].sum()) for name in setup.portfolio}
    study = setup.study
    return {
        **setup.summary(),
        "instances": sum(wins.values()),
        "wins": wins,
        "coverage": pooled(footprints).counts(),
        "per_pass": mean_coverage(passes),
        "ceilings": setup.grid.ceilings(len(setup.portfolio)),
        "ranges": dict(zip(study.feature_names, setup.grid.ranges.tolist(), strict=True)),
        "bins_per_feature": setup.grid.bins,
    }


def _proportions(
    setup: Setup, passes: pd.DataFrame, random_footprints: Iterable[Footprint], instances: Path
) -> dict[str, Any]:
    """The figures that say how much the headlines mean. Those that need the instances may be None."""
    evaluator, store = setup.study.evaluator, setup.config.search.store
    scores = setup.study.evaluator.columns[len(setup.study.features) :]
    table = pd.read_parquet(instances, columns=["target", "gap", *scores])
    return {
        "families": {name: int(passes[f"families_{name}"].sum()) for name in setup.portfolio}
        if store
        else None,
        "margins": margins(leads(table, evaluator.score_prefix, evaluator.maximise), setup.portfolio)
        if store
        else None,
        "random_instances": {
            "coverage": pooled(random_footprints).counts(),
            "per_pass": {name: float(passes[f"random_{name}"].mean()) for name in MEASURES},
        },
    }
