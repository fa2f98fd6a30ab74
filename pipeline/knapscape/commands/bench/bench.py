"""`Bench`: instances that are loaded once, on which one candidate after another is scored."""

import math
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from knapscape.arrays import Floats
from knapscape.commands.bench.feedback import Feedback
from knapscape.commands.compare import yardsticks
from knapscape.commands.compare.checks import beats
from knapscape.commands.compare.given import call_seeds, read_given
from knapscape.commands.compare.tasks import in_order
from knapscape.config.compose import configure
from knapscape.config.keywords import from_keywords, reading
from knapscape.errors import require
from knapscape.execution.limits import usable_workers
from knapscape.problems.candidates import Candidates
from knapscape.problems.checked import find_problem
from knapscape.solvers.answers import beyond
from knapscape.solvers.caller import Options
from knapscape.solvers.outcome import Call, Failure, Outcome
from knapscape.solvers.printing import show_printed


class CandidateFailure(NamedTuple):
    """Why a candidate has no score."""

    kind: str
    """One of "timeout", "crash", "error" and "invalid"."""
    message: str


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `Bench.evaluate` found. A candidate stops at its first failure, and its means are then NaN."""

    scores: Floats
    """One for each of `Bench.names`: the mean of its runs. NaN from a failure on."""
    mean_score: float
    mean_gap: float
    """The mean share by which it is worse than `Bench.yardsticks`. Lower is better for every problem."""
    seconds: float
    """Of all its calls."""
    failure: CandidateFailure | None
    feedback: str
    """A few plain sentences on where it loses most, or on why it failed."""


class Bench:
    """An evaluator for loops that write heuristics. It gives the scores of `compare`, with no run folder.

    Each candidate runs in a new process, which ends with all that it has started. Its solutions are scored
    outside that process, so it can change neither the instances nor its score. This is no security sandbox:
    a candidate can do whatever you can, such as delete files or use the network.

    Args:
        files: As for `compare`: files, folders or runs, or a list of instances as dicts.
        problem: A built-in name, a dotted name, or a problem of your own. By default that of a run among
            the `files`, or else the knapsack.
        timeout: Seconds after which a call on one instance is ended. None waits for ever.
        runs: Of each candidate on each instance, and in each order. All candidates get the same seeds.
        shuffles: Random orders of each instance's items, in place of the given one.
        seed: The root of those seeds and orders.
        known: Best known scores by instance name: a file as for `compare.known`, or a dict.
        yardstick: As `compare.yardstick`, but for "best".
        workers: How many candidates `map` tries at once. By default one for each core.
        columns, capacity: As for `read_instances`.
        keys: Further keys of `compare`, such as `plugin_dir`.

    Example:
        with knapscape.Bench("train/", problem="binpacking", timeout=30) as bench:
            result = bench.evaluate("def priority(item, bins): return item - bins")
    """

    def __init__(
        self,
        files: Any,
        *,
        problem: Any = None,
        timeout: float | None = 30,
        runs: int = 1,
        shuffles: int = 0,
        seed: int = 0,
        known: str | Path | Mapping[str, float] | None = None,
        yardstick: str | None = None,
        workers: int | None = None,
        columns: str | None = None,
        capacity: float | str | Sequence[float] | None = None,
        **keys: Any,
    ) -> None:
        require(workers is None or workers >= 1, f"workers must be at least 1, not {workers}")
        require(yardstick != "best", "a Bench has no portfolio, so its yardstick cannot be the best solver")
        for key in keys.keys() & {"portfolio", "solver", "compare", "out", "ray", "tracking", "slurm"}:
            require(False, f"Bench takes no {key}: see help(knapscape.Bench)")
        own: dict[str, Any] = {"runs": runs, "shuffles": shuffles, "yardstick": yardstick}
        own |= {} if isinstance(known, Mapping) else {"known": known}
        keys |= {"problem": problem, "seed": seed, "solver": {"timeout": timeout}}
        words, objects = from_keywords(
            keys | {"compare": {key: value for key, value in own.items() if value is not None}}
        )
        config = configure("compare", words, objects=objects, **reading(files, columns, capacity))
        self._problem = checked = find_problem(config)
        self._given = given = read_given(checked, config, known=known if isinstance(known, Mapping) else None)
        checked.tolerance = checked.tolerance_on(given.instances)
        features = yardsticks.features_for(given, config.features, config.objects, config.plugin_dir)
        effort = yardsticks.effort_for(given, config.compare.yardstick)
        self._measures = yardsticks.measures_of(
            checked, features, given.instances, given.file.factors, effort, np.isnan(given.known)
        )
        self.names: list[str] = given.names
        """Those of the instances."""
        self.yardsticks, kinds = yardsticks.chosen(given, self._measures, "auto", np.full(len(given), np.nan))
        """For each instance, what its gap is measured from. NaN if the problem has no optimum or bound."""
        names = [feature.name for feature in features]
        self._feedback = Feedback(given, self.yardsticks, kinds, names, self._measures.features, shuffles)

        self._runs, self._calls = runs * max(shuffles, 1), []
        for instance, identity in zip(given.instances, given.identities, strict=True):
            orders = [
                in_order(checked, instance, seed, int(identity), order) for order in range(shuffles)
            ] or [instance]
            seeds = call_seeds(seed, np.full(self._runs, identity), np.arange(self._runs)).tolist()
            self._calls += [Call(0, orders[run // runs], own_seed) for run, own_seed in enumerate(seeds)]
        self._options, self._folder = Options(timeout=timeout, warm_up=0.0), config.plugin_dir or "."
        self._workers, self._lock = workers or usable_workers(), threading.Lock()
        self._idle: list[Candidates] = []
        self._all: list[Candidates] = []

    def evaluate(self, candidate: Any) -> Evaluation:
        """Score one candidate. It raises nothing if that fails. Several threads may call it at once.

        Args:
            candidate: A function, a built-in or dotted name, a program's command, or source text. Of the
                solvers that a text defines, the last one counts that no other calls.
        """
        with self._lock:
            if not self._idle:
                self._all.append(Candidates(self._problem, self._calls, os.fspath(self._folder)))
                self._idle.append(self._all[-1])
            candidates = self._idle.pop()
        try:
            outcomes = candidates.outcomes("candidate", candidate, self._options)
        finally:
            self._idle.append(candidates)
        show_printed()
        return self._evaluation(outcomes)

    def map(self, candidates: Iterable[Any]) -> list[Evaluation]:
        """`evaluate` for each of the `candidates`, on all cores. The results are in their order."""
        require(not isinstance(candidates, str), "map takes a list of candidates, and evaluate takes one")
        with ThreadPoolExecutor(self._workers) as threads:
            try:
                return list(threads.map(self.evaluate, candidates))
            except BaseException:  # such as Ctrl-C, which must not wait for the rest
                threads.shutdown(wait=False, cancel_futures=True)
                self.close()
                raise

    def close(self) -> None:
        """End the processes that wait for candidates. Another `evaluate` would start them again."""
        for candidates in self._all:
            candidates.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _evaluation(self, outcomes: list[Outcome]) -> Evaluation:
        given, scores = self._given, np.full(len(self._calls), np.nan)
        scores[: len(outcomes)] = [outcome.score for outcome in outcomes]
        scores = scores.reshape(len(given), self._runs) / given.file.factors[:, None]
        failed, failure = len(outcomes) - 1, outcomes[-1].failure
        if claims := [call for call, outcome in enumerate(outcomes) if outcome.is_claim]:
            failed, failure = self._refused_claim(claims, scores) or (failed, failure)
        seconds = sum(outcome.seconds for outcome in outcomes)
        if failure:
            scores.flat[failed:] = np.nan
            has_run = bool(seconds) or failed > 0  # as opposed to a text that is no solver
            where = f" on {given.names[failed // self._runs]}" if has_run else ""
            found = CandidateFailure(failure.kind, failure.cause)
            feedback = f"It failed{where} ({failure.kind}): {failure.cause.rstrip('.')}."
            return Evaluation(scores.mean(axis=1), math.nan, math.nan, seconds, found, feedback)
        means = scores.mean(axis=1)
        gaps = yardsticks.gaps_of(means, self.yardsticks, given, self._problem.tolerance)
        return Evaluation(
            means, float(means.mean()), float(gaps.mean()), seconds, None, self._feedback.on(means, gaps)
        )

    def _refused_claim(self, claims: list[int], scores: Floats) -> tuple[int, Failure] | None:
        """A loop would soon learn to make numbers up. So only solutions count, if there can be any."""
        if self._problem.can("score"):
            return claims[0], Failure(
                "invalid", "it returned a number. Return the solution, which is then scored"
            )
        for limits in (self._measures.optima, self._measures.bounds, self._given.known):
            for call in np.flatnonzero(beats(scores, limits, self._given, self._problem.tolerance))[
                :1
            ].tolist():
                return call, Failure("invalid", beyond(scores.flat[call], limits[call // self._runs]))
        return None
