"""The URL, the filters, the hold on the index, and the server."""

import shutil
import socket
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from dashboard_tools import address_of, view_of

from kernelindex.cli.demo import demo
from kernelindex.dashboard.address import Address
from kernelindex.queries import execute
from kernelindex.store import reading, writing
from kernelindex.store.schema import definitions


def test_links_keep_the_filters_and_only_those_that_stay_keep_the_rest(hostile):
    filters = {"source": [hostile, "a,b"], "op": ["relu"], "distinct": ["near"], "verified": ["1"]}
    url = Address("browse", filters | {"q": ["x"], "page": ["3"], "gaps_page": ["2"]})
    assert address_of(url.to("entry", id="a&b:1")) == Address("entry", filters | {"id": ["a&b:1"]})
    assert address_of(url.here(q=None), "browse").parameters == filters | {"page": ["3"], "gaps_page": ["2"]}
    assert address_of(url.refined(q="y"), "browse").parameters == filters | {"q": ["y"]}
    assert address_of(url.listing("failed_rows", cause="")).group("rows") == {"cause": ""}


@pytest.mark.parametrize("relation", ["entries", "texts", "verdicts", "repositories", "commits"])
def test_a_filter_narrows_tables_and_views(full_db, relation):
    sql, expected = f"SELECT count(*) FROM {relation}", 0 if relation == "verdicts" else 1
    with view_of(full_db, source="hostile") as view:
        assert view.rows(sql).rows == view.rows(f"{sql} -- again").rows == [(expected,)]
        assert view.all_rows(sql).rows[0][0] > expected


@pytest.mark.parametrize("filters", [{}, {"source": ["sample", "hostile"]}, {"run": "latest"}])
def test_each_view_has_the_rows_that_the_index_gives(full_db, filters):
    views = [f"FROM {name} ORDER BY ALL" for name, each in definitions().items() if each.kind == "VIEW"]
    queries = [*views, "SELECT entry_id, status, decided FROM verdicts ORDER BY ALL"]
    with reading(full_db) as con:
        stored = {sql: execute(con, sql).dicts() for sql in queries}
    with view_of(full_db, **filters) as view:
        assert {sql: view.rows(sql).dicts() for sql in queries} == stored


def test_a_search_keeps_no_other_tab_waiting(full_db):
    def count():
        with view_of(full_db) as view:
            return view.rows("SELECT count(*) FROM entries -- beside a search").rows

    with ThreadPoolExecutor(1) as pool, view_of(full_db) as searching:
        assert searching.by_path(lambda _: pool.submit(count).result(timeout=60)) == [(29,)]


def test_a_replaced_index_is_not_read_through_a_tab_that_holds_the_old_one(bare_db, empty_db, tmp_path):
    db = shutil.copy(empty_db, tmp_path / "index.duckdb")

    def count():
        with view_of(db) as view:
            return len(view.kept())

    with ThreadPoolExecutor(1) as pool:
        with view_of(db) as old:
            assert not old.has("entries")
            shutil.copy(bare_db, tmp_path / "new.duckdb").replace(db)
            wait([new := pool.submit(count)], timeout=0.2)
        assert new.result() == 28


def test_tabs_keep_their_own_filters(full_db):
    def count(number):
        with view_of(full_db, source=["sample", "hostile"][number % 2]) as view:
            return view.rows(f"SELECT count(*) FROM entries -- {number}").rows[0][0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count, range(6))) == [28, 1] * 3


def test_filters_are_removed_one_at_a_time_or_all_at_once(page, full_db):
    drawn = page("browse", full_db, source=["hostile", "sample"], op="relu", q="conv", page=2)
    assert drawn.follow("hostile").url.parameters == {"source": ["sample"], "op": ["relu"], "q": ["conv"]}
    assert drawn.follow("Clear filters").url.parameters == {"q": ["conv"]}


def test_a_filter_that_lacks_its_data_names_the_command(page, bare_db):
    assert [command.split()[1] for command in page("sql", bare_db, pattern="loss").commands] == ["analyze"]


def test_a_bad_url_can_be_left(page, bare_db):
    drawn = page("overview", bare_db, distinct="very")
    assert "expected one of exact" in drawn.said("error")
    assert drawn.follow("Start afresh").figures["Entries"] == "28"


def test_a_busy_or_replaced_index(page, bare_db, empty_db, tmp_path, monkeypatch):
    monkeypatch.setattr("kernelindex.dashboard.view.WAIT", 0)
    db = shutil.copy(empty_db, tmp_path / "index.duckdb")
    with writing(db):
        busy = page("overview", db)
    assert "being written" in busy.said("error")
    assert "has no entries" in busy.follow("Try again").said("info")
    shutil.copy(bare_db, tmp_path / "new.duckdb").replace(db)
    assert page("overview", db).figures["Entries"] == "28"


def test_what_stops_the_server_is_one_line(program, bare_db):
    missing = program("dashboard")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = program("dashboard", "--db", bare_db, "--port", taken.getsockname()[1])
    for done, reason in ((missing, "there is no index"), (busy, "Address already in use")):
        assert done.returncode == 2 and reason in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize(("terminal", "serve", "served"), [(True, None, 1), (True, False, 0), (False, None, 0)])
def test_demo_serves_only_on_a_terminal(tmp_path_factory, monkeypatch, capsys, terminal, serve, served):
    calls = []
    monkeypatch.setattr("kernelindex.cli.demo.dashboard", lambda *arguments: calls.append(arguments))
    monkeypatch.setattr("sys.stdout.isatty", lambda: terminal)
    demo(serve, db=tmp_path_factory.getbasetemp() / "served.duckdb")
    assert len(calls) == served and "wrapper_fault" in capsys.readouterr().out
