"""`knapscape resume`."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="RUN", help="the folder of an unfinished run")
    parser.add_argument("overrides", metavar="key=value", nargs="*", help="ray, tracking and slurm keys only")
    parser.epilog = "example:\n  knapscape resume results/runs/first ray.cpus=4"


def main(args: argparse.Namespace) -> None:
    from knapscape.commands.common.session import resume

    finished = resume(args.folder, *args.overrides)

    from knapscape.commands.common.text import describe

    print(describe(finished))
