"""Bringing run folders into MLflow, and showing them in its UI."""

import argparse
import logging
import socket
from contextlib import suppress
from pathlib import Path

from knapscape.credentials import Uri
from knapscape.errors import InputError, RunError, require, require_range
from knapscape.execution.parameters import TrackingParameters
from knapscape.execution.signals import Signals, Stopped
from knapscape.files import expanded
from knapscape.folders.folder import RUNS, Run, find_runs
from knapscape.tracking.tracker import resolve_uri, start_mlflow

log = logging.getLogger(__name__)

_PORTS = range(5000, 5100)


class View:
    """The MLflow UI at `link`. It runs until `close`, the end of a `with` block or of this process."""

    def __init__(self, uri: str, folders: list[Path], port: int | None, experiment: str | None) -> None:
        self._serving = port is not None
        self._viewer = start_mlflow("knapscape.tracking.viewer", uri)
        try:
            self._viewer.connection.send((folders, port, experiment))
            while isinstance(message := self._receive(), tuple):
                log.log(*message)
        except BaseException:
            self.close()
            raise
        self.link: str = message

    def wait(self) -> None:
        """Serve until Ctrl-C or SIGTERM. Returns at once if the UI is that of a tracking server."""
        if self._serving:
            with suppress(Stopped), Signals():
                log.info("Ctrl-C stops the UI.")
                self._receive()

    def close(self) -> None:
        """Stop the UI."""
        self._viewer.close()

    def __enter__(self) -> "View":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"MLflow UI at {self.link}"

    def _receive(self) -> str | tuple[int, str]:
        try:
            message = self._viewer.connection.recv()
        except (EOFError, ConnectionError):
            message = RunError(f"MLflow stopped: {self._viewer.last_words()}")
        if isinstance(message, RunError):
            raise message
        return message


def ui(
    *paths: str | Path, port: int | None = None, uri: str | None = None, experiment: str | None = None
) -> View:
    """Import the runs under `results/runs` and under `paths`, and start the MLflow UI on loopback.

    Args:
        paths: Run folders, or folders of them. A run is never imported twice, wherever it has been copied.
        port: The default is the first free one from 5000.
        uri: As `tracking.uri`. A server gets the runs, and the link is to its own UI.
        experiment: As `tracking.experiment`, for the runs that MLflow does not have yet. The link is to it.
    """
    uri = resolve_uri(TrackingParameters("mlflow", uri, experiment))
    folders = find_runs(RUNS.absolute())
    for path in paths:
        found = find_runs(expanded(path).absolute())
        folders += found or [Run.open(path).path]
    return View(uri, folders, None if Uri.parse(uri).is_server else _free_port(port), experiment)


def _free_port(wanted: int | None) -> int:
    if wanted is not None:
        require_range("--port", wanted, 1, 65535)
    for port in _PORTS if wanted is None else [wanted]:
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            require(wanted is None, f"Port {port} cannot be used ({error.strerror}): give another --port")
        else:
            return port
    raise InputError(f"Ports {_PORTS[0]} to {_PORTS[-1]} are all taken: give another with --port")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        metavar="PATH",
        nargs="*",
        help="a run, or a folder of runs, to import besides results/runs; "
        "or tracking.uri=URI, or tracking.experiment=NAME",
    )
    parser.add_argument("--port", type=int, help="the port on 127.0.0.1 (default: the first free from 5000)")
    parser.epilog = "example:\n  knapscape ui ~/from-the-cluster --port 5050"


def main(args: argparse.Namespace) -> None:
    paths, keys = [], {}
    for word in args.words:
        key, equals, value = word.partition("=")
        if equals and key in ("tracking.uri", "tracking.experiment"):
            keys[key.removeprefix("tracking.")] = value
        else:
            paths.append(word)
    with ui(*paths, port=args.port, **keys) as view:
        print(view.link, flush=True)
        view.wait()
