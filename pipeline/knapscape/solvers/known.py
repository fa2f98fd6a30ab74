"""What solvers have already answered, so that a search need not ask them again."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

_Answer = TypeVar("_Answer")
_MOST_BYTES, _BYTES_AN_ENTRY = 2**25, 400


class Known(Generic[_Answer]):
    """The latest answers of solvers that always answer alike. A failure is not kept: it may be chance."""

    def __init__(self) -> None:
        self._answers: dict[tuple[int, Hashable], _Answer] = {}
        self._bytes = 0

    def get(self, solver: int, key: Hashable) -> _Answer | None:
        """What the solver at this place has answered for the instance that has this `key_of`."""
        return self._answers.get((solver, key))

    def add(self, solver: int, key: Any, answer: _Answer) -> None:
        """When it is full, it forgets all. A search comes back to its latest instances."""
        self._bytes += _BYTES_AN_ENTRY + 2 * len(key)
        if self._bytes > _MOST_BYTES:
            self._answers, self._bytes = {}, 0
        self._answers[solver, key] = answer

    def answers(
        self,
        solver: int,
        instances: Sequence[Any],
        solve: Callable[[list[int]], Sequence[_Answer]],
        has_failed: Callable[[_Answer], Any] | None = None,
    ) -> list[_Answer]:
        """One for each of the `instances`. `solve` gives those of the rows that are new."""
        keys = list(map(key_of, instances))
        found: dict[bytes, Any] = {key: self._answers.get((solver, key)) for key in keys}
        if new := {key: row for row, key in enumerate(keys) if found[key] is None}:
            for key, answer in zip(new, solve(list(new.values())), strict=True):
                found[key] = answer
                if not (has_failed and has_failed(answer)):
                    self.add(solver, key, answer)
        return [found[key] for key in keys]


def key_of(instance: Any) -> bytes:
    """All the numbers of a row of genes, or of an instance's values."""
    if type(instance) is np.ndarray:
        return instance.tobytes()
    return b"".join(
        [f"{array.dtype.char}{array.shape}".encode() + array.tobytes() for array in map(np.asarray, instance)]
    )
