"""The `knapscape` command: finds the subcommand, and turns its errors into exit statuses."""

import argparse
import errno
import gc
import importlib
import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from knapscape.commands.table import all_commands, command_named
from knapscape.credentials import without_credentials
from knapscape.errors import InputError, RunError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(without_credentials(message))  # it quotes the arguments


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return ("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return 0 for success, 2 for bad input and 1 for anything else."""
    gc.set_threshold(50_000)  # at the default, the collector walks the libraries' objects for a second a run
    words = list(sys.argv[1:] if argv is None else argv)
    command = _overview().parse_args(words[:1]).command
    module = importlib.import_module(command_named(command).cli)
    parser = _Parser(
        prog=f"knapscape {command}",
        description=command_named(command).job,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(command=command)
    module.add_arguments(parser)
    arguments = parser.parse_intermixed_args(words[1:])

    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    log = logging.getLogger("knapscape")
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)
    try:
        module.main(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, RunError, OSError, KeyboardInterrupt) as error:
        print(f"knapscape {command}: {str(error) or 'interrupted'}", file=sys.stderr)
        is_too_long = isinstance(error, OSError) and error.errno == errno.ENAMETOOLONG
        return 2 if isinstance(error, InputError) or is_too_long else 1
    finally:
        if argv is None:
            gc.freeze()  # the process is about to end, and its last collections would take a second
    return 0


def _overview() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="knapscape",
        usage="knapscape COMMAND [PATH ...] [key=value ...]",
        description="commands:\n"
        + "\n".join(f"  {name:<11}{command.job}" for name, command in all_commands().items()),
        epilog="example:\n  knapscape evolve preset=quick\n\nEach command's --help shows its keys.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=all_commands(), metavar="COMMAND", help=argparse.SUPPRESS)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"knapscape {version('knapscape')}")
        parser.exit()
