"""Comparing what today's code gives with what a release gave. Today's may always have more."""

import json
from numbers import Number

import pandas as pd
import yaml
from pandas.api.types import is_numeric_dtype

import knapscape

_NOT_RESULTS = {
    *("format", "id", "created", "provenance", "seconds", "timing", "kernel_seconds"),
    *("idle_keys", "as_given", "headline", "out", "source", "policy", "ray", "tracking", "slurm"),
    "shared_seeds",  # only a sweep reads it, and its tables are compared
}


def assert_same_keys(new, old, documented, place=""):
    """`new` has each key of `old` that is among the `documented` words, with the same kind of value."""
    if old is None or new is None:
        return
    assert isinstance(new, Number if isinstance(old, Number) else type(old)), f"{place} is now {new!r}"
    if isinstance(old, dict):
        for key in old.keys() & documented:
            assert key in new, f"{place}/{key} is gone"
            assert_same_keys(new[key], old[key], documented, f"{place}/{key}")
    elif isinstance(old, list):
        for index, pair in enumerate(zip(new, old, strict=False)):
            assert_same_keys(*pair, documented, f"{place}/{index}")


def assert_same_layout(new, old, documented):
    """The run folder `new` has the files, columns and documented keys of `old`, in its stages too."""
    for file in _data_files(old):
        ours = new / file.relative_to(old)
        if file.suffix != ".parquet":
            assert_same_keys(_parsed(ours), _parsed(file), documented, str(file))
            continue
        table = pd.read_parquet(ours)
        for name, column in pd.read_parquet(file).items():
            assert name in table, f"{file} has lost the column {name}"
            assert is_numeric_dtype(table[name]) or not is_numeric_dtype(column), f"{name} in {file}"


def assert_same_values(new, old, skipped=_NOT_RESULTS, place=""):
    """`new` has every value of `old`, except under the `skipped` keys."""
    if isinstance(old, dict):
        for key in old.keys() - skipped:
            assert key in new, f"{place}/{key} is gone"
            assert_same_values(new[key], old[key], skipped, f"{place}/{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), place
        for index, pair in enumerate(zip(new, old, strict=True)):
            assert_same_values(*pair, skipped, f"{place}/{index}")
    else:
        assert new == old, place


def assert_same_results(new, old):
    """The run folder `new` has every result of `old`, in its stages too. Messages may be worded anew."""
    for file in _data_files(old):
        ours = new / file.relative_to(old)
        if file.suffix == ".parquet":
            _assert_same_table(
                pd.read_parquet(ours), pd.read_parquet(file).drop(columns="message", errors="ignore")
            )
        else:
            assert_same_values(_parsed(ours), _parsed(file), place=str(file))


def assert_opens_whole(folder):
    """`Run` gives all that the files of the run in `folder` hold, and so it does for each stage."""
    for summary in folder.rglob("summary.json"):
        run = knapscape.Run.open(summary.parent)
        assert_same_values(run.summary, _parsed(summary), skipped={"format"})
        assert_same_values(run.config, _parsed(run.path / "config.yaml"), skipped=())
        for file in run.path.glob("*.parquet"):
            _assert_same_table(run.table(file.stem), pd.read_parquet(file))


def contents(folder):
    """The bytes of every file in `folder`."""
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def _assert_same_table(new, old):
    pd.testing.assert_frame_equal(new[old.columns], old, check_exact=True)


def _data_files(folder):
    files = [file for file in sorted(folder.rglob("*")) if file.suffix in (".parquet", ".json", ".yaml")]
    assert len(files) >= 4
    return files


def _parsed(file):
    if file.suffix == ".json":
        return json.loads(file.read_text())
    return yaml.load(file.read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
