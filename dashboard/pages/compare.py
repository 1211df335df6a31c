"""The Compare page: what two sources use, and which kernels and modules differ between them."""

import shlex
from collections import Counter
from itertools import permutations

import streamlit as st

from ...analysis.diff import compared_entries
from ...api import Index
from .. import kit
from ..address import FILTERS
from ..view import WAIT, View

_KINDS = {"op": "Ops in forward", "kernel": "Kinds of kernel", "tl": "tl.*", "libdevice": "libdevice"}
_CHANGES = ("changed", "added", "removed", "renamed", "moved")
_LIST = {"name": "Name", "kind": "Kind", "likeness": "Likeness", "entry_id": "Entry"}
# The page opens on the two sources with the most keys in common, which are likely two versions of one.
_VERSIONS = """WITH keyed AS (
    SELECT source, indexed_at, entry_id[length(source) + 2:] AS key FROM entries JOIN sources USING (source))
SELECT a.source, b.source FROM keyed a JOIN keyed b ON a.key = b.key AND a.source != b.source
GROUP BY a.source, b.source, a.indexed_at ORDER BY count(*) DESC, a.indexed_at, a.source, b.source"""
_MOST_ENTRIES = 400  # that differ. Pairing more takes many seconds.


def render(view: View) -> None:
    """Draw the open tab for the sources that the URL's `old` and `new` name."""
    kit.title("Compare sources", "Two corpora side by side, or two commits of one repository.")
    sources = [name for (name,) in view.all_rows("SELECT source FROM sources ORDER BY indexed_at, source").rows]
    if not sources[1:]:
        kit.callout("This index has one source. To add another, such as a later commit:")
        kit.command(view, "index REPOSITORY@COMMIT --name after")
        return
    pairs = [*view.all_rows(_VERSIONS).rows, *permutations(sources, 2)]
    old = view.url.choice("old", sources, pairs[0][0])
    new = view.url.choice("new", sources, next(second for first, second in pairs if first == old))
    menus = [("old", "First source", old), ("new", "Second source", new)]
    fields = [kit.forms.menu(view, name, label, sources, default=chosen) for name, label, chosen in menus]
    kit.forms.form(*fields, clears=["item", "change"])
    tab = kit.tabs(view, {"features": "What they use", "changes": "What changed"})
    if old == new:
        kit.callout("Choose two different sources.")
    else:
        (_features if tab == "features" else _changes)(view, old, new)


def _features(view: View, old: str, new: str) -> None:
    if not {old, new} <= {name for (name,) in view.rows("SELECT DISTINCT source FROM entries").rows}:
        kit.callout("One of the two sources has no entry that passes the filters, so they cannot be compared.")
        kit.show(kit.link(view.url.refined(**dict.fromkeys(FILTERS)), "Compare without filters", kind="button"))
        return
    about = (
        "The largest differences come first. For an op, a share is of the source's entries with a `forward`. "
        "Otherwise it is of those with kernels. It is empty if the source has none."
    )
    kind = view.url.choice("kind", _KINDS)
    with kit.section(view, "Entries that use each", about, "compare_sources", ops="forward", kind=kind):
        kit.switch(view, "kind", _KINDS)
        counts = view.rows("compare_sources", ops="forward", kind=kind).rows
        found = {(feature, source): (count, share) for _, feature, source, count, share in counts}
        names = ("feature", "old", "old_share", "new", "new_share")
        rows = [
            dict(zip(names, (name, *(n for s in (old, new) for n in found.get((name, s), (0, None)))), strict=True))
            for name in dict.fromkeys(name for name, _ in found)
        ]
        rows = [row for row in rows if row["old"] or row["new"]]
        rows.sort(key=lambda row: -abs((row["old_share"] or 0) - (row["new_share"] or 0)))

        def entries(source: str, row: kit.Row) -> str:
            return view.url.listing("feature_rows", source=source, kind=kind, feature=row["feature"])

        titles = dict(zip(names, (_KINDS[kind], old, "Share, %", new, "Share, %"), strict=True))
        links: kit.Links = {"old": lambda row: entries(old, row), "new": lambda row: entries(new, row)}
        kit.table(view, kit.rows_of(rows), "features", titles=titles, links=links, page_size=15)


def _changes(view: View, old: str, new: str) -> None:
    command = f"diff {shlex.quote(old)} {shlex.quote(new)}"
    [(count,)] = view.all_rows(f"SELECT count(*) FROM ({compared_entries(old, new)})").rows
    if count > _MOST_ENTRIES:
        kit.callout(f"{count:,} entries differ, and this page compares up to {_MOST_ENTRIES}. To compare them all:")
        kit.command(view, command)
        return
    found = view.cached(
        ("diff", old, new), lambda: view.by_path(lambda db: Index(db, wait=WAIT).diff(old, new, lint=False))
    )
    if len(found):
        _differences(view, found.dicts())
    else:
        kit.callout("No kernel or module differs.")
    for line in found.notices:
        kit.note(line)
    kit.note("The filters do not apply here. This command compares the findings too:")
    kit.command(view, command)


def _differences(view: View, rows: list[kit.Row]) -> None:
    counts = Counter(row["change"] for row in rows)
    change = kit.switch(view, "change", {name: f"{counts[name]:,} {name}" for name in _CHANGES if counts[name]})
    keyed = {f"{row['entry_id']} {row['kind']} {row['name']}": row for row in rows if row["change"] == change}
    chosen = keyed.get(view.url.get("item")) or next(iter(keyed.values()))
    shown = [{name: row[name] for name in _LIST} | {"key": key, "name": _name(row)} for key, row in keyed.items()]
    links = {"name": lambda row: view.url.here(item=row["key"])}
    kit.table(view, kit.rows_of(shown), change, titles=_LIST, links=links, page_size=6)  # the chosen one stays in sight
    with kit.section(view, _name(chosen), "Choose another by its name in the table."):
        before = chosen["old_entry_id"] and kit.link(
            view.url.to("entry", id=chosen["old_entry_id"]),
            f"{chosen['old_name'] or 'Host code'} in {chosen['old_entry_id']}",
        )
        is_same = chosen["name"] == chosen["old_name"] or chosen["path"] == chosen["old_path"]
        kit.facts({"change": change, "path": chosen["path"], "was" if is_same else "closest earlier code": before})
        if chosen["patch"]:
            st.code(chosen["patch"], language="diff", wrap_lines=True)
        elif change == "changed":
            kit.note("Its own code is the same. What it calls, or how it is launched, changed these facts:")
        kit.facts({name: "\n".join(chosen[name] or ()) for name in ("facts_added", "facts_removed")})


def _name(row: kit.Row) -> str:
    return str(row["name"] or row["path"])
