"""Moving about in a real browser: history, new tabs, unsent text, scrolling, and what a narrow window shows."""

import subprocess
import sys
from uuid import uuid4

import pytest
from browser_tools import Tab, serving
from playwright.sync_api import expect

from kernelindex.dashboard.pages import PAGES

# Each kind of link: where it is, and how to find one.
LINKS = {
    "page": ("/browse?op=add&q=a", ".pages a:text('Validation')"),
    "tile": ("/?verdict=mismatch", ".figure"),
    "bar": ("/?source=sample", ".bar:has-text('without copies')"),
    "segment": ("/ops?tab=lowering", ".stack a"),
    "square": ("/fusion", ".heat a"),
    "point": ("/speed", ".dot >> nth=-1"),
    "row": ("/browse?q=a&page=2", "tr.below"),
    "cause": ("/validation", "[data-table=causes] tbody td"),
    "tab": ("/entry?id=hostile:1", ".tabs a:text('Duplicates')"),
    "sort": ("/browse", "th a:text('Launches')"),
    "pager": ("/browse?sort=-entry_point", ".pager a:text('Next')"),
    "clear filters": ("/ops?source=sample&op=add&verified=1", "a:text('Clear filters')"),
}
CUT = """() => [...document.querySelectorAll('[data-testid=stMain] .ki *')].filter(part => {
    const [box, whole] = [part, part.closest('.ki')].map(each => each.getBoundingClientRect());
    if (part.matches('[data-folds]')) return part.scrollWidth > part.clientWidth;
    if (part.closest('.scroll, .menu, pre') || !part.checkVisibility()) return false;
    return box.right > whole.right + 1 || box.left < whole.left - 1 || (part.matches('.track') && box.width < 80);
}).map(part => part.outerHTML.slice(0, 200))"""


def check_one_step(tab, act):
    """Assert that `act` adds one history entry, and that Back and Forward restore both states. Returns the new one."""
    before = tab.state
    act()
    after = tab.state
    assert after[0] != before[0] and after[1] != before[1]
    assert tab.travel(-1).state == before
    assert tab.travel(1).state == after
    return after


@pytest.mark.parametrize("kind", LINKS)
def test_a_link_under_back_forward_reload_and_a_new_tab(tab, browser, kind):
    start, selector = LINKS[kind]
    before = tab.open(start).path
    with browser.expect_page() as opened:
        tab.page.locator(selector).first.click(modifiers=["ControlOrMeta"])
    other = Tab(opened.value, tab.base).drawn()
    in_a_new_tab = other.state
    other.page.close()
    assert tab.path == before
    assert check_one_step(tab, lambda: tab.click(selector)) == in_a_new_tab == tab.reload().state


def test_menus_and_forms_take_one_step_each(tab):
    tab.open("/browse?page=2")
    assert check_one_step(tab, lambda: tab.choose("source", "sample"))[0] == "/browse?source=sample"
    tab.page.locator("[data-menu=op] summary").click()
    tab.page.get_by_label("Narrow Op", exact=True).fill("relu")
    assert check_one_step(tab, lambda: (tab.page.keyboard.press("Enter"), tab.drawn()))[0].endswith("&op=relu")
    tab.field("q").fill("conv")
    check_one_step(tab, lambda: tab.click("button:text('Search')"))
    assert (tab.path, tab.found) == ("/browse?source=sample&op=relu&q=conv", 1)
    tab.page.locator("[data-menu=verdict] summary").click()
    assert tab.click("a:text('Clear filters')").path == "/browse?q=conv"


def test_clicked_marks_list_as_many_entries_as_they_show(tab):
    marks = tab.open("/?verdict=wrapper_fault").main.locator(".bar, .highlight")
    for number in range(marks.count()):
        shown = marks.nth(number).locator("b, .value").inner_text()
        marks.nth(number).click()
        assert tab.drawn().found == int(shown) == tab.main.locator("tbody").count()
        tab.travel(-1)


def test_unsent_text_survives_a_filter_another_page_and_a_reload(tab, hostile):
    text = f"\nSELECT '{hostile}'\n  \n-- </textarea> 100% & more"
    tab.open("/sql").field("sql").fill(text)
    tab.choose("source", "sample").click(".pages a:text('Overview')").click(".pages a:text('SQL')").reload()
    expect(tab.field("sql")).to_have_value(text)
    tab.field("sql").fill("SELECT '=' || count(*) AS n FROM entries WHERE source = 'hostile'")
    tab.page.keyboard.press("ControlOrMeta+Enter")
    with tab.drawn().page.expect_download() as download:
        tab.page.get_by_role("button", name="CSV").click()
    assert download.value.path().read_bytes() == b"n\r\n'=0\r\n"


