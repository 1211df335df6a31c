"""Inductor's code for one module, beside a kernel written by hand."""

import json

from kernelindex.indexer.indexing import index

KERNEL = """import triton
import triton.language as tl
@triton.autotune(configs=[triton.Config({}, num_warps=2)], key=[])
@triton.jit
def bump(p):
    tl.atomic_add(p, tl.sigmoid(tl.load(p)))
def run(x):
    bump[(1,)](x)
"""


def build(request):
    folder = request.getfixturevalue("tmp_path_factory").mktemp("two")
    rows = {"compiled": request.getfixturevalue("sample_rows")["GatedSwish"], "hand": {"code": KERNEL, "file": "k.py"}}
    for name, row in rows.items():
        (folder / f"{name}.jsonl").write_text(json.dumps(row))
        assert not index([folder / f"{name}.jsonl"], folder / "two.duckdb", name=name, workers=1).errors
    return folder / "two.duckdb"
