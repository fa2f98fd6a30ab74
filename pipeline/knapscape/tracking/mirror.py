"""Copying run folders into MLflow. Copying twice changes nothing, so live runs and imports share this code.

A folder's MLflow run is found by the `id` in its summary, and a tag says how much of `metrics.jsonl` it has.
Only helper processes import this module, with `MLFLOW_ENVIRONMENT` set.
"""

import hashlib
import html
import importlib
import re
import sys
from collections import defaultdict
from contextlib import AbstractContextManager, nullcontext, suppress
from http import HTTPStatus
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from filelock import FileLock

from knapscape.credentials import without_credentials
from knapscape.errors import RunError
from knapscape.execution import helper_process
from knapscape.execution.parameters import with_storable_uri
from knapscape.folders.folder import CONFIG, EXAMPLES, SUMMARY, Run
from knapscape.folders.metrics import read_metrics
from knapscape.folders.record import settings_in_use
from knapscape.folders.stopped import about_stop
from knapscape.tracking import database
from knapscape.tracking.experiments import ID_TAG, Experiments, chosen_name
from knapscape.tracking.headlines import headlines

SYNC_SECONDS = 5
RETRY_SECONDS = 30

_STATUS = {"queued": "SCHEDULED", "running": "RUNNING", "interrupted": "KILLED", "finished": "FINISHED"}
_ARTIFACTS = (SUMMARY, EXAMPLES, "descriptor.json", "rules.yaml", "figures/[!.]*", "tables/[!.]*")
_DESCRIPTION = "mlflow.note.content"
_OUR_DESCRIPTION = "knapscape.description"
_RENAMED_CURVES = {"severity": "search/severity"}  # under its first name, it hid the headline figure
_LONGEST_PARAMETER = 6000


def main() -> None:
    """Follow one run for a `Tracker`. Each failure is sent as text, and None says that the copy is done."""
    connection, _ = helper_process.attach()
    with suppress(EOFError, ConnectionError):
        uri = connection.recv()
        if uri.startswith(database.SQLITE):
            # MLflow treats pandas as optional, and loads a second sooner without it.
            sys.modules["pandas"] = None  # type: ignore[assignment]
        importlib.import_module("mlflow")  # while the run is being prepared
        folder, may_add, experiment = connection.recv()
        mirror, pause, finishing = None, 0, False
        while not finishing:
            finishing = connection.poll(pause)
            try:
                mirror = mirror or Mirror(uri, experiment)
                if may_add or mirror.holds(folder):
                    mirror.copy(folder)
                pause = SYNC_SECONDS
            except Exception as error:
                connection.send(brief(error))
                mirror, pause = None, RETRY_SECONDS
        connection.send(None)
    helper_process.linger()


def brief(error: Exception) -> str:
    """The root cause of an error, in one line. MLflow wraps a refused connection four times."""
    from mlflow.exceptions import MlflowException

    if isinstance(error, MlflowException) and error.get_http_status_code() == HTTPStatus.UNAUTHORIZED:
        return (
            "the login is missing or wrong, and no run folder stores one: set MLFLOW_TRACKING_USERNAME "
            "and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN"
        )
    if isinstance(error, RunError):
        return str(error)
    cause: BaseException = error
    while (inner := cause.__cause__ or cause.__context__) is not None:
        cause = inner
    # Once it is cut short, a password can no longer be recognised.
    return without_credentials(f"{type(cause).__name__}: {cause}").splitlines()[0][:200]


class Copy(NamedTuple):
    """A run in MLflow."""

    run_id: str
    experiment_id: str
    tags: dict[str, str]


