"""Credentials in `tracking.uri` stay out of configurations and messages. No test here connects anywhere."""

import logging
import pickle
import traceback

import pytest
import yaml

import knapscape
from knapscape.config.compose import configure, from_dict, revise, to_dict
from knapscape.execution.parameters import TrackingParameters
from knapscape.tracking.tracker import credential_variables, resolve_uri
from tests.commands.tracked import write_run

LOGIN = "http://me:hunter2@127.0.0.1:5000"


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("http://me:hunter2@host:5000/mlflow", "http://host:5000/mlflow"),
        ("https://hunter2@host", "https://host"),
        ("https://me@corp.example:hunter2@hunter2@host/", "https://host/"),
        ("http://me:hunter2/hunter2?hunter2#hunter2 hunter2@host", "http://host"),
        ("http://me:hunter2@[::1]:5000", "http://[::1]:5000"),
        ("http://host:5000?access_token=hunter2", "http://host:5000"),
        ("mysql+pymysql://me:12/hunter2@host:3306/runs", "mysql+pymysql://host:3306/runs"),
        (
            "postgresql://host:5432/runs?password=hunter2@x&sslmode=require",
            "postgresql://host:5432/runs?sslmode=require",
        ),
        ("mssql+pyodbc:///?odbc_connect=PWD%3Dhunter2", "mssql+pyodbc:///"),
        ("http://me:hunter2@hunter2/hunter2@host", None),  # either hunter2 or host is the host
    ],
)
def test_a_configuration_keeps_credentials_for_the_tracker_alone(typed, stored):
    config = configure("sweep", [f"tracking.uri={typed}"])
    assert to_dict(config)["tracking"]["uri"] == stored
    assert "hunter2" not in repr(config) and b"hunter2" not in pickle.dumps(config)
    assert resolve_uri(config.tracking) == resolve_uri(revise(config, "ray=serial").tracking) == typed


@pytest.mark.parametrize(
    "uri",
    [
        "http://hub:8000/user/me@corp.example/proxy/5000",
        "http://[::1]:5000/user/me@corp.example",
        "sqlite:////home/me@corp.example/runs.db?timeout=30",
        "postgresql://host/runs?sslkey=client.key&passfile=pgpass",
    ],
)
def test_a_uri_without_credentials_is_stored_as_typed(uri):
    tracking = TrackingParameters("mlflow", uri)
    assert tracking.uri == uri and not credential_variables(tracking)


def test_the_variable_lends_its_credentials_to_the_same_place_only(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", LOGIN)
    assert resolve_uri(TrackingParameters("mlflow", "http://127.0.0.1:5000/")) == LOGIN
    for uri in ("http://127.0.0.1:5001", "https://127.0.0.1:5000", "http://you:other@127.0.0.1:5000"):
        assert resolve_uri(TrackingParameters("mlflow", uri)) == uri


def test_a_resumed_run_takes_another_uri_without_the_old_password():
    stored = to_dict(configure("sweep")) | {"tracking": {"mode": "mlflow", "uri": LOGIN}}
    assert resolve_uri(revise(from_dict(stored), "tracking.uri=sqlite:///a.db").tracking) == "sqlite:///a.db"


def test_the_config_file_of_a_release_passes_no_password_on(tmp_path):
    stored = to_dict(configure("sweep")) | {"tracking": {"mode": "mlflow", "uri": LOGIN}}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(stored))
    config = configure("sweep", config_dir=tmp_path, config_name="config")
    assert resolve_uri(config.tracking) == "http://127.0.0.1:5000"


@pytest.mark.parametrize(
    "words",
    [
        ["sweep", f"tracking.uri='{LOGIN}"],
        ["sweep", "tracking.uri=me:hunter2@127.0.0.1:5000"],
        ["sweep", "tracking.uri=http://me:${hunter2}@127.0.0.1"],
        ["sweep", "tracking.uri=http://me:${hunter2@127.0.0.1"],
        ["sweep", "--multirun", "tracking.uri=http://me:a,hunter2@127.0.0.1"],
        ["sweep", f"tracking={LOGIN}"],
        ["sweep", f"--uri={LOGIN}"],
        ["sweep", "--config-dir", ".", "--config-name", "broken"],
        ["generate", LOGIN],
        ["resume", "run", f"trackin.uri={LOGIN}"],
        ["submit", "resume", "run", "--dry-run", f"tracking.uri={LOGIN}"],
        ["submit", "sweep", "--multirun", "--dry-run", f"tracking.uri='{LOGIN}','{LOGIN}/other'"],
        ["ui", LOGIN],
    ],
    ids=" ".join,
)
def test_no_mistake_is_answered_with_the_password(cli, tmp_path, words):
    (tmp_path / "broken.yaml").write_text(f"defaults: [config, _self_]\ntracking: {{uri: '{LOGIN}\n")
    write_run(tmp_path / "run", 1, "interrupted")
    answer = cli(*words, status=2)
    assert answer.stderr and "hunter2" not in answer.stderr + answer.stdout


@pytest.mark.parametrize("word", [f"tracking.uri='{LOGIN}", "tracking.uri=http://me:${hunter2@127.0.0.1"])
def test_no_traceback_has_the_password(word):
    with pytest.raises(knapscape.InputError) as raised:
        configure("sweep", [word])
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


def test_the_warning_of_an_idle_uri_leaves_out_the_password(caplog):
    with caplog.at_level(logging.WARNING):
        configure("sweep", ["tracking=none", f"tracking.uri={LOGIN}"])
    assert "tracking.uri=http://127.0.0.1:5000 has no effect" in caplog.text and "hunter2" not in caplog.text
