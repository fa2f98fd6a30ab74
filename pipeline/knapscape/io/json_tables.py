"""The tables in a JSON document, however deep they lie: objects of arrays, and lists of records."""

import json
import re
from pathlib import Path
from typing import Any

from knapscape.errors import InputError
from knapscape.io.page import HEAD_LINES, NotInstances, Page
from knapscape.io.tables.table import Headers

_SOLUTION = re.compile(r"(?i)(best|optimal)?[ _]?(solutions?|selected|selection|chosen|packed)[ _]?(items)?")


def json_pages(path: Path, name: str, text: str, headers: Headers) -> list[Page]:
    """A page for each table with one of the `headers`. Numbers outside it become notes above its header."""

    def pages(node: Any, where: str, name: str, notes: dict[str, str], beside: dict[str, Any]) -> list[Page]:
        """`beside` has the arrays next to the `node`. One with a value for each record is a column too."""
        members = _members(node)
        parts = {key: _members(value) for key, value in members.items() if isinstance(value, list | dict)}
        if not parts:
            return []
        name = members["name"] if isinstance(members.get("name"), str) else name
        notes = notes | _notes(node, headers)
        is_list = isinstance(node, list) or all(isinstance(part, dict | None) for part in members.values())
        if headers.kind(parts):  # its parts are columns
            keys = {key: None for title in parts if headers.needs(title) for key in parts[title]}
            rows = {key: {title: column.get(key) for title, column in parts.items()} for key in keys}
        else:  # they are rows, unless they hold tables themselves
            names = {key: f"{name}_{key}" if is_list and len(parts) > 1 else name for key in members}
            rows = {key: parts.get(key, {}) for key in members}
            kept = (key for key in members if not _SOLUTION.fullmatch(key))
            arrays = {} if is_list else {key: part for key, part in parts.items() if _is_flat(part)}
            inner = {key: pages(members[key], f"{where}.{key}", names[key], notes, arrays) for key in kept}
            if any(inner.values()) or not is_list:
                # Entries of an array are all alike. In an object, it takes two shared keys to tell.
                usual = {title for key in inner if inner[key] and is_list for title in rows[key]}
                for key in (key for key in inner if not inner[key]):
                    if isinstance(node, list) or len(usual & set(rows[key])) > 1:
                        raise InputError(f"{where}.{key}: unlike the others, this lacks {headers.expected}")
                # Beside an object's own list of records, a second table may be a choice from them.
                tables = {key: found[0].place(1) for key, found in inner.items() if found}
                own = any(
                    isinstance(members[key], list) and tables[key] == f"{where}.{key}" for key in tables
                )
                if own and len(tables) > 1 and not is_list:
                    raise InputError(f"{where}: each of {list(tables)} could hold the items; keep one")
                return [page for found in inner.values() for page in found]
        titles = list({title: None for row in rows.values() for title in row})
        if not headers.kind(titles) or {"min", "max"} <= set(rows):  # those are a generator's ranges
            return []
        for title, column in beside.items():
            if title not in titles and column.keys() == rows.keys():
                titles.append(title)
                rows = {key: row | {title: column[key]} for key, row in rows.items()}
        above = [*list(notes.items())[1 - HEAD_LINES :], titles]
        cells = [[str(row.get(title) or "").strip() for title in titles] for row in rows.values()]
        for key in (key for key, row in zip(rows, cells, strict=True) if not any(row)):
            raise InputError(f"{where}, entry {key}: expected {headers.expected}, but this entry has neither")
        places = [where] * len(above) + [f"{where}, entry {key}" for key in rows]
        return [Page(path, name, [*above, *cells], lambda line: places[line - 1])]

    try:
        document = json.loads(text, parse_int=str, parse_float=str, parse_constant=str)  # keeps every digit
        if found := pages(document, f"{path}, $", name, {}, {}):
            return found
    except (json.JSONDecodeError, RecursionError) as error:
        kind = InputError if headers.kind(re.findall(r"\b(\w+)\W?\s*:", text[: 10**6])) else NotInstances
        raise kind(f"{path}: this is not valid JSON ({error})") from None
    raise NotInstances(f"{path}: this JSON has no arrays or records with the keys {headers.expected}")


def _members(node: Any) -> dict[str, Any]:
    """The values of an object or an array by key. A matrix of one row, as in OR-Tools, counts as that row."""
    if isinstance(node, list):
        row = node[0] if len(node) == 1 and isinstance(node[0], list) else node
        return {str(index): value for index, value in enumerate(row)}
    return node if isinstance(node, dict) else {}


def _is_flat(members: dict[str, Any]) -> bool:
    return not {list, dict} & set(map(type, members.values()))


def _notes(node: Any, headers: Headers, prefix: str = "") -> dict[str, str]:
    """An object's numbers, with those of flat parts outside its table: "bag size" for {bag: {size: 7}}."""
    notes = {}
    for key, value in node.items() if isinstance(node, dict) else ():
        if isinstance(value, str) and not value[:1].isalpha() and not key.isdecimal():
            notes[prefix + key] = value
        elif isinstance(value, dict) and _is_flat(value):
            notes |= {} if headers.needs(key) or headers.kind(value) else _notes(value, headers, f"{key} ")
    return notes
