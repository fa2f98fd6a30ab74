"""The sample that the page of a stress test works through."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from knapscape.commands.common.answers import MOST_NUMBERS, worked_example
from knapscape.commands.common.session import Session
from knapscape.commands.compare.tasks import answer_task
from knapscape.commands.stress.tasks import Contestant, StressSetup
from knapscape.execution.results import Task, from_plain
from knapscape.search.stress.following import Break
from knapscape.search.stress.trials import Trials
from knapscape.solvers.outcome import Outcome


def worked_sample(
    session: Session, setup: StressSetup, pair: Sequence[Contestant], breaks: Sequence[Break], home: Trials
) -> list[dict[str, Any]]:
    """For examples.json: of the break with the smallest samples, one with the solver's median loss.

    Without a break at which the solver answers, it is a median sample from `home`.
    """
    choices = []
    for place, trials in [*((place, own.trials) for place, own in enumerate(breaks)), (None, home)]:
        if len(trials.own) and not trials.failures:
            order = np.argsort(trials.shares, kind="stable")
            if place is not None and (trials.shares > 0).any():
                order = order[trials.shares[order] > 0]
            row = trials.rows[order[len(order) // 2]]
            instance, seed = setup.sample(trials.request.point, trials.request.stream, row)
            assert instance is not None
            if (size := sum(map(np.size, instance))) <= MOST_NUMBERS:
                choices.append(((place is None, size), place, instance, seed))
    if not choices:
        return []
    _, place, instance, seed = min(choices, key=lambda choice: choice[0])
    tasks = [
        Task(
            f"example/{own.name}", answer_task, (setup, own.name, own.character, instance, seed, own.timeout)
        )
        for own in pair[::-1]
    ]
    answers = list(map(from_plain, session.tasks.map(tasks)))
    if not all(answers):
        return []
    outcomes = {own.name: Outcome(**answer) for own, answer in zip(pair[::-1], answers, strict=True)}
    return [worked_example(setup.problem, "this sample", instance, outcomes) | {"break": place}]
