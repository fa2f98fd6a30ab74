import gc
import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest

gc.set_threshold(50_000)  # as the command line does

LONGEST_FILES = [
    "release/test_release.py",
    "test_docs.py",
    "reporting/reproduction/test_reproduction_page.py",
    "cluster/test_jobs.py",
    "commands/test_worst.py",
    "solvers/test_habits.py",
    "commands/test_worst_at_scale.py",
    "commands/test_session.py",
    "commands/test_calls.py",
    "test_examples.py",
    "solvers/test_outcomes.py",
    "stress/test_stress.py",
    "problems/test_own.py",
    "config/test_compose.py",
    "commands/test_shared_server.py",
    "reporting/exports/test_readers.py",
    "reporting/test_every_page.py",
    "problems/test_files.py",
    "commands/test_sweep_participants.py",
    "comparison/test_compare.py",
    "commands/test_ui.py",
    "commands/test_near.py",
    "kernels/test_cache.py",
    "commands/test_coverage.py",
    "commands/test_generation.py",
    "problems/binpacking/test_packing.py",
    "reporting/test_relatives.py",
    "search/test_contract.py",
    "search/test_search.py",
    "constraints/test_techniques.py",
    "test_every_command.py",
    "problems/knapsack/test_plugins.py",
    "commands/test_baselines.py",
    "commands/test_hard_sets.py",
]


def pytest_collection_modifyitems(items):
    """Skip the slow tests unless they are asked for. Start with the longest files, so that no core waits."""
    if os.environ.get("KNAPSCAPE_TEST_SLOW") != "1":
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason="set KNAPSCAPE_TEST_SLOW=1 for the slow tests"))
    places = {Path(__file__).parent / name: place for place, name in enumerate(LONGEST_FILES)}
    items.sort(key=lambda item: places.get(item.path, len(places)))


@pytest.fixture(scope="module")
def no_reports():
    """For tests of a run's tables: drawing its report would take most of their time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("knapscape.commands.common.reports.report", lambda *_: None)
        yield


@pytest.fixture(scope="session")
def reference():
    """The folder of other people's published data."""
    if not os.environ.get("KNAPSCAPE_REFERENCE"):
        pytest.skip("KNAPSCAPE_REFERENCE does not name the folder of published data")
    return Path(os.environ["KNAPSCAPE_REFERENCE"])


@pytest.fixture
def cli(tmp_path):
    """Runs the installed command in `tmp_path`, and checks its exit status."""

    def run(*arguments, status=0):
        command = [Path(sys.executable).with_name("knapscape"), *map(str, arguments)]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(autouse=True)
def _same_log_for_the_next_test():
    """`main` sets the log up for a terminal."""
    log = logging.getLogger("knapscape")
    level, handlers, propagates = log.level, log.handlers.copy(), log.propagate
    yield
    log.setLevel(level)
    log.handlers, log.propagate = handlers, propagates


@pytest.fixture(autouse=True, scope="session")
def _no_users_servers():
    """Tests never log to, or join, a server that the person who runs them has set up."""
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_NAME", "RAY_ADDRESS"):
        os.environ.pop(name, None)
