"""`knapscape ui`."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        metavar="PATH",
        nargs="*",
        help="a run, or a folder of runs, to import besides results/runs; or tracking.uri=URI",
    )
    parser.add_argument("--port", type=int, help="the port on 127.0.0.1 (default: the first free from 5000)")
    parser.epilog = "example:\n  knapscape ui ~/from-the-cluster --port 5050"


def run(args: argparse.Namespace) -> None:
    from pipeline.experiments.ui import ui

    key = "tracking.uri="
    uris = [word.removeprefix(key) for word in args.words if word.startswith(key)]
    paths = [word for word in args.words if not word.startswith(key)]
    with ui(*paths, port=args.port, uri=uris[-1] if uris else None) as view:
        print(view.link, flush=True)
        view.wait()
