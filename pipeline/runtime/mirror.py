"""Copying run folders into MLflow. Copying twice changes nothing, so live runs and imports share this code.

A folder's MLflow run is found by the `id` in its summary, and a tag says how much of `metrics.jsonl` it has.
Only companion processes import this module, with `MLFLOW_ENVIRONMENT` set.
"""

import hashlib
import html
import importlib
import re
import sys
from collections import defaultdict
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from pipeline.runtime import companion, database
from pipeline.runtime.folder import CONFIG, SUMMARY, Run
from pipeline.runtime.metrics import read_metrics
from pipeline.runtime.record import flatten, settings_in_use

EXPERIMENT = "knapscape"
SYNC_SECONDS = 5
RETRY_SECONDS = 30

_STATUS = {"queued": "SCHEDULED", "running": "RUNNING", "interrupted": "KILLED", "finished": "FINISHED"}
_ARTIFACTS = (CONFIG, SUMMARY, "descriptor.json", "rules.yaml", "figures/[!.]*", "tables/[!.]*")
_DESCRIPTION = "mlflow.note.content"
_OUR_DESCRIPTION = "knapscape.description"
_NOT_HEADLINES = ("format", "created", "provenance", "fingerprint", "timing", "ranks", "ceilings")
_LONGEST_PARAMETER = 6000


def main() -> None:
    """Follow one run for a `Tracker`. Each failure is sent as text, and None says that the copy is done."""
    connection, _ = companion.attach()
    with suppress(EOFError, ConnectionError):
        uri = connection.recv()
        if uri.startswith(database.SQLITE):
            # MLflow treats pandas as optional, and loads a second sooner without it.
            sys.modules["pandas"] = None  # type: ignore[assignment]
        importlib.import_module("mlflow")  # while the run is being prepared
        folder, may_add = connection.recv()
        mirror, pause, finishing = None, 0, False
        while not finishing:
            finishing = connection.poll(pause)
            try:
                mirror = mirror or Mirror(uri)
                if may_add or mirror.holds(folder):
                    mirror.copy(folder)
                pause = SYNC_SECONDS
            except Exception as error:
                connection.send(brief(error))
                mirror, pause = None, RETRY_SECONDS
        connection.send(None)
    companion.linger()


def brief(error: Exception) -> str:
    """The root cause of an error, in one line. MLflow wraps a refused connection four times."""
    cause: BaseException = error
    while (inner := cause.__cause__ or cause.__context__) is not None:
        cause = inner
    return f"{type(cause).__name__}: {cause}".splitlines()[0][:200]


