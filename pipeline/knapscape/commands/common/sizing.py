"""`minutes`: choosing a run's sizes, so that it takes about so long.

An experiment says which keys to lower or raise, in which order, and how long it would take as they stand. The
run then records the sizes and not the minutes, so it goes on, and is repeated, exactly as it began.
"""

import bisect
import functools
import logging
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from knapscape.cautions import caution
from knapscape.config.schema import Config
from knapscape.execution.limits import usable_workers

log = logging.getLogger(__name__)

USUAL_MINUTES, _MOST_USUAL_MINUTES = 4, 6
"""A run of a user's code with no sizes given is cut to the first, if it would take over the second."""
_START_AND_REPORT_SECONDS, _MOST_OFF = 12, 0.4
_AIM = 0.8  # a share of the time, since CPUs are often slower when all are busy than in a trial


class Step(NamedTuple):
    """A key to lower or to raise, as far as `end`. Of a list, that is the length."""

    key: str
    end: int
    first_of: Callable[[list[Any], int], list[Any]] = lambda values, count: values[:count]
    """For a list: which so many of its values to keep."""


def cpus_of(config: Config) -> int:
    """How many the run will have."""
    return config.cpus or (1 if config.ray.mode == "serial" else config.ray.cpus or usable_workers())


def is_wanted(config: Config, has_users_code: bool) -> bool:
    """Whether `fit` is to be called, and so whether a trial for it is worth its time."""
    return bool(config.open_sizes) and (config.minutes is not None or has_users_code)


def will_change(config: Config, seconds: float) -> bool:
    """Whether `fit` looks for other sizes than those at which a run takes so many `seconds`."""
    return config.minutes is not None or seconds > 60 * _MOST_USUAL_MINUTES


def fit(
    config: Config,
    seconds: Callable[[], float],
    lower: Sequence[Step],
    higher: Sequence[Step],
    derived: Sequence[str] = (),
) -> None:
    """Change the sizes in `config` that are open, and say so.

    Args:
        config: The run's. Afterwards it has no `minutes`.
        seconds: How long the work would take on all CPUs, with the sizes in `config` at that moment.
        lower: What to take in turn, for as long as the run is too long.
        higher: The same while it is too short. Only `minutes` makes a run longer.
        derived: Keys that `seconds` itself sets to suit the others.
    """
    keys = [*(step.key for step in (*lower, *higher)), *derived]
    minutes, before = config.minutes, {key: _get(config, key) for key in keys}
    if not will_change(config, seconds()):
        return
    allowed = 60 * _AIM * (minutes or USUAL_MINUTES)
    allowed = max(allowed - _START_AND_REPORT_SECONDS, allowed / 4)
    is_long = seconds() > allowed
    for step in lower if is_long else higher:
        # With one digit, the same command mostly gets the same sizes again.
        if step.key in config.open_sizes and _take(
            config, step, seconds, allowed, is_long, 2 if minutes else 1
        ):
            break
    expected, config.minutes = seconds() + _START_AND_REPORT_SECONDS, None
    changed = {key: value for key, old in before.items() if (value := _get(config, key)) != old}
    _tell(changed, expected, minutes)


def _take(
    config: Config, step: Step, seconds: Callable[[], float], allowed: float, is_long: bool, digits: int
) -> bool:
    """Give the key the largest value that fits. Returns whether that settles the run's length."""
    value = _get(config, step.key)
    now = len(value) if isinstance(value, list) else value
    if now == step.end or (step.end < now) != is_long:
        return False
    low, high = sorted((now, step.end))
    round_ones = (lead * 10**power for power in range(12) for lead in range(10**digits))
    sizes = sorted({low, high, *(size for size in round_ones if low < size < high)})

    def seconds_at(size: int) -> float:
        section, name = step.key.split(".")
        setattr(
            getattr(config, section), name, step.first_of(value, size) if isinstance(value, list) else size
        )
        return seconds()

    fitting = bisect.bisect_right(sizes, allowed, key=seconds_at)
    seconds_at(sizes[max(fitting - 1, 0)])
    return fitting > 0 if is_long else fitting < len(sizes)


def _get(config: Config, key: str) -> Any:
    return functools.reduce(getattr, key.split("."), config)


def _tell(changed: dict[str, Any], seconds: float, minutes: float | None) -> None:
    words = " ".join(f"{key}={value}".replace(" ", "").replace("'", "") for key, value in changed.items())
    length = timedelta(seconds=round(seconds, -1) if seconds > 30 else round(seconds))
    if not changed:
        log.info("The run keeps its sizes, and should take about %s.", length)
    elif minutes is None:
        caution(
            f"To take a few minutes, this run is smaller than usual: {words}. For more, give minutes=N, or "
            "sizes of your own."
        )
    else:
        log.info("At the pace of a short trial, the run and its report take about %s with %s", length, words)
    if minutes is None:
        if seconds > 60 * _MOST_USUAL_MINUTES:
            log.warning("Even so it should take about %s.", length)
    elif abs(seconds / 60 - minutes) > _MOST_OFF * minutes:
        caution(
            f"minutes={minutes:g} is out of reach: the nearest sizes that it may choose take about {length}."
        )
