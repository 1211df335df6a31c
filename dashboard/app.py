"""The frame that every page shares: routes, the sidebar, notices and error messages."""

from functools import partial
from importlib import import_module
from pathlib import Path
from uuid import uuid4

import duckdb
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ..runtime.errors import KernelIndexError, first_line
from ..store.connection import IndexBusyError
from ..store.freshness import index_notices
from . import kit, sandbox, sidebar
from .address import Address
from .pages import PAGES
from .shared import SHARED
from .view import View

_KIT = Path(kit.__file__).parent
_SCRIPT = "\n".join(path.read_text(encoding="utf-8") for path in sorted(_KIT.glob("*.js")))


def main(db: Path) -> None:
    """Draw the page that the URL names, for the index file `db`."""
    st.set_page_config(layout="wide", initial_sidebar_state=250)
    for sheet in sorted(_KIT.glob("*.css")):
        st.html(sheet)
    side = st.sidebar.container()
    paths = {"home": "overview"} | {name: name for name in PAGES}  # Streamlit serves its default page only at /
    routes = [
        st.Page(partial(_draw, db, name, side), title=PAGES[name].title, url_path=path, default=path == "home")
        for path, name in paths.items()
    ]
    try:
        st.navigation(routes, position="hidden").run()
    finally:  # new data makes Streamlit call the script again, which tells it that the page is complete
        with st.sidebar:
            st.components.v2.component("navigation", js=_SCRIPT)(key="navigation", data=uuid4().hex)


def warm_up(db: Path) -> None:
    """Import the pages, and cache what all of them need, so that the first visitor does not wait for it."""
    sandbox.start_ahead()
    for name in PAGES:
        import_module(f"{__package__}.pages.{name}")
    with View(db, Address("overview", {})) as view:
        sidebar.choices(view, "source")
        view.has("entries")
        view.kept()
        for name in SHARED:
            view.share(name)
        _notices(view)


def _draw(db: Path, name: str, side: DeltaGenerator) -> None:
    url = Address(name, {key: st.query_params.get_all(key) for key in st.query_params})
    with side:
        sidebar.navigation(db, url)
    try:
        with View(db, url) as view:
            with side:
                sidebar.filters(view)
            _page(view)
    except IndexBusyError as error:
        _show_error(url, "The index is being written. Try again in a moment.", str(error))
    except KernelIndexError as error:
        _show_error(url, "This page could not be shown.", str(error))
    except duckdb.Error as error:
        _show_error(url, "The index could not answer.", first_line(error))


def _page(view: View) -> None:
    page = PAGES[view.url.page]
    with st.container():  # always there, so that the page's elements keep their places
        for line in _notices(view):
            kit.callout(line, "warning")
        for what in sidebar.missing_data(view):
            kit.needs(view, what)
    if page.needs_entries and not len(view.kept()):
        kit.title(page.title)
        if kit.needs(view, "entries"):
            kit.nothing_kept(view)
    else:
        import_module(f"{__package__}.pages.{view.url.page}").render(view)


def _notices(view: View) -> tuple[str, ...]:
    return view.cached("notices", lambda: view.call(index_notices))


def _show_error(url: Address, headline: str, reason: str) -> None:
    kit.callout(headline, "error", reason)
    afresh = kit.link(Address(url.page, {}).to(url.page), "Start afresh", kind="button") if url.parameters else None
    kit.show(kit.tag("div.row", kit.link(url.here(), "Try again", kind="button"), afresh))
