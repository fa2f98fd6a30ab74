"""The part of a page that works through the examples in a run's examples.json."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from knapscape.folders.folder import EXAMPLES, Run
from knapscape.folders.stored_problem import StoredProblem
from knapscape.reporting.page import Page
from knapscape.reporting.style import colours, short
from knapscape.reporting.subject import Drawing, add_drawings

Example = Mapping[str, Any]

_LONGEST_TEXT, _LONGEST_CONTRAST = 6000, 700
_MOST_DRAWN = 8


def stored_examples(run: Run) -> list[Example]:
    """Those of `run`, if it has any."""
    file = run.path / EXAMPLES
    return json.loads(file.read_bytes()) if file.is_file() else []


def score_text(score: float) -> str:
    """With enough digits to tell close scores apart."""
    return f"{score:,.0f}" if score % 1 == 0 else f"{score:,.7g}"


def add_worked_examples(page: Page, run: Run, examples: Sequence[Example]) -> None:
    """Each example's answers, drawn side by side, and then the numbers from which to check their scores."""
    palette = colours(run.summary["portfolio"])
    drawings = [
        Drawing(
            f"{'against ' if place else ''}{short(answer['solver'], 14)}: {score_text(answer['score'])}",
            example["instance"],
            answer["solution"],
            palette[answer["solver"]],
        )
        for example in examples[:_MOST_DRAWN]
        for place, answer in enumerate(example["answers"])
    ]
    add_drawings(page, run, "examples", drawings)
    meanings = StoredProblem.of(run).glossary.values
    for example in examples:
        answers = example["answers"]
        page.unfold()
        page.paragraph(_outcome(run, example))
        if contrasts := {own["solver"]: own["contrast"] for own in answers if own["contrast"]}:
            if max(map(len, contrasts.values())) > _LONGEST_CONTRAST:
                page.fold(f"How the two solutions of {example['name']} differ")
            page.key(contrasts)
        page.fold(f"The numbers of {example['name']}, and the whole solutions")
        values = {key: shortened(json.dumps(value)) for key, value in example["instance"].items()}
        page.key(
            {f"{key}, {meanings[key]}" if key in meanings else key: text for key, text in values.items()}
        )
        page.key({own["solver"]: _solution_text(own) for own in answers})
    page.unfold()


def _outcome(run: Run, example: Example) -> str:
    form = "{} takes {} seconds" if run.summary["score_prefix"] == "seconds" else "{} scores {}"
    scores = [form.format(own["solver"], score_text(own["score"])) for own in example["answers"]]
    return f"On {example['name']}, {', and '.join(scores)}."


def _solution_text(answer: Mapping[str, Any]) -> str:
    if answer["solution"] is None:
        return "No solution is at hand."
    return shortened(answer["words"] or str(answer["solution"]))


def shortened(text: str, file: str = EXAMPLES) -> str:
    """As much of `text` as a page should hold, and if that is not all, the `file` that has the rest."""
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]} … The rest is in {file}."
