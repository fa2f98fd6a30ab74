"""How the process that watches the solvers ends."""

import subprocess
import sys

import psutil
import pytest

DISMISSAL = """
import os, subprocess, time
from pathlib import Path
import knapscape.solvers.guard as guard

class Slow:
    def __del__(self):
        Path("held").touch()
        time.sleep(60)

def hold(owner=os.getpid()):
    if os.getpid() == os.getsid(0) != owner and Path("hold").exists():
        Slow()

def start(context):
    yield os.getppid(), os.getpid(), subprocess.Popen(["sleep", "60"], start_new_session=True).pid

poll = guard.Connection.poll
guard.Connection.poll = lambda *arguments: hold() or poll(*arguments)
own = guard.Guard(None)
print(*own.call(start, ()).items[0])
Path("hold").touch()
while not Path("held").exists():
    time.sleep(0.01)
Path("hold").unlink()
own.close()
"""


def is_alive(process):
    try:
        return psutil.Process(process).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
def test_a_keeper_that_is_dismissed_inside_a_finaliser_ends_in_silence(tmp_path):
    """Python prints an exception that is raised there, and goes on. That holds for `sys.exit` too."""
    done = subprocess.run(
        [sys.executable, "-c", DISMISSAL], cwd=tmp_path, capture_output=True, text=True, timeout=50
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert [is_alive(int(process)) for process in done.stdout.split()] == [False] * 3
