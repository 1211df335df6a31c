"""The Entry page's tab of kernels: what each computes, which memory it touches, and what its launches cost."""

from ...queries import Result
from .. import kit
from ..view import View
from .data import Entry

_COUNTS = ("launches", "loads", "stores", "atomics", "reductions", "scans", "loops", "statements")
_ACCESSES = {"line": "Line", "kind": "Access", "argument": "Argument", "layout": "Layout", "mask": "Mask"}
_ACCESSES |= {"other": "If masked off", "remarks": "Remarks"}
_LAUNCHES = {"bytes_read": "Bytes read", "bytes_written": "Bytes written", "operations": "Operations"}
_LAUNCHES |= {"intensity": "Operations a byte", "grid": "Grid", "sizes": "Sizes"}
_MOST_OPEN = 6


def draw(view: View, entry: Entry) -> None:
    """Draw a card for each kernel. Of many, only the one that the URL's `kernel` names is drawn."""
    found = {kernel["name"]: kernel for kernel in entry["kernels"].dicts()}
    if not found:
        kit.callout("This entry defines no Triton kernel that could be read.")
    shown = list(found)
    if len(found) > _MOST_OPEN:
        kit.forms.form(kit.forms.menu(view, "kernel", f"One of its {len(found)} kernels", found, default=shown[0]))
        shown = [view.url.choice("kernel", found)]
    launches = ({"step": "Step"} if entry.is_generated else {"line": "Line", "caller": "Launched by"}) | _LAUNCHES
    for name in shown:
        with kit.section(view, name):
            kit.facts(_facts(found[name], _of(entry["arguments"], name)))
            _table(view, name, "accesses", _of(entry["accesses"], name), _ACCESSES)
            _table(view, name, "launches", _of(entry["launches"], name), launches)
    if elsewhere := [row for row in entry["launches"].dicts() if row["kernel_name"] not in found]:
        files = dict(entry["kernel_files"].rows)
        rows = [row | {"entry_id": files.get(row["kernel_name"])} for row in elsewhere]
        titles = {"kernel_name": "Kernel", "entry_id": "Defined in"} | launches
        _table(view, "other", "launches of kernels from other files", rows, titles)
    entry.draw("launched_from", "Launches in other files", below=["grid"])
    if len(entry["launches"]):
        kit.note(
            "Costs are worked out from the code, not measured. Bytes are what a launch asks for, before any cache. "
            "A cost is missing where it depends on data, or on a size or dtype that the code does not state."
        )
    entry.draw("compiled", "What the compiler reports")


def _of(result: Result, kernel: str) -> list[kit.Row]:
    return [row for row in result.dicts() if row["kernel_name"] == kernel]


def _table(view: View, kernel: str, what: str, rows: list[kit.Row], titles: dict[str, str]) -> None:
    """Draw `rows` without the columns that are empty in all of them."""
    if rows:
        used = {name: title for name, title in titles.items() if any(row[name] not in (None, "") for row in rows)}
        kit.show(kit.tag("b", what.capitalize()))
        key = f"{kernel}_{what.split()[0]}"
        kit.table(view, kit.rows_of(rows), key, titles=used, below=["grid", "sizes"], page_size=12)


def _facts(kernel: kit.Row, arguments: list[kit.Row]) -> kit.Row:
    return {
        "kind": kernel["category"],
        "line": str(kernel["line"] or ""),
        "computes": kernel["computes"],
        "only names": kernel["only_names"],
        "patterns": kernel["tags"],
        "counts": [f"{name}: {kernel[f'n_{name}']}" for name in _COUNTS if kernel[f"n_{name}"]],
        "calls": kernel["calls"],
        "parameters": [f"{a['name']} ({a['dtype'] or a['role']})" for a in arguments],
        "note": "only the backward pass uses what it writes" if kernel["backward_only"] else None,
    }
