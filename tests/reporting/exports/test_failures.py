"""Exports of runs in which solver calls failed, or features are undefined."""

import csv
import json
import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import yaml

from knapscape import export

pytestmark = pytest.mark.slow


def rows_of(path, columns):
    lines = path.read_text().partition("@DATA\n")[2].splitlines()
    return pd.DataFrame(csv.reader(lines, quotechar="'"), columns=["name", "repetition", *columns])


def scenario(run, folder, **options):
    """The description, and the values and the statuses by instance and solver."""
    export(run, folder, "aslib", **options)
    rows = rows_of(folder / "algorithm_runs.arff", ["solver", "value", "status"]).astype({"value": float})
    rows = rows.pivot(index="name", columns="solver")
    return yaml.safe_load((folder / "description.txt").read_text()), rows["value"], rows["status"]


def test_a_failed_call_has_its_status_and_the_worst_value(failed, tmp_path, caplog):
    description, values, statuses = scenario(failed, tmp_path)
    stored = failed.table("instances").set_index("name").loc[values.index]
    first = stored["profits"].str[0]
    expected = np.select(
        [first % 8 == 0, first % 8 == 1, first % 64 == 2], ["crash", "other", "timeout"], "ok"
    )
    assert list(statuses["unreliable"]) == list(expected) and len(set(expected)) == 4

    assert (description["performance_measures"], description["maximize"]) == (["negated_profit"], [False])
    assert values.idxmin(axis=1).equals(stored["target"])
    cutoff = description["algorithm_cutoff_time"]
    assert list(values["unreliable"]) == list((-stored["profit_unreliable"]).fillna(cutoff))
    assert list(values["MPW"]) == list(-stored["profit_MPW"]) and cutoff > 0
    readme = (tmp_path / "readme.txt").read_text()
    assert f"{(expected != 'ok').sum()} of the runs did not end with a score" in readme
    assert "negated_profit" in readme and "negated_profit" in caplog.text


@pytest.mark.parametrize(
    ("kinds", "status"), [(["error", "crash"], "crash"), (["error", "timeout"], "other")]
)
def test_a_failure_that_was_only_counted_gets_a_status_only_if_the_counts_tell_it(
    failed, tmp_path, kinds, status
):
    folder = shutil.copytree(failed.path, tmp_path / "run")
    pq.write_table(pq.read_table(folder / "failures.parquet")[:0], folder / "failures.parquet")
    failures = {"unreliable": dict.fromkeys(kinds, 1000)}
    (folder / "summary.json").write_text(json.dumps(failed.summary | {"failures": failures}))
    assert set(scenario(folder, tmp_path / "aslib", keep=50)[2]["unreliable"]) == {"ok", status}


@pytest.mark.parametrize("timeout", [2.0, None])
def test_a_failure_is_never_faster_than_a_call_that_ended(failed, tmp_path, timeout):
    folder, config = shutil.copytree(failed.path, tmp_path / "run"), failed.config
    config["solver"]["timeout"] = timeout
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    timed = {"score_prefix": "seconds", "maximise": False}
    (folder / "summary.json").write_text(json.dumps(failed.summary | timed))
    table = failed.table("instances")
    seconds = np.resize([0.5, 2.0, np.nan], len(table))
    table.assign(seconds_MPW=1.0, seconds_unreliable=seconds).to_parquet(folder / "instances.parquet")

    description, values, statuses = scenario(folder, tmp_path / "aslib")
    values, statuses = (each.loc[table["name"][:3], "unreliable"].tolist() for each in (values, statuses))
    assert values == [0.5, 2.0, timeout or 4.0] and description["algorithm_cutoff_time"] == values[2]
    assert statuses[:2] == ["ok", "timeout" if timeout else "ok"] and statuses[2] != "ok"


def test_an_undefined_feature_is_missing_in_each_format(undefined, tmp_path):
    is_lacking = undefined.table("instances")["fifth"].isna()
    assert 0 < is_lacking.sum() < len(is_lacking)
    export(undefined, tmp_path / "aslib", "aslib")
    features = rows_of(tmp_path / "aslib/feature_values.arff", ["mean", "fifth"])
    statuses = rows_of(tmp_path / "aslib/feature_runstatus.arff", ["status"])
    assert list(features["fifth"] == "?") == list(statuses["status"] != "ok") == list(is_lacking)
    for format, file, title in (("isa", "metadata.csv", "feature_fifth"), ("csv", "instances.csv", "fifth")):
        table = pd.read_csv(export(undefined, tmp_path / format, format) / file, keep_default_na=False)
        assert list(table[title] == "NaN") == list(is_lacking)
    assert len(list(export(undefined, tmp_path / "few", "kp", keep=5).glob("*.kp"))) == 5
