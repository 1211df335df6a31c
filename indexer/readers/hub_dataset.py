"""A dataset on the Hugging Face Hub as a source."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Self
from urllib.parse import unquote

from ...runtime.errors import KernelIndexError
from ...runtime.progress import Progress
from ..hashes import code_hash
from ..records import Entry, PassedOver
from .card import declared
from .hub import Snapshot, open_snapshot
from .hub_configs import Config, choices, read_configs
from .notes import abridged, joined
from .source import Item, NotACorpusError
from .table import Table

_ADDRESS = re.compile(r"hf://datasets/([\w.-]+/[\w.-]+)(?:@(refs/(?:pr|convert)/\w+|[^/]+))?(?:/(.*))?")


@dataclass(frozen=True, kw_only=True)
class Dataset(Table):
    """The tables of a Hub dataset. `opened` downloads them, and leaves out those that hold no code."""

    snapshot: Snapshot
    choices: list[list[Config]]
    tables: Sequence[Sequence[Table]] = ()  # for each config that is read, one for each file; set by `opened`

    @contextmanager
    def opened(self) -> Iterator[Self]:
        skipped: dict[str, NotACorpusError] = {}
        with ExitStack() as stack:
            for choice in self.choices:
                tables = [list(self._open_tables(config.files, stack, skipped)) for config in choice]
                if flat := list(itertools.chain(*tables)):
                    break
            else:
                raise next(iter(skipped.values()))
            self.snapshot.remember(self.ref)
            own = joined(self.snapshot.note, *self._notes(choice, list(skipped)))
            note = joined(own and f"{self.name}: {own}", flat[0].note)
            files = tuple(dict.fromkeys(table.files[0] for table in flat))
            yield replace(self, tables=list(filter(None, tables)), files=files, note=note)

    def _open_tables(self, names: list[str], stack: ExitStack, skipped: dict[str, NotACorpusError]) -> Iterator[Table]:
        """Yield a table for each of the files `names` that holds code, and add the others to `skipped`."""
        for name in names:
            location = self.location if self.location.endswith(f"/{name}") else f"{self.location} ({name})"
            table = Table(name=self.name, location=location, files=(self.snapshot.fetch(name),), columns=self.columns)
            try:
                table = stack.enter_context(table.opened())
                next(table.read(), None)
            except NotACorpusError as error:
                skipped[name] = error
            else:
                yield table

    def _notes(self, choice: list[Config], skipped: list[str]) -> Iterator[str]:
        if skipped:
            yield f"skipped {abridged(skipped)}, with no column of code"
        later = self.choices[self.choices.index(choice) + 1 :]
        if others := [config.name for configs in later for config in configs if config.name]:
            example = f"hf://datasets/{self.snapshot.repo}/{others[0]}"
            yield f"read the default config, and not {abridged(others)} (name one to index it, as in {example})"
        if len(choice) > 1:
            yield f"read the configs {abridged([config.name for config in choice])}, passing over rows that they share"

    def options(self) -> str:
        return ",".join(filter(None, dict.fromkeys(table.options() for tables in self.tables for table in tables)))

    def size(self) -> int | None:
        sizes = [table.size() for tables in self.tables for table in tables]
        return None if None in sizes or not sizes else sum(filter(None, sizes))

    def read(self) -> Iterator[Item]:
        with nullcontext(self) if self.tables else self.opened() as dataset:
            for position, item in enumerate(_without_overlap(dataset.tables)):
                yield replace(item, position=position) if isinstance(item, Entry) else item._replace(position=position)


def _without_overlap(configs: Sequence[Sequence[Table]]) -> Iterator[Item]:
    """Yield the items of all `configs`, passing over each row that an earlier config holds too."""
    earlier: Counter[object] = Counter()
    for tables in configs:
        seen: Counter[object] = Counter()
        for item in itertools.chain.from_iterable(table.read() for table in tables):
            if len(configs) > 1 and not isinstance(item, PassedOver):
                key = _identity(item) if isinstance(item, Entry) else item.raw
                seen[key] += 1
                item = PassedOver(0) if seen[key] <= earlier[key] else item
            yield item
        earlier |= seen


def _identity(entry: Entry) -> object:
    return code_hash(entry), entry.uuid, entry.row_key, entry.repo_name, entry.sha, entry.path


def at_address(address: str, progress: Progress) -> Dataset:
    """Return a Hub dataset as a source, with its own licence. Its data files are not downloaded yet.

    Args:
        address: `hf://datasets/OWNER/NAME[@REVISION][/PATH]`. PATH is a file, a folder or the name of a config.
        progress: Called during downloads.

    Raises:
        KernelIndexError: The address is malformed, the Hub refuses it, or it has no file in a supported format.
    """
    match = _ADDRESS.fullmatch(address)
    if match is None or ".." in unquote(match[2] or ""):
        raise KernelIndexError(f"{address}: expected hf://datasets/OWNER/NAME[@REVISION][/PATH]")
    repo, revision, inside = match[1], match[2] and unquote(match[2]), (match[3] or "").strip("/")
    snapshot = open_snapshot(address, repo, revision, progress)
    if not (found := _choices_at(snapshot, inside)):
        where = "its cache holds" if snapshot.note else "it holds"
        raise KernelIndexError(f"{address}: {where} no Parquet, Arrow, JSON or CSV file")
    name = f"{repo}/{inside}".rstrip("/")
    return Dataset(
        name=name,
        location=f"hf://datasets/{name}",
        revision=snapshot.commit,
        declared=declared(snapshot.card, snapshot.names, snapshot.fetch),
        files=(),
        snapshot=snapshot,
        ref=revision,
        choices=found,
    )


def _choices_at(snapshot: Snapshot, inside: str) -> list[list[Config]]:
    """Return the choices of files for `inside`, which is a config's name, a path, or empty for the whole dataset."""
    if named := [config for config in read_configs(snapshot.card, snapshot.names) if config.name == inside]:
        return [named[:1]]
    names = [name for name in snapshot.names if PurePosixPath(name).is_relative_to(inside)]
    return choices(read_configs(snapshot.card, names), names)
