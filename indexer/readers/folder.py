"""Code on disk: a folder, the files that a glob matches, or one file."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ...store.outputs import EXPORT_MANIFEST, EXPORT_MARK
from ..license_text import license_files
from ..storable import storable
from .packages import METADATA
from .tree import Tree
from .tree_files import File, is_wanted

_EXPORT_METADATA = (EXPORT_MANIFEST, "kept.ndjson", "dropped.ndjson", "kernelindex_judge.py")
_SCRIPTS_TABLE = ".scripts.parquet"  # an export's scripts once more, for `datasets`
_IGNORED_FOLDERS = ("__pycache__", "node_modules")


@dataclass(frozen=True, kw_only=True)
class Folder(Tree):
    """A set of files on disk as a source."""

    root: Path  # the entries' paths are relative to this folder
    paths: tuple[Path, ...]

    @contextmanager
    def listing(self) -> Iterator[Sequence[File]]:
        paths = {
            storable(path.relative_to(self.root).as_posix()): path for path in (*self.paths, *self._context_files())
        }
        wanted = sorted(name for name in paths if name == self.only or is_wanted(name))
        yield [File(name, paths[name].stat().st_size, paths[name].read_bytes) for name in wanted]

    def _context_files(self) -> Iterator[Path]:
        """Yield the metadata, licence and `__init__.py` files in the folders between the root and the files."""
        one_a_folder = {path.parent: path for path in self.paths}.values()
        folders = {up for path in one_a_folder for up in path.relative_to(self.root).parents}
        installed = [info for info in self.root.glob("*.dist-info") if not info.is_symlink()]
        for folder in (*(self.root / folder for folder in folders), *installed):
            for path in folder.iterdir():
                name = path.relative_to(self.root).as_posix()
                needed = METADATA.search(name) or license_files([name]) or (self.only and path.name == "__init__.py")
                if needed and path.is_file() and not path.is_symlink():
                    yield path


def of_files(place: Path, paths: Sequence[Path], location: Path, found: bool = False) -> Folder:
    """Make one source from files on disk.

    Args:
        place: The folder that contains the files. If it is inside a Python package, the entries' paths start above the
            package, as they do in its wheel.
        paths: The files.
        location: The file, folder or glob that the user gave.
        found: The value of `Source.found`.
    """
    root = place
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root = root.parent
    single_file = list(paths) == [location]
    return Folder(
        name=storable(location.name if single_file else place.name or "root"),
        location=storable(str(location)),
        root=root,
        paths=tuple(paths),
        only=storable(location.relative_to(root).as_posix()) if single_file else None,
        found=found,
    )


def walk(top: Path) -> Iterator[Path]:
    """Yield the files under `top` that may hold code or data.

    It skips hidden files, linked folders, caches, virtual environments and the metadata files of an export.
    """
    for place, folders, names in os.walk(top):
        folder = Path(place)
        if EXPORT_MANIFEST in names and _is_export(folder / EXPORT_MANIFEST):
            names = [name for name in names if name not in _EXPORT_METADATA and not name.endswith(_SCRIPTS_TABLE)]
        folders[:] = [name for name in folders if not _is_ignored(folder / name)]
        yield from (folder / name for name in names if not name.startswith(".") and (folder / name).is_file())


def _is_ignored(folder: Path) -> bool:
    name = folder.name
    return (
        name.startswith(".")
        or name.endswith(".work")
        or name in _IGNORED_FOLDERS
        or os.path.exists(folder / "pyvenv.cfg")  # noqa: PTH110
    )


def _is_export(manifest: Path) -> bool:
    with suppress(OSError, ValueError, TypeError, RecursionError):
        return manifest.is_file() and EXPORT_MARK in json.loads(manifest.read_bytes())
    return False


def stays_inside(link: Path, top: Path) -> bool:
    """Return whether the symbolic link `link` points into the folder `top`.

    A snapshot in the Hub's cache consists of links into a `blobs` folder beside it, so that folder counts as inside.
    """
    blobs = [up.parent / "blobs" for up in top.parents if up.name == "snapshots"]
    return any(link.resolve().is_relative_to(folder) for folder in (top, *blobs))
