"""Write a run's instances and results for other tools."""

import argparse

from pipeline.reports.exports import FILE_FORMATS, FORMATS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="RUN", help="a finished run of generate, evolve, worst or sweep")
    parser.add_argument("dest", metavar="DEST", help="a new or empty folder; for csv also a new FILE.csv")
    parser.add_argument(
        "--format",
        required=True,
        choices=FORMATS,
        help="".join(
            f"{', '.join(own)}: the files of {problem} instances; " for problem, own in FILE_FORMATS.items()
        )
        + "csv: a wide table; isa: Instance Space Analysis; aslib: an algorithm selection scenario; "
        "ioh: IOHprofiler logs of a sweep",
    )
    parser.add_argument(
        "--keep", type=int, metavar="N", help="only N instances, balanced over targets and spread far apart"
    )


def run(args: argparse.Namespace) -> None:
    from pipeline.reports.exports.export import export

    print(export(args.source, args.dest, args.format, args.keep))
