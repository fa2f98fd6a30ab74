"""How solvers are called. The defaults are in `conf/`."""

from dataclasses import dataclass

from pipeline.errors import require, require_range

INSTANCE, SEED = "{instance}", "{seed}"
"""The placeholders in a solver's command."""


@dataclass
class SolverParameters:
    """The `solver` keys."""

    timeout: float | None
    on_failure: str
    commands: dict[str, str]

    def __post_init__(self) -> None:
        if self.timeout is not None:
            require_range("solver.timeout", self.timeout, 0.001, 10**7)
        require(
            self.on_failure in ("stop", "lose"),
            f"solver.on_failure must be stop or lose, not {self.on_failure!r}",
        )
        for name, command in self.commands.items():
            require(
                INSTANCE in command,
                f"solver.commands.{name} must hold {INSTANCE} where the instance's file goes, as in "
                f"'./solve {INSTANCE}', not {command!r}",
            )
