"""What `train` found, as plain text."""

from collections.abc import Mapping
from typing import Any

from knapscape.commands.train.held_out import HeldOut
from knapscape.folders.folder import Run
from knapscape.reporting.tables import aligned, listed, share_text


def training_finding(summary: Mapping[str, Any], held_out: HeldOut) -> str:
    """The finding of a `train` run."""
    trees = summary["trees"].values()

    def span(key: str) -> str:
        values = [tree[key] for tree in trees]
        return " to ".join(dict.fromkeys([f"{min(values):.1%}", f"{max(values):.1%}"]))

    if any(tree["held_out_accuracy"] is None for tree in trees):
        return "The trees are untested: all instances are relatives, which leaves none to hold out."
    if held_out.fault:
        return f"Do not quote the stored accuracy of {span('held_out_accuracy')}. {held_out.warning}"
    worse = [
        name
        for name, tree in summary["trees"].items()
        if tree["held_out_accuracy"] < tree["majority_accuracy"]
    ]
    return (
        f"The trees tell whether a technique ranks first with {span('held_out_accuracy')} accuracy on "
        f"held-out {held_out.units}. Always giving the commoner answer scores {span('majority_accuracy')}"
    ) + (f", which beats the tree of {listed(worse)}." if worse else ".")


def closing_parts(run: Run) -> list[str]:
    """For the terminal."""
    held_out = HeldOut.of(run)
    rows = [["technique", "root", "leaves", "training", held_out.title]]
    for technique, tree in run.summary["trees"].items():
        accuracies = [share_text(tree["training_accuracy"]), share_text(tree["held_out_accuracy"])]
        rows.append([technique, tree["root"] or "none", str(tree["leaves"]), *accuracies])
    return [training_finding(run.summary, held_out), aligned(rows)]


def headline(run: Run) -> str:
    """For a list of runs."""
    accuracies = [tree["held_out_accuracy"] for tree in run.summary["trees"].values()]
    if None in accuracies:
        return "untested trees"
    span = f"{min(accuracies):.0%} to {max(accuracies):.0%}"
    if fault := HeldOut.of(run).fault:
        return f"{fault} accuracy ({span}): train again before you quote it"
    return f"held-out accuracy {span}"
