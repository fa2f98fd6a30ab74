"""Users' solvers and features: finding them and checking their parameters, and calling rules and features."""

import functools
import inspect
import itertools
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from numba.extending import is_jitted

from knapscape.errors import InputError, require
from knapscape.problems.checked import CheckedProblem, Feature
from knapscape.problems.problem import Form
from knapscape.solvers.answers import finite
from knapscape.solvers.generators import own_generators
from knapscape.solvers.outcome import Failed, cause_of, shown
from knapscape.solvers.solver import Arguments, Solver
from knapscape.usercode.fingerprints import names_in
from knapscape.usercode.objects import Objects, load

log = logging.getLogger(__name__)

_SEED_STEP = 1_327_217_885  # 2³¹ over the golden ratio, which spreads successive seeds evenly
_OURS = __name__.partition(".")[0] + "."


def find_solver(problem: CheckedProblem, name: str, objects: Objects, folder: str | None) -> Solver:
    """The solver `name`: one of `objects`, the problem's own, or a dotted name to try in `folder` first."""
    found = objects.find("solver", name, folder, problem.solvers)
    if not isinstance(found, str):
        return users_solver(problem, name, found)
    require(found in problem.solvers, _unknown("solver", found, problem.solvers))
    solver = own_solver(problem, found)
    require(solver.function or found == name, f"the built-in solver {found} cannot be renamed {name}")
    return solver._replace(name=name)


def names_in_portfolio(problem: CheckedProblem, names: Sequence[str], folder: str | None) -> list[str]:
    """`names`, with the solvers of a module in place of each `MODULE.*`."""
    expanded = []
    for name in names:
        if not name.endswith(".*"):
            expanded.append(name)
            continue
        members = load("solver", name.replace(".*", ".__dict__"), folder or ".")
        found, others = solvers_among(problem, members)
        form = f"({', '.join(problem.parameters)})"
        require(found, f"{name} finds no public function that takes {form}, or has another form of a solver")
        if others:
            log.info("%s leaves out what seems to be no solver: %s", name, ", ".join(others))
        expanded += [dotted for own in found if (dotted := name[:-1] + own) not in names]
    return list(dict.fromkeys(expanded))


