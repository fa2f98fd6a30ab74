"""The files of a user's own modules, and of those that they import."""

import ast
import importlib.util
import site
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path


def module_files(modules: Sequence[str], plugin_dir: str, more: Sequence[str] = ()) -> dict[str, Path]:
    """Each file that the loaded `modules` are, or import, directly or through each other.

    A file's key is its path from the folder that it is imported from. `more` names modules that need not
    exist.

    Only files count that lie in `plugin_dir` or beside one of `modules`, and not installed packages. The
    import statements are read, not run, so those inside functions count too.
    """
    folders = {plugin_dir}
    for module in modules:
        if file := getattr(sys.modules[module], "__file__", None):
            folders.add(str(Path(file).parents[module.count(".") + (Path(file).stem == "__init__")]))
    folders -= {*site.getsitepackages(), site.getusersitepackages()}
    in_order = sorted(folders, key=lambda folder: (folder == plugin_dir, folder))
    return {name: file for folder in in_order for name, file in _files_in([*modules, *more], folder).items()}


def _files_in(modules: Sequence[str], folder: str) -> dict[str, Path]:
    found, waiting, seen = {}, list(modules), set()
    while waiting:
        for name, package, file in _files_of(waiting.pop(), folder):
            if name not in seen:
                seen.add(name)
                found[str(file.absolute().relative_to(Path(folder).absolute()))] = file.absolute()
                waiting += _imports(file.read_bytes(), package) if file.suffix == ".py" else []
    return dict(sorted(found.items()))


def _files_of(module: str, folder: str) -> Iterator[tuple[str, str, Path]]:
    """The name, package and file of each module under `folder` that importing `module` runs."""
    parts, places = module.split("."), [folder]
    if parts[0] == "knapscape":  # for those who work in its checkout
        return
    for end, part in enumerate(parts, 1):
        spec = PathFinder.find_spec(part, places)
        if spec is None:
            return
        is_package = spec.submodule_search_locations is not None
        if spec.origin:
            yield ".".join(parts[:end]), ".".join(parts[: end - (not is_package)]), Path(spec.origin)
        places = [str(Path(places[0], part))] if is_package else []
        if not places:
            return


def _imports(source: bytes, package: str) -> Iterator[str]:
    with suppress(SyntaxError):  # then Python cannot have imported it either
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                    yield from (f"{base}.{alias.name}" for alias in node.names)
