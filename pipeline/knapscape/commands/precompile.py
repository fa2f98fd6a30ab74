"""`python -m knapscape.commands.precompile COMMAND [key=value ...]` only compiles the kernels of that run."""

import sys

from knapscape.commands.table import experiment_named
from knapscape.config.compose import configure

if __name__ == "__main__":
    command, *overrides = sys.argv[1:]
    experiment_named(command).function("run", "prepare")(configure(command, overrides))
