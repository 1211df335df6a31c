"""The Provenance page: the rows' repositories and licences, and whether the repositories confirm them."""

from ...analysis.vocabulary import LEVELS
from .. import copies, kit
from ..kit import Mark, colors
from ..view import View

_TABS = {"licenses": "Licences", "copies": "Copies", "conflicts": "Licence conflicts"}
_TABS |= {"origins": "Origins", "inferred": "Inferred origins", "outdated": "Outdated copies"}
_ORIGINS = {"found": colors.GREEN, "not looked up": colors.GREY, "no_provenance": colors.GREY}
_CHECKS = {"agrees": colors.GREEN, "disagrees": colors.RED, "unrecognised": colors.AMBER}
_CONFLICTS = {"licenses": "Licences", "categories": "Categories", "n_rows": "Entries", "repositories": "Repositories"}
_CONFLICTS |= {"matched": "Copied", "entry_ids": "Its entries"}
_FOUND = {"entry_id": "Entry", "entry_point": "Module", "line": "Line", "likeness": "Likeness", "inferred": "Inferred"}
_FOUND |= {"repo_name": "Repository", "path": "File", "copyrights": "Copyright"}


def render(view: View) -> None:
    """Draw the open tab."""
    kit.title("Provenance", "Where the entries came from, and under which licences.")
    tab = kit.tabs(view, _TABS, default="origins" if "origins" in view.url.all("show") else None)
    tabs = {"licenses": _sources, "copies": copies.shared, "inferred": copies.inferred, "outdated": copies.outdated}
    if tab in tabs:
        tabs[tab](view)
    elif tab == "conflicts":
        with kit.section(view, "Duplicates with conflicting licences", "", "license_conflicts"):
            if kit.needs(view, "analysis"):
                _conflicts(view)
    else:
        with kit.section(view, "Where the modules were found", "", "rows_by_origin"):
            if kit.needs(view, "origins"):
                _origins(view)


def _sources(view: View) -> None:
    left, right = kit.columns()
    with left:
        _licenses(view)
    with right, kit.section(view, "Repositories", "", "repositories"):
        links = {"n_rows": lambda row: view.url.to("browse", repo=row["repo_name"])}
        kit.table(view, view.rows("repositories"), "repos", links=links)
    with kit.section(view, "The datasets' own licences", "", "dataset_licenses"):
        kit.table(view, view.all_rows("dataset_licenses"), "datasets")


def _licenses(view: View) -> None:
    with kit.section(view, "Licences", "An entry with several counts under each.", "rows_by_license"):
        marks = [
            Mark(name, count, view.url.to("browse", licence_id=name), colors.of(category))
            for name, category, count, _ in view.rows("rows_by_license").rows
        ]
        kit.bars(view, marks, key="ids")


def _conflicts(view: View) -> None:
    level = kit.switch(view, "level", {level: level for level in LEVELS}, "renamed")

    def entries(row: kit.Row) -> str:
        kernels = row["group_id"] if row["matched"] == "kernel" else "none"
        return view.url.listing("duplicate_group_rows", id=row["entry_ids"][0], level=level, kernel_group=kernels)

    if len(groups := view.rows("license_conflicts", level=level)):
        below = ["repositories", "entry_ids"]
        kit.table(view, groups, "conflicts", titles=_CONFLICTS, below=below, links={"n_rows": entries})
    else:
        kit.note("No group of duplicates gives different licences.")


def _origins(view: View) -> None:
    marks = [
        Mark(origin, count, view.url.to("browse", origin=origin), _ORIGINS.get(origin, colors.AMBER))
        for origin, count in view.rows("rows_by_origin").rows
    ]
    kit.bars(view, marks)
    kit.note("How the licence file at each entry's commit compares with what the entry says:")
    marks = [
        Mark(outcome, count, view.url.listing("license_check_rows", outcome=outcome), _CHECKS.get(outcome, colors.GREY))
        for outcome, count in view.rows("rows_by_license_check").rows
    ]
    kit.bars(view, marks)
    kit.table(view, view.rows("found_origins"), "found", titles=_FOUND, below=["repo_name", "path", "copyrights"])
