"""`knapscape replay`."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run folder with a failures.parquet")
    parser.add_argument(
        "row", metavar="ROW", type=int, nargs="?", default=0, help="its row, from 0 (default: 0)"
    )
    parser.add_argument(
        "--timeout", type=float, metavar="SECONDS", help="in place of the run's solver.timeout"
    )
    parser.epilog = "example:\n  knapscape replay results/runs/first 3"


def run(args: argparse.Namespace) -> None:
    from pipeline.experiments.replay import replay

    print(f"The call now succeeds, with the score {replay(args.run, args.row, timeout=args.timeout):.15g}.")
