"""Resolves what the user names to sources, each with the reader of its kind."""

import glob
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..errors import KernelIndexError
from .card import declared, read_card
from .formats import READERS, extension
from .rows import storable
from .source import Source
from .table import Table

KERNELBOOK = "hf://datasets/GPUMODE/KernelBook"
_KERNELBOOK_FILE = "dataset_permissive.parquet"


def resolve(given: str) -> list[Source]:
    """A Hub dataset is one source. On disk, each file is one."""
    short, at, revision = given.partition("@")
    if short == "kernelbook":
        return [replace(_from_hub(f"{KERNELBOOK}{at}{revision}/{_KERNELBOOK_FILE}"), name="GPUMODE/KernelBook")]
    if given.startswith("hf://"):
        return [_from_hub(given)]
    path = Path(given).expanduser()
    if path.is_file():
        if extension(path) not in READERS:
            raise KernelIndexError(f"{given}: not a kind of file that can be indexed ({', '.join(READERS)})")
        return [_from_disk(path, False)]
    matches = [path] if path.is_dir() else [Path(match) for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    if not matches:
        raise KernelIndexError(f"{given}: no such file or folder")
    files = sorted({file for match in matches for file in _data_files(match)})
    if not files:
        raise KernelIndexError(f"{given}: it holds no Parquet, JSON or CSV file")
    return [_from_disk(file, True) for file in files]


def _data_files(path: Path) -> Iterator[Path]:
    for file in path.rglob("*") if path.is_dir() else [path]:
        hidden = any(part.startswith(".") or part.endswith(".work") for part in file.relative_to(path).parts)
        if extension(file) in READERS and file.is_file() and not hidden:
            yield file


def _from_disk(path: Path, found: bool) -> Source:
    location = path.parent.resolve() / path.name  # a link keeps its name: the Hub's cache links to nameless blobs
    card = read_card(location.with_name("README.md"))
    return Table(
        name=storable(path.name),
        location=storable(str(location)),
        files=(location,),
        declared=declared(card),
        found=found,
    )


def _from_hub(address: str) -> Source:
    from .hub import download

    name, location, revision, files, licence = download(address)
    return Table(name=name, location=location, files=files, revision=revision, declared=licence)
