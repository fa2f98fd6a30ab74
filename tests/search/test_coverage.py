from itertools import combinations

import numpy as np

from knapscape.analysis.coverage import Grid, pooled

RANGES = np.array([[860, 1000], [0.1, 12], [1, 230]], float)
GRID = Grid(RANGES, 20)


def test_bins_are_numpys_on_and_beside_every_edge():
    edges = np.linspace(*RANGES.T, 21)
    for row in np.concatenate([edges, np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf)]):
        expected = [np.histogram(value, 20, span)[0] > 0 for value, span in zip(row, RANGES, strict=True)]
        np.testing.assert_array_equal(GRID.filled(row[None]), expected)


def test_pair_cells_are_numpys():
    features = np.random.default_rng(0).normal(RANGES.mean(axis=1), np.ptp(RANGES, axis=1) / 2, (300, 3))
    histograms = [
        np.histogram2d(*features[:, pair].T, 20, RANGES[list(pair)])[0] for pair in combinations(range(3), 2)
    ]
    np.testing.assert_array_equal(GRID.pairs(features), np.array(histograms) > 0)


def test_only_the_published_count_takes_values_outside_the_ranges():
    outside = np.array([RANGES[:, 0] - 1, RANGES[:, 1] + 1])
    assert GRID.measure(outside, ["a", "b"]).counts() == {
        "bins": 0,
        "published_bins": 6,
        "solver_bins": 0,
        "pair_cells": 0,
    }


def test_pooling_footprints_equals_measuring_the_union():
    a, b, c, d = np.random.default_rng(1).uniform(*RANGES.T, (4, 9, 3))
    union = GRID.measure(np.concatenate([a, c, b, d]), [0] * 18 + [1] * 18).counts()
    assert pooled([GRID.footprint([a, b]), GRID.footprint([c, d])]).counts() == union
    assert union["solver_bins"] > union["bins"]
