"""Reads an op list, and counts its ops' uses in an index."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..analysis import coverage as lists
from ..queries import Result
from ..runtime.errors import KernelIndexError
from ..runtime.progress import Notice
from ..store import reading
from ..store.freshness import index_notices
from .options import StrPath, as_path

_SHOWN_HEADINGS = 20


class CoverageReport(NamedTuple):
    """The answer of `Index.coverage`."""

    rows: Result  # one for each item of the list; with `supported`, the ops to add next
    support: lists.Support | None  # with `supported`, the number of modules that the ops run


def read_list(checklist: StrPath | Iterable[str], column: str | None) -> lists.OpList:
    """Parse `checklist`: a built-in list's name, a file, or the lines of a list. `column` picks a table's column."""
    if not isinstance(checklist, str | os.PathLike):
        return lists.parse("\n".join(checklist), column)
    path = as_path(checklist)
    if checklist in lists.BUILT_IN and not path.is_file():
        return lists.built_in(str(checklist))
    if not path.exists():
        raise KernelIndexError(f"there is no file {checklist}; the built-in lists are {', '.join(lists.BUILT_IN)}")
    return lists.parse(decoded(path.read_bytes(), str(checklist)), column)


def decoded(content: bytes, name: str) -> str:
    """Return the text of the list called `name`."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise KernelIndexError(f"{name} is not UTF-8 text: save it as UTF-8") from error


def count_uses(db: Path, ops: lists.OpList, supported: bool, top: int, wait: float, notice: Notice) -> CoverageReport:
    """Add the schemas in `ops` to the catalog of the index `db`, and count what covers them. See `Index.coverage`."""
    if added := lists.add_schemas(db, ops.items, wait):
        notice(f"Added {added:,} schemas to the catalog.")
    notices = []
    if ops.headings:
        more = "; ..." if ops.headings[_SHOWN_HEADINGS:] else ""
        notices.append(f"Read as headings: {'; '.join(ops.headings[:_SHOWN_HEADINGS])}{more}")
    with reading(db, wait) as con:
        support = lists.support(con, ops.items, top=top) if supported else None
        records = support.next_ops if support else lists.coverage(con, ops.items)
        notices += index_notices(con)
        if not lists.grouped(con):
            notices.append("Modules are told apart by their text. After `kernelindex analyze`, copies count once.")
    return CoverageReport(Result(Result.of(records, lists.Unlock._fields).table, tuple(notices)), support)
