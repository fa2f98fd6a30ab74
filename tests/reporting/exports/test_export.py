import json
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.spatial.distance import pdist

from knapscape import InputError, export, read_instances
from knapscape.analysis import stored_instances
from knapscape.commands.export import selection
from knapscape.folders.stored_problem import StoredProblem
from knapscape.io.names import file_stems
from knapscape.problems.files import features_in
from knapscape.problems.knapsack.formats import reader
from knapscape.problems.knapsack.settings import STANDARD_FEATURES


def contents(instances):
    return [(i.profits.tolist(), i.weights.tolist(), i.capacity, i.decimals) for i in instances]


def test_kp_files_read_back_and_stay_inside_the_destination(swept, tmp_path):
    dest = export(swept, tmp_path / "a" / "b" / "kp", "kp")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.parent for path in files} == {dest}
    assert len({path.name.lower() for path in files} - {"manifest.json"}) == 6
    assert sorted(contents(read_instances(dest))) == sorted(contents(read_instances(swept.path)))


def test_file_names_are_distinct_short_and_allowed_on_windows():
    stems = file_stems(["a/b", "a_b", "A_B", "a_b~2", "..", "", "nul", "-rf", "é" * 400, "é" * 401])
    assert stems[:8] == ["a_b", "a_b~2", "A_B~3", "a_b_2", "_.", "_", "_nul", "_rf"]
    assert stems[8:] == ["_" * 120, "_" * 120 + "~2"]
    assert file_stems(["s\u0131ra", "CON.1"]) == ["s_ra", "_CON.1"]


def test_csv_reads_back_and_holds_no_formula(swept, tmp_path):
    dest = export(swept, tmp_path / "wide.csv", "csv")
    original = read_instances(swept.path)
    assert contents(read_instances(dest)) == contents(original)
    assert pd.read_csv(dest)["name"].tolist() == [name.replace("=", "'=") for name in original.names]


def test_generated_instances_keep_their_names_targets_and_features(generated, tmp_path):
    stored, original = generated.table("instances"), read_instances(generated.path)
    wide = read_instances(export(generated, tmp_path / "csv", "csv") / "instances.csv")
    assert list(wide) == list(original)
    assert wide.table["target"].tolist() == stored["target"].tolist()
    table = pd.read_csv(tmp_path / "csv" / "instances.csv")
    np.testing.assert_allclose(table[list(STANDARD_FEATURES)], stored[list(STANDARD_FEATURES)], rtol=1e-12)
    files = read_instances(export(generated, tmp_path / "kp", "kp", keep=12))
    assert len(files) == 12
    assert all(instance == original[original.names.index(instance.name)] for instance in files)


def test_keep_is_balanced_and_further_apart_than_chance(generated, tmp_path):
    stored = generated.table("instances")
    kept = pd.read_csv(export(generated, tmp_path / "isa", "isa", keep=12) / "metadata.csv")
    counts = kept["source"].value_counts()
    assert set(counts.index) == set(stored["target"])
    available = stored["target"].value_counts()
    assert all(count >= min(counts.max() - 1, available[target]) for target, count in counts.items())
    features = stored.set_index("name")[list(STANDARD_FEATURES)]
    scaled = ((features - features.min()) / (features.max() - features.min())).fillna(0)
    shuffles = (stored.sample(frac=1, random_state=seed) for seed in range(20))
    by_chance = [pdist(scaled.loc[rows.groupby("target").head(3)["name"]]).min() for rows in shuffles]
    assert pdist(scaled.loc[kept["instances"]]).min() > np.median(by_chance)
    assert kept["algo_MPW"].tolist() == stored.set_index("name").loc[kept["instances"], "profit_MPW"].tolist()


