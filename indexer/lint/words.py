"""Finds the files of a project that contain an identifier, whether or not they are being checked."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from io import FileIO
from itertools import takewhile
from pathlib import Path

from .disk import DiskModules
from .rule import ProjectFile

_LETTER = re.compile(rb"[\w\x80-\xff]")  # of an identifier, in UTF-8
_START = 9  # bytes of an identifier


class WordIndex:
    """The identifiers in some files and in the packages that they belong to. Files are read at the first search."""

    def __init__(self, paths: Iterable[Path], modules: DiskModules) -> None:
        self._paths, self._modules = list(paths), modules
        self._found: dict[str, list[ProjectFile]] = {}
        self._by_start: dict[bytes, list[str]] = {}

    def search(self, word: str) -> list[ProjectFile]:
        """Return the files whose text has the identifier `word`."""
        if word not in self._found:
            encoded = word.encode()
            paths = [path for path in self._paths_with(encoded[:_START]) if _has_word(self._files[path], encoded)]
            self._found[word] = [
                ProjectFile(path, self._files[path].decode(errors="replace"), partial(self._modules.module, path))
                for path in sorted(paths, key=lambda path: path.split(os.sep))  # noqa: PTH206
            ]
        return self._found[word]

    def _paths_with(self, start: bytes) -> list[str]:
        """Return the files that contain `start`. Related names start alike, and so share one pass over all files."""
        if start not in self._by_start:
            self._by_start[start] = [path for path, content in self._files.items() if start in content]
        return self._by_start[start]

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


def _has_word(content: bytes, word: bytes) -> bool:
    start = content.find(word)
    while start >= 0 and (_LETTER.match(content, start + len(word)) or (start and _LETTER.match(content, start - 1))):
        start = content.find(word, start + 1)
    return start >= 0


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
