import json

import pytest

import pipeline

MEASURES = ("instances", "published_bins", "bins", "solver_bins", "pair_cells")
PCA_FILES = ("pca8.csv", "pca6.csv", "pca4.csv")


def test_table_3(knapscape, reference):
    files = [reference / "novelty" / name for name in ("nn.csv", "features8.csv", *PCA_FILES)]
    sets = json.loads(knapscape("coverage", *files, "--json").stdout)["sets"]
    sets += json.loads(knapscape("coverage", "--pool", *files[2:], "--json").stdout)["sets"]
    rows = [[each[name] for name in MEASURES] for each in sets]
    assert rows[:2] == [[21367, 115, 118, 340, 2844], [1623, 125, 126, 362, 3277]]
    assert [row[:3] for row in rows[2:]] == [[1801, 87, 87], [1919, 94, 89], [1600, 72, 72], [5320, 109, 107]]
    assert [each["distinct"] for each in sets[2:5]] == [199, 227, 160]
    assert sets[0]["targets"] == {"Def": 3312, "MPW": 8288, "MaP": 6456, "MiW": 3311}


def test_table_4(reference, tmp_path):
    folder = reference / "novelty"
    for name in PCA_FILES:
        (tmp_path / name).symlink_to(folder / name)
    overlaps = pipeline.coverage(folder / "nn.csv", folder / "features8.csv", tmp_path)["overlaps"]
    assert [list(each["by_feature"]["published_bins"].values()) for each in overlaps] == [
        [7, 18, 13, 10, 10, 12, 14, 17],
        [7, 15, 14, 10, 7, 10, 13, 17],
        [18, 16, 13, 9, 7, 12, 13, 17],
    ]
    assert [each["published_bins"] for each in overlaps] == [101, 93, 105]


def test_users_ranges_replace_the_default(tmp_path):
    (tmp_path / "tiny").write_text("2 5\n3 4\n6 2\n")
    assert pipeline.coverage(tmp_path / "tiny")["sets"][0]["bins"] == 3
    assert (
        pipeline.coverage(tmp_path / "tiny", overrides=["coverage.ranges.capacity=[0,9]"])["sets"][0]["bins"]
        == 4
    )
    with pytest.raises(pipeline.InputError, match="absent"):
        pipeline.coverage(tmp_path / "absent")
