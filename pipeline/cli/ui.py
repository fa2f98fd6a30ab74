"""`knapscape ui`."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        metavar="PATH",
        nargs="*",
        help="a run, or a folder of runs, to import besides results/runs; "
        "or tracking.uri=URI, or tracking.experiment=NAME",
    )
    parser.add_argument("--port", type=int, help="the port on 127.0.0.1 (default: the first free from 5000)")
    parser.epilog = "example:\n  knapscape ui ~/from-the-cluster --port 5050"


def run(args: argparse.Namespace) -> None:
    from pipeline.experiments.ui import ui

    paths, keys = [], {}
    for word in args.words:
        key, equals, value = word.partition("=")
        if equals and key in ("tracking.uri", "tracking.experiment"):
            keys[key.removeprefix("tracking.")] = value
        else:
            paths.append(word)
    with ui(*paths, port=args.port, **keys) as view:
        print(view.link, flush=True)
        view.wait()
