"""Files with several constraints: OR-Library's, and item tables as people type them."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest

import knapscape
from knapscape import InputError

NUMBERS = "4 2 0  10 7 5.5 3  4 3 0 1  1 5 2 2  7 6"
EXPECTED = [100, 70, 55, 30], [[40, 30, 0, 10], [10, 50, 20, 20]], [70, 60], 1
ROWS = "10,4,1\n7,3,5\n5.5,0,2\n3,1,2\n"
NAMED = "".join(f"{name},{row}\n" for name, row in zip(("a", "Cap", "c", "Limit"), ROWS.split(), strict=True))


def read(tmp_path, text, name="items.csv", **options):
    (tmp_path / name).write_text(text)
    return knapscape.read_instances(tmp_path / name, **options)


def values(one):
    return one.profits.tolist(), one.weights.tolist(), one.capacity.tolist(), one.decimals


@pytest.mark.parametrize(
    "text",
    [
        "1\n" + NUMBERS.replace("  ", "\n"),
        NUMBERS.replace("  ", "\n"),
        "1 " + NUMBERS,
        "4 2 0 10 7 5.5 3\n4 3 0 1\n1 5 2 2\n7 6\n",
        "\n".join(["1", *NUMBERS.split()]),
        "My problems\n\n 1\r\n\r\n" + NUMBERS.replace("  ", "\r\n\r\n").replace(" ", "\t"),
        "1\n" + NUMBERS.replace("  ", "\n").replace(" ", ";").replace(".", ","),
        "1\n4 2 0\n10 7\n5.5 3 4 3\n0 1 1 5 2 2 7\n6\n",
    ],
)
def test_orlib_with_line_breaks_anywhere(tmp_path, text):
    [one] = read(tmp_path, text, "mine.txt")
    assert (one.name, values(one)) == ("mine", EXPECTED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2\n{0}", "line 6: the file announces 2 instances, but ends after 1"),
        ("1\n{0}{0}", r"line 7: 17 number\(s\) are left over"),
        ("1\n4 2 0\n1 2 3 4\n1 2 3 4\n1 2 3\n5 5\n", "line 2: instance 1 .* take 14 numbers, but 13 follow"),
        ("2\n4 2 0\n1 2 3 4\n1 2 3 4\n1 2 3\n5 5\n{0}", "line 7: instance 2 .* line 2 too many or too few"),
        ("4 2 0\n1 2 3 4\n1 2 3 4\n1 2 3\n5 5\n", "line 1: instance 1 announces 4 items"),
        ("1\n4 2 0\n1 2 3 4\n1 2 -3 4\n1 2 3 4\n5 5\n", "line 4: the weight -3 is negative"),
        ("1\n4 2 0\n1 2 3 4\n1 2 x 4\n1 2 3 4\n5 5\n", "line 4: 'x' is not a number"),
        ("1\n999999999 999999999 0\n1 2 3 4\n", "line 2: instance 1 announces 999,999,999 items"),
        (
            "problem A.DAT\n2 4\n1 2 3 4\n5 5\n1 2 3 4\n1 2 3\n",
            "line 2: A announces 2 constraints and 4 items",
        ),
    ],
)
def test_orlib_mistakes_have_a_line(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"mine\.txt, {message}"):
        read(tmp_path, text.format(NUMBERS.replace("  ", "\n") + "\n"), "mine.txt")


@pytest.mark.parametrize(
    ("text", "capacity"),
    [
        (f"profit,weight_1,weight_2\n{ROWS}capacity,7,6\n", None),
        (f"Value,W1,W2\n{ROWS}", "7,6"),
        (f"profit,weight,weight2\n{ROWS}", [7, 6]),
        (f"profit,weight,volume\n{ROWS}Capacities,7,6\n", None),
        (f"profit,Weight (kg),Weight (m3)\n{ROWS}", "7 6"),
        (f"The van\nCapacity:,7,6\n\nprofit,Weight 1,Weight 2\n{ROWS}\n", None),
        (f"capacity_2,6\ncapacity_1,7\nprofit,w1,w2\n{ROWS}", None),
        (f"item,profit,weight,volume\n{NAMED}Total,25.5,8,10\nCapacity,,7,6\n", None),
        (f"item,profit,w1,w2\nlimit,,7,6\n{NAMED}", None),
        (f"profit,w1,w2\n{ROWS}capacity,7,6\n".replace(",", ";").replace(".", ","), None),
        (f"profit,w1,w2\n{ROWS}capacity,7,6\n".replace(",", " "), None),
        ("profit,w2,w1\n10,1,4\n7,5,3\n5.5,2,0\n3,2,1\ncapacity,6,7\n", None),
        ("profit,w2,w1\n10,1,4\n7,5,3\n5.5,2,0\n3,2,1\n", "7,6"),
        ("weight,volume,profit,item\n4,1,10,a\n3,5,7,b\n0,2,5.5,c\n1,2,3,d\n7,6,,capacity\n", None),
        (f"Weight limit,7\nBudget,6\nprofit,weight,cost\n{ROWS}", "7,6"),
        (f"Budget,6\nWeight limit,7\nprofit,weight,cost\n{ROWS}", "7,6"),
        ("profit,weight,year,volume\n10,4,9,1\n7,3,9,5\n5.5,0,9,2\n3,1,9,2\ncapacity,7,,6\n", None),
        (f"item,profit,weight,volume\n{NAMED}limit,,,6\nlimit,,7,\n", None),
        (f"item,profit,weight,volume\n{NAMED}capacity,-,7,6\n", None),
        ("profit,weight,volume,capacity_1,capacity_2\n" + ROWS.replace("\n", ",7,6\n"), None),
        ("c2,profit,w2,w1,Capacity 1\n6,10,1,4,7\n,7,5,3,\n6,5.5,2,0,\n,3,2,1,\n", None),
    ],
)
def test_item_tables(tmp_path, text, capacity):
    [one] = read(tmp_path, text, capacity=capacity)
    assert values(one) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"profit,w1,w2\n{ROWS}", "line 1: 0 capacities for 2 columns of weights"),
        (f"profit,w1,w2\n{ROWS}capacity,7,6,5\n", "line 1: 3 capacities for 2 columns"),
        ("profit,w1,w2\n1,2,3\n4,,6\ncapacity,7,6\n", "line 3: the weight is missing"),
        ("profit,w1,w2,c1,c2\n1,2,3,7,6\n4,5,6,7,8\n", "line 3: the capacity 8 differs"),
        (
            f"item,profit,weight,volume\n{NAMED}capacity,,,6\n",
            "line 6: .* under 'volume', and 'weight' has none",
        ),
        ("profit,w1,w2,age\n1,2,3,4\ncapacity,7,,6\n", "line 3: no capacity stands under 'w2'"),
        ("instance,profit,w1,w2\nx,1,2,3\ncapacity,,7,6\ny,1,2,3\ncapacity,,8,9\n", "line 3: .*`capacity_1`"),
        (f"Budget,6\nWeight limit,7\nprofit,w1,w2\n{ROWS}", "line 1: nothing says which.*--capacity"),
        ("profit,w1,w2,volume\n1,2,3,4\ncapacity,7,6\n", "line 1: the numbers in 'volume' may be"),
        ("capacity,8,6\nprofit,w1,w2,c1,c2\n1,2,3,7,6\n", "line 1: this differs from the capacities"),
        ("profit,w1,capacity\n1,2,7\n4,5,7\n", "line 1: .*call it `weight`"),
    ],
)
def test_table_mistakes_have_a_line(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"items\.csv, {message}"):
        read(tmp_path, text)


def test_the_reader_says_what_it_paired(tmp_path, caplog):
    caplog.set_level("INFO")
    read(tmp_path, "profit,w2,w1,volume\n1,2,3,4\n", capacity="7,6", columns="volume=ignore")
    assert "'w1' ≤ 7, 'w2' ≤ 6" in caplog.text
    with pytest.raises(InputError, match="states the capacity 6, and --capacity another"):
        read(tmp_path, f"profit,w1,w2\n{ROWS}capacity,7,6\n", capacity="7,5")
    with pytest.raises(InputError, match="without commas"):
        read(tmp_path, f"profit,w1,w2\n{ROWS}", capacity="1,000")


def test_a_lone_orlib_instance_with_lines_of_one_length(tmp_path):
    [one] = read(tmp_path, "3 3 0\n10 7 3\n1 2 3\n4 5 6\n7 8 9\n5 9 20\n", "mine.txt")
    assert values(one) == ([10, 7, 3], [[1, 2, 3], [4, 5, 6], [7, 8, 9]], [5, 9, 20], 0)


def test_several_instances_and_both_kinds_together(tmp_path):
    (tmp_path / "one.kp").write_text("2 5\n3 4\n2 2\n")
    read(tmp_path, "instance,profit,w1,w2,c1,c2\nx,1,2,3,7,6\ny,4,5,6,8,9\nx,7,8,9,,\n")
    x, y, one = knapscape.read_instances(tmp_path)
    assert (values(x), values(y)) == (([1, 7], [[2, 8], [3, 9]], [7, 6], 0), ([4], [[5], [6]], [8, 9], 0))
    assert one == knapscape.Instance("one", [3, 2], [4, 2], 5)
    assert knapscape.inspect(tmp_path).table["optimum"].tolist() == [1, 4, 3]
    with pytest.raises(InputError, match="only sweep, compare and inspect take several constraints"):
        knapscape.coverage(tmp_path)


def test_parquet_with_a_list_of_capacities(tmp_path):
    path = tmp_path / "mixed.parquet"
    columns = {"values": [[1, 2], [3]], "weights": [[[4, 0], [5, 6]], [[7]]], "capacity": [[8, 9], [0.5]]}
    pd.DataFrame(columns).to_parquet(path)
    two, one = knapscape.read_instances(path)
    assert values(two) == ([1, 2], [[4, 0], [5, 6]], [8, 9], 0)
    assert one == knapscape.Instance("mixed_1", [30], [70], 5, decimals=1)
    for last, message in ([[7, 7]], "1 lists of 1"), ([[7], [7]], "1 lists of 1"), ([[0]], "weight is zero"):
        pd.DataFrame(columns | {"weights": [columns["weights"][0], last]}).to_parquet(path)
        with pytest.raises(InputError, match=f"row 2: .*{message}"):
            knapscape.read_instances(path)


def test_inspect_against_brute_force(tmp_path):
    rng, every = np.random.default_rng(0), np.array(list(itertools.product((0, 1), repeat=10)))
    tables = [rng.integers(0, 40, (4, 10)) for _ in range(15)]
    texts = [f"10 3 0\n{' '.join(map(str, each.ravel()))}\n70 {5 * at} 100" for at, each in enumerate(tables)]
    instances = read(tmp_path, "\n".join(["15", *texts]), "many.txt")

    def last(profits, weights, capacity):
        return (np.arange(10) == 9) & (weights[:, 9] <= capacity).all()

    records = knapscape.inspect(tmp_path, portfolio=["Def", "MaP", "MiW", "MPW", "optimum", last]).records()
    for one, record in zip(instances, records, strict=True):
        best = (every @ one.profits)[(every @ one.weights.T <= one.capacity).all(axis=1)].max()
        assert (
            record["optimum"] == record["profit"]["optimum"] == one.profits[record["solution"]].sum() == best
        )
        assert best <= record["lp_bound"] + 1e-9
        for name, items in record["packed"].items():
            room = one.capacity - one.weights[:, items].sum(axis=1)
            assert (room >= 0).all() and one.profits[items].sum() == record["profit"][name]
            assert (
                name in ("last", "optimum") or not np.delete((room >= one.weights.T).all(axis=1), items).any()
            )


def test_published_bounds_and_optima(reference, cli):
    folder = reference / "multidimensional"
    index = pd.read_csv(folder / "index.csv")
    table = knapscape.inspect(*(folder / name for name in index["file"].unique()), optimum=False).table
    names = index["file"].str.removesuffix(".txt") + "_" + index["position"].astype(str)
    np.testing.assert_allclose(
        table.set_index("name").loc[names, "lp_bound"], index["lp_bound"], atol=1e-4, rtol=0
    )
    records = json.loads(cli("inspect", folder / "mknap1.txt", "--json").stdout)
    assert [record["optimum"] for record in records] == [3800, 8706.1, 4015, 6120, 12400, 10618, 16537]


@pytest.mark.parametrize("separator", " \t,;")
def test_mknap2_whole_and_one_instance_of_it(tmp_path, separator):
    one = "2 3\n7 8 9\n5 6\n1 2 4\n3 3 1\n".replace(" ", separator)
    ruler = "+" * 20
    text = f"The format, as in\n2 28 // knapsacks\n1 2\n{ruler}\n"
    text += "".join(
        f" problem {name}.DAT\n {ruler}\n\n{one}{best}\n{ruler}\n" for name, best in (("A1", 16), ("B2", 0))
    )
    (tmp_path / "mknap2.txt").write_text(text)
    (tmp_path / "one.txt").write_text(one)
    instances = knapscape.read_instances(tmp_path)
    assert instances.names == ["A1", "B2", "one"] and instances.table["best_known"].dropna().tolist() == [16]
    for instance in instances:
        assert instance.profits.tolist() == [7, 8, 9] and instance.capacity.tolist() == [5, 6]
        assert instance.weights.tolist() == [[1, 2, 4], [3, 3, 1]]
