"""knapscape: instances that tell solvers apart, and a benchmark of constraint handling.

The names exported here are the public API. Everything below the package is internal.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pipeline.constraints.technique import Technique
    from pipeline.errors import InputError, RunError
    from pipeline.experiments.api import evolve, generate, reproduce, sweep, train, worst
    from pipeline.experiments.coverage import coverage
    from pipeline.experiments.inspect import inspect
    from pipeline.experiments.replay import replay
    from pipeline.experiments.report import report
    from pipeline.experiments.runs import runs
    from pipeline.experiments.score import score
    from pipeline.experiments.session import resume
    from pipeline.experiments.submit import submit
    from pipeline.experiments.ui import ui
    from pipeline.problems.knapsack.formats.reader import read_instances
    from pipeline.problems.knapsack.instance import Instance
    from pipeline.reports.exports.export import export
    from pipeline.runtime.folder import Run

__all__ = [
    "InputError",
    "Instance",
    "Run",
    "RunError",
    "Technique",
    "coverage",
    "evolve",
    "export",
    "generate",
    "inspect",
    "read_instances",
    "replay",
    "report",
    "reproduce",
    "resume",
    "runs",
    "score",
    "submit",
    "sweep",
    "train",
    "ui",
    "worst",
]

# Names are imported at first use, because the command line and every Ray worker import this package.
_HOMES = {
    "constraints.technique": ("Technique",),
    "errors": ("InputError", "RunError"),
    "experiments.api": ("evolve", "generate", "reproduce", "sweep", "train", "worst"),
    "experiments.runs": ("runs",),
    "experiments.score": ("score",),
    "experiments.coverage": ("coverage",),
    "experiments.inspect": ("inspect",),
    "experiments.replay": ("replay",),
    "experiments.report": ("report",),
    "experiments.session": ("resume",),
    "experiments.submit": ("submit",),
    "experiments.ui": ("ui",),
    "problems.knapsack.formats.reader": ("read_instances",),
    "problems.knapsack.instance": ("Instance",),
    "reports.exports.export": ("export",),
    "runtime.folder": ("Run",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"pipeline.{module}"), name)
    raise AttributeError(f"module 'pipeline' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
