"""`kernelindex demo`"""

from pathlib import Path

from .index import finish
from .options import DEFAULT_DB, DEFAULT_WAIT, Db, Wait
from .output import emit

SAMPLE = Path(__file__).with_name("sample") / "sample.parquet"
_REPORT = ("overview", "op_lowering", "fused_pairs", "kernel_kinds", "licenses")
_ROWS = 8


def demo(db: Db = DEFAULT_DB, wait: Wait = DEFAULT_WAIT) -> None:
    """Index the bundled sample of 28 modules, and print a first report.

    Example: kernelindex demo --db demo.duckdb
    """
    from .. import queries
    from ..indexer.indexing import index

    finish(index([SAMPLE], db, name="sample", license="MIT", wait=wait), db)
    for name in _REPORT:
        print(f"\n{queries.find(name).title}   (kernelindex query {name})")
        emit(queries.run(db, name, limit=_ROWS, wait=wait))
    print("\nNext: `kernelindex query` lists the questions, and `kernelindex show ConvThenRelu` prints one entry.")