class Mirror:
    """The MLflow server or database at `uri`.

    A run stays in the experiment that has it. A new one goes to `experiment`, or else to the one that its
    folder names.
    """

    def __init__(self, uri: str, experiment: str | None) -> None:
        from mlflow import MlflowClient

        self._experiment = experiment
        self._lock: AbstractContextManager[Any] = nullcontext()
        self.artifacts: Path | None = None
        if uri.startswith(database.SQLITE):
            file = database.file_of(uri)
            file.parent.mkdir(parents=True, exist_ok=True)
            self.artifacts = database.artifacts_of(file)
            self._lock = FileLock(f"{file}.lock")
            with self._lock:
                (database.follow_move if file.exists() else database.create)(file)
        self._client = MlflowClient(uri)
        self._experiments = Experiments(
            self._client, uri, self.artifacts.as_uri() if self.artifacts else None
        )
        self._copies: dict[str, Copy | None] = {}

    def experiment_to_show(self) -> str:
        """The id of the chosen experiment, else of the one with the latest run, else of the default."""
        with self._lock:
            latest = None if chosen_name(self._experiment) else self._experiments.with_latest_run()
            return latest or self._experiments.choose(self._experiment)

    def unfinished_folders(self) -> list[Path]:
        """The folders of the runs that were not finished when they were last copied."""
        runs = self._experiments.runs("attributes.status != 'FINISHED'")
        of_parents = [run.data.tags for run in runs if "mlflow.parentRunId" not in run.data.tags]
        return [Path(tags["knapscape.folder"]) for tags in of_parents if "knapscape.folder" in tags]

    def holds(self, folder: Path) -> bool:
        """Whether the run in `folder` has been copied before."""
        return self._search(Run(folder).summary["id"]) is not None

    def copy(self, folder: Path, parent: Copy | None = None) -> bool:
        """Bring a run and its stages up to date, and say whether there was anything new."""
        summary = Run(folder).summary
        name = folder.name if parent else _run_name(folder, summary["command"])
        found = self._find_or_create(folder, summary["id"], name, summary["created"], parent)
        if found is None:
            return False
        run_id, tags = found.run_id, found.tags
        if tags.get("knapscape.status") == "finished" != summary["status"]:  # a copy from before its end
            return False
        if "knapscape.summary" not in tags:
            self._copy_parameters(folder, run_id)
        changed = self._copy_metrics(folder, summary["id"], found)
        for stage in sorted(folder.glob(f"*/{SUMMARY}")):
            changed |= self.copy(stage.parent, found)
        digest = _digest(folder, summary)
        if tags.get("knapscape.summary") == digest:
            return changed
        self._copy_status(folder, summary, found)
        provenance = summary["provenance"]
        new = {
            **_description(folder, self._client.get_run(run_id).data.tags),
            **({"note": note} if (note := Run(folder).note) or "note" in tags else {}),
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
        self, folder: Path, identity: str, name: str, created: float, parent: Copy | None
    ) -> Copy | None:
        """The MLflow run, or None if the user has deleted it."""
        if identity not in self._copies:
            with self._lock:
                run = self._search(identity, parent) or self._create(folder, identity, name, created, parent)
            found = Copy(run.info.run_id, run.info.experiment_id, dict(run.data.tags))
            self._copies[identity] = found if run.info.lifecycle_stage == "active" else None
        return self._copies[identity]

    def _search(self, identity: str, parent: Copy | None = None) -> Any:
        """The MLflow run, deleted or not, or None. A child run lies in its parent's experiment."""
        from mlflow.entities import ViewType

        query = f"tags.`{ID_TAG}` = '{_id_tag(identity)}'"
        if parent is not None:
            return next(iter(self._client.search_runs([parent.experiment_id], query, ViewType.ALL)), None)
        found = chain(self._experiments.runs(query), self._experiments.runs(query, deleted=True))
        return next(found, None)

    def _create(self, folder: Path, identity: str, name: str, created: float, parent: Copy | None) -> Any:
        tags = {ID_TAG: _id_tag(identity)}
        if parent is None:
            stored = Run(folder).config.get("tracking", {}).get("experiment")
            experiment_id = self._experiments.choose(self._experiment or stored)
        else:
            experiment_id, tags["mlflow.parentRunId"] = parent.experiment_id, parent.run_id
        return self._client.create_run(experiment_id, round(1000 * created), tags, name)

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

    def _copy_metrics(self, folder: Path, identity: str, run: Copy) -> bool:
        from mlflow.entities import Metric

        lines, offset = read_metrics(folder, int(run.tags.get("knapscape.offset", 0)))
        by_child: dict[str | None, list[Metric]] = defaultdict(list)
        for line in lines:
            # MLflow drops a point that equals a stored one, time included, so a repeated batch is harmless.
            when = round(1000 * line["time"])
            by_child[line["child"]] += [
                Metric(_name(_RENAMED_CURVES.get(name, name)), value, when, line["step"])
                for name, value in line["metrics"].items()
            ]
        began = 0
        for child, metrics in by_child.items():
            began = max(metrics[0].timestamp, began + 1)  # MLflow lists runs by their start
            if child is None:
                self._client.log_batch(run.run_id, metrics)
            elif found := self._find_or_create(folder, f"{identity}/{child}", child, began / 1000, run):
                self._client.log_batch(found.run_id, metrics)
        if lines:
            self._tag(run.run_id, run.tags, {"knapscape.offset": str(offset)})
        return bool(lines)

    def _copy_status(self, folder: Path, summary: dict[str, Any], copy: Copy) -> None:
        from mlflow.entities import Metric

        run_id = copy.run_id
        status = _STATUS.get(summary["status"], "FAILED")
        # MLflow shows the end less the start as the duration, which leaves out any wait in a queue this way.
        ended = round(1000 * summary["created"]) + round(1000 * summary["seconds"])
        if status == "FINISHED":
            # A headline figure must not become one more point of a curve with the same name.
            curves = self._client.get_run(run_id).data.metrics
            figures = {_name(key): value for key, value in headlines(summary).items()}
            metrics = [Metric(key, value, ended, 0) for key, value in figures.items() if key not in curves]
            self._client.log_batch(run_id, metrics)
        if status in ("FINISHED", "FAILED"):  # the page of a failed run says which call failed
            files = (file for pattern in _ARTIFACTS for file in sorted(folder.glob(pattern)))
            for file in filter(Path.is_file, files):
                self._client.log_artifact(run_id, file, None if file.parent == folder else file.parent.name)
            self._client.log_text(run_id, _public_config(folder), CONFIG)
            if page := _page(folder):
                self._client.log_text(run_id, _without_links(page), "report.html")
        children = self._client.search_runs([copy.experiment_id], f"tags.mlflow.parentRunId = '{run_id}'")
        last_points = {line["child"]: round(1000 * line["time"]) for line in read_metrics(folder)[0]}
        ends = {
            run.info.run_id: max(last_points.get(run.info.run_name, ended), run.info.start_time)
            for run in children
            if "knapscape.summary" not in run.data.tags  # a stage has a folder, and a status, of its own
        }
        for member, end in (ends | {run_id: ended}).items():
            if status in ("SCHEDULED", "RUNNING"):
                self._client.update_run(member, status)
            else:
                self._client.set_terminated(member, status, end)


