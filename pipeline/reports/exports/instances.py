"""The instances themselves, as a problem's own files or as one wide table."""

from pathlib import Path

from pipeline.problems.formats.writing import wide_table
from pipeline.reports.exports.names import csv_header, csv_number, csv_text, feature_titles, file_stems
from pipeline.reports.exports.selection import Selection


def write_files(selection: Selection, folder: Path, format: str) -> None:
    """The instances in one of the formats of the run's built-in problem."""
    stems = file_stems(selection.names)
    for name, text in selection.problem.part("files").FORMATS[format](stems, selection.instances()):
        (folder / name).write_text(text, encoding="ascii", newline="")


def write_csv(selection: Selection, folder: Path) -> None:
    """instances.csv. A row has an instance's name, target, single numbers, features and then arrays."""
    problem, instances = selection.problem, list(selection.instances())
    files = problem.part("files")
    titles, rows = files.wide_table(instances) if files else wide_table(problem.parameters, instances)
    numbers = sum(title in problem.parameters for title in titles)
    labels = {"name": selection.names} | ({"target": selection.targets} if any(selection.targets) else {})
    # A feature that is one of the instance's numbers is written from the instance, where it is exact.
    places = [place for place, name in enumerate(problem.features) if name not in titles[:numbers]]
    reserved = [name for name in problem.added_features if files and files.is_reserved(name)]
    features = feature_titles([problem.features[place] for place in places], {*labels, *titles, *reserved})
    with (folder / "instances.csv").open("w", encoding="utf-8", newline="") as file:
        file.write(csv_header([*labels, *titles[:numbers], *features, *titles[numbers:]]))
        for row, values, *texts in zip(rows, selection.features[:, places], *labels.values(), strict=True):
            cells = [*map(csv_text, texts), *row[:numbers], *map(csv_number, values.tolist()), *row[numbers:]]
            file.write(",".join(cells) + "\n")
