import pytest

from knapscape import InputError, Instance, read_instances
from knapscape.problems.knapsack.formats.reader import KnapsackReader

SMALL = Instance("small", [3, 4], [1, 2], 2)
TENTHS = Instance("tenths", [15, 20, 5], [10, 11, 12], 25, decimals=1)
HEADER = "name,target,capacity,p_0,p_1,p_2,w_0,w_1,w_2\n"
TENTHS_ROW = "tenths,MaP,2.5,1.5,2,0.5,1,1.1,1.2\n"


def test_a_set_gives_back_its_instances(tmp_path):
    (tmp_path / "both.csv").write_text(f"{HEADER}small,Def,2,3,4,,1,2,\n{TENTHS_ROW}")
    instances = read_instances(tmp_path)
    assert list(instances) == [SMALL, TENTHS]
    assert instances[-1] == TENTHS != SMALL
    assert list(instances[1:]) == [TENTHS]
    chosen = instances[::-1]
    assert list(chosen) == [TENTHS, SMALL]
    assert chosen.table.to_dict("list") == {"target": ["MaP", "Def"]}


def test_joined_sets_keep_each_row_with_its_instance(tmp_path):
    (tmp_path / "small.kp").write_text("2 2\n3 1\n4 2\n")
    (tmp_path / "tenths.csv").write_text(HEADER + TENTHS_ROW)
    joined = read_instances(tmp_path)
    assert list(joined) == [SMALL, TENTHS]
    assert joined.table["target"].fillna("none").tolist() == ["none", "MaP"]


def test_identity_is_of_items_and_capacity_not_of_names(tmp_path):
    others = ["2,4,3,2,1", "2,1,2,3,4", "3,3,4,1,2", "0.2,0.3,0.4,0.1,0.2"]
    rows = ["renamed,2,3,4,1,2", "small,2,3,4,1,2", *(f"small,{values}" for values in others)]
    (tmp_path / "all.csv").write_text("\n".join(["name,capacity,p_0,p_1,w_0,w_1", *rows]))
    identities = KnapsackReader().read([tmp_path])[0].identities()
    assert identities[0] == identities[1]
    assert len(set(identities)) == 5


def test_real_values_are_integers_where_they_can_be():
    assert [repr(TENTHS.real(value)) for value in (20, 15)] == ["2", "1.5"]


def test_decimal_values_must_be_scaled_by_the_caller():
    with pytest.raises(InputError, match="must be integers"):
        Instance("floats", [1.5], [1], 1)


def test_an_instance_may_have_several_constraints():
    assert Instance("two", [3, 4], [[1, 0], [2, 2]], [1, 3]).constraints == 2
    with pytest.raises(InputError, match="a row for each capacity"):
        Instance("two", [3, 4], [[1, 0], [2, 2]], 1)
