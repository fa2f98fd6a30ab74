"""Spreadsheets saved as .xlsx."""

import zipfile

import openpyxl
import pytest

from knapscape.errors import InputError
from knapscape.problems.knapsack.formats.reader import read_instances
from knapscape.problems.knapsack.instance import Instance

ITEMS = [["Item", "Value", "Weight", "Capacity"], ["tent; big", 8, 2, 9], ['5" nail', 1.125, 4]]
TRIP = Instance("trip", [8000, 1125], [2000, 4000], 9000, 3)


@pytest.fixture
def save(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            sheet.sheet_state = "hidden" if title == "hidden" else "visible"
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "trip.xlsx")
        return tmp_path / "trip.xlsx"

    return save


def rewrite(path, old, new):
    """Change the XML of the first sheet, to store what openpyxl does not write."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = parts["xl/worksheets/sheet1.xml"].replace(b"<v></v>", b"<v/>").replace(b" />", b"/>")
    assert old in sheet
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (parts | {"xl/worksheets/sheet1.xml": sheet.replace(old, new)}).items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    "rows",
    [
        ITEMS,
        [["Spring trip"], [], *([None, *row] for row in ITEMS[:2]), [], [None, *ITEMS[2]]],
        [["Max. capacity", 9], ["Value", "Weight\n(kg)"], ["8", "2"], [1.125, 4]],
        [*ITEMS, ["Total", "=SUM(B2:B3)", "=SUM(C2:C3)"]],
        [["name", "capacity", "p_0", "p_1", "p_2", "w_0", "w_1", "w_2"], ["trip", 9, 8, 1.125, None, 2, 4]],
        [[2, 9], [8, 2], [1.125, 4]],
    ],
)
def test_a_sheet_reads_like_its_csv(save, rows):
    assert list(read_instances(save(Sheet=rows))) == [TRIP]


def test_every_visible_sheet_of_instances_is_read(save, caplog):
    assert read_instances(save(About=[["By us"]], Van=ITEMS, Empty=[], hidden=ITEMS)).names == ["trip"]
    (warning,) = caplog.messages
    assert "skipped" in warning and "sheet 'About'" in warning
    assert read_instances(save(Van=ITEMS, Bike=ITEMS)).names == ["Van/trip", "Bike/trip"]
    with pytest.raises(InputError, match="sheet 'Bike', row 5: the weight is zero"):
        read_instances(save(Van=ITEMS, Bike=[*ITEMS, [], ["air", 1, 0]]))


def test_a_formula_counts_as_its_stored_result(save):
    path = save(Sheet=[["Value", "Weight", "Capacity"], ["=0.1+0.2", 2, 9], ['=""']])
    with pytest.raises(InputError, match=r"row 2: .*open and save the workbook"):
        read_instances(path)
    rewrite(path, b"0.2</f><v/>", b"0.2</f><v>0.30000000000000004</v>")
    rewrite(path, b'<c r="A3">', b'<c r="A3" t="str">')
    assert list(read_instances(path)) == [Instance("trip", [3], [20], 90, 1)]


def test_formulas_that_all_store_zero_were_not_calculated(save):
    path = rewrite(save(Sheet=[*ITEMS, ["rope", "=2*4", 1]]), b"</f><v/>", b"</f><v>0</v>")
    with pytest.raises(InputError, match=r"row 4: .*open and save the workbook"):
        read_instances(path)


def test_a_wrong_stored_size_loses_no_row(save):
    assert list(read_instances(rewrite(save(Sheet=ITEMS), b'ref="A1:D3"', b'ref="A1:D2"'))) == [TRIP]


def test_workbooks_that_cannot_be_read(save):
    with pytest.raises(InputError, match="row 4: '#DIV/0!' is not a number"):
        read_instances(save(Sheet=[*ITEMS, ["air", "#DIV/0!", 1]]))
    path = save(Sheet=[])
    with pytest.raises(InputError, match="holds no instances"):
        read_instances(path)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(InputError, match="damaged"):
        read_instances(path)
