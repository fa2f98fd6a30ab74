"""A run's instances and results in the formats of other tools."""

from pipeline.problems import registry

TABLE_FORMATS = ("csv", "isa", "aslib")
"""The formats that a run of any problem has."""
FILE_FORMATS = {name: tuple(registry.part(name, "files").FORMATS) for name in registry.BUILT_IN}
"""Each built-in problem's own formats."""
FORMATS = (*(format for formats in FILE_FORMATS.values() for format in formats), *TABLE_FORMATS, "ioh")
