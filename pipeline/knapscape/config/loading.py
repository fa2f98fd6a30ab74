"""Reading configuration files, ours and a user's, into plain data. Hydra does the composing."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from knapscape.config.catalogue import OWN_PROBLEM, command_option, groups
from knapscape.config.overrides import key_of, option_in
from knapscape.errors import InputError, require
from knapscape.files import CONF
from knapscape.folders.record import flatten
from knapscape.problems import registry

_STORED = "stored-settings"


def composed(words: list[str], command: str | None = None) -> dict[str, Any]:
    """The defaults, with those of any `command`, under the overrides `words`."""
    return composed_with_own_keys(words, command, None, None)[0]


def composed_with_own_keys(
    words: list[str], command: str | None, config_dir: str | Path | None, config_name: str | None
) -> tuple[dict[str, Any], list[str]]:
    """As `composed`, perhaps from the primary file `config_name`, and the keys that a user's files set."""

    def defaults_for(problem: str) -> list[str]:
        option = command_option(command, problem)
        return [f"command={option}"] if option else []

    # A problem brings its own defaults. Its name may come from a word, or from a user's file.
    named, words = option_in(words, "problem"), [word for word in words if key_of(word) != "problem"]
    problem = named or registry.DEFAULT
    if not named:
        others = registry.BUILT_IN.keys() - {registry.DEFAULT}
        usual = [word for word in words if _section_of(word) not in others]
        data, own_keys = _by_hydra([*defaults_for(problem), *usual], config_dir, config_name)
        problem = data.get("problem", problem)
    require_keys_of(problem, words)
    if not named and problem == registry.DEFAULT:
        return data, own_keys
    option = problem if problem in registry.BUILT_IN else OWN_PROBLEM
    data, own_keys = _by_hydra([f"problem={option}", *defaults_for(option), *words], config_dir, config_name)
    return data | {"problem": problem}, own_keys


def composed_over(data: Mapping[str, Any], words: list[str], config_dir: str | Path | None) -> dict[str, Any]:
    """Apply the overrides `words` to complete settings. A group's file is read only if a word chooses it."""
    unchosen = [{group: None} for group in groups() if group != "problem"]
    with tempfile.TemporaryDirectory() as folder:
        OmegaConf.save({"defaults": ["_self_", *unchosen], **data}, Path(folder, f"{_STORED}.yaml"))
        return _by_hydra(words, config_dir, _STORED, folder)[0]


def require_keys_of(problem: str, words: list[str]) -> None:
    """Refuse the overrides that belong to another problem."""
    for word in words:
        section = _section_of(word)
        require(
            section not in registry.BUILT_IN or section == problem,
            f"{word} has no effect on the problem {problem}. It goes with problem={section}",
        )


def _section_of(word: str) -> str:
    return word.lstrip("+").partition(".")[0]


def _by_hydra(
    words: list[str], config_dir: str | Path | None, config_name: str | None, first: str | None = None
) -> tuple[dict[str, Any], list[str]]:
    """The data, and the keys of the user's files. Hydra looks in the folder `first` before any other."""
    # Hydra's public initialize() replaces the process's Hydra, job name and version, which would break a
    # user's own Hydra application. So this uses the loader behind it, and pyproject.toml pins Hydra 1.3.
    search_path = create_config_search_path(str(CONF))
    if first is not None:
        search_path.prepend("stored", f"file://{first}")
    if config_dir is not None:
        require(Path(config_dir).is_dir(), f"--config-dir {config_dir} is not a folder")
        folder = f"file://{Path(config_dir).absolute()}"
        search_path.prepend("command-line", folder, SearchPathQuery(provider="schema"))
    with as_input_errors():
        loader = ConfigLoaderImpl(search_path)
        loaded = loader.load_configuration(config_name or "config", words, RunMode.RUN, from_shell=False)
        choices = dict(loaded.hydra.runtime.choices)
        OmegaConf.set_struct(loaded, False)
        del loaded["hydra"]
        data = cast(dict[str, Any], OmegaConf.to_container(loaded, resolve=True))
    own_keys = []
    if config_dir is not None:
        _refuse_hidden_files(Path(config_dir), choices)
        own_keys = list(_own_keys(Path(config_dir), config_name, choices))
    method, chosen = data.get("method"), choices.get("method")
    require(
        method == chosen or chosen not in groups()["method"] or method not in groups()["method"],
        f"`method: {method}` alone would not change the search. Give method={method} on the command line, "
        f"or put `override /method: {method}` in the file's list of defaults",
    )
    return data, own_keys


def _own_keys(config_dir: Path, config_name: str | None, choices: Mapping[Any, Any]) -> Iterator[str]:
    options = [f"{group}/{option}" for group, option in choices.items()]
    for name in (str(config_name).removesuffix(".yaml"), *options):
        file = config_dir / f"{name}.yaml"
        if file.is_file() and not (CONF / f"{name}.yaml").exists():
            is_global = "/" not in name or b"@package _global_" in file.read_bytes()
            keys = read_file(file)
            chosen = [
                group for entry in keys.pop("defaults", ()) if isinstance(entry, dict) for group in entry
            ]
            yield from (group.split()[-1].lstrip("/") for group in chosen)
            yield from flatten(keys, "" if is_global else f"{name.partition('/')[0]}.")


def _refuse_hidden_files(config_dir: Path, choices: Mapping[Any, Any]) -> None:
    """Hydra prefers our file to a user's of the same name, and would not say so."""
    for group, name in choices.items():
        ours, theirs = (folder / group / f"{name}.yaml" for folder in (CONF, config_dir))
        require(
            not (ours.is_file() and theirs.is_file()) or read_file(ours) == read_file(theirs),
            f"{theirs} would not be read, because knapscape has its own {group}={name}: rename the file",
        )


def read_file(file: Path) -> dict[str, Any]:
    """One file as it stands."""
    with as_input_errors(), file.open("rb") as opened:
        data = yaml.safe_load(opened) or {}
    require(isinstance(data, dict), f"{file} must hold keys and values")
    return data


def merged(base: Any, change: Any) -> Any:
    """`base` with the keys of `change` put in, at any depth."""
    if isinstance(base, Mapping) and isinstance(change, Mapping):
        return {**base, **{key: merged(base.get(key), value) for key, value in change.items()}}
    return change


@contextmanager
def as_input_errors() -> Iterator[None]:
    """Turn the errors of Hydra, OmegaConf and YAML into one line that names the key."""
    try:
        yield
    except MissingConfigException as error:
        options = f". Choose from {', '.join(error.options)}" if error.options else ""
        raise InputError(f"there is no configuration {error.missing_cfg_file}{options}") from error
    # The errors below quote the text that they could not read, which may hold a password.
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f" in {mark.name}, line {mark.line + 1}" if mark else ""
        raise InputError(f"{error.problem}{place}") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else error
        key = getattr(cause, "full_key", None)
        if key == "tracking.uri":
            raise InputError(
                "cannot resolve the ${...} in tracking.uri. In a password, write $ as %24"
            ) from None
        raise InputError(f"{key}: {str(cause).splitlines()[0]}" if key else str(error)) from None
