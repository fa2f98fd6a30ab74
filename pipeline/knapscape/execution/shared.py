"""An argument that thousands of tasks share, and that a worker keeps from one to the next."""

import functools
import pickle
from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True, eq=False)
class SharedArgument:
    """Subclasses are pickled once, and unpickled once in each worker, so their cached properties last."""

    @functools.cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps((type(self), [getattr(self, field.name) for field in fields(self)]))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._pickled,)


@functools.lru_cache(maxsize=2)  # one, and another inside it
def _unpickled(data: bytes) -> SharedArgument:
    kind, values = pickle.loads(data)
    return kind(*values)
