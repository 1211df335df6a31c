"""Imports between a source's files: device functions, aliases and launches count wherever they are written."""

import gc
import random
import shutil
import subprocess
import zipfile

import duckdb
import pytest
from indexing_tools import ask

from kernelindex.indexer import indexing, job, upgrading
from kernelindex.indexer.batches import batch_facts, extraction_pool
from kernelindex.indexer.import_graph import ImportGraph
from kernelindex.indexer.kernels import file_facts, triton_facts
from kernelindex.indexer.modules import module_facts
from kernelindex.indexer.project import Project
from kernelindex.indexer.records import TRITON_TABLES, Entry
from kernelindex.indexer.stored import stored_graph
from kernelindex.indexer.syntax import parse
from kernelindex.indexer.syntax.imports import imported
from kernelindex.runtime.pool import Call

HEAD = "import triton\nimport triton.language as tl\n"
KERNEL = HEAD + "@triton.jit\ndef k(p):\n    tl.store(p, 0)\n"
FILES = {
    "src/pkg/__init__.py": "from .ops import *\n",
    "src/pkg/math.py": HEAD + "exp = tl.exp\n@triton.jit\ndef put(p, x):\n    tl.store(p, x)\n",
    "src/pkg/ops/__init__.py": "from .softmax import (  # see (1)\n    softmax_kernel as kernel,\n)\n",
    "src/pkg/ops/softmax.py": HEAD
    + "from ..math import exp, put\n@triton.jit\ndef softmax_kernel(x, out):\n    put(out, exp(tl.load(x)))\n",
    "src/pkg/layers.py": "import torch\nfrom pkg.ops import kernel\n"
    "class Softmax(torch.nn.Module):\n    def forward(self, x):\n        kernel[(1,)](x, x, num_warps=2)\n",
    "tests/test_it.py": "import torch, pkg\npkg.kernel[(2,)](a, b)\n",
    "alone.py": KERNEL,
    "setup.py": "print('hello')\n",
}
LAUNCHES = "SELECT path, kernel_name, caller, kernel_path FROM launches JOIN entries USING (entry_id) ORDER BY ALL"


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def project(files):
    return Project(ImportGraph.of({path: text.__str__ for path, text in files.items()}))


def contents(db):
    with duckdb.connect(db, read_only=True) as con:
        tables = ["entries", "problems", "project_files", *TRITON_TABLES]
        return {table: con.sql(f"FROM {table} ORDER BY ALL").fetchall() for table in tables}


def index(source, db):
    assert not indexing.index([source], db, name="code", workers=1).errors
    return db


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    """An index of `FILES`, whose folder is gone."""
    folder = tmp_path_factory.mktemp("project")
    db = index(write(folder / "code", FILES), folder / "index.duckdb")
    shutil.rmtree(folder / "code")
    return db


def test_kernels_count_what_other_files_hold(indexed):
    assert ask(indexed, "SELECT name, n_launches, n_stores FROM kernels ORDER BY ALL") == [
        ("k", 0, 1),
        ("softmax_kernel", 2, 1),
    ]
    assert ask(indexed, "SELECT name FROM device_functions") == [("put",)]
    assert ask(indexed, LAUNCHES) == [
        ("src/pkg/layers.py", "softmax_kernel", "Softmax.forward", "src/pkg/ops/softmax.py"),
        ("tests/test_it.py", "softmax_kernel", None, "src/pkg/ops/softmax.py"),
    ]
    own = "WHERE kernel_name = 'softmax_kernel' ORDER BY ALL"
    assert ask(indexed, f"SELECT name FROM kernel_calls {own}") == [("put",), ("tl.exp",), ("tl.load",), ("tl.store",)]
    assert ask(indexed, f"SELECT name, role FROM kernel_args {own}") == [("out", "out"), ("x", "in")]
    assert ask(indexed, f"SELECT call, keyword, value FROM kernel_keywords {own}") == [("launch", "num_warps", "2")]
    [alone] = triton_facts(FILES["src/pkg/ops/softmax.py"], in_file=True).kernels
    assert (alone.body_hash,) in ask(indexed, "SELECT body_hash FROM kernels")


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_archives_and_repositories_are_projects_too(tmp_path, kind):
    if kind == "wheel":
        with zipfile.ZipFile(source := tmp_path / "pkg-1.0-py3-none-any.whl", "w") as wheel:
            for path, text in FILES.items():
                wheel.writestr(path.removeprefix("src/"), text)
    else:
        git = ["git", "-C", source := write(tmp_path / "code", FILES), "-c", "user.name=a", "-c", "user.email=a@b.c"]
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
            subprocess.run([*git, *command], check=True)
    assert ask(index(source, tmp_path / "index.duckdb"), "SELECT max(n_launches) FROM kernels") == [(2,)]


def test_a_change_to_one_file_reaches_the_files_that_depend_on_it(indexed, tmp_path, monkeypatch):
    db, folder = shutil.copy(indexed, tmp_path / "old.duckdb"), write(tmp_path / "code", FILES)
    parsed, extract = [], job._save_facts
    monkeypatch.setattr(job, "_save_facts", lambda *given: parsed.extend(e.path for e in given[1]) or extract(*given))
    index(write(folder, {"src/pkg/__init__.py": ""}), db)  # a file that has no entry
    assert "alone.py" not in parsed
    assert ask(db, "SELECT max(n_launches) FROM kernels") == [(1,)]
    (folder / "src/pkg/layers.py").unlink()
    write(folder, {"src/pkg/math.py": FILES["src/pkg/math.py"].replace("tl.exp", "tl.exp2")})
    fresh = index(folder, tmp_path / "new.duckdb")
    assert contents(index(folder, db)) == contents(fresh)


