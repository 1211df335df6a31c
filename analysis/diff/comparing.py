"""Lists the differences between the items of two sources."""

import difflib
from collections import Counter
from collections.abc import Callable, Iterable

import pyarrow as pa

from ...indexer.lint.report import Diagnostic
from .items import Item
from .pairing import likeness, pair

_PLACE: dict[str, pa.DataType] = {"name": pa.string(), "path": pa.string(), "line": pa.int64(), "entry_id": pa.string()}
_COLUMNS: dict[str, pa.DataType] = {
    "change": pa.string(),
    "kind": pa.string(),
    **_PLACE,
    **{f"old_{name}": kind for name, kind in _PLACE.items()},
    "likeness": pa.float64(),
    **dict.fromkeys(("facts_added", "facts_removed", "findings_added", "findings_removed"), pa.list_(pa.string())),
    "patch": pa.string(),
}
_NOTHING = Item("", "", "", "", "")


def differences(
    old: list[Item], new: list[Item], findings: Iterable[Diagnostic] | None, notice: Callable[[str], None]
) -> pa.Table:
    """Return a row for each item that was added, removed, moved, renamed or changed.

    Args:
        old: The items of the first source.
        new: Those of the second.
        findings: The lint findings of both, or None if they are not compared.
        notice: Called with a line for each limit of the answer.
    """
    owners = {(item.entry_id, item.name): item for item in (*old, *new)}
    for each in findings or ():
        entry_id = each.entry_id or ""
        if owner := owners.get((entry_id, each.kernel_name or "")) or owners.get((entry_id, "")):
            owner.findings.append((each.rule, each.message))
    pairs = pair(old, new, notice)
    kept = set(pairs.values())
    both = [*((pairs.get(item), item) for item in new), *((item, None) for item in old if item not in kept)]
    both.sort(key=lambda two: ((item := two[1] or two[0] or _NOTHING).path, item.line or 0))
    unlinted = dict.fromkeys(("findings_added", "findings_removed") if findings is None else ())
    return pa.Table.from_pylist([row | unlinted for two in both if (row := _row(*two))], pa.schema(_COLUMNS))


def _row(old: Item | None, new: Item | None) -> dict[str, object] | None:
    before, after, item = old or _NOTHING, new or _NOTHING, new or old or _NOTHING
    findings = {"findings_added": _only_in(after, before), "findings_removed": _only_in(before, after)}
    row: dict[str, object] = {"kind": item.kind, **{name: getattr(item, name) or None for name in _PLACE}, **findings}
    if not (old and new):
        if item.kind == "file" and not any(findings.values()):
            return None
        return row | {"change": "added" if new else "removed"}
    facts = {"facts_added": _surplus(new.facts, old.facts), "facts_removed": _surplus(old.facts, new.facts)}
    if _code_differs(old, new) or old.kind != new.kind or any((*facts.values(), *findings.values())):
        change = "changed"
    elif (old.name, old.key) != (new.name, new.key):
        change = "renamed" if old.name != new.name else "moved"
    else:
        return None
    score = likeness(old, new)
    row |= {f"old_{name}": getattr(old, name) or None for name in _PLACE} | facts
    return row | {"change": change, "likeness": score and round(score, 4), "patch": _patch(old, new)}


def _code_differs(old: Item, new: Item) -> bool:
    if not (old.code and new.code) or old.code.text == new.code.text:
        return old.host_code != new.host_code
    return (old.code.body, old.code.decorators) != (new.code.body, new.code.decorators)


def _surplus(ours: list[str], theirs: list[str]) -> list[str]:
    return [fact if n == 1 else f"{fact} ({n} times)" for fact, n in (Counter(ours) - Counter(theirs)).items()]


def _only_in(one: Item, other: Item) -> list[str]:
    """Return the findings that only `one` has. They are counted by rule, so a reworded finding is not new."""
    surplus = Counter(rule for rule, _ in one.findings) - Counter(rule for rule, _ in other.findings)
    found = list((Counter(one.findings) - Counter(other.findings)).elements())
    return [text for rule, n in surplus.items() for text in [f"{r}: {said}" for r, said in found if r == rule][:n]]


def _patch(old: Item, new: Item) -> str | None:
    before, after = old.host_code, new.host_code
    if old.code and new.code and old.code.text != new.code.text:
        before, after = old.code.plain, new.code.plain
    lines = difflib.unified_diff(before.split("\n"), after.split("\n"), old.path, new.path, lineterm="")
    return "\n".join(lines) or None
