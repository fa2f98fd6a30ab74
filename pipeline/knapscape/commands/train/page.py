"""The page of a `train` run: the trees, their rules and their accuracy."""

import json
import math
from collections.abc import Mapping
from itertools import count
from typing import Any

from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from knapscape.commands.train.held_out import HeldOut
from knapscape.commands.train.text import training_finding
from knapscape.constraints.switching.policies import load_rules
from knapscape.constraints.switching.trees import Node, count_leaves
from knapscape.folders.folder import Run
from knapscape.reporting import glossary
from knapscape.reporting.page import Page
from knapscape.reporting.style import FAINT, MUTED, colours, panels
from knapscape.reporting.tables import Cell, Number, Table

_DEEPEST = 6  # more levels would not fit the page at a legible size


def _extent(node: Node, depth: int = 0) -> tuple[int, int]:
    """The rows and the depth that the drawing of `node` takes."""
    if "best" in node or depth == _DEEPEST:
        return 1, depth
    below, above = _extent(node["below"], depth + 1), _extent(node["above"], depth + 1)
    return below[0] + above[0], max(below[1], above[1])


def tree_figure(technique: str, tree: Node) -> Figure:
    """A tree from left to right, with a row for each leaf."""
    rows, deepest = _extent(tree)
    figure, [axes] = panels(1, 1, 0.45 + 0.26 * rows)
    tint = tuple(0.6 + 0.4 * channel for channel in to_rgb(colours([technique])[technique]))
    next_row = count()

    def draw(node: Node, depth: int) -> float:
        if "best" in node:
            label = f"{'best' if node['best'] else 'not best'} ({node['right']:,}/{node['wrong']:,})"
            row, fill, edge = float(next(next_row)), tint if node["best"] else FAINT, "none"
        elif depth == _DEEPEST:
            label, row, fill, edge = f"{count_leaves(node):,} more leaves", next(next_row), "white", "none"
        else:
            ends = [draw(node[side], depth + 1) for side in ("below", "above")]
            label, row, fill, edge = node["feature"], sum(ends) / 2, "white", MUTED
            fork = depth + 0.44
            axes.plot([depth + 0.1, fork], [row, row], color=MUTED, linewidth=0.8)
            axes.plot([depth + 1, fork, fork, depth + 1], sorted(ends * 2), color=MUTED, linewidth=0.8)
            for end, sign in zip(ends, "≤>", strict=True):
                text = f"{sign} {format(node['threshold'], ',' if label == 'budget' else '.5g')}"
                axes.text(fork + 0.03, end - 0.04, text, size=7, va="bottom", in_layout=False)
        box = {"boxstyle": "round,pad=0.25", "facecolor": fill, "edgecolor": edge, "linewidth": 0.8}
        axes.text(depth, row, label, size=8, va="center", bbox=box, in_layout=False)
        return row

    draw(tree, 0)
    axes.set(title=f"When is {technique} among the best?", ylim=(rows - 0.5, -0.7))
    axes.set_xlim(-0.05, max(deepest, 5) + 1.05)
    axes.axis("off")
    return figure


def add_trees(page: Page, run: Run, prefix: str) -> None:
    """Figure 3 of Liefooghe and Malan, for each technique."""
    for technique, tree in json.loads((run.path / "trees.json").read_bytes()).items():
        caption = f"The tree for {technique}. A leaf gives its training examples as right/wrong."
        page.figure(f"{prefix}-{technique}", tree_figure(technique, tree), caption)


def accuracy_table(run: Run, name: str) -> Table:
    accuracies = ("training_accuracy", "held_out_accuracy", "majority_accuracy")
    rows: list[list[Cell]] = [
        [
            technique,
            tree["root"] or "none",
            tree["leaves"],
            *(Number(math.nan if tree[key] is None else 100 * tree[key], 1) for key in accuracies),
        ]
        for technique, tree in run.summary["trees"].items()
    ]
    held_out = HeldOut.of(run)
    tested = f"{held_out.title.capitalize()} (%)"
    header = ["Technique", "Root", "Leaves", "Training (%)", tested, "Commoner answer (%)"]
    method = "cannot be relied on" if held_out.fault else f"holds out whole {held_out.units}"
    caption = f"Accuracy on the training examples, and by cross-validation that {method}."
    return Table(name, caption, header, rows)


def _add_example(page: Page, run: Run, example: Mapping[str, Any]) -> None:
    rows: list[list[Cell]] = []
    for technique, node in json.loads((run.path / "trees.json").read_bytes()).items():
        seen, steps = example["techniques"][technique], []
        while "best" not in node:
            feature, threshold = node["feature"], node["threshold"]
            is_below = seen[feature] <= threshold
            steps.append(f"{feature} = {seen[feature]:,.6g} {'≤' if is_below else '>'} {threshold:,.6g}")
            node = node["below" if is_below else "above"]
        verdicts = ["best" if flag else "not best" for flag in (node["best"], seen["best"])]
        rows.append([technique, "; ".join(steps) or "the tree is one leaf", *verdicts])
    page.heading("An example")
    page.paragraph(
        f"Each tree is followed for {example['instance']}, one of the instances that it learned from. The "
        f"report of the sweep {example['sweep']} has that instance's numbers, and those of the others."
    )
    header = ["Technique", "The way through its tree", "The tree says", "It was"]
    page.table(Table("example", "One training example of each tree, at the last budget.", header, rows))


def write(page: Page, run: Run) -> str:
    """Fill the page, and return the finding."""
    page.heading("What was learned")
    page.paragraph(
        f"{glossary.ABOUT_SWEEPS} As in {glossary.CONSTRAINTS_AUTHORS}, each technique gets a decision tree, "
        "which tells from the landscape of a run whether that technique will be among the best."
    )
    page.key(glossary.strategies(list(run.summary["trees"])) | glossary.LANDSCAPE)
    page.heading("Accuracy")
    held_out = HeldOut.of(run)
    if held_out.warning:
        page.warning(held_out.warning)
    page.table(accuracy_table(run, "accuracy"))
    page.heading("Trees")
    add_trees(page, run, "tree")
    if run.summary["example"]:
        _add_example(page, run, run.summary["example"])
    page.heading("Rules")
    rules = load_rules(run.path / "rules.yaml")
    rows = [[technique, rule] for technique, lines in rules.items() for rule in lines or ["never"]]
    caption = (
        "A technique is a candidate if any of its lines holds. Use them with strategies=[trees] policy=RUN."
    )
    page.table(Table("rules", caption, ["Technique", "Candidate when"], rows))
    return training_finding(run.summary, held_out)
