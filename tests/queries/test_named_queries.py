"""Every named query against known values.

The cases are data: `cases/NAME.yaml` is a list of them, and `cases/NAME.py` has `build(request)`, which returns the
path of the index that they run on. It runs once, and can ask for any session fixture. A case has

    query     the query's name
    params    its parameters, if any
    columns   the columns to compare; default all
    where     {column: value}, to compare only those rows

and one or more of `rows` (all, in order), `first` (the leading ones), `includes` (some, anywhere) and `count`.
"""

from pathlib import Path

import duckdb
import pytest
import yaml

from kernelindex import queries
from kernelindex.runtime.errors import KernelIndexError

FILES = sorted(Path(__file__).with_name("cases").glob("*.yaml"))
CASES = [(path, case) for path in FILES for case in yaml.safe_load(path.read_text())]
CHECKS = {"rows", "first", "includes", "count"}
PLAIN = [name for name, query in queries.named().items() if not query.parameters]


@pytest.mark.parametrize(("path", "case"), CASES, ids=[f"{path.stem}-{case['query']}" for path, case in CASES])
def test_known_values(case_db, path, case):
    assert CHECKS & set(case) and set(case) <= CHECKS | {"query", "params", "columns", "where"}
    result = queries.run(case_db(path.stem), case["query"], case.get("params"))
    kept = [row for row in result.dicts() if all(row[key] == value for key, value in case.get("where", {}).items())]
    rows = [[row[column] for column in case.get("columns", result.columns)] for row in kept]
    found = {
        "rows": rows,
        "first": rows[: len(case.get("first", []))],
        "includes": [row for row in case.get("includes", []) if row in rows],
        "count": len(rows),
    }
    for check in CHECKS & set(case):
        assert found[check] == case[check], rows


def test_every_query_has_a_case_with_values():
    covered = {case["query"] for _, case in CASES if any(case.get(check) for check in CHECKS - {"count"})}
    assert covered == set(queries.named())


@pytest.mark.parametrize("query", queries.named().values(), ids=list(queries.named()))
def test_the_header_describes_the_query(query):
    [statement] = duckdb.extract_statements(query.sql)
    assert query.title and query.description.endswith(".")
    assert {parameter.name for parameter in query.parameters} == statement.named_parameters


@pytest.mark.parametrize("name", PLAIN)
def test_a_file_runs_as_it_stands(sample_db, name):
    text = next(Path(queries.__file__).parent.glob(f"*/{name}.sql")).read_text()
    with duckdb.connect(sample_db, read_only=True) as con:
        assert con.sql(text).to_arrow_table().to_pylist() == queries.execute(con, name).dicts()


@pytest.mark.parametrize("name", queries.named())
def test_an_empty_index_gives_no_rows(empty_db, name):
    params = next(case.get("params") for _, case in CASES if case["query"] == name)
    result = queries.run(empty_db, name, params)
    assert result.columns
    assert bool(result.rows) == (name == "uncovered_core_ops")  # with no entries, every op is uncovered


@pytest.mark.parametrize("name", ["fuses_with", "op_spellings", "shortest_example"])
def test_a_mistyped_op_is_not_an_absent_one(sample_db, name):
    assert queries.run(sample_db, name, {"op": "lgamma"}).rows == []
    with pytest.raises(KernelIndexError, match="did you mean softmax"):
        queries.run(sample_db, name, {"op": "nn.Softmax"})


def test_a_query_refuses_a_value_in_its_own_words(sample_db):
    with pytest.raises(KernelIndexError, match=r"^way is triton"):
        queries.run(sample_db, "lowered_rows", {"op": "relu", "way": "sideways"})


def test_the_regression_suite_covers_every_op_and_function(sample_db):
    suite = queries.run(sample_db, "regression_suite").dicts()
    uses = queries.run(
        sample_db,
        """SELECT entry_id, op FROM module_ops WHERE in_forward UNION SELECT entry_id, op FROM kernel_ops
        UNION SELECT entry_id, op FROM library_calls UNION SELECT entry_id, name FROM kernel_calls WHERE '.' IN name""",
    ).rows
    added = [(row["entry_id"], feature) for row in suite for feature in row["adds"]]
    assert set(added) <= set(uses) and sorted(feature for _, feature in added) == sorted({name for _, name in uses})
