"""The stages of one attempt at a run of `worst`, from the searches to the closer look at their finds."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from knapscape.commands.common.session import Session
from knapscape.commands.common.setup import digest_of
from knapscape.commands.worst.closer_look import (
    conditions_task,
    lasting_task,
    measure_task,
    race_task,
    solutions_task,
)
from knapscape.commands.worst.leaders import with_leaders_measured
from knapscape.commands.worst.summary import Findings, Shrunk
from knapscape.commands.worst.tasks import (
    WorstSetup,
    blocks_task,
    check_task,
    given_task,
    sample_task,
    search_task,
    shrink_task,
    timeouts_task,
    unpacked,
)
from knapscape.execution.results import Task
from knapscape.kernels.seeds import seed_for
from knapscape.problems.fields.blocks import listed_items
from knapscape.search.worst.examples import Shown
from knapscape.search.worst.finds import Find
from knapscape.search.worst.lasting import Ladder, Rung
from knapscape.search.worst.racing import longest
from knapscape.search.worst.recipes import Recipe
from knapscape.search.worst.shrinking import costly_tries
from knapscape.search.worst.weak_spots import smallest_first

_SHRUNK = 3  # so many finds are shrunk towards each aim, since one may get stuck
_KEPT = 0.9  # the share of a noisy solver's worst severity that shrinking must keep
_KEPT_BY_SMALLEST = 0.5  # the same for its smallest counter-example, which must still be told from luck
_TIMEOUTS_KEPT = 25  # of each search
_REPEATED, MOST_DRAWN = 12, 8000
_SOLVED_IN_A_TASK, _MEASURED_IN_A_TASK = 250, 8

Stage = tuple[str, Callable[..., Any], Sequence[tuple]]
"""A label, a task's function, and each task's arguments."""


class _Aim(NamedTuple):
    """A find to shrink."""

    name: str
    """Of the example that it may become."""
    find: Find
    least: float | None
    """The severity to keep."""
    tries: int | None = None
    """In place of `search.shrink_tries`."""


def findings_of(shared: WorstSetup, session: Session) -> Findings | None:
    """One attempt at the whole run. None if it meets a case whose scores have no ratio."""

    def results(label: str, function: Callable[..., Any], arguments: Sequence[tuple]) -> list[Any]:
        return _side_by_side(shared, session, (label, function, arguments))[0]

    config, assessor = session.config, shared.assessor
    searches = results("Searching", search_task, [()] * config.search.repeats)
    if any(search["met_no_ratio"] for search in searches):
        return None
    in_blocks = results(
        "Searching blocks", blocks_task, [()] * config.search.repeats * bool(config.blocks.evaluations)
    )
    if any(search["met_no_ratio"] for search in in_blocks):
        return None
    given = results("Trying your instances", given_task, [()]) if shared.problem.near else []
    if not any(own["finds"] or own["failures"] for own in (*searches, *in_blocks, *given)):
        return Findings(searches, in_blocks, [], given, [], [], [], Counter(), [])
    samples = results(
        "Sampling at random", sample_task, [(own["evaluations"], own["cost"]) for own in searches]
    )
    unconfirmed = [*searches, *samples, *given, *in_blocks]
    checks = results("Confirming", check_task, [(result["finds"],) for result in unconfirmed])
    if any(result["met_no_ratio"] for result in (*unconfirmed, *checks)):
        return None
    for result, check in zip(unconfirmed, checks, strict=True):
        result["finds"] = check["finds"]
    confirmed = [find for result in (*searches, *in_blocks, *samples) for find in result["finds"]]
    finds = _kept(shared, confirmed)
    evaluations, runs = sum(search["evaluations"] for search in (*searches, *in_blocks)), 0
    is_raced = finds and assessor.stochastic and not assessor.measures_cost
    if is_raced and longest(budget := evaluations // 4) > config.search.confirmation_runs:
        (race,) = results("Racing the worst", race_task, [(_distinct_findings(shared, confirmed), budget)])
        finds, runs = _kept(shared, race["finds"]), longest(budget)
    late = results("Confirming timeouts", timeouts_task, _timeouts(shared, searches))
    failures, counts = _failures([*searches, *in_blocks], samples)
    aims = _aims(shared, finds, failures, sum(search["cost"] for search in searches))
    aims = [aim._replace(tries=config.search.shrink_tries) if aim.tries is None else aim for aim in aims]
    ends = results("Shrinking", shrink_task, [(*aim[1:], runs) for aim in aims])
    shrunk = [
        Shrunk(
            aim.name, end["finds"][0], end["shown"] and Shown._make(end["shown"]), bool(aim.tries), end["why"]
        )
        for aim, end in zip(aims, ends, strict=True)
    ]
    timeouts = [find for own in late for find in own["finds"]]
    findings = Findings(searches, in_blocks, samples, given, finds, timeouts, failures, counts, shrunk, runs)
    if assessor.measures_cost:
        return findings

    def measure(finds: list[Find], runs: list[int]) -> tuple[list[Find], list[float]]:
        parts = [
            slice(start, start + _MEASURED_IN_A_TASK) for start in range(0, len(finds), _MEASURED_IN_A_TASK)
        ]
        made = results("Measuring the worst", measure_task, [(finds[part], runs[part]) for part in parts])
        return [find for own in made for find in own["finds"]], [
            error for own in made for error in own["errors"]
        ]

    if assessor.stochastic:
        findings = with_leaders_measured(shared, findings, evaluations // 8, measure)
    return _with_closer_look(shared, session, findings)


def _side_by_side(shared: WorstSetup, session: Session, *stages: Stage) -> list[list[Any]]:
    """The results of each of the `stages`. Their progress has the label of the first that has a task."""
    tasks, found = [], []
    for label, function, arguments in stages:
        for number, own in enumerate(arguments):
            takes_finds = function not in (search_task, blocks_task, sample_task, given_task)
            digest = f"/{digest_of(own)}" if takes_finds else ""
            seed = seed_for(session.config.seed, label, number)
            tasks.append(Task(f"{label}/{number}{digest}{shared.edition}", function, (shared, *own, seed)))
    if tasks:
        with session.progress(next(label for label, _, own in stages if own), len(tasks)) as advance:
            for result in session.tasks.map(tasks):
                found.append(unpacked(result))
                advance()
    left = iter(found)
    return [[next(left) for _ in arguments] for _, _, arguments in stages]


def _with_closer_look(shared: WorstSetup, session: Session, findings: Findings) -> Findings:
    """With the finds' solutions, the conditions of falling behind, and whether the worst case lasts."""
    problem, held = shared.problem, findings.held()
    behind = [own.find for own in held if not own.find.verdict.failure]
    finds = [*behind, *findings.finds] if behind else []
    parts = [(finds[start : start + _SOLVED_IN_A_TASK],) for start in range(0, len(finds), _SOLVED_IN_A_TASK)]
    (solved,) = _side_by_side(shared, session, ("Solving the finds", solutions_task, parts))
    pairs = [pair for own in solved for pair in own["solutions"]]
    solutions = {repr(find.instance): pair for find, pair in zip(finds, pairs, strict=True)}
    count = min(sum(sample["tried"] for sample in findings.samples), MOST_DRAWN)
    arguments = []
    if behind and listed_items(problem.fields) and not problem.near and shared.unit is None:
        shown = (own.find for own in held if own.aim == "worst" and not own.find.verdict.failure)
        worst = next(shown, behind[0])
        others = list({id(find): find for find in shared.worst_of_sizes(findings.finds[::-1])}.values())
        others = sorted(others, key=lambda find: -find.verdict.severity)[:_REPEATED]
        repeated = [find._replace(solution=solutions[repr(find.instance)][1]) for find in (worst, *others)]
        recipes = [Recipe._make(own) for search in findings.in_blocks for own in search["recipes"]]
        arguments = [(repeated, recipes, findings.runs)]
    scaled, when = _side_by_side(
        shared,
        session,
        ("Scaling up", lasting_task, arguments),
        ("Looking for conditions", conditions_task, [(count,)] if held else []),
    )
    ladders = [
        Ladder(kind, Recipe._make(recipe), list(map(Rung._make, rungs)), end)
        for result in scaled
        for kind, recipe, rungs, end in result["ladders"]
    ]
    return findings._replace(solutions=solutions, when=when[0] if when else None, ladders=ladders)


