"""The command line of any experiment."""

import argparse

from knapscape.commands.common.arguments import add_experiment_arguments, configs_from, describe_keys
from knapscape.commands.table import command_named
from knapscape.config.idle import warn_of_slurm_keys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    command = parser.get_default("command")
    add_experiment_arguments(parser, reads_files="files" in command_named(command).keys)
    parser.epilog = describe_keys(command)


def main(args: argparse.Namespace) -> None:
    configs = configs_from(args.command, args)

    from knapscape.commands.common.session import start

    warn_of_slurm_keys(args.words)
    for config in configs:
        finished = start(config)

        from knapscape.commands.common.text import describe

        print(describe(finished))
