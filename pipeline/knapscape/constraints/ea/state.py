"""The memory of one run of the EA. A solution is a bit for each item, held in *words* of 64.

All that has a fixed size is one record, so that the hot loops reach it through a single register. A member
keeps its *slot* for life, and `order` lists the slots from the best member to the worst, then the free one.
Slots and positions are stored unsigned, which spares numba's test for negative indices.
"""

from typing import Any, NamedTuple

import numpy as np

from knapscape.constraints.parameters import MAX_POPULATION, TECHNIQUE_NAMES

LP, QP, FR, BO, AUTO = range(len(TECHNIQUE_NAMES))
SLOTS = MAX_POPULATION + 1
MOST_FLIPS = 20
"""More flips than this in one child have a probability below 2⁻⁶⁴."""

LANES = 4
PROFIT, WEIGHT, FINGERPRINT, BITS = range(LANES)
"""The *sums* of some items fill the first three lanes of a vector.

A fingerprint adds up a random word for each packed item. Solutions count as equal if their fingerprints are,
which for two different ones has a probability of 2⁻⁶⁴.
"""

COLUMNS = 8
"""Several constraints are handled so many at a time."""

Run = Any
"""A record of the type `RUN`."""

RUN = np.dtype(
    [
        ("random", np.int64),
        ("size", np.uint32),
        ("items", np.uint32),
        ("capacity", np.int64),
        ("crossover", np.bool_),
        ("flip_thresholds", np.int64, MOST_FLIPS + 1),
        ("flips", np.uint32, MOST_FLIPS),
        ("best_profit", np.int64),
        ("best_violation", np.int64),
        ("accepted", np.uint32),
        # The members, by slot. `birth` is a member's place in the sample.
        ("order", np.uint8, SLOTS),
        ("profit", np.int64, SLOTS),
        ("sums", np.int64, (SLOTS, LANES)),
        ("violation", np.int64, SLOTS),
        ("birth", np.uint32, SLOTS),
        ("fingerprints", np.int64, SLOTS),  # 0 where there is no member
        # The coefficients of `population.fitness`
        ("reward", np.int64),
        ("linear", np.int64),
        ("quadratic", np.int64),
        # loads.py
        ("cost", np.float64, SLOTS),
        # adaptive.py
        ("adaptive", np.bool_),
        ("penalty", np.float64),
        ("feasible_children", np.int64),
        ("window", np.int64),
        ("window_end", np.int64),
        ("polishing", np.bool_),
        ("idle_windows", np.int64),
        ("known_profit", np.int64),
        ("profit_steps", np.float64),
        ("violation_steps", np.float64),
        # multipliers.py
        ("profit_changes", np.int64),
        # steps.py
        ("placed", np.uint8, SLOTS),
        ("unplaced", np.uint8, SLOTS),
        # fronts.py
        ("front", np.uint8, SLOTS),
        ("crowding", np.float64, SLOTS),
        ("fronts", np.uint32),
        ("front_size", np.uint8, SLOTS),
        ("front_members", np.uint8, (SLOTS, SLOTS)),
        ("last_profit", np.int64, SLOTS + 4),
        ("last_violation", np.int64, SLOTS + 4),
        ("last_place", np.float64, SLOTS + 4),
        ("last_size", np.uint32),
        ("profit_range", np.float64),
        ("violation_range", np.float64),
        ("least_crowding", np.float64),
    ],
    align=True,
)


def words_for(items: int) -> int:
    """The words in a genome: enough that the word boundary nearest to any cut starts one."""
    return (items + 32) // 64 + 1


class Loads(NamedTuple):
    """What several constraints add to a run. A *load* is the weight that is packed under one constraint.

    All are float64, with a column for each constraint, and zeros up to a multiple of `COLUMNS`. Within the
    limits of an instance, every sum is exact.
    """

    changes: np.ndarray
    """[2 × items + 1, columns]: as `Arrays.changes`."""
    capacities: np.ndarray
    """[columns]."""
    words: np.ndarray
    """[slots, words_for(items), columns]: the loads of all that is packed before a word."""
    excess: np.ndarray
    """[slots, columns]: load − capacity."""
    penalties: np.ndarray
    """[columns]: what a unit of violation costs."""
    learned: np.ndarray
    """[rows, columns]: the memory of `auto`. See multipliers.py."""


class Arrays(NamedTuple):
    """The part of a run whose size depends on the instance or on the budget. The arrays are int64."""

    changes: np.ndarray
    """[2 × items + 1, LANES]: row 2i has the sums of packing item i, 2i + 1 of unpacking, the last zeros."""
    words: np.ndarray
    """[slots, words_for(items), LANES]: the sums of all that is packed before a word, and its 64 items."""
    best: np.ndarray
    """[words_for(items)]: the bits of the best solution so far."""
    sample: np.ndarray
    """[budget, 2]: the profit and violation of the first population and of every accepted child."""
    loads: Any
    """`Loads`, or None on the fast path for one constraint. numba compiles each case without the other."""
