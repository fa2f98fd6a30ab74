"""Write a run's instances and results for other tools."""

import argparse

from knapscape.problems import registry


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="RUN", help="a finished run of compare, stress, generate, evolve, worst or sweep"
    )
    parser.add_argument(
        "dest", metavar="DEST", help="a new or empty folder; for csv and json also a new file"
    )
    parser.add_argument(
        "--format",
        required=True,
        help="".join(
            f"{', '.join(registry.glossary(name).formats)}: the files of {name} instances; "
            for name in registry.BUILT_IN
        )
        + "own: those that your problem's write() makes; json: the instances of any problem; "
        "csv: a wide table; isa: Instance Space Analysis; aslib: an algorithm selection scenario; "
        "ioh: IOHprofiler logs of a sweep",
    )
    parser.add_argument(
        "--keep",
        type=int,
        metavar="N",
        help="only N instances: balanced over targets and far apart, or the worst of each family of worst",
    )
    parser.add_argument(
        "--solve",
        type=float,
        metavar="SECONDS",
        help="how long to seek optima for the manifest (default: 10 for up to 100 instances, else 1)",
    )


def main(args: argparse.Namespace) -> None:
    from knapscape.commands.export.run import export

    print(export(args.source, args.dest, args.format, args.keep, solve=args.solve))
