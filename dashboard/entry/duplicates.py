"""The Entry page's tab of duplicates."""

from ...queries.entry_details import MOST_COPIES
from ...store.freshness import analysis_is_current
from .. import kit
from ..view import View
from .data import Entry


def draw(view: View, entry: Entry) -> None:
    """Draw the tab with the entry's duplicates, the copies of its kernels, and similar benchmark problems."""
    if not kit.needs(view, "analysis"):
        return
    if groups := entry["duplicates"].dicts():
        kit.note("Other entries in its group: " + ", ".join(f"{row['n_others']:,} {row['level']}" for row in groups))
    elif entry["groups"].rows:
        kit.callout("No other analysed entry has this module, or one like it.")
    elif view.cached("analysed", lambda: view.call(analysis_is_current)):
        kit.callout("This entry has no PyTorch module to compare with others.")
    else:
        kit.callout("This entry has not been analysed: `kernelindex analyze` finds its duplicates.")
    for section, title in (("copies", "Its duplicates"), ("kernel_copies", "Copies of its hand-written kernels")):
        entry.draw(section, title + f": the closest {MOST_COPIES}" * (len(entry[section]) == MOST_COPIES))
    entry.draw("contamination", "Benchmark problems that it resembles")
