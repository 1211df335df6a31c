"""Refuses an output that would replace something that cannot be made again. Every writer asks before it starts work.

Files are compared by identity, so that links and other spellings of a path make no difference.
"""

import glob
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import duckdb

from ..runtime.errors import DEFAULT_WAIT, IndexBusyError, KernelIndexError
from . import meta
from .connection import reading

EXPORT_MANIFEST, EXPORT_MARK = "manifest.json", "kernelindex_export"
_BENCHMARK_FILES = "benchmark_files"  # a key of `meta`
_SOURCES = """SELECT source, location, list(DISTINCT path) FILTER (path IS NOT NULL)
    FROM sources LEFT JOIN entries USING (source) WHERE NOT contains(location, '://') GROUP BY ALL"""


def check_file(output: Path, db: Path, inputs: Iterable[Path] = (), wait: float = DEFAULT_WAIT) -> None:
    """Raise a KernelIndexError unless a file may be written at `output`. An earlier output may be written again.

    Args:
        output: The file to write.
        db: The index that the command uses. It need not exist.
        inputs: The files that the command reads.
        wait: How many seconds to wait if another program holds the index.
    """
    if output.is_dir():
        raise KernelIndexError(f"cannot write {output}: Is a directory, not a plain file")
    if _is_of_an_index(output, db):
        raise KernelIndexError(f"writing {output} would overwrite an index or its files; --db names the one to read")
    if output.is_file() and (what := next(_roles(output, db, inputs, wait), None)):
        raise KernelIndexError(f"writing {output} would overwrite {what}: choose another name")


def check_folder(folder: Path, db: Path, wait: float = DEFAULT_WAIT) -> None:
    """Raise a KernelIndexError if replacing `folder` would take the index `db`, or a file that it read, along."""
    target = folder.resolve()
    if _is_of_an_index(folder, db) or db.resolve().is_relative_to(target):
        raise KernelIndexError(f"{folder} holds an index or is one of its files: choose another folder")
    if target.is_dir():
        for what, file in _files_in_use(db, wait):
            if file.resolve().is_relative_to(target) and file.exists():
                raise KernelIndexError(f"{folder} holds {what}: choose another folder")


def keep_benchmark_files(con: duckdb.DuckDBPyConnection, files: Mapping[str, list[str]]) -> None:
    """Record each benchmark's `files`, by its name, so that no later output replaces them. An empty list drops one."""
    if files:
        known = _benchmark_files(con) | dict(files)
        meta.put(con, _BENCHMARK_FILES, json.dumps({name: paths for name, paths in known.items() if paths}))


def _benchmark_files(con: duckdb.DuckDBPyConnection) -> dict[str, list[str]]:
    return dict(json.loads(meta.get(con, _BENCHMARK_FILES) or "{}"))


def same_file(one: Path, other: Path) -> bool:
    """Return whether both paths lead to one existing file."""
    with suppress(OSError, ValueError):
        return one.samefile(other)
    return False


def files_under(place: str) -> Iterator[Path]:
    """Yield the file `place`, or the files under that folder or glob."""
    for match in [place] if os.path.exists(place) else glob.iglob(place, recursive=True):  # noqa: PTH110, PTH207
        if Path(match).is_dir():
            yield from (Path(folder, name) for folder, _, names in os.walk(match) for name in names)
        else:
            yield Path(match)


def _is_of_an_index(path: Path, db: Path) -> bool:
    """Whether `path` is an index, its log, or in its work folder. For `db` they need not exist yet."""

    def is_index(file: Path) -> bool:
        return file == db.resolve() or (file.suffix == ".duckdb" and not file.is_dir()) or _is_database(file)

    target = path.resolve()
    owners = [up.with_suffix("") for up in (target, *target.parents) if up.suffix == ".work"]
    return any(map(is_index, [target, *owners, *([target.with_suffix("")] if target.suffix == ".wal" else [])]))


def _is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"  # after the header's checksum


def _roles(output: Path, db: Path, inputs: Iterable[Path], wait: float) -> Iterator[str]:
    """Yield a phrase for each reason to keep the existing file `output`, such as `an input of this command`."""
    target = output.resolve()
    if any(same_file(file, target) for file in inputs):
        yield "an input of this command"
    yield from (f"a file of the export {up}" for up in target.parents if target in _exported_files(up))
    if any(up.name in ("blobs", "snapshots") and up.parent.name.startswith("datasets--") for up in target.parents):
        yield "a dataset in the Hub's cache"
    if any(up.name == ".git" for up in target.parents):
        yield "a file of a git repository"
    yield from (what for what, file in _files_in_use(db, wait) if same_file(file, target))


def _exported_files(folder: Path) -> list[Path]:
    with suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
        manifest = json.loads((folder / EXPORT_MANIFEST).read_bytes())
        if EXPORT_MARK in manifest:
            return [folder / name for name in (EXPORT_MANIFEST, *manifest["files"])]
    return []


def _files_in_use(db: Path, wait: float) -> Iterator[tuple[str, Path]]:
    """Yield each local file of an indexed source or of a benchmark, with a phrase that names its owner."""
    try:
        with reading(db, wait) as con:
            sources, benchmarks = con.execute(_SOURCES).fetchall(), _benchmark_files(con)
    except IndexBusyError:
        raise
    except KernelIndexError:  # the command creates it, or says what is wrong with it
        return
    yield from ((f"the benchmark {name}", Path(file)) for name, files in benchmarks.items() for file in files)
    for source, location, paths in sources:
        what = f"the indexed source {source}"
        if paths and not Path(location).is_file():
            yield from ((what, root / path) for root in _roots(Path(location)) for path in paths)
        else:
            yield from ((what, file) for file in files_under(location))


def _roots(location: Path) -> Iterator[Path]:
    """Yield the folders that an entry's `path` may be relative to: the source's own, and its parents in a package."""
    root = next(up for up in (location, *location.parents) if up.is_dir())
    yield root
    while (root / "__init__.py").is_file() and root != root.parent:
        yield (root := root.parent)
