"""Keeping MLflow up to date while a run goes on. The work is done by `mirror`, in a helper process."""

import logging
import os
import threading
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qsl, quote

from knapscape.credentials import Uri, without_credentials
from knapscape.execution.environment import MLFLOW_ENVIRONMENT, worker_environment
from knapscape.execution.helper_process import HelperProcess
from knapscape.execution.parameters import TrackingParameters
from knapscape.folders.folder import Run
from knapscape.tracking.database import SQLITE, file_of

log = logging.getLogger(__name__)

DEFAULT_URI = "sqlite:///results/mlflow.db"
PATIENCE_SECONDS = 120
"""How long a finished run waits for MLflow."""
_URI_VARIABLE = "MLFLOW_TRACKING_URI"


def resolve_uri(parameters: TrackingParameters) -> str:
    """Where to connect, with any credentials: `tracking.uri`, else `MLFLOW_TRACKING_URI`, else the default.

    A stored `tracking.uri` has no credentials, so it takes the variable's, if that names the same place.
    """
    given, variable = parameters.private_uri, os.environ.get(_URI_VARIABLE)
    if given and variable and Uri.parse(given.rstrip("/")) == _place_of(variable):
        return variable
    return given or variable or DEFAULT_URI


def _place_of(uri: str) -> Uri:
    return Uri.parse(str(Uri.parse(uri).public()).rstrip("/"))


def credential_variables(parameters: TrackingParameters) -> dict[str, str]:
    """The environment in which a process that resumes the run finds the credentials of its `tracking.uri`."""
    if parameters.private_uri is None or parameters.private_uri == parameters.uri:
        return {}
    return {_URI_VARIABLE: parameters.private_uri}


def start_mlflow(module: str, uri: str, cwd: Path | None = None) -> HelperProcess:
    """A helper process in which MLflow keeps to itself. Its first message is the URI to connect to."""
    parts, variables = Uri.parse(uri), MLFLOW_ENVIRONMENT | worker_environment()
    if parts.has_clear_host:
        # A client that splits a password in the wrong place would quote the pieces in its error.
        parts = parts._replace(login=quote(parts.login, safe="%:"))
    if parts.is_server:
        # MLflow appends its paths to the URI, so a query cannot stay. It sends a token as a header.
        for key, value in parse_qsl(parts.query.replace("+", "%2B")):
            if key.endswith("token"):
                variables["MLFLOW_TRACKING_TOKEN"] = value
        parts = parts._replace(query="")
    helper = HelperProcess(module, lambda _: variables, cwd)
    helper.connection.send(str(parts))
    return helper


def renew(run: Run) -> None:
    """Bring MLflow's copy of a finished run up to date, if it has one. No database is created for that."""
    parameters = TrackingParameters(**run.config["tracking"])
    uri, places = resolve_uri(parameters), [Path.cwd()]
    if uri.startswith(SQLITE):  # The run may be in the database of this project, or of the one that holds it.
        files = {place / file_of(uri): place for place in (Path.cwd(), *run.path.parents)}
        places = [place for file, place in files.items() if file.is_file()]
    for place in places:
        Tracker(parameters, place).follow(run.path, may_add=False).close(PATIENCE_SECONDS)


class Tracker:
    """Mirrors a run, with its stages. MLflow starts to load at once.

    A relative database is found from the folder `cwd`.
    """

    def __init__(self, parameters: TrackingParameters, cwd: Path) -> None:
        self._uri = resolve_uri(parameters)
        self._experiment = parameters.experiment
        self._warned = self._closing = False
        self._mirror: HelperProcess | None = None
        self._listener = threading.Thread(target=self._listen, daemon=True)
        if parameters.mode == "none":
            return
        if self._uri.startswith("sqlite") and "SLURM_JOB_ID" in os.environ:
            # SQLite's locks are not safe on the file systems that clusters share.
            log.info("A SLURM job opens no SQLite database. knapscape ui brings this run into MLflow.")
            return
        self._mirror = start_mlflow("knapscape.tracking.mirror", self._uri, cwd)

    def follow(self, folder: Path, may_add: bool = True) -> "Tracker":
        """Begin to copy the run in `folder`. Without `may_add`, one that is not yet in MLflow stays out."""
        if self._mirror is not None:
            with suppress(OSError):  # the listener will tell why
                self._mirror.connection.send((folder, may_add, self._experiment))
            self._listener.start()
        return self

    def close(self, patience: float = 0) -> None:
        """Give the mirror `patience` seconds to copy the folder's last state, then end it."""
        if self._mirror is None or self._closing:
            return
        try:
            if self._listener.is_alive():
                with suppress(OSError):
                    self._mirror.connection.send("finish")
                self._listener.join(patience)
            if self._listener.is_alive() and not self._warned:
                log.info("MLflow has not caught up with this run. knapscape ui copies the rest.")
        finally:
            self._closing = True
            self._mirror.close()

    def _listen(self) -> None:
        assert self._mirror is not None
        try:
            while (problem := self._mirror.connection.recv()) is not None:
                self._warn(problem)
        except (EOFError, OSError):
            self._warn(self._mirror.last_words())

    def _warn(self, problem: str) -> None:
        if not self._warned and not self._closing:
            self._warned = True
            log.warning(
                "Tracking to %s failed (%s). The run is not affected: "
                "its folder holds everything, and knapscape ui imports it.",
                Uri.parse(self._uri).public(),
                without_credentials(problem),
            )
