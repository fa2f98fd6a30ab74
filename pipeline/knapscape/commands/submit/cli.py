"""`knapscape submit`."""

import argparse
import sys

from knapscape.commands.common.arguments import add_experiment_arguments, configs_from, split_words
from knapscape.commands.table import cluster_commands
from knapscape.config.catalogue import keys_of
from knapscape.errors import require


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "experiment",
        choices=[*cluster_commands(), "resume"],
        metavar="COMMAND",
        help="compare, evolve, generate, worst SOLVER, sweep or reproduce; or resume RUN",
    )
    add_experiment_arguments(parser, reads_files=True)
    parser.add_argument("--dry-run", action="store_true", help="print the job script, and create nothing")
    # How slurm/job.sbatch comes back here on the job's first node.
    parser.add_argument("--inside-job", action="store_true", help=argparse.SUPPRESS)
    keys = [key for key in keys_of("evolve") if key.name.startswith("slurm.")]
    parser.epilog = "\n".join(
        [
            "keys, besides those of COMMAND:",
            *(f"  {f'{key.name}={key.default}':<36} {key.comment}" for key in keys),
            "\nexample:",
            "  knapscape submit evolve preset=paper slurm.nodes=4 slurm.time=2:00:00",
        ]
    )


def main(args: argparse.Namespace) -> None:
    from knapscape.commands.submit import run as submit

    require(
        not (args.inside_job and (args.multirun or args.dry_run)),
        "--multirun and --dry-run are options of knapscape submit, not of the job script",
    )
    if args.experiment == "resume":
        paths, overrides = split_words(args.words)
        require(len(paths) == 1 and not args.multirun, "name the folder of one run: resume RUN")
        unused = args.like or args.config_dir or args.config_name or args.columns or args.capacity
        require(
            not unused, "a resumed run keeps its settings: leave out --config-dir, --columns and the like"
        )
        if args.inside_job:
            sys.exit(submit.resume_in_job(*paths, *overrides))
        job = submit.resubmit(*paths, *overrides, dry_run=args.dry_run)
    else:
        configs = configs_from(args.experiment, args)
        if args.inside_job:
            sys.exit(submit.start_in_job(configs[0]))
        job = submit.queue(configs, dry_run=args.dry_run)
    if args.dry_run:
        print(job.script, end="")
        return
    print(f"Submitted job {job.id}")
    for queued, log in zip(job.runs, job.logs, strict=True):
        print(f"Run: {queued.path}\nLog: {log}")
