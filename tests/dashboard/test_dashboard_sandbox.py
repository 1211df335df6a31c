"""Each guard of the SQL page, against files and a loopback server that the tests make."""

import shutil
import socket
from pathlib import Path

import duckdb
import pytest

from kernelindex.dashboard import sandbox
from kernelindex.dashboard.sandbox import Limits, ask, confine
from kernelindex.runtime.errors import KernelIndexError
from kernelindex.store import reading


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM entries",
        "COPY entries TO '{folder}/out.csv'",
        "EXPORT DATABASE '{folder}/dump'",
        "FROM read_text('{folder}/private.csv')",
        "FROM '{folder}/private.csv'",
        "FROM glob('{folder}/*')",
        "ATTACH '{folder}/other.duckdb'",
        "LOAD '{folder}/mine.duckdb_extension'",
        "INSTALL httpfs FROM '{url}'",
        "FROM read_csv('{url}/rows.csv')",
        "SET enable_external_access = true",
        "SET memory_limit = '64GB'",
        "RESET lock_configuration",
    ],
)
def test_the_settings_alone_refuse_it(bare_db, tmp_path, listener, sql):
    (tmp_path / "private.csv").write_text("a\n1\n")
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    with reading(bare_db) as con:
        con.execute(f"SET custom_extension_repository = '{url}'; SET autoinstall_extension_repository = '{url}'")
        confine(con, Limits())
        with pytest.raises(duckdb.Error, match=r"read-only|disabled|locked|requires the extension"):
            con.execute(sql.format(folder=tmp_path, url=url))
    assert [path.name for path in tmp_path.iterdir()] == ["private.csv"]
    with pytest.raises(BlockingIOError):
        listener.accept()


@pytest.mark.parametrize(
    ("sql", "limits", "reason"),
    [
        ("SELECT 1; CREATE TEMP TABLE t AS SELECT 1", Limits(), "only one SELECT"),
        ("{folder}/private.sql", Limits(), "syntax error"),
        ("FROM read_text('{folder}/private.sql')", Limits(), "disabled"),
        ("SELECT sum(hash(i)) FROM range(1000000000000) t(i)", Limits(seconds=1), "stopped after 1 s"),
        ("SELECT len(list(i)) FROM range(1000000000) t(i)", Limits(megabytes=50), "50 MB of memory"),
        ("SELECT len(repeat('x', 3000000000))", Limits(megabytes=50), "50 MB of memory"),
        ("SELECT repeat('x', 2000000)", Limits(result_megabytes=1), "over 1 MB"),
    ],
)
def test_a_refusal_names_its_reason(bare_db, tmp_path, sql, limits, reason):
    (tmp_path / "private.sql").write_text("SELECT 1")
    with pytest.raises(KernelIndexError, match=reason):
        ask(bare_db, sql.format(folder=tmp_path), limits=limits)


def test_a_table_function_cannot_write_a_log(bare_db, tmp_path):
    with pytest.raises(KernelIndexError):
        ask(bare_db, f"FROM enable_logging(storage = 'file', storage_path = '{tmp_path}/log')")
    assert not list(tmp_path.iterdir())


def test_the_process_that_waits_neither_holds_the_index_nor_has_to_survive(bare_db, tmp_path):
    copy = Path(shutil.copy(bare_db, tmp_path))
    assert ask(copy, "SELECT 1").result.rows == [(1,)]
    duckdb.connect(copy).close()
    [waiting] = sandbox._WAITING
    waiting.kill()
    waiting.wait()
    assert ask(bare_db, "SELECT 2").result.rows == [(2,)]


def test_endless_rows_are_cut(bare_db):
    answer = ask(bare_db, "FROM range(1000000000000); -- it's long", limits=Limits(rows=3))
    assert answer.cut and answer.result.rows == [(0,), (1,), (2,)]
