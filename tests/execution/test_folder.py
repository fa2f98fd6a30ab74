import json
from contextlib import closing

import pandas as pd
import pytest

from knapscape.errors import InputError
from knapscape.folders.folder import Run, find_runs
from knapscape.folders.lock import LOCK
from knapscape.folders.record import Record, require_vacant

CONFIG = {"command": "sweep", "seed": 0, "ea": {"runs": 3}, "ray": {"mode": "local"}}


def queue(path):
    with closing(Record(path)) as record:
        record.create(CONFIG, inputs="")
    return Run.open(path)


def load(path):
    with closing(Record(path)) as record:
        record.load()
    return record.summary


def test_a_run_shows_its_configuration_summary_and_tables(tmp_path):
    run = queue(tmp_path)
    pd.DataFrame({"a": [1], "b": [2]}).to_parquet(tmp_path / "runs.parquet")
    assert (run.config, run.summary["status"]) == (CONFIG, "queued")
    assert run.table("runs", ["b"]).to_dict("list") == {"b": [2]}
    with pytest.raises(InputError, match="Its tables: runs"):
        run.table("ranks")


@pytest.mark.parametrize(
    ("summary", "message"),
    [
        (json.dumps({"format": 3, "command": "sweep", "status": "finished"}), "upgrade"),
        ('{"format": 1, "comm', "damaged"),
        ("[]", "damaged"),
        ('{"accuracy": 1}', "not a run folder"),
    ],
)
def test_a_folder_that_cannot_be_read_is_refused(tmp_path, summary, message):
    queue(tmp_path)
    (tmp_path / "summary.json").write_text(summary)
    with pytest.raises(InputError, match=message):
        Run.open(tmp_path)


def test_a_new_run_overwrites_nothing(tmp_path):
    queue(tmp_path / "run")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/config.yaml").write_text("mine")
    cases = {"run": "holds a run", "mine": "not empty", "mine/config.yaml": "is a file"}
    for name, message in (cases | {"mine/config.yaml/inner": "is a file"}).items():
        with pytest.raises(InputError, match=message):
            require_vacant(tmp_path / name)
    assert [file.read_text() for file in (tmp_path / "mine").iterdir()] == ["mine"]


def test_a_folder_whose_creation_was_cut_short_can_be_used_again(tmp_path):
    for name in (LOCK, "config.yaml", ".summary.json.partial"):
        (tmp_path / name).touch()
    assert queue(tmp_path).config == CONFIG


def test_a_folder_has_one_writer_at_a_time(tmp_path):
    with closing(Record(tmp_path)), pytest.raises(InputError, match="Another process"):
        Record(tmp_path)
    assert queue(tmp_path).summary["status"] == "queued"


def test_only_edits_that_could_change_the_results_are_refused(tmp_path):
    queue(tmp_path)
    file = tmp_path / "config.yaml"
    file.write_text("# a note\n" + file.read_text().replace("local", "serial"))
    assert load(tmp_path)["status"] == "queued"
    file.write_text(file.read_text().replace("runs: 3", "runs: 4"))
    with pytest.raises(InputError, match=r"ea\.runs was 3 and is now 4"):
        load(tmp_path)


def test_runs_are_found_below_a_folder_but_stages_are_not(tmp_path):
    for name in ("a", "a/stage", "many/0", "many/1"):
        queue(tmp_path / name)
    assert find_runs(tmp_path) == [tmp_path / "a", tmp_path / "many/0", tmp_path / "many/1"]
