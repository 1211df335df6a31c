"""Filters that select entries, and their translation to SQL, to counts per step and to a command line."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import duckdb

from ..runtime.errors import check_choice
from ..store.runs import verdicts_of
from ..store.schema import definitions
from ..store.sql import quoted
from .filter_steps import Step, steps_of
from .vocabulary import KINDS, LEVELS

_LISTS = {
    "sources": "source",
    "licenses": "license",
    "verdicts": "verdict",
    "ops": "op",
    "patterns": "pattern",
    "checks": "check",
    "without_findings": "without_findings",
}
_VALUES = ("distinct", "decontaminate", "min_chars", "max_chars", "where", "run", "min_speedup")
_ROWS = "entries LEFT JOIN verdicts USING (entry_id, code_hash)"
_GROUP = "coalesce(group_id, code_hash)"  # an entry without a module is grouped with those of equal code
_ORIGINAL = """CASE WHEN step IS NULL AND {group} IS NOT NULL
    THEN nullif(first(entry_id) OVER (PARTITION BY step, {group} ORDER BY source, position), entry_id) END"""


class Stage(NamedTuple):
    """One row of a funnel: how many entries a step dropped, and how many remain after it."""

    step: str
    dropped: int
    remaining: int


@dataclass(frozen=True)
class Filters:
    """The conditions for keeping an entry.

    An entry must match any one of `sources` and of `verdicts`, and all of `ops`, `patterns` and `checks`. Empty
    fields are ignored.
    """

    sources: tuple[str, ...] = ()
    licenses: tuple[str, ...] = ()  # categories or SPDX ids; ids must cover every licence of the row
    verdicts: tuple[str, ...] = ()
    verified: bool = False  # `pass`, or repaired
    ops: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    pure_triton: bool = False
    distinct: str | None = None  # a level of `duplicates`
    decontaminate: str | None = None  # the weakest kind of `contamination` to drop
    min_chars: int | None = None  # of the PyTorch and Triton code together
    max_chars: int | None = None
    where: str | None = None  # a SQL condition on the columns of `entries` and `verdicts`
    keep_broken: bool = False  # also keep rows whose code could not be read whole
    run: str | None = None  # take verdicts from this run, not from the best evidence: an id, its start, or `latest`
    min_speedup: float | None = None  # over eager, in device time
    vetted: bool = False  # modules without Triton code that are fit as tasks
    checks: tuple[str, ...] = ()  # names of checks that must have passed
    modules_only: bool = False  # copied kernels do not count for `decontaminate` and splits, as in older manifests
    without_findings: tuple[str, ...] = ()  # lint rules, or severities; a severity includes the higher ones
    distinct_modules_only: bool = False  # `distinct` keeps every row without a module, as in older manifests

    def __post_init__(self) -> None:
        for name in _LISTS:  # a caller may give one name, or any iterable of them
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        for name, allowed in (("distinct", LEVELS), ("decontaminate", KINDS)):
            if (value := getattr(self, name)) is not None:
                check_choice(name, value, allowed)

    def steps(self) -> list[Step]:
        """Return the tests that apply to each entry on its own, in order. Duplicates are dropped after these."""
        return steps_of(self)

    def outcomes(self, also: Sequence[Step] = (), reasons: bool = True) -> str:
        """Return SQL that gives `entry_id`, `step` and `reason` for every entry.

        `step` is the first step that drops the entry. It and `reason` are NULL for an entry that is kept.

        Args:
            also: Further steps, applied after the filters' own and before duplicates are dropped.
            reasons: Whether to compute the steps' reasons.
        """
        steps = [*self.steps(), *also]
        why = " ".join(f"WHEN {quoted(step.name)} THEN {step.reason}" for step in steps if reasons)
        reason = f"CASE step {why} END" if why else "NULL::VARCHAR"
        return f"""{self._tested(steps)} SELECT entry_id, if(original IS NULL, step, 'distinct') AS step,
                coalesce('a duplicate of ' || original, {reason}) AS reason
            FROM {_ROWS} JOIN (SELECT entry_id, step, original FROM tested) USING (entry_id)"""

    def sql(self) -> str:
        """Return a SQL query for the `entry_id` of each kept entry."""
        return f"{self._tested(self.steps())} SELECT entry_id FROM tested WHERE step IS NULL AND original IS NULL"

    def _tested(self, steps: Sequence[Step]) -> str:
        """Return a WITH clause for `tested`, which has each entry with the first `step` of `steps` that drops it.

        If it passes them all but is dropped as a duplicate, `original` is the entry that is kept in its place.
        """
        names = " ".join(f"WHEN ({step.keeps}) IS NOT TRUE THEN {quoted(step.name)}" for step in steps)
        of_verdicts = {"verdicts", *definitions()["verdicts"].columns} - {"entry_id"}
        needs_verdicts = self.where or of_verdicts & set(re.findall(r"\w+", names.lower()))
        rows = _ROWS if needs_verdicts else "entries"  # the view `verdicts` is slow
        verdicts = f"verdicts AS ({verdicts_of(self.run)}), " if self.run else ""
        step = f"CASE {names} END" if names else "NULL::VARCHAR"
        stepped = f"(SELECT entry_id, source, position, code_hash, {step} AS step FROM {rows})"
        original = "NULL::VARCHAR"
        if self.distinct:
            stepped += f" LEFT JOIN (FROM duplicates WHERE level = {quoted(self.distinct)}) USING (entry_id)"
            original = _ORIGINAL.format(group="group_id" if self.distinct_modules_only else _GROUP)
        return f"WITH {verdicts}tested AS (SELECT entry_id, step, {original} AS original FROM {stepped})"

    def funnel(self, con: duckdb.DuckDBPyConnection, also: Sequence[Step] = ()) -> list[Stage]:
        """Count the entries that each step drops.

        Call `prerequisites.check` first to learn whether the index has the data that the filters need.

        Args:
            con: An open index.
            also: Further steps, as for `outcomes`.

        Returns:
            The stage `indexed` with all entries, then one stage per step.
        """
        counts = dict(con.execute(f"SELECT step, count(*) FROM ({self.outcomes(also, False)}) GROUP BY 1").fetchall())
        return self.stages(counts, also)

    def stages(self, counts: dict[str | None, int], also: Sequence[Step] = (), last: Sequence[str] = ()) -> list[Stage]:
        """Build the funnel from `counts`, the entries dropped by each step. The key None counts those kept.

        `also` is as for `outcomes`, and `last` names any steps that follow the dropping of duplicates.
        """
        stages = [Stage("indexed", 0, sum(counts.values()))]
        names = [step.name for step in (*self.steps(), *also)] + ["distinct"] * bool(self.distinct)
        for name in dict.fromkeys([*names, *last]):
            stages.append(Stage(name, counts.get(name, 0), stages[-1].remaining - counts.get(name, 0)))
        return stages

    def arguments(self) -> list[str]:
        """Return the options of `kernelindex export` that select the same entries."""
        pairs = [(option, value) for name, option in _LISTS.items() for value in getattr(self, name)]
        pairs += [(name, getattr(self, name)) for name in _VALUES if getattr(self, name) not in (None, "")]
        flags = [
            f"--{name}".replace("_", "-")
            for name in ("verified", "vetted", "pure_triton", "keep_broken")
            if getattr(self, name)
        ]
        return flags + [word for name, value in pairs for word in (f"--{name}".replace("_", "-"), str(value))]

    def command(self, folder: str = "subset", db: str | None = None) -> str:
        """Return the shell command that exports these entries to `folder`, from the index `db` if it is given."""
        folder = f"./{folder}" if folder.startswith("-") else folder
        return shlex.join(["kernelindex", "export", folder, *(["--db", db] if db else []), *self.arguments()])
