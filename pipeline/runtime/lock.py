"""The lock that gives a run folder one writer at a time, and that does not outlast a killed writer."""

import errno
import fcntl
import logging
import os
import threading
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from pipeline.errors import InputError

log = logging.getLogger(__name__)

LOCK = ".knapscape.lock"
LEASE = ".knapscape.lease"

RENEW_SECONDS = 1.0
EXPIRY_SECONDS = 15.0

_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)
"""The answers of Lustre mounted without `flock`, of NFS without its lock service, and of their like."""


def lock_folder(folder: Path) -> ExitStack:
    """Lock `folder` until the result is closed. Raises `InputError` if another process holds it."""
    with ExitStack() as held:
        descriptor = os.open(folder / LOCK, os.O_RDWR | os.O_CREAT, 0o666)
        held.callback(os.close, descriptor)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:
                if error.errno not in _NO_FLOCK:
                    raise
                held.enter_context(closing(_Lease(folder / LEASE)))
        except (BlockingIOError, FileExistsError):
            raise InputError(f"Another process is writing {folder}: wait for it, or stop it first") from None
        return held.pop_all()


class _Lease:
    """A lock for a file system that has none: a file that its holder keeps touching, and removes at the end.

    Raises `FileExistsError` if somebody else holds it.
    """

    def __init__(self, file: Path) -> None:
        self._file = file
        with suppress(FileNotFoundError):
            if _is_abandoned(file):
                file.unlink()
        file.touch(exist_ok=False)
        self._closing = threading.Event()
        threading.Thread(target=self._keep_renewing, name="lease", daemon=True).start()

    def close(self) -> None:
        self._closing.set()
        self._file.unlink(missing_ok=True)

    def _keep_renewing(self) -> None:
        while not self._closing.wait(RENEW_SECONDS):
            with suppress(OSError):
                os.utime(self._file)


def _is_abandoned(file: Path) -> bool:
    """Watch `file` for a renewal. Its age would not do, because the clocks of two nodes may differ."""
    first, deadline = _last_touch(file), time.monotonic() + EXPIRY_SECONDS
    log.info("Waiting up to %d s to see whether another process is writing %s.", EXPIRY_SECONDS, file.parent)
    while time.monotonic() < deadline:
        time.sleep(RENEW_SECONDS)
        if _last_touch(file) != first:
            return False
    return True


def _last_touch(file: Path) -> int:
    with file.open("rb") as opened:  # Opening makes NFS ask the server, where stat may answer from a cache.
        return os.fstat(opened.fileno()).st_mtime_ns
