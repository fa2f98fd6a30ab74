"""The examples that a page works through: an instance, and the answers of two solvers side by side."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from knapscape.files import write_text
from knapscape.folders.folder import EXAMPLES
from knapscape.problems.checked import CheckedProblem
from knapscape.solvers.answers import plain_solution
from knapscape.solvers.outcome import Outcome
from knapscape.solvers.solver import Arguments

MOST_NUMBERS = 50_000
"""A larger instance is no example."""


def worked_example(
    problem: CheckedProblem, name: str, instance: Arguments, outcomes: Mapping[str, Outcome]
) -> dict[str, Any]:
    """An entry of examples.json. `outcomes` has one or two solvers by name, the better one first."""
    solutions: Sequence[Any] = [
        None if isinstance(outcome.solution, str) else outcome.solution for outcome in outcomes.values()
    ]

    def phrase(member: str, *given: Any) -> str | None:
        is_known = problem.can(member) and all(solution is not None for solution in given)
        return str(problem.call(member, problem.instance(instance), *given)) if is_known else None

    answers = [
        {
            "solver": solver,
            "score": outcome.score,
            "solution": plain_solution(outcome.solution),
            "words": phrase("in_words", own),
            "contrast": phrase("contrast", own, other) if len(outcomes) > 1 else None,
        }
        for (solver, outcome), own, other in zip(outcomes.items(), solutions, solutions[::-1], strict=True)
    ]
    return {"name": name, "instance": problem.written(instance), "answers": answers}


def write_examples(folder: Path, examples: Sequence[Mapping[str, Any]]) -> None:
    """Write examples.json into a run's `folder`, an example a line."""
    write_text(folder / EXAMPLES, "[" + ",\n".join(map(json.dumps, examples)) + "]\n")
