"""Rebuild a run's report.html, figures and tables."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="the folder of a finished run")


def run(args: argparse.Namespace) -> None:
    from pipeline.experiments.report import report

    print(report(args.run))
