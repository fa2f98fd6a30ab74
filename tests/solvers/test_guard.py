"""How the process that watches the solvers ends."""

import subprocess
import sys

import psutil
import pytest

from tests.execution.work import alive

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


@pytest.mark.slow
def test_a_keeper_that_is_dismissed_inside_a_finaliser_ends_in_silence(tmp_path):
    """Python prints an exception that is raised there, and goes on. That holds for `sys.exit` too."""
    done = subprocess.run(
        [sys.executable, "-c", DISMISSAL], cwd=tmp_path, capture_output=True, text=True, timeout=50
    )
    assert (done.returncode, done.stderr) == (0, "")
    started = set(map(int, done.stdout.split()))
    assert len(started) == 3 and not alive(own for own in psutil.process_iter() if own.pid in started)
