"""`knapscape evolve`, `generate`, `worst`, `sweep`, `train` and `reproduce`."""

import argparse

from pipeline.cli.arguments import add_experiment_arguments, configs_from, describe_keys
from pipeline.config.idle import warn_of_slurm_keys

_EXAMPLES = {
    "evolve": "knapscape evolve method=paper meta.generations=50 seed=1 out=results/runs/first",
    "generate": "knapscape generate descriptor.path=results/runs/first search.min_gap=100",
    "worst": "knapscape worst mysolvers.greedy knapsack.items=8\n\n"
    "Here the numbers of items and cities are upper limits, and smaller by default. A knapsack's capacity\n"
    "evolves, solver.timeout is set, and the budget depends on the solver. See docs/worst.md.",
    "sweep": "knapscape sweep benchmark=test 'strategies=[LP,QP,FR,BO,RS,auto]' ea.budget=10000",
    "train": "knapscape train results/runs/my-sweep out=results/runs/my-trees",
    "reproduce": "knapscape reproduce preset=quick",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    command = parser.get_default("command")
    add_experiment_arguments(parser)
    parser.epilog = describe_keys(command, _EXAMPLES[command])


def run(args: argparse.Namespace) -> None:
    configs = configs_from(args.command, args)

    from pipeline.experiments.session import start

    warn_of_slurm_keys(args.words)
    for config in configs:
        finished = start(config)

        from pipeline.reports.text import describe

        print(describe(finished))
