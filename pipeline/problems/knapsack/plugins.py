"""Users' own solvers: finding them by dotted name, and calling them from the search."""

import functools
import importlib
import inspect
import math
import re
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numba
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from pipeline.errors import InputError, require
from pipeline.kernels.jit import Compiled, callback_kernel, kernel
from pipeline.problems.domain import SOLVE, Floats, Genomes, Integers
from pipeline.problems.knapsack.genome import CALLBACK, ITEMS

if TYPE_CHECKING:
    from pipeline.problems.knapsack.instance import InstanceSet

_Stage = Callable[[Genomes, Integers, Integers, Floats], None]
_MAX_SCORE = 1e18
_MAY_RETURN = "a solver must return one number, such as the profit of the items that it packs"
_CALLBACKS: list[_Stage] = []
_GLOBAL_GENERATORS = threading.Lock()


class Plugin(NamedTuple):
    """`function(profits, weights, capacity)`, with a fourth parameter `seed` if it is stochastic."""

    name: str
    function: Callable[..., Any]
    stochastic: bool


def load_plugin(name: str, directory: str | Path = ".") -> Plugin:
    """Import the function `module.function`, looking in `directory` first."""
    folder = str(Path(directory).absolute())
    module, _, attribute = name.rpartition(".")
    sys.path.insert(0, folder)
    try:
        importlib.invalidate_caches()
        imported = importlib.import_module(module)
        function = getattr(imported, attribute)
        parameters = inspect.signature(getattr(function, "py_func", function)).parameters
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import solver {name}: {type(error).__name__}: {error}") from error
    finally:
        # The folder stays findable for the solver's later imports, but no longer shadows our own.
        sys.path.remove(folder)
        if folder not in sys.path:
            sys.path.append(folder)
    own_file = Path(folder, *module.split(".")).with_suffix(".py")
    require(
        not own_file.exists() or own_file.samefile(getattr(imported, "__file__", None) or folder),
        f"cannot import solver {name}: another module named {module} is already loaded, so rename {own_file}",
    )
    seed = parameters.get("seed")
    require(
        len(parameters) >= 3
        and (seed is None or (list(parameters)[3:4] == ["seed"] and seed.kind != seed.KEYWORD_ONLY)),
        f"solver {name} must take (profits, weights, capacity), or (profits, weights, capacity, seed)",
    )
    if seed is None or is_jitted(function):
        return Plugin(name, function, stochastic=seed is not None)

    # Many solvers seed a global generator, which the threads of a pass would share. numba's is per thread.
    @functools.wraps(function)
    def in_turn(*arguments: Any) -> Any:
        with _GLOBAL_GENERATORS:
            return function(*arguments)

    return Plugin(name, in_turn, stochastic=True)


def portfolio_profits(instances: "InstanceSet", names: Sequence[str]) -> Floats:
    """Each named solver's score, shape (instances, solvers). Stochastic solvers get one run with seed 0."""
    scores = np.empty((len(instances), len(names)))
    for column, plugin in enumerate(load_plugin(name) for name in names):
        call = _with_seed(plugin, compiled=False)
        for row, instance in enumerate(instances):
            try:
                items = np.array(instance.profits), np.array(instance.weights)
                scores[row, column] = _checked(call(*items, instance.capacity, 0))
            except (Exception, SystemExit) as error:
                cause = f"{type(error).__name__}: {error}"
                raise InputError(f"solver {plugin.name} failed on {instance.name}: {cause}") from error
    return scores


def link(plugins: dict[int, Plugin]) -> tuple[Compiled, int]:
    """`Domain.solve` for the plug-in of each row of the values, and the `CALLBACK` setting that it needs.

    If all are numba functions, they are compiled into the loop. Otherwise the loop calls back into Python
    once a generation, where the same source runs uncompiled.
    """
    compiled = all(is_jitted(plugin.function) for plugin in plugins.values())
    stage: Compiled = _no_solvers
    for row, plugin in plugins.items():
        stage = _stage(stage, row, plugin, compiled)
        if compiled:
            _check_compiles(plugin)
            stage = numba.njit(SOLVE, nogil=True)(stage)
    if compiled:
        return stage, 0
    _CALLBACKS.append(stage)
    return _call_python, len(_CALLBACKS) - 1


def _check_compiles(plugin: Plugin) -> None:
    """Compile a numba solver on its own, where numba's message is about the user's code and not ours."""
    items = numba.int64[::1]
    try:
        call: Compiled = _with_seed(plugin, compiled=True)
        returned = numba.typeof(call).get_call_type(
            call.typingctx, (items, items, numba.int64, numba.int64), {}
        )
    except (NumbaError, TypeError) as error:
        lines = [line.strip() for line in re.sub(r"\x1b\[\d+m", "", str(error)).splitlines()]
        cause = next(line for line in lines if line and not line.startswith("Failed in"))
        raise InputError(f"numba cannot compile solver {plugin.name}: {cause}") from error
    kind = returned.return_type if returned else "nothing for these arguments"
    require(
        isinstance(
            getattr(kind, "type", kind), numba.types.Integer | numba.types.Float | numba.types.Boolean
        ),
        f"solver {plugin.name} returns {kind}, but {_MAY_RETURN}",
    )


def _stage(earlier: _Stage, row: int, plugin: Plugin, compiled: bool) -> _Stage:
    call, stochastic = _with_seed(plugin, compiled), plugin.stochastic
    checked = numba.njit(_finite) if compiled else _checked

    def stage(genomes: Genomes, settings: Integers, seeds: Integers, values: Floats) -> None:
        earlier(genomes, settings, seeds, values)
        items, runs = settings[ITEMS], seeds.shape[1] if stochastic else 1
        profits, weights = np.empty(items, np.int64), np.empty(items, np.int64)
        for instance in range(len(genomes)):
            values[row, instance] = np.nan  # marks this solver as the one that failed, if it raises
            score = 0.0
            for run in range(runs):
                # Anew each time, because a solver may sort them in place.
                _unpack(genomes, instance, profits, weights)
                seed = int(seeds[instance, run]) if stochastic else 0
                score += checked(call(profits, weights, int(values[0, instance]), seed))
            values[row, instance] = score / runs

    return stage


def _with_seed(plugin: Plugin, compiled: bool) -> Callable[..., Any]:
    function = plugin.function

    def call(profits: Integers, weights: Integers, capacity: int, seed: int) -> Any:
        return function(profits, weights, capacity)

    return function if plugin.stochastic else numba.njit(call) if compiled else call


def _checked(score: Any) -> float:
    try:
        return _finite(score)
    except TypeError:
        raise TypeError(f"it returned a {type(score).__name__}, but {_MAY_RETURN}") from None


def _finite(score: float) -> float:
    if not math.fabs(score) <= _MAX_SCORE:
        raise ValueError("it returned NaN, or a number beyond ±1e18")
    return float(score)


@kernel
def _unpack(genomes: Genomes, row: int, profits: Integers, weights: Integers) -> None:
    for item in range(len(profits)):
        profits[item], weights[item] = genomes[row, item], genomes[row, len(profits) + item]


@kernel
def _no_solvers(genomes: Genomes, settings: Integers, seeds: Integers, values: Floats) -> None:
    """The start of every chain of stages."""


@callback_kernel
def _call_python(genomes: Genomes, settings: Integers, seeds: Integers, values: Floats) -> None:
    with numba.objmode():
        _run_callback(genomes, settings, seeds, values)


def _run_callback(genomes: Genomes, settings: Integers, seeds: Integers, values: Floats) -> None:
    _CALLBACKS[settings[CALLBACK]](genomes, settings, seeds, values)
