import numpy as np
import pytest
from scipy.spatial.distance import cdist

from knapscape.commands.export.spread import spread


def plain_spread(features, groups, count):
    scaled = (features - features.min(axis=0)) / np.ptp(features, axis=0)
    left = {group: set(np.flatnonzero(groups == group)) for group in np.unique(groups)}
    chosen = []
    while True:
        for members in filter(None, left.values()):
            distance = cdist(scaled, scaled[chosen] if chosen else [scaled.mean(axis=0)]).min(axis=1)
            chosen.append(max(members, key=distance.__getitem__))
            members.remove(chosen[-1])
            if len(chosen) == count:
                return chosen


@pytest.mark.parametrize("dimensions", [2, 8])
def test_blocks_change_nothing_of_plain_farthest_point_sampling(dimensions):
    generator = np.random.default_rng(dimensions)
    features = generator.normal(size=(1500, dimensions)) * 10.0 ** np.arange(dimensions)
    groups = generator.choice(3, 1500, p=[0.7, 0.29, 0.01])
    assert spread(features, groups, 150).tolist() == plain_spread(features, groups, 150)


def test_groups_get_equal_shares_as_far_as_they_reach():
    groups = np.repeat([0, 1, 2], [500, 3, 100])
    chosen = spread(np.random.default_rng(0).random((603, 3)), groups, 23)
    assert np.bincount(groups[chosen]).tolist() == [10, 3, 10]


def test_copies_come_last_and_no_row_comes_twice():
    features = np.column_stack([np.repeat(np.arange(5.0), 60), np.ones(300)])
    chosen = spread(features, np.zeros(300, int), 300)
    assert sorted(features[chosen[:5], 0]) == [0, 1, 2, 3, 4]
    assert sorted(chosen) == list(range(300))
