"""Resolves a path, glob or address to sources, choosing the reader for each."""

import glob
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...runtime.errors import KernelIndexError
from ...runtime.progress import Progress, no_progress
from ..records import PassedOver
from ..storable import storable
from . import folder, logs, repository
from .archive import ARCHIVES, Archive
from .binary import PICKLE_REFUSAL, has_pickle_suffix, is_binary, is_pickle, read_head
from .formats import READERS, extension, table_format
from .local_card import declared_for
from .partitions import DATASET_METADATA, dataset_name, saved_shards
from .source import NotACorpusError, Refused, Source
from .table import Table
from .tree_files import LOGS, MAX_FILE, NOTEBOOK, is_code

KERNELBOOK = "hf://datasets/GPUMODE/KernelBook"
_KERNELBOOK_FILE = "dataset_permissive.parquet"


def resolve(given: str, ref: str | None = None, progress: Progress = no_progress) -> list[Source]:
    """Return the sources that `given` names.

    Each table and each archive is one source, and so is all the code of a folder or a repository.

    Args:
        given: A file, a folder, a glob, a git URL, `hf://datasets/OWNER/NAME`, or `kernelbook`. A repository or dataset
            may be followed by `@REF`.
        ref: The branch, tag or commit to read from a git repository, if `given` names none.
        progress: Called while a dataset is downloaded.

    Raises:
        KernelIndexError: `given` does not exist, cannot be fetched, or holds nothing that can be indexed.
    """
    short, at, revision = given.partition("@")
    if short == "kernelbook":
        dataset = _from_hub(f"{KERNELBOOK}{at}{revision}/{_KERNELBOOK_FILE}", progress)
        return [replace(dataset, name="GPUMODE/KernelBook")]
    if given.startswith("hf://"):
        return [_from_hub(given, progress)]
    if "://" in given:
        return [repository.at_address(given, ref)]
    path = Path(given).expanduser()
    before, _, after = str(path).rpartition("@")
    if before and not path.exists() and Path(before).is_dir():
        path, ref = Path(before), after
    if ref and path.exists():
        return list(filter(None, [repository.on_disk(path, ref)]))
    if path.is_file():
        return [_from_file(path, given)]
    if found := _from_folder(path.resolve()) if path.is_dir() else _from_glob(path, given):
        return found
    raise KernelIndexError(f"{given}: it holds no PyTorch or Triton code, and no Parquet, Arrow, JSON or CSV file")


def _from_file(path: Path, given: str) -> Source:
    head = read_head(path)
    if has_pickle_suffix(path) or is_pickle(head):
        raise KernelIndexError(f"{given}: {PICKLE_REFUSAL}")
    if path.name.lower().endswith(ARCHIVES):
        return _from_archive(path, False)
    if table_format(path):
        return _from_table(path, False)
    if path.name.lower().endswith(LOGS) and is_binary(head):
        raise KernelIndexError(f"{given}: it is a binary file or UTF-16 text; a log must be text in UTF-8")
    if not (is_code(path.name) or path.suffix == ".md" or _is_log(path)):
        kinds = ", ".join((*READERS, ".py", NOTEBOOK, ".md", *LOGS, *ARCHIVES))
        raise KernelIndexError(f"{given}: not a kind of file that can be indexed ({kinds})")
    file = path.parent.resolve() / path.name
    # A .py file counts as found, not named, because a shell's *.py may match irrelevant files.
    return folder.of_files(file.parent, [file], file, found=path.suffix in (".py", NOTEBOOK))


def _is_log(path: Path) -> bool:
    content = path.read_bytes() if path.stat().st_size <= MAX_FILE else b""
    return not is_binary(content) and logs.may_hold_graphs(content)


def _from_folder(top: Path) -> list[Source]:
    commit = repository.on_disk(top, None) if repository.is_repository(top) else None
    files = sorted(folder.walk(top))
    outside = [file for file in files if file.is_symlink() and not folder.stays_inside(file, top)]
    refused = [
        Refused(name="", location=storable(str(link)), found=True, reason="it is a link that leads out of the folder")
        for link in outside
        if extension(link) in READERS or is_code(link.name)
    ]
    code = commit or folder.of_files(top, [file for file in files if not file.is_symlink()], top)
    return [*_combine(code, sorted(set(files) - set(outside))), *refused]


def _from_glob(pattern: Path, given: str) -> list[Source]:
    matches = [Path(os.path.abspath(match)) for match in glob.glob(str(pattern), recursive=True)]  # noqa: PTH100, PTH207
    if not matches:
        raise KernelIndexError(f"{given}: no such file or folder")
    inside = (file for match in matches if match.is_dir() for file in folder.walk(match) if not file.is_symlink())
    files = sorted({*inside, *filter(Path.is_file, matches)})
    location = Path(os.path.abspath(pattern))  # noqa: PTH100
    top = next(up for up in location.parents if not glob.has_magic(str(up)))
    return _combine(folder.of_files(top, [file for file in files if is_code(file.name)], location), files)


def _combine(code: Source, files: Sequence[Path]) -> list[Source]:
    """Return `code`, if it has a relevant file, and the tables in `files`. Archives are included only without code."""
    archives = [file for file in files if file.name.lower().endswith(ARCHIVES)]
    tables = _tables(files)
    pickles = [
        Refused(name="", location=storable(str(file)), found=True, reason=PICKLE_REFUSAL)
        for file in files
        if has_pickle_suffix(file) and file.suffix != ".pth"  # in site-packages, that is a list of paths
    ]
    with suppress(NotACorpusError):
        if any(not isinstance(item, PassedOver) for item in code.read()):
            return [code, *(_beside(code, table) for table in tables), *pickles]
    return [*tables, *(_from_archive(file, True) for file in archives), *pickles]


def _beside(code: Source, table: Source) -> Source:
    """Mark a table as found among code. Sources are told apart by location, which a saved dataset may share with it."""
    location = f"{table.location}/state.json" if table.location == code.location else table.location
    return replace(table, incidental=True, location=location)


def _tables(files: Sequence[Path]) -> list[Source]:
    """Return a source for each table file, and one for all the shards of each dataset that `save_to_disk` wrote."""
    known = set(files)
    saved = {file.parent: saved_shards(file) for file in files if file.name == "state.json"}
    saved = {place: shards for place, shards in saved.items() if not known.isdisjoint(shards)}

    def is_table(file: Path) -> bool:
        in_dataset = file.parent in saved and (file.suffix == ".arrow" or file.name == "state.json")  # or its caches
        return extension(file) in READERS and not in_dataset and file.name not in DATASET_METADATA

    return [*map(_from_dataset, saved, saved.values()), *(_from_table(file, True) for file in filter(is_table, files))]


def _from_dataset(place: Path, shards: tuple[Path, ...]) -> Source:
    table = _from_table(shards[0], True)
    return replace(table, name=storable(dataset_name(place)), location=storable(str(place.resolve())), files=shards)


def _from_archive(path: Path, found: bool) -> Source:
    location = path.parent.resolve() / path.name
    return Archive(name=storable(path.name), location=storable(str(location)), path=location, found=found)


def _from_table(path: Path, found: bool) -> Table:
    location = path.parent.resolve() / path.name  # keep a link's name: the Hub's cache names its targets by hash
    return Table(
        name=storable(path.name),
        location=storable(str(location)),
        files=(location,),
        declared=declared_for(location),
        found=found,
    )


def _from_hub(address: str, progress: Progress) -> Source:
    from .hub_dataset import at_address

    return at_address(address, progress)
