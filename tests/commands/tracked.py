"""Runs for the tests of tracking."""

from contextlib import closing

from knapscape.folders.metrics import MetricsFile
from knapscape.folders.record import Record

TINY = ["preset=quick", "benchmark.items=20", "benchmark.correlations=[0.4]", "ea.budget=100", "ray=serial"]


def write_run(path, steps, status, **config):
    """A run folder with the first `steps` points of two curves, made or continued."""
    with closing(Record(path)) as record:
        if (path / "summary.json").exists():
            record.load()
        else:
            record.create({"command": "evolve", "seed": 7, "portfolio": ["Def", "MaP"], **config}, inputs="")
        with closing(MetricsFile(path)) as metrics:
            for step in range(steps):
                metrics.log(step, {"best[%]": step}, None)
                metrics.log(step, {"fitness": -step}, "repetition 0")
        record.update(status=status, seconds=12.5, coverage={"bins": 150})
