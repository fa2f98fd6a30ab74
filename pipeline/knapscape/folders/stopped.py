"""What to tell of a run that has stopped short: why, and how to go on."""

import re
import shlex
import textwrap

from knapscape.credentials import without_credentials
from knapscape.errors import InputError, RunError
from knapscape.folders.folder import Run
from knapscape.folders.record import OBJECTS

_LONGEST_ERROR = 1000


def error_line(error: BaseException) -> str:
    """As the summary of a failed run keeps it."""
    kind = "" if isinstance(error, InputError | RunError) else f"{type(error).__name__}: "
    return textwrap.shorten(without_credentials(f"{kind}{error}"), _LONGEST_ERROR, placeholder=" …")


def about_stop(run: Run) -> str:
    """The sentences for a list of runs. There are none unless it was interrupted or has failed."""
    summary = run.summary
    if summary["status"] == "interrupted":
        return f"It was interrupted, and its finished tasks are saved. To continue it: {resume_line(run)}"
    if summary["status"] != "failed":
        return ""
    error = summary.get("error") or ""
    if re.search("knapscape[ .]resume", error):  # it has advice of its own
        return f"It failed: {error}"
    cause = error and f"It failed: {error.rstrip('.')}. "
    return f"{cause}If the cause is gone, and its code and inputs are as they were: {resume_line(run)}"


def resume_line(run: Run, *overrides: str) -> str:
    """What to type to resume `run`: a command, or Python if its objects must be handed in again."""
    if (run.path / OBJECTS).is_file() or not run.config.get("objects"):
        return shlex.join(["knapscape", "resume", str(run.path), *overrides])
    return python_call(run, "knapscape.resume", *overrides)


def python_call(run: Run, function: str, *overrides: str) -> str:
    """A call of `function` on `run`, with a place for each kind of object that it was made with."""
    from knapscape.usercode.objects import placeholders

    arguments = [*map(repr, (str(run.path), *overrides)), placeholders(run.config["objects"])]
    return f"{function}({', '.join(arguments)})"