def _distinct_findings(shared: WorstSetup, confirmed: list[Find]) -> list[Find]:
    return smallest_first([find for find in confirmed if shared.assessor.is_finding(find.verdict)])


def _kept(shared: WorstSetup, confirmed: list[Find]) -> list[Find]:
    """The findings, worst first. Those of a hard set need not hold a cell of the map."""
    assessor, spots = shared.assessor, shared.new_spots()
    findings = [find for find in confirmed if assessor.is_finding(find.verdict)]
    if assessor.seeks_hard:
        spots.keep(findings)
        return sorted(spots.finds(), key=lambda find: -find.verdict.height)
    for find in findings:
        spots.offer(find)
    return spots.finds()


def _timeouts(shared: WorstSetup, searches: list[Any]) -> list[tuple[list[Find]]]:
    """The arguments of a `timeouts_task` for each search that has met some. A band has no use for them."""
    if not shared.assessor.seeks_hard or shared.assessor.band:
        return []
    found = [[find for find in search["failures"] if find.verdict.has_timed_out] for search in searches]
    return [(own[:_TIMEOUTS_KEPT],) for own in found if own]


def _failures(searches: list[Any], samples: list[Any]) -> tuple[list[Find], Counter[tuple[int, str]]]:
    """The searches' failures and their counts, with the kinds that only random sampling has met."""
    failures, counts = list[Find](), Counter[tuple[int, str]]()
    for results in (searches, samples):
        met = set(counts)
        for result in results:
            failures += [find for find in result["failures"] if find.verdict.fault not in met]
            counts.update(
                {(place, kind): count for place, kind, count in result["counts"] if (place, kind) not in met}
            )
    return failures, counts


