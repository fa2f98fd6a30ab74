"""The experiments as functions. Each takes the overrides of its command, and returns the finished run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pipeline.config.compose import configure
from pipeline.config.idle import warn_of_slurm_keys
from pipeline.experiments.session import start
from pipeline.runtime.folder import Run


def evolve(*overrides: str, config_dir: str | Path | None = None) -> Run:
    """Learn a descriptor with CMA-ES, then generate instances with it on unseen seeds."""
    return _run("evolve", overrides, config_dir=config_dir)


def generate(*overrides: str, config_dir: str | Path | None = None) -> Run:
    """Generate instances with a given descriptor, by default the shipped one."""
    return _run("generate", overrides, config_dir=config_dir)


def sweep(
    *overrides: str,
    files: str | Path | Sequence[str | Path] = (),
    columns: str | None = None,
    capacity: str | None = None,
    config_dir: str | Path | None = None,
) -> Run:
    """Run constraint-handling strategies over the benchmark, or over the instances in `files`."""
    paths = [files] if isinstance(files, str | Path) else files
    return _run("sweep", overrides, config_dir=config_dir, files=paths, columns=columns, capacity=capacity)


def train(run: str | Path, *overrides: str, config_dir: str | Path | None = None) -> Run:
    """Induce the switching trees from the sweep in the folder `run`."""
    return _run("train", overrides, config_dir=config_dir, source=run)


def reproduce(*overrides: str, config_dir: str | Path | None = None) -> Run:
    """Run the experiments of both papers, and then our improvements on them."""
    return _run("reproduce", overrides, config_dir=config_dir)


def _run(command: str, overrides: Sequence[str], **options: Any) -> Run:
    config = configure(command, overrides, **options)
    warn_of_slurm_keys(overrides)
    return start(config)
