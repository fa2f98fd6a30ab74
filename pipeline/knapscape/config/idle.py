"""Settings that have no effect on a run, and the warnings about them."""

import dataclasses
import logging
from collections.abc import Iterable, Sequence

from knapscape.commands.table import command_named
from knapscape.config.overrides import key_of
from knapscape.config.rules import rules_of, stored_keys
from knapscape.config.schema import Config
from knapscape.constraints.parameters import TECHNIQUES
from knapscape.credentials import without_credentials
from knapscape.problems import registry

log = logging.getLogger(__name__)


def idle_keys(config: Config, keys: Iterable[str]) -> list[str]:
    """Those of the dotted `keys` that have no effect on the run of `config`."""
    sections = tuple(f"{key}." for key, used in _conditions(config).items() if not used)
    return [key for key in keys if f"{key}.".startswith(sections)]


def warn_of_idle_keys(config: Config, words: Sequence[str]) -> None:
    """Warn of the overrides, the keys of a user's files and the reader's options that have no effect."""
    idle = idle_keys(config, map(key_of, words))
    unused = [_shown(config, word) for word in words if key_of(word) in idle]
    if unused:
        verb = "has" if len(unused) == 1 else "have"
        log.warning("%s %s no effect with the other settings of this run.", ", ".join(unused), verb)
    if (config.columns or config.capacity) and not config.files:
        log.warning("--columns and --capacity have no effect, because no instance file is named.")


def _shown(config: Config, word: str) -> str:
    """The override `word` without credentials."""
    return f"tracking.uri={config.tracking.uri}" if key_of(word) == "tracking.uri" else word


def warn_of_slurm_keys(words: Sequence[str]) -> None:
    """For a run that is not submitted, warn of the overrides that describe a job."""
    for word in words:
        if key_of(word).split(".")[0] == "slurm":
            log.warning(
                "%s has no effect on this machine. For a SLURM job, use knapscape submit.",
                without_credentials(word),
            )


def _conditions(config: Config) -> dict[str, bool]:
    """For each key or section that may be idle, whether this run uses it."""
    read, has_stages = stored_keys(config.command), bool(rules_of(config.command).stage_keys)
    kind, searches = config.descriptor.kind, "portfolio" in command_named(config.command).keys
    fits_pca = kind == "pca" and config.descriptor.path is None
    portfolio, settings = config.portfolio or [], config.problem_settings
    is_imported = any("." in name for name in portfolio)
    own_solvers = settings is None or is_imported or bool(config.objects.by_label or config.solver.commands)
    timed = config.measure == "seconds"
    calls = own_solvers or timed or any(name in (*TECHNIQUES, "optimum") for name in portfolio)
    techniques = settings is not None and any(name in TECHNIQUES for name in portfolio)
    of_problem = _of_problem(config, "band" in read) if settings else {}
    return {
        # Written with a leading +, a key of any command is let through.
        **{field.name: field.name in read for field in dataclasses.fields(config)},
        "minutes": bool(rules_of(config.command).sizes),
        "search.shrink_tries": "blocks" in read,
        "descriptor.layers": "meta" in read or kind == "random",
        "descriptor.inputs": fits_pca,
        "descriptor.sample": fits_pca and config.descriptor.instances is None,
        **{f"{config.problem}.{key}": used for key, used in of_problem.items()},
        **{f"search.{key}": used for key, used in config.search.keys_in_use().items()},
        "blocks": "blocks" in read and not (config.near or timed or config.against == "none"),
        "blocks.max_capacity": hasattr(settings, "max_size"),
        "fields": "fields" in read and not config.near,
        "plugin_dir": bool(config.dotted_names() or config.solver.commands),
        "solver": searches and (calls or ("files" in read and "near" not in read)),
        "search.min_gap": not timed,
        "search.timing_margin": timed,
        "search.timing_runs": timed,
        "search.solver_runs": own_solvers or techniques,
        "search.confirmation_runs": (own_solvers or techniques) and not timed,
        "search.clip_features": kind != "performance",
        "ea": "ea" in read and (not searches or techniques),
        "ea.runs": not searches,
        "ea.shared_seeds": not searches,
        "ea.auto": has_stages or (not searches and "auto" in config.strategies),
        "benchmark": "benchmark" in read and not config.files,
        "benchmark.correlations": config.benchmark.constraints == 1,
        "ea.auto.patience": config.benchmark.constraints == 1 or bool(config.files),
        "ray.cpus": config.ray.mode == "local",
        "tracking.uri": config.tracking.mode != "none",
        "tracking.experiment": config.tracking.mode != "none",
    }


def _of_problem(config: Config, sizes_vary: bool) -> dict[str, bool]:
    """The same for the keys of a built-in problem. Given instances take the place of most."""
    settings = config.problem_settings
    if config.near:
        return {key: key in registry.glossary(config.problem).scoring_keys for key in vars(settings)}
    return settings.keys_in_use() | {f"min_{settings.size_key}": sizes_vary}
