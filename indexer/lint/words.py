"""Finds the files of a project that contain an identifier, whether or not they are being checked."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from io import FileIO
from itertools import takewhile
from pathlib import Path

from ..flow import Module
from .disk import DiskModules

_LETTER = rb"[\w\x80-\xff]"  # of an identifier, in UTF-8


class WordIndex:
    """The identifiers in some files and in the packages that they belong to. Files are read at the first search."""

    def __init__(self, paths: Iterable[Path], modules: DiskModules) -> None:
        self._paths, self._modules = list(paths), modules
        self._found: dict[str, list[Module]] = {}

    def search(self, word: str) -> list[Module]:
        """Return the modules whose text has the identifier `word`."""
        if word not in self._found:
            encoded = word.encode()
            whole = re.compile(rb"%b(?<!%b%b)(?!%b)" % (escaped := re.escape(encoded), _LETTER, escaped, _LETTER))
            paths = [
                Path(path) for path, content in self._files.items() if encoded in content and whole.search(content)
            ]
            self._found[word] = list(map(self._modules.module, sorted(paths)))
        return self._found[word]

    @cached_property
    def _files(self) -> dict[str, bytes]:
        """The content of each file. There are many, so their paths stay strings, which are quicker than `Path`."""
        packages = filter(None, {_top_package(folder) for folder in {path.parent for path in self._paths}})
        inside = (f"{folder}/{name}" for top in packages for folder, _, names in os.walk(top) for name in names)
        found = {}
        for path in filter(
            os.path.isfile, {*map(str, self._paths), *(each for each in inside if each.endswith(".py"))}
        ):
            with suppress(OSError), FileIO(path) as file:  # a file that cannot be read uses nothing
                found[path] = file.readall()
        return found


def _top_package(folder: Path) -> Path | None:
    """Return the outermost package around `folder`. Folders between the two need no `__init__.py`."""
    above = takewhile(lambda each: each.name.isidentifier(), (folder, *folder.parents))
    return next((each for each in reversed(list(above)) if (each / "__init__.py").is_file()), None)
