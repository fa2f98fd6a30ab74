"""`compare`: run a portfolio on given instances, and say who is ahead."""

import logging
import math
import uuid
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from knapscape.analysis import statistics
from knapscape.analysis.relatives import Relatives
from knapscape.analysis.standings import Standings
from knapscape.cautions import caution
from knapscape.commands.common.answers import write_examples
from knapscape.commands.common.failures import by_solver_and_kind
from knapscape.commands.common.plan import Plan
from knapscape.commands.common.session import Session
from knapscape.commands.compare import checks, tables, yardsticks
from knapscape.commands.compare.calls import Calls
from knapscape.commands.compare.data_files import Stamps, data_of, unchanged
from knapscape.commands.compare.dispatch import Comparison, Dispatcher
from knapscape.commands.compare.earlier import Earlier, code_digests, known_digest
from knapscape.commands.compare.example import pair_to_show, worked_instance
from knapscape.commands.compare.given import Given, read_given
from knapscape.commands.compare.sizing import fit_runs
from knapscape.commands.compare.tasks import CompareSetup
from knapscape.config.compose import without_instances
from knapscape.config.rules import rules_of
from knapscape.config.schema import Config
from knapscape.errors import require
from knapscape.problems.checked import CheckedProblem, Feature, find_problem
from knapscape.problems.functions import names_in_portfolio
from knapscape.problems.programs import solver_named
from knapscape.solvers.examination import caution_of
from knapscape.solvers.solver import Solver

log = logging.getLogger(__name__)

MOST_CALLS = 10**8
_BRIEF_WORK = 10**9  # the heuristics take up to the square of an instance's size
_SOLVERS_FOR_TOLERANCE = 32


def prepare(config: Config) -> Plan:
    """Check the solvers, and read the instances and any results that can be taken over."""
    problem = find_problem(config)
    solvers = _solvers(problem, config)
    given = read_given(problem, config, solvers)
    most = len(given) * max(config.compare.shuffles, 1)
    most *= sum(config.compare.runs if solver.takes_seed else 1 for solver in solvers)
    require(
        most <= MOST_CALLS, f"instances × solvers × runs × shuffles is {most:,}; the limit is {MOST_CALLS:,}"
    )
    features = yardsticks.features_for(given, config.features, config.objects, config.plugin_dir)
    _require_distinct_columns(problem, features, solvers)
    effort = yardsticks.effort_for(given, config.compare.yardstick)
    if config.ray.mode != "serial":
        config.objects.require_sendable()
    if effort == "full" and np.isnan(given.known).any():
        log.info("The exact solver looks for each optimum. compare.yardstick=bound or best does without it.")
    digests = code_digests(config, given, solvers)
    data = {
        solver.name: {} if solver.trusted else data_of(config, problem, solver.name) for solver in solvers
    }
    light = without_instances(config)
    light.files = []
    setup = CompareSetup(light, problem.tolerance_on(given.instances), uuid.uuid4().hex)
    if config.minutes is not None:
        fit_runs(setup, given, solvers, MOST_CALLS)
    comparison = Comparison(
        setup, given, solvers, features, effort, Earlier.find(config, given, digests, effort)
    )

    def keep(folder: Path) -> None:
        if not config.files:
            given.keep(folder)
        if comparison.earlier:
            comparison.earlier.keep(folder)

    def run(session: Session) -> dict[str, Any]:
        with closing(setup):
            return _run(session, comparison, digests, data)

    return Plan(run, given.digest(), is_brief=_is_brief(comparison, config), problem=problem, keep=keep)


def _solvers(problem: CheckedProblem, config: Config) -> list[Solver]:
    """It also writes their names into `config`, so that the run folder records them."""
    names = names_in_portfolio(problem, config.portfolio or problem.default_portfolio, config.plugin_dir)
    most, mine = rules_of(config.command).most_solvers, config.compare.mine
    require(names, f"{problem.name} has no solvers of its own: name some in portfolio")
    require(
        len(names) <= most, f"portfolio may hold at most {most:,} solvers, and this one has {len(names):,}"
    )
    require(mine in (None, *names), f"compare.mine={mine} is not in the portfolio")
    config.portfolio = names
    return [solver_named(problem, name, config) for name in names]


def _require_distinct_columns(
    problem: CheckedProblem, features: Sequence[Feature], solvers: Sequence[Solver]
) -> None:
    own = [feature.name for feature in features if feature.function or feature.name not in problem.parameters]
    scores = [f"{problem.score_prefix}_{solver.name}" for solver in solvers]
    for name, count in Counter([*tables.COLUMNS, *own, *scores, *problem.keys]).items():
        require(count == 1, f"instances.parquet would have two columns {name}: rename that feature or key")


def _is_brief(comparison: Comparison, config: Config) -> bool:
    """Whether only our heuristics run, on little data and with no process of their own."""
    are_quick = all(
        solver.trusted and not solver.takes_seed and solver.name != "optimum" for solver in comparison.solvers
    )
    work = (
        ((comparison.given.sizes + 300.0) ** 2).sum()
        * len(comparison.solvers)
        * max(config.compare.shuffles, 1)
    )
    return bool(are_quick and not comparison.effort and config.solver.timeout is None and work < _BRIEF_WORK)


