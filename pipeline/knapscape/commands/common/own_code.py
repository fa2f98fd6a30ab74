"""The user's code in a run: its files and its objects, and how it differs from an earlier run's."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from knapscape.config.schema import Config
from knapscape.folders.code_copy import file_digest, write_copy
from knapscape.problems.programs import program_files
from knapscape.usercode.files import module_files
from knapscape.usercode.fingerprints import Fingerprint


class OwnCode:
    """That of a `config`. Make it before the run is prepared, and call `settle` afterwards."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._before = self._fingerprints()
        self.files: dict[str, Path] = {}
        """By the names that they have in the run's copy."""
        self.digests: dict[str, Any] = {}
        """For the summary: those of the `files`, and those of the parts of the `objects`."""

    def settle(self) -> None:
        """Look at the code, now that it is loaded."""
        config, after = self._config, self._fingerprints()
        folder = config.plugin_dir or "."
        modules = [name.rpartition(".")[0] for name in config.dotted_names()]
        self.files = module_files([module for module in modules if module in sys.modules], folder)
        imported = [name for fingerprint in after.values() for name in fingerprint.modules]
        self.files |= module_files([], str(Path(folder).absolute()), imported)
        for name, command in config.solver.commands.items():
            for file in program_files(name, command, folder):
                if file.is_relative_to(folder):
                    self.files[str(file.relative_to(folder))] = file
        self.digests = {
            "files": {name: file_digest(file) for name, file in self.files.items()},
            # A part that changes when the object is used, such as a counter or a cache, is no code.
            "objects": {
                label: {
                    part: digest
                    for part, digest in fingerprint.parts.items()
                    if self._before[label].parts.get(part) == digest
                }
                for label, fingerprint in after.items()
            },
        }

    def __bool__(self) -> bool:
        return bool(self.files or self._before)

    def copy_to(self, run: Path) -> None:
        """Write the run's `code/`."""
        write_copy(run, self.files, {label: found.sources for label, found in self._before.items()})

    def changes_since(self, earlier: Mapping[str, Any]) -> list[str]:
        """A clause on each difference from the `earlier` digests. Code that only one has does not count."""
        changed = [
            f"{self.files[name]} has changed"
            for name, digest in earlier.get("files", {}).items()
            if self.digests["files"].get(name, digest) != digest
        ]
        for label, parts in earlier.get("objects", {}).items():
            now = self._before[label].parts if label in self._before else {}
            part = next((part for part, digest in parts.items() if now.get(part, digest) != digest), None)
            if part is not None:
                changed.append(f"{label} has changed (in {part})" if part else f"{label} has changed")
        return changed

    def _fingerprints(self) -> dict[str, Fingerprint]:
        objects = self._config.objects.by_label
        return {label: Fingerprint(value) for label, value in objects.items() if not isinstance(value, str)}
