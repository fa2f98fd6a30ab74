import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference():
    """The folder of other people's published data."""
    if not os.environ.get("KNAPSCAPE_REFERENCE"):
        pytest.skip("KNAPSCAPE_REFERENCE does not name the folder of published data")
    return Path(os.environ["KNAPSCAPE_REFERENCE"])


@pytest.fixture
def knapscape(tmp_path):
    """Runs the installed command in `tmp_path`, and checks its exit status."""

    def run(*arguments, status=0):
        command = [Path(sys.executable).with_name("knapscape"), *map(str, arguments)]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(autouse=True, scope="session")
def _no_users_servers():
    """Tests never log to, or join, a server that the person who runs them has set up."""
    for name in ("MLFLOW_TRACKING_URI", "RAY_ADDRESS"):
        os.environ.pop(name, None)
