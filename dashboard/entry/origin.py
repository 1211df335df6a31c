"""The Entry page's tab of provenance: the entry's repository, its licence, and its place in that repository."""

from urllib.parse import urlsplit

import streamlit as st

from .. import kit
from ..view import View
from .data import Entry

_GIVEN = {"source": "source", "repo_name": "repository", "repo_link": "link", "sha": "commit", "stars": "stars"}
_NAMES = {
    "spdx": "licences as SPDX ids",
    "dataset_license": "the source's own licence",
    "path": "file",
    "n_candidates": "classes of that name",
    "swhid": "Software Heritage id",
    "license_path": "licence file",
    "license_spdx": "licences in that file",
    "license_check": "licence check",
    "inferred_sha": "inferred commit",
    "searched_to": "last commit searched",
}


def draw(view: View, entry: Entry) -> None:
    """Draw what the entry says of its provenance, and what `origins` found."""
    row, found = entry.row, _first(entry, "origin")
    links = {"The code in its repository": found.get("permalink"), "Repository": row["repo_link"]}
    if on_the_web := {label: url for label, url in links.items() if url and _is_web_url(url)}:
        with st.container(horizontal=True):
            for label, url in on_the_web.items():
                st.link_button(label, url, icon=":material/open_in_new:")
    with kit.section(view, "What the entry says"):
        given = {title: row[name] for name, title in _GIVEN.items()}
        kit.facts(given | {"licences as given": row["licenses"] or "none"} | _first(entry, "licence"))
    if not found:
        kit.callout("This entry's origin has not been looked up: `kernelindex origins` does that.")
        return
    about = "This origin is inferred: the row names no commit, so it is the closest version in the history."
    with kit.section(view, "What its repository shows", about * found.pop("inferred")):
        kit.facts(found)
    entry.draw("inferred_origins", "The closest version of each kernel and module", ["path", "inferred_sha"])
    entry.draw("later_upstream_changes", "Later commits upstream", ["subject", "upstream_sha"])


def _first(entry: Entry, name: str) -> kit.Row:
    """Return the first row of the entry's section `name`, if it has one, with readable names."""
    return {_NAMES.get(key, key): value for row in entry[name].head(1).dicts() for key, value in row.items()}


def _is_web_url(url: str) -> bool:
    try:
        return url.lower().startswith(("http://", "https://")) and bool(urlsplit(url).hostname)
    except ValueError:
        return False
