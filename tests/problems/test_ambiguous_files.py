"""Counts, second constraints and totals are used or refused, and the flag in each refusal settles it."""

import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import knapscape
from knapscape.problems.checked import problem_named
from knapscape.problems.files import read_files, reader_of

COUNTS = (
    *("pieces", "amount", "number", "units", "n", "Quantity", "QTY.", "count", "copies", "Demand (pcs)"),
    *("multiplicity", "frequency", "No. of pieces", "# pcs", "itemCount", "num"),
)


@pytest.fixture
def read(tmp_path):
    """Reads a text as a file of a problem, and gives its instances as plain values."""

    def read(problem, text, name="a.txt", **options):
        if text is not None:
            (tmp_path / name).write_text(text)
        if problem == "knapsack":
            instances = knapscape.read_instances(tmp_path / name, **options)
            found = [(one.profits, one.weights, one.capacity) for one in instances]
        else:
            files = read_files(reader_of(problem_named(problem, problem)), [tmp_path / name], **options)
            found = [one for file in files for one in file.instances]
        return [[np.asarray(value).tolist() for value in one] for one in found]

    return read


@pytest.mark.parametrize("title", COUNTS)
def test_a_count_gives_copies(read, title):
    assert read("binpacking", f"size,{title},capacity\n7,4,12\n5,1,12\n") == [[[7, 7, 7, 7, 5], 12]]
    assert read("binpacking", f"{title};Length\n2;7\n2;5\n1;3\n", capacity=12) == [[[7, 7, 5, 5, 3], 12]]
    assert read("knapsack", f"profit,weight,{title}\n9,7,3\n8,5,1\n", capacity=12) == [
        [[9, 9, 9, 8], [7, 7, 7, 5], 12]
    ]
    assert read("knapsack", f"profit,weight,volume,{title}\n9,7,1,3\n8,5,2,0\n", capacity="12,4") == [
        [[9, 9, 9], [[7, 7, 7], [1, 1, 1]], [12, 4]]
    ]


def test_counts_in_json_and_in_several_instances(read):
    records = [{"value": 9, "weight": 7}, {"value": 8, "weight": 5}]
    document = {"capacity": 12, "items": records, "counts": [1, 2]}
    assert read("knapsack", json.dumps(document)) == [[[9, 8, 8], [7, 5, 5], 12]]
    assert read("binpacking", '{"capacity": 9, "sizes": [7, 2], "demands": [1, 2]}') == [[[7, 2, 2], 9]]
    table = "instance,profit,weight,copies,capacity\na,1,2,0,5\nb,3,4,2,6\na,7,8,3,\n"
    assert read("knapsack", table) == [[[7, 7, 7], [8, 8, 8], 5], [[3, 3], [4, 4], 6]]


def test_cutting_stock(read, tmp_path):
    for text in "2\n30\n17 2\n6 3\n", "Rolls\n2;\n30;\n\n17;2\n6;3\n":
        assert read("binpacking", text) == [[[17, 17, 6, 6, 6], 30]]
    assert knapscape.inspect(tmp_path / "a.txt", problem="binpacking").table["optimum"].tolist() == [2]
    assert read("binpacking", "2 30\n2 17\n3 6\n", columns="count-size") == [[[17, 17, 6, 6, 6], 30]]
    assert read("binpacking", "4\n30\n17 2\n6 3\n") == [[[17, 2, 6, 3], 30]]


@pytest.mark.parametrize("text", ["2\n30\n37 2\n6 3\n", "3\n30\n17 2\n6 3\n", "2\n30\n17 2.5\n6 3\n"])
def test_faulty_cutting_stock_is_not_sent_to_the_knapsack(read, text):
    with pytest.raises(knapscape.InputError) as error:
        read("binpacking", text)
    assert "knapsack" not in str(error.value)


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("name", "tent stove rope"),
        ("Item ID", "17 4 17"),
        ("No.", "3 1 2"),
        ("number", "1 2 3"),
        ("Part number", "4711 815 90210"),
        ("", "0 1 2"),
        ("Unnamed: 0", "0 1 2"),
        ("notes", "2nd average 3kg"),
        ("Bought", "2024-01-02 2024-03-04 2024-05-06"),
        ("Units", "kg kg kg"),
        ("ratio", "1.5 2 0.25"),
        ("x", "1 0 1"),
        ("Selected", "1 0 1"),
    ],
)
def test_harmless_columns_are_passed_over_quietly(read, caplog, title, cells):
    a, b, c = cells.split()
    if title == "notes":
        table = f"profit,weight,{title}\n5,6,{a}\n7,4,{b}\n9,5,{c}\n"
    else:
        table = f"{title},profit,weight\n{a},5,6\n{b},7,4\n{c},9,5\n"
    assert read("knapsack", table, capacity=10) == [[[5, 7, 9], [6, 4, 5], 10]]
    assert read("binpacking", table, capacity=10, columns="profit=ignore") == [[[6, 4, 5], 10]]
    assert not caplog.text


