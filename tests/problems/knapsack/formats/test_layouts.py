"""Each format, clean and as people save it, and the mistakes that must be refused."""

import re

import pytest

from knapscape.errors import InputError
from knapscape.problems.knapsack.formats.reader import read_instances

WHOLE = ([55, 1010, 47], [95, 4, 1260], 1300, 0)
DECIMAL = ([5550, 101000, 25], [9500, 400, 126025], 130050, 2)

PLAIN = "3 1300\n55 95\n1010 4\n47 1260\n"
PISINGER = "one\nn 3\nc 1300\nz 1057\ntime 0.00\n1,55,95,0\n2,1010,4,1\n3,47,1260,1\n-----\n\n"
WIDE = "capacity,p_0,p_1,p_2,w_0,w_1,w_2\n1300,55,1010,47,95,4,1260\n"
ITEMS = "item,profit,weight,capacity\ntent,55,95,1300\nstove,1010,4,1300\nrope,47,1260,1300\n"
LAYOUTS = {
    "plain": PLAIN,
    "plain with a solution": PLAIN + "0 1 1\n",
    "kplib": "\n3\n1300\n\n55 95\n1010 4\n47 1260\n",
    "dignea": "3\t1300\n\n 95 55\n4 1010\n1260 47\n",
    "jooken": "3\n0 55 95\n1 1010 4\n2 47 1260\n1300\n",
    "pisinger": PISINGER,
    "wide": WIDE,
    "items": ITEMS,
}


def with_separator(text, separator):
    return re.sub(r"(?<=\S)[ \t,]", separator, text)


SAVINGS = {
    "as it is": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "no last line break": str.rstrip,
    "capitals": str.upper,
    "semicolons": lambda text: with_separator(text, ";"),
    "tabs": lambda text: with_separator(text, "\t"),
    "commas and spaces": lambda text: with_separator(text, ", "),
    "spaces": lambda text: with_separator(text, "   "),
    "trailing separators": lambda text: with_separator(text, ";").replace("\n", ";;\n"),
    "quotes": lambda text: re.sub(r"([\w.-]+)", r'"\1"', with_separator(text, ",")),
    "title": lambda text: "Profit and weight, spring 2024\n\n" + text,
    "double spacing": lambda text: text.replace("\n", "\n\n"),
    "empty last rows": lambda text: with_separator(text, ",") + ",,\n,,\n",
}


@pytest.fixture
def read(tmp_path):
    def read(text, suffix=".txt", **options):
        path = tmp_path / f"sample{suffix}"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_instances(path, **options)

    return read


def values(instances):
    return [(one.profits.tolist(), one.weights.tolist(), one.capacity, one.decimals) for one in instances]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_however_it_was_saved(read, layout):
    suffix = ".kp" if layout in ("dignea", "kplib") else ".txt"
    for name, saving in SAVINGS.items():
        assert values(read(saving(LAYOUTS[layout]), suffix)) == [WHOLE], name


@pytest.mark.parametrize(
    "text",
    [
        "3 1300.5\n55.5 95\n1010 4.000\n.25 1.26025e3\n",
        "3 1300,5\n55,5 95\n1010 4\n0,25 1260,25\n",
        "3;1.300,50\n55,5;95\n1.010;4\n0,25;1 260,25\n",
        '3,"1,300.5"\n55.5,95\n"1,010",4\n0.25,"1,260.25"\n',
        'capacity,p1,p2,p3,w1,w2,w3\n"1300,5","55,5",1010,"0,25",95,4,"1260,25"\n',
        "Van;;\nCapacity (kg);1300,5;\n;;\nItem;Weight (kg);Value\na;95;55,5\nb;4;1010\nc;1260,25;0,25\n",
    ],
)
def test_decimal_values_are_exact_in_any_notation(read, text):
    assert values(read(text)) == [DECIMAL]


