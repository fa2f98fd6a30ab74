import csv
import io
import math

from pipeline.reports.tables import Number, Table
from tests.reports.pages import AWKWARD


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


def test_a_spreadsheet_sees_no_formula():
    table = Table("t", "", ["@name"], [[name] for name in [*AWKWARD, 'a,"b"\n']])
    assert read(table) == [["'@name"], ["<script>"], ["$x^$"], ["a_b&c"], ["'=1+1"], ['a,"b"\n']]


def test_latex_sees_no_markup():
    rows = [[name, Number(1234.5, 1)] for name in [*AWKWARD, r"[\input{x}]"]]
    lines = Table("t", "two\nlines", ["Name", "Gap (%)"], rows).latex().splitlines()
    assert lines[:4] == ["% two lines", r"\begin{tabular}{lr}", r"\toprule", r"Name & Gap (\%) \\"]
    assert [line.removesuffix(r" & 1,234.5 \\") for line in lines[5:-2]] == [
        r"\textless{}script\textgreater{}",
        r"\$x\textasciicircum{}\$",
        r"a\_b\&c",
        "=1+1",
        r"{[}\textbackslash{}input\{x\}{]}",
    ]


def test_a_number_that_rounds_to_zero_has_no_sign():
    assert str(Number(-0.001, 1, -0.26, 0.04)) == "0.0 [-0.3, 0.0]"
