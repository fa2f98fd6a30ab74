"""From `conf/` and overrides to a checked `Config`, and between a `Config` and plain data."""

import copy
import dataclasses
import itertools
import math
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from omegaconf import OmegaConf

from knapscape.config.catalogue import groups
from knapscape.config.idle import warn_of_idle_keys
from knapscape.config.like import primary_settings, require_objects, settings_like
from knapscape.config.loading import (
    as_input_errors,
    composed,
    composed_over,
    composed_with_own_keys,
    merged,
    require_keys_of,
)
from knapscape.config.overrides import feature_of, key_of, option_in, parse
from knapscape.config.rules import rules_of, stored_keys
from knapscape.config.schema import Config, Schema
from knapscape.errors import require
from knapscape.files import expanded
from knapscape.folders.folder import Run
from knapscape.problems import registry
from knapscape.search.parameters import OWN_METHOD
from knapscape.usercode.objects import Objects

_MAX_RUNS = 1000
_LONGEST_NAME = 255


def configure(
    command: str,
    overrides: Sequence[str] = (),
    *,
    config_dir: str | Path | None = None,
    config_name: str | None = None,
    like: str | Path | Run | None = None,
    **values: Any,
) -> Config:
    """The configuration of one run. `values` are the command's arguments, such as `files` and `objects`."""
    rules, words = rules_of(command), _words(command, overrides)
    instances = values.pop("instances", None)
    require(rules.takes_dicts or not instances, f"{command} takes instances from files, and not as dicts")
    if like is None and config_name is None and (values.get("files") or instances):
        implied, like = rules.from_files(values.get("files", ()), words)
        words = [*_words(command, implied), *words]
    own_method, objects = option_in(words, "method") or "", values.get("objects") or Objects()
    if "." in own_method or f"method {own_method}" in objects.by_label:
        words = [word for word in words if key_of(word) != "method"]
        words += ["method=spread", f"search.algorithm={OWN_METHOD}"]
        values["method"] = own_method
    require(like is None or config_name is None, "give --like or --config-name: each says where to start")
    for path in (like, config_dir, config_name and f"{config_name}.yaml"):
        _require_short_names(path)
    stored: dict[str, Any] | None
    if like is not None:
        stored = settings_like(like, command, option_in(words, "problem"))
    elif (stored := primary_settings(command, config_dir, config_name)) and option_in(words, "problem"):
        stored["problem"] = option_in(words, "problem")
    if stored is not None:
        config = _from_stored(command, stored, words, config_dir, values)
    else:
        if rules.default_preset and not any(key_of(word) == "preset" for word in words):
            words.insert(0, f"preset={rules.default_preset}")
        data, own_keys = composed_with_own_keys(words, command, config_dir, config_name)
        given = {*map(key_of, words), *own_keys}
        if implied := rules.implied_words(data, given):
            data, _ = composed_with_own_keys([*implied, *words], command, config_dir, config_name)
        data = _with_implied(rules.completed(data, given), given)
        words += own_keys
        config = _typed({**data, "command": command, **values})
    config.like = None if like is None else str(Run.open(like).path)
    config.instances = instances
    config.names_ray = "ray" in map(key_of, words)
    if stored is None or config.minutes is not None:
        config.open_sizes = rules.open_sizes(config, set(map(key_of, words)))
    rules.check_words(config, words)
    warn_of_idle_keys(config, words)
    return config


def expand(command: str, overrides: Sequence[str] = (), **options: Any) -> list[Config]:
    """One configuration for each combination of swept values. An `out` they share gets a folder for each."""
    parsed = parse(command, overrides, multirun=True)
    count = math.prod(_choices(override) for override in parsed if override.is_sweep_override())
    require(count <= _MAX_RUNS, f"--multirun may make at most {_MAX_RUNS:,} runs")
    choices = [
        [f"{override.get_key_element()}={value}" for value in override.sweep_string_iterator()]
        if override.is_sweep_override()
        else [str(override.input_line)]
        for override in parsed
    ]
    configs = [configure(command, words, **options) for words in itertools.product(*choices)]
    if len({config.out for config in configs}) < len(configs):
        for number, config in enumerate(configs):
            config.out = config.out and str(Path(config.out, str(number)))
    return configs


def to_dict(config: Config) -> dict[str, Any]:
    """The keys that the configuration's command reads, as plain data. Of objects it has the labels."""
    data = dataclasses.asdict(without_instances(config))
    unused = {*registry.BUILT_IN, "objects"} - {config.problem}
    stored = {key: data[key] for key in stored_keys(config.command) if key not in unused}
    return stored | ({"objects": list(config.objects.by_label)} if config.objects.by_label else {})


def without_instances(config: Config) -> Config:
    """A shallow copy that is quick to copy or to send."""
    light = copy.copy(config)
    light.instances = None
    return light