def test_an_interrupted_job_resumes_with_one_file_in_each_batch(indexed, tmp_path, monkeypatch):
    monkeypatch.setattr("kernelindex.indexer.batches._BATCH_ROWS", 1)
    saved, extract = [], job._save_facts

    def stopping(*given):
        if len(saved) == 3:
            raise KeyboardInterrupt
        saved.append(extract(*given))
        return saved[-1]

    monkeypatch.setattr(job, "_save_facts", stopping)
    with pytest.raises(KeyboardInterrupt):
        index(folder := write(tmp_path / "code", FILES), db := tmp_path / "index.duckdb")
    saved.clear()
    assert contents(index(folder, db)) == contents(indexed)
    assert len(saved) == 2


def test_upgrade_resolves_imports_from_the_stored_texts(indexed, tmp_path):
    with duckdb.connect(db := shutil.copy(indexed, tmp_path / "index.duckdb")) as con:
        con.execute("UPDATE sources SET parser = 'earlier'; DELETE FROM launches; DELETE FROM kernels")
        assert stored_graph(con, "code") == project(FILES).graph
    upgrading.read_again(db, workers=1)
    assert contents(db) == contents(indexed)


@pytest.mark.parametrize(
    ("files", "launches"),
    [
        ({"a/run.py": "from kernels import k\nk[g](x)"}, 1),
        ({"a/run.py": "from . import kernels as ks\nks.k[g](x)"}, 1),
        ({"run.py": "from a.kernels import *\nk.run(x, grid=g)"}, 1),
        ({"a/__init__.py": "", "run.py": "import a.kernels\na.kernels.k[g](x)"}, 1),
        ({"a/__init__.py": "", "v1.0/run.py": "def f():\n    from a import kernels\n    kernels.k[g](x)"}, 1),
        ({"a/b.py": "from .kernels import k\nfast = k", "run.py": "from a.b import fast\nfast[g](x)"}, 1),
        (
            {
                "a/b.py": "from .kernels import k\ndef get():\n    return k",
                "run.py": "from a.b import get\nget()[g](x)",
            },
            1,
        ),
        ({"a/b.py": "from .c import *\nfrom .kernels import *", "a/c.py": "from .b import *\nk[g](x)"}, 1),
        ({"a/run.py": "import kernels\nfrom elsewhere import k\nk[g](x)"}, 0),
        ({"a/run.py": "import kernels\n" + KERNEL + "k[g](x)"}, 0),
        ({"a/b.py": "import kernels\nt[0]()", "b/kernels.py": KERNEL, "b/run.py": "from kernels import k\nk[g](x)"}, 0),
    ],
)
def test_launches_under_any_import(files, launches):
    [kernel] = file_facts(project({"a/kernels.py": KERNEL} | files), "a/kernels.py").kernels
    assert kernel.n_launches == launches


NEW, OLD = "from triton.language.extra.libdevice import tanh", "from triton.language.math import tanh"


@pytest.mark.parametrize(
    "imports",
    [
        f"try:\n    {NEW}\nexcept ImportError:\n    {OLD}",
        f"if triton.__version__ >= '3.0':\n    {NEW}\nelse:\n    {OLD}",
        f"if Version(triton.__version__) < Version('3.0'):\n    {OLD}\nelse:\n    {NEW}",
        f"if (3, 0) <= triton_version:\n    {NEW}\nelse:\n    {OLD}",
        f"if compare_version('triton', operator.ge, '3.0.0') and not npu:\n    {NEW}\nelse:\n    {OLD}",
        f"{NEW}\nif not hasattr(tl, 'extra'):\n    {OLD}",
    ],
)
def test_a_fallback_import_is_an_alternative(imports):
    kernel = "\n@triton.jit\ndef k(p):\n    tanh(p)\n"
    shared = project({"compat.py": imports, "k.py": HEAD + "from compat import tanh" + kernel})
    for facts in (triton_facts(HEAD + imports + kernel), file_facts(shared, "k.py")):
        assert [(call.name, call.alternatives) for call in facts.calls] == [("libdevice.tanh", ("tl.math.tanh",))]
    fallbacks = [each.module for each in module_facts(imports, package="").imports if each.is_fallback]
    assert fallbacks == ["triton.language.math"]


def test_the_graph_has_every_import_that_the_parser_finds():
    draw = random.Random(0)
    for _ in range(200):
        names = [name + draw.choice(["", " as x"]) for name in draw.sample(["a", "b", "c"], draw.randint(1, 3))]
        flat = draw.choice([",", ", ", " ,\\\n  ", ", \\\r\n"]).join(names)
        bracketed = "(" + draw.choice([",\n", ",  # not ) d\n ", ","]).join(names) + ")"
        written = draw.choice([f"import {flat}", f"from . import {flat}", f"from .import{bracketed}"])
        text = draw.choice(["", "\ufeff", "x = 1; ", "import os;"]) + written + draw.choice(["", "  # d", "; d = 1"])
        wanted = {item.name or item.module for each in parse(text).body for item in imported(each.node)} - {"os"}
        graph = project({f"{name}.py": KERNEL for name in "abcd"} | {"run.py": text + "\nk[g]()"}).graph
        assert set(graph.imports["run.py"].values()) == {f"{name}.py" for name in wanted}, text


def live_projects():
    gc.unfreeze()  # frozen objects are not listed
    return sum(type(each) is Project for each in gc.get_objects())


def test_a_worker_frees_a_batchs_project():
    entries = [Entry(n, python_code=text, triton_code=text, path=path) for n, (path, text) in enumerate(FILES.items())]
    with extraction_pool(1, None) as pool:
        assert batch_facts(pool, entries, project(FILES).graph)
        assert pool.call(Call(f"{__name__}:live_projects")) == 0
