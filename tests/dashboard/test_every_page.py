"""What holds on every page of `PAGES`, and on each of its tabs."""

import pytest
from dashboard_tools import address_of

from kernelindex.cli.demo import demo
from kernelindex.dashboard.pages import PAGES

LISTED = [name for name, page in PAGES.items() if page.listed]
OF_ENTRIES = [name for name in LISTED if name != "sql"]


def with_its_tabs(page, name, db, **filters):
    yield (drawn := page(name, db, **filters))
    for link in [link for tabs in drawn.all("tabs") for link in tabs if not link.get("aria-current")]:
        yield page(name, db, **address_of(link.get("href"), name).parameters)


@pytest.mark.parametrize("name", LISTED)
def test_each_mark_opens_exactly_its_entries_under_filters(page, full_db, name):
    for drawn in with_its_tabs(page, name, full_db, op="sub", distinct="exact", verdict=["pass", "wrapper_fault"]):
        assert not drawn.said("error") and "No entry passes" not in drawn.text
        drawn.check_marks()


@pytest.mark.parametrize("name", PAGES)
def test_corpus_text_stays_text_and_no_state_is_outside_the_url(page, full_db, name):
    for drawn in with_its_tabs(page, name, full_db, source="hostile", id="hostile:1"):
        assert not drawn.said("error")
        assert not [part for area in (drawn.main, drawn.sidebar) for part in area.iter() if "onerror" in part.attrib]
        assert not any("onerror" in part.value for part in (*drawn.app.markdown, *drawn.app.caption, *drawn.app.info))
        assert all(link.get("href").startswith(("./", "?", "https://")) for link in drawn.main.iter("a"))
        stateful = ("tab", "expander", "radio", "selectbox", "multiselect", "toggle", "text_input", "dataframe")
        assert not [kind for kind in stateful if drawn.app.get(kind)]


@pytest.mark.parametrize("name", OF_ENTRIES)
def test_an_empty_index_says_how_to_fill_it(page, empty_db, name):
    assert page(name, empty_db).commands[0].startswith("kernelindex index SOURCE")


@pytest.mark.parametrize("name", OF_ENTRIES)
def test_filters_that_keep_nothing_say_so_and_nothing_else(page, full_db, hostile, name):
    drawn = page(name, full_db, op=hostile)
    assert "No entry passes the filters" in drawn.said("info") and not drawn.figures and not drawn.bars


def test_the_demo_has_something_for_every_tab(page, tmp_path_factory):
    demo(False, db=(db := tmp_path_factory.getbasetemp() / "served.duckdb"))
    for drawn in (drawn for name in LISTED for drawn in with_its_tabs(page, name, db, show="changes")):
        empty = [text for text in ("No rows", "Nothing to show", "No group", "no code in common") if text in drawn.text]
        assert not empty and not drawn.all("callout"), drawn.url
    assert page("compare", db).table("features", "sample-solutions-v1", "sample-solutions-v2")