def solvers_among(problem: CheckedProblem, members: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """The names of the public functions that a module with these `members` defines: solvers, and the rest.

    A function that merely has as many parameters as a solver is a helper if another one calls it.
    """
    functions = {
        name: inspect.unwrap(getattr(value, "py_func", value))
        for name, value in members.items()
        if callable(value) and getattr(value, "__module__", None) == members["__name__"]
    }
    functions = {name: function for name, function in functions.items() if inspect.isfunction(function)}
    called = {used for name, own in functions.items() for used in names_in(own.__code__) if used != name}
    solvers = []
    for name, function in functions.items():
        first = tuple(inspect.signature(function).parameters)[: len(problem.parameters)]
        is_named_so = first == problem.parameters or _form_of(function, problem.definition.forms)
        if not name.startswith("_") and (is_named_so or name not in called):
            with suppress(InputError):
                solvers.append(users_solver(problem, name, members[name]).name)
    return solvers, [name for name in functions if name not in solvers and not name.startswith("_")]


def own_solver(problem: CheckedProblem, name: str) -> Solver:
    """One of `CheckedProblem.solvers`."""
    definition = problem.definition
    if name in definition.compiled_solvers:
        return Solver(name, None, trusted=problem.is_trusted)

    def optimum(*values: Any) -> Any:
        return definition.optimum(problem.keyed(values))

    function = optimum if name == "optimum" and problem.can("optimum") else definition.solvers[name]
    if problem.is_trusted:
        takes_seed = "seed" in inspect.signature(function).parameters
        return Solver(name, function, takes_seed=takes_seed, trusted=True)
    return users_solver(problem, name, function)


def optimum_of(problem: CheckedProblem, solvers: Sequence[Solver]) -> Solver | None:
    """The exact solver by which claims are checked.

    A problem with `best_known` has close bounds, and its optimum may take a minute. So that one serves only
    if it is among the `solvers` anyway.
    """
    takes_part = any(solver.name == "optimum" and solver.trusted for solver in solvers)
    if problem.can("optimum") and (takes_part or not problem.can("best_known")):
        return own_solver(problem, "optimum")
    return None


def is_known_stepwise(problem: CheckedProblem, solver: Solver) -> bool:
    """Whether it shows without a call that `solver` makes one decision at a time."""
    is_problems_own = solver.trusted or solver.function is problem.definition.solvers.get(solver.name)
    return solver.is_rule or (is_problems_own and solver.name in problem.definition.stepwise_solvers)


def users_solver(problem: CheckedProblem, name: str, function: Any) -> Solver:
    """A user's `function`, in any of the problem's forms."""
    forms = problem.definition.forms
    if form := _form_of(function, forms):
        return _solver_in(form, name, function)
    return solver_from(name, function, problem.parameters, forms)


def find_feature(problem: CheckedProblem, name: str, objects: Objects, folder: str | None) -> Feature:
    """As `find_solver`. A feature with a dotted name is called after its function."""
    found = objects.find("feature", name, folder, problem.features)
    if isinstance(found, str):
        require(found in problem.features, _unknown("feature", found, problem.features))
        require(found == name, f"the built-in feature {found} cannot be renamed {name}")
        return Feature(name)
    forms = [form for form in problem.definition.forms if not form.is_rule]
    form = _form_of(found, forms)
    _check_parameters(f"feature {name}", found, (form or problem).parameters, False, () if form else forms)
    function = functools.partial(form.call, found) if form else found
    return Feature(name if f"feature {name}" in objects.by_label else name.rpartition(".")[2], function)


def _form_of(function: Any, forms: Sequence[Form]) -> Form | None:
    """The one of `forms` that the first parameter of `function` names, if any."""
    with suppress(TypeError, ValueError):  # it is no function, or one in C that does not say
        first = list(inspect.signature(getattr(function, "py_func", function)).parameters)[:1]
        return next((form for form in forms if first == [form.parameters[0]]), None)
    return None


def _solver_in(form: Form, name: str, function: Any) -> Solver:
    """A `function` of that `form` as a solver."""
    solver: Any = solver_from(name, function, form.parameters)

    def solve(*arguments: Any) -> Any:
        # A rule is called for each step, and would draw the same numbers each time from one seed.
        seeds = itertools.count(arguments[-1] if solver.takes_seed else 0, _SEED_STEP)

        @functools.wraps(function, ("__annotations__",), ())
        def seeded(*own: Any) -> Any:
            return solver.function(*own, next(seeds) % 2**31)

        return form.call(seeded, *arguments[:-1]) if solver.takes_seed else form.call(function, *arguments)

    compiled = None
    if form.compiled and is_jitted(solver.function) and not (form.is_rule and solver.takes_seed):
        compiled = functools.cache(functools.partial(form.compiled, function))
    return solver._replace(function=solve, is_rule=form.is_rule, has_form=True, compiled=compiled)


def first_that_works(kinds: Sequence[Any], solve: Callable[[Any, list[int]], Any]) -> Any:
    """The solution from the first of some `kinds` of arguments on which a rule does not raise.

    A *rule* is a user's function that makes one step of a solution. The tools that write rules pass them
    different types, and a rule does not say which tool it is from. `solve(kind, steps)` adds each of the
    rule's decisions to `steps`.
    """
    failures = []
    for kind in kinds:
        steps: list[int] = []
        try:
            return solve(kind, steps)
        except Failed:
            raise
        except Exception as error:
            failures.append(((len(steps), _line_of(error)), error))
    # The attempt that came further was probably the one with the right kind.
    raise max(failures, key=lambda failure: failure[0])[1]


def _line_of(error: Exception) -> int:
    """The line of the rule at which it raised: the first frame below our own."""
    trace: Any = error.__traceback__
    while trace.tb_next and trace.tb_frame.f_globals.get("__name__", "").startswith(_OURS):
        trace = trace.tb_next
    return trace.tb_lineno


def _unknown(noun: str, name: str, known: Sequence[str]) -> str:
    choice = f"choose from {', '.join(known)}, or " if known else ""
    return f"unknown {noun} {name!r}: {choice}give a function, or its dotted name such as mymodule.{name}"


def solver_from(name: str, function: Any, parameters: Sequence[str], others: Sequence[Form] = ()) -> Solver:
    """A user's `function` as a solver that takes these `parameters`. An error also lists the `others`."""
    seed = _check_parameters(f"solver {name}", function, parameters, True, others)

    def with_named_seed(*arguments: Any) -> Any:
        return function(*arguments[:-1], seed=arguments[-1])

    called = with_named_seed if seed == "by name" else function
    return Solver(name, called, takes_seed=seed is not None, generators=own_generators(function))


def _check_parameters(
    what: str, function: Any, parameters: Sequence[str], may_take_seed: bool, others: Sequence[Form]
) -> str | None:
    """Raise unless `function` takes an instance. Say if it takes a seed "by position" or "by name"."""
    listed = ", ".join(parameters)
    form = f"{what} must take ({listed})" + (f", or ({listed}, seed)" if may_take_seed else "")
    form += "".join(f", or ({', '.join(other.parameters)})" for other in others)
    require(callable(function), f"{form}, but it is a {type(function).__name__} and no function")
    try:
        signature = inspect.signature(getattr(function, "py_func", function))
    except ValueError:  # some functions written in C do not say
        return None
    names = list(signature.parameters)
    is_bound = isinstance(function, functools.partial) and "seed" in function.keywords
    seed = signature.parameters.get("seed") if may_take_seed and not is_bound else None
    by_position = seed and names.index("seed") == len(parameters) and seed.kind != seed.KEYWORD_ONLY
    mistake = f"{form}, but it takes ({', '.join(names)})"
    try:
        if by_position:
            signature.bind(*parameters, 0)
        else:
            signature.bind(*parameters, **({"seed": 0} if seed else {}))
    except TypeError:
        raise InputError(mistake) from None
    # Values are passed in order, so the right names in another order would get each other's values.
    first = names[: len(parameters)]
    require(first == list(parameters) or set(first) != set(parameters), f"{mistake}: mind the order")
    return None if seed is None else "by position" if by_position else "by name"


def values_of(
    feature: Feature, problem: CheckedProblem, instances: Callable[[], list[Arguments]]
) -> list[float]:
    """The value of a feature that has a `function` on each of some instances.

    `instances` makes new copies of them, because the function may change those that it gets.
    """
    function: Any = feature.function
    has_form = any(getattr(function, "func", None) is form.call for form in problem.definition.forms)
    count = None if has_form else len(problem.parameters)  # only a form takes the optional keys
    values: list[float] = []
    for arguments in instances():
        try:
            value = function(*problem.handed(arguments)[:count])
        except (Exception, SystemExit) as error:
            what = f"failed: {cause_of(error)}"
        else:
            try:
                values.append(finite(value))
                continue
            except ValueError as error:
                what = f"must return one finite number, but {error}"
        raise InputError(f"feature {feature.name} {what}. {shown(problem, instances()[len(values)])}")
    return values
