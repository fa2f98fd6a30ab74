"""Where a run's tasks execute and where it is tracked. The defaults are in `conf/`."""

from dataclasses import dataclass


@dataclass
class RayParameters:
    """The `ray` keys."""

    mode: str
    cpus: int | None
    address: str | None


@dataclass
class TrackingParameters:
    """The `tracking` keys."""

    mode: str
    uri: str | None