def _run(
    session: Session, comparison: Comparison, digests: Mapping[str, str], data: Mapping[str, Stamps]
) -> dict[str, Any]:
    config, given, problem = session.config, comparison.given, comparison.given.problem
    all_calls, measures = Dispatcher(session, comparison).results()
    names = [calls.solver.name for calls in all_calls]
    firsts = [
        calls.by_instance(calls.scores)[:100, 0].tolist() for calls in all_calls[:_SOLVERS_FOR_TOLERANCE]
    ]
    tolerance = comparison.setup.tolerance.widened(firsts)
    checks.check_known(given, measures, tolerance)
    for calls in all_calls:
        _caution_of(calls)
        checks.check_scores(calls, given, measures, tolerance)
    scores = checks.mean_scores(all_calls, tolerance)
    best = (np.fmax if problem.maximise else np.fmin).reduce(scores, axis=1)
    values, kinds = yardsticks.chosen(given, measures, config.compare.yardstick, best)

    columns = given.columns()
    groups = tables.groups_of(given, columns, are_shuffled=config.compare.shuffles > 0)
    relatives = Relatives.of(groups)
    gaps = yardsticks.gaps_of(scores, values[:, None], given, tolerance)
    standings = Standings(names, scores, gaps, values, problem.maximise, relatives.groups)
    own = [place for place, name in enumerate(names) if name not in problem.solvers]
    mine = config.compare.mine or names[min(own or range(len(names)), key=standings.mean_ranks.__getitem__)]
    contest = standings.contest(mine)

    features = {
        feature.name: measures.features[:, place] for place, feature in enumerate(comparison.features)
    }
    numbers = {"optimum": measures.optima, "bound": measures.bounds, "yardstick": values, **features}
    numbers |= {f"{problem.score_prefix}_{name}": scores[:, place] for place, name in enumerate(names)}
    labels = given.labels() | {"group": groups, "identity": given.identities, "yardstick_kind": kinds}
    session.write_table("instances", pa.table(labels | numbers | columns))
    tables.write_results(session.path, all_calls, given, values, tolerance)
    session.write_table("failures", tables.failures_table(all_calls, given, config.seed))
    session.write_table("pairs", tables.pairs_table(contest))
    session.write_table("standings", by_set := tables.standings_table(standings, all_calls, given))
    pair = pair_to_show(scores, standings.mean_ranks, names.index(mine))
    examples = worked_instance(session, comparison, [all_calls[place] for place in pair], scores[:, pair])
    write_examples(session.path, examples)

    figures = ["mean_score", "mean_gap", "total_gap", "mean_rank", "mean_seconds", "failures"]
    overall = by_set[by_set["set"].isna()].set_index("solver")[figures].astype(object)
    return _about_instances(comparison, all_calls, list(columns)) | {
        "solvers": overall.where(overall.notna(), None).to_dict("index"),
        "ahead": [[duel.ahead, *{*duel[:2]} - {duel.ahead}] for duel in contest.duels if duel.ahead],
        "leaders": list(contest.leaders),
        "friedman": contest.friedman and list(contest.friedman),
        "mine": mine,
        "observations": relatives.count,
        "observed": str(relatives) if relatives.exist else None,
        "observations_needed": statistics.fewest_to_tell(max(math.comb(len(names), 2), 1)),
        "yardsticks": dict(Counter(kinds.tolist())),
        "has_gaps": standings.has_gaps,
        "best": standings.best_single_and_each(),
        "reuse": {
            "digests": dict(digests),
            "data": {name: unchanged(own, config.plugin_dir or ".") for name, own in data.items()}
            | dict(comparison.earlier.data if comparison.earlier else {}),
            "known": known_digest(given),
            "effort": comparison.effort,
            "characters": {calls.solver.name: calls.character for calls in all_calls},
        },
    }


def _caution_of(calls: Calls) -> None:
    caution_of(calls.solver)
    if calls.character.is_unknown and not calls.solver.stochastic and not np.isnan(calls.scores).all():
        caution(
            f"{calls.solver.name} was too slow to find out whether its answers vary, so it ran once on each "
            "instance. For more runs, give it a further parameter, seed."
        )


def _about_instances(comparison: Comparison, all_calls: Sequence[Calls], keys: list[str]) -> dict[str, Any]:
    """The keys of the summary that describe the problem, the instances and the calls."""
    given: Given = comparison.given
    names, failures = [calls.solver.name for calls in all_calls], Counter[tuple[int, str]]()
    for place, calls in enumerate(all_calls):
        counts = np.bincount(calls.failures, minlength=len(calls.causes)).tolist()
        for cause, count in zip(calls.causes, counts, strict=True):
            if cause and count:
                failures[place, cause.kind] += count
    return given.problem.summary() | {
        "instance_columns": keys,
        "features": [feature.name for feature in comparison.features],
        "added_features": [feature.name for feature in comparison.features if feature.function],
        "portfolio": names,
        "stochastic": [calls.solver.name for calls in all_calls if calls.solver.stochastic],
        "claims": [
            calls.solver.name
            for calls in all_calls
            if calls.is_claim.any() and calls.solver.name != "optimum"
        ],
        "failures": by_solver_and_kind(failures, names),
        "instances": len(given),
        "searched_for": int(given.file.table.filter(["target", "break"]).notna().any(axis=1).sum()),
        "sorted": given.orders(),
        "calls": sum(len(calls.scores) for calls in all_calls),
        "reused_calls": sum(calls.reused for calls in all_calls),
    }
