"""`python -m pipeline.cli.precompile COMMAND [key=value ...]` only compiles the kernels of that run."""

import importlib
import sys

from pipeline.config.compose import configure

if __name__ == "__main__":
    command, *overrides = sys.argv[1:]
    importlib.import_module(f"pipeline.experiments.{command}").prepare(configure(command, overrides))
