"""The exports, loaded by the programs they are meant for. install_readers.sh installs those."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from knapscape import export
from knapscape.problems.knapsack.settings import STANDARD_FEATURES

pytestmark = pytest.mark.skipif(
    not os.environ.get("KNAPSCAPE_READERS"),
    reason="KNAPSCAPE_READERS does not name a folder made by tests/reporting/exports/install_readers.sh",
)

# Each script reads the folders in its arguments, and leaves what it found in FOLDER.json.
SCRIPTS = {
    "isa": """
import pandas as pd
from instancespace.data.metadata import from_csv_file

def read(folder):
    data = from_csv_file(folder + "/metadata.csv")
    features = pd.DataFrame(data.features, columns=data.feature_names)
    table = features.join(pd.DataFrame(data.algorithms, columns=data.algorithm_names))
    return table.assign(name=data.instance_labels).to_dict("list")
""",
    "aslib": """
from asf.scenario import read_aslib_scenario

def read(folder):
    features, profits, _, folds, _, maximize, *_ = read_aslib_scenario(folder, training_par_factor=None)
    penalised = read_aslib_scenario(folder)[1]
    assert profits.equals(penalised) or not maximize
    best, best_if_penalised = ((each if maximize else -each).idxmax(axis=1) for each in (profits, penalised))
    assert best.equals(best_if_penalised)
    table = features.join(profits).join(folds).assign(best=best, maximize=maximize)
    return table.rename_axis("name").reset_index().to_dict("list")
""",
    "ioh": """
from iohinspector import DataManager

def read(folder):
    manager = DataManager()
    manager.add_folder(folder)
    return manager.load(monotonic=False, include_meta_data=True).to_dict(as_series=False)
""",
}
MAIN = """
import json, pathlib, sys
for folder in sys.argv[1:]:
    pathlib.Path(folder + ".json").write_text(json.dumps(read(folder)))
"""


def load(format, runs, folder):
    python = Path(os.environ["KNAPSCAPE_READERS"], format, "bin", "python")
    exports = [export(run, folder / str(index), format) for index, run in enumerate(runs)]
    subprocess.run([python, "-c", SCRIPTS[format] + MAIN, *exports], check=True, timeout=600)
    return [pd.DataFrame(json.loads(path.with_suffix(".json").read_text())) for path in exports]


def scores(run):
    runs = run.table("runs")
    return runs.assign(score=runs["profit"].where(runs["violation"] == 0, 0))


@pytest.mark.parametrize("format", ["isa", "aslib"])
def test_features_and_profits_arrive(format, swept, generated, tmp_path):
    from_sweep, from_search = load(format, [swept, generated], tmp_path)

    from_sweep = from_sweep.set_index(from_sweep["name"].str.removeprefix("'"))
    expected = scores(swept).query("budget == 400").pivot_table("score", "instance", "strategy")
    assert sorted(from_sweep.index) == sorted(expected.index)
    np.testing.assert_allclose(from_sweep.loc[expected.index, expected.columns], expected)
    for instance in swept.table("instances").itertuples():
        found = from_sweep.loc[instance.name]
        assert found["capacity"] == instance.capacity
        assert found["min_p"] == pytest.approx(instance.profits.min())

    stored = generated.table("instances").set_index("name")
    stored = stored.rename(columns=lambda column: column.removeprefix("profit_"))
    columns = [*STANDARD_FEATURES, *generated.summary["portfolio"]]
    assert len(from_search) == len(stored)
    np.testing.assert_allclose(from_search.set_index("name").loc[stored.index, columns], stored[columns])
    if format == "aslib":
        assert from_search["maximize"].all() and from_sweep["maximize"].all()
        searches = from_search.groupby(from_search["name"].map(stored["target"]))["fold"].unique()
        assert sorted(map(list, searches)) == [[fold] for fold in range(1, len(searches) + 1)]


@pytest.mark.parametrize("format", ["isa", "aslib"])
def test_a_failed_call_never_wins_and_an_undefined_feature_is_missing(format, failed, undefined, tmp_path):
    with_failures, with_gaps = (
        table.set_index("name") for table in load(format, [failed, undefined], tmp_path)
    )
    stored = failed.table("instances").set_index("name").loc[with_failures.index]
    assert stored["profit_unreliable"].isna().any()
    if format == "aslib":
        assert list(with_failures["best"]) == list(stored["target"])
    else:
        np.testing.assert_allclose(with_failures["unreliable"], stored["profit_unreliable"])
    stored = undefined.table("instances").set_index("name").loc[with_gaps.index]
    np.testing.assert_allclose(with_gaps["fifth"], stored["fifth"])


def test_every_checkpoint_of_every_run_arrives(swept, tmp_path):
    (table,) = load("ioh", [swept], tmp_path)
    found = table.set_index(["function_name", "algorithm_name", table["run_id"] - 1, "evaluations"])
    expected = scores(swept).set_index(["instance", "strategy", "run", "budget"])["score"]
    assert found.query("evaluations > 1")["raw_y"].to_dict() == expected.to_dict()
    last = found.query("evaluations == 400")
    assert (last["best_y"] == last["raw_y"]).all()