class Mirror:
    """The `knapscape` experiment of the MLflow server or database at `uri`."""

    def __init__(self, uri: str) -> None:
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException

        self._lock: AbstractContextManager[Any] = nullcontext()
        self.artifacts: Path | None = None
        if uri.startswith(database.SQLITE):
            file = Path(uri.removeprefix(database.SQLITE))
            file.parent.mkdir(parents=True, exist_ok=True)
            self.artifacts = database.artifacts_of(file)
            self._lock = FileLock(f"{file}.lock")
            with self._lock:
                (database.follow_move if file.exists() else database.create)(file)
        self._client = MlflowClient(uri)
        with self._lock:
            if self._client.get_experiment_by_name(EXPERIMENT) is None:
                # On a server, another run may be quicker.
                with suppress(MlflowException):
                    location = self.artifacts.as_uri() if self.artifacts else None
                    self._client.create_experiment(EXPERIMENT, location)
            experiment = self._client.get_experiment_by_name(EXPERIMENT)
            if experiment is None:
                raise MlflowException(f"The server refused to create the experiment {EXPERIMENT!r}")
            if experiment.lifecycle_stage == "deleted":
                self._client.restore_experiment(experiment.experiment_id)
        self.experiment_id: str = experiment.experiment_id
        self._runs: dict[str, tuple[str, dict[str, str]] | None] = {}

    def unfinished_folders(self) -> list[Path]:
        """The folders of the runs that were not finished when they were last copied."""
        runs = self._client.search_runs([self.experiment_id], "attributes.status != 'FINISHED'")
        tags = [run.data.tags for run in runs if "mlflow.parentRunId" not in run.data.tags]
        return [Path(each["knapscape.folder"]) for each in tags if "knapscape.folder" in each]

    def holds(self, folder: Path) -> bool:
        """Whether the run in `folder` has been copied before."""
        return bool(self._search(Run(folder).summary["id"]))

    def copy(self, folder: Path, parent: str | None = None) -> bool:
        """Bring a run and its stages up to date, and say whether there was anything new."""
        summary = Run(folder).summary
        name = folder.name if parent else _run_name(folder, summary["command"])
        found = self._find_or_create(summary["id"], name, summary["created"], parent)
        if found is None:
            return False
        run_id, tags = found
        if tags.get("knapscape.status") == "finished" != summary["status"]:  # a copy from before its end
            return False
        if "knapscape.summary" not in tags:
            self._copy_parameters(folder, run_id)
        changed = self._copy_metrics(folder, summary["id"], run_id, tags)
        for stage in sorted(folder.glob(f"*/{SUMMARY}")):
            changed |= self.copy(stage.parent, run_id)
        digest = _digest(folder, summary)
        if tags.get("knapscape.summary") == digest:
            return changed
        self._copy_status(folder, summary, run_id)
        provenance = summary["provenance"]
        new = {
            **_description(folder, self._client.get_run(run_id).data.tags),
            "knapscape.command": summary["command"],
            "knapscape.folder": str(folder),
            "knapscape.version": provenance["version"],
            "mlflow.source.name": f"knapscape {summary['command']}",
            **({"mlflow.source.git.commit": provenance["commit"]} if provenance["commit"] else {}),
            # Written last, so that a copy that is cut short is made again.
            "knapscape.summary": digest,
            "knapscape.status": summary["status"],
        }
        self._tag(run_id, tags, new)
        return True

    def _find_or_create(
        self, identity: str, name: str, created: float, parent: str | None
    ) -> tuple[str, dict[str, str]] | None:
        """The MLflow run's id and tags, or None if the user has deleted it."""
        if identity not in self._runs:
            with self._lock:
                runs = self._search(identity)
                tags = {"knapscape.id": _id_tag(identity)} | (
                    {"mlflow.parentRunId": parent} if parent else {}
                )
                start = round(1000 * created)
                run = runs[0] if runs else self._client.create_run(self.experiment_id, start, tags, name)
            active = run.info.lifecycle_stage == "active"
            self._runs[identity] = (run.info.run_id, dict(run.data.tags)) if active else None
        return self._runs[identity]

    def _search(self, identity: str) -> list[Any]:
        from mlflow.entities import ViewType

        query = f"tags.`knapscape.id` = '{_id_tag(identity)}'"
        return self._client.search_runs([self.experiment_id], query, ViewType.ALL)

    def _tag(self, run_id: str, known: dict[str, str], new: dict[str, str]) -> None:
        from mlflow.entities import RunTag

        self._client.log_batch(run_id, tags=[RunTag(key, value) for key, value in new.items()])
        known |= new

    def _copy_parameters(self, folder: Path, run_id: str) -> None:
        """Only the keys that decide the results. Others may change on resume, and a parameter cannot."""
        from mlflow.entities import Param

        parameters = [
            Param(_name(key), str(value)[:_LONGEST_PARAMETER])
            for key, value in settings_in_use(Run(folder)).items()
        ]
        self._client.log_batch(run_id, params=parameters)

    def _copy_metrics(self, folder: Path, identity: str, run_id: str, tags: dict[str, str]) -> bool:
        from mlflow.entities import Metric

        lines, offset = read_metrics(folder, int(tags.get("knapscape.offset", 0)))
        by_child: dict[str | None, list[Metric]] = defaultdict(list)
        for line in lines:
            # MLflow drops a point that equals a stored one, time included, so a repeated batch is harmless.
            when = round(1000 * line["time"])
            by_child[line["child"]] += [
                Metric(_name(name), value, when, line["step"]) for name, value in line["metrics"].items()
            ]
        for child, metrics in by_child.items():
            if child is None:
                self._client.log_batch(run_id, metrics)
            elif found := self._find_or_create(
                f"{identity}/{child}", child, metrics[0].timestamp / 1000, run_id
            ):
                self._client.log_batch(found[0], metrics)
        if lines:
            self._tag(run_id, tags, {"knapscape.offset": str(offset)})
        return bool(lines)

    def _copy_status(self, folder: Path, summary: dict[str, Any], run_id: str) -> None:
        from mlflow.entities import Metric

        status = _STATUS.get(summary["status"], "FAILED")
        # MLflow shows the end less the start as the duration, which leaves out any wait in a queue this way.
        ended = round(1000 * summary["created"]) + round(1000 * summary["seconds"])
        if status == "FINISHED":
            figures = flatten({key: value for key, value in summary.items() if key not in _NOT_HEADLINES})
            # A headline figure must not become one more point of a curve with the same name.
            curves = self._client.get_run(run_id).data.metrics
            metrics = [
                Metric(_name(key), value, ended, 0)
                for key, value in figures.items()
                if isinstance(value, int | float) and _name(key) not in curves
            ]
            self._client.log_batch(run_id, metrics)
            files = (file for pattern in _ARTIFACTS for file in sorted(folder.glob(pattern)))
            for file in filter(Path.is_file, files):
                self._client.log_artifact(run_id, file, None if file.parent == folder else file.parent.name)
            if page := _page(folder):
                self._client.log_text(run_id, _without_links(page), "report.html")
        children = self._client.search_runs([self.experiment_id], f"tags.mlflow.parentRunId = '{run_id}'")
        last_points = {line["child"]: round(1000 * line["time"]) for line in read_metrics(folder)[0]}
        ends = {
            run.info.run_id: last_points.get(run.info.run_name, ended)
            for run in children
            if "knapscape.summary" not in run.data.tags  # a stage has a folder, and a status, of its own
        }
        for each, end in (ends | {run_id: ended}).items():
            if status in ("SCHEDULED", "RUNNING"):
                self._client.update_run(each, status)
            else:
                self._client.set_terminated(each, status, end)


