"""Finds the file behind an imported name, among a source's paths or on disk."""

import posixpath
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

_INIT = "__init__.py"
Exists = Callable[[str], bool]  # whether there is a file at a relative path
_NEVER_LOCAL = sys.stdlib_module_names | {"torch", "triton"}


class ImportPaths:
    """The paths of a source's Python files, relative to its root."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = frozenset(paths)
        self._inside: dict[str, list[str]] = defaultdict(list)  # by folder
        self._roots: dict[str, list[str]] = defaultdict(list)  # by name, the folders with such a top-level package
        self._names = {part for path in self._paths for part in path.removesuffix(".py").split("/")}
        self._found: dict[tuple[str, str], str | None] = {}  # by the importer's folder and the name
        for path in sorted(self._paths):
            for folder in _folders_above(path):
                self._inside[folder].append(path)
            folder, file = posixpath.split(path)
            root, package = posixpath.split(folder)
            if file == _INIT and package and not _is_package(root, self._paths.__contains__):
                self._roots[package].append(root)

    def find(self, importer: str, name: str) -> str | None:
        """Return the path of the module `name` as the file `importer` sees it, or None if the source has none.

        An absolute name is looked for in the `import_roots`. Failing that, it is looked for in the source's top-level
        package of that name, if there is just one.
        """
        if (last := name.rpartition(".")[2]) and last not in self._names:  # most imported names are no modules
            return None
        if (key := (importer.rpartition("/")[0], name)) not in self._found:
            self._found[key] = self._search(importer, name)
        return self._found[key]

    def _search(self, importer: str, name: str) -> str | None:
        dotted, above = name.lstrip("."), list(_folders_above(importer))
        level, top = len(name) - len(dotted), dotted.partition(".")[0]
        if level:
            roots = above[level - 1 : level]
        elif top in _NEVER_LOCAL:
            return None
        else:
            roots = import_roots(importer, self._paths.__contains__)
            roots += self._roots[top] if len(self._roots.get(top, ())) == 1 else []
        return find_module(dotted, roots, self._paths.__contains__)

    def inside(self, path: str) -> list[str]:
        """Return all files of the package whose `__init__.py` is `path`. Any other file has none."""
        folder, file = posixpath.split(path)
        return self._inside[folder] if file == _INIT else []


def import_roots(importer: str, exists: Exists) -> list[str]:
    """Return where `importer`'s absolute imports may start: each folder above it that is no package, and its `src`."""
    plain = (up for up in _folders_above(importer) if not _is_package(up, exists))
    return [posixpath.join(up, sub) for up in plain for sub in ("", "src")]


def find_module(name: str, roots: Iterable[str], exists: Exists) -> str | None:
    """Return the path of the dotted `name` under the first of `roots` that has it."""
    places = (posixpath.join(root, *name.split(".")).rstrip("/") for root in roots)
    return next((path for place in places for path in module_paths(place) if exists(path)), None)


def _is_package(folder: str, exists: Exists) -> bool:
    return bool(folder) and exists(f"{folder}/{_INIT}")


def module_paths(place: str) -> tuple[str, str]:
    """Return the two files that a module at `place`, such as `a/b`, can be, in the order that Python tries them."""
    return posixpath.join(place, _INIT), f"{place}.py"


def _folders_above(path: str) -> Iterator[str]:
    while path:
        yield (path := path.rpartition("/")[0])
