"""Finding a user's code: by dotted name, or among objects that were handed in."""

import functools
import importlib
import pickle
import sys
from collections.abc import Callable, Collection, Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from knapscape.constraints.techniques.technique import Technique
from knapscape.errors import InputError, require

NOUNS = {
    "problem": "problem",
    "method": "method",
    "portfolio": "solver",
    "features": "feature",
    "strategies": "technique",
    "references": "reference",
}
"""The keys that take a user's code, and what one entry of each is called."""
SINGLE = ("problem", "method")
"""Those that take one name or object, and no list."""


def names_under(key: str, value: Any) -> list[str]:
    """The names in the stored `value` of one of `NOUNS`."""
    return [value] if key in SINGLE else list(value or ())


def placeholders(labels: Collection[str]) -> str:
    """The arguments that hand in the objects with these `labels`, such as "problem=..., portfolio=..."."""
    keys = [key for key, noun in NOUNS.items() if any(label.startswith(noun) for label in labels)]
    return ", ".join(f"{key}=..." for key in keys)


class Objects:
    """The objects of one run, each under a label such as "solver greedy".

    A value may also be another name, as in `portfolio={"best": "MPW"}`.
    """

    def __init__(self, by_label: Mapping[str, Any] | None = None) -> None:
        self.by_label = dict(by_label or {})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Objects) and self.by_label == other.by_label

    def __deepcopy__(self, memo: object) -> "Objects":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return received, (self.pickled,)

    @functools.cached_property
    def pickled(self) -> dict[str, bytes]:
        """Each object as it travels to workers. Raises `InputError` for one that cannot."""
        import cloudpickle

        pickled = {}
        for label, value in self.by_label.items():
            try:
                pickled[label] = cloudpickle.dumps(value)
            except Exception as error:
                raise InputError(_unsendable(label, error)) from error
        return pickled

    def require_sendable(self) -> None:
        """Raise `InputError` for an object that cannot be pickled and unpickled again."""
        received(self.pickled)

    def find(self, noun: str, name: str, folder: str | None, built_in: Collection[str] = ()) -> Any:
        """The object that `name` stands for, or else a built-in name. One of `built_in` may hold a dot."""
        found = self.by_label.get(f"{noun} {name}", name)
        is_dotted = isinstance(found, str) and "." in found and found not in built_in
        return load(noun, found, folder or ".") if is_dotted else found


def received(pickled: dict[str, bytes], loads: Callable[[bytes], Any] = pickle.loads) -> Objects:
    """The inverse of `Objects.pickled`."""
    objects = Objects()
    objects.pickled = pickled
    for label, data in pickled.items():
        try:
            objects.by_label[label] = loads(data)
        except Exception as error:
            raise InputError(_unsendable(label, error)) from error
    return objects


def _unsendable(label: str, error: Exception) -> str:
    return (
        f"{label} cannot be sent to workers: {type(error).__name__}: {error}. Let it open files, locks and "
        "connections when it is called, or put it in a module and give its dotted name, or use ray=serial"
    )


def named(key: str, value: Any) -> tuple[list[str], dict[str, Any]]:
    """The names in a Python value for `key`, and by label the objects that they stand for.

    Args:
        key: One of `NOUNS`.
        value: For one of `SINGLE`, a name or an object. Otherwise a list of names and functions, or a dict of
            them.
    """
    noun = NOUNS[key]
    if key in SINGLE:
        value = [value]
    require(
        isinstance(value, Mapping | list | tuple),
        f"{key} must be a list of names and functions, or a dict of them, not {value!r}",
    )
    pairs = [*value.items()] if isinstance(value, Mapping) else [(_name_of(entry), entry) for entry in value]
    names = [name for name, _ in pairs]
    for name, entry in pairs:
        require(
            isinstance(name, str) and name.strip() and name.isprintable() and "${" not in name,
            f"the name of a {noun} must be plain text, not {name!r}",
        )
        require(
            key in SINGLE or isinstance(entry, str | Technique) or callable(entry),
            f"{key} takes names and functions, not {entry!r}",
        )
        require(
            names.count(name) == 1,
            f"{key} has {name} twice. To name functions yourself, give a dict: {key}={{'a': f, 'b': g}}",
        )
    return names, {
        f"{noun} {name}": entry for name, entry in pairs if not (isinstance(entry, str) and entry == name)
    }


def _name_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Technique):
        return _name_of(value.rank)
    if isinstance(value, functools.partial) and not hasattr(value, "__name__"):
        return _name_of(value.func)
    return str(getattr(value, "__name__", type(value).__name__)).strip("<>")


def load(noun: str, name: str, directory: str | Path) -> Any:
    """Import `module.attribute`, looking in `directory` first. `noun` says what it is, for messages."""
    folder = str(Path(directory).absolute())
    module, _, attribute = name.rpartition(".")
    if not Path(getattr(sys.modules.get(module), "__file__", None) or folder).exists():
        sys.modules.pop(module, None)  # its folder has moved since it was imported
    sys.path.insert(0, folder)
    try:
        importlib.invalidate_caches()
        with redirect_stdout(sys.stderr):  # standard output is for results
            imported = importlib.import_module(module)
        found = getattr(imported, attribute)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import {noun} {name}: {type(error).__name__}: {error}") from error
    finally:
        # The folder stays findable for the module's later imports, but no longer shadows our own.
        sys.path.remove(folder)
        if folder not in sys.path:
            sys.path.append(folder)
    own_file = Path(folder, *module.split(".")).with_suffix(".py")
    require(
        not own_file.exists() or own_file.samefile(getattr(imported, "__file__", None) or folder),
        f"cannot import {noun} {name}: another module named {module} is already loaded, so rename {own_file}",
    )
    return found
