"""Finds the files of a project that contain an identifier, whether or not they are being checked."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from io import FileIO
from itertools import takewhile
from pathlib import Path

from ..flow import Module
from .disk import DiskModules
from .rule import ProjectFile

_LETTER = rb"[\w\x80-\xff]"  # of an identifier, in UTF-8


class WordIndex:
    """The identifiers in some files and in the packages that they belong to. Files are read at the first search."""

    def __init__(self, paths: Iterable[Path], modules: DiskModules) -> None:
        self._paths, self._modules = list(paths), modules
        self._found: dict[str, list[ProjectFile]] = {}

    def search(self, word: str) -> list[ProjectFile]:
        """Return the files whose text has the identifier `word`."""
        if word not in self._found:
            encoded, files = word.encode(), self._files
            whole = re.compile(rb"%b(?<!%b%b)(?!%b)" % (escaped := re.escape(encoded), _LETTER, escaped, _LETTER))
            paths = [path for path, content in files.items() if encoded in content and whole.search(content)]
            self._found[word] = [
                ProjectFile(path, files[path].decode(errors="replace"), partial(self._module, path))
                for path in sorted(paths, key=lambda path: path.split(os.sep))  # noqa: PTH206
            ]
        return self._found[word]

    def _module(self, path: str) -> Module:
        return self._modules.module(Path(path))

    @cached_property
    def _files(self) -> dict[str, bytes]:
        """The content of each file. There are many, so their paths stay strings, which are quicker than `Path`."""
        packages = filter(None, {_top_package(folder) for folder in {path.parent for path in self._paths}})
        paths = {str(path) for path in self._paths if path.is_file()}.union(*map(_python_files, packages))
        found = {}
        for path in paths:
            with suppress(OSError), FileIO(path) as file:  # a file that cannot be read uses nothing
                found[path] = file.readall()
        return found


def _python_files(package: Path) -> Iterator[str]:
    """Yield the Python files in `package`, at any depth. Linked folders are left out."""
    for folder in (folders := [str(package)]):
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders += [entry.path] * (entry.name != "__pycache__")
                elif entry.name.endswith(".py") and (os.path.isfile(entry) if entry.is_symlink() else entry.is_file()):  # noqa: PTH113
                    yield entry.path


def _top_package(folder: Path) -> Path | None:
    """Return the outermost package around `folder`. Folders between the two need no `__init__.py`."""
    above = takewhile(lambda each: each.name.isidentifier(), (folder, *folder.parents))
    return next((each for each in reversed(list(above)) if (each / "__init__.py").is_file()), None)
