"""The summary of a `stress` run. It holds the words for each shift, so that a report needs no user's code."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from knapscape.cautions import caution
from knapscape.commands.common.failures import by_solver_and_kind
from knapscape.commands.stress.dispatch import Dispatcher
from knapscape.commands.stress.rival import Pair
from knapscape.commands.stress.tasks import StressSetup
from knapscape.problems.shifts.shift import Point, Shift
from knapscape.search.stress.exploration import WORSE_THAN_HOME, AtHome, Exploration
from knapscape.search.stress.following import Break, Ladder
from knapscape.search.stress.referee import Referee
from knapscape.search.stress.trials import SURVEY, Trials

LeftOut = tuple[str, str, Any]
"""Why a value was not tried, the name of its shift, and that value."""

_STANDINGS = {1: "behind", -1: "ahead", 0: "open"}
_SURPRISE = 4  # standard errors


def about_run(setup: StressSetup, pair: Pair, dispatcher: Dispatcher) -> dict[str, Any]:
    """The keys that describe the problem, the solvers and their calls."""
    names = [solver.name for solver in pair.solvers]
    failed = Counter((own.solver, own.failure.kind) for own in dispatcher.failures())
    return setup.problem.summary() | {
        "portfolio": names,
        "solver": names[0],
        "against": names[1],
        "rival_candidates": pair.candidates,
        "stochastic": [solver.name for solver in pair.solvers if solver.stochastic],
        "claims": [solver.name for solver in pair.solvers if solver.habits.claims],
        "failures": by_solver_and_kind(failed, names),
        "calls": len(dispatcher.seconds()),
    }


def about_home(setup: StressSetup, home: AtHome, given: int) -> dict[str, Any]:
    """The solver on the user's own instances, and on fresh samples like them."""
    own, fresh = home.given.shares, home.resampled.shares
    if len(own) and len(fresh) > 1 and not setup.is_random:
        deviation = max(fresh.std(ddof=1), own.std())
        if (
            abs(own.mean() - fresh.mean())
            > _SURPRISE * deviation * math.sqrt(1 / len(own) + 1 / len(fresh))
            > 0
        ):
            caution(
                f"The solver is {home.given.estimate.behind:+.1%} behind on your instances, but "
                f"{home.resampled.estimate.behind:+.1%} on samples like them. So your instances have some "
                "structure that resampling loses, and the breaks are those of data without it."
            )
    shown, sign = (home.resampled, home.resampled_sign) if setup.is_random else (home.given, home.given_sign)
    return _figures(shown) | {
        "instances": given,
        "instances_used": len(setup.instances),
        "is_random": setup.is_random,
        "standing": _STANDINGS[sign],
        "resampled": _figures(home.resampled) | {"standing": _STANDINGS[home.resampled_sign]},
        "decisions": _decisions(home.resampled),
    }


def about_shifts(
    shifts: Mapping[str, Shift],
    found: Exploration,
    home: AtHome,
    names: Sequence[str],
    left_out: Sequence[LeftOut],
    all_trials: Sequence[Trials],
) -> dict[str, Any]:
    """The breaks, and what else is known of each of the shifts with these `names`."""
    broken = {own.point for own in found.breaks}
    unbroken = [own.ladder for own in found.followed if broken.isdisjoint(_points_of(own.ladder))]
    held = [_about_unbroken(shifts, ladder, home.referee, all_trials) for ladder in unbroken]
    unanswered = [own.request for own in all_trials if own.is_left_out and own.request.stream == SURVEY]
    lost: dict[str, dict[str, list[Any]]] = {}
    for why, name, value in [*left_out, *(("rival", *own[0]) for own, _, _ in unanswered if len(own) == 1)]:
        lost.setdefault(why, {}).setdefault(name, []).append(value)
    return {
        "breaks": [_about_break(shifts, own, home.referee) for own in found.breaks],
        "held": [entry for entry in held if entry and not entry["is_close"]],
        "close": [entry for entry in held if entry and entry["is_close"]],
        "left_out": lost,
        "untried": [name for name in names if name not in {own.ladder.name for own in found.followed}],
        "most_samples": home.referee.most_samples,
        "could_miss": home.referee.overlooked,
        "break_level": home.referee.level and WORSE_THAN_HOME * home.resampled.estimate.behind,
        "combinations": found.combinations,
        "shift_homes": {own.ladder.name: shifts[own.ladder.name].home for own in found.followed},
        "jagged_shifts": [name for name, shift in shifts.items() if not shift.is_smooth],
        "again": [_at(shifts, trials) | {"is_broken": is_broken} for is_broken, trials in found.again],
    }


def _figures(trials: Trials) -> dict[str, Any]:
    estimate = {key: None if math.isnan(value) else value for key, value in trials.estimate._asdict().items()}
    failure = trials.failures and {"kind": trials.failures[0].kind, "message": trials.failures[0].cause}
    return estimate | {"failure": failure or None, "failed": len(trials.failures)}


def _decisions(trials: Trials) -> list[dict[str, Any]]:
    return [{"name": name, "solver": own, "rival": rival} for name, (own, rival) in trials.decisions.items()]


def _at(shifts: Mapping[str, Shift], trials: Trials) -> dict[str, Any]:
    values = dict(trials.request.point)
    phrases = [shift.phrase(name, values[name]) for name, shift in shifts.items() if name in values]
    text = " and ".join(phrases) + (" together" if len(phrases) > 1 else "")
    return {"shifts": values, "text": text, **_figures(trials)}


def _about_break(shifts: Mapping[str, Shift], found: Break, referee: Referee) -> dict[str, Any]:
    entry = _at(shifts, found.trials)
    if found.goes_on:
        ((name, value),) = found.point
        entry["text"] += " or more" if abs(value) > abs(shifts[name].home) else " or less"
    if referee.has_failed(found.trials):  # the samples that it has answered would flatter it
        entry |= dict.fromkeys(("behind", "low", "high"))
    else:
        entry["failure"] = None
    entry["held_again"] = found.held_again and dict(found.held_again)
    return entry | {"worst": found.worst and _at(shifts, found.worst), "decisions": _decisions(found.trials)}


def _points_of(ladder: Ladder) -> list[Point]:
    return list(map(ladder.point, range(len(ladder.values))))


def _about_unbroken(
    shifts: Mapping[str, Shift], ladder: Ladder, referee: Referee, all_trials: Sequence[Trials]
) -> dict[str, Any] | None:
    """Its furthest point, or the worst of those at which a loss is neither confirmed nor ruled out."""
    tried = [
        max(own, key=lambda trials: (trials.request.stream != SURVEY, len(trials.own)))
        for point in _points_of(ladder)
        if (
            own := [
                trials
                for trials in all_trials
                if trials.request.point == point and len(trials.own) and not trials.is_left_out
            ]
        )
    ]
    if not tried:
        return None
    doubtful = [trials for trials in tried if not referee.has_held(trials)]
    return _at(shifts, max(doubtful, key=referee.harm, default=tried[-1])) | {"is_close": bool(doubtful)}
