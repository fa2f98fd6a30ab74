"""Checking the members of a user's problem, before any of them is called."""

import difflib
import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

from knapscape.cautions import caution
from knapscape.errors import InputError, require
from knapscape.problems.fields.base import Field
from knapscape.problems.fields.together import Fields
from knapscape.problems.problem import Form, Problem
from knapscape.solvers.answers import LARGEST, is_number
from knapscape.solvers.outcome import cause_of

_METHODS = [name for name, member in vars(Problem).items() if inspect.isfunction(member)]
_WITHOUT_FIELDS = ("random", "mutate", "features")
_OF_ANY_OBJECT = (
    "maximise",
    *_WITHOUT_FIELDS,
    "crossover",
    "move",
    "score",
    "optimum",
    "smaller",
    "ranges",
    "solvers",
)
_OF_SUBCLASSES = ("valid", "repair", "bound", "read", "write", "draw")
_OTHER_WORDS = {
    **dict.fromkeys(("is_valid", "validate"), "valid"),
    **dict.fromkeys(("optimal", "opt"), "optimum"),
    **dict.fromkeys(("maximize", "minimise", "minimize"), "maximise"),
}
_FORM = (
    "A problem has maximise (True or False), and either fields, in a subclass of knapscape.Problem, or "
    "random(rng), mutate(instance, rng) and features(instance)"
)


def as_problem(name: str, own: Any) -> Problem:
    """The user's object `own`, or the one that a class makes, with members of the right forms."""
    if inspect.isclass(own):
        try:
            own = own()
        except Exception as error:
            raise InputError(
                f"problem {name} must be an object, or a class that takes no arguments: {cause_of(error)}"
            ) from error
    problem = own if isinstance(own, Problem) else _adapted(name, own)
    _check_required(name, problem, has_typo=hasattr(own, "maximize"))
    _check_spelling(name, problem)
    for member in overridden(problem) & set(_METHODS):
        require(
            _takes(getattr(problem, member), member),
            f"{name}.{member} must be a method that takes ({', '.join(_parameters_of(member))})",
        )
    _check_attributes(name, problem)
    return problem


def overridden(problem: Problem) -> set[str]:
    """The methods of `Problem` that `problem` has its own version of."""
    return {
        member
        for member in _METHODS
        if (own := getattr(problem, member)) is not None
        and getattr(own, "__func__", own) is not vars(Problem)[member]
    }


def checked_ranges(name: str, problem: Problem, features: tuple[str, ...]) -> dict[str, Any]:
    """The `ranges` of the problem, which has these `features`."""
    ranges = _member(name, problem, "ranges") or {}
    form = f"{name}.ranges must be a dict from features to (low, high), with low below high"
    require(isinstance(ranges, Mapping), form)
    for feature, span in ranges.items():
        is_pair = isinstance(span, list | tuple | np.ndarray) and len(span) == 2 and all(map(is_number, span))
        require(is_pair and -LARGEST <= span[0] < span[1] <= LARGEST, f"{form}, but {feature} has {span!r}")
        require(feature in features, f"{form}, but {feature!r} is none of {', '.join(features)}")
    return dict(ranges)


def _adapted(name: str, own: Any) -> Problem:
    """An object that is no `Problem` may use the names of its other members for something else."""
    fields = _member(name, own, "fields")
    require(
        not (isinstance(fields, Mapping) and any(isinstance(field, Field) for field in fields.values())),
        f"problem {name} has fields, so it must be a subclass, as in: class Mine(knapscape.Problem)",
    )
    if unused := [member for member in _OF_SUBCLASSES if _takes(_member(name, own, member), member)]:
        caution(f"{name}.{unused[0]} is not used, because the problem is no subclass of knapscape.Problem.")
    problem = Problem()
    for member in _OF_ANY_OBJECT:
        if (value := _member(name, own, member)) is not None:
            setattr(problem, member, value)
    return problem


def _member(name: str, own: Any, member: str) -> Any:
    """The member, or None if there is none. It may be a property that raises."""
    try:
        return getattr(own, member)
    except Exception as error:
        if isinstance(error, AttributeError) and not hasattr(type(own), member):
            return None
        raise InputError(f"{name}.{member} failed: {cause_of(error)}") from error


def _parameters_of(member: str) -> list[str]:
    return list(inspect.signature(getattr(Problem, member)).parameters)[1:]


def _takes(function: Any, member: str) -> bool:
    """Whether `function` can be called as that `member` of `Problem` is."""
    try:
        inspect.signature(function).bind(*_parameters_of(member))
    except (TypeError, ValueError):
        return False
    return True


def _check_required(name: str, problem: Problem, has_typo: bool) -> None:
    maximise, fields = (_member(name, problem, member) for member in ("maximise", "fields"))
    lacking = ["maximise"] if maximise is None else []
    if not fields:
        lacking += [member for member in _WITHOUT_FIELDS if member not in overridden(problem)]
    spelling = " (mind the spelling)" if has_typo else ""
    require(not lacking, f"problem {name} lacks {' and '.join(lacking)}{spelling}. {_FORM}")
    require(isinstance(maximise, bool | np.bool_), f"{name}.maximise must be True or False, not {maximise!r}")
    try:
        Fields(fields or {})
    except InputError as error:
        raise InputError(f"problem {name}: {error}") from None


def _check_spelling(name: str, problem: Problem) -> None:
    """A misspelt optional member would never be called, and nothing would show that."""
    unused = {*_OF_ANY_OBJECT, *_OF_SUBCLASSES}.intersection(_METHODS) - overridden(problem)
    for word in sorted(set(dir(problem)) - set(dir(Problem))):
        meant = _OTHER_WORDS.get(word) or next(iter(difflib.get_close_matches(word, unused, 1, 0.8)), None)
        is_slip = meant == "maximise" or (meant in unused and _takes(_member(name, problem, word), meant))
        require(
            word.startswith("_") or not is_slip,
            f"{name}.{word} would never be used: did you mean {meant}? If not, call it _{word}",
        )


def _check_attributes(name: str, problem: Problem) -> None:
    solvers, forms, suffix = (_member(name, problem, member) for member in ("solvers", "forms", "suffix"))
    require(
        isinstance(solvers, Mapping) and all(isinstance(solver, str) for solver in solvers),
        f"{name}.solvers must be a dict from names to functions",
    )
    require(
        isinstance(forms, list | tuple)
        and all(isinstance(form, Form) and callable(form.call) for form in forms)
        and all(isinstance(form.parameters, list | tuple) and form.parameters for form in forms),
        f'{name}.forms must be a list such as [knapscape.Form(("item", "bins"), call, is_rule=True)]',
    )
    require(
        suffix is None or (isinstance(suffix, str) and suffix[:1] == "." and suffix[1:].isalnum()),
        f'{name}.suffix must be a point and then letters or digits, such as ".col", not {suffix!r}',
    )