@pytest.mark.parametrize(
    "text",
    [
        "3 1300\n# the items\n55 95  # tent\n1010 4\n\n47 1260\n",
        "3.000000000000000000e+00 1.3e+03\n5.5e+01 95\n1010 4\n47 1260\n",
        "w_2,p_2,w_1,p_1,w_0,p_0,capacity\n1260,47,4,1010,95,55,1300\n",
        "profit,weight,capacity\n55,95,1300\n1010,4\nprofit,weight,capacity\n47,1260,\n",
        "Capacity: 1300\nprofit,weight\n55,95\n1010,4\n47,1260\n",
        "capacity 1300 at most\nprofit weight\n55 95\n1010 4\n47 1260\n",
        PISINGER.replace(",55,", ",5.5E+01,").replace(",1010,", ",1.01E+03,").replace(",47,", ",4.7E+01,"),
        "Columns: name, profit, weight\n" + ITEMS,
        ";name;profit;weight\n;a;55;95\n;b;1010;4\n;c;47;1260\n;Total;1112;1359\n;Capacity;1300;\n",
        'note,profit,weight,capacity\n"two\nlines",55,95,1300\n5" nail,1010,4,\n"a,b",47,1260,\n',
    ],
)
def test_other_habits(read, text):
    assert values(read(text)) == [WHOLE]


def test_a_wide_tables_total_is_no_instance(read):
    table = "name,capacity,p_0,w_0\na,5,1,2\nb,6,3,4\n"
    assert read(table + "Total,11,4,6\n").names == ["a", "b"]
    assert read(table + "Total,7,1,1\n").names == ["a", "b", "Total"]


@pytest.mark.parametrize(
    "rows",
    [
        "a;x;1;2\n;Total;1;2\nb;y;3;4\n;Total;3;4\n",
        "a;x;1;2\na;Subtotal:;1;2\na;y;3;4\n",
        "a;x;1;2\na;Total weight;1;2\nb;y;3;4\n",
        "a;x;1;2\n;Average;2;3\na;y;3;4\n",
    ],
)
def test_a_total_among_the_items_is_refused(read, rows):
    with pytest.raises(InputError, match="line 4: this row of totals"):
        read("Capacity;9\ninstance;item;profit;weight\n" + rows)


def test_an_item_table_may_hold_several_instances(read):
    instances = read("instance,profit,weight,capacity\na,1,2,5\nb,3,4,6\n,5,6,\na,7,8,5\n")
    assert instances.names == ["a", "b"]
    assert values(instances) == [([1, 7], [2, 8], 5, 0), ([3, 5], [4, 6], 6, 0)]


def test_pisingers_names_may_be_damaged_or_missing(read):
    text = PISINGER + PISINGER.replace("one", "7 two") + PISINGER.replace("one\n", "")
    assert read(text).names == ["one", "7 two", "sample_3"]


SWAPPED = (WHOLE[1], WHOLE[0], 1300, 0)


@pytest.mark.parametrize(
    ("layout", "suffix", "expected", "warns"),
    [
        ("dignea", ".kp", WHOLE, True),
        ("dignea", ".KP", WHOLE, True),
        ("dignea", ".txt", SWAPPED, False),
        ("dignea", "", SWAPPED, False),
        ("plain", ".kp", WHOLE, False),
        ("plain", ".txt", WHOLE, False),
        ("kplib", ".kp", WHOLE, False),
    ],
)
def test_weight_comes_first_only_with_digneas_empty_line_and_suffix(
    read, caplog, layout, suffix, expected, warns
):
    with caplog.at_level("INFO", "knapscape"):
        assert values(read(LAYOUTS[layout], suffix)) == [expected]
    assert ("assumed weight-profit, since" in caplog.text) == warns
    assert ("WARNING" in caplog.text) == ("empty line" in caplog.text) == (layout == "dignea")


def test_the_columns_option_settles_the_order(read, caplog):
    assert values(read(PLAIN, columns="weight-profit")) == [SWAPPED]
    assert values(read(LAYOUTS["dignea"], ".kp", columns="profit-weight")) == [SWAPPED]
    assert values(read(ITEMS, columns="weight-profit")) == [WHOLE]
    assert "WARNING" not in caplog.text


BARE_ITEMS = "item,profit,weight\ntent,55,95\nstove,1010,4\nrope,47,1260\n"


