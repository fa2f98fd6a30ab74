"""The manifest of an export: what is known of each instance, and how to make the set again."""

import hashlib
import json
import logging
import math
import shlex
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from knapscape.analysis.stored_instances import arguments_in, families_in, instance_columns, read_table
from knapscape.commands.export.selection import Selection, has_scores
from knapscape.config.like import command_line
from knapscape.folders.folder import HANDED_IN, Run
from knapscape.io.names import file_stems
from knapscape.io.writing import MANIFEST_START

log = logging.getLogger(__name__)

_FEW, _SECONDS_FOR_FEW, _SECONDS = 100, 10.0, 1.0
_FROM_THE_TABLE = ("severity", "timed_out", "best_known")


def write_manifest(selection: Selection, path: Path, options: list[str], seconds: float | None) -> None:
    """Write it to `path`. `options` are those of the export, and optima are sought for so many `seconds`."""
    run, problem = selection.run, selection.problem
    provenance, at_hand = run.summary.get("provenance", {}), problem.at_hand
    is_cost = run.config.get("against") == "none"
    header = {
        "problem": problem.name,
        "maximise": problem.maximise and not is_cost,
        "scores_are": "cost"
        if is_cost and problem.score_prefix not in ("work", "seconds")
        else problem.score_prefix,
        "optimum_is": (at_hand and at_hand.definition.optimum_total) or problem.glossary.score_noun,
        "again": {
            **{key: provenance.get(key) for key in ("version", "commit")},
            "commands": [
                shlex.join([*command_line(run), "out=RUN"]),
                shlex.join(["knapscape", "export", "RUN", "DEST", *options]),
            ],
            "given": _given_digest(run),
            "code": run.summary["code"].get("files", {}),
            "objects": run.config.get("objects", []),
            "depends_on_timing": problem.score_prefix == "seconds" or bool(run.summary.get("timeouts")),
        },
    }
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{MANIFEST_START}1,\n{json.dumps(header, indent=1)[2:-2]},\n "instances": [')
        for row, record in enumerate(_records(selection, seconds)):
            file.write((",\n  " if row else "\n  ") + json.dumps(record))
        file.write("\n]}\n")


def _given_digest(run: Run) -> dict[str, Any] | None:
    """By this, one can tell whether a later run has started from the same instances."""
    if not run.summary.get("given"):
        return None
    table, digest = read_table(run, Path(HANDED_IN).stem, run.summary["instance_columns"]), hashlib.sha256()
    for batch in table.to_batches(100):
        for row in batch.to_pylist():
            digest.update(json.dumps(row).encode())
    return {"instances": len(table), "sha256": digest.hexdigest()}


def _records(selection: Selection, seconds: float | None) -> Iterator[dict[str, Any]]:
    table = instance_columns(selection.run, _FROM_THE_TABLE)
    own = [name for name in table.column_names if name not in selection.problem.parameters]
    columns = {
        **selection.labels,
        "file": file_stems(selection.names),
        "family": families_in(selection.run)[selection.rows].tolist(),
        **{name: table[name].take(selection.rows).to_pylist() for name in own},
        "optimum": _optima(selection, seconds).tolist(),
    }
    # A sweep's instances can be exported although its largest table has been deleted.
    is_lost = selection.is_sweep and not (selection.run.path / "runs.parquet").is_file()
    is_scored = has_scores(selection.run) and not is_lost
    scores = selection.performance().mean(axis=-1).tolist() if is_scored else None
    for row, values in enumerate(zip(*columns.values(), strict=True)):
        record = dict(zip(columns, map(_plain, values), strict=True))
        yield record | {
            "scores": dict(zip(selection.algorithms, map(_plain, scores[row]), strict=True)) if scores else {}
        }


def _plain(value: Any) -> Any:
    """JSON has neither NaN nor infinity."""
    if not isinstance(value, float):
        return value
    return None if not math.isfinite(value) else int(value) if value.is_integer() else value


def _optima(selection: Selection, seconds: float | None) -> np.ndarray:
    """The proved ones: those that the run has stored, and then as many as there is time for."""
    run, problem, rows = selection.run, selection.problem.at_hand, selection.rows
    of_solver = f"{selection.problem.score_prefix}_optimum"
    table = instance_columns(run, ["optimum", of_solver, "proved"]).to_pandas()
    if run.summary["command"] in ("compare", "sweep"):  # which have tried already
        return table["optimum"].to_numpy(float)[rows] if "optimum" in table else np.full(len(rows), np.nan)
    optima = np.full(len(rows), np.nan)
    if run.config.get("against") == "optimum" and "proved" in table:
        optima = table[of_solver].where(table["proved"]).to_numpy(float)[rows]
    elif of_solver in table and not problem and run.config["measure"] == "score" and "proved" not in table:
        optima = table[of_solver].to_numpy(float)[rows]
    if problem is None:
        return optima
    seconds = (_SECONDS_FOR_FEW if len(rows) <= _FEW else _SECONDS) if seconds is None else seconds
    deadline, lacking = time.monotonic() + seconds, np.flatnonzero(np.isnan(optima))
    for count, (place, values) in enumerate(zip(lacking, arguments_in(run, rows[lacking]), strict=True)):
        if time.monotonic() >= deadline:
            log.info(
                "The manifest lacks %s optima, as there were %g s to find them. --solve SECONDS gives more.",
                f"{len(lacking) - count:,}",
                seconds,
            )
            break
        best = problem.call("best_known", problem.instance(problem.typed(problem.keyed(values))[0]), "full")
        optima[place] = best.score if best.proved else np.nan
    return optima
