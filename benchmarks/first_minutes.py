"""What a new user waits for, in fresh clones of the last commit and of the release, side by side."""

import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.release import RELEASE, ROOT
from benchmarks.tools import seconds_of

_NO_CACHES = {"PIP_NO_CACHE_DIR": "1", "UV_NO_CACHE": "1"}


def measure(rounds: int) -> dict[str, Any]:
    """Seconds of `make run` with its installation, once, and the median of rounds for `generate`."""
    with tempfile.TemporaryDirectory() as folder:
        clones = [Path(folder, name) for name in ("ours", "release")]
        for clone, commit in zip(clones, ("HEAD", RELEASE), strict=True):
            _run(ROOT, "git", "clone", ROOT, clone)
            _run(clone, "git", "checkout", commit)
        result = {"make run": _compared([[seconds_of(_run, clone, "make", "run") for clone in clones]])}

        def generate(clone: Path, is_new: bool) -> float:
            place = Path(tempfile.mkdtemp(dir=folder)) if is_new else clone
            return seconds_of(_run, place, clone / ".venv/bin/knapscape", "generate", "method=improved")

        for name, is_new in (("generate", False), ("generate, creating MLflow's database", True)):
            result[name] = _compared([[generate(clone, is_new) for clone in clones] for _ in range(rounds)])
    return result


def _compared(pairs: list[list[float]]) -> dict[str, float]:
    ours, release = map(median, zip(*pairs, strict=True))
    return {"ours": ours, "release": release, "ratio": median(first / second for first, second in pairs)}


def _run(folder: Path, *command: str | Path) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | _NO_CACHES
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
