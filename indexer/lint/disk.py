"""Parses Python files from disk, and finds the files that they import."""

import os
from functools import cache
from importlib.util import decode_source
from io import FileIO
from pathlib import Path

from ..flow import Loader, Module
from ..import_paths import find_module, import_roots
from ..syntax import parse
from .unparsed import UnparsedModule

_PROJECT_FILES = (".git", "pyproject.toml", "setup.py")


class DiskModules:
    """The modules that have been read so far. Each file is parsed once, so that its kernels keep their identity."""

    def __init__(self) -> None:
        self._modules: dict[str, Module] = {}
        self._is_file = cache(os.path.isfile)  # it raises no OSError
        self._real_folder, self._package = cache(os.path.realpath), cache(self._package_at)
        self._starts = cache(self._starts_of)

    def module(self, path: Path | str, text: str | None = None) -> Module:
        """Return the module at `path`. The file is read unless its `text` is given.

        There may be many, so their paths are handled as strings, which are quicker than `Path`.
        """
        folder, file = os.path.split(os.path.realpath(path) if os.path.islink(path) else path)  # noqa: PTH114
        folder = self._real_folder(folder)
        if (path := f"{folder}/{file}") not in self._modules:
            (package, loader), stem = self._package(folder), os.path.splitext(file)[0]  # noqa: PTH122
            place = package if stem == "__init__" else f"{package}.{stem}" if package else stem, package, loader
            self._modules[path] = UnparsedModule(_read(path), *place) if text is None else Module(parse(text), *place)
        return self._modules[path]

    def _package_at(self, folder: str) -> tuple[str, Loader]:
        """Return the dotted name of `folder`, and the loader of the files in it."""

        def exists(inner: str) -> bool:
            return self._is_file(f"{base}/{inner}")

        @cache
        def load(name: str) -> Module | None:
            found = find_module(name, roots, exists) if name else None
            return self.module(f"{base}/{found}") if found else None

        base, named_from = self._starts(place := Path(folder))
        importer = (place / "__init__.py").relative_to(base).as_posix()
        # A relative import arrives as an absolute name, which starts from `named_from`.
        roots = ["/".join(named_from.relative_to(base).parts), *import_roots(importer, exists)]
        return ".".join(place.relative_to(named_from).parts), lambda name, _: load(name)

    def _starts_of(self, folder: Path) -> tuple[Path, Path]:
        """Return the outermost folder that imports in `folder` may start from, and the one that names its modules."""
        if folder == folder.parent or any((folder / name).exists() for name in _PROJECT_FILES):
            return folder.parent, folder
        base, named_from = self._starts(folder.parent)
        return base, named_from if folder.name.isidentifier() else folder


def _read(path: str) -> str:
    try:
        with FileIO(path) as file:
            return decode_source(file.readall())
    except (OSError, SyntaxError, ValueError):  # a file that cannot be read defines nothing
        return ""
