"""A report page, which writes the files of its figures and tables as they are added."""

import base64
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import yaml
from matplotlib.figure import Figure

from knapscape.files import write_text
from knapscape.folders.folder import Run
from knapscape.folders.record import FREE_GROUPS, flatten
from knapscape.reporting.glossary import terms_in
from knapscape.reporting.picker import Picker, scripts
from knapscape.reporting.saving import FigureSaver
from knapscape.reporting.tables import Number, Table, on_page

if TYPE_CHECKING:
    from knapscape.problems.checked import CheckedProblem

Block = dict[str, Any]

_ROWS_SHOWN, _CAUTIONS_SHOWN = 150, 10
_DATA_SUFFIXES = (".parquet", ".json", ".yaml")
# These name the user's folders, servers and accounts, and a page is for sharing.
_PRIVATE_KEYS = ("out", "plugin_dir", *FREE_GROUPS)


def _shareable(value: Any) -> Any:
    """A configuration without its private keys, and with each path cut to its last name."""
    if isinstance(value, dict):
        return {key: _shareable(inner) for key, inner in value.items() if key not in _PRIVATE_KEYS}
    if isinstance(value, list):
        return [_shareable(inner) for inner in value]
    return f"…/{Path(value).name}" if isinstance(value, str) and Path(value).is_absolute() else value


def _texts(blocks: list[Block]) -> Iterator[str]:
    """The sentences and titles of `blocks`."""
    for block in blocks:
        yield block.get("text") or block.get("caption", "")
        if table := block.get("table"):
            yield from (table.caption, *table.header)
        yield from _texts(block.get("blocks", []))


class Page:
    """Blocks of plain text, tables and figures, in order. The template escapes all text."""

    def __init__(self, run: Run, saver: FigureSaver, problem: "CheckedProblem | None" = None) -> None:
        self.problem = problem
        """That of the run, where the run itself is making its page."""
        self._run = run
        self._saver = saver
        self._sections: list[Block] = []
        self._blocks = self._sections  # where the next block goes
        self._below_finding: list[str] = []
        self._picker = ""

    def heading(self, text: str) -> None:
        self.unfold()
        self._blocks.append({"kind": "heading", "text": text})

    def fold(self, text: str) -> None:
        """Put the blocks up to the next fold or heading under the title `text`, which a click opens."""
        self._blocks = []
        self._sections.append({"kind": "fold", "text": text, "blocks": self._blocks})

    def unfold(self) -> None:
        """End the present fold."""
        self._blocks = self._sections

    @contextmanager
    def at_top(self) -> Iterator[None]:
        """The blocks that are added in this context go before all the others."""
        rest, self._sections = self._sections, []
        self._blocks = self._sections
        yield
        self._sections += rest

    def add_to_finding(self, text: str) -> None:
        """Add a paragraph to the page's header, below the finding."""
        if text:
            self._below_finding.append(text)

    def key(self, meanings: Mapping[str, str]) -> None:
        """A list of names, each with its meaning."""
        self._blocks.append({"kind": "key", "meanings": meanings})

    def paragraph(self, text: str) -> None:
        self._blocks.append({"kind": "paragraph", "text": text})

    def links(self, pages: Mapping[str, str]) -> None:
        """A list of other pages, by their paths within the run folder, each with what it says."""
        self._blocks.append({"kind": "links", "pages": pages})

    def picker(self, picker: Picker) -> None:
        """The map from which a reader picks an instance."""
        self._picker = picker.packed()
        self._blocks.append({"kind": "picker"})

    def code(self, text: str) -> None:
        self._blocks.append({"kind": "code", "text": text})

    def warning(self, text: str) -> None:
        self._blocks.append({"kind": "warning", "text": text})

    def cautions(self, texts: list[str]) -> None:
        """Put a run's warnings at the top, without the folders of its files, unless the page has them."""
        values = [*flatten(self._run.config).values(), *self._run.config.get("files", ())]
        paths = [Path(value) for value in values if isinstance(value, str) and Path(value).is_absolute()]
        folders = sorted({str(path.parent) for path in paths} - {"/"}, key=len, reverse=True)
        told = " ".join([*self._below_finding, *_texts(self._sections)])
        texts = [text for text in texts if text not in told]
        with self.at_top():
            for text in texts[:_CAUTIONS_SHOWN]:
                for folder in folders:
                    text = text.replace(folder, "…")
                self.warning(text)
            if len(texts) > _CAUTIONS_SHOWN:
                self.warning(f"summary.json has {len(texts) - _CAUTIONS_SHOWN:,} more warnings.")

    def table(self, table: Table) -> None:
        """Show `table`, and write it whole to tables/ as CSV and LaTeX."""
        (self._run.path / "tables").mkdir(exist_ok=True)
        write_text(self._run.path / "tables" / f"{table.name}.csv", table.csv())
        write_text(self._run.path / "tables" / f"{table.name}.tex", table.latex())
        self._blocks.append({"kind": "table", "table": table})

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Embed `figure`, and write it to figures/ as PNG and PDF."""
        (self._run.path / "figures").mkdir(exist_ok=True)
        self._saver.save(figure, self._run.path / "figures" / name)
        self.stored_figure(name, caption)

    def stored_figure(self, name: str, caption: str) -> None:
        """Embed the figure that figures/ has under this `name`."""
        self._blocks.append({"kind": "figure", "name": name, "caption": caption})

    def save(self, title: str, finding: str) -> Path:
        """Write report.html, with `finding` at the top, and return its path."""
        self._saver.finish()
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("knapscape.reporting", "."),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=jinja2.StrictUndefined,
        )
        environment.filters["shown"] = on_page
        environment.filters["embedded"] = self._embedded
        environment.tests["estimate"] = lambda cell: isinstance(cell, Number) and cell.has_interval
        folder, summary = self._run.path, self._run.summary
        files = sorted(path.name for path in folder.iterdir() if path.suffix in _DATA_SUFFIXES)
        page = environment.get_template("page.html").render(
            title=title,
            finding=finding,
            below_finding=self._below_finding,
            name=folder.name,
            began=datetime.fromtimestamp(summary["created"], UTC),
            terms=terms_in(" ".join([title, finding, *self._below_finding, *_texts(self._sections)])),
            command=summary["command"],
            provenance=summary["provenance"],
            configuration=yaml.safe_dump(_shareable(self._run.config), sort_keys=False, allow_unicode=True),
            blocks=self._sections,
            files=files,
            picker=self._picker,
            problem=summary.get("problem"),
            scripts=scripts() if self._picker else {},
            rows_shown=_ROWS_SHOWN,
        )
        write_text(folder / "report.html", page)
        return folder / "report.html"

    def _embedded(self, figure: str) -> str:
        return base64.b64encode((self._run.path / "figures" / f"{figure}.png").read_bytes()).decode()
