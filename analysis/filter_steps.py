"""Translates each filter into a SQL condition that keeps an entry, and a SQL expression for why it is dropped."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..store.freshness import lintable_entries
from ..store.schema import definitions
from ..store.sql import quoted
from .vocabulary import KINDS, SEVERITIES

if TYPE_CHECKING:
    from .filters import Filters

_CHARS = "coalesce(python_chars, 0) + coalesce(triton_chars, 0)"
_IN_CODE = "t.kind NOT IN ('value', 'shape')"  # the other problems mean that code is missing or unread
_VERDICT = "coalesce('its verdict is ' || status, 'it has not been validated')"
_NOT_PURE = """CASE WHEN status = 'bypassed' THEN 'its result does not come from its kernels'
    WHEN torch_ops <> [] THEN 'torch computes ' || array_to_string(torch_ops, ', ')
    WHEN n_library_calls > 0 THEN 'it calls a library'
    WHEN n_library_calls IS NULL AND n_kernels > 0 THEN 'no validation has traced it to its end'
    ELSE 'no Inductor launch was read' END"""
_SPEEDUP_IN_RUN = """(SELECT t.eager_us / t.triton_us FROM results t
    WHERE t.run_id = verdicts.run_id AND t.code_hash = result_hash AND t.timing_method > 1)"""
_CHECK = """(SELECT max(t.outcome) FROM check_results t
    WHERE t.run_id = verdicts.run_id AND t.code_hash = verdicts.code_hash AND t.name = {name})"""


class Step(NamedTuple):
    """One test that an entry must pass to be kept.

    Attributes:
        name: The step's name in the funnel.
        keeps: A SQL condition on the columns of `entries` and `verdicts`. False or NULL drops the entry.
        reason: A SQL expression on the same columns, which says why the entry was dropped.
    """

    name: str
    keeps: str
    reason: str


def steps_of(filters: "Filters") -> list[Step]:
    """Return the tests that `filters` apply to each entry on its own, in order."""
    groups = (_origin_steps, _verdict_steps, _content_steps, _speed_steps, _quality_steps, _length_and_where_steps)
    return [step for group in groups for step in group(filters)]


def _sql_list(values: Iterable[str]) -> str:
    return f"[{', '.join(map(quoted, values))}]::VARCHAR[]"


def _subquery(table: str, value: str, condition: str = "true") -> str:
    """Return SQL that selects `value` from the current entry's rows in `table`, which has the alias `t`."""
    return f"(SELECT {value} FROM {table} t WHERE t.entry_id = entries.entry_id AND {condition})"


def _without_findings(name: str) -> Step:
    """Return the step that keeps the entries in which `lint` looked for the rule or severity `name`, and found none."""
    if name in SEVERITIES:
        ran, sought = "true", f"t.severity IN {_sql_list(SEVERITIES[: SEVERITIES.index(name) + 1])}"
    else:
        ran, sought = f"{quoted(name)} IN rules", f"t.rule = {quoted(name)}"
    sought = f"({sought} OR t.rule IN ('syntax-error', 'not-checked'))"
    linted = (
        f"entry_id IN (SELECT entry_id FROM ({lintable_entries()}) JOIN linted USING (entry_id, stamp) WHERE {ran})"
    )
    rules = _subquery("findings", "string_agg(DISTINCT t.rule, ', ' ORDER BY t.rule)", sought)
    keeps = f"{linted} AND NOT EXISTS {_subquery('findings', '1', sought)}"
    return Step(f"findings {name}", keeps, f"if({linted}, 'lint found ' || {rules}, 'it has not been linted for that')")


def _origin_steps(filters: "Filters") -> Iterator[Step]:
    if filters.sources:
        yield Step("source", f"source IN {_sql_list(filters.sources)}", "'its source is ' || source")
    if not filters.keep_broken:
        keeps = "NOT EXISTS " + _subquery("problems", "1", _IN_CODE)
        yield Step("readable", keeps, _subquery("problems", "min(t.reason)", _IN_CODE))
    if filters.licenses:
        names, table = _sql_list(name.lower() for name in filters.licenses), "entry_license_categories"
        covered = f"len(spdx) > 0 AND list_has_all({names}, [lower(id) FOR id IN spdx])"
        keeps = f"entry_id IN (SELECT entry_id FROM {table} WHERE category IN {names} OR {covered})"
        inferred = _subquery(table, "any_value([id || ' (inferred)' FOR id IN t.inferred_spdx])")
        given = f"coalesce(nullif(array_to_string(licenses || {inferred}, ', '), ''), 'none given')"
        yield Step("licence", keeps, f"'its licence is ' || {_subquery(table, 'min(t.category)')} || ': ' || {given}")


