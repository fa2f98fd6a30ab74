"""The helper process of `knapscape ui`: it imports run folders, then keeps the MLflow server.

It sends (level, text) for the parent's log, then the link. A `RunError` may come at any point.
"""

import http.client
import logging
import os
import subprocess
import sys
import time
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path

from knapscape.credentials import Uri
from knapscape.errors import InputError, RunError
from knapscape.execution import helper_process
from knapscape.folders.folder import SUMMARY, Run
from knapscape.tracking.mirror import Mirror, brief

_START_SECONDS = 180
_REFRESH_SECONDS = 5


def main() -> None:
    """Serve the parent until it lets go."""
    connection, scratch = helper_process.attach()
    with suppress(EOFError, ConnectionError):
        uri = connection.recv()
        folders, port, experiment = connection.recv()
        place = str(Uri.parse(uri).public())
        try:
            mirror = Mirror(uri, experiment)
            unfinished = _import(mirror, folders, connection)
            # An experiment's own page shows no runs.
            page = f"/#/experiments/{mirror.experiment_to_show()}/runs?workflowType=machine_learning"
            if port is None:
                connection.send(place.rstrip("/") + page)
            else:
                server = _start_server(uri, port, mirror.artifacts or scratch)
                connection.send(f"http://127.0.0.1:{port}{page}")
                while server.poll() is None:
                    time.sleep(_REFRESH_SECONDS)
                    unfinished = [folder for folder in unfinished if not _follow(uri, experiment, folder)]
                raise RunError(f"its server ended with status {server.returncode}")
        except Exception as error:
            connection.send(RunError(f"MLflow at {place} failed ({brief(error)})"))
    helper_process.linger()


def _import(mirror: Mirror, folders: list[Path], connection: Connection) -> list[Path]:
    """Import the folders, and return those of unfinished runs."""
    # On a shared server, some may lie where this user must not look. Path.is_file would raise there.
    known = [folder for folder in mirror.unfinished_folders() if os.path.isfile(folder / SUMMARY)]  # noqa: PTH113
    changed, finished = 0, set()
    for folder in dict.fromkeys([*folders, *known]):
        try:
            summary = Run.open(folder).summary
            if summary["id"] not in finished:  # of several copies of a run, the first counts
                changed += mirror.copy(folder)
            if summary["status"] == "finished":
                finished.add(summary["id"])
        except (InputError, KeyError, PermissionError) as error:
            connection.send((logging.WARNING, f"{folder} was not imported: {error}"))
    connection.send((logging.INFO, f"Imported or updated {changed} run(s)."))
    return mirror.unfinished_folders()


def _follow(uri: str, experiment: str | None, folder: Path) -> bool:
    """Top up a run that a job is writing, and say whether it has finished or gone."""
    try:
        run = Run.open(folder)
        status = run.summary["status"]
        # A run with a tracker of its own has moved on in the database, so nothing may be remembered.
        Mirror(uri, experiment).copy(run.path)
    except Exception:  # tried again soon; a half-copied folder must not end the UI
        return not folder.exists()
    return status == "finished"


def _start_server(uri: str, port: int, artifacts: Path) -> subprocess.Popen[bytes]:
    options = {
        "--default-artifact-root": artifacts.as_uri(),
        "--host": "127.0.0.1",
        "--port": str(port),
        "--workers": "1",
    }
    words = [f"{option}={value}" for option, value in options.items()]
    server = subprocess.Popen(
        [sys.executable, "-P", "-m", "mlflow", "server", "--no-serve-artifacts", *words],
        # The URI may hold a password, and every user of the machine can read a command line.
        env=os.environ | {"MLFLOW_BACKEND_STORE_URI": uri},
    )
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        probe = http.client.HTTPConnection("127.0.0.1", port, timeout=5)
        with suppress(OSError), closing(probe):
            probe.request("GET", "/health")
            if probe.getresponse().status == http.HTTPStatus.OK:
                return server
        time.sleep(0.2)
    raise RunError(f"its server did not start on port {port}")