@pytest.mark.parametrize(
    "label",
    [
        *("Max. Capacity", "max_capacity", "maxCapacity", "Capacity kg", "Van capacity (kg)"),
        *("Capacity of the bag", "Max weight", "Weight limit", "weightLimit", "Knapsack size", "Budget"),
    ],
)
def test_a_capacity_in_other_words(read, label):
    for text in (
        ITEMS.replace("capacity", label),
        WIDE.replace("capacity", label) if label != "Max weight" else WIDE,
        f"{label},1300\n{BARE_ITEMS}",
        f"Spring trip\n{label}: 1300 kg\n\n{BARE_ITEMS}",
        f"Items,{label}\n3,1300\n{BARE_ITEMS}",
        f"# {label} = 1300\n" + BARE_ITEMS.replace(",", " "),
        BARE_ITEMS.replace("weight\n", f"weight,,{label},1300\n"),
        f"{BARE_ITEMS}\n{label},,1300\n",
    ):
        assert values(read(text)) == [WHOLE], text


@pytest.mark.parametrize(
    "text",
    [
        ITEMS.replace("capacity", "volume_capacity"),
        ITEMS.replace("capacity", "Capacity used"),
        ITEMS.replace("capacity", "Time limit"),
        WIDE.replace("capacity", "max_weight"),
        "Capacity: 50%\n" + BARE_ITEMS,
    ],
)
def test_other_limits_are_not_the_capacity(read, text):
    with pytest.raises(InputError, match="capacity is missing"):
        read(text, columns="volume_capacity=ignore,capacity used=ignore,time limit=ignore")


def test_other_wordings_yield_to_a_plain_capacity_and_to_the_option(read, caplog):
    rivals = "Budget,5\n" + ITEMS.replace("rope", "Budget")
    with pytest.raises(InputError, match=r"line 1: the capacity 5 differs.*--columns Budget=ignore"):
        read(rivals)
    assert values(read(rivals, columns="Budget=ignore")) == values(read("max_weight,5\n" + ITEMS)) == [WHOLE]
    assert values(read("Max. capacity,5\n" + BARE_ITEMS, capacity=1300)) == [WHOLE]
    assert "from --capacity, not from 'Max. capacity'" in caplog.text
    with pytest.raises(InputError, match="both 'limit' and 'budget' could be the column `capacity`"):
        read("profit,weight,limit,budget\n1,2,3,4\n")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("capacity,Bulk limit,x0,p1,w1\n9,3,7,1,2\n", "'Bulk limit'"),
        ("Time limit: 2 h\n" + WIDE, "'Time limit'"),
        ("Seed,7\nWeight limit,1300\nMax volume,40\n" + BARE_ITEMS, "'Max volume'"),
        ("name,capacity,max_items,p1,w1\nan export,9,3,1,2\n", "'max_items'"),
    ],
)
def test_a_limit_on_nothing_in_the_table_gets_a_warning(read, caplog, text, named):
    with caplog.at_level("WARNING", "knapscape"):
        read(text)
    (warning,) = caplog.messages
    assert f"{named} limits none of the columns" in warning


def test_the_capacity_option_fills_in_and_must_not_differ(read):
    assert values(read("profit,weight\n1,2\n", capacity="2.5")) == [([10], [20], 25, 1)]
    assert values(read(ITEMS, capacity=1300)) == [WHOLE]
    for text in ITEMS, PLAIN, WIDE, "1\n2 1 0\n5 6\n7 8\n1300\n":
        with pytest.raises(InputError, match=r"states the capacit.*1300.*leave out --capacity"):
            read(text, capacity=7)
    for wrong in "-1", "nan", "1,5", "1e16":
        with pytest.raises(InputError, match="--capacity must be"):
            read(ITEMS, capacity=wrong)


