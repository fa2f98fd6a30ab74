"""The checkpoint: every finished task's result, in files that are written once and never changed.

A segment is a SHA-256 digest of the rest of the file, a line of JSON that lists tasks, and their results.
"""

import hashlib
import json
import logging
import threading
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from knapscape.errors import require
from knapscape.execution.results import Finished
from knapscape.files import replacing

log = logging.getLogger(__name__)

FORMAT = 1
FLUSH_SECONDS = 2.0
_DIGEST_BYTES = 32


class Journal:
    """Reads what earlier attempts left in `folder`, and saves new outcomes there from a thread of its own.

    The thread keeps the disk off the driver's critical path, and saves while a long task is awaited.
    """

    def __init__(self, folder: Path) -> None:
        self.hosts: Counter[str] = Counter()
        """The number of tasks that each host has finished, over all attempts."""
        self.task_seconds = 0.0
        self._folder = folder
        self._places: dict[str, tuple[Path, int, int]] = {}
        self._unsaved: list[Finished] = []
        self._failure: OSError | None = None
        folder.mkdir(exist_ok=True)
        segments = sorted(folder.glob("[0-9]" * 8 + ".segment"))
        self._number = int(segments[-1].stem) if segments else 0
        for segment in segments:
            self._index(segment)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_saving, name="journal", daemon=True)
        self._thread.start()

    def __contains__(self, key: str) -> bool:
        """Whether an earlier attempt finished the task."""
        return key in self._places

    def keys(self) -> Iterable[str]:
        """The tasks that earlier attempts finished."""
        return self._places.keys()

    def read(self, key: str) -> bytes:
        """The encoded result that an earlier attempt saved."""
        segment, offset, size = self._places[key]
        with segment.open("rb") as file:
            file.seek(offset)
            return file.read(size)

    def add(self, outcome: Finished) -> None:
        """Save `outcome` soon. Raises the error of an earlier save that failed."""
        self._unsaved.append(outcome)
        self.hosts.update([outcome.host] if outcome.host else ())
        self.task_seconds += outcome.seconds
        if self._failure is not None:
            raise self._failure

    def close(self) -> None:
        """Save what is left, if the disk takes it."""
        self._closing.set()
        self._thread.join()

    def _index(self, segment: Path) -> None:
        content = segment.read_bytes()
        if hashlib.sha256(content[_DIGEST_BYTES:]).digest() != content[:_DIGEST_BYTES]:
            log.warning("The checkpoint file %s is damaged. Its tasks will run again.", segment)
            segment.unlink()
            return
        offset = content.index(b"\n", _DIGEST_BYTES) + 1
        header = json.loads(content[_DIGEST_BYTES:offset])
        require(header["format"] <= FORMAT, f"{segment} is from a newer knapscape: upgrade to resume it")
        for key, size, host, seconds in header["tasks"]:
            self._places[key] = segment, offset, size
            self.hosts.update([host] if host else ())
            self.task_seconds += seconds
            offset += size

    def _keep_saving(self) -> None:
        closing = False
        while not closing:
            closing = self._closing.wait(FLUSH_SECONDS)
            try:
                self._save(self._unsaved[:])
            except OSError as error:
                self._failure = error

    def _save(self, outcomes: list[Finished]) -> None:
        if not outcomes:
            return
        tasks = [(task.key, len(task.data), task.host, task.seconds) for task in outcomes]
        header = json.dumps({"format": FORMAT, "tasks": tasks}).encode() + b"\n"
        parts = [header, *(task.data for task in outcomes)]
        digest = hashlib.sha256()
        for part in parts:
            digest.update(part)
        self._number += 1
        with replacing(self._folder / f"{self._number:08}.segment") as path, path.open("wb") as file:
            file.writelines([digest.digest(), *parts])
        del self._unsaved[: len(outcomes)]
