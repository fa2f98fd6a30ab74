"""Live tracking and `knapscape ui`, checked through the REST interface of the real MLflow server."""

import json
import logging
import shutil
import signal
import socket
import subprocess
import sys
import urllib.request
from contextlib import chdir, closing
from urllib.parse import urlencode, urlsplit

import psutil
import pytest

import knapscape
from knapscape.commands.common.text import describe
from knapscape.errors import InputError
from knapscape.execution.parameters import TrackingParameters
from knapscape.folders.folder import Run
from knapscape.folders.metrics import MetricsFile
from knapscape.folders.record import Record
from knapscape.tracking.tracker import DEFAULT_URI, Tracker
from tests.commands.tracked import TINY, write_run
from tests.execution.work import alive, command_lines, wait_until

pytestmark = pytest.mark.slow

DATABASE = TrackingParameters("mlflow", None)


class Server:
    def __init__(self, link):
        self.link, self.uri = link, f"http://{urlsplit(link).netloc}"

    def ask(self, path, body=None):
        data, headers = body and json.dumps(body).encode(), {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.uri}/api/2.0/mlflow/{path}", data, headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)

    def runs(self, query):
        experiment = self.link.split("/experiments/")[1].split("/")[0]
        return self.ask("runs/search", {"experiment_ids": [experiment], "filter": query}).get("runs", [])

    def run_of(self, path):
        (run,) = self.runs(f"tags.`knapscape.id` = '{Run(path).summary['id']}'")
        return run

    def children(self, run):
        found = self.runs(f"tags.mlflow.parentRunId = '{run['info']['run_id']}'")
        return sorted(found, key=lambda child: child["info"]["run_name"])

    def steps(self, run, metric):
        query = urlencode({"run_id": run["info"]["run_id"], "metric_key": metric, "max_results": 1000})
        return sorted(point["step"] for point in self.ask(f"metrics/get-history?{query}").get("metrics", []))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A working directory in which two runs have created the database at once, and others await import."""
    home = tmp_path_factory.mktemp("ui") / "odd ?%41 name"
    write_run(home / "elsewhere/first", 3, "interrupted")
    write_run(home / "results/runs/second", 4, "finished")
    folders = home / "elsewhere/first", home / "results/runs/second"
    for tracker in [Tracker(DATABASE, home).follow(folder) for folder in folders]:
        tracker.close(240)
    write_run(home / "elsewhere/first", 5, "finished")
    shutil.copytree(home / "results/runs/second", home / "copied/second")
    write_run(home / "copied/parent", 0, "finished")
    write_run(home / "copied/parent/stage", 2, "finished")
    write_run(home / "results/runs/worst", 0, "running")
    with closing(Record(home / "results/runs/worst")) as record, closing(MetricsFile(record.path)) as metrics:
        record.load()
        for step, severity in enumerate([365.5, 79]):
            metrics.log(step, {"severity": severity}, None)  # as a release named the curve
        record.update(status="finished", severity=365.5)
    write_run(home / "results/runs/job", 1, "running")
    write_run(home / "results/runs/broken", 1, "running")
    (home / "results/runs/broken/summary.json").write_text("{")
    return home


@pytest.fixture(scope="module")
def server(home):
    command = [sys.executable, "-m", "knapscape", "ui", "copied"]
    with psutil.Popen(command, cwd=home, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as ui:
        try:
            link = ui.stdout.readline().strip()
            assert link.startswith("http://127.0.0.1:"), ui.stderr.read()
            yield Server(link)
            family = ui.children(recursive=True)
            assert not any("mlflow.db" in " ".join(words) for words in command_lines(family))
            listening = [each for child in family for each in child.net_connections() if not each.raddr]
            assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
        finally:
            ui.send_signal(signal.SIGINT)
        messages = ui.communicate()[1]
    assert ui.returncode == 0 and not alive(family)
    assert "broken was not imported" in messages


def test_a_run_that_went_on_is_topped_up_without_doubled_points(home, server):
    run = server.run_of(home / "elsewhere/first")
    (child,) = server.children(run)
    assert server.steps(run, "best___") == server.steps(child, "fitness") == [0, 1, 2, 3, 4]
    assert run["info"]["status"] == child["info"]["status"] == "FINISHED"
    assert int(run["info"]["end_time"]) - int(run["info"]["start_time"]) == 12_500
    assert int(child["info"]["end_time"]) >= int(child["info"]["start_time"])
    assert {"key": "seed", "value": "7"} in run["data"]["params"]
    assert {each["key"]: each["value"] for each in run["data"]["metrics"]}["coverage.bins"] == 150


def test_the_ui_follows_a_run_that_has_no_tracker(home, server):
    path = home / "results/runs/job"
    assert server.steps(server.run_of(path), "best___") == [0]
    write_run(path, 3, "finished")
    wait_until(lambda: server.run_of(path)["info"]["status"] == "FINISHED")
    assert server.steps(server.run_of(path), "best___") == [0, 1, 2]


def test_an_interrupted_run_says_how_to_go_on_until_it_does(server, tmp_path):
    def description(status):
        write_run(tmp_path, 1, status)
        Tracker(TrackingParameters("mlflow", server.uri), tmp_path).follow(tmp_path).close(240)
        tags = {each["key"]: each["value"] for each in server.run_of(tmp_path)["data"]["tags"]}
        return tags.get("mlflow.note.content")

    assert "knapscape resume " in description("interrupted")
    assert not description("finished")


def test_the_severity_is_the_runs_and_not_its_last_searchs(home, server):
    metrics = server.run_of(home / "results/runs/worst")["data"]["metrics"]
    found = {each["key"]: each["value"] for each in metrics}
    assert (found["severity"], found["search/severity"]) == (365.5, 79)


def test_a_copied_run_is_not_imported_twice(home, server):
    assert server.steps(server.run_of(home / "copied/second"), "best___") == [0, 1, 2, 3]


def test_stages_are_nested_runs(home, server):
    (stage,) = server.children(server.run_of(home / "copied/parent"))
    assert stage["info"]["run_name"] == "stage"
    assert [child["info"]["run_name"] for child in server.children(stage)] == ["repetition 0"]


def test_a_server_gets_points_while_the_run_goes_on_and_even_from_a_slurm_job(server, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.uri)
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    write_run(tmp_path, 2, "running")
    tracker = Tracker(DATABASE, tmp_path).follow(tmp_path)
    try:
        query = f"tags.`knapscape.id` = '{Run(tmp_path).summary['id']}' and metrics.best___ = 1"
        (run,) = wait_until(lambda: server.runs(query))
        assert run["info"]["status"] == "RUNNING"
        write_run(tmp_path, 3, "finished")
    finally:
        tracker.close(240)
    assert server.steps(run, "best___") == [0, 1, 2]
    assert server.run_of(tmp_path)["info"]["status"] == "FINISHED"


def test_a_secret_in_a_query_does_not_hinder_tracking_and_is_stored_nowhere(server, home, tmp_path):
    uris = {"token": f"{server.uri}?token=Xq7Zk", "password": "sqlite:///results/mlflow.db?password=Xq7Zk"}
    for name, uri in uris.items():
        write_run(tmp_path / name, 1, "finished")
        Tracker(TrackingParameters("mlflow", uri), home).follow(tmp_path / name).close(240)
        assert server.run_of(tmp_path / name)["info"]["status"] == "FINISHED"
    files = [file for file in home.rglob("*") if file.is_file()]
    assert not [file for file in files if "Xq7Zk" in file.name or b"Xq7Zk" in file.read_bytes()]


def test_a_sweep_has_its_tables_a_curve_for_each_strategy_and_a_description(server, tmp_path):
    def pairs(kind):
        return {each["key"]: each["value"] for each in server.run_of(tmp_path)["data"][kind]}

    swept = knapscape.sweep(*TINY, "strategies=[LP,QP]", f"tracking.uri={server.uri}", out=tmp_path)
    run, note = server.run_of(tmp_path), "mlflow.note.content"
    run_id = run["info"]["run_id"]
    tables = server.ask(f"artifacts/list?run_id={run_id}&path=tables")["files"]
    assert {each["path"] for each in tables} == {f"tables/{path.name}" for path in tmp_path.glob("tables/*")}
    curves = {child["info"]["run_name"]: server.steps(child, "mean_rank") for child in server.children(run)}
    assert curves == dict.fromkeys(["LP", "QP"], swept.summary["budgets"])
    assert {"command", "ea.budget"} <= set(pairs("params")) and "ea.auto.patience" not in pairs("params")
    assert run["info"]["run_name"] == f"sweep {tmp_path.name}"
    latest = max(server.children(run), key=lambda child: int(child["info"]["start_time"]))["info"]["run_name"]
    ranks = {name: own["mean_rank"] for name, own in swept.summary["ranks"]["100"].items()}
    assert ranks[latest] == min(ranks.values()) and set(pairs("metrics")) == {
        "instances",
        f"mean_rank/{latest}",
    }
    knapscape.runs(swept, note="To keep")
    assert pairs("tags")["note"] == "To keep"
    assert pairs("tags")[note] == describe(swept).splitlines()[0]

    server.ask("runs/set-tag", {"run_id": run_id, "key": note, "value": "Mine."})
    (tmp_path / "notes.json").write_text("{}")
    digest = pairs("tags")["knapscape.summary"]
    knapscape.report(swept)
    assert pairs("tags")["knapscape.summary"] != digest and pairs("tags")[note] == "Mine."


def test_artifacts_follow_a_moved_project_and_a_rebuilt_report(tmp_path):
    def page_in_ui(server, run):
        query = urlencode({"run_id": server.run_of(run)["info"]["run_id"], "path": "report.html"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"{server.uri}/get-artifact?{query}"
        ) as page:
            return page.read()

    old, new = tmp_path / "old place", tmp_path / "new place"
    old.mkdir()
    with chdir(old):
        knapscape.sweep(*TINY, "out=results/runs/before")
    old.rename(new)
    before, after = new / "results/runs/before", new / "results/runs/after"
    with chdir(new):
        knapscape.sweep(*TINY, f"out={after}")
        view = knapscape.ui()
    with view:
        server = Server(view.link)
        assert not old.exists()
        for run in (before, after):
            page = page_in_ui(server, run)
            assert run.name.encode() in page and b"<code>tables/ranks.csv</code>" in page
            assert b"<a " not in page.partition(b"</main>")[0]
        assert {"key": "knapscape.folder", "value": str(before)} in server.run_of(before)["data"]["tags"]

        (before / "notes.json").write_text("{}")  # the page lists its folder's data files
        (before / "tables/.ipynb_checkpoints").mkdir()
        with chdir(tmp_path):
            knapscape.report(before)
        assert b"notes.json" in page_in_ui(server, before)
    assert [path.name for path in tmp_path.iterdir()] == ["new place"]


def test_a_slurm_job_opens_no_sqlite_database(tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    write_run(tmp_path / "run", 1, "finished")
    Tracker(TrackingParameters("mlflow", DEFAULT_URI), tmp_path).follow(tmp_path / "run").close(240)
    assert not (tmp_path / "results").exists()


def test_a_server_that_is_down_costs_one_warning_without_the_password(tmp_path, caplog):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        run = knapscape.sweep(*TINY, f"tracking.uri='http://me:secret@{address}'", f"out={tmp_path}")
    (warning,) = (record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING)
    assert address in warning and "refused" in warning and "secret" not in warning
    assert run.summary["status"] == "finished"


def test_bad_arguments_are_refused_before_anything_starts(tmp_path):
    with chdir(tmp_path), socket.create_server(("127.0.0.1", 0)) as taken:
        with pytest.raises(InputError, match="another --port"):
            knapscape.ui(port=taken.getsockname()[1])
        with pytest.raises(InputError, match="nowhere does not exist"):
            knapscape.ui("nowhere")
    assert not list(tmp_path.iterdir())
