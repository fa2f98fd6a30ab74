"""Where a run's tasks execute and where it is tracked. The defaults are in `conf/`."""

from dataclasses import dataclass

from pipeline.errors import require, require_range

MAX_LOCAL_CPUS = 1024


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
    """The `tracking` keys."""

    mode: str
    uri: str | None

    def __post_init__(self) -> None:
        require(self.mode in ("mlflow", "none"), f"tracking.mode must be mlflow or none, not {self.mode!r}")
        require(
            self.uri is None or ("://" in self.uri and not self.uri.startswith("file:")),
            f"tracking.uri must name a server or a database, as http://host:5000 and sqlite:///runs.db do, "
            f"not {self.uri!r}",
        )
