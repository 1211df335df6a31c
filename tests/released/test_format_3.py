"""An index of format 3 and its exports' manifests, as its first release wrote them. Every release must read them."""

import lzma
import re
from pathlib import Path

import pytest
from test_format_1 import SCHEMA, ask, migrated

from kernelindex.api import Index

FORMAT_3 = Path(__file__).with_name("format_3")
COUNTS = """SELECT (SELECT count(*) FROM entries), (SELECT count(*) FROM verdicts), (SELECT count(*) FROM lineage),
    (SELECT count(*) > 0 FROM kernel_copies)"""


@pytest.fixture
def db(tmp_path):
    (db := tmp_path / "kernelindex.duckdb").write_bytes(lzma.decompress((FORMAT_3 / "index.duckdb.xz").read_bytes()))
    return db


def test_it_opens_whole_and_has_the_schema_of_a_new_index(db, empty_db):
    assert not re.findall(rb"/(?:home|Users|root|work)/|cli/sample|site-packages", db.read_bytes())
    assert Index(db).query(COUNTS).rows == [(43, 43, 3, True)]
    assert ask(migrated(db), SCHEMA) == ask(empty_db, SCHEMA)


@pytest.mark.parametrize(("name", "rows"), [("manifest", 12), ("tasks_manifest", 38), ("cleaned_manifest", 43)])
def test_its_export_is_reproduced(db, tmp_path, name, rows):
    report = Index(db).export(tmp_path / "again", manifest=FORMAT_3 / f"{name}.json")
    assert (report.differences, report.splits["train"]) == ([], rows)
