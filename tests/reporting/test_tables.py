import csv
import io
import math
import random
import re

from knapscape.reporting.tables import Array, Formatted, Number, Table, exact, on_page
from tests.reporting.pages import AWKWARD, assert_latex_fits


def read(table):
    return list(csv.reader(io.StringIO(table.csv())))


def test_csv_holds_plain_numbers_and_the_ends_of_intervals():
    rows = [["a", 1200, Number(-1.23456, 2, -2, 0.5)], ["b", None, Number(math.nan)], ["c", 3, "none"]]
    assert read(Table("t", "", ["Name", "Count", "Mean"], rows)) == [
        ["Name", "Count", "Mean", "Mean low", "Mean high"],
        ["a", "1200", "-1.23456", "-2.0", "0.5"],
        ["b", "", "", "", ""],
        ["c", "3", "none", "", ""],
    ]


def test_csv_keeps_the_digits_that_the_page_rounds_away():
    row = [
        Number(1.234567891e-7, 2, 1e-9, 1 / 3),
        Formatted(-2 / 3, "-0.67"),
        exact(0.1 + 0.2),
        exact(2**60 + 1),
    ]
    table = Table("t", "", ["Gap", "Lead", "Score", "Capacity"], [row])
    *floats, whole = read(table)[1]
    assert list(map(float, floats)) == [1.234567891e-7, 1e-9, 1 / 3, -2 / 3, 0.1 + 0.2]
    assert int(whole) == 2**60 + 1 and "-0.67 & 0.30000000000000004" in table.latex()


def test_only_the_page_cuts_an_array_short():
    numbers = [place / 7 for place in range(100)]
    table = Table("t", "", ["Sizes"], [[Array(numbers, (100,))]])
    assert list(map(float, read(table)[1][0].split())) == numbers
    assert re.findall(r"\d+\.\d+", table.latex()) == list(map(str, numbers))
    assert on_page(table.rows[0][0]).endswith(f"{numbers[59]} … (100 numbers)")


def test_a_spreadsheet_sees_no_formula():
    table = Table("t", "", ["@name"], [[name] for name in [*AWKWARD, 'a,"b"\n']])
    assert read(table) == [["'@name"], ["<script>"], ["$x^$"], ["a_b&c"], ["'=1+1"], ['a,"b"\n']]


def test_latex_sees_no_markup():
    rows = [[name, Number(1234.5, 1)] for name in [*AWKWARD, r"[\input{x}]"]]
    lines = Table("t", "two\nlines", ["Name", "Gap (%)"], rows).latex().splitlines()
    assert lines[:3] == ["% two lines", r"\noindent", r"\begin{tabular}{lr}"]
    assert lines[4] == r"Name & Gap (\%) \\"
    assert [line.removesuffix(r" & 1,234.5 \\") for line in lines[6:-2]] == [
        r"\textless{}script\textgreater{}",
        r"\$x\textasciicircum{}\$",
        r"a\_b\&c",
        "=1+1",
        r"{[}\textbackslash{}input\{x\}{]}",
    ]


def test_any_table_compiles_and_fits_the_page(tmp_path):
    rng = random.Random(0)

    def text(most):
        letters = rng.choice(["abc ij", "WM", "a_B.c/ ", '≥é中λ%&#"\t ', "0123456789, "])
        return "".join(rng.choices(letters, k=rng.randint(0, most)))

    def number(most):
        return Number(
            value := rng.uniform(-1, 1) * 10 ** rng.randrange(min(most, 18)), 2, value - 1, value + 1
        )

    for place in range(40):
        kinds = [
            (rng.choice([text, number]), rng.choice([3, 12, 60, 2000])) for _ in range(rng.randint(1, 14))
        ]
        rows = [
            [kind(most) for kind, most in kinds]
            for _ in range(rng.choice([0, 2, 2, 60] if place % 8 else [2]))
        ]
        table = Table("t", text(99), [text(50) for _ in kinds], rows)
        (tmp_path / f"{place}.tex").write_text(table.latex())
    assert_latex_fits(sorted(tmp_path.glob("*.tex")), tmp_path)


def test_a_number_that_rounds_to_zero_has_no_sign():
    assert str(Number(-0.001, 1, -0.26, 0.04)) == "0.0 [-0.3, 0.0]"
