"""What the cross-validation of a `train` run held out, and whether its accuracy can be trusted.

Earlier releases missed some or all near-copies, and so tested the trees on relatives of their training
instances. Their summaries do not show that. The sweep that they learned from does.
"""

import json
from pathlib import Path
from typing import Any, Literal, NamedTuple

from knapscape.analysis.stored_instances import relatives_in
from knapscape.commands.sweep.ranks import Ranks
from knapscape.errors import InputError
from knapscape.folders.folder import Run
from knapscape.reporting.tables import plural

_EXPLANATIONS = {
    "leaked": "The cross-validation of this run leaked: it tested the trees on near-copies of their training "
    "instances, so its accuracy is no measure of how they do on new ones. The trees themselves are not "
    "affected. For a sound accuracy, run knapscape train on the sweep again.",
    "unchecked": "The cross-validation of this run is unchecked: an earlier release made it, which could "
    "test the trees on near-copies of their training instances, and the sweep that would show this is no "
    "longer in its place. For a sound accuracy, run knapscape train on the sweep again.",
}


class HeldOut(NamedTuple):
    """The cross-validation of one run."""

    units: str
    """What was held out whole, such as "instances" or "passes"."""
    fault: Literal["leaked", "unchecked"] | None
    warning: str | None

    @classmethod
    def of(cls, run: Run) -> "HeldOut":
        """From the summary of `run`, and for a run of an earlier release from its sweep too."""
        stored = run.summary["held_out"]
        fault = None if stored["observations"] else _fault_of_earlier_run(run)
        return cls(plural(stored["unit"]), fault, _EXPLANATIONS[fault] if fault else stored["warning"])

    @property
    def title(self) -> str:
        """What to call the accuracy, above a column."""
        return f"cross-validated, {self.fault}" if self.fault else "held out"


def _fault_of_earlier_run(run: Run) -> Literal["leaked", "unchecked"] | None:
    summary = run.summary
    if all(tree["held_out_accuracy"] is None for tree in summary["trees"].values()):
        return None
    ranks = _source_of(run)
    if ranks is None:
        return "unchecked"
    held_apart = len(ranks.names)
    if summary["held_out"]["unit"] != "instance":  # that release grouped instances by their labels alone
        held_apart = relatives_in(ranks.run, ranks.names, by_numbers=False).count
    return "leaked" if ranks.relatives.count < held_apart else None


def _source_of(run: Run) -> Ranks | None:
    """The sweep that `run` learned from: where it was, or beside `run` if both have been moved."""
    source = Path(run.config["source"])
    for path in (source, run.path.parent / source.name):
        try:
            sweep = Run.open(path)
            # Another sweep may have taken its place.
            if sweep.summary["command"] != "sweep" or sweep.summary["created"] > run.summary["created"]:
                continue
            ranks, trees = Ranks(sweep), json.loads((run.path / "trees.json").read_bytes())
        except (InputError, OSError, KeyError, ValueError):
            continue
        if _examples_in(next(iter(trees.values()))) == len(ranks.names) * len(ranks.decades):
            return ranks
    return None


def _examples_in(node: dict[str, Any]) -> int:
    if "best" in node:
        return node["right"] + node["wrong"]
    return _examples_in(node["below"]) + _examples_in(node["above"])
