"""The metadata file of Instance Space Analysis (MATILDA)."""

from pathlib import Path

from pipeline.problems.knapsack.parameters import FEATURES
from pipeline.reports.exports.names import csv_text
from pipeline.reports.exports.selection import Selection


def write_isa(selection: Selection, folder: Path) -> None:
    """metadata.csv: per instance its source, its features and each algorithm's mean profit."""
    header = ["instances", "source", *(f"feature_{feature}" for feature in FEATURES)]
    header += [f"algo_{algorithm}" for algorithm in selection.algorithms]
    profits = selection.performance().mean(axis=-1)
    with (folder / "metadata.csv").open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(header) + "\n")
        for name, target, features, profit in zip(
            selection.names, selection.targets, selection.features, profits, strict=True
        ):
            numbers = map(str, features.tolist() + profit.tolist())
            file.write(",".join([csv_text(name), csv_text(target or "sweep"), *numbers]) + "\n")
