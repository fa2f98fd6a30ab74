"""Single random numbers. A generator's own `integers` takes ten times as long."""

from numpy.random import Generator


def below(bound: int, rng: Generator) -> int:
    """A whole number from 0 to `bound` - 1."""
    return int(rng.random() * bound)


def between(low: int, high: int, rng: Generator) -> int:
    """A whole number from `low` to `high`."""
    return low + int(rng.random() * (high - low + 1))


def step(reach: float, rng: Generator) -> int:
    """A step up or down, of 1 to `reach`. Each order of magnitude is as likely."""
    size = int((reach + 1) ** rng.random())
    return size if rng.random() < 0.5 else -size


def often_most(least: int, most: int, rng: Generator) -> int:
    """`most`, or half the time any whole number from `least` on."""
    return most if rng.random() < 0.5 else between(least, most, rng)
