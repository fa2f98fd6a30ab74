"""The built-in problems, by name. Each is a folder beside this file, and is imported only when it is used.

| Module of the folder | What the rest of knapscape takes from it |
|---|---|
| `parameters` | `Parameters` (its keys), `SOLVERS`, `FEATURES` and `STANDARD_FEATURES`. Quick to import. |
| `problem` | `make(config)`, which gives its `Problem`. |
| `advice` | `without_wins(config)`: what to change when a search finds nothing. |
| `files` | Reading and writing the field's own files. Quick to import. |
| `drawing` | For reports: `PLANES` and `TITLES`, `draw_example` and `ABOUT_EXAMPLES`. |
| `inspection` | `inspect(paths, portfolio, objects, problem, guarded, optimum, **reading)`.  |
"""

import importlib
from typing import Any

BUILT_IN = ("knapsack",)
DEFAULT = BUILT_IN[0]
"""The problem of a command, or of a run folder, that names none."""


def part(problem: str, module: str) -> Any:
    """One module of the built-in `problem`."""
    return importlib.import_module(f"pipeline.problems.{problem}.{module}")
