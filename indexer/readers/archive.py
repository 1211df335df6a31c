"""Wheels and source archives, read in memory. Nothing is unpacked to disk, and no link is followed."""

import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from ...runtime.errors import KernelIndexError, first_line
from ..storable import storable
from .source import file_sha256
from .tree import Tree
from .tree_files import MAX_FILE, File, is_wanted

ZIPS = (".whl", ".zip", ".egg")
ARCHIVES = (*ZIPS, ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MAX_MEMBERS = 500_000
MAX_HELD = 1 << 30  # bytes of code and metadata kept in memory
MAX_UNPACKED = 32 << 30  # bytes of all members: a tar file has to be decompressed to be listed
_ARCHIVE_ERRORS = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)


class _Member(NamedTuple):
    name: str
    size: int
    regular: bool
    open: Callable[[], IO[bytes] | None]


@dataclass(frozen=True, kw_only=True)
class Archive(Tree):
    """A zip or tar file as a source."""

    path: Path

    def sha256(self) -> str:
        return file_sha256(self.path)

    @contextmanager
    def listing(self) -> Iterator[Sequence[File]]:
        members = _zip_members(self.path) if self.path.name.lower().endswith(ZIPS) else _tar_members(self.path)
        try:
            files = _strip_top_folder(list(_load(members)))
        except KernelIndexError as error:
            raise KernelIndexError(f"{self.location}: {error}") from error
        except (*_ARCHIVE_ERRORS, RuntimeError) as error:  # zipfile: encrypted, or unknown compression
            cause = f"it is cut off, damaged or not an archive: {first_line(error)}"
            raise KernelIndexError(f"{self.location}: {cause}") from error
        yield files


def _zip_members(path: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(path) as archive:
        for info in archive.infolist():
            regular = not info.is_dir() and not stat.S_ISLNK(info.external_attr >> 16)
            yield _Member(info.filename, info.file_size, regular, partial(archive.open, info))


def _tar_members(path: Path) -> Iterator[_Member]:
    with tarfile.open(path) as archive:
        for info in archive:
            yield _Member(info.name, info.size, info.isreg(), partial(archive.extractfile, info))


def _load(members: Iterator[_Member]) -> Iterator[File]:
    """Read the code and metadata files into memory, within the limits on count and size."""
    loaded = unpacked = 0
    for count, member in enumerate(members, 1):
        path = PurePosixPath(storable(member.name).replace("\\", "/"))
        wanted = member.regular and is_wanted(str(path)) and "__MACOSX" not in path.parts
        size = member.size if wanted and member.size <= MAX_FILE else 0
        loaded, unpacked = loaded + size, unpacked + member.size
        if count > MAX_MEMBERS or loaded > MAX_HELD or unpacked > MAX_UNPACKED:
            raise KernelIndexError(
                f"it is past the limit of {MAX_MEMBERS:,} files, {MAX_UNPACKED >> 30} GB or {MAX_HELD >> 30} GB of code"
            )
        if wanted and (path.is_absolute() or ".." in path.parts):
            yield File(str(path), 0, _reject_outside_path)
        elif wanted and (file := member.open()):
            with file:
                yield File(str(path), member.size, partial(bytes, file.read(size)))


def _reject_outside_path() -> bytes:
    raise KernelIndexError("its path leads outside the archive")


def _strip_top_folder(files: list[File]) -> list[File]:
    """Remove a top folder that all files share, unless it is a Python package.

    A source archive keeps everything in NAME-VERSION/, which would give the same file a new id in each release.
    """
    tops = {file.path.partition("/")[0] for file in files if file.load is not _reject_outside_path}
    top = f"{tops.pop()}/" if len(tops) == 1 else ""
    if any(file.path == f"{top}__init__.py" for file in files):
        return files
    return [file._replace(path=file.path.removeprefix(top)) for file in files]
