"""The software and the machine that a run used."""

import functools
import hashlib
import json
import platform
import subprocess
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from knapscape.execution.limits import usable_cpus
from knapscape.files import DATA, PACKAGE

_PACKAGES = ("numpy", "numba", "cma", "ray", "pandas", "pyarrow", "scipy", "scikit-learn", "mlflow")


def provenance() -> dict[str, Any]:
    """The `provenance` section of `summary.json`."""
    return {
        "version": metadata.version("knapscape"),
        "commit": _commit(),
        "source": _source_digest(),
        "python": platform.python_version(),
        "packages": {name: metadata.version(name) for name in _PACKAGES},
        "cpu": _cpu(),
        "cores": usable_cpus(),
    }


@functools.cache
def _source_digest() -> str:
    """Of our own Python files. Unlike the commit, it is the same for a wheel, and tells edits apart."""
    digest = hashlib.sha256()
    for file in sorted(PACKAGE.rglob("*.py")):
        digest.update(file.relative_to(PACKAGE).as_posix().encode() + file.read_bytes())
    return digest.hexdigest()


def _commit() -> str | None:
    """The commit of a checkout, marked if it has edits, or the one that pip installed from a git URL."""
    if DATA != PACKAGE and (DATA / ".git").exists():
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        with suppress(OSError, subprocess.CalledProcessError):
            return subprocess.run(
                command, cwd=DATA, capture_output=True, text=True, check=True
            ).stdout.strip()
    origin = json.loads(metadata.distribution("knapscape").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")


def _cpu() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.machine()
