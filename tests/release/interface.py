"""Using the command line, and listing what it and the Python API offer."""

import inspect
import io
import re
import shlex
from contextlib import redirect_stdout

import knapscape


def command_line(main):
    """A function that gives a line to `main`, checks the exit status, and returns what was printed."""

    def command(line, status=0):
        with redirect_stdout(io.StringIO()) as printed:
            try:
                ended = main(shlex.split(line))
            except SystemExit as exit:
                ended = exit.code
        assert ended == status, line
        return printed.getvalue()

    return command


def offered(command):
    """The parameters of each public name, and the flags, options and keys of each command."""
    listing = command("--help").partition("commands:\n")[2].partition("\n\n")[0]
    commands = [line.split()[0] for line in listing.splitlines()]
    return {
        "names": {name: _parameters(name) for name in knapscape.__all__},
        "commands": {name: _words(command(f"{name} --help")) for name in commands},
    }


def _parameters(name):
    found = {"positional": [], "keywords": [], "defaults": {}}
    if name.endswith("Error"):
        return found
    for parameter in inspect.signature(getattr(knapscape, name)).parameters.values():
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            found["positional"].append(parameter.name)
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            found["keywords"].append(parameter.name)
        if parameter.kind == parameter.VAR_POSITIONAL:
            found["positional"].append("*")
        if parameter.kind == parameter.VAR_KEYWORD:
            found["keywords"].append("**")
        if parameter.default is not parameter.empty:
            found["defaults"][parameter.name] = repr(parameter.default)
    return found


def _words(help):
    words = re.findall(r"(?<![\w-])--?[a-z][\w-]*", help.partition("\n\n")[0])
    defaults = {}
    for key, value in re.findall(r"(?m)^  ([\w.]+)=(\S*)", help):
        options = value.split("|")
        words += [key] if len(options) == 1 else [f"{key}={option}" for option in options]
        defaults[key] = options[0]
    return {"words": words, "defaults": defaults}
