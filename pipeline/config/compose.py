"""From `conf/` and overrides to a checked `Config`, and between a `Config` and plain data."""

import dataclasses
import logging
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from omegaconf import OmegaConf

from pipeline.config.catalogue import CONF, groups
from pipeline.config.idle import refuse_stage_keys, warn_of_idle_keys
from pipeline.config.loading import (
    as_input_errors,
    composed,
    composed_with_own_keys,
    keys_of_option,
    merged,
    read_file,
)
from pipeline.config.overrides import feature_of, parse
from pipeline.config.schema import KEYS, STAGE_KEYS, Config, Schema
from pipeline.config.worst import with_worst_defaults
from pipeline.constraints.benchmark import TIGHTNESS
from pipeline.errors import require
from pipeline.files import expanded
from pipeline.problems import registry
from pipeline.problems.code import Objects

_MAX_RUNS = 1000

log = logging.getLogger(__name__)


def configure(
    command: str,
    overrides: Sequence[str] = (),
    *,
    config_dir: str | Path | None = None,
    config_name: str | None = None,
    **values: Any,
) -> Config:
    """The configuration of one run. `values` are the command's arguments, such as `files` and `objects`."""
    words = [str(override.input_line) for override in parse(command, overrides, multirun=False)]
    if (stored := _stored_settings(command, config_dir, config_name)) is not None:
        with as_input_errors():
            plain = _literal(dataclasses.asdict(stored) | {"objects": None})
            revised = OmegaConf.create(_revised(plain, command, words, config_dir))
            data = cast(dict[str, Any], OmegaConf.to_container(revised, resolve=True))
        config = _typed(data | {key: value for key, value in values.items() if value})
    else:
        if command == "reproduce" and not any(word.startswith("preset=") for word in words):
            words.insert(0, "preset=paper")
        data, own_keys = composed_with_own_keys(words, config_dir, config_name)
        words += own_keys
        given = {word.partition("=")[0].lstrip("+") for word in words}
        if command == "worst":
            data = with_worst_defaults(data, given)
        if data["benchmark"].get("constraints", 1) != 1 and "benchmark.capacity_ratios" not in given:
            data["benchmark"]["capacity_ratios"] = list(TIGHTNESS)
        config = _typed({**data, "command": command, **values})
    if command == "reproduce":
        refuse_stage_keys(config, words)
    warn_of_idle_keys(config, words)
    return config


def expand(command: str, overrides: Sequence[str] = (), **options: Any) -> list[Config]:
    """One configuration for each combination of swept values. An `out` they share gets a folder for each."""
    parsed = parse(command, overrides, multirun=True)
    count = math.prod(_choices(override) for override in parsed if override.is_sweep_override())
    require(count <= _MAX_RUNS, f"--multirun may make at most {_MAX_RUNS:,} runs")
    with as_input_errors():
        combinations = BasicSweeper.split_arguments(parsed, max_batch_size=None)[0]
    configs = [configure(command, words, **options) for words in combinations]
    if len({config.out for config in configs}) < len(configs):
        for number, config in enumerate(configs):
            config.out = config.out and str(Path(config.out, str(number)))
    return configs


def to_dict(config: Config) -> dict[str, Any]:
    """The keys that the configuration's command reads, as plain data. Of objects it has the labels."""
    data = dataclasses.asdict(config)
    keys = ("command", *KEYS[config.command], *STAGE_KEYS.get(config.command, ()))
    stored = {key: data[key] for key in keys if key not in registry.BUILT_IN or key == config.problem}
    return stored | ({"objects": list(config.objects.by_label)} if config.objects.by_label else {})


def from_dict(data: Mapping[str, Any], objects: Objects | None = None) -> Config:
    """The inverse of `to_dict`. Keys that `data` lacks take the defaults of its problem and its method.

    Without `objects`, each label in `data` stands for None.
    """
    method = data.get("method")  # a user's own option is not at hand, and `data` holds its keys anyway
    words = [
        f"problem={data.get('problem', registry.DEFAULT)}",
        *[f"method={method}"] * (method in groups()["method"]),
    ]
    objects = objects or Objects(dict.fromkeys(data.get("objects", ())))
    return _typed(merged(composed(words), data) | {"objects": objects})


def revise(config: Config, *overrides: str) -> Config:
    """`config` with more overrides. An option such as `method=paper` sets every key of its file."""
    return _typed(_revised(dataclasses.asdict(config), config.command, overrides))


def _revised(
    data: dict[str, Any], command: str, words: Sequence[str], config_dir: str | Path | None = None
) -> dict[str, Any]:
    """As in Hydra, groups come first, then the preset, and then single keys."""

    def place(override: Any) -> int:
        return 1 if override.key_or_group == "preset" else 0 if override.key_or_group in groups() else 2

    for override in sorted(parse(command, words, multirun=False), key=place):
        key, change = override.key_or_group, override.value()
        if key in groups() and key != "problem":
            change = keys_of_option(key, str(change), config_dir)
        else:
            for name in reversed(key.split(".")):
                change = {name: change}
        data = merged(data, change)
    return data


def _stored_settings(command: str, config_dir: str | Path | None, config_name: str | None) -> Config | None:
    """The settings in a user's own config.yaml, such as a run's, if it is the primary file.

    Hydra would read our file of that name in its place.
    """
    file = Path(config_dir or CONF, "config.yaml")
    if not file.is_file() or file.read_bytes() == (CONF / "config.yaml").read_bytes():
        return None
    if config_name not in ("config", "config.yaml"):
        if config_name is None:
            log.warning("%s is not read. To start from its settings, add --config-name config.", file)
        return None
    data = read_file(file)
    require(
        "defaults" not in data,
        f"{file} has the name of our own primary file: rename it, and give the new name to --config-name",
    )
    if "command" in data:  # it is a run's, whose folder is taken
        require(
            data["command"] == command, f"{file} holds the settings of {data['command']}, not of {command}"
        )
        data["out"] = None
    return from_dict(data | {"command": command})


def _choices(override: Any) -> int:
    require(override.is_discrete_sweep(), f"{override.input_line!r}: sweep over a list or a range")
    return sum(1 for _ in zip(override.sweep_iterator(), range(_MAX_RUNS + 1), strict=False))


def _typed(data: Mapping[str, Any]) -> Config:
    with as_input_errors():
        typed: Any = OmegaConf.merge(
            OmegaConf.structured(Schema, flags={"allow_objects": True}), _literal(data)
        )
        config = cast(Config, OmegaConf.to_object(typed))
    config.coverage.ranges = {feature_of(name): span for name, span in config.coverage.ranges.items()}
    # A run may be resumed, or start as a job, in another working directory.
    config.files = [str(Path(path).absolute()) for path in config.files]
    config.source, config.policy = _absolute(config.source), _absolute(config.policy)
    config.descriptor.path = _absolute(config.descriptor.path)
    config.descriptor.instances = _absolute(config.descriptor.instances)
    if config.dotted_names() or config.solver.commands:
        config.plugin_dir = _absolute(config.plugin_dir or ".")
    config.out = config.out and str(expanded(config.out))
    return config


def _absolute(path: str | None) -> str | None:
    return None if path is None else str(expanded(path).absolute())


def _literal(data: Any) -> Any:
    """`data` with `${` escaped, so that resolved text is not interpolated a second time."""
    if isinstance(data, Mapping):
        return {key: _literal(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_literal(value) for value in data]
    return str(data).replace("${", r"\${") if isinstance(data, str | Path) else data
