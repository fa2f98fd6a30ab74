"""What a page holds for the map from which its reader picks an instance. `picker.js` draws it with Bokeh."""

import base64
import functools
import gzip
import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd


class Picker(NamedTuple):
    """Each sequence has an entry for each point, in the order of drawing."""

    names: Sequence[str]
    numbers: pd.DataFrame
    """The columns that can be an axis."""
    axes: Sequence[str]
    """The two that the map opens with."""
    meanings: Mapping[str, str]
    """Of some columns."""
    group_title: str
    groups: Sequence[str]
    palette: Mapping[str, str]
    """The colour of each group."""
    instances: Sequence[str | None]
    """As JSON text, in which no long number loses digits. None where the page has no room."""
    first: int
    """The point that is picked when the page opens."""
    sketch_axes: Sequence[str]

    def packed(self) -> str:
        """As compressed JSON in base 64, in which no name of a user's can end a script."""
        places = {group: place for place, group in enumerate(self.palette)}
        columns = [(name, own.to_numpy(float, na_value=np.nan)) for name, own in self.numbers.items()]
        data = {
            "names": self.names,
            "columns": [
                [name, np.where(np.isfinite(own), own, np.array(None)).tolist()] for name, own in columns
            ],
            "axes": self.axes,
            "meanings": list(self.meanings.items()),
            "groupTitle": self.group_title,
            "groups": [places[group] for group in self.groups],
            "legend": list(self.palette.items()),
            "instances": self.instances,
            "first": self.first,
            "sketchAxes": self.sketch_axes,
            "isPlane": list(self.sketch_axes) == ["x", "y"],
        }
        text = json.dumps(data, separators=(",", ":"))
        return base64.b64encode(gzip.compress(text.encode(), compresslevel=2, mtime=0)).decode()


@functools.cache
def scripts() -> dict[str, str]:
    """The page's scripts, each under the digest by which its security policy allows it.

    Bokeh is not imported, since that is slow and changes the process's warnings and logging.
    """
    bokeh = find_spec("bokeh")
    assert bokeh is not None and bokeh.origin is not None
    folder = Path(bokeh.origin).parent / "server/static/js"
    files = [folder / "bokeh.min.js", folder / "bokeh-api.min.js", Path(__file__).with_suffix(".js")]
    texts = [file.read_text(encoding="utf-8") for file in files]
    return {
        f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}": text for text in texts
    }
