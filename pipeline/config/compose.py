"""From `conf/` and overrides to a checked `Config`, and between a `Config` and plain data."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from pipeline.config.catalogue import CONF, groups
from pipeline.config.overrides import parse, warn_of_idle_keys
from pipeline.config.schema import KEYS, Config
from pipeline.errors import InputError, require
from pipeline.files import expanded

_MAX_RUNS = 1000


def configure(
    command: str,
    overrides: Sequence[str] = (),
    *,
    config_dir: str | Path | None = None,
    config_name: str | None = None,
    **values: Any,
) -> Config:
    """The configuration of one run. `values` are the command's arguments, such as `files`."""
    words = [str(override.input_line) for override in parse(command, overrides, multirun=False)]
    if command == "reproduce" and not any(word.startswith("preset=") for word in words):
        words.insert(0, "preset=paper")
    config = _typed({**_compose(words, config_dir, config_name), "command": command, **values})
    warn_of_idle_keys(config, words)
    return config


def expand(command: str, overrides: Sequence[str] = (), **options: Any) -> list[Config]:
    """One configuration for each combination of swept values. An `out` they share gets a folder for each."""
    parsed = parse(command, overrides, multirun=True)
    count = math.prod(_choices(override) for override in parsed if override.is_sweep_override())
    require(count <= _MAX_RUNS, f"--multirun may make at most {_MAX_RUNS:,} runs")
    with _as_input_errors():
        combinations = BasicSweeper.split_arguments(parsed, max_batch_size=None)[0]
    configs = [configure(command, words, **options) for words in combinations]
    if len({config.out for config in configs}) < len(configs):
        for number, config in enumerate(configs):
            config.out = config.out and str(Path(config.out, str(number)))
    return configs


def to_dict(config: Config) -> dict[str, Any]:
    """The keys that the configuration's command reads, as plain data."""
    data = dataclasses.asdict(config)
    return {key: data[key] for key in ("command", *KEYS[config.command])}


def from_dict(data: Mapping[str, Any]) -> Config:
    """The inverse of `to_dict`. Keys that `data` lacks take the defaults of its method."""
    method = data.get("method")  # a user's own option is not at hand, and `data` holds its keys anyway
    return _typed(_merged(_compose([f"method={method}"] if method in groups()["method"] else []), data))


def revise(config: Config, *overrides: str) -> Config:
    """`config` with more overrides. An option such as `method=paper` sets every key of its file."""
    data = dataclasses.asdict(config)
    for override in parse(config.command, overrides, multirun=False):
        key, value = override.key_or_group, override.value()
        if key in ("method", "preset"):
            require((CONF / key / f"{value}.yaml").is_file(), f"{key} has no option {value!r}")
            change = yaml.safe_load((CONF / key / f"{value}.yaml").read_text(encoding="utf-8"))
        elif (CONF / key).is_dir():
            change = {key: _compose([f"{key}={value}"])[key]}
        else:
            change = value
            for name in reversed(key.split(".")):
                change = {name: change}
        data = _merged(data, change)
    return _typed(data)


def _choices(override: Any) -> int:
    require(override.is_discrete_sweep(), f"{override.input_line!r}: sweep over a list or a range")
    return sum(1 for _ in zip(override.sweep_iterator(), range(_MAX_RUNS + 1), strict=False))


def _compose(
    words: list[str], config_dir: str | Path | None = None, config_name: str | None = None
) -> dict[str, Any]:
    # Hydra's public compose() keeps global state, which would clash with a user's own Hydra application.
    search_path = create_config_search_path(str(CONF))
    if config_dir is not None:
        require(Path(config_dir).is_dir(), f"--config-dir {config_dir} is not a folder")
        folder = f"file://{Path(config_dir).absolute()}"
        search_path.prepend("command-line", folder, SearchPathQuery(provider="schema"))
    with _as_input_errors():
        loader = ConfigLoaderImpl(search_path)
        composed = loader.load_configuration(config_name or "config", words, RunMode.RUN, from_shell=False)
        OmegaConf.set_struct(composed, False)
        del composed["hydra"]
        return cast(dict[str, Any], OmegaConf.to_container(composed, resolve=True))


def _typed(data: Mapping[str, Any]) -> Config:
    with _as_input_errors():
        config = cast(Config, OmegaConf.to_object(OmegaConf.merge(Config, _literal(data))))
    # A run may be resumed, or start as a job, in another working directory.
    config.files = [str(Path(path).absolute()) for path in config.files]
    config.source, config.policy = _absolute(config.source), _absolute(config.policy)
    config.descriptor.path = _absolute(config.descriptor.path)
    config.descriptor.instances = _absolute(config.descriptor.instances)
    if any("." in name for name in config.portfolio):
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


def _merged(base: Any, change: Any) -> Any:
    if isinstance(base, Mapping) and isinstance(change, Mapping):
        return {**base, **{key: _merged(base.get(key), value) for key, value in change.items()}}
    return change


@contextmanager
def _as_input_errors() -> Iterator[None]:
    try:
        yield
    except MissingConfigException as error:
        options = f". Choose from {', '.join(error.options)}" if error.options else ""
        raise InputError(f"there is no configuration {error.missing_cfg_file}{options}") from error
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else error
        key = getattr(cause, "full_key", None)
        raise InputError(f"{key}: {str(cause).splitlines()[0]}" if key else str(error)) from error