def test_three_digits_after_a_point(read, caplog):
    assert values(read("profit,weight,capacity\n1,2,2.500\n")) == [([10], [20], 25, 1)]
    assert values(read("1 2.500\n1 2\n", columns="decimal=point")) == [([10], [20], 25, 1)]
    assert values(read("1 2.500\n1 2\n", columns="decimal=comma")) == [([1], [2], 2500, 0)]
    assert values(read("1;2,500\n1;2\n", columns="decimal=point")) == [([1], [2], 2500, 0)]
    assert not caplog.text
    assert values(read("1 2.500\n1.000 2.000\n")) == [([10], [20], 25, 1)]  # as exports write it
    assert "line 1: '2.500' is read as having three decimal places" in caplog.text


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "empty"),
        (b"3 5\n\xff\xfe", 2, "not UTF-8"),
        (PLAIN.encode("utf-16-le"), 1, "binary"),
        ("Dear reader,\nthis is a letter.\n", 1, "not an instance file"),
        ("3 1300\n", 1, "announces 3 items, but the file has 0"),
        (PLAIN[:-9], 3, "announces 3 items, but the file has 2"),
        (PLAIN[:-5], 4, "expected a profit and a weight"),
        (PLAIN + "1 1\n", 5, "announces 3 items, but the file has 4"),
        (PLAIN + "1 1 0 0\n", 5, "a solution of 3"),
        ("1000000000000 5\n1 2\n", 1, "from 1 to 10,000,000, not 1000000000000"),
        ("0 5\n", 1, "from 1 to"),
        ("1.5 5\n1 2\n", 1, "whole number"),
        ("2\n1 2\n3 4\n", 1, "capacity is missing"),
        ("1 lots\n1 2\n", 1, "'lots' is not a number"),
        ("1 -5\n1 2\n", 1, "capacity -5 is negative"),
        (PLAIN.replace("1010", "-1010"), 3, "profit -1010 is negative"),
        (PLAIN.replace(" 4", " 0"), 3, "weight is zero"),
        (PLAIN.replace(" 4", " 4kg"), 3, "'4kg' is not a number"),
        ("2 5.5\n1 2\nnan 4\n", 3, "'nan' is not a number"),
        ("1 5\n1e999 2\n", 2, "past the limit"),
        ("1 5\n9007199254740993 2\n", 2, "past the limit"),
        ("2 5\n999999999999999 2\n2 2\n", 1, "total profit"),
        ("1 1000000000000\n0.0001 2\n", 1, "4 decimal places"),
        ("1 5\n0.30000000000000004 2\n", 2, "more than 12 decimal places"),
        ("2 5\n1,5 2\n1.5 2\n", 2, "needs a decimal comma"),
        ("1 5\n1,234 2\n", 2, "ambiguous"),
        ("1 2.500\n1 2\n", 1, "--columns decimal=point"),
        ("profit;weight;capacity\n1.234;2;5\n", 2, "ambiguous"),
        (PISINGER.replace("1010", "1.010"), 7, "ambiguous"),
        (LAYOUTS["jooken"][:-5], 4, "capacity is missing"),
        (PISINGER + PISINGER[:-20], 12, "announces 3 items, but 2 follow"),
        (PISINGER + "two\n", 11, "expected `number,profit,weight,packed`"),
        (PISINGER.replace("c 1300\n", ""), 3, "capacity is missing"),
        (PISINGER.replace("n 3", "n 1000000000000"), 2, "from 1 to 10,000,000"),
        (WIDE[:-6], 2, "cut short"),
        (WIDE.replace("1010", ""), 2, "profit is missing"),
        (WIDE + "5,1,,3,1,,3\n", 3, "profit is missing"),
        (WIDE + "5,,,,,,\n", 3, "no items"),
        (WIDE.replace("w_2", "w_999999999"), 1, "`w_2` is missing"),
        ("p_0,w_0\n1,2\n", 2, "give --capacity"),
        ("profit,weight\n", 1, "no rows"),
        ("profit,weight\n1,2\n", 2, "give --capacity"),
        ("profit,value,weight\n1,2,3\n", 1, "could be the column `profit`"),
        (ITEMS.replace("55", "55,5"), 2, "comma inside a number"),
        (ITEMS.replace("4,1300", "4,1200"), 3, "capacity 1200 differs"),
        ("capacity,7\n" + ITEMS, 1, "capacity 7 differs"),
        ("Capacity,1300,5\n" + BARE_ITEMS, 1, "more than one number"),
        (BARE_ITEMS + "C,9,\n", 5, "weight is missing"),
        (ITEMS.replace("stove", '"stove'), 3, "quotes do not match"),
        (ITEMS.replace("tent", '"a\nb"').replace("47", "x"), 5, "'x' is not a number"),
    ],
)
def test_a_mistake_is_reported_with_its_line(read, text, line, cause):
    with pytest.raises(InputError, match=rf"sample.txt, line {line}: .*{re.escape(cause)}"):
        read(text)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_file_crashes_the_reader_when_cut_short(read, layout):
    text, refused = LAYOUTS[layout], 0
    for length in range(len(text)):
        try:
            instances = read(text[:length])
        except InputError as error:
            assert "sample.txt, line" in str(error)
            refused += 1
        else:  # only a table of items can lose a whole row unnoticed
            assert layout == "items" or [len(one.profits) for one in instances] == [3]
    assert refused > len(text) / 2
