"""Arrow writes the text that Python's `csv` and `json` would."""

import csv
import io
import json
import re

import duckdb
import pytest

from kernelindex.queries import execute, serializing
from kernelindex.queries.writers import WRITERS

ROWS = r"""SELECT chr(i::INTEGER) || '=1' AS "a,b", nullif(i % 3 - 1, 0) AS n,
    to_json({'k': chr(i::INTEGER)}) AS compact, ('{"k": ["x\n' || i || '"], "l": null}')::JSON AS spaced
    FROM (FROM range(300) UNION ALL VALUES (8195), (8232), (128512)) t(i)"""


def written(result, kind):
    WRITERS[kind](result, file := io.StringIO(newline=""))
    return file.getvalue()


@pytest.fixture
def result(monkeypatch):
    monkeypatch.setattr(serializing, "_ROWS", 50)
    return execute(duckdb.connect(), ROWS)


def test_csv(result):
    rows = [("'" * bool(re.match(r"\s*[=+\-@]", text)) + text, *others) for text, *others in result.rows]
    csv.writer(expected := io.StringIO(newline="")).writerows([result.columns, *rows])
    assert written(result, "csv") == expected.getvalue()
    assert written(execute(duckdb.connect(), "SELECT '' AS a"), "csv") == 'a\r\n""\r\n'


def test_json(result):
    lines = [json.dumps(row | {name: json.loads(row[name]) for name in ("compact", "spaced")}) for row in result]
    assert written(result, "jsonl") == "\n".join(lines) + "\n"
    assert written(result, "json") == "[" + ",\n ".join(lines) + "]\n"
    assert (written(result.head(0), "json"), written(result.head(0), "jsonl")) == ("[]\n", "")
