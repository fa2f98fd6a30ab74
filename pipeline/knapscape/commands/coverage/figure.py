"""The figure of `coverage`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from knapscape.arrays import Floats
from knapscape.errors import require
from knapscape.files import expanded, replacing
from knapscape.folders.folder import HANDED_IN

_FEW = 500  # a set of up to so many instances is drawn over the larger ones


def checked_figure(figure: str | Path) -> Path:
    """Raises `InputError` unless a figure can be written there."""
    path = expanded(figure)
    require(path.suffix.lower() in (".png", ".pdf", ".svg"), f"{path} must end in .png, .pdf or .svg")
    require(not (path.exists() or path.is_symlink()), f"{path} already exists: choose a new name")
    require(path.parent.is_dir(), f"cannot write {path}, because {path.parent} is no folder")
    return path


def draw_sets(path: Path, sets: Mapping[str, Floats], features: Sequence[str]) -> None:
    """Draw the named `sets`, each of shape (instances, features)."""
    from knapscape.reporting.given import sets_figure
    from knapscape.reporting.style import styled

    tables = {name: pd.DataFrame(values, columns=features) for name, values in sets.items()}
    largest = max(tables, key=lambda name: len(tables[name]))
    rings = {
        name: table
        for name, table in tables.items()
        if name != largest and (len(table) <= _FEW or name.endswith(HANDED_IN))
    }
    with styled(), replacing(path) as file:
        dots = {name: table for name, table in tables.items() if name not in rings}
        rings = {
            f"Given to {Path(name).parent.name}" if name.endswith(HANDED_IN) else name: table
            for name, table in rings.items()
        }
        sets_figure(dots, rings, features).savefig(file, format=path.suffix[1:].lower())