def _run_name(folder: Path, command: str) -> str:
    """The folder's name, with the command first if it has one: MLflow's list cuts names short."""
    name = f"{folder.parent.name}/{folder.name}" if folder.name.isdigit() else folder.name  # --multirun
    return re.sub(rf"^(\d+-\d+)-{command}-", rf"{command} \1-", name)


def _page(folder: Path) -> str:
    file = folder / "report.html"
    return file.read_text(encoding="utf-8") if file.is_file() else ""


def _without_links(page: str) -> str:
    """MLflow shows a page in a frame where no link works. So the menu goes, and a file is given by name."""
    page = re.sub(r"<nav>.*?</nav>", "", page, flags=re.DOTALL)
    return re.sub(r'<a href="(?:\./)?([^"]+)">.*?</a>', r"<code>\1</code>", page)


def _description(folder: Path, tags: dict[str, str]) -> dict[str, str]:
    """The tags that make the report's finding the run's description, unless the user has written one."""
    finding = re.search(r'<p class="finding">(.*?)</p>', _page(folder), re.DOTALL)
    if finding is None or tags.get(_OUR_DESCRIPTION, "") != _short_hash(tags.get(_DESCRIPTION)):
        return {}
    markdown = re.sub(r"([\\`*\[\]<>]|\b_|_\b)", r"\\\1", html.unescape(finding[1])[:2000])
    return {_DESCRIPTION: markdown, _OUR_DESCRIPTION: _short_hash(markdown)}


def _digest(folder: Path, summary: dict[str, Any]) -> str:
    """It changes with the summary, the report and the folder's place."""
    return _short_hash(repr((summary, folder)) + _page(folder))


def _short_hash(text: str | None) -> str:
    return "" if text is None else hashlib.sha256(text.encode()).hexdigest()[:16]


def _id_tag(identity: str) -> str:
    return hashlib.sha256(identity.encode()).hexdigest()[:32] if "/" in identity else identity


def _name(text: str) -> str:
    """`text` without the characters that MLflow refuses in a key."""
    return re.sub(r"[^\w.\- /]", "_", text)[:250]
