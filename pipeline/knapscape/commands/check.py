"""`check`: the contract that every problem must keep, tried on one."""

import argparse
from typing import Any

from knapscape.errors import InputError, require


def check(problem: Any, *overrides: str, instances: int = 100, seed: int = 0, **keys: Any) -> list[str]:
    """Try every member of a problem on many instances, and return a line for each check that it has passed.

    It raises `InputError` with each check that fails and an instance that shows it, so a test can call it.

    Args:
        problem: A problem, its class, or its dotted name.
        overrides, keys: The keys of `worst` that set sizes, such as `fields={"machines": 3}`.
        instances: How many to try.
        seed: Decides which.

    Example:
        def test_my_problem():
            knapscape.check(Makespan)
    """
    from knapscape.commands.worst.keys import worst_words
    from knapscape.config.compose import configure
    from knapscape.problems.checked import find_problem
    from knapscape.problems.checks.contract import Contract

    require(5 <= instances <= 100_000, f"check takes 5 to 100,000 instances, not {instances}")
    require(0 <= seed < 2**63, f"the seed must be 0 or more, not {seed}")
    # The sizes are those of `worst`, on which an optimum is quick.
    words, objects = worst_words("optimum", keys | {"problem": problem})
    checked = find_problem(configure("worst", [*overrides, *words], objects=objects))
    passed, failed = [], []
    for title, run in Contract(checked, instances, seed).checks().items():
        try:
            run()
            passed.append(title)
        except InputError as error:
            failed.append(f"\n- {title}: {error}")
    require(
        not failed,
        f"{checked.name} fails {len(failed)} of {len(passed) + len(failed)} checks:{''.join(failed)}",
    )
    return passed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("problem", metavar="PROBLEM", help="its dotted name")
    parser.add_argument("overrides", metavar="key=value", nargs="*", help="sizes, such as fields.machines=3")
    parser.add_argument(
        "--instances", type=int, default=100, metavar="N", help="how many to try (default: 100)"
    )
    parser.add_argument("--seed", type=int, default=0, help="decides which (default: 0)")
    parser.epilog = "example:\n  knapscape check makespan.Makespan"


def main(args: argparse.Namespace) -> None:
    for title in check(args.problem, *args.overrides, instances=args.instances, seed=args.seed):
        print(f"ok: {title}")
