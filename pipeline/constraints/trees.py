"""Decision trees that predict when a technique is among the best."""

from dataclasses import dataclass


@dataclass
class TreeParameters:
    """The `trees` keys."""

    max_depth: int
