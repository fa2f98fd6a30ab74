"""The instances themselves, as a problem's own files, as JSON or as one wide table."""

import json
from pathlib import Path

from knapscape.analysis.stored_instances import arguments_in
from knapscape.commands.export.selection import Selection
from knapscape.io.names import csv_header, csv_number, csv_text, feature_titles, file_stems
from knapscape.io.writing import JSON_START
from knapscape.problems.checked import CheckedProblem, as_json


def write_files(selection: Selection, folder: Path, format: str) -> None:
    """The instances in one of the formats of the run's built-in problem."""
    stems = file_stems(selection.names)
    for name, text in selection.problem.reader.formats[format](stems, selection.instances()):
        (folder / name).write_text(text, encoding="ascii", newline="")


def write_own_files(selection: Selection, folder: Path, problem: CheckedProblem) -> None:
    """A file for each instance, by the `write` of a user's `problem`."""
    for stem, values in zip(file_stems(selection.names), selection.instances(), strict=True):
        problem.write_file(problem.restored(values), folder / stem)


def write_json_file(selection: Selection, folder: Path) -> None:
    """instances.json. Under `instances`, each has a line with its name, any target, and its values."""
    problem, instances = selection.problem, arguments_in(selection.run, selection.rows)
    with (folder / "instances.json").open("w", encoding="utf-8") as file:
        file.write(f'{JSON_START}{json.dumps(problem.name)}, "instances": [')
        for row, (name, target, values) in enumerate(
            zip(selection.names, selection.targets, instances, strict=True)
        ):
            labels = {"name": name, "target": target} if any(selection.targets) else {"name": name}
            file.write(
                (",\n" if row else "\n")
                + json.dumps(labels | as_json(problem.parameters, values, problem.graphs))
            )
        file.write("\n]}\n")


def write_csv(selection: Selection, folder: Path) -> None:
    """instances.csv. A row has an instance's name, target, single numbers, features and then arrays."""
    problem, instances = selection.problem, list(selection.instances())
    reader = problem.reader
    titles, rows = reader.wide_table(instances)
    numbers = sum(title in problem.parameters for title in titles)
    labels = {"name": selection.names} | ({"target": selection.targets} if any(selection.targets) else {})
    # A feature that is one of the instance's numbers is written from the instance, where it is exact.
    places = [place for place, name in enumerate(problem.features) if name not in titles[:numbers]]
    reserved = [name for name in problem.added_features if reader.is_reserved(name)]
    features = feature_titles([problem.features[place] for place in places], {*labels, *titles, *reserved})
    with (folder / "instances.csv").open("w", encoding="utf-8", newline="") as file:
        file.write(csv_header([*labels, *titles[:numbers], *features, *titles[numbers:]]))
        for row, values, *texts in zip(rows, selection.features[:, places], *labels.values(), strict=True):
            cells = [*map(csv_text, texts), *row[:numbers], *map(csv_number, values.tolist()), *row[numbers:]]
            file.write(",".join(cells) + "\n")
