"""The lock that gives a run folder one writer at a time, and that does not outlast a killed writer."""

import errno
import logging
from pathlib import Path

import filelock

from knapscape.errors import InputError

log = logging.getLogger(__name__)

LOCK = ".knapscape.lock"
LEASE = ".knapscape.leased"
EXPIRY_SECONDS = 15.0

_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)
"""The answers of Lustre mounted without `flock`, of NFS without its lock service, and of their like."""


def lock_folder(folder: Path) -> filelock.BaseFileLock:
    """Lock `folder` until the result is released. Raises `InputError` if another process holds it."""
    try:
        try:
            lock = filelock.FileLock(
                folder / LOCK, thread_local=False, fallback_to_soft=False, preserve_lock_file=True
            )
            lock.acquire(blocking=False)
        except OSError as error:
            if error.errno not in _NO_FLOCK:
                raise
            return _lease(folder)
    except filelock.Timeout:
        raise InputError(f"Another process is writing {folder}: wait for it, or stop it first") from None
    return lock


def _lease(folder: Path) -> filelock.BaseFileLock:
    """For a file system without locks: a file that its holder keeps renewing."""
    if (folder / LEASE).exists():
        log.info("Waiting up to %d s to see whether another process is writing %s.", EXPIRY_SECONDS, folder)
    lease = filelock.SoftFileLease(folder / LEASE, lease_duration=EXPIRY_SECONDS, thread_local=False)
    lease.acquire(timeout=1.5 * EXPIRY_SECONDS)
    return lease
