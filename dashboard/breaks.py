"""Why steps are not fused, and what that costs: for the whole corpus, and for one entry."""

from rich.filesize import decimal

from ..queries import Result
from . import kit
from .view import View

REASONS = {
    "library_call": "One of the steps is a library call or an ATen fallback",
    "indirect_access": "Loaded values decide the addresses",
    "reduction": "A reduction makes or reads the buffer. A short one can be unrolled in a pointwise kernel",
    "other_sizes": "The kernels range over different numbers of elements",
    "several_readers": "Another step reads the same buffer",
    "unknown": "The code shows no reason",
}
_MEANING = "At a break, one step writes a buffer to memory and another reads it back."
_OF_ENTRY = {"buffer": "Buffer", "producer": "From step", "consumer": "To step", "n_bytes": "Bytes"}
_OF_ENTRY |= {"reason": "Reason", "between": "Between"}
_SAVINGS = {"entry_id": "Entry", "entry_point": "Module", "reasons": "Reasons", "saved_bytes": "Bytes saved"}
_SAVINGS |= {"producer": "From", "consumer": "To"}
_COMMON = {"producer": "From", "consumer": "To", "reason": "Reason", "breaks": "Breaks", "n_rows": "Entries"}
_COMMON |= {"n_bytes": "Bytes"}


def reasons(view: View) -> None:
    """Draw the entries that have a break for each reason."""
    with kit.section(view, "Why steps are separate", _MEANING, "rows_by_break"):
        marks = [
            kit.Mark(reason, count, view.url.to("browse", reason=reason), note=REASONS[reason])
            for reason, count, *_ in view.rows("rows_by_break").rows
        ]
        kit.bars(view, marks)


def costs(view: View) -> None:
    """Draw the bytes that pass through memory for each reason."""
    about = f"{_MEANING} A buffer counts once for each step that reads it, at the entry's own input sizes."
    with kit.section(view, "Bytes that cross a break", about, "rows_by_break"):
        rows = sorted(view.rows("rows_by_break").dicts(), key=lambda row: -(row["n_bytes"] or 0))
        marks = [
            kit.Mark(
                row["reason"],
                row["n_bytes"] or 0,
                view.url.to("browse", reason=row["reason"]),
                note=f"{kit.counted(row['breaks'], 'break', 'breaks')} in {kit.counted(row['n_rows'])}"
                + ("" if row["median_bytes"] is None else f", with a median of {decimal(row['median_bytes'])}"),
                shown="unknown" if row["n_bytes"] is None else decimal(row["n_bytes"]),
            )
            for row in rows
        ]
        kit.bars(view, marks, "bytes")
        if unknown := sum(row["n_unsized"] for row in rows):
            kit.note(f"Breaks whose size the code does not state, and which add no bytes: {unknown:,}.")


def savings(view: View) -> None:
    """Draw the pairs of steps whose fusion would save the most traffic."""
    about = "The 20 pairs of steps that would keep the most bytes out of memory, if they could be one kernel."
    with kit.section(view, "Where fusing would save most", about, "fusion_savings"):
        links = {"entry_id": lambda row: view.url.to("entry", id=row["entry_id"], tab="flow")}
        found = view.rows("fusion_savings")
        kit.table(view, found, "savings", titles=_SAVINGS, links=links, below=["producer", "consumer"])


def commonest(view: View) -> None:
    """Draw the breaks by the kinds of their two steps."""
    about = "A step is named by its library call, or by its kind of kernel."
    with kit.section(view, "The commonest breaks", about, "common_breaks"):

        def entries(row: kit.Row) -> str:
            return view.url.listing("break_rows", **{name: row[name] for name in ("reason", "producer", "consumer")})

        kit.table(view, view.rows("common_breaks"), "breaks", titles=_COMMON, links={"n_rows": entries})
        _explain(view.rows("common_breaks"))


def of_entry(view: View, found: Result) -> None:
    """Draw the breaks of one entry, if it has any."""
    if len(found):
        with kit.section(view, "Why its steps did not fuse", f"{_MEANING} The reasons are read from the code."):
            kit.table(view, found, "breaks", titles=_OF_ENTRY, below=["between"])
            _explain(found)


def _explain(breaks: Result) -> None:
    """Say what each reason in `breaks` means."""
    used = breaks.table["reason"].to_pylist()
    kit.note(" ".join(f"`{name}`: {text}." for name, text in REASONS.items() if name in used))
