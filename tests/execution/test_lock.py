"""The run folder's lock, on a file system that refuses flock."""

import errno
import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from knapscape.errors import InputError
from knapscape.folders.folder import Run
from knapscape.folders.lock import LOCK
from knapscape.folders.record import Record

HOLDER = """
import sys
from pathlib import Path
from knapscape.folders.record import Record
import knapscape.folders.lock
knapscape.folders.lock.EXPIRY_SECONDS = 1
record = Record(Path(sys.argv[1]))
print("holding", flush=True)
input()
"""


def refuse_flock(monkeypatch, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr("fcntl.flock", flock)


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_folder_still_has_one_writer_at_a_time(monkeypatch, tmp_path, number):
    refuse_flock(monkeypatch, number)
    monkeypatch.setattr("knapscape.folders.lock.EXPIRY_SECONDS", 1)
    with closing(Record(tmp_path)) as record:
        record.create({"command": "sweep"}, inputs="")
        with pytest.raises(InputError, match="Another process"):
            Record(tmp_path)
    assert {file.name for file in tmp_path.iterdir()} == {LOCK, "config.yaml", "summary.json"}
    assert Run(tmp_path).summary["status"] == "queued"


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_killed_writer_does_not_keep_its_folder(monkeypatch, tmp_path):
    # strace makes the system call itself fail. With -D the process that starts is the holder.
    strace = ["strace", "-D", "-o", os.devnull, "-e", "trace=flock", "-e", "inject=flock:error=ENOSYS"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    refuse_flock(monkeypatch, errno.ENOSYS)
    monkeypatch.setattr("knapscape.folders.lock.EXPIRY_SECONDS", 1)
    with subprocess.Popen([*strace, sys.executable, "-c", HOLDER, tmp_path], **pipes) as holder:
        assert holder.stdout.readline() == b"holding\n"
        with pytest.raises(InputError, match="Another process"):
            Record(tmp_path)
        holder.kill()
    with closing(Record(tmp_path)) as record:
        record.create({"command": "sweep"}, inputs="")
    assert Run(tmp_path).summary["status"] == "queued"
