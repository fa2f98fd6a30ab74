"""Tracking to a real MLflow server with logins and permissions, which several users share."""

import logging
import os
import shutil
import socket
import subprocess
import sys
import uuid
from contextlib import closing, suppress
from unittest.mock import patch
from urllib.parse import quote

import psutil
import pytest
import requests
import yaml

import knapscape
from knapscape.execution.environment import MLFLOW_ENVIRONMENT
from knapscape.execution.parameters import TrackingParameters
from knapscape.folders.folder import Run
from knapscape.tracking.tracker import Tracker, renew
from tests.commands.tracked import TINY, write_run
from tests.execution.work import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_reports")]

MARK = "Xq7Zk"
PASSWORD = f"{MARK}/sesame#{MARK}@1"  # each user's, pasted into URIs as it is
SETTINGS = """[mlflow]
default_permission = READ
database_uri = sqlite:///users.db
admin_username = admin
authorization_function = mlflow.server.auth:authenticate_request_basic_auth
auth_cache_ttl_seconds = 3600
"""


class Server:
    def __init__(self, port, folder):
        self.uri, self.folder = f"http://127.0.0.1:{port}", folder

    def request(self, page, body=None, user="admin", **query):
        with requests.Session() as session:
            session.trust_env = False
            method = "GET" if body is None else "POST"
            answer = session.request(method, self.uri + page, query, json=body, auth=(user, PASSWORD))
        answer.raise_for_status()
        return answer

    def is_up(self):
        with suppress(requests.ConnectionError):
            return self.request("/health").ok

    def ask(self, path, body=None, **options):
        return self.request(f"/api/2.0/mlflow/{path}", body, **options).json()

    def login(self, user):
        return self.uri.replace("://", f"://{user}:{PASSWORD}@")

    def experiments(self):
        found = self.ask("experiments/search", {"view_type": "ALL", "max_results": 1000})["experiments"]
        return {experiment["experiment_id"]: experiment for experiment in found}

    def copies(self, folder):
        """The `info` of each MLflow run of the folder, deleted or not, with the name of its experiment."""
        experiments, query = self.experiments(), f"tags.`knapscape.id` = '{Run(folder).summary['id']}'"
        search = {"experiment_ids": list(experiments), "filter": query, "run_view_type": "ALL"}
        infos = [run["info"] for run in self.ask("runs/search", search).get("runs", [])]
        return [info | {"experiment": experiments[info["experiment_id"]]["name"]} for info in infos]

    def places(self, folder):
        return sorted((copy["experiment"], copy["lifecycle_stage"]) for copy in self.copies(folder))

    def track(self, folder, user="alice", experiment=None):
        Tracker(TrackingParameters("mlflow", self.login(user), experiment), folder).follow(folder).close(240)

    def ui(self, *paths, user="alice", **options):
        """The name of the experiment that the link leads to."""
        with knapscape.ui(*paths, uri=self.login(user), **options) as view:
            assert view.link.startswith(f"{self.uri}/#/experiments/")
            return self.experiments()[view.link.split("/")[5]]["name"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "auth.ini").write_text(SETTINGS)
    with closing(socket.create_server(("127.0.0.1", 0))) as free:
        port = free.getsockname()[1]
    variables = {
        "MLFLOW_AUTH_CONFIG_PATH": str(folder / "auth.ini"),
        "MLFLOW_AUTH_ADMIN_PASSWORD": PASSWORD,
        "MLFLOW_FLASK_SERVER_SECRET_KEY": uuid.uuid4().hex,
    }
    options = f"--app-name=basic-auth --host=127.0.0.1 --port={port} --workers=1"
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        "--backend-store-uri=sqlite:///runs.db",
        *options.split(),
    ]
    with (folder / "server.log").open("w") as log:
        environment = os.environ | MLFLOW_ENVIRONMENT | variables
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=subprocess.STDOUT)
    try:
        server = Server(port, folder)
        wait_until(lambda: process.poll() is not None or server.is_up())
        assert process.poll() is None, (folder / "server.log").read_text()
        for user in ("alice", "bob"):
            server.ask("users/create", {"username": user, "password": PASSWORD})
        # As an earlier release left it.
        server.ask("experiments/create", {"name": "knapscape"}, user="alice")
        yield server
    finally:
        with suppress(psutil.NoSuchProcess):
            for member in [*process.children(recursive=True), process]:
                member.kill()
        process.wait()


@pytest.fixture(autouse=True)
def _no_password_gets_out(server, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "knapscape")
    yield
    assert not files_with_password(server.folder)
    assert not [record for record in caplog.get_records("call") if MARK in record.getMessage()]


def files_with_password(folder):
    files = filter(lambda path: path.is_file(), folder.rglob("*"))
    return [file for file in files if MARK in file.name or MARK.encode() in file.read_bytes()]


def warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]


def finished_run(folder, **config):
    write_run(folder, 2, "finished", **config)
    return folder


def test_a_password_serves_its_attempt_and_is_stored_nowhere(server, tmp_path, caplog, monkeypatch):
    run = knapscape.sweep(*TINY, tracking={"uri": server.login("alice")}, out="first")
    [copy] = server.copies(run)
    assert copy["status"] == "FINISHED" and not warnings(caplog)
    uploaded = server.request("/get-artifact", run_id=copy["run_id"], path="config.yaml").text
    assert run.config["tracking"]["uri"] == yaml.safe_load(uploaded)["tracking"]["uri"] == server.uri

    without_login = knapscape.sweep(like=run, out="second")
    [warning] = warnings(caplog)
    assert "MLFLOW_TRACKING_PASSWORD" in warning and not server.copies(without_login)

    monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", "alice")
    monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", PASSWORD)
    (run.path / "report.html").write_text("A rebuilt page")
    renew(run)
    assert server.request("/get-artifact", run_id=copy["run_id"], path="report.html").text == "A rebuilt page"
    assert not files_with_password(tmp_path) and MARK not in repr(knapscape.runs(tmp_path))