PAIRS = "profit,weight\n5,6\n7,4\n9,5\n"
THREE = [[5, 7, 9], [6, 4, 5], 20]


@pytest.mark.parametrize(
    ("problem", "text", "flag", "expected"),
    [
        ("binpacking", "size,Anzahl\n6,2\n4,1\n", "Anzahl=count", [[6, 6, 4], 20]),
        ("binpacking", "size,volume\n6,2\n4,1\n", "volume=ignore", [[6, 4], 20]),
        ("binpacking", "length,weight\n6,2\n4,1\n", "weight=ignore", [[6, 4], 20]),
        ("binpacking", "size,number\n6,1\n4,2\n", "number=count", [[6, 4, 4], 20]),
        ("binpacking", "number,size\n3,6\n1,4\n", "number=ignore", [[6, 4], 20]),
        ("binpacking", "n,size\n3,6\n3,4\n3,5\n", "n=ignore", [[6, 4, 5], 20]),
        ("binpacking", "size,qty,demand\n6,2,3\n", "demand=ignore", [[6, 6], 20]),
        ("binpacking", "size\n6\n4\n10\n", "totals=skip", [[6, 4], 20]),
        ("binpacking", "size\n6\n4\n10\n", "totals=keep", [[6, 4, 10], 20]),
        ("binpacking", "size,qty\n6,2\n4,1\n16,\n", "totals=skip", [[6, 6, 4], 20]),
        ("binpacking", "item,size\na,6\nTotal,4\nb,5\n", "totals=keep", [[6, 4, 5], 20]),
        ("binpacking", "Items per bin: 2\nsize\n6\n", "Items per bin=ignore", [[6], 20]),
        ("binpacking", "size_0,size_1,n_0,n_1\n6,4,2,2\n", "n=ignore", [[6, 4], 20]),
        ("binpacking", "\n2\n20\n\n6 2\n4 1\n", "size-count", [[6, 6, 4], 20]),
        ("binpacking", "2\n20\n1 6\n2 1\n", "count-size", [[6, 1, 1], 20]),
        ("knapsack", "3\n20\n5 6\n7 4\n9 5\n", "profit-weight", THREE),
        ("knapsack", "# weight profit\n3 20\n6 5\n4 7\n5 9\n", "weight-profit", THREE),
        ("knapsack", "profit,weight,Size (ft3)\n5,6,1 ft3\n7,4,\n9,5,\n", "Size (ft3)=ignore", THREE),
        ("knapsack", "profit,weight,a,b\n5,6,$1,1\n7,4,$2,1\n9,5,$3,1\n", "a=ignore,b=ignore", THREE),
        ("knapsack", "profit,weight,quantity\n5,6,1\n7,4,0\n9,5,1\n", "quantity=ignore", THREE),
        ("knapsack", "Max. items,2\n" + PAIRS, "Max. items=ignore", THREE),
        ("knapsack", "Knapsacks: 2\n" + PAIRS, "Knapsacks=ignore", THREE),
        ("knapsack", PAIRS + "21,15\n", "totals=skip", THREE),
        ("knapsack", PAIRS.replace("\n", "\n21,15\n", 1), "totals=skip", THREE),
        ("knapsack", "id,profit,weight\na,5,6\nb,7,4\nc,9,5\nAll of it,21,15\n", "totals=skip", THREE),
        ("knapsack", "id,profit,weight\na,5,6\nb,7,4\n,12,10\nc,9,5\n", "totals=skip", THREE),
        ("knapsack", "id,profit,weight\na,5,6\nb,7,4\n,12,10\nc,9,5\n,9,5\n,21,15\n", "totals=skip", THREE),
        ("knapsack", "id,profit,weight\na,5,6\nb,7,4\nc,9,5\n,22,14\n", "totals=skip", THREE),
        ("knapsack", "id,profit,weight\na,5,6\nb,7,4\nc,9,5\nTotal,12,10\n", "totals=skip", THREE),
        ("knapsack", "profit,weight,capacity\n5,6,20\n7,4,20\n9,5,20\n21,15,60\n", "totals=skip", THREE),
        ("knapsack", "p1,p2,p3,w1,w2,w3,v1,v2,v3\n5,7,9,6,4,5,1,1,1\n", "v=ignore", THREE),
        ("knapsack", "p1,p2,p3,w1,w2,w3,max_items\n5,7,9,6,4,5,2\n", "max_items=ignore", THREE),
    ],
)
def test_a_refusal_names_the_flag_that_settles_it(read, problem, text, flag, expected):
    with pytest.raises(knapscape.InputError, match=f"a.txt, line .*--columns '?{re.escape(flag)}"):
        read(problem, text, capacity=20)
    assert read(problem, text, capacity=20, columns=flag) == [expected]


