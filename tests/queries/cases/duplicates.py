"""One module as an exact, a renamed and a near copy, two unrelated ones, and a benchmark of three problems."""

import json

from kernelindex.analysis.analyze import analyze

MODULE = """import torch
class {name}(torch.nn.Module):
    def forward(self, x):
        return {value}
def get_inputs():
    return [torch.rand({size})]
"""
CURVE = "torch.tanh(x).exp().sin() * x"


def build(request):
    sample = request.getfixturevalue("sample_rows")
    triton = sample["InputShapedLikeWeight"]["triton_code"]

    def row(uuid, name, repo, license, value=CURVE, size=4, before="", triton=None):
        code = before + MODULE.format(name=name, value=value, size=size)
        provenance = {"repo_name": repo, "licenses": [license]}
        return {"uuid": uuid, "entry_point": name, "python_code": code, "triton_code": triton} | provenance

    db = request.getfixturevalue("make_index")(
        [
            row(1, "Curve", "a/first", "MIT", triton=triton),
            row(2, "Curve", "b/fork", "mit", before="import os  # unused\n", triton=triton.replace("= 16", "= 64")),
            row(3, "Bend", "c/taken", "GPL-3.0"),
            row(4, "Curve", "d/resized", "MIT", size=8),
            row(5, "Other", "a/first", "MIT", "x.abs().cos()", triton=triton),
            row(6, "Other", "e/fork", "MIT", "x.abs().cos()", triton=triton.replace("exp_0", "exp_9")),
        ]
    )
    values = {"curve": CURVE, "turned": "x.cos().abs()", "absent": "x.erf()"}
    problems = [{"name": name, "code": MODULE.format(name="Model", value=v, size=9)} for name, v in values.items()]
    db.with_name("bench.jsonl").write_text("".join(json.dumps(problem) + "\n" for problem in problems))
    analyze(db, [db.with_name("bench.jsonl")])
    return db