def _run_name(folder: Path, command: str) -> str:
    """The folder's name, with the command first: MLflow's list cuts names short."""
    name = f"{folder.parent.name}/{folder.name}" if folder.name.isdigit() else folder.name  # --multirun
    return f"{command} " + re.sub(rf"^(\d+-\d+)-{command}-", r"\1-", name)


def _public_config(folder: Path) -> str:
    """`config.yaml` without credentials, and without `slurm.setup`, in whose lines people export them."""
    config = with_storable_uri(Run(folder).config)
    config.get("slurm", {}).pop("setup", None)
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True)


def _page(folder: Path) -> str:
    file = folder / "report.html"
    return file.read_text(encoding="utf-8") if file.is_file() else ""


def _without_links(page: str) -> str:
    """MLflow shows a page in a frame where no link works. So the menu goes, and a file is given by name."""
    text, end, scripts = page.partition("</main>")
    text = re.sub(r"<nav>.*?</nav>", "", text, flags=re.DOTALL)
    text = re.sub(r'<a (id="picker-save").*?</a>', r"<span \1></span>", text)
    return re.sub(r'<a href="(?:\./)?([^"]+)">.*?</a>', r"<code>\1</code>", text) + end + scripts


def _description(folder: Path, tags: dict[str, str]) -> dict[str, str]:
    """The tags that make the report's finding the run's description, unless the user has written one."""
    finding = re.search(r'<p class="finding">(.*?)</p>', _page(folder), re.DOTALL)
    run = Run(folder)
    is_told = finding and run.summary["status"] != "interrupted"  # or else its page is of an earlier attempt
    text = html.unescape(finding[1]) if finding and is_told else about_stop(run)
    is_ours = tags.get(_OUR_DESCRIPTION, "") == _short_hash(tags.get(_DESCRIPTION))
    if not is_ours or not (text or _DESCRIPTION in tags):
        return {}
    markdown = re.sub(r"([\\`*\[\]<>]|\b_|_\b)", r"\\\1", text[:2000])
    return {_DESCRIPTION: markdown, _OUR_DESCRIPTION: _short_hash(markdown)}


def _digest(folder: Path, summary: dict[str, Any]) -> str:
    """It changes with the summary, the configuration, the report, the note and the folder's place."""
    return _short_hash(repr((summary, folder)) + _public_config(folder) + _page(folder) + Run(folder).note)


def _short_hash(text: str | None) -> str:
    return "" if text is None else hashlib.sha256(text.encode()).hexdigest()[:16]


def _id_tag(identity: str) -> str:
    return hashlib.sha256(identity.encode()).hexdigest()[:32] if "/" in identity else identity


def _name(text: str) -> str:
    """`text` without the characters that MLflow refuses in a key."""
    return re.sub(r"[^\w.\- /]", "_", text)[:250]