def from_dict(data: Mapping[str, Any], objects: Objects | None = None) -> Config:
    """The inverse of `to_dict`. Keys that `data` lacks take the defaults of its problem and its method.

    Without `objects`, each label in `data` stands for None.
    """
    objects = objects or Objects(dict.fromkeys(data.get("objects", ())))
    return _typed(_completed(data, None) | {"objects": objects})


def revise(config: Config, *overrides: str) -> Config:
    """`config` with more overrides. An option such as `method=paper` sets every key of its file."""
    data = _literal(dataclasses.asdict(config) | {"objects": None})
    words = _words(config.command, overrides)
    data = composed_over(data, words, None)
    if not {"tracking", "tracking.uri"} & set(map(key_of, words)):
        data["tracking"]["uri"] = config.tracking.private_uri
    return _typed(data | {"objects": config.objects})


def _words(command: str, overrides: Sequence[str]) -> list[str]:
    return [str(override.input_line) for override in parse(command, overrides, multirun=False)]


def _completed(data: Mapping[str, Any], command: str | None) -> dict[str, Any]:
    """`data` with the defaults of its problem, its method and any `command` for the keys that it lacks."""
    method = data.get("method")  # a user's own option is not at hand, and `data` holds its keys anyway
    words = [f"problem={data.get('problem', registry.DEFAULT)}"]
    words += [f"method={method}"] if method in groups()["method"] else []
    return merged(composed(words, command), data)


def _from_stored(
    command: str,
    stored: dict[str, Any],
    words: list[str],
    config_dir: str | Path | None,
    values: Mapping[str, Any],
) -> Config:
    """The `stored` settings under the overrides `words`, and under those `values` that are given."""
    rules, given = rules_of(command), set(map(key_of, words))
    stored = rules.inherited(stored, given)
    base = _completed(stored, command)
    require_keys_of(base["problem"], words)
    data = composed_over(_literal(base), [word for word in words if key_of(word) != "problem"], config_dir)
    data = _with_implied(rules.completed(data, {*given, *stored}), given)
    for name in base["solver"]["commands"].keys() - set(data["portfolio"] or ()):
        del data["solver"]["commands"][name]
    data = data | {"command": command, "objects": None}
    require_objects(stored, data, values.get("objects"))
    return _typed(data | {key: value for key, value in values.items() if value})


def _with_implied(data: dict[str, Any], given: Collection[str]) -> dict[str, Any]:
    """`data` with the keys of its problem that follow from those `given`."""
    problem = data["problem"]
    if problem not in registry.BUILT_IN:
        return data
    own = [key.removeprefix(f"{problem}.") for key in given if key.startswith(f"{problem}.")]
    return merged(data, {problem: registry.settings_class(problem).implied(data[problem], own)})


def _choices(override: Any) -> int:
    require(override.is_discrete_sweep(), f"{override.input_line!r}: sweep over a list or a range")
    return sum(1 for _ in zip(override.sweep_iterator(), range(_MAX_RUNS + 1), strict=False))


def _typed(data: Mapping[str, Any]) -> Config:
    data = {key: value for key, value in data.items() if key != "auto"}  # see conf/command/worst.yaml
    with as_input_errors():
        typed: Any = OmegaConf.merge(
            OmegaConf.structured(Schema, flags={"allow_objects": True}), _literal(data)
        )
        config = cast(Config, OmegaConf.to_object(typed))
    config.coverage.ranges = {feature_of(name): span for name, span in config.coverage.ranges.items()}
    # A run may be resumed, or start as a job, in another working directory.
    config.files = [str(Path(path).absolute()) for path in config.files]
    config.source, config.policy = _absolute(config.source), _absolute(config.policy)
    config.compare.known = _absolute(config.compare.known)
    config.descriptor.path = _absolute(config.descriptor.path)
    config.descriptor.instances = _absolute(config.descriptor.instances)
    if config.dotted_names() or config.solver.commands:
        config.plugin_dir = _absolute(config.plugin_dir or ".")
    config.out = config.out and str(expanded(config.out))
    return config


def _absolute(path: str | None) -> str | None:
    _require_short_names(path)
    return None if path is None else str(expanded(path).absolute())


def _require_short_names(path: str | Path | Run | None) -> None:
    """Refuse a path that no file can have. Asking whether it exists would raise `OSError`."""
    for name in Path(path or "").parts:
        require(
            len(os.fsencode(name)) <= _LONGEST_NAME,
            f"{name} cannot name a file or a folder: it has over {_LONGEST_NAME} bytes",
        )


def _literal(data: Any) -> Any:
    """`data` with `${` escaped, so that resolved text is not interpolated a second time."""
    if isinstance(data, Mapping):
        return {key: _literal(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_literal(value) for value in data]
    return str(data).replace("${", r"\${") if isinstance(data, str | Path) else data
