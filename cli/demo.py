"""`kernelindex demo`"""

from pathlib import Path

from .index import finish
from .options import DEFAULT_DB, DEFAULT_WAIT, Db, Wait
from .output import emit

SAMPLE = Path(__file__).with_name("sample") / "sample.parquet"
GPU_RUN = SAMPLE.with_name("gpu_run.jsonl")
_REPORT = ("overview", "op_lowering", "fused_pairs", "kernel_kinds", "licenses", "verdict_counts")
_ROWS = 8


def demo(db: Db = DEFAULT_DB, wait: Wait = DEFAULT_WAIT) -> None:
    """Index the bundled sample of 28 modules, import its recorded GPU run, and print a first report.

    Example: kernelindex demo --db demo.duckdb
    """
    from .. import queries
    from ..indexer.indexing import index
    from ..validator.runs import Run, import_runs, read_runs

    finish(index([SAMPLE], db, name="sample", license="MIT", wait=wait), db)
    import_runs(db, [GPU_RUN], wait)
    for name in _REPORT:
        print(f"\n{queries.find(name).title}   (kernelindex query {name})")
        emit(queries.run(db, name, limit=_ROWS, wait=wait))
    for run in read_runs(GPU_RUN):
        if isinstance(run, Run):
            print(f"\nNothing was executed here. The sample's verdicts were recorded with: {run.label}.")
    print("\nNext: `kernelindex query` lists the questions, and `kernelindex show ShiftDeclaredFirst` prints a repair.")
