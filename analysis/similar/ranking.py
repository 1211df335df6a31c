"""Compares a subject with its candidates, and puts the matches in order."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import duckdb

from ...runtime.errors import KernelIndexError
from ...store.freshness import notices
from ..duplicates.batches import Text, fingerprint_batch
from ..duplicates.fingerprint import Fingerprint
from ..duplicates.kernels import likeness
from . import subjects
from .candidates import Candidate, Picker
from .differences import differences
from .subjects import Subject

KINDS = ("module", "example", "kernel")
_UNSEEN = (
    "`analyze` has not seen all of this index, so only the {} that seemed closest by their {} were compared, and a "
    "closer one may be missing: run `kernelindex analyze`."
)
_VERDICTS = "SELECT entry_id, if(repaired, 'repaired', status) FROM verdicts WHERE entry_id IN ?"


class Match(NamedTuple):
    """A module or a kernel of the index that resembles one of the file's or the entry's."""

    entry_id: str
    kind: str  # one of `KINDS`. An example is a verified entry whose module has the same ops
    name: str
    score: float
    similar_to: str  # the name of the module or the kernel that it was compared with
    differs: str
    diff: str
    verdict: str | None = None


def find_similar(
    con: duckdb.DuckDBPyConnection, wanted: Path | str, limit: int, name: str | None = None
) -> tuple[list[Match], list[str]]:
    """Find the closest modules and kernels, and for a module the closest verified examples with the same ops.

    Args:
        con: An open index. It is only read.
        wanted: A Python file, or an `entry_id`.
        limit: The most matches of a kind for each module or kernel.
        name: The one class or kernel to compare. The default is the main module and every kernel.

    Returns:
        The matches, best first, and notices on what may be missing.

    Raises:
        KernelIndexError: The file does not parse, or there is nothing to compare.
    """
    found = subjects.of_file(wanted, name) if isinstance(wanted, Path) else subjects.of_entry(con, wanted)
    return rank(con, wanted, found, limit, name)


def rank(
    con: duckdb.DuckDBPyConnection, wanted: Path | str, found: list[Subject], limit: int, name: str | None
) -> tuple[list[Match], list[str]]:
    """As `find_similar`, for a caller that has read the subjects `found` in `wanted` already."""
    search = _Search(Picker(con, None if isinstance(wanted, Path) else wanted, limit), limit)
    found = [each for each in found if name in (None, each.name) and search.is_readable(each)]
    outdated = notices(con, "SELECT code FROM kernels")
    if not found:
        what = f"module or kernel called {name}" if name else "PyTorch module or Triton kernel that could be read"
        raise KernelIndexError(" ".join([f"{wanted} holds no {what}.", *outdated]))
    modules, kernels = ([each for each in found if each.text.is_kernel is kind] for kind in (False, True))
    matches = [match for module in modules for match in search.modules(module)]
    matches += search.kernels(kernels, beside_module=bool(modules)) if kernels else []
    verdicts = dict(con.execute(_VERDICTS, [[match.entry_id for match in matches]]).fetchall())
    matches = [match._replace(verdict=verdicts.get(match.entry_id)) for match in matches]
    return sorted(matches, key=lambda match: -match.score), [*outdated, *search.notices]


class _Search:
    """One call of `find_similar`."""

    def __init__(self, picker: Picker, limit: int) -> None:
        self._picker, self._limit = picker, limit
        self._fingerprint = cache(_fingerprint)
        self.notices: list[str] = []

    def is_readable(self, subject: Subject) -> bool:
        found = self._fingerprint(subject.text)
        return found.exact != found.renamed  # they are one hash for code that does not parse

    def modules(self, subject: Subject) -> Iterator[Match]:
        closest, examples = self._picker.modules(subject, self._fingerprint(subject.text))
        if self._picker.has_unseen("module"):
            self.notices.append(_UNSEEN.format("modules", "ops"))
        if not examples:
            self.notices.append(
                f"No other verified row has just the ops of {subject.name}: {', '.join(subject.ops) or 'none'}."
            )
        yield from self._best(subject, "module", closest, self._limit)
        yield from self._best(subject, "example", examples, self._limit)

    def kernels(self, found: list[Subject], beside_module: bool) -> Iterator[Match]:
        if self._picker.has_unseen("kernel"):
            self.notices.append(_UNSEEN.format("kernels", "counts of loads, stores and statements"))
        for subject, candidates in self._picker.kernels({each: self._fingerprint(each.text) for each in found}).items():
            # Inductor's kernels have look-alikes everywhere, which would bury the matches of their module.
            limit = 1 if beside_module and subject.category != "custom" else self._limit
            yield from self._best(subject, "kernel", candidates, limit)

    def _best(self, subject: Subject, kind: str, candidates: list[Candidate], limit: int) -> Iterator[Match]:
        ours = self._fingerprint(subject.text)
        scored = [(likeness(ours, theirs := self._fingerprint(each.text)), theirs, each) for each in candidates]
        scored.sort(key=lambda item: (-item[0], item[1].exact != ours.exact))
        for score, theirs, (entry_id, name, text) in scored[:limit]:
            if score or kind == "example":
                differs, diff = differences(subject.text, text, (ours, theirs))
                yield Match(entry_id, kind, name, round(score, 3), subject.name, differs, diff)


def _fingerprint(text: Text) -> Fingerprint:
    return fingerprint_batch([text])[0]
