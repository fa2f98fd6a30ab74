"""The data files that a user's solver names, such as a model's weights. Its results depend on them."""

import itertools
import os
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

from knapscape.config.schema import Config
from knapscape.problems.checked import CheckedProblem
from knapscape.problems.programs import program_files, text_in
from knapscape.usercode.fingerprints import Fingerprint

_ENDING = re.compile(r"(?:[\w-]*(?:%\w|\{\w*\}))?(\.\w+)")
_MOST_IN_A_FOLDER = 1000

Stamps = dict[str, list[int]]
"""By a file's name as the code gives it, its size and the time of its last change."""


def data_of(config: Config, problem: CheckedProblem, name: str) -> Stamps:
    """The files that a text in the solver's code names, or a word in its command or its scripts."""
    folder = config.plugin_dir or "."
    if command := config.solver.commands.get(name):
        code = program_files(name, command, folder)
        texts = [command, *(text_in(file) for file in code if file.is_relative_to(folder))]
        words = {word for text in texts for word in re.findall(r"[\w./-]{1,200}", text)}
        names = _files_named(words, folder)
        return stamps_of(
            [own for own in names if Path(os.path.normpath(Path(folder, own))) not in code], folder
        )
    found = config.objects.find("solver", name, folder, problem.solvers)
    constants = () if isinstance(found, str) else Fingerprint(found, with_sources=False).texts
    return stamps_of(_files_named(constants, folder), folder)


def _files_named(texts: Collection[str], folder: str) -> set[str]:
    """Code joins its paths from parts. So a folder stands for all in it, and "%s.json" for each such file."""
    names = set(texts)
    for text in texts:
        if ending := _ENDING.fullmatch(text):
            names.update(file.name for file in Path(folder).glob(f"*{ending[1]}"))
        for place in {text, os.path.dirname(text)}:  # noqa: PTH120
            if place.strip("./") and not Path(place).is_absolute() and not place.startswith(".."):
                with suppress(OSError, ValueError):
                    inside = itertools.islice(Path(folder, place).rglob("*"), _MOST_IN_A_FOLDER)
                    names.update(str(file.relative_to(folder)) for file in inside)
    return {name for name in names if name in texts or not name.endswith((".py", ".pyc"))}  # those are code


def stamps_of(names: Iterable[str], folder: str) -> Stamps:
    """For those of the `names` that are files, as seen from `folder`."""
    stamps = {}
    for name in sorted(names):
        with suppress(OSError, ValueError):  # most texts are no path
            if S_ISREG((status := Path(folder, name).stat()).st_mode):
                stamps[name] = [status.st_size, status.st_mtime_ns]
    return stamps


def unchanged(stamps: Mapping[str, list[int]], folder: str) -> Stamps:
    """Those that still hold. A file that changes during a run is one that the solver writes, and no input."""
    return {name: stamp for name, stamp in stamps_of(stamps, folder).items() if stamp == stamps[name]}
