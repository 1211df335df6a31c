"""`validate --backend compile` on a library without example inputs. The tests share one run."""

import json
import shutil
import textwrap

import pytest

from kernelindex.api import Index

HEAD = "import triton\nimport triton.language as tl\n"
CONSTANTS = HEAD + "SCALE = tl.constexpr(2.0)\n\n@triton.jit\ndef scaled(x):\n    return x * SCALE\n"
SCALE = f"""{HEAD}import a_package_that_is_missing
from . import scaled

raise SystemExit("this file is never imported")

@triton.jit
def scale(x, BLOCK: tl.constexpr):
    at = x + tl.arange(0, BLOCK)
    tl.store(at, scaled(tl.load(at)))
"""
GLOBALS = f"""{HEAD}from triton.language import removed_long_ago
from triton.language.extra.another_vendor import special
from a_package_that_is_missing import helper
import os

PLAIN = 2.0
ENDS = tl.constexpr(os._exit(3))
if os.environ.get("NEVER_SET"):
    EITHER = tl.constexpr(1)
else:
    EITHER = 1

def on_host(x):
    return x

def plain(x):
    return x + 1

class Layer:
    def max(self): ...

wrapped = triton.jit(plain)
REBOUND = 3
REBOUND = tl.constexpr(REBOUND)
"""
# Each kernel has the parameters `x` and `ON`. Its body, status and cause.
KERNELS = {
    "misspelt": ("tl.store(x, tl.expo(1.0))", "compile_error", "missing_name"),
    "undefined": ("if tl.program_id(0) == 0:\n    tl.store(x, nowhere)", "compile_error", "missing_name"),
    "removed": ("tl.store(x, removed_long_ago(1.0))", "compile_error", "missing_name"),
    "plain_global": ("tl.store(x, PLAIN)", "compile_error", "global_variable"),
    "keyword": ("tl.store(x, 1.0, masked=True)", "compile_error", "rejected_call"),
    "host_function": ("tl.store(x, on_host(1.0))", "compile_error", "rejected_call"),
    "breaks": ("for i in range(4):\n    if tl.load(x) > i:\n        break", "compile_error", "rejected_construct"),
    "both_branches": ("if ON:\n    tl.store(x, a)\nelse:\n    tl.store(x, b)", "compile_error", "missing_name"),
    "one_branch": ("if ON:\n    tl.store(x, nowhere)", "compiles", "broken_branch"),
    "quiet_branch": ("if ON:\n    unused = nowhere", "compiles", "broken_branch"),
    "rebound": ("tl.store(x, wrapped(max(REBOUND, 1)))", "compiles", ""),
    "some_sizes": ("if ON > 1000:\n    return\ntl.store(x, nowhere)", "unsupported", "missing_name"),
    "second_guess": ("tl.store(x, tl.load(x).to(tl.int16, bitcast=True))", "compiles", ""),
    "tuple_of_pointers": ("tl.store(x[1], tl.load(x[0]))", "compiles", ""),
    "never_guessed": ("tl.static_assert(ON == 'a' + 'b')", "unsupported", "signature"),
    "other_vendor": ("tl.store(x, special(1.0))", "unsupported", "missing_package"),
    "other_package": ("tl.store(x, helper(1.0))", "unsupported", "missing_package"),
    "two_definitions": ("tl.store(x, EITHER)", "unsupported", "definition"),
    "ends_its_process": ("tl.store(x, ENDS)", "unsupported", "crash"),
}
MANY = GLOBALS + "".join(
    f"\n@triton.jit\ndef {name}(x, ON: tl.constexpr):\n{textwrap.indent(body, '    ')}\n"
    for name, (body, _, _) in KERNELS.items()
)


