"""The instances themselves, as plain files or as one wide table."""

from collections.abc import Sequence
from pathlib import Path

from pipeline.problems.knapsack.parameters import FEATURES
from pipeline.reports.exports.names import csv_text, file_stems
from pipeline.reports.exports.selection import Selection


def write_kp(selection: Selection, folder: Path) -> None:
    """A file per instance: `items capacity`, then `profit weight` for each item."""
    for stem, instance in zip(file_stems(selection.names), selection.instances(), strict=True):
        profits = _exact(instance.profits.tolist(), instance.decimals)
        weights = _exact(instance.weights.tolist(), instance.decimals)
        (capacity,) = _exact([instance.capacity], instance.decimals)
        lines = [f"{len(profits)} {capacity}", *map(" ".join, zip(profits, weights, strict=True)), ""]
        (folder / f"{stem}.kp").write_text("\n".join(lines), encoding="ascii", newline="")


def write_csv(selection: Selection, folder: Path) -> None:
    """instances.csv, an instance a row. The rows of smaller instances are padded with empty cells."""
    instances = list(selection.instances())
    width = max(len(instance.profits) for instance in instances)
    labels = {"name": selection.names} | ({"target": selection.targets} if any(selection.targets) else {})
    # The capacity is a feature too, but is written from the instance, where it is exact.
    others = [index for index, feature in enumerate(FEATURES) if feature != "capacity"]
    header = [*labels, "capacity", *(FEATURES[index] for index in others)]
    header += [f"{letter}_{item}" for letter in "pw" for item in range(width)]
    with (folder / "instances.csv").open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(header) + "\n")
        for instance, features, *texts in zip(
            instances, selection.features[:, others], *labels.values(), strict=True
        ):
            cells = [*map(csv_text, texts), *_exact([instance.capacity], instance.decimals)]
            cells += map(str, features.tolist())
            for values in (instance.profits, instance.weights):
                cells += _exact(values.tolist(), instance.decimals) + [""] * (width - len(values))
            file.write(",".join(cells) + "\n")


def _exact(scaled: Sequence[int], decimals: int) -> list[str]:
    """Scaled integers as decimal text, without a detour through floating point."""
    if decimals == 0:
        return list(map(str, scaled))
    return [f"{value // 10**decimals}.{value % 10**decimals:0{decimals}}" for value in scaled]
