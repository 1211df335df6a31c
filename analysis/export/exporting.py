"""Runs an export: selects the rows, splits them, ports their code, and writes the data and its description."""

import logging
import tempfile
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb

from ...runtime.errors import KernelIndexError
from ...runtime.progress import Notice, Progress, no_notice, no_progress
from ...store import DEFAULT_WAIT, reading
from ...store.outputs import check_folder
from ...store.runs import use_run
from ..filters import Stage
from ..source_licenses import license_warnings
from .attribution import write_attribution
from .card import dataset_card
from .folder import building, check_free, occupied
from .layouts import WRITERS, Split
from .manifest import Manifest, describe, torch_version
from .preparing import Preparer
from .readiness import analyze_if_needed, check_plan, with_run_id
from .records import Code, Dropped, Plan, Prepared, Row, Tools, Written
from .repeats import code_digest, repeats_notice
from .sampling import places
from .screening import select
from .selection import Selection
from .source_terms import missing_texts
from .splits import assign, sharing_kernels
from .tokens import TokenCounter

log = logging.getLogger(__name__)


class ExportReport(NamedTuple):
    """The result of `export`. `splits` counts the rows of each split, and `warning` reports missed shares."""

    funnel: list[Stage]
    splits: dict[str, int]
    repaired: int
    warning: str | None
    differences: list[str]  # from the manifest that it was to reproduce
    license_warnings: Sequence[str] = ()  # about the sources' own licences
    updated: Sequence[str] = ()  # attribution files that differ from those in a manifest of release 0.1.0
    cleaned: int = 0  # rows that `clean` changed
    unclean: Sequence[tuple[str, str]] = ()  # each entry that it could not clean fully, with the reason


def export(
    db: Path,
    folder: Path,
    plan: Plan | Manifest,
    tools: Tools,
    *,
    wait: float = DEFAULT_WAIT,
    progress: Progress = no_progress,
    notice: Notice = no_notice,
) -> ExportReport:
    """Write a subset of the index to a folder. Runs `analyze` first if the plan needs it and it is out of date.

    Args:
        db: The index file.
        folder: The target. It must be new, empty, or an unmodified earlier export, which is replaced.
        plan: The settings, or the manifest of an earlier export to reproduce.
        tools: The validator's functions that port code and build scripts.
        wait: Seconds to wait if another process holds the index.
        progress: Called after each row.
        notice: Called with a message before `analyze` is run, and about rows that are missing, unchecked or repeated.

    Returns:
        The funnel, the size of each split, and any differences from the manifest.

    Raises:
        KernelIndexError: The folder cannot be replaced, the index cannot answer the filters, or no row is left.
    """
    earlier, plan = (plan, plan.plan) if isinstance(plan, Manifest) else (None, plan)
    check_free(folder)
    check_folder(folder, db, wait)
    plan = with_run_id(db, plan, wait)
    analyze_if_needed(db, plan, wait, notice)
    counter = TokenCounter(plan.tokenizer) if plan.tokenizer else None
    with reading(db, wait) as con:
        use_run(con, plan.filters.run)
        check_plan(con, db, plan, notice)
        order = places(con, plan.order_by)
    with building(folder) as new, tempfile.TemporaryFile(dir=new.parent) as spool:

        def read(asked: Plan, refused: Iterable[Dropped]) -> Selection:
            with reading(db, wait) as con:
                use_run(con, plan.filters.run)
                return Selection(con, asked, spool, refused)

        prepare = Preparer(plan, tools, spool)
        chosen = select(plan, read, prepare, counter, progress)
        _tell_of_shortfalls(plan, chosen, notice)
        with reading(db, wait) as con:
            warnings = _license_warnings(con, plan, chosen)
            ties = [] if plan.filters.modules_only else sharing_kernels(con)
        splits, warning = assign(chosen.rows, chosen.groups, plan.splits, plan.seed, chosen.families, ties)
        written = []
        for name in filter(splits.get, splits):  # `datasets` refuses an empty split
            rows = sorted(splits[name], key=lambda row: order.get(row.entry_id, 0))
            for item in _write(Split(new, name, plan, tools), prepare(rows, chosen)):
                written.append(item)
                progress("exporting", len(written), len(chosen.rows))
        torch = torch_version(new, earlier)
        write_attribution(new, dataset_card(plan, chosen, written, warning, torch), chosen, written)
        manifest = describe(new, plan, chosen, written, counter.sha256 if counter else None, torch)
        manifest.write(new)
        differences = earlier.differences(manifest) if earlier else []
        if differences and occupied(folder):
            raise KernelIndexError(f"{folder} is left as it is, since {'; '.join(differences)}")
    if line := repeats_notice(written):
        notice(line)
    changes = Counter(change for item in written for change in item.changes)
    return ExportReport(
        funnel=chosen.funnel,
        splits={name: len(rows) for name, rows in splits.items()},
        repaired=changes["repaired"],
        warning=warning,
        differences=differences,
        license_warnings=warnings,
        updated=earlier.updated(manifest) if earlier else [],
        cleaned=changes["cleaned"],
        unclean=[*manifest.unclean.items()],
    )


def _license_warnings(con: duckdb.DuckDBPyConnection, plan: Plan, chosen: Selection) -> list[str]:
    scope = " --license checks only those." if plan.filters.licenses else ""
    found = license_warnings(con, (source.source for source in chosen.sources))
    return [warning + scope for warning in found] + missing_texts(chosen.sources)


def _write(split: Split, items: Iterable[Prepared]) -> Iterator[Written]:
    """Write `items` with the layout's writer, and yield what became of each."""
    pending: deque[Prepared] = deque()

    def rows() -> Iterator[tuple[Row, Code]]:
        for item in items:
            pending.append(item)
            yield item.row, item.code

    for file in WRITERS[split.plan.layout](split, rows()):
        item = pending.popleft()
        yield Written(item.row, split.name, file, item.changes, code_digest(split.plan, item), item.unclean)


def _tell_of_shortfalls(plan: Plan, chosen: Selection, notice: Notice) -> None:
    if plan.sample and len(chosen.rows) < plan.sample:
        notice(f"The sample is smaller than the {plan.sample:,} rows asked for, as only {len(chosen.rows):,} are left.")
    if (unjudged := sum(row.status is None for row in chosen.rows)) and plan.layout in ("chat", "kernelbench"):
        notice(
            f"Exported rows without a verdict: {unjudged:,}. After `kernelindex validate`, those that fail are dropped."
        )
    if chosen.older_verdicts:
        log.warning(chosen.older_verdicts)
