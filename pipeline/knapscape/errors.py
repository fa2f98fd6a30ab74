"""The errors that reach users as one message, without a traceback."""

import math

from knapscape.credentials import without_credentials


class _Message(Exception):
    """Messages quote what the user typed, and end up in logs. So none keeps the credentials of a URI."""

    def __init__(self, message: str = "") -> None:
        super().__init__(without_credentials(message))


class InputError(_Message, ValueError):
    """Bad input or configuration. The message names the cause; the command exits with status 2."""


class RunError(_Message, RuntimeError):
    """The machine or the cluster failed the run. The command exits with status 1."""


def require(condition: object, message: str) -> None:
    """Raise `InputError` with `message` unless `condition` holds."""
    if not condition:
        raise InputError(message)


def require_range(key: str, value: float, lowest: float, highest: float) -> None:
    """Raise `InputError` unless the value of `key` lies in the closed range. NaN never does."""
    require(lowest <= value <= highest, f"{key} must be from {lowest:,} to {highest:,}, not {value:,}")


def is_interval(value: object, above: float = -math.inf) -> bool:
    """Whether a key's `value` is [low, high], with both finite, and low below high and `above` that."""
    if not isinstance(value, list) or [type(end) in (int, float) for end in value] != [True, True]:
        return False
    return bool(above < value[0] < value[1] < math.inf)