def test_a_pasted_or_opened_checklist_is_kept(tab, tmp_path):
    tab.open("/ops?tab=coverage&list=own").field("pasted").fill("tanh\nsoftmx")
    tab.click(".tabs a:text('Frequency')").click(".tabs a:text('Coverage')").click("button:text('Compare')")
    expect(tab.main.get_by_text("did you mean softmax")).to_be_visible()
    rows = "".join(f"tanh,a row of a long table {number}\r\n" for number in range(8000))  # a request of many packets
    (tmp_path / "ops.csv").write_bytes(f"op,note\r\n{rows}lgamma,last\r\n".encode("utf-8-sig"))
    tab.page.locator("[data-fills]").set_input_files(tmp_path / "ops.csv")
    expect(gaps := tab.main.locator("[data-table=gaps]")).to_contain_text("lgamma")
    tab.reload()
    expect(gaps).to_contain_text("lgamma")


def test_a_new_page_opens_at_its_top_and_back_returns_to_the_place(tab):
    tab.open("/ops?all=frequency").main.locator("a.bar").last.scroll_into_view_if_needed()
    place = tab.scrolled
    tab.main.locator("a.bar").last.click()
    assert place > 100 and tab.drawn().scrolled == 0
    assert tab.travel(-1).scrolled == place
    assert tab.click(".pages a:text('Overview')").scrolled == 0


def test_the_next_page_of_a_list_starts_in_sight(tab):
    tab.open("/browse").click(".pager a:text('Next')").click(".pager a:text('Previous')")
    tab.click(".pager a:text('Next')")
    expect(tab.main.locator("thead")).to_be_in_viewport()
    expect(tab.travel(-1).main.locator(".pager")).to_be_in_viewport()


def test_the_overview_has_a_path_like_any_page(tab):
    tab.open("/overview").reload()
    expect(tab.main.locator("h1")).to_have_text("Overview")
    expect(tab.page.get_by_role("dialog")).to_have_count(0)


def test_tabbing_into_a_table_opens_nothing(tab):
    tab.open("/browse").main.locator("th a").last.focus()
    tab.page.keyboard.press("Tab")
    assert tab.path == "/browse"
    tab.page.keyboard.press("Enter")
    assert tab.drawn().path.startswith("/entry?id=")


def test_nothing_is_cut_in_a_narrow_window(tab):
    tab.page.set_viewport_size({"width": 900, "height": 800})
    pages = [f"/{name}" for name, page in PAGES.items() if page.listed and name != "overview"]
    for path in ("/", *pages, "/validation?tab=ops", "/ops?tab=lowering", "/ops?tab=coverage", "/entry?id=hostile:1"):
        assert not tab.open(path).page.evaluate(CUT), path
    tab.open("/browse?source=sample")
    expect(moved := tab.main.locator(".below [data-title=Licences]").first).to_have_text("MIT")
    assert tab.click("caption a:text('Licences')").path.endswith("sort=licenses")
    tab.page.set_viewport_size({"width": 1440, "height": 800})
    expect(tab.main.locator("th:has-text('Licences')")).to_be_visible()
    expect(moved).to_have_count(0)


def test_a_downloaded_reproducer_runs(tab, tmp_path):
    with tab.open("/entry?id=ShiftDeclaredFirst").page.expect_download() as download:
        tab.page.get_by_role("button", name="with the repair").click()
    download.value.save_as(script := tmp_path / download.value.suggested_filename)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0 and "pass" in done.stdout, done.stdout + done.stderr


def test_the_demo_shows_the_verdicts_of_a_validate_beside_it(browser, tmp_path):
    with serving(tmp_path, "demo", "--serve") as url:
        tab = Tab(browser.new_page(), url).open("/validation?tab=runs")
        runs = tab.main.locator("[data-table=runs] a[href*=run_rows]")
        expect(runs).to_have_count(3)  # the sample's recorded runs
        where = "entry_point = 'GatedSwish'"
        command = [sys.executable, "-m", "kernelindex.cli", "validate", "--backend", "interpreter", "--where", where]
        with subprocess.Popen([*command, "--workers", "1"], cwd=tmp_path) as job:
            while job.poll() is None:  # each search differs, so that it opens the index
                assert tab.open(f"/browse?q=sample&code={uuid4()}").found == 0
                tab.page.wait_for_timeout(1000)
        assert job.returncode == 0
        tab.open("/validation?tab=runs")
        expect(runs).to_have_count(4)
        compared = check_one_step(tab, lambda: tab.click("a:text('Compare two runs')"))
        assert tab.reload().state == compared
        tab.page.close()