def _aims(shared: WorstSetup, finds: list[Find], failures: list[Find], cost: float) -> list[_Aim]:
    """A find that is to be like given instances, or in a band, would be no longer so if it were shrunk."""
    assessor, aims = shared.assessor, list[_Aim]()

    def keeping(share: float, find: Find) -> float:
        severity = find.verdict.severity
        if not assessor.is_noisy:
            return severity
        return severity - (1 - share) * abs(severity - max(assessor.harmless, 0))

    for fault in sorted({find.verdict.fault for find in failures}):
        if assessor.band and fault[1] == "timeout":  # which has merely overshot
            continue
        own = smallest_first([find for find in failures if find.verdict.fault == fault])
        aims += [_Aim(str(fault), find, None) for find in own[: 1 if fault[1] == "timeout" else _SHRUNK]]
    if assessor.band or shared.problem.near:
        return aims + [_Aim("worst", find, None, 0) for find in finds[:_SHRUNK]]
    if assessor.measures_cost:
        return aims + [
            _Aim("worst", own, keeping(_KEPT, own), costly_tries(assessor, own, cost)) for own in finds[:1]
        ]
    for find in smallest_first(finds)[:_SHRUNK]:
        may_be_luck = assessor.is_noisy and assessor.has_rival
        aims.append(_Aim("smallest", find, keeping(_KEPT_BY_SMALLEST, find) if may_be_luck else None))
    if assessor.is_noisy:  # the few runs of shrinking cannot tell whether it keeps all of the severity
        aims += [_Aim("worst", find, None, 0) for find in finds[:1]]
    return aims + [_Aim("worst", find, keeping(_KEPT, find)) for find in finds[:_SHRUNK]]
