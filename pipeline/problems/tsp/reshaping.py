"""Changes to the cities, mostly after Bossek et al. (2019). They know no feature and no target."""

import math

import numpy as np
from numpy.typing import NDArray

from pipeline.kernels.jit import helper, kernel, routine
from pipeline.kernels.rng import Stream, random_below, random_unit
from pipeline.kernels.vectors import bits_of, lane_numbers, load
from pipeline.problems.domain import Integers

Genes = NDArray[np.int32]

CITIES, SIDE = range(1, 3)
"""Places in the domain's settings."""
_EXPLODE, _IMPLODE, _CLUSTER, _ROTATE, _PROJECT, _SNAP, _SCATTER, _BORROW, _RENUMBER, _STRETCH = range(10)
_LANES = 16


@kernel
def reshape(genome: Genes, mate: Genes, settings: Integers, stream: Stream) -> None:
    """`Domain.reshape`: one of ten changes. Most move the cities of a disc, or a random share of them."""
    cities, side, kind = settings[CITIES], settings[SIDE], random_below(stream, 10)
    x, y = genome[:cities], genome[cities : 2 * cities]
    if kind == _RENUMBER:
        _renumber(x, y, stream)
    elif kind == _STRETCH:
        _stretch(x, side, stream)
        _stretch(y, side, stream)
    else:
        _displace(kind, x, y, mate, side, stream)
    _separate(x, y, side, stream)


@kernel
def move(genome: Genes, settings: Integers, stream: Stream) -> None:
    """`Domain.move`: `reshape`, with the instance as its own mate."""
    reshape(genome, genome, settings, stream)


@routine
def _displace(kind: int, x: Genes, y: Genes, mate: Genes, side: int, stream: Stream) -> None:
    anchor, strength, share = random_below(stream, len(x)), random_unit(stream), random_unit(stream) ** 2
    radius, (cos, sin) = side * (0.05 + 0.95 * share), _direction(stream)
    centre_x, centre_y = x[anchor] + 0.3 * radius * sin, y[anchor] - 0.3 * radius * cos
    step = 1 + 0.3 * radius * strength
    for city in range(len(x)):
        across, up = x[city] - centre_x, y[city] - centre_y
        distance = math.sqrt(across * across + up * up)
        if city != anchor and (
            random_unit(stream) > share if kind in (_CLUSTER, _SCATTER, _BORROW) else distance > radius
        ):
            continue
        if kind == _EXPLODE:  # towards the rim
            factor = (radius - strength * strength * (radius - distance)) / max(distance, 1e-9)
            across, up = across * factor, up * factor
        elif kind == _IMPLODE:
            across, up = across * strength, up * strength
        elif kind == _CLUSTER:
            across, up = step * _noise(stream), step * _noise(stream)
        elif kind == _ROTATE:
            across, up = across * cos - up * sin, across * sin + up * cos
        elif kind == _PROJECT:  # towards a line through the centre
            aside = (1 - strength * strength) * (up * cos - across * sin)
            across, up = across + aside * sin, up - aside * cos
        elif kind == _SNAP:
            across, up = step * math.floor(across / step + 0.5), step * math.floor(up / step + 0.5)
        elif kind == _SCATTER:
            across, up = (
                across + side * strength * strength * _noise(stream),
                up + side * strength * strength * _noise(stream),
            )
        else:
            across, up = mate[city] - centre_x, mate[len(x) + city] - centre_y
        x[city], y[city] = _inside(centre_x + across, side), _inside(centre_y + up, side)


@routine
def _separate(x: Genes, y: Genes, side: int, stream: Stream) -> None:
    """Nudge cities that share a point apart, if there is room. Many heuristics divide by a distance."""
    for city in range(1, len(x)):
        for reach in range(1, 13):
            shared = 0
            for start in range(0, city, _LANES):
                same = (load(x, (start,), _LANES) == x[city]) & (load(y, (start,), _LANES) == y[city])
                shared |= bits_of(same & (lane_numbers(np.int32, _LANES) < city - start))
            if not shared:
                break
            x[city] = _inside(x[city] + 2 * reach * _noise(stream), side)
            y[city] = _inside(y[city] + 2 * reach * _noise(stream), side)


@routine
def _renumber(x: Genes, y: Genes, stream: Stream) -> None:
    """Change the order of the cities, which is where two of the heuristics start."""
    kind = random_below(stream, 3)
    if kind == 0:  # another city comes first
        _swap(x, y, 0, 1 + random_below(stream, len(x) - 1))
    elif kind == 1:
        for _ in range(1 + int(len(x) * random_unit(stream) ** 3)):
            _swap(x, y, random_below(stream, len(x)), random_below(stream, len(x)))
    else:  # along a stretch, each city is followed by the nearest of the later ones, or by the furthest
        sign, start = 1.0 if random_below(stream, 4) else -1.0, random_below(stream, len(x) - 2)
        for place in range(
            start * random_below(stream, 2), min(start + random_below(stream, len(x)) + 1, len(x) - 2)
        ):
            best, least = place + 1, np.inf
            for city in range(place + 1, len(x)):
                distance = sign * (float(x[city] - x[place]) ** 2 + float(y[city] - y[place]) ** 2)
                best, least = (city, distance) if distance < least else (best, least)
            _swap(x, y, place + 1, best)


@routine
def _stretch(values: Genes, side: int, stream: Stream) -> None:
    """Bend one axis, and spread it over the whole side, or now and then over a part."""
    low = high = values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
    bend, width = 2 * random_unit(stream) - 1, side * min(1.0, 0.1 + 3 * random_unit(stream))
    for city in range(len(values)):
        place = (values[city] - low) / max(high - low, 1)
        values[city] = _inside(width * (place + bend * place * (1 - place)), side)


@helper
def _swap(x: Genes, y: Genes, one: int, other: int) -> None:
    x[one], x[other], y[one], y[other] = x[other], x[one], y[other], y[one]


@helper
def _noise(stream: Stream) -> float:
    """From -1 to 1, and most often near 0."""
    return random_unit(stream) - random_unit(stream)


@helper
def _direction(stream: Stream) -> tuple[float, float]:
    """The cosine and sine of a random angle, by arithmetic that every machine rounds alike."""
    across, up = _noise(stream), _noise(stream) + 1e-18
    length = math.sqrt(across * across + up * up)
    return across / length, up / length


@helper
def _inside(value: float, side: int) -> int:
    """The nearest whole coordinate. One beyond an edge is mirrored there, so that few land on the edges."""
    return min(max(int(side - abs(side - abs(value)) + 0.5), 0), side)
