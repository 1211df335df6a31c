"""Rows of the sample with their GPU verdicts, of which each step of the funnel drops one."""

import json

from kernelindex.analysis.analyze import analyze
from kernelindex.cli.demo import GPU_RUN
from kernelindex.validator.runs import import_runs


def build(request):
    sample = request.getfixturevalue("sample_rows")
    rows = [sample[name] for name in ("GatedSwish", "GatedSwish", "BranchesOnData", "SelfAttention", "TargetReadFirst")]
    rows += [sample["TwoResults"] | {"licenses": ["GPL-3.0"]}, sample["TokenLookup"] | {"triton_code": "def call(:"}]
    db = request.getfixturevalue("make_index")(rows)
    import_runs(db, [GPU_RUN], 1)
    code = sample["SelfAttention"]["python_code"].replace("SelfAttention", "Model")
    db.with_name("bench.jsonl").write_text(json.dumps({"code": code, "name": "Attention"}))
    analyze(db, [db.with_name("bench.jsonl")])
    return db