def _verdict_steps(filters: "Filters") -> Iterator[Step]:
    if filters.verdicts:
        yield Step("verdict", f"status IN {_sql_list(filters.verdicts)}", _VERDICT)
    if filters.verified:
        yield Step("verified", "status = 'pass' OR repaired", _VERDICT)
    if filters.vetted:
        reason = f"if(triton_chars IS NULL, {_VERDICT} || coalesce(': ' || detail, ''), 'it has Triton code')"
        yield Step("vetted", "status = 'runs' AND triton_chars IS NULL", reason)
    for name in filters.checks:
        outcome = _CHECK.format(name=quoted(name))
        reason = f"{quoted(f'its check {name} ')} || coalesce('has the outcome ' || {outcome}, 'was not made')"
        yield Step(f"check {name}", f"{outcome} = 'passed'", reason)


def _content_steps(filters: "Filters") -> Iterator[Step]:
    for op in filters.ops:
        names = f"(SELECT unnest([op, alias_of]) FROM ops WHERE op = {quoted(op)} UNION SELECT {quoted(op)})"
        keeps = f"""entry_id IN (SELECT entry_id FROM module_ops WHERE in_forward AND op IN {names}
            UNION SELECT entry_id FROM kernel_ops WHERE computed_here AND op IN {names}
            UNION SELECT entry_id FROM library_calls WHERE op IN {names})"""
        yield Step(f"op {op}", keeps, quoted(f"it does not run {op}"))
    for name in filters.patterns:
        keeps = f"entry_id IN (SELECT entry_id FROM patterns WHERE pattern = {quoted(name)})"
        yield Step(f"pattern {name}", keeps, quoted(f"it is not tagged {name}"))


def _speed_steps(filters: "Filters") -> Iterator[Step]:
    if filters.pure_triton:
        keeps = definitions()["pure_entries"].statement.partition("\nWHERE ")[2]  # so that it follows `run`
        yield Step("pure Triton", keeps, _NOT_PURE)
    if filters.min_speedup is not None:
        speedup = _SPEEDUP_IN_RUN if filters.run else _subquery("entry_timings", "t.speedup", "t.timing_method > 1")
        reason = f"coalesce('its speed-up is ' || round({speedup}, 2), 'it has no device time')"
        yield Step(
            "speed-up",
            f"status = 'pass' AND {speedup} >= {quoted(str(filters.min_speedup))}::DOUBLE",
            f"if(status = 'pass', {reason}, {_VERDICT})",
        )


def _quality_steps(filters: "Filters") -> Iterator[Step]:
    yield from map(_without_findings, filters.without_findings)
    if filters.decontaminate:
        kinds = _sql_list(KINDS[: KINDS.index(filters.decontaminate) + 1])
        hit = "t.kind || ': ' || t.benchmark || ', ' || t.problem"
        strongest = f"arg_min({hit}, (list_position({kinds}, t.kind), -t.similarity, {hit}))"
        counts = f"t.kind IN {kinds}" + " AND t.kernel_name IS NULL" * filters.modules_only
        keeps = "NOT EXISTS " + _subquery("contamination", "1", counts)
        yield Step("contamination", keeps, _subquery("contamination", strongest, counts))


def _length_and_where_steps(filters: "Filters") -> Iterator[Step]:
    bounds = ((">=", filters.min_chars), ("<=", filters.max_chars))
    if keeps := " AND ".join(f"{_CHARS} {sign} {bound:d}" for sign, bound in bounds if bound is not None):
        yield Step("length", keeps, f"'it has ' || ({_CHARS}) || ' characters'")
    if filters.where:
        yield Step("where", f"\n{filters.where}\n", "'it does not meet the condition'")