@pytest.mark.parametrize(
    ("problem", "text", "message"),
    [
        ("binpacking", "size,qty\n6,2\n4,\n", "line 3: the count is missing"),
        ("binpacking", "size,qty\n6,2.5\n", "line 2: a count must be a whole number"),
        ("binpacking", "size,qty\n6,-2\n", "line 2: a count must be a whole number"),
        ("binpacking", "size,qty\n6,lots\n", "line 2: 'lots' is not a number"),
        ("binpacking", "size,qty\n6,1e30\n", "line 2: the count 1e.30 passes the limit of 100,000"),
        ("binpacking", "size,,id\n6,3,a\n4,1,b\n", "line 1: a column of numbers has no title"),
        ("binpacking", "item,size\na,6\nWeight limit,20\n", "line 3: 'Weight limit' may be an item or"),
        ("binpacking", "Capacity: 20 mm\nLength (cm)\n6\n", "line 1: the capacity is in mm, but .* in cm"),
        ("knapsack", "profit,Weight (g),Capacity (kg)\n5,6,20\n", "line 1: the capacity is in kg, but"),
        ("knapsack", "2\n5 6 3\n7 4 2\n20\n", "line 2: .* does not count from 0 or 1"),
        ("knapsack", "weight,quantity\n2,20\n6,3\n4,1\n", "line 1: this looks like a header"),
        ("knapsack", "p1,w1\n1,2\n3,4\n4,6\n", "line 4: this row looks like the sum"),
        ("knapsack", "instance,profit,weight\na,1,2\n,3,4\n,4,6\nb,5,5\n", "line 4: this row looks like"),
        ("knapsack", "profit,weight\n1.33,2\n3.33,4\n4.67,6\n", "line 4: this row looks like the sum"),
    ],
)
def test_other_refusals_name_their_cause(read, problem, text, message):
    with pytest.raises(knapscape.InputError, match=f"a.txt, {message}"):
        read(problem, text, capacity=20)


def test_totals_whose_label_and_numbers_agree_are_skipped(read):
    assert read("knapsack", "profit,weight,item\n5,6,a\n7,4,b\n9,5,c\n21,15 kg,Total\n", capacity=20) == [
        THREE
    ]
    assert read("binpacking", "item,size,qty\nSumme,16,3\na,6,2\nb,4,1\n", capacity=20) == [[[6, 6, 4], 20]]
    assert read("binpacking", "name,size_0\na,6\nb,4\nTotal,10\n", capacity=20) == [[[6], 20], [[4], 20]]
    cities = "stop,x,y\na,0,0\nb,3,0\nc,3,4\n"
    assert read("tsp", cities + "Total,6,4\n") == [[[0, 3, 3], [0, 0, 4]]]
    with pytest.raises(knapscape.InputError, match="line 5: this row of totals is not the sum"):
        read("tsp", cities + "Total,0,4\n")


def test_totals_among_several_constraints(read):
    table = "profit,weight,volume\n5,6,1\n7,4,2\n12,10,3\ncapacity,9,2\n"
    with pytest.raises(knapscape.InputError, match="line 4: this row looks like the sum"):
        read("knapsack", table)
    assert read("knapsack", table, columns="totals=skip") == [[[5, 7], [[6, 4], [1, 2]], [9, 2]]]


@pytest.mark.parametrize(
    "text", ["item,size\nCapacity,20\na,6\nb,4\nc,5\nd,1\n", "size,item\n6,a\n4,b\n5,c\n1,d\n20,capacity\n"]
)
def test_a_row_of_the_capacity_is_no_item(read, text):
    assert read("binpacking", text) == [[[6, 4, 5, 1], 20]]


def test_a_budget_may_belong_to_a_column_that_is_left_out(read):
    table = "Budget,100\nprofit,weight,cost\n5,6,70\n"
    with pytest.raises(knapscape.InputError, match="'Budget' may limit the weights, or"):
        read("knapsack", table, columns="cost=ignore")
    assert read("knapsack", table, columns="cost=ignore", capacity=20) == [[[5], [6], 20]]


@pytest.mark.parametrize(
    ("problem", "arrays"), [("knapsack", ["profits", "weights"]), ("binpacking", ["sizes"])]
)
def test_a_further_list_in_parquet(read, tmp_path, problem, arrays):
    lists = {name: [[6, 4]] for name in (*arrays, "demands", "ids")}
    pq.write_table(pa.table(lists | {"capacity": [20], "descriptor": [[1, 2, 3]]}), tmp_path / "a.parquet")
    with pytest.raises(knapscape.InputError, match=r"the lists in 'demands' .* --columns demands=ignore"):
        read(problem, None, "a.parquet")
    assert read(problem, None, "a.parquet", columns="demands=ignore") == [[*[[6, 4]] * len(arrays), 20]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("size-count", "for the problem knapsack takes profit-weight, weight-profit, TITLE=ignore"),
        ("totals=point", "takes"),
        ("price", "takes"),
        ("totals=skip,totals=keep", "sets the totals twice"),
        ("stock=count", "takes the counts from 'stock', which is not here"),
        ("weight=ignore", "leaves out a column that is needed"),
    ],
)
def test_a_wrong_flag_is_named(read, columns, message):
    with pytest.raises(knapscape.InputError, match=f"--columns .*{message}"):
        read("knapsack", PAIRS, capacity=20, columns=columns)
