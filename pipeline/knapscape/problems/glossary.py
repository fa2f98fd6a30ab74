"""What reports and messages say of a built-in problem. It holds only text, so it loads quickly."""

from collections.abc import Mapping
from typing import NamedTuple


class Glossary(NamedTuple):
    """The default is that of a problem which says nothing of itself."""

    title: str = ""
    about: str = ""
    """What an instance is, and what a solver does with it."""
    solvers: Mapping[str, str] = {}
    """The meaning of each."""
    features: Mapping[str, str] = {}
    """The meaning of each."""
    values: Mapping[str, str] = {}
    """The meaning of each key of an instance."""
    standard_features: tuple[str, ...] = ()
    """Those that describe instances whose run chose none."""
    about_features: str = ""
    planes: tuple[tuple[str, str], ...] = ()
    """For runs with the standard features, the two on the axes of each panel."""
    sketch_axes: tuple[str, ...] = ()
    """The lists that a page draws across and up, for the instance that its reader picks."""
    about_drawings: str = "Each is drawn by the problem's own draw()."
    item_noun: str = "instance"
    """What an instance consists of, in the plural."""
    score_noun: str = "score"
    """A solver's scores are stored in the column `NOUN_SOLVER`."""
    solutions_noun: str = "solutions"
    """The key under which `inspect` lists the solvers' solutions."""
    formats: tuple[str, ...] = ()
    """The field's own file formats that `export` writes."""
    first_lines: str = "(?!)"
    """A pattern that the first lines of its files match, to tell a user who has named the wrong problem."""
    scoring_keys: tuple[str, ...] = ()
    """Those of its keys that change the score of a given solution."""
    about_scores: Mapping[str, str] = {}
    """For each value of those keys, what the score then is."""
    bound: str = "the problem's bound"
    """What `Problem.bound` gives."""
    about_sorted: str = "which may favour a solver that takes them in order"
    """What it means for a comparison if the items of its instances come sorted."""
