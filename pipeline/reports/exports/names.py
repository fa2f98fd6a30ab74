"""Names come from users' files. These functions keep them text, wherever they are written."""

import re
from collections.abc import Iterable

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
    """A quoted CSV cell. An apostrophe goes before anything that a spreadsheet would run as a formula."""
    # An apostrophe of the name's own gets one too, so that distinct names stay distinct.
    if text.lstrip().startswith(("=", "+", "-", "@", "'")) or text.startswith(("\t", "\r")):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"'


def arff_text(text: str) -> str:
    """A quoted ARFF string."""
    return f"'{text.translate(_ARFF_ESCAPES)}'"
