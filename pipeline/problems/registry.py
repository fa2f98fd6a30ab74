"""The built-in problems, by name. Each is a folder beside this file, and is imported only when it is used.

| Module of the folder | What the rest of knapscape takes from it |
|---|---|
| `parameters` | `Parameters` (its keys), `SOLVERS`, `HEURISTICS`, `FEATURES` and `STANDARD_FEATURES`. |
| | For `worst`: `COMPILED`, `WORST_GENERATIONS` and `worst_defaults`. |
| `problem` | `make(config)`, which gives its `Problem`. `genes.GeneProblem` supplies most of one. |
| `cases` | `Cases(problem, settings)`, for `worst`. |
| `advice` | `without_wins(config)`: what to change when a search finds nothing. |
| `files` | `read` and `FORMATS` for the field's own files, and `LOOK`, a pattern of their first lines. |
| | For exports: `instances_in`, `wide_table`, `is_reserved`, `TITLE`, `FEATURE_STEP` and `ABOUT_FEATURES`. |
| `drawing` | For reports: `PLANES` and `TITLES`, `draw_example` and `ABOUT_EXAMPLES`. |
| `glossary` | For reports: `ABOUT`, and the meaning of each of its `SOLVERS` and `FEATURES`. |
| `inspection` | `inspect(paths, portfolio, optimum, **reading)`. |

The command line imports `parameters` and `files`, so those must load quickly.
"""

import importlib
from typing import Any

BUILT_IN = ("knapsack", "binpacking", "tsp")
DEFAULT = BUILT_IN[0]
"""The problem of a command, or of a run folder, that names none."""


def part(problem: str, module: str) -> Any:
    """One module of the built-in `problem`."""
    return importlib.import_module(f"pipeline.problems.{problem}.{module}")
