"""The formats with a file or a line for each instance: a problem's own files, JSON, and two CSV tables."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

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
    problem, labels, instances = (
        selection.problem,
        selection.labels,
        arguments_in(selection.run, selection.rows),
    )
    with (folder / "instances.json").open("w", encoding="utf-8") as file:
        file.write(f'{JSON_START}{json.dumps(problem.name)}, "instances": [')
        for row, values in enumerate(instances):
            record = {key: texts[row] for key, texts in labels.items()}
            record |= as_json(problem.parameters, values, problem.graphs)
            file.write((",\n" if row else "\n") + json.dumps(record))
        file.write("\n]}\n")


def write_csv(selection: Selection, folder: Path) -> None:
    """instances.csv. A row has an instance's name, target, single numbers, features and then arrays."""
    problem, reader, labels = selection.problem, selection.problem.reader, selection.labels
    titles, rows = reader.wide_table(list(selection.instances()))
    numbers = sum(title in problem.parameters for title in titles)
    # A feature that is one of the instance's numbers is written from the instance, where it is exact.
    places = [place for place, name in enumerate(problem.features) if name not in titles[:numbers]]
    reserved = [name for name in problem.added_features if reader.is_reserved(name)]
    features = feature_titles([problem.features[place] for place in places], {*labels, *titles, *reserved})
    lines = (
        [*map(csv_text, texts), *row[:numbers], *map(csv_number, values.tolist()), *row[numbers:]]
        for row, values, *texts in zip(rows, selection.features[:, places], *labels.values(), strict=True)
    )
    _write_table(folder / "instances.csv", [*labels, *titles[:numbers], *features, *titles[numbers:]], lines)


def write_isa(selection: Selection, folder: Path) -> None:
    """metadata.csv of Instance Space Analysis: each instance's source, features and mean scores."""
    header = ["instances", "source", *(f"feature_{feature}" for feature in selection.problem.features)]
    header += [f"algo_{algorithm}" for algorithm in selection.algorithms]
    numbers = np.hstack([selection.features, selection.performance().mean(axis=-1)])
    lines = (
        [csv_text(name), csv_text(source), *map(csv_number, values.tolist())]
        for name, source, values in zip(selection.names, selection.sources, numbers, strict=True)
    )
    _write_table(folder / "metadata.csv", header, lines)


def _write_table(path: Path, header: Sequence[str], lines: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(csv_header(header))
        file.writelines(",".join(cells) + "\n" for cells in lines)
