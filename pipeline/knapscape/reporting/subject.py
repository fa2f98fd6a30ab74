"""The parts of a page that show a run's problem: what it is, and drawings of its instances."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from knapscape.errors import InputError
from knapscape.folders.folder import Run
from knapscape.folders.stored_problem import StoredProblem
from knapscape.reporting import glossary
from knapscape.reporting.page import Page
from knapscape.reporting.style import colours, panels, short

_IN_A_ROW = 4


class Drawing(NamedTuple):
    """One panel."""

    title: str
    instance: Mapping[str, Any]
    """As a table or JSON holds it."""
    solution: Any
    """None if it is not known. One that was kept only as text is not drawn."""
    colour: str
    mark: Sequence[float] | None = None
    """A point to put a ring round."""


def add_subject(page: Page, run: Run, solvers: Sequence[str] = ()) -> None:
    """The section that explains the problem, its portfolio or these `solvers`, and a search's features."""
    page.heading("What was compared")
    problem = StoredProblem.of(run)
    better = f"Here a {'higher' if problem.maximise else 'lower'} score is better."
    if run.summary.get("against") == "none":
        better = "This run looks at what an instance costs the solver, and not at its score."
    about = (
        problem.glossary.about or f"The problem is your own: {problem.name}. {run.summary['about']}".strip()
    )
    keys = [(problem.settings or {})[key] for key in problem.glossary.scoring_keys]
    page.paragraph(" ".join([about, *(problem.glossary.about_scores[value] for value in keys), better]))
    page.key(glossary.solvers(run, solvers or run.summary["portfolio"]))
    if run.summary["features"]:
        page.fold("The features: numbers that describe an instance")
        page.key(glossary.features(run))


def add_drawings(page: Page, run: Run, name: str, drawings: Sequence[Drawing]) -> None:
    """A figure by the problem's `draw`. Where its code is not at hand, the one that the run made stays."""
    stored = StoredProblem.of(run)
    problem, caption = page.problem or stored.at_hand, stored.glossary.about_drawings
    if not (problem and problem.can("draw") and drawings):
        if (run.path / "figures" / f"{name}.png").is_file():
            page.stored_figure(name, caption)
        return
    figure, axes = titled_panels([drawing.title for drawing in drawings])
    for panel, (_, instance, solution, colour, mark) in zip(axes, drawings, strict=True):
        palette = cycler(color=[colour, *colours(list("abcdefgh")).values()])
        panel.set_prop_cycle(palette)
        try:
            with rc_context({"axes.prop_cycle": palette}):
                values = problem.instance(problem.typed(instance)[0])
                problem.call("draw", panel, values, None if isinstance(solution, str) else solution)
        except InputError as error:  # which must not cost the run its report
            page.warning(f"There are no drawings, because {error}")
            return
        if mark:
            panel.scatter(
                *mark, 420, facecolors="none", edgecolors="#D55E00", linewidths=1.8, zorder=5, clip_on=False
            )
    if any(drawing.mark for drawing in drawings):
        caption += " The ring marks the first decision after which the optimum was out of reach."
    page.figure(name, figure, caption)


def titled_panels(titles: Sequence[str], **options: Any) -> tuple[Figure, list[Any]]:
    """A figure with a panel for each of the `titles`."""
    rows, columns = math.ceil(len(titles) / _IN_A_ROW), max(2, min(len(titles), _IN_A_ROW))
    figure, axes = panels(rows, columns, rows * (2.7 if columns > 2 else 3.6), **options)
    for spare in axes[len(titles) :]:
        spare.set_visible(False)
    for panel, title in zip(axes, titles, strict=False):
        panel.set_title(textwrap.fill(short(title, 120 // columns), 88 // columns, break_long_words=False))
    return figure, axes[: len(titles)]
