"""Derives a file's module name, package and licence from its place in a tree of files."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from ...runtime.errors import KernelIndexError
from ..license_text import license_files, nearest, recognise
from ..storable import storable
from .code import dotted_name
from .packages import METADATA, Package, packages
from .tree_files import File

_SPDX_TAG = re.compile(r"^#\s*SPDX-License-Identifier:[ \t]*(\S.*?)\s*$", re.MULTILINE)
_HEADER_LENGTH = 2_000  # characters
_ROOT = PurePosixPath()
_AT_THE_ROOT = "any.py"  # the path whose licence is that of the whole tree


class TreeLayout:
    """The packages and licence files in a tree, and which files each applies to."""

    def __init__(self, files: Sequence[File]) -> None:
        self._files = {file.path: file for file in files}
        self._license_files = license_files(self._files)
        self._recognised: dict[str, list[str]] = {}
        self._packages = packages({path: self._text(path) for path in self._files if METADATA.search(path)})

    def _text(self, path: str) -> str:
        with suppress(OSError, KernelIndexError):  # an unreadable file counts as empty
            return self._files[path].content().decode("utf-8-sig", errors="replace")
        return ""

    def package(self, path: str) -> Package:
        """Return the innermost package that contains `path`, or an empty `Package`."""
        file = PurePosixPath(path)
        return next((self._packages[place] for place in (file, *file.parents) if place in self._packages), Package())

    def root_package(self) -> Package:
        """Return the package at the tree's root, else the tree's only package, else an empty `Package`."""
        if root := self._packages.get(_ROOT):
            return root
        found = {self.package(path) for path in self._files if path.endswith(".py")} - {Package()}
        return found.pop() if len(found) == 1 else Package()

    def license(self) -> str | None:
        """Return the licence of the tree as a whole, from its package metadata or its licence files."""
        package = self.root_package()
        in_files = self._nearest_licenses(_AT_THE_ROOT) or self._nearest_licenses(package.metadata)
        return package.license or " AND ".join(in_files) or None

    def license_text(self) -> str | None:
        """Return the text of the licence files at the tree's root, or else of those beside its package metadata."""
        files = self._license_files
        names = nearest(files, _AT_THE_ROOT) or nearest(files, self.root_package().metadata)
        return storable("\n\n".join(map(self._text, names))) or None

    def _nearest_licenses(self, path: str) -> tuple[str, ...]:
        names = nearest(self._license_files, path)
        self._recognised |= {name: recognise(self._text(name)) for name in names if name not in self._recognised}
        return tuple(dict.fromkeys(spdx for name in names for spdx in self._recognised[name]))

    def _module_name(self, path: str) -> str | None:
        """Return the dotted name, starting at the outermost folder that has an `__init__.py`."""
        file = PurePosixPath(path)
        top = next((up for up in reversed(file.parents[:-1]) if f"{up}/__init__.py" in self._files), None)
        if top is None or not all(part.isidentifier() for part in file.parent.relative_to(top.parent).parts):
            return dotted_name(path)
        return ".".join(file.with_suffix("").relative_to(top.parent).parts).removesuffix(".__init__")

    def provenance(self, path: str, text: str) -> dict[str, Any]:
        """Return the module name, package and licences of the file `path` with this `text`, as `Entry` fields."""
        package, tag = self.package(path), _SPDX_TAG.search(text, 0, _HEADER_LENGTH)
        own = Package(license=tag[1]).licenses if tag else ()
        return {
            "module_name": self._module_name(path) if path.endswith(".py") else None,
            "package": package.name,
            "package_version": package.version,
            "licenses": own
            or self._nearest_licenses(path)
            or package.licenses
            or self._nearest_licenses(package.metadata),
        }
