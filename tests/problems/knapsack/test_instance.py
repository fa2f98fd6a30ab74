import pandas as pd
import pytest

from knapscape.errors import InputError
from knapscape.problems.knapsack.formats.reader import _stored
from knapscape.problems.knapsack.instance import Instance, InstanceSet

SMALL = Instance("small", [3, 4], [1, 2], 2)
TENTHS = Instance("tenths", [15, 20, 5], [10, 11, 12], 25, decimals=1)


def test_a_set_gives_back_its_instances():
    instances = InstanceSet.of([SMALL, TENTHS], pd.DataFrame({"target": ["Def", "MaP"]}))
    assert list(instances) == [SMALL, TENTHS]
    assert instances[-1] == TENTHS != SMALL
    assert list(instances[1:]) == [TENTHS]
    chosen = instances.take([1, 0, 1])
    assert list(chosen) == [TENTHS, SMALL, TENTHS]
    assert chosen.table["target"].tolist() == ["MaP", "Def", "MaP"]


def test_joined_sets_keep_each_row_with_its_instance():
    labelled = InstanceSet.of([TENTHS], pd.DataFrame({"target": ["MaP"]}))
    joined = InstanceSet.join([InstanceSet.of([SMALL]), labelled])
    assert list(joined) == [SMALL, TENTHS]
    assert joined.table["target"].fillna("none").tolist() == ["none", "MaP"]


def test_identity_is_of_items_and_capacity_not_of_names():
    others = [
        Instance("small", [4, 3], [2, 1], 2),
        Instance("small", [1, 2], [3, 4], 2),
        Instance("small", [3, 4], [1, 2], 3),
        Instance("small", [3, 4], [1, 2], 2, decimals=1),
    ]
    identities = _stored(
        InstanceSet.of([Instance("renamed", [3, 4], [1, 2], 2), SMALL, *others])
    ).identities()
    assert identities[0] == identities[1]
    assert len(set(identities)) == 5


def test_real_values_are_integers_where_they_can_be():
    assert [repr(TENTHS.real(value)) for value in (20, 15)] == ["2", "1.5"]


def test_decimal_values_must_be_scaled_by_the_caller():
    with pytest.raises(InputError, match="must be integers"):
        Instance("floats", [1.5], [1], 1)