def library(folder, constants=CONSTANTS, **more):
    (folder / "lib").mkdir(parents=True, exist_ok=True)
    for name, text in {
        "__init__": "from .constants import scaled\n",
        "constants": constants,
        "scale": SCALE,
        **more,
    }.items():
        (folder / "lib" / f"{name}.py").write_text(text)
    return folder


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Two versions of a library, in which `scale.py` is the same."""
    folder = tmp_path_factory.mktemp("signatures")
    index = Index(folder / "index.duckdb")
    index.add(library(folder / "new", many=MANY))
    index.add(library(folder / "old", CONSTANTS.replace("tl.constexpr(2.0)", "2.0")))
    index.validate(backend="compile", workers=1)
    return folder


def verdicts(db, entry_id):
    sql = "SELECT * FROM kernel_verdicts WHERE entry_id = $id"
    return {row["kernel_name"]: row for row in Index(db).query(sql, id=entry_id).dicts()}


def test_only_a_failure_that_no_guess_can_avoid_is_a_compile_error(built):
    found = verdicts(built / "index.duckdb", "new:lib/many.py")
    assert {name: (row["status"], row["cause"]) for name, row in found.items()} == {
        name: (status, cause) for name, (_, status, cause) in KERNELS.items()
    }
    assert found["second_guess"]["signature"].startswith("x=*float16")
    assert found["one_branch"]["signature"].endswith("ON=False")
    line = MANY.splitlines().index("    tl.store(x, PLAIN)") + 1
    assert found["plain_global"]["detail"].startswith(f"line {line}: NameError: Cannot access global variable PLAIN")


def test_the_same_file_gets_the_verdict_of_its_own_source(built):
    new, old = (verdicts(built / "index.duckdb", f"{source}:lib/scale.py")["scale"] for source in ("new", "old"))
    assert (new["status"], new["signature"]) == ("compiles", "x=*float32, BLOCK=32")
    assert old["status"] == "compile_error" and old["detail"].startswith("lib/constants.py:7: NameError")


def test_the_summary_counts_the_files_without_triton_code(program, tmp_path):
    model = "import torch\nclass Net(torch.nn.Module):\n    def forward(self, x):\n        return x\n"
    for name in ("a.py", "b.py"):
        (tmp_path / name).write_text(model)
    Index(tmp_path / "kernelindex.duckdb").add(tmp_path / "*.py")
    done = program("validate", "--backend", "compile", "--workers", 1, "--format", "json")
    assert json.loads(done.stdout) == [{"status": "unsupported", "entries": 2}]
    assert "2 of the unsupported simply have no Triton code" in done.stderr


def test_show_has_the_summary_and_each_kernel(built, program):
    db = built / "index.duckdb"
    [row] = json.loads(program("show", "new:lib/many.py", "--db", db, "--format", "json").stdout)
    assert row["verdict"][0]["status"] == "compile_error" and f"5 of {len(KERNELS)}" in row["verdict"][0]["detail"]
    assert len(row["kernel_verdicts"]) == len(KERNELS)
    text = program("show", "new:lib/scale.py", "--db", db).stdout
    assert {"Kernel verdicts", "Compiled"} <= set(text.splitlines())
    assert "new:lib/scale.py" in {row["entry_id"] for row in Index(db).query("compiler_reports").dicts()}


def test_a_verdict_travels_and_does_not_outlive_an_edit_of_what_it_needed(built, tmp_path, program):
    expected = verdicts(built / "index.duckdb", "new:lib/scale.py")
    folder, db = shutil.copytree(built / "new", tmp_path / "new"), tmp_path / "kernelindex.duckdb"
    assert program("runs", "export", "runs.jsonl", "--db", built / "index.duckdb").returncode == 0
    Index(db).add(library(folder, unrelated=HEAD))
    assert program("runs", "import", "runs.jsonl").returncode == 0
    assert verdicts(db, "new:lib/scale.py") == expected != {}
    Index(db).add(library(folder, CONSTANTS.replace("2.0", "3.0")))
    assert not Index(db).query("SELECT * FROM verdicts WHERE entry_id = 'new:lib/scale.py'").rows
    assert verdicts(db, "new:lib/many.py")
