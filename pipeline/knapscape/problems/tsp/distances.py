"""Distances other than rounded ones in the plane. An instance that has them holds their matrix."""

import math

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Floats
from knapscape.problems.given import decimal_places
from knapscape.problems.tsp.settings import MAX_COORDINATE, MAX_DISTANCE

Matrix = NDArray[np.int32]

AXES = {
    **dict.fromkeys(("EUC_2D", "CEIL_2D", "MAN_2D", "MAX_2D", "ATT", "GEO"), 2),
    **dict.fromkeys(("EUC_3D", "MAN_3D", "MAX_3D"), 3),
}
"""TSPLIB's types of distance that follow from coordinates, and how many of those a city has."""
NARROW = 100
"""Cities with decimals that span less than this would lose too much by the rounding of their distances."""

_EARTH_METRES = 6_371_008.8  # the mean radius
_TSPLIB_EARTH_KM, _TSPLIB_PI = 6378.388, 3.141592


def tsplib_distances(kind: str, cities: Floats) -> Floats:
    """Whole distances of one of the types in `AXES`, for cities[cities, axes]."""
    from scipy.spatial.distance import cdist

    if kind == "GEO":  # its coordinates are DEGREES.MINUTES, and its definition rounds π
        degrees = np.trunc(cities)
        latitudes, longitudes = (_TSPLIB_PI * (degrees + 5 * (cities - degrees) / 3) / 180).T
        across = np.cos(np.subtract.outer(longitudes, longitudes))
        apart, together = (np.cos(join.outer(latitudes, latitudes)) for join in (np.subtract, np.add))
        cosines = 0.5 * ((1 + across) * apart - (1 - across) * together)
        return np.floor(_TSPLIB_EARTH_KM * np.arccos(cosines.clip(-1, 1)) + 1)
    if kind == "ATT":
        return np.ceil(np.sqrt(cdist(cities, cities, "sqeuclidean") / 10))
    if kind == "CEIL_2D":
        return np.ceil(cdist(cities, cities))
    metric = {"EUC": "euclidean", "MAN": "cityblock", "MAX": "chebyshev"}[kind[:3]]
    return np.floor(cdist(cities, cities, metric) + 0.5)


def great_circle_metres(latitudes: Floats, longitudes: Floats) -> Floats:
    """Whole distances on a sphere of the earth's size, for degrees with decimals."""
    from sklearn.metrics.pairwise import haversine_distances

    return np.rint(_EARTH_METRES * haversine_distances(np.radians(np.column_stack([latitudes, longitudes]))))


def whole_matrix(distances: Floats) -> tuple[Matrix, int]:
    """The square `distances` times a power of ten that makes them whole, and that power.

    Decimals that `MAX_DISTANCE` has no room for are rounded. The diagonal plays no part, and one half may be
    NaN or 0. Raises `ValueError` unless they are symmetric.
    """
    distances = distances.astype(float)
    np.fill_diagonal(distances, 0)
    missing = np.isnan(distances) | (distances == 0)
    above = np.triu(np.ones_like(missing), 1)
    if missing[above].all() or missing[above.T].all():
        distances = np.fmax(distances, distances.T)
    for wrong, cause in (
        (np.isnan(distances), "is missing"),
        (distances < 0, "is negative"),
        (distances > MAX_DISTANCE, f"is above the limit of {MAX_DISTANCE:,}"),
        (abs(distances - distances.T) > 1e-9 * distances, "is not that of the way back, as it must be"),
    ):
        if wrong.any():
            row, column = divmod(int(wrong.argmax()), len(wrong))
            raise ValueError(f"the distance from city {row + 1} to city {column + 1} {cause}")
    room = min(int(math.log10(MAX_DISTANCE / (distances.max() or 1))), 15)
    scale = 10 ** min(int(decimal_places(distances[above], room).max()), room)
    return np.rint(np.fmax(distances, distances.T) * scale).astype(np.int32), scale


def whole_cities(cities: Floats) -> tuple[np.ndarray, int]:
    """cities[axes, cities] as integers if they are whole, and the power of ten by which they have grown.

    `NARROW` ones, such as those of the unit square, are spread over 100,000 units or more.
    """
    if not (cities % 1).any():
        return cities.astype(np.int64), 1
    width = float(np.ptp(cities, axis=1).max())
    if width >= NARROW:
        return cities, 1
    digits = min(math.log10(10**6 / (width or 1)), math.log10(MAX_COORDINATE / abs(cities).max()), 15)
    scale = 10 ** int(digits)
    if width * scale < NARROW:
        raise ValueError(f"these cities span only {width:.3g}, far from the origin: move them nearer to it")
    return np.rint(cities * scale).astype(np.int64), scale
