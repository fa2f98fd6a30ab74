"""An external program as a solver. It is given a file, and prints its answer on its last line."""

import itertools
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from knapscape.errors import InputError, require
from knapscape.files import expanded, scratch_prefix
from knapscape.problems.checked import CheckedProblem
from knapscape.problems.functions import find_solver
from knapscape.problems.parameters import INSTANCE, SEED
from knapscape.solvers.outcome import Failed
from knapscape.solvers.solver import Solver

_CODE = (
    ".py",
    ".sh",
    ".jar",
    ".class",
    ".so",
    ".r",
    ".jl",
    ".js",
    ".pl",
    ".rb",
    ".m",
    ".lua",
    ".mzn",
    ".exe",
)


def words_of(name: str, command: str, folder: str) -> list[str]:
    """The words of a command, split as a shell would, with the program's full path first."""
    try:
        program, *rest = shlex.split(command)
    except ValueError as error:
        raise InputError(f"cannot read solver.commands.{name}: {error}") from None
    found = shutil.which(Path(folder, expanded(program)) if "/" in program else program)
    require(
        found,
        f"solver {name}: {program} is no program that can be run. Give one on the PATH, or the path from "
        f"{folder} of an executable file, such as ./{Path(program).name}",
    )
    operators = [word for word in rest if word in ("<", ">", ">>", "2>", "2>&1", "|", "||", "&&", ";")]
    require(
        not operators,
        f"solver.commands.{name} runs with no shell, so {' '.join(operators)} would not work. Use a script",
    )
    return [str(found), *rest]


def program_files(name: str, command: str, folder: str) -> list[Path]:
    """The program, the script that it is given, and the code near them that the command or that code names.

    Other files must not count, since the program may write to them.
    """
    words = words_of(name, command, folder)
    first = (Path(os.path.normpath(Path(folder, word))) for word in words[:2])
    found = [file for file in first if os.path.isfile(file) and os.access(file, os.R_OK)]  # noqa: PTH113
    texts = [
        (Path(folder), command),
        *((file.parent, text_in(file)) for file in found if file.is_relative_to(folder)),
    ]
    while texts:
        place, text = texts.pop()
        for word in sorted(set(re.findall(r"[\w./-]{1,200}", text))):
            spellings = word, word.rpartition("/")[2], word.replace(".", "/") + ".py"
            for near, spelling in itertools.product((place, folder), spellings):
                file = Path(os.path.normpath(Path(near, spelling)))
                if file.is_relative_to(folder) and file not in found and _is_code(file):
                    found.append(file)
                    texts.append((file.parent, text_in(file)))
    return found


def _is_code(file: Path) -> bool:
    is_readable = os.path.isfile(file) and os.access(file, os.R_OK)  # noqa: PTH113
    return is_readable and (file.suffix.lower() in _CODE or (not file.suffix and os.access(file, os.X_OK)))


def text_in(file: Path) -> str:
    """Nothing for a compiled program."""
    with file.open("rb") as stream:
        start = stream.read(2**20)
    return "" if b"\0" in start else start.decode("utf-8", "replace")


def program_solver(problem: CheckedProblem, name: str, command: str, folder: str) -> Solver:
    """The solver that runs `command` in `folder`. With the placeholder for a seed, it is stochastic."""
    words, takes_seed = words_of(name, command, folder), SEED in command

    def solve(*arguments: Any) -> Any:
        with tempfile.TemporaryDirectory(prefix=scratch_prefix()) as scratch:
            values = problem.stored(problem.keyed(arguments[:-1] if takes_seed else arguments))
            instance = problem.write_file(values, Path(scratch, "instance"))
            output, errors = Path(scratch, "output"), Path(scratch, "errors")
            filled = [word.replace(SEED, str(arguments[-1])) if SEED in word else word for word in words]
            # Files and not pipes, which a program's own children could hold open after it has ended.
            with output.open("wb") as out, errors.open("wb") as err:
                status = subprocess.call(
                    [word.replace(INSTANCE, str(instance)) for word in filled],
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=err,
                    cwd=folder,
                )
            if status:
                how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
                said = _last_line(errors).replace(str(instance), instance.name)[:300]
                cause = f"its program {how}: {said}" if said else f"its program {how}"
                raise Failed("crash" if status < 0 else "error", cause)
            return _answer_in(_last_line(output))

    return Solver(name, solve, takes_seed=takes_seed, has_form=True)


def solver_named(problem: CheckedProblem, name: str, config: Any) -> Solver:
    """The program or the function that `name` stands for in a run's `config`."""
    if name in config.solver.commands:
        return program_solver(problem, name, config.solver.commands[name], config.plugin_dir)
    return find_solver(problem, name, config.objects, config.plugin_dir)


def _last_line(file: Path) -> str:
    return file.read_text("utf-8", "replace").strip().rpartition("\n")[2].strip()


def _answer_in(line: str) -> Any:
    """JSON, or else numbers with spaces or commas between them."""
    with suppress(ValueError):
        return json.loads(line)
    try:
        numbers = [int(word) if word.isdigit() else float(word) for word in line.replace(",", " ").split()]
    except ValueError:
        numbers = []
    if not numbers:
        raise Failed("invalid", f"its program's last line must be a score or a solution, not {line[:100]!r}")
    return numbers if len(numbers) > 1 else numbers[0]
