"""The Provenance page's tabs on copied code: between repositories, and from an earlier commit."""

from . import kit
from .kit import colors
from .tally import entry_counts, tally
from .view import View

_SHARED = {"entry_id": "Entry", "matched": "Shares a", "n_copies": "Copies"}
_SHARED |= {"repositories": "With", "copies": "Its copies"}
_UPSTREAM = {
    "unchanged": (colors.GREEN, "The repository still has that version"),
    "changed": (colors.AMBER, "The repository changed it later"),
    "removed": (colors.RED, "The repository removed it later"),
    "unknown": (colors.GREY, "The clone lacks the files to tell"),
    "not found": (colors.GREY, "No version in the history is close enough"),
}
_INFERRED = {"entry_id": "Entry", "name": "Name", "upstream": "Upstream", "likeness": "Likeness"}
_INFERRED |= {"inferred_sha": "Commit", "repo_name": "Repository", "path": "File"}
_OUTDATED = {"entry_id": "Entry", "name": "Name", "upstream": "Upstream", "n_code_changes": "Code changes"}
_OUTDATED |= {"repo_name": "Repository", "latest_path": "File today"}


def shared(view: View) -> None:
    """Draw the repositories that share code, and the copies of the one that the URL's `repo` names."""
    if not kit.needs(view, "analysis"):
        return
    if not (counts := entry_counts(view, "shared_rows", "repo_name").most_common()):
        kit.callout("No module or distinctive hand-written kernel stands in two repositories.")
        return
    repo = view.url.get("repo", counts[0][0])
    left, right = kit.columns()
    about = "Entries whose module or hand-written kernel is also in another repository. Which came first is not known."
    with left, kit.section(view, "Repositories that share code", about, "shared_rows"):
        links: kit.Links = {
            "repo_name": lambda row: view.url.here(repo=row["repo_name"], copies_page=None),
            "n_rows": lambda row: view.url.listing("shared_rows", repo_name=row["repo_name"]),
        }
        kit.table(view, kit.rows_of([{"repo_name": name, "n_rows": n} for name, n in counts]), "shared", links=links)
    about = "Open an entry for links to its copies, or choose another repository by its name."
    with right, kit.section(view, f"What {repo} shares", about, "shared_with", repo=repo):
        found, below = view.rows("shared_with", repo=repo), ["repositories", "copies"]
        kit.table(view, found, "copies", titles=_SHARED, links=_links(view, "duplicates"), below=below, page_size=6)


def inferred(view: View) -> None:
    """Draw the origins that were inferred, by what became of them."""
    about = "Where an entry names a repository but no commit, this is the closest version in that repository's history."
    with kit.section(view, "Inferred origins", about, "inferred_origins"):
        if _has_inferred(view):
            kit.bars(view, tally(view, "inferred_origins", "upstream", _UPSTREAM))
            found, below = view.rows("inferred_origins"), ["repo_name", "inferred_sha", "path"]
            kit.table(view, found, "inferred", titles=_INFERRED, links=_links(view), below=below)


def outdated(view: View) -> None:
    """Draw the copies whose origin has changed since."""
    about = "Code that its repository later changed or removed, so the copy may lack a fix. An entry lists the commits."
    with kit.section(view, "Outdated copies", about, "outdated_copies"):
        if _has_inferred(view):
            found, below = view.rows("outdated_copies"), ["repo_name", "latest_path"]
            kit.table(view, found, "outdated", titles=_OUTDATED, links=_links(view), below=below)


def _has_inferred(view: View) -> bool:
    if not kit.needs(view, "origins"):
        return False
    if not (count := len(view.rows("inferred_origins"))):
        kit.callout("No origin was inferred. `kernelindex origins` does that for entries that name no commit.")
    return bool(count)


def _links(view: View, tab: str = "origin") -> kit.Links:
    return {"entry_id": lambda row: view.url.to("entry", id=row["entry_id"], tab=tab)}
