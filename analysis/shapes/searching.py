"""Runs a structural search on an index."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from ...queries import Result, execute
from ...runtime.errors import KernelIndexError, check_choice
from ...runtime.pool import Call, Pool, WorkerLostError
from ...runtime.processes import cores, worker_count
from ...store import reading
from ...store.freshness import notices
from ..filters import Filters
from ..prerequisites import selected
from .buffers import Integers, Strings, distinct
from .matching import spans
from .outlines import Outlines
from .pattern import Pattern, checked
from .pieces import PIECES, pieces
from .rows import Places, matches, rows
from .texts import FIELDS, FUNCTIONS, SCOPES, Scope, owners_query, texts_query

_TEXTS = 256  # that are cut at a time: few enough to stay in the processor's cache
_BATCH = 300_000  # characters of outlines: enough to be worth a process
_FIRST = 200  # entries, from which a broad pattern's matches are estimated
_MANY = 200_000  # matches, which take seconds to find
_STOPPED = (
    "The pattern is so common that only the first {:,} of {:,} entries were searched. "
    "To search them all, give --output FILE and no --limit."
)


def search_shape(
    db: Path, text: str, scope: str, filters: Filters, enough: int | None, workers: int | None, wait: float
) -> Result:
    """Return the matches of the pattern `text`. `Index.search` describes the arguments and the result."""
    check_choice("in", scope, SCOPES)
    search = partial(_search, pattern := checked(text), SCOPES[scope], worker_count(workers, cores()))
    with reading(db, wait) as con:
        chosen = selected(con, filters)
        owners, lines = execute(con, owners_query(chosen)).table, notices(con, f"{chosen}; {FUNCTIONS}")
        entries, is_broad = len(owners) // FIELDS, not any(map(str.isidentifier, pattern.literals))
        if enough is not None and is_broad and entries > _FIRST:
            first = search(con, owners.slice(0, _FIRST * FIELDS))
            if len(first) > max(enough, _MANY * _FIRST / entries):
                return Result(first, (*lines, _STOPPED.format(_FIRST, entries)))
        return Result(search(con, owners), lines)


def _search(pattern: Pattern, scope: Scope, workers: int, con: duckdb.DuckDBPyConnection, owners: pa.Table) -> pa.Table:
    """Return the matches in `owners`, which are rows of `owners_query`."""
    con.register("owners", owners)
    found = _pieces(con, pattern, texts_query(scope, pattern.literals), workers)
    unique, piece = distinct(found["piece"].combine_chunks())
    places = Places(found["owner"].to_numpy(), found["line"].to_numpy(), found["decorates"].to_numpy(), piece)
    code = Strings.of(unique)
    outlines = Outlines(pattern, _headers(code, piece, found["header"].to_numpy()) if pattern.any_body else code)
    matched = matches(pattern, code, outlines, _spans(pattern, list(map(str, outlines.distinct.to_pylist())), workers))
    return rows(matched, places, owners, execute(con, FUNCTIONS).table, scope.in_kernel)


def _pieces(con: duckdb.DuckDBPyConnection, pattern: Pattern, texts: str, workers: int) -> pa.Table:
    """Cut the `texts` in threads, while DuckDB reads on. Only a few batches of texts are in memory at a time."""
    cut: list[Future[pa.RecordBatch]] = []
    with ThreadPoolExecutor(workers) as threads:
        for batch in filter(len, con.sql(texts).to_arrow_reader(_TEXTS)):
            cut.append(threads.submit(pieces, pattern, batch))
            if len(cut) > workers:
                cut[-1 - workers].result()
    return pa.Table.from_batches([each.result() for each in cut], PIECES)


def _headers(code: Strings, piece: Integers, lengths: Integers) -> Strings:
    """Return the first logical line of each string of `code`, given its length at each place of a `piece`."""
    starts = code.offsets[:-1]
    ends = starts.copy()
    ends[piece] = starts[piece] + lengths
    return code.slices(starts, np.minimum(ends, code.offsets[1:]))


def _spans(pattern: Pattern, outlines: list[str], workers: int) -> Integers:
    """Return what `spans` does. Much code is parsed in worker processes, because ast-grep holds Python's lock."""
    batches = min(sum(map(len, outlines)) // _BATCH, 8 * workers)
    if workers == 1 or batches < 2:
        return np.array(spans(pattern, outlines, 0), np.int64)
    size, function = -(-len(outlines) // batches), f"{spans.__module__}:{spans.__name__}"
    calls = (Call(function, (pattern, outlines[at : at + size], at)) for at in range(0, len(outlines), size))
    try:
        with Pool(workers) as pool:
            parts = sorted(pool.map_unordered(pool.call, calls))
    except WorkerLostError as error:
        raise KernelIndexError(f"the search {error}") from error
    return np.concatenate([np.array(each, np.int64) for each in parts])
