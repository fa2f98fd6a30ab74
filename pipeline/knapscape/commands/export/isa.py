"""The metadata file of Instance Space Analysis (MATILDA)."""

from pathlib import Path

from knapscape.commands.export.selection import Selection
from knapscape.io.names import csv_header, csv_number, csv_text


def write_isa(selection: Selection, folder: Path) -> None:
    """metadata.csv: per instance its source, its features and each algorithm's mean score."""
    header = ["instances", "source", *(f"feature_{feature}" for feature in selection.problem.features)]
    header += [f"algo_{algorithm}" for algorithm in selection.algorithms]
    scores = selection.performance().mean(axis=-1)
    with (folder / "metadata.csv").open("w", encoding="utf-8", newline="") as file:
        file.write(csv_header(header))
        for name, target, features, score in zip(
            selection.names, selection.targets, selection.features, scores, strict=True
        ):
            numbers = map(csv_number, features.tolist() + score.tolist())
            file.write(
                ",".join([csv_text(name), csv_text(target or selection.run.summary["command"]), *numbers])
                + "\n"
            )
