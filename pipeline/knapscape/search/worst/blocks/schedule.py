"""One search over blocks: round after round, a climb in each niche, from anywhere or from an earlier peak."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from knapscape.kernels.rng import Random
from knapscape.problems.blocks import LASTING, OPTIMUM, Blocks, Niche
from knapscape.problems.fields.blocks import FieldBlocks
from knapscape.problems.fields.chance import below
from knapscape.problems.plain import plain
from knapscape.search.worst.assessment import Assessor
from knapscape.search.worst.blocks.annealing import (
    BETTER,
    BOTH,
    MOST_RUNS,
    SOLVER,
    Answer,
    Ask,
    Climb,
    Peak,
    anneal,
    height_of,
    most_runs,
)
from knapscape.search.worst.blocks.probing import probe
from knapscape.search.worst.climbing import Patience
from knapscape.search.worst.finds import Find, Verdict, find_of
from knapscape.search.worst.recipes import Recipe
from knapscape.search.worst.weak_spots import WeakSpots
from knapscape.solvers.caller import Options
from knapscape.solvers.outcome import Call

_STEPS_A_NICHE, _FEWEST_NICHES = 10_000, 2
_ROUNDS, _FEWEST_STEPS, _MOST_STEPS = 2, 50, 100_000
_COLDEST, _HOTTEST = 2e-3, 3e-2
_EFFORTS = (2, 4, 1)  # for an optimum of 2 and on, where scores are counts. Larger ones are slow to prove
_RECIPES, _ENLARGED, _POLISHING_STEPS = 4, 8, 300
_SIDE_BY_SIDE, _NOISY_RUNS = 8, 32


class Searched(NamedTuple):
    """What a search gives besides its finds."""

    evaluations: int
    recipes: list[Recipe]


class BlockSearch:
    """Fills `spots` with about so many `evaluations` of `blocks`."""

    def __init__(
        self, assessor: Assessor, blocks: Blocks, spots: WeakSpots, evaluations: int, random: Random
    ) -> None:
        self._assessor, self._blocks, self._spots, self._random = assessor, blocks, spots, random
        self._budget, self._spent, self._patience = evaluations, 0, Patience(assessor)
        self._may_enlarge = True
        self._peaks: dict[Niche, list[Peak]] = {}
        """The highest first."""
        steps = evaluations // (_NOISY_RUNS if assessor.is_noisy else 1)
        self._niches = blocks.niches(max(steps // _STEPS_A_NICHE, _FEWEST_NICHES))
        self._counted = self._counted_niches()
        self._niches += self._counted

    def run(self) -> Searched:
        """It ends early if calls keep hanging or crashing."""
        starts = self._starts()
        if is_compiled(self._assessor, self._blocks):
            name, rng = self._assessor.caller.solvers[0].name, self._random.numpy
            for niche, genome, steps, heat in starts:
                self._spent += steps
                self._note(niche, Peak(*self._blocks.climb(name, genome, niche, steps, heat, rng)))
        else:
            self._climb_side_by_side((start[0], self._climb(*start)) for start in starts)
        peaks = self._peaks.get(Niche(LASTING), [])[:_RECIPES]
        return Searched(self._spent, [Recipe.of(*self._blocks.motifs(peak.genome)) for peak in peaks])

    def _counted_niches(self) -> list[Niche]:
        """One for each small optimum, if the problem's scores are counts that its blocks know nothing of."""
        assessor, sizes = self._assessor, self._assessor.problem.sizes
        is_plain = isinstance(self._blocks, FieldBlocks) and not (
            assessor.is_noisy or assessor.scale.maximise
        )
        if not (is_plain and sizes and assessor.has_counts):
            return []
        most = sizes[1] // 2
        efforts = zip(range(2, most + 1), _EFFORTS, strict=False)
        return [Niche(OPTIMUM, count) for count, effort in efforts for _ in range(effort)]

    def _starts(self) -> Iterator[tuple[Niche, Any, int, float]]:
        """Each climb's niche, first genome, steps and heat. It sees the peaks of those that have ended."""
        rng, niches = self._random.numpy, self._niches
        longest = min(max(self._budget // (_ROUNDS * len(niches)), _FEWEST_STEPS), _MOST_STEPS)
        left = self._budget
        for niche in itertools.cycle(niches):
            if left <= 0 or not self._patience or self._assessor.met_no_ratio:
                return
            near = [own for own in self._peaks if LASTING in (own.key, niche.key) or own.key == niche.key]
            near = [own for own in near if niche.value - 2 <= own.value <= niche.value + 1 or not own.value]
            peaks = self._peaks[near[below(len(near), rng)]] if near and below(2, rng) else []
            earlier = peaks[int(len(peaks) * rng.random() ** 3)].genome if peaks else None
            genome = self._blocks.start(niche, earlier, rng)
            if genome is None:
                left -= _FEWEST_STEPS
                continue
            steps = min(int(longest * self._share(niche)), left)
            left -= steps
            heat = _COLDEST * (_HOTTEST / _COLDEST) ** rng.random()
            yield niche, genome, steps, heat / 3 if peaks else heat

    def _share(self, niche: Niche) -> float:
        """Of the longest climb's steps. Counts change only after a long way, and noise takes many calls."""
        if self._assessor.is_noisy:
            return most_runs(niche) / MOST_RUNS
        return 2 if niche in self._counted else 0.2 ** self._random.numpy.random()

    def _climb(self, niche: Niche, genome: Any, steps: int, heat: float) -> Climb:
        blocks, rng = self._blocks, self._random.numpy
        if niche not in self._counted:
            return anneal(blocks, genome, niche, steps, heat, self._assessor.is_noisy, rng)
        assert isinstance(blocks, FieldBlocks)
        return probe(blocks, genome, niche, steps, 0.01 + heat, rng)

    def _climb_side_by_side(self, climbs: Iterator[tuple[Niche, Climb]]) -> None:
        """Calls go to the solver's process in batches, which costs less than one by one."""
        going: list[tuple[Niche, Climb, Answer | None]] = []
        while self._patience and not self._assessor.met_no_ratio:
            going += [(*climb, None) for climb in itertools.islice(climbs, _SIDE_BY_SIDE - len(going))]
            if not going:
                return
            asking = []
            for niche, climb, answer in going:
                try:
                    asking.append((niche, climb, climb.send(answer)))  # type: ignore[arg-type]
                except StopIteration as end:
                    if end.value:
                        self._note(niche, end.value)
            answers = self._answers([ask for _, _, ask in asking])
            going = [
                (niche, climb, answer) for (niche, climb, _), answer in zip(asking, answers, strict=True)
            ]

    def _answers(self, asks: list[Ask]) -> list[Answer]:
        assessor, runs = self._assessor, [ask for ask in asks for _ in range(ask.runs)]
        both, alone, better = (
            [ask.case for ask in runs if ask.scores == own] for own in (BOTH, SOLVER, BETTER)
        )
        seeds = [self._random.bits() >> 33 if assessor.stochastic else 0 for _ in both]
        assessed = assessor.with_outcomes(both, seeds, Options(solutions=not assessor.has_rival))
        solved = assessor.caller.outcomes([Call(0, case) for case in alone])
        self._spent += len(runs)
        for case, (verdict, _) in zip(both, assessed, strict=True):
            if verdict.failure:
                self._patience.note(verdict)
                self._spots.note_failure(Find(plain(case), verdict))
        for outcome in (outcome for outcome in solved if outcome.failure):
            self._patience.note(Verdict.of_failure(0, outcome, 0))
        made = {
            BOTH: iter([(verdict, outcomes[0].solution) for verdict, outcomes in assessed]),
            SOLVER: iter([(_partial(outcome.score, math.nan), None) for outcome in solved]),
            BETTER: iter([(_partial(math.nan, best), None) for best, _ in assessor.optima(better)]),
        }
        return [list(itertools.islice(made[ask.scores], ask.runs)) for ask in asks]

    def _note(self, niche: Niche, peak: Peak) -> None:
        """Keep a climb's peak, and offer its instance to the map, unless that is only for its proportions."""
        if niche.key == LASTING:
            peak = self._enlarged(niche, peak)
        self._peaks[niche] = sorted([*self._peaks.get(niche, []), peak], key=lambda own: -own.height)
        if niche.key != LASTING:
            case = self._blocks.case(peak.genome, niche)
            verdict = self._assessor.repeated(case, _NOISY_RUNS, self._random)
            if not verdict.failure and self._assessor.is_finding(verdict):
                self._spots.offer(find := find_of(case, verdict))
                self._spots.keep([find] * self._assessor.is_noisy)  # so few runs cannot tell the best

    def _enlarged(self, niche: Niche, peak: Peak) -> Peak:
        """A climb exploits a few spare bins if it can. So its peak counts as on a much larger instance."""
        assessor, blocks = self._assessor, self._blocks.enlarged(_ENLARGED)
        if is_compiled(assessor, blocks):
            name, rng = assessor.caller.solvers[0].name, self._random.numpy
            return Peak(*blocks.climb(name, peak.genome, niche, _POLISHING_STEPS, 0.0, rng))
        if self._may_enlarge:
            case = blocks.case(peak.genome, niche)
            ((verdict, outcomes),) = assessor.with_outcomes([case], [0], Options(solutions=True))
            self._may_enlarge = not verdict.failure  # which is beyond the limits, and so no finding
            if self._may_enlarge:
                solution = None if assessor.has_rival else outcomes[0].solution
                return peak._replace(
                    height=height_of(blocks, peak.genome, niche, case, verdict, solution, True)
                )
        return peak


def is_compiled(assessor: Assessor, blocks: Blocks) -> bool:
    """Whether whole climbs run in compiled code."""
    solver = assessor.caller.solvers[0]
    return solver.trusted and assessor.against == OPTIMUM and solver.name in blocks.compiled_solvers


def _partial(score: float, better: float) -> Verdict:
    return Verdict(math.nan, math.nan, score, better, True, 0)
