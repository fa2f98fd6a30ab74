"""What a user's Python object is made of, so that a change can be seen without calling it.

An object has no file. So we follow it through its closure, its defaults, its attributes and the global names
that its code uses, as far as that code is the user's. A library's object counts only by its type.
"""

import functools
import hashlib
import inspect
import sys
import sysconfig
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from numbers import Number
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from knapscape.constraints.techniques.technique import Technique

_PLAIN = (type(None), Number, str, bytes, range, PurePath, Enum, np.bool_)
_LONGEST_PATH = 1000
_KEPT_DUNDERS = ("__call__", "__init__")


class Fingerprint:
    """That of the object `value`. Finding its `sources` is slow, and may be left out."""

    def __init__(self, value: Any, with_sources: bool = True) -> None:
        self._with_sources = with_sources
        self.parts: dict[str, str] = {}
        """A digest of each named part, by the names that lead to it."""
        self.sources: list[str] = []
        """The text of each of the user's functions and classes, and each number that they use by name."""
        self.modules: list[str] = []
        """The names in its code that may be modules which it imports when it is called."""
        self.texts: set[str] = set()
        """The short texts and the paths in it, some of which may name files that it reads."""
        self._seen: dict[int, Any] = {}
        self._add("", value)

    def _add(self, path: str, value: Any) -> None:
        self.parts[path] = hashlib.sha256(self._text(path, value).encode()).hexdigest()[:16]
        if path and isinstance(value, Number):
            self.sources.append(f"# {path} = {value!r}")

    def _add_members(self, path: str, members: Mapping[str, Any]) -> str:
        for name, value in sorted(members.items()):
            self._add(f"{path}.{name}".lstrip("."), value)
        return ""

    def _text(self, path: str, value: Any) -> str:
        if isinstance(value, str | PurePath) and len(str(value)) <= _LONGEST_PATH:
            self.texts.add(str(value))
        if isinstance(value, _PLAIN):
            return repr(value)
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
        if isinstance(value, set | frozenset):
            return repr(sorted(self._text(path, member) for member in value))
        if id(value) in self._seen and not isinstance(value, tuple):
            return "seen"
        self._seen[id(value)] = value  # which keeps its id from being used again
        if isinstance(value, list | tuple):
            return repr([self._text(f"{path}[{at}]", member) for at, member in enumerate(value)])
        if isinstance(value, Mapping):
            return repr(
                [
                    (self._text(path, key), self._text(f"{path}[{key!s:.40}]", member))
                    for key, member in value.items()
                ]
            )
        return self._text_of_code(path, value)

    def _text_of_code(self, path: str, value: Any) -> str:
        if isinstance(value, functools.partial):
            return self._text(path, value.func) + self._add_members(
                path, {"args": value.args, **value.keywords}
            )
        if isinstance(value, MethodType):
            return self._text(path, value.__func__) + self._add_members(path, {"self": value.__self__})
        if isinstance(value, property):
            return self._text(path, value.fget)
        if isinstance(value, FunctionType) and is_users(value.__code__.co_filename):
            return self._text_of_function(path, value)
        if isinstance(value, type) and _is_users_class(value):
            self._keep_source(value)
            members = {
                name: own for name, own in vars(value).items() if name[:2] != "__" or name in _KEPT_DUNDERS
            }
            return self._text(f"{path} bases", value.__bases__) + self._add_members(path, members)
        if isinstance(value, Technique | SimpleNamespace) or _is_users_class(type(value)):
            slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
            return self._text(path, type(value)) + self._add_members(
                f"{path}.self", getattr(value, "__dict__", slots)
            )
        # What numba, a cache or another library's decorator wraps.
        if not isinstance(value, ModuleType | type):
            for name in ("py_func", "__wrapped__"):
                if (inner := getattr(value, name, None)) is not None:
                    return self._text(path, inner)
        own_name = getattr(value, "__name__", None)
        return own_name if isinstance(own_name, str) else type(value).__name__

    def _text_of_function(self, path: str, function: FunctionType) -> str:
        self._keep_source(function)
        code = function.__code__
        names = names_in(code)
        self.texts.update(text for text in _texts_in(code) if len(text) <= _LONGEST_PATH)
        members = {name: function.__globals__[name] for name in names if name in function.__globals__}
        self.modules += [name for name in names if name not in members]
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # the cell is empty
                members[name] = cell.cell_contents
        for name, module in list(members.items()):
            if isinstance(module, ModuleType) and is_users(getattr(module, "__file__", None) or sys.prefix):
                members |= {f"{name}.{used}": vars(module)[used] for used in names if used in vars(module)}
        defaults = zip(
            reversed(code.co_varnames[: code.co_argcount]),
            reversed(function.__defaults__ or ()),
            strict=False,
        )
        members |= dict(defaults) | (function.__kwdefaults__ or {})
        return _text_of_bytecode(code) + self._add_members(path, members)

    def _keep_source(self, value: Any) -> None:
        if not self._with_sources:
            return
        with suppress(OSError, TypeError):  # typed at a prompt, or made by exec
            source = textwrap.dedent(inspect.getsource(value)).rstrip()
            # A method's lines are among those of its class.
            kept = {line.strip() for earlier in self.sources for line in earlier.splitlines()}
            if not {line.strip() for line in source.splitlines()} <= kept:
                self.sources.append(source)


def names_in(code: CodeType) -> list[str]:
    """The global names and the attributes that `code` uses."""
    inner = [
        name for constant in code.co_consts if isinstance(constant, CodeType) for name in names_in(constant)
    ]
    return sorted({*code.co_names, *inner})


def _texts_in(code: CodeType) -> Iterator[str]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _texts_in(constant)
        else:
            yield from (
                own
                for own in (constant if isinstance(constant, tuple) else [constant])
                if isinstance(own, str)
            )


def _text_of_bytecode(code: CodeType) -> str:
    """Without its file and its line numbers, which a notebook changes."""

    def text(constant: Any) -> str:
        if isinstance(constant, CodeType):
            return _text_of_bytecode(constant)
        return repr(sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant)

    return repr((code.co_code, code.co_names, list(map(text, code.co_consts))))


def _is_users_class(kind: type) -> bool:
    module = sys.modules.get(kind.__module__)
    if kind.__module__ == "__main__" or module is None:
        return True
    return is_users(getattr(module, "__file__", None) or sysconfig.get_path("stdlib"))


@functools.cache
def is_users(file: str) -> bool:
    """Whether `file` is neither Python's, nor an installed package's, nor ours."""
    path = Path(file)
    others = (Path(sysconfig.get_path("stdlib")), Path(__file__).parents[1])
    is_installed = (
        "site-packages" in path.parts or "dist-packages" in path.parts or file.startswith("<frozen")
    )
    return not is_installed and not any(map(path.is_relative_to, others))