def test_a_job_gets_the_password_in_its_environment_alone(server, tmp_path, monkeypatch, tmp_path_factory):
    slurm = tmp_path_factory.mktemp("slurm")
    (slurm / "sbatch").write_text(f'#!/bin/sh\nprintf %s "$MLFLOW_TRACKING_URI" > {slurm}/variable\necho 1\n')
    (slurm / "sbatch").chmod(0o755)
    monkeypatch.setenv("PATH", f"{slurm}{os.pathsep}{os.environ['PATH']}")
    job = knapscape.submit("sweep", *TINY, "ray=local", f"tracking.uri={server.login('alice')}")
    assert MARK not in job.script and not files_with_password(tmp_path)

    monkeypatch.setenv("MLFLOW_TRACKING_URI", (slurm / "variable").read_text())
    run = knapscape.resume(job.runs[0], "ray=serial")
    assert [copy["status"] for copy in server.copies(run)] == ["FINISHED"]
    assert not files_with_password(tmp_path)


def test_a_password_that_a_release_stored_stays_in_its_file(server, tmp_path):
    with (
        patch("knapscape.commands.common.reports.report", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        knapscape.sweep(*TINY, "tracking=none", out="old")
    file = tmp_path / "old/config.yaml"
    login = server.uri.replace("://", f"://alice:{quote(PASSWORD, safe='')}@")
    config = Run(file.parent).config | {"tracking": {"mode": "mlflow", "uri": login}}
    config["slurm"]["setup"] = [f"export MLFLOW_TRACKING_TOKEN={MARK}"]
    file.write_text(yaml.safe_dump(config))
    before = file.read_bytes()

    [copy] = server.copies(knapscape.resume(file.parent))
    assert copy["status"] == "FINISHED"
    assert server.uri in server.request("/get-artifact", run_id=copy["run_id"], path="config.yaml").text
    again = knapscape.sweep("slurm.setup=[]", "tracking.mode=none", like=file.parent, out="new")
    assert again.config["tracking"]["uri"] == server.uri
    assert files_with_password(tmp_path) == [file] and file.read_bytes() == before


def test_a_second_user_gets_an_experiment_and_copies_of_their_own(server, tmp_path, caplog):
    hers, his = finished_run(tmp_path / "hers"), finished_run(tmp_path / "his")
    write_run(tmp_path / "going", 1, "running")
    assert server.ui(hers, tmp_path / "going") == "knapscape"
    server.track(his, "bob")
    assert server.places(his) == [("knapscape-bob", "active")]

    shared = shutil.copytree(hers, tmp_path / "shared")
    assert server.ui(shared, his, user="bob") == "knapscape-bob"
    assert server.places(hers) == [("knapscape", "active"), ("knapscape-bob", "active")]
    assert server.places(tmp_path / "going") == [("knapscape", "active")]
    assert len(server.copies(his)) == 1 and not warnings(caplog)


def test_a_chosen_experiment_that_is_somebody_elses_costs_a_warning(server, tmp_path, caplog):
    server.track(finished_run(tmp_path / "run"), "bob", experiment="knapscape")
    [warning] = warnings(caplog)
    assert "name another in tracking.experiment" in warning and not server.copies(tmp_path / "run")


def test_the_key_beats_the_variable_and_a_run_stays_in_its_experiment(server, tmp_path, monkeypatch, cli):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "from the variable")
    name = "Paper 2: it's, a/b"
    swept = knapscape.sweep(
        *TINY, f"tracking.uri={server.login('alice')}", f"tracking.experiment={name}", out="swept"
    )
    of_a_job = finished_run(tmp_path / "job", tracking={"mode": "mlflow", "uri": None, "experiment": name})
    plain = finished_run(tmp_path / "plain")
    assert server.ui(swept, of_a_job, plain) == "from the variable"

    monkeypatch.delenv("MLFLOW_EXPERIMENT_NAME")
    late = finished_run(tmp_path / "late")
    cli("ui", tmp_path, f"tracking.uri={server.login('alice')}", "tracking.experiment=other")
    assert server.places(swept) == server.places(of_a_job) == [(name, "active")]
    assert server.places(plain) == [("from the variable", "active")]
    assert server.places(late) == [("other", "active")]


def test_what_the_user_deleted_stays_deleted(server, tmp_path, caplog):
    alone, with_the_rest, new = (finished_run(tmp_path / name) for name in ("alone", "rest", "new"))
    server.ui(alone, with_the_rest, experiment="thesis")
    [copy] = server.copies(alone)
    server.ask("runs/delete", {"run_id": copy["run_id"]}, user="alice")
    server.ask("experiments/delete", {"experiment_id": copy["experiment_id"]}, user="alice")

    server.track(new, experiment="thesis")
    assert server.ui(tmp_path, experiment="thesis") == "thesis"
    old_name = f"thesis (deleted, {copy['experiment_id']})"
    assert server.places(alone) == server.places(with_the_rest) == [(old_name, "deleted")]
    assert server.experiments()[copy["experiment_id"]]["lifecycle_stage"] == "deleted"
    assert server.places(new) == [("thesis", "active")] and not warnings(caplog)
