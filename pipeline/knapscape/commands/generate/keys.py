"""How `generate` chooses its method where a descriptor is given, and its length where instances are."""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from knapscape.commands.common.search_keys import SearchKeys
from knapscape.config.catalogue import groups
from knapscape.config.loading import composed
from knapscape.config.rules import Data
from knapscape.files import expanded
from knapscape.folders.folder import Run


class GenerateKeys(SearchKeys):
    sizes = ("search.generations", "search.repeats")

    def completed(self, data: Data, given: Collection[str]) -> Data:
        """A search from given instances is not compiled, and has less far to go."""
        generations = data["auto"]["near"].get(data["near"])
        if generations is None or {"search", "search.generations", "preset"} & set(given):
            return data
        return data | {"search": data["search"] | {"generations": generations}}

    def implied_words(self, data: Data, given: Collection[str]) -> list[str]:
        """A descriptor runs under the method that it was learned for, or else under `evolve`'s default."""
        is_chosen = "method" in given or data["method"] != groups()["method"][0]
        if is_chosen or not any(key.partition(".")[0] == "descriptor" for key in given):
            return []
        path = data["descriptor"]["path"]
        method = _method_of(expanded(path)) if path else None
        if method not in groups()["method"]:
            method = composed([f"problem={data['problem']}"], "evolve")["method"]
        return [f"method={method}"]


def _method_of(path: Path) -> str | None:
    """That of the run which made a descriptor. One that cannot be read is reported when it is loaded."""
    with suppress(OSError, ValueError, AttributeError):
        file = path / "descriptor.json" if path.is_dir() else path
        return json.loads(file.read_bytes()).get("method") or Run.open(file.parent).config.get("method")
    return None
