"""Names come from users' files and code. These functions keep them text, wherever they are written."""

import math
import re
from collections.abc import Collection, Iterable, Sequence

LONGEST_STEM = 120
_UNSAFE_IN_FILE_NAMES = re.compile(r"^[.+-]|[^A-Za-z0-9_.+-]|^(?=(?i:con|prn|aux|nul|com\d|lpt\d)(\.|$))")
_ARFF_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", "%": "\\%", "\n": "\\n", "\r": "\\r", "\t": "\\t"})


def file_stems(names: Iterable[str]) -> list[str]:
    """A file name for each name, without folders, and distinct also where letter case is ignored."""
    stems = []
    copies: dict[str, int] = {}
    for name in names:
        stem = _UNSAFE_IN_FILE_NAMES.sub("_", name)[:LONGEST_STEM] or "_"
        copy = copies[stem.casefold()] = copies.get(stem.casefold(), 0) + 1
        stems.append(stem if copy == 1 else f"{stem}~{copy}")  # no stem has a tilde of its own
    return stems


def csv_text(text: str) -> str:
    """A quoted CSV cell. An apostrophe goes before anything that a spreadsheet would run as a formula.

    Text is always quoted, so that a spreadsheet that splits at semicolons finds no formula inside it. The
    `csv` module cannot do that and also leave exact decimals and empty cells bare.
    """
    # An apostrophe of the name's own gets one too, so that distinct names stay distinct.
    if text.lstrip().startswith(("=", "+", "-", "@", "'")) or text.startswith(("\t", "\r")):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"'


def csv_number(value: float) -> str:
    """A CSV cell. MATLAB, R and pandas all take `NaN` for a missing number."""
    return "NaN" if math.isnan(value) else str(value)


def csv_header(titles: Iterable[str]) -> str:
    """The first line of a CSV file. Only the titles that need it are quoted."""
    cells = (title if re.fullmatch(r"\w[\w.-]*", title) else csv_text(title) for title in titles)
    return ",".join(cells) + "\n"


def feature_titles(features: Sequence[str], taken: Collection[str]) -> list[str]:
    """The title of each feature's column: its name, with `feature_` in front if that is `taken`."""
    titles: list[str] = []
    for feature in features:
        title = feature
        while title in taken or title in titles or (title != feature and title in features):
            title = f"feature_{title}"
        titles.append(title)
    return titles


def arff_name(name: str) -> str:
    """An ARFF attribute's name, quoted if need be. Some readers undo no escapes here, so `%` gets none."""
    return name if re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) else arff_text(name).replace("\\%", "%")


def arff_text(text: str) -> str:
    """A quoted ARFF string."""
    return f"'{text.translate(_ARFF_ESCAPES)}'"
