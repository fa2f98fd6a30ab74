"""The examples that a page works through: an instance, and the answers of two solvers side by side."""

import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from knapscape.errors import InputError
from knapscape.files import write_text
from knapscape.folders.folder import EXAMPLES
from knapscape.problems.checked import CheckedProblem
from knapscape.solvers.answers import plain_solution
from knapscape.solvers.outcome import Outcome
from knapscape.solvers.solver import Arguments

log = logging.getLogger(__name__)

MOST_NUMBERS = 50_000
"""A larger instance is no example."""


def worked_example(
    problem: CheckedProblem, name: str, instance: Arguments, outcomes: Mapping[str, Outcome]
) -> dict[str, Any]:
    """An entry of examples.json. `outcomes` has one or two solvers by name, the better one first."""
    solutions = [plain_solution(outcome.solution) for outcome in outcomes.values()]

    def phrase(member: str, *given: Any) -> str | None:
        """A solution that was kept only as text gets none. A mistake here must not cost the run its end."""
        if problem.can(member) and not any(own is None or isinstance(own, str) for own in given):
            try:
                return str(problem.call(member, problem.instance(instance), *given))
            except InputError as error:
                log.warning("The example is not put into words, because %s", error)
        return None

    answers = [
        {
            "solver": solver,
            "score": float(outcome.score),
            "solution": own,
            "words": phrase("in_words", own),
            "contrast": phrase("contrast", own, other) if len(outcomes) > 1 else None,
        }
        for (solver, outcome), own, other in zip(outcomes.items(), solutions, solutions[::-1], strict=True)
    ]
    return {"name": name, "instance": problem.written(instance), "answers": answers}


def write_examples(folder: Path, examples: Sequence[Mapping[str, Any]]) -> None:
    """Write examples.json into a run's `folder`, an example a line."""
    write_text(folder / EXAMPLES, "[" + ",\n".join(map(json.dumps, examples)) + "]\n")
