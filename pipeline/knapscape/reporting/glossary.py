"""What the names and terms in a report mean. Each problem's folder explains its own."""

import re
from collections.abc import Sequence

from knapscape.constraints.parameters import MEANINGS
from knapscape.folders.folder import Run
from knapscape.problems import registry

NOVELTY_AUTHORS = "Marrero et al. (2024)"
CONSTRAINTS_AUTHORS = "Liefooghe and Malan (2023)"
ABOUT_SWEEPS = (
    "An evolutionary algorithm packs each knapsack, by changing and combining earlier solutions. Many of "
    "those are too heavy. A strategy decides how such solutions compare with the rest, and the strategies "
    "are ranked on each instance by the best solutions that their runs find."
)
LANDSCAPE = {
    "fsr": "the share of the sampled solutions that are feasible",
    "rfbx": "the share of steps that cross between feasible and infeasible",
    "fvc": "the rank correlation of profit and excess weight, among the infeasible solutions",
    "piz25": "the share of solutions that are in the better half by both profit and excess weight",
    "piz04": "the share of solutions that are in the best fifth by both profit and excess weight",
    "budget": "the evaluations spent so far",
}

TERMS = {
    "95% interval": "A range that holds the true mean, except in one such study out of twenty.",
    "Bin": "One of the equal parts into which a feature's range is cut. One instance is enough to fill it.",
    "Coverage": "How much of the features' ranges a set of instances spans, counted in bins.",
    "Descriptor": "A few numbers, made from an instance's features, by which a search tells if it is new.",
    "Evaluation": "The scoring of one candidate. A budget is a number of evaluations.",
    "Family": "A group of near-copies: instances whose numbers are in almost the same order.",
    "Feasible": "A solution is feasible if it fits the capacity, and a run if it has found one.",
    "Feature": "A number that describes an instance, or a landscape.",
    "Fitness": "While a network is learned, the coverage that one pass reaches with it.",
    "Gap": "How much worse a score is than a yardstick, such as the optimum, as a share of that.",
    "Landscape": "What the solutions that a run has seen are like, summed up in five numbers.",
    "Margin": "The winner's lead over the best other solver.",
    "Mean rank": "A solver's or a strategy's place among the others, averaged over the instances. 1 is best.",
    "Network": "A small neural network that serves as a descriptor. The optimiser CMA-ES learns its weights.",
    "Pass": "One search for each solver's wins. Passes are independent of each other.",
    "PCA": "Principal component analysis: a descriptor made of the features' main linear directions.",
    "Seed": "The number from which a run's random choices follow.",
    "Severity": "How badly the solver does on an instance. Higher is worse.",
}


def terms_in(text: str) -> dict[str, str]:
    """The meaning of each of the `TERMS` that `text` uses, in the singular or the plural."""
    used = [term for term in TERMS if re.search(rf"(?i)\b{term.removesuffix('y')}(y|i?e?s)?\b", text)]
    # Without coverage, a bin is one of bin packing's.
    return {term: TERMS[term] for term in used if term != "Bin" or "Coverage" in used}


def strategies(names: Sequence[str]) -> dict[str, str]:
    """The meaning of each of a sweep's strategies."""
    return {name: MEANINGS.get(name, "your own technique") for name in names}


def solvers(run: Run, names: Sequence[str]) -> dict[str, str]:
    """The meaning of each of these solvers of `run`."""
    known = {
        **registry.glossary(run.summary["problem"]).solvers,
        "optimum": "an exact solver, which finds the best solution",
    }
    own = own_solvers(run)
    return {name: known[name] if name in known and name not in own else "your own solver" for name in names}


def own_solvers(run: Run) -> list[str]:
    """The user's programs and objects in the portfolio of `run`. One may have a built-in solver's name."""
    programs, labels = run.config.get("solver", {}).get("commands", ()), run.config.get("objects", ())
    return [*programs, *(label.removeprefix("solver ") for label in labels if label.startswith("solver "))]


def features(run: Run) -> dict[str, str]:
    """The meaning of each feature of `run`."""
    known, own = registry.glossary(run.summary["problem"]).features, run.summary["added_features"]
    return {
        name: "your own feature" if name in own else known.get(name, "one of your problem's features")
        for name in run.summary["features"]
    }
