"""Sending a user's object, as it is now, to a process that was forked from this one some time ago."""

import io
import os
import sys
import threading
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from knapscape.usercode.fingerprints import is_users

_MOST_BYTES = 2**20  # beyond this, a new fork is quicker
_lock = threading.Lock()
_modules: dict[int, list[ModuleType]] = {}


def surroundings() -> Any:
    """What an object may depend on besides its own parts. A fork serves only while this stays the same."""
    loads = [id(module.__spec__) for module in _users_modules()]  # a reload makes a new one
    return os.getcwd(), os.environb.copy(), sys.path.copy(), len(sys.modules), loads  # noqa: PTH109


def by_value(value: Any) -> bytes | None:
    """`value` pickled with the user's code that it needs, or None if only a new fork can carry it."""
    stream = _Limited()
    with _lock:
        registered = cloudpickle.list_registry_pickle_by_value()
        added = [module for module in _users_modules() if module.__name__ not in registered]
        try:
            for module in added:
                cloudpickle.register_pickle_by_value(module)
            _Pickler(stream).dump(value)
        except Exception:
            return None
        finally:
            for module in added:
                if module.__name__ in cloudpickle.list_registry_pickle_by_value():
                    cloudpickle.unregister_pickle_by_value(module)
    return stream.getvalue()


def _users_modules() -> list[ModuleType]:
    count = len(sys.modules)
    if count not in _modules:
        files = {
            name: vars(module).get("__file__")
            for name, module in list(sys.modules.items())
            if type(module) is ModuleType
        }
        _modules.clear()
        _modules[count] = [
            sys.modules[name]
            for name, file in files.items()
            if file and file.endswith(".py") and is_users(file) and sys.modules[name].__name__ == name
        ]
    return _modules.get(count, [])


class _Limited(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > _MOST_BYTES:
            raise OverflowError
        return super().write(data)


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """What a cache wraps would go by name alone, and what numba wraps would be compiled again."""
        if callable(value) and not isinstance(value, FunctionType | type):
            inner = getattr(value, "py_func", None) or getattr(value, "__wrapped__", None)
            if isinstance(inner, FunctionType) and is_users(inner.__code__.co_filename):
                raise TypeError
        return super().reducer_override(value)
