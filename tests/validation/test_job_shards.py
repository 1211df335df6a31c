"""`validate --shard` divides the code among jobs, whose runs import into one index."""

import shutil
import tempfile

import duckdb
import pytest

from kernelindex.runtime.errors import KernelIndexError
from kernelindex.validator.job import validate
from kernelindex.validator.job.selection import Selection
from kernelindex.validator.job.shard import Shard
from kernelindex.validator.records import Settings
from kernelindex.validator.runs import export_runs, import_runs


def chosen(db, where):
    with tempfile.TemporaryFile() as spool:
        return set(Selection(spool, db, where, 0).efforts())


@pytest.mark.parametrize("count", [1, 3, 7])
@pytest.mark.parametrize("where", [None, "position < 5 OR position > 9 -- not the middle"])
def test_the_hash_alone_puts_each_piece_of_code_in_one_shard(sample_db, count, where):
    everything = chosen(sample_db, where)
    assert len(everything) > count
    for number in range(1, count + 1):
        expected = {code_hash for code_hash in everything if int(code_hash[:15], 16) % count == number - 1}
        assert chosen(sample_db, Shard.parse(f"{number}/{count}").within(where)) == expected


@pytest.mark.parametrize("text", ["", "2", "0/4", "5/4", "1/0", "-1/4", "1/4/2", "a/b", "1/" + "9" * 30])
def test_what_is_not_a_shard_is_refused(sample_db, text):
    with pytest.raises(KernelIndexError, match="--shard takes I/N with I from 1 to N"):
        validate(sample_db, Settings(), shard=text)


def test_the_runs_of_all_shards_import_into_one_index(make_index, program, tmp_path):
    pytest.importorskip("torch")
    code = [f"raise ValueError({number % 8})" for number in range(10)]
    db = make_index([{"entry_point": "M", "python_code": text, "triton_code": "import triton"} for text in code])
    files = [tmp_path / "1.jsonl", tmp_path / "2.jsonl"]
    for file in files:
        copy = shutil.copy(db, file.with_suffix(".duckdb"))
        done = program("validate", "--db", copy, "--backend=interpreter", "--workers=1", f"--shard={file.stem}/2")
        assert done.returncode == 0, done.stderr
        export_runs(copy, file, [], 0)
    imported = [run.verdicts for run in import_runs(db, files, 0)]
    assert len(imported) == 2 and min(imported) > 0 and sum(imported) == 8
    with duckdb.connect(db, read_only=True) as con:
        assert con.execute("SELECT count(status) FROM verdicts").fetchone() == (10,)
