"""Parses Python files from disk, and finds the files that they import."""

import os
from functools import cache
from importlib.util import decode_source
from pathlib import Path

from ...runtime.errors import first_line
from ..flow import Loader, Module
from ..import_paths import find_module, import_roots
from ..syntax import Source, parse

_PROJECT_FILES = (".git", "pyproject.toml", "setup.py")


class DiskModules:
    """The modules that have been read so far. Each file is parsed once, so that its kernels keep their identity."""

    def __init__(self) -> None:
        self._modules: dict[Path, Module] = {}
        self._is_file = cache(os.path.isfile)  # it raises no OSError
        self._resolved, self._folders = cache(Path.resolve), cache(_folders)

    def module(self, path: Path, text: str | None = None) -> Module:
        """Return the module at `path`. The file is read unless its `text` is given."""
        path = self._resolved(path)
        if path not in self._modules:
            base, named_from = self._folders(path.parent)
            *package, stem = path.with_suffix("").relative_to(named_from).parts
            name = ".".join(package if stem == "__init__" else [*package, stem])
            source = _read(path) if text is None else parse(text)
            self._modules[path] = Module(source, name, ".".join(package), self._loader(path, base, named_from))
        return self._modules[path]

    def _loader(self, path: Path, base: Path, named_from: Path) -> Loader:
        def exists(inner: str) -> bool:
            return self._is_file(f"{base}/{inner}")

        @cache
        def load(name: str, importer: Module) -> Module | None:
            found = find_module(name, roots, exists) if name else None
            return self.module(base / found) if found else None

        # A relative import arrives as an absolute name, which starts from `named_from`.
        roots = ["/".join(named_from.relative_to(base).parts), *import_roots(path.relative_to(base).as_posix(), exists)]
        return load


def _read(path: Path) -> Source:
    """Read a file that is not being checked. Little of it is needed, and its errors do not matter."""
    try:
        return parse(decode_source(path.read_bytes()), lazily=True)
    except (OSError, SyntaxError, ValueError) as error:
        return Source([], first_line(error))


def _folders(folder: Path) -> tuple[Path, Path]:
    """Return the outermost folder that imports in `folder` may start from, and the one that names its modules."""
    parents = [folder, *folder.parents]
    top = next((up for up in parents if any((up / name).exists() for name in _PROJECT_FILES)), None)
    above = [up for up in parents if top is None or up.is_relative_to(top)]
    named_from = next((up for up in above if not up.name.isidentifier()), above[-1])
    return top.parent if top else above[-1], named_from
