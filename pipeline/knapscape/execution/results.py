"""A task's result as plain bytes, which travel through Ray and into the checkpoint unchanged."""

import json
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

Result = dict[str, np.ndarray]
PRINTED = "printed by solvers"
"""The key under which a result carries that text, if there is any."""


class Finished(NamedTuple):
    """A finished task: its encoded result, where it ran, for how long, and from what `time.time` on."""

    key: str
    data: bytes
    host: str
    seconds: float
    began: float
    parts: "list[Finished] | None" = None
    """The tasks that it handed out as a coordinator, or stood for. They are journalled in its place."""


class Task(NamedTuple):
    """A call of a module-level function that returns a dict of arrays. `key` is unique in its run."""

    key: str
    function: Callable[..., Mapping[str, Any]]
    args: tuple[Any, ...]
    cpus: int = 1
    coordinator: int | None = None
    """The number of the coordinator that runs it, if it calls `perform_on_ray`.

    Its parts then need `cpus`.
    """


def encode(result: Mapping[str, Any]) -> bytes:
    """One line of JSON with the arrays' names, types and shapes, then their contents."""
    arrays = {name: np.asarray(value) for name, value in result.items()}
    for name, array in arrays.items():
        if array.dtype.kind not in "biufcU":
            raise TypeError(f"A task must return numbers, booleans or text, but {name!r} is {array.dtype}")
    header = json.dumps([(name, array.dtype.str, array.shape) for name, array in arrays.items()])
    return b"".join(
        [header.encode(), b"\n", *(array.ravel().view(np.uint8).data for array in arrays.values())]
    )


def decode(data: bytes) -> Result:
    """The arrays that `encode` was given, as aligned and writable copies."""
    offset = data.index(b"\n") + 1
    result = {}
    for name, dtype, shape in json.loads(data[:offset]):
        result[name] = np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape).copy()
        offset += result[name].nbytes
    return result


def to_plain(value: Any) -> Result:
    """Anything that JSON can hold, as a task's result."""
    return {"json": np.frombuffer(json.dumps(value).encode(), np.uint8)}


def from_plain(result: Result) -> Any:
    """The inverse of `to_plain`."""
    return json.loads(result["json"].tobytes())
