"""The records that the parts of the job exchange."""

from collections.abc import Callable
from typing import Any, NamedTuple

import duckdb

from ...indexer.records import Entry
from ...indexer.storable import storable
from ..records import Verdict


class Choice(NamedTuple):
    """Which entries a job is given."""

    select: Callable[[duckdb.DuckDBPyConnection], str]  # returns SQL for the `entry_id`s that the filters keep
    limit: int | None = None  # only so many of those
    seed: int | None = None  # draw them at random with this seed, in place of taking the first


class Recipe(NamedTuple):
    """How a source is made: its row of `derivations`."""

    command: str
    options: dict[str, Any]
    torch: str
    triton: str
    gpu: str | None

    def differences(self, other: "Recipe") -> list[str]:
        """Describe each setting that differs from `other`. The versions and the GPU count only for `recompile`."""
        if self.command != other.command:
            return [f"the command {self.command}"]
        versions = ("torch", "triton", "gpu") if self.command == "recompile" else ()
        ours, theirs = (each.options | {name: getattr(each, name) for name in versions} for each in (self, other))
        return [
            f"{name} {ours.get(name)}, not {theirs.get(name)}"
            for name in ours | theirs
            if ours.get(name) != theirs.get(name)
        ]


class Parent(NamedTuple):
    """An entry that the job was given, now or in an earlier run."""

    parent_id: str
    module_hash: str  # of its entry point and its module
    order: tuple[str, int]  # its source and position, which order the new rows
    child: Entry  # the new row, with its key and provenance but no code


class Outcome(NamedTuple):
    """What became of one module: the code of its new row, or why it has none."""

    status: str = ""
    cause: str = ""
    detail: str = ""
    python_code: str | None = None  # None if it is left out
    triton_code: str | None = None
    original_triton_code: str | None = None

    @classmethod
    def of(cls, verdict: Verdict) -> "Outcome":
        """Return the outcome that a worker's `verdict` stands for."""
        texts = (getattr(verdict, name, None) for name in cls._fields)
        return cls._make(text and storable(text) for text in texts)


class Terms(NamedTuple):
    """An indexed source that modules came from, with its own licence: a row of `parent_sources`."""

    parent_source: str
    revision: str | None
    license: str | None
    license_link: str | None
    license_text: str | None


class Count(NamedTuple):
    """How many of the chosen entries were `made` into a row, or `left out` for one cause."""

    outcome: str
    cause: str
    entries: int


class DerivationReport(NamedTuple):
    """What `resize` or `recompile` did. The numbers count entries, although equal modules are run once."""

    source: str
    made: int  # chosen entries that have a row in the source
    left_out: int  # the other chosen entries
    skipped: int  # of those two, the ones that an earlier run had done
    rows: int  # in the source, with those of earlier runs that chose other entries
    counts: tuple[Count, ...]
