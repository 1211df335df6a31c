"""What changed between two runs, and which of it is a regression."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from ...store import DEFAULT_WAIT, reading
from ...store.runs import results_of
from .records import Run
from .slowdowns import comparable, obstacle, slower
from .storage import find_run, load_runs

Kind = Literal["regression", "slowdown", "improvement", "speedup", "other"]
_KINDS: tuple[Kind, ...] = get_args(Kind)
# Every other status is 0: no numbers came out.
_GRADES = {"pass": 5, "repaired": 4, "inconclusive": 3, "runs": 3, "compiles": 3, "wrapper_fault": 2}
_GRADES |= {"mismatch": 1, "bypassed": 1}
_NO_KNOWN_FAULT = 3
_OF_THE_BACKEND = {"compiles", "unsupported"}
_RESULTS = """SELECT code_hash, status, cause, repaired, detail, triton_us, triton_spread, timing_method
    FROM results SEMI JOIN ({}) USING (run_id, code_hash)"""
_PAIRS = f"""CREATE OR REPLACE TEMP TABLE pairs AS
    SELECT code_hash, old, new, $timed AND {comparable("old", "new")} AS timed,
        CASE WHEN timed AND {slower("new", "old")} THEN 'slowdown'
            WHEN timed AND {slower("old", "new")} THEN 'speedup' END AS speed
    FROM ({{old}}) old FULL JOIN ({{new}}) new USING (code_hash)"""
_COUNTS = """SELECT count(*) FILTER (old.status IS NOT NULL AND new.status IS NOT NULL),
    count(*) - count(new.status), count(*) - count(old.status), count(*) FILTER (timed) FROM pairs"""
_DIFFERING = """SELECT code_hash, entry_id, entry_point, speed, old.triton_us, new.triton_us,
        (old.status, old.cause, old.repaired, old.detail), (new.status, new.cause, new.repaired, new.detail)
    FROM pairs LEFT JOIN (SELECT result_hash AS code_hash, entry_id, entry_point FROM entries
        JOIN result_keys USING (entry_id)) USING (code_hash)
    WHERE old.status IS NOT NULL AND new.status IS NOT NULL
        AND (speed IS NOT NULL OR (old.status, old.cause, old.repaired) != (new.status, new.cause, new.repaired))"""


class Outcome(NamedTuple):
    """The part of a verdict that two runs are compared by, and its detail."""

    status: str
    cause: str
    repaired: bool
    detail: str


class Change(NamedTuple):
    """One entry whose verdict or time differs between two runs."""

    change: Kind
    entry_id: str | None  # None for code that no entry here has
    entry_point: str | None
    before: str
    after: str
    repaired_before: bool
    repaired_after: bool
    cause_before: str
    cause_after: str
    detail: str
    code_hash: str
    before_us: float | None = None  # the Triton side's time, for a slowdown or a speed-up
    after_us: float | None = None


class Diff(NamedTuple):
    """The comparison of two runs."""

    before: Run
    after: Run
    changes: list[Change]  # one for each entry, regressions first
    compared: int  # these three count distinct code
    only_before: int
    only_after: int
    timed: int = 0  # the distinct code whose timings were compared
    why_untimed: str = ""  # if there is none

    def count(self, kind: Kind) -> int:
        """Return the number of changes of this kind."""
        return sum(change.change == kind for change in self.changes)

    def conditions(self) -> dict[str, tuple[object, object]]:
        """Return the old and new value of each setting and part of the environment that differs."""
        old, new = (
            run.environment._asdict() | asdict(run.settings) | {"where": run.where, "validator": run.validator}
            for run in (self.before, self.after)
        )
        return {name: (old[name], new[name]) for name in old if old[name] != new[name]}


def diff_runs(db: Path, before: str, after: str, wait: float = DEFAULT_WAIT) -> Diff:
    """Compare two runs of the index `db`. Each is named by its id, the start of it, `latest` or `previous`."""
    with reading(db, wait) as con:
        runs = load_runs(con)
        first, second = find_run(runs, before), find_run(runs, after)
        why_untimed = obstacle(first, second)
        old, new = (_RESULTS.format(results_of(run.run_id)) for run in (first, second))
        con.execute(_PAIRS.format(old=old, new=new), {"timed": not why_untimed})
        [(compared, only_before, only_after, timed)] = con.execute(_COUNTS).fetchall()
        differing = con.execute(_DIFFERING).fetchall()
    changes = list(_changes(differing, first.settings.backend == second.settings.backend))
    changes.sort(key=lambda change: (_KINDS.index(change.change), change.entry_id or "", change.code_hash))
    why_untimed = "" if timed else why_untimed or "no code has a device time in both"
    return Diff(first, second, changes, compared, only_before, only_after, timed, why_untimed)


def classify(old: Outcome, new: Outcome, same_backend: bool = True) -> Kind | None:
    """Return the kind of change, or None if there is none. Details are ignored: they hold rounding and addresses."""
    if (old.status, old.cause, old.repaired) == (new.status, new.cause, new.repaired):
        return None
    if not same_backend and _OF_THE_BACKEND & {old.status, new.status}:
        return "other"
    before, after = (_GRADES.get("repaired" if side.repaired else side.status, 0) for side in (old, new))
    if after < before:
        return "regression"
    return "improvement" if after > before and after >= _NO_KNOWN_FAULT else "other"


def _changes(differing: list[tuple[Any, ...]], same_backend: bool) -> Iterator[Change]:
    """Yield the changes in the rows of `_DIFFERING`. A row can have one of its verdict and one of its time."""
    for code, entry_id, entry_point, speed, before_us, after_us, *sides in differing:
        old, new = (Outcome(*side) for side in sides)
        about = entry_id, entry_point, old.status, new.status, old.repaired, new.repaired, old.cause, new.cause
        if kind := classify(old, new, same_backend):
            yield Change(kind, *about, new.detail, code)
        if speed:
            yield Change(speed, *about, new.detail, code, before_us, after_us)
