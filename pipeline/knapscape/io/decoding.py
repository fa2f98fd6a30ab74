"""From the bytes of a file to its pages."""

import gzip
import io
import json
import re
import warnings
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from knapscape.errors import InputError, require
from knapscape.io import writing
from knapscape.io.json_tables import json_pages
from knapscape.io.page import DOCUMENT, FORMULA, NotInstances, Page, suffix_of
from knapscape.io.tables.table import Headers

SUFFIXES = {".bpp", ".csv", ".dat", ".in", ".json", ".kp", ".parquet", ".tsp", ".tsv", ".txt", ".xlsx"}
_MOST_BYTES = 10**9
_PARQUET_ROWS = 4096  # decoding all rows at once takes twice the memory


def read_pages(
    path: Path,
    name: str,
    headers: Headers,
    from_json: Callable[[Path, str, str, Headers], list[Page]] = json_pages,
) -> list[Page]:
    """The pages of a file. `from_json` takes the text of a JSON file that is no export of ours."""
    advice = "Save it as text in UTF-8, or as .xlsx"
    with _opened(path) as file:
        if file.peek().startswith(b"PAR1"):
            return [Page.holding(path, name, _parquet(path, file))]
        if file.peek().startswith(b"PK\3\4"):  # a workbook is a zip archive
            return _sheets(path, file, name)
        if b"\0" in file.peek():
            raise _unreadable(path, f", line 1: this is binary data or UTF-16. {advice}")
        require(
            path.stat().st_size <= _MOST_BYTES, f"{path}: text is limited to 1 GB; split it, or use Parquet"
        )
        try:
            with io.TextIOWrapper(file, encoding="utf-8-sig") as stream:
                text = stream.read()
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise _unreadable(path, f", line {line}: this is not UTF-8 text. {advice}") from None
    if not text or text.isspace():
        raise NotInstances(f"{path}, line 1: the file is empty")
    if text.startswith(writing.JSON_START):
        return [_exported(path, name, text)]
    # A title may start with a bracket too, so without the suffix it takes an object's first key.
    if re.match(r"\s*[\[{/]" if suffix_of(path) == ".json" else r'[\s\[]*\{\s*"', text):
        return from_json(path, name, text, headers)
    return [Page(path, name, text, lambda line: f"{path}, line {line}")]


def as_text(page: Page, headers: Headers) -> None:
    """Give a page of Parquet the text that a CSV file of its table would have."""
    table = page.stored.select(
        [field.name for field in page.stored.schema if not pa.types.is_nested(field.type)]
    )
    if not headers.kind(table.column_names):
        raise NotInstances(f"{page.path}: this table has no columns {headers.expected}")
    try:
        cells = [column.cast(pa.string()).fill_null("").to_pylist() for column in table.columns]
    except pa.ArrowException as error:
        raise InputError(f"{page.path}: a column holds neither numbers nor text ({error})") from None
    rows = [table.column_names, *zip(*cells, strict=True)]
    page.set_text(rows, lambda line: f"{page.path}, row {line - 1}" if line > 1 else str(page.path))


def _opened(path: Path) -> io.BufferedReader:
    """The file's bytes, unpacked if its name ends in .gz."""
    if path.suffix.lower() != ".gz":
        return path.open("rb")
    try:
        with gzip.open(path) as file:
            data = file.read(_MOST_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise _unreadable(path, f": this is no gzip file, or a damaged one ({error})") from None
    require(len(data) <= _MOST_BYTES, f"{path}: a packed file is limited to 1 GB; unpack it")
    return io.BufferedReader(io.BytesIO(data))


def _parquet(path: Path, file: io.BufferedReader) -> pa.Table:
    try:
        with pq.ParquetFile(file if path.suffix.lower() == ".gz" else path) as parquet:
            return pa.Table.from_batches(parquet.iter_batches(_PARQUET_ROWS), parquet.schema_arrow)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: the Parquet file is damaged or cut short ({error})") from None


def _exported(path: Path, name: str, text: str) -> Page:
    try:
        export = json.loads(text)
        page = Page.holding(path, name, list(export["instances"]))
        page.problem = str(export["knapscape"])
        return page
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: this export is damaged or cut short ({error})") from None


def _unreadable(path: Path, cause: str) -> InputError:
    """A file that is named like an instance file may be one, so a folder is not read without it."""
    is_lock = path.name.startswith("~$")  # Excel keeps one beside an open workbook
    may_matter = suffix_of(path) in SUFFIXES and not is_lock and not DOCUMENT.search(path.name)
    return (InputError if may_matter else NotInstances)(f"{path}{cause}")


def _sheets(path: Path, file: io.BufferedReader, name: str) -> list[Page]:
    """A page for each sheet that is neither hidden nor empty."""
    from openpyxl import load_workbook  # slow to import, and few files need it

    def page(results: Any, formulas: Any) -> Page:
        for sheet in results, formulas:
            sheet.reset_dimensions()  # some programs store a wrong size, which would cut rows off
        rows, computed = [], set()
        for row in zip(results.rows, formulas.rows, strict=True):
            cells = list(zip(*row, strict=True))
            computed |= {result.value for result, formula in cells if formula.data_type == "f"}
            rows.append([(_shown(result, formula), formula.data_type == "f") for result, formula in cells])
        is_stale = computed == {0}  # some programs store 0 for every formula
        texts = ([FORMULA if is_formula and is_stale else text for text, is_formula in row] for row in rows)
        return Page(path / sheet.title, name, texts, lambda row: f"{path}, sheet {sheet.title!r}, row {row}")

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and other things that we do not read
            books = [load_workbook(file, read_only=True, data_only=only).worksheets for only in (True, False)]
            pages = [page(*pair) for pair in zip(*books, strict=True) if pair[0].sheet_state == "visible"]
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise _unreadable(path, f": this is no .xlsx workbook, or a damaged one ({error})") from None
    return [page for page in pages if page.text.strip('\n;"')]


def _shown(result: Any, formula: Any) -> str:
    """A cell as a spreadsheet shows it, to 15 digits. A formula's result may be an empty text, or unknown."""
    if result.value is None:
        return FORMULA if formula.data_type == "f" and result.data_type != "str" else ""
    return f"{result.value:.15g}" if isinstance(result.value, float) else str(result.value)
