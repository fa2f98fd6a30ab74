"""Warnings that bear on a verdict. They are logged, and a run also keeps them for its summary and report."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger(__name__)

_kept: ContextVar[list[str] | None] = ContextVar("cautions", default=None)


def caution(message: str) -> None:
    """Warn of something that a reader of the results must know. A run is told each thing once."""
    kept = _kept.get()
    if kept is not None:
        if message in kept:
            return
        kept.append(message)
    log.warning("%s", message)


@contextmanager
def keeping_cautions(kept: list[str]) -> Iterator[None]:
    """Add to `kept` the cautions that this thread gives in the block."""
    token = _kept.set(kept)
    try:
        yield
    finally:
        _kept.reset(token)
