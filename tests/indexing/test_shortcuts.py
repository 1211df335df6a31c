"""Each shortcut of the indexer gives what the long way does."""

import io
import itertools

import pyarrow.parquet as pq
from indexing_tools import row

from kernelindex.indexer import extraction
from kernelindex.indexer.batches import batch_facts, extraction_pool
from kernelindex.indexer.fact_rows import as_parquet
from kernelindex.indexer.import_graph import ImportGraph
from kernelindex.indexer.import_paths import ImportPaths
from kernelindex.indexer.records import Entry, Rejected

COLUMNS = ("entry_point", "python_code", "triton_code", "original_triton_code")


def test_a_batch_has_the_facts_that_its_entries_have_alone(sample_rows):
    rows = [*list(sample_rows.values())[:8], row(1), row(1), row(2, "(("), {"python_code": "<think>x</think>"}]
    batch = [Entry(place, **{name: each.get(name) for name in COLUMNS}) for place, each in enumerate(rows)]
    batch.insert(3, Rejected(99, "it is not a record", "["))
    with extraction_pool(1, None) as pool:
        together = batch_facts(pool, batch, ImportGraph())
    alone = as_parquet([extraction.extract_alone(entry, ImportGraph()) for entry in batch])
    assert pq.read_table(io.BytesIO(together)).to_pylist() == pq.read_table(io.BytesIO(alone)).to_pylist()


def test_a_failure_in_one_stage_is_recorded_once_and_the_next_stage_runs(sample_rows, monkeypatch):
    monkeypatch.setattr(extraction, "source_of", lambda *_: 1 / 0)
    first = next(iter(sample_rows.values()))
    facts = extraction.extract_alone(Entry(0, **{name: first[name] for name in COLUMNS}), ImportGraph())
    assert [problem[:2] for problem in facts["problems"]] == [("python_code", "crash")]
    assert facts["kernels"]


def test_an_imported_name_is_passed_over_only_if_a_search_would_find_nothing():
    files = ["top.py", "a/__init__.py", "a/b.py", "a/c/__init__.py", "a/c/d.py", "src/e/__init__.py"]
    paths, parts = ImportPaths(files), ["top", "a", "b", "c", "d", "e", "__init__", "other"]
    names = [".".join(each) for length in range(4) for each in itertools.product(parts, repeat=length)]
    for importer, dots, name in itertools.product(files, ["", ".", ".."], names):
        assert paths.find(importer, dots + name) == paths._search(importer, dots + name)