@pytest.mark.parametrize("kind", ["swept", "generated"])
def test_items_are_parsed_in_batches_and_only_where_needed(kind, request, monkeypatch):
    run = request.getfixturevalue(kind)
    original = read_instances(run.path)
    problem = StoredProblem.of(run)
    features = features_in(problem.reader.read([run.path])[0], problem.at_hand, problem.features)
    parsed, parse_rows = [], reader.KnapsackReader.from_rows

    def recording(self, page, table, rows):
        parsed.append(len(table))
        return parse_rows(self, page, table, rows)

    monkeypatch.setattr(stored_instances, "BATCH_ROWS", 4)
    monkeypatch.setattr(reader.KnapsackReader, "from_rows", recording)
    chosen = selection.select(run, 5)
    assert list(chosen.instances()) == [original[row] for row in chosen.rows]
    np.testing.assert_allclose(
        chosen.features,
        features[chosen.rows],
    )
    # A sweep stores no features, so all its items are read once to compute them.
    assert max(parsed) <= 4 and sum(parsed) == 5 + len(original) * (kind == "swept")


def test_an_infeasible_run_scores_nothing(swept, tmp_path):
    ranks = swept.table("ranks").query("budget == 400 and strategy == 'LP'")
    assert ranks["success"].min() == 0
    table = pd.read_csv(export(swept, tmp_path, "isa") / "metadata.csv")
    np.testing.assert_allclose(table["algo_LP"], ranks["success"] * ranks["profit"].fillna(0))


def test_aslib_has_a_row_for_every_run(swept, tmp_path):
    export(swept, tmp_path, "aslib", keep=100)
    description = yaml.safe_load((tmp_path / "description.txt").read_text())
    assert list(description["metainfo_algorithms"]) == ["QP", "LP", "RS"]
    rows = (tmp_path / "algorithm_runs.arff").read_text().split("@DATA\n")[1].splitlines()
    assert len(rows) == 6 * 3 * 3
    assert rows[19].startswith(r"""'it\'s 100\%, {"quoted"} \\',2,'QP',""")


def test_ioh_solutions_are_feasible_and_have_the_profit_stated(swept, tmp_path):
    instances = {instance.name: instance for instance in read_instances(swept.path)}
    paths = list(export(swept, tmp_path, "ioh", keep=5).glob("*/*.json"))
    assert len(paths) == 5 * 3
    for path in paths:
        description = json.loads(path.read_text())
        instance, (scenario,) = instances[description["function_name"]], description["scenarios"]
        logs = (path.parent / scenario["path"]).read_text().split("evaluations raw_y\n")[1:]
        for run, log in zip(scenario["runs"], logs, strict=True):
            assert instance.weights @ run["best"]["x"] <= instance.capacity
            profit = instance.real(instance.profits @ run["best"]["x"])
            assert profit == run["best"]["y"] == float(log.split()[-1])


def test_ioh_states_the_version_of_the_log_format_that_iohanalyzer_needs(swept, tmp_path):
    paths = export(swept, tmp_path, "ioh", keep=1).glob("*/*.json")
    (version,) = {json.loads(path.read_text())["version"] for path in paths}
    assert tuple(map(int, version.split("."))) >= (0, 3, 3)


def test_a_refused_export_changes_nothing(swept, generated, tmp_path):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "mine.csv").write_text("mine")
    for name in ("damaged", "unfinished"):
        shutil.copytree(swept.path, tmp_path / name)
    (tmp_path / "damaged" / "runs.parquet").write_bytes(b"PAR1")
    (tmp_path / "unfinished" / "summary.json").write_text(json.dumps(swept.summary | {"status": "failed"}))
    before = sorted(tmp_path.rglob("*"))
    for run, dest, format, keep, message in [
        (swept, "taken", "kp", None, "already exists"),
        (swept, "taken/mine.csv", "csv", None, "already exists"),
        (swept, "taken/mine.csv/below", "isa", None, "is a file"),
        (swept, "new", "xml", None, "without the format xml"),
        (swept, "new", "kp", 0, "at least 1"),
        (generated, "new", "ioh", None, "knapscape sweep"),
        (tmp_path / "unfinished", "new", "kp", None, "resume"),
        (tmp_path / "damaged", "new/deeper", "aslib", None, "runs.parquet is missing or damaged"),
    ]:
        with pytest.raises(InputError, match=message):
            export(run, tmp_path / dest, format, keep)
    assert sorted(tmp_path.rglob("*")) == before
    assert (tmp_path / "taken" / "mine.csv").read_text() == "mine"


def test_the_command(swept, cli, tmp_path):
    assert cli("export", swept.path, "two", "--format", "kp", "--keep", 2).stdout == "two\n"
    assert len(list(tmp_path.glob("two/*.kp"))) == 2
