"""Where a run's tasks execute and where it is tracked. The defaults are in `conf/`."""

from dataclasses import dataclass
from typing import Any

from knapscape.credentials import Uri
from knapscape.errors import require, require_range

MAX_LOCAL_CPUS = 1024
_LONGEST_NAME = 250  # of an experiment, which has to fit into a column of MLflow's database


@dataclass
class RayParameters:
    """The `ray` keys."""

    mode: str
    cpus: int | None
    address: str | None

    def __post_init__(self) -> None:
        modes = ("local", "serial", "cluster")
        require(self.mode in modes, f"ray.mode must be local, serial or cluster, not {self.mode!r}")
        if self.cpus is not None:
            require_range("ray.cpus", self.cpus, 1, MAX_LOCAL_CPUS)
        require(
            self.address is None or self.mode == "cluster",
            f"ray.address has no effect under ray={self.mode}: add ray=cluster to join {self.address}",
        )


@dataclass
class TrackingParameters:
    """The `tracking` keys.

    `uri` loses its credentials at once. They stay in `private_uri`, which is no field and is not pickled, so
    they reach neither a stored configuration nor a worker.
    """

    mode: str
    uri: str | None
    experiment: str | None = None

    def __post_init__(self) -> None:
        require(self.mode in ("mlflow", "none"), f"tracking.mode must be mlflow or none, not {self.mode!r}")
        require(
            self.uri is None or ("://" in self.uri and not self.uri.startswith("file:")),
            "tracking.uri must name a server or a database, as http://host:5000 and sqlite:///runs.db do",
        )
        require(
            self.experiment is None or (self.experiment.strip() and len(self.experiment) <= _LONGEST_NAME),
            f"tracking.experiment must be a name of 1 to {_LONGEST_NAME} characters",
        )
        self.private_uri = self.uri
        self.uri = storable_uri(self.uri)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"private_uri": self.uri}


def storable_uri(uri: str | None) -> str | None:
    """`uri` without its credentials, or None if it cannot be told where they end."""
    if uri is None:
        return None
    parts = Uri.parse(uri)
    return str(parts.public()) if parts.has_clear_host else None


def with_storable_uri(config: dict[str, Any]) -> dict[str, Any]:
    """A run's configuration without credentials. Earlier releases stored `tracking.uri` as it was typed."""
    tracking = config.get("tracking", {})
    if not tracking.get("uri"):
        return config
    return config | {"tracking": tracking | {"uri": storable_uri(tracking["uri"])}}
