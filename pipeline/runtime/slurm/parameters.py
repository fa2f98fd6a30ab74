"""What a job asks SLURM for. The defaults are in `conf/`."""

from dataclasses import dataclass


@dataclass
class SlurmParameters:
    """The `slurm` keys."""

    nodes: int
    cpus: int | None
    time: str
    partition: str | None
    account: str | None
