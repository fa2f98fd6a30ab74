"""Whether a find holds: on fresh runs, against the best score known, and without rounding."""

import math
from collections.abc import Sequence

import numpy as np

from knapscape.kernels.rng import Random
from knapscape.problems.plain import Plain
from knapscape.search.parameters import SearchParameters
from knapscape.search.worst.assessment import Assessor
from knapscape.search.worst.band import Band
from knapscape.search.worst.finds import Find, Verdict
from knapscape.solvers.answers import plain_solution
from knapscape.solvers.confirmation import Claim, Confirmation
from knapscape.solvers.solver import Arguments

_KEPT_WHEN_MAGNIFIED = 0.8  # of the severity above 1


def confirmed(
    assessor: Assessor, finds: Sequence[Find], parameters: SearchParameters, risk: float, seed: int
) -> list[Find]:
    """`finds` against the best score known, and on fresh runs if there is noise.

    One that does not hold becomes a tie. `risk` is this test's share of `confirmation.RISK`.
    """
    cases = [assessor.case_of(find.instance, find.solution) for find in finds]
    verdicts = [find.verdict for find in finds]
    if assessor.band and assessor.timed and finds:
        verdicts = _timed_in_turns(assessor, assessor.band, cases, parameters.timing_runs, Random(seed))
    elif assessor.is_noisy and finds:
        verdicts = _on_fresh_runs(assessor, cases, verdicts, parameters, risk, seed)
    found = []
    for find, case, fresh in zip(finds, cases, verdicts, strict=True):
        score, better, proved, solution = fresh.score, fresh.better, fresh.proved, find.solution
        if assessor.against == "optimum" and assessor.caller.optimum is None:
            best = assessor.problem.call("best_known", assessor.problem.instance(case), "quick")
            if solution is not None and not best.proved:  # there may be a better one than was planted
                other = assessor.problem.call("best_known", assessor.problem.keyed(case), "quick")
                best = other if assessor.scale.severity(other.score, best.score) <= 1 else best
                best = best._replace(bound=other.bound)
            better = (max if assessor.scale.maximise else min)(best.score, find.verdict.better, score)
            proved, solution = better == best.bound, best.solution if better == best.score else None
        verdict = assessor.verdict(score, better, proved, fresh.seed)
        if verdict.severity > assessor.harmless and not is_more_than_rounding(
            assessor, find.instance, verdict
        ):
            verdict = assessor.verdict(score, score, proved, fresh.seed)
        found.append(Find(find.instance, verdict, plain_solution(solution)))
    return found


def remeasured(assessor: Assessor, find: Find, runs: int, random: Random) -> tuple[Verdict, float]:
    """The verdict on so many fresh `runs` on a confirmed `find`, and the standard error of its severity.

    It keeps its verdict if every run fails.
    """
    old, made = (
        find.verdict,
        assessor.verdicts([assessor.case_of(find.instance, find.solution)] * runs, random),
    )
    done = [run if assessor.has_rival else run._replace(better=old.better) for run in made if not run.failure]
    if not done:
        return old, 0.0
    fresh = assessor.averaged(done)
    verdict = assessor.verdict(
        fresh.score, fresh.better if assessor.has_rival else old.better, old.proved, old.seed
    )
    error = assessor.scale.error([(run.score, run.better) for run in done])
    # Runs that are all alike may have missed what the earlier ones met.
    return verdict, error or abs(verdict.severity - old.severity) / 2


def is_more_than_rounding(
    assessor: Assessor, instance: Plain, verdict: Verdict, is_strict: bool = False
) -> bool:
    """Where a problem rounds its instances' numbers: whether the fault remains without that.

    It must remain on a magnified instance. If `is_strict`, or if that cannot be told, rounding must also
    be unable to explain the shortfall on this one.
    """
    if assessor.measures_cost or not assessor.problem.can("rounding"):
        return True
    case = assessor.problem.restored(instance)
    if not (slack := assessor.problem.call("rounding", assessor.problem.instance(case))):
        return True
    is_clear = abs(verdict.score - verdict.better) > slack
    if assessor.is_noisy or (is_strict and not is_clear):
        return is_clear
    magnified = assessor.problem.stored(assessor.problem.call("magnified", assessor.problem.instance(case)))
    (large,) = assessor.on_seeds([magnified], [verdict.seed])
    if large.failure:
        return is_clear
    is_as_bad = large.severity - 1 >= _KEPT_WHEN_MAGNIFIED * (verdict.severity - 1)
    return is_as_bad and abs(large.score - large.better) > slack


def _timed_in_turns(
    assessor: Assessor, band: Band, cases: Sequence[Arguments], runs: int, random: Random
) -> list[Verdict]:
    """Each case's runs lie far apart in time, so that all meet the machine's slow spells alike."""
    rounds = [assessor.verdicts(cases, random) for _ in range(runs)]
    seconds = np.nan_to_num([[run.score for run in own] for own in rounds], nan=1e3 * band.high)
    usual, are_steady = (array.tolist() for array in band.usual_seconds(seconds.clip(1e-9)))
    return [
        assessor.verdict(score, math.nan, is_steady, run.seed)
        for score, is_steady, run in zip(usual, are_steady, rounds[0], strict=True)
    ]


def _on_fresh_runs(
    assessor: Assessor,
    cases: Sequence[Arguments],
    verdicts: Sequence[Verdict],
    parameters: SearchParameters,
    risk: float,
    seed: int,
) -> list[Verdict]:
    """Each one's scores on fresh runs. A solver that is not behind after all gets a tie."""
    claim = Claim(
        target=1,
        # Nothing is ever ahead of the optimum, so there one fresh shortfall is proof.
        varying=[assessor.has_rival] * 2,
        maximise=assessor.scale.maximise,
        least_lead=parameters.timing_margin if assessor.timed else 0.0,
        runs=parameters.timing_runs if assessor.timed else parameters.confirmation_runs,
        risk=risk,
        tolerance=assessor.scale.tolerance,
        timed=assessor.timed,
        skips_failures=True,
    )
    test = Confirmation(len(cases), claim, seed)
    for rows, seeds in test.rounds():
        scores = np.empty((*seeds.shape, 2))
        for column, row in enumerate(rows.tolist()):
            runs = assessor.on_seeds([cases[row]] * len(seeds), seeds[:, column].tolist())
            scores[:, column] = [
                (run.score, run.score if assessor.against == "none" else run.better) for run in runs
            ]
        test.add(rows, scores)
    fresh = []
    for verdict, is_behind, (score, better) in zip(verdicts, test.holds, test.middles.tolist(), strict=True):
        if math.isnan(score):  # every fresh run has failed
            score = better = 0.0 if assessor.against == "none" else verdict.better
        if assessor.against == "none":
            better = math.nan
        elif assessor.has_rival and not is_behind:
            better = score
        fresh.append(verdict._replace(score=score, better=better))
    return fresh
