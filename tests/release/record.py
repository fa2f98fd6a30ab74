"""`python -m tests.release.record COMMIT` fills the working directory with what that release stores.

It runs under releases only, never under today's code, so it imports their modules by the names they had.
"""

import gc
import json
import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from pipeline.cli.main import main
from pipeline.reports import build
from pipeline.runtime.journal import Journal

import knapscape
from tests.release.cases import CASES
from tests.release.interface import command_line, offered
from tests.release.programs import PROGRAMS


def interrupt(case, out):
    """Press Ctrl-C as the result after `case.stop_after` tasks arrives. Without tasks, before the report."""
    add, allowed = Journal.add, iter(range(case.stop_after))

    def add_or_stop(journal, outcome):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        add(journal, outcome)

    with (
        patch.object(Journal, "add", add_or_stop),
        patch.object(build, "report", side_effect=KeyboardInterrupt),
        suppress(KeyboardInterrupt),
    ):
        case.run(out)


def queue(case, out):
    """Submit to an sbatch that only prints a job's number."""
    sbatch = Path("sbatch").absolute()
    sbatch.write_text("#!/bin/sh\necho 1\n")
    sbatch.chmod(0o755)
    with patch.dict(os.environ, PATH=str(sbatch.parent)):
        knapscape.submit(*shlex.split(case.line), tracking="none", out=out, **case.objects())


def record(release):
    build.report = lambda run: None  # Pages may change, and drawing them would take most of the time.
    sys.path.append(str(Path.cwd()))
    for name, case in CASES[release].items():
        case.run(Path("runs", name))
        if case.is_queued:
            queue(case, Path("unfinished", name))
        elif case.is_left_unfinished:
            interrupt(case, Path("unfinished", name))
    with Path("edited.py").open("a") as file:
        file.write("# An edit.\n")
    command = command_line(main)
    answers = {name: program(Path("programs", name), command) for name, program in PROGRAMS[release].items()}
    recorded = {"programs": answers, "offered": offered(command), "source": build.__file__}
    Path("recorded.json").write_text(json.dumps(recorded))


if __name__ == "__main__":
    gc.set_threshold(50_000)  # numba compiles sooner with fewer collections
    record(sys.argv[1])
