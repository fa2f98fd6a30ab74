import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.cluster.slurm import Slurm, wait_for
from tests.cluster.user import give

PROGRAMS = ("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare", "nsenter", "setpriv")


@pytest.fixture(scope="module")
def _cluster():
    if os.environ.get("KNAPSCAPE_TEST_SLURM") != "1":
        pytest.skip("set KNAPSCAPE_TEST_SLURM=1, as root, to start a private SLURM in network namespaces")
    assert os.geteuid() == 0, "the namespaces need root"
    assert all(map(shutil.which, PROGRAMS)), "install Debian's slurm-wlm, munge and iproute2"
    cluster = Slurm()
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def tmp_path(_cluster):
    """A folder of the cluster's user, who cannot enter pytest's."""
    return give(Path(tempfile.mkdtemp(dir=_cluster.home)))


@pytest.fixture
def slurm(_cluster, tmp_path):
    """Two idle nodes. The logs of a test's jobs are shown if it fails."""
    _cluster.revive()
    yield _cluster
    for log in (*tmp_path.rglob("slurm.log"), *tmp_path.rglob("slurm-*.out")):
        print(f"--- {log}\n{log.read_text()}")
    _cluster.run("scancel", "--partition=main")
    wait_for(lambda: not _cluster.run("squeue", "--noheader").stdout, "an empty queue")
