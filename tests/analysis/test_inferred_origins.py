"""`origins` for rows without a commit, and `diff`, on a real history with fixes, moves, a merge and a new licence."""

import json
import shutil
from types import SimpleNamespace

import pytest
from origins_tools import GPL, MIT, REWRITTEN, UPSTREAM, commit, git

from kernelindex.analysis.definitions import Code, Scanner
from kernelindex.analysis.diff import differences
from kernelindex.analysis.diff.items import Item
from kernelindex.api import Index
from kernelindex.runtime.errors import KernelIndexError
from kernelindex.store import writing

IMPORTS = "import triton\nimport triton.language as tl\n\n\n"
SCALE = """@triton.jit
def scale(x, y, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + offsets)
    tl.store(y + offsets, tl.exp(value) * 2 + tl.sqrt(value), mask=offsets < n)
"""
FIXED = SCALE.replace("load(x + offsets)", "load(x + offsets, mask=offsets < n)")
RENAMED = FIXED.replace("def scale", "def rescale")
TOTAL = "@triton.jit\ndef total(x, y):\n    tl.atomic_add(y, tl.sum(tl.load(x + tl.arange(0, 8))))\n"
FILL = "@triton.jit\ndef fill(y):\n    tl.store(y, 7)\n"
LGPL = "# GNU Lesser General Public License as published by the Free Software Foundation, either version 3\n"


@pytest.fixture(scope="module")
def world(tmp_path_factory, make_index):
    hub = tmp_path_factory.mktemp("hub")
    repo = hub / "octo" / "ops"
    commit(repo, {"ops.py": IMPORTS + SCALE, "gate.py": UPSTREAM})
    licensed = commit(repo, {"LICENSE": MIT, "sum.py": LGPL + IMPORTS + TOTAL})
    git(repo, "checkout", "-q", "-b", "side")
    fix = commit(repo, {"ops.py": IMPORTS + FIXED})
    git(repo, "checkout", "-q", "-")
    (repo / "sum.py").unlink()
    removal = commit(repo, {"LICENSE": GPL})
    git(repo, "merge", "-q", "--no-edit", "side")
    (repo / "ops.py").unlink()
    (repo / "gate.py").unlink()
    move = commit(repo, {"lib/ops.py": IMPORTS + RENAMED, "lib/gate.py": UPSTREAM, "fill.py": IMPORTS + FILL})
    copies = [SCALE.replace("value", "v"), TOTAL, "@triton.jit\ndef other(a):\n    tl.store(a, tl.cos(tl.load(a)))\n"]
    rows = [{"triton_code": IMPORTS + code} for code in copies] + [{"python_code": REWRITTEN}]
    db = make_index([row | {"uuid": n, "repo_name": "octo/ops"} for n, row in enumerate(rows)])
    bare = shutil.copy(db, hub / "bare.duckdb")
    index = Index(db)
    index.origins(base_url=hub.as_uri(), cache=hub / "cache")
    return SimpleNamespace(**locals())


def test_the_closest_version_is_inferred_with_the_licence_of_its_time(world):
    columns = "status, inferred, inferred_sha, path, line, likeness = 1, license_spdx"
    assert world.index.query(f"SELECT {columns} FROM origins ORDER BY entry_id").rows == [
        ("found", True, world.licensed, "ops.py", 6, True, ["MIT"]),
        ("found", True, world.licensed, "sum.py", 7, True, ["LGPL-3.0-only", "MIT"]),
        ("not_in_history", False, None, None, None, None, None),
        ("found", True, world.licensed, "gate.py", 6, True, ["MIT"]),
    ]
    [shown] = world.index.entry("rows:0").sections["origin"]
    assert shown["detail"].startswith("inferred") and "later named GPL-3.0-only" in shown["detail"]


def test_later_changes_are_followed_through_a_merge_and_a_move(world):
    assert world.index.query("SELECT name, upstream_sha, change FROM upstream_changes ORDER BY name, ordinal").rows == [
        ("Gate", world.move, "moved"),
        ("scale", world.fix, "changed"),
        ("scale", world.move, "renamed"),
        ("total", world.removal, "removed"),
    ]
    assert [(row["name"], row["upstream"], row["latest_name"]) for row in world.index.query("outdated_copies")] == [
        ("scale", "changed", "rescale"),
        ("total", "removed", None),
    ]


def test_an_export_filters_by_the_inferred_licence_and_names_it(world, program, tmp_path):
    assert not program("export", "out", "--db", world.db, "--license", "permissive", "--as-published").returncode
    notice = (tmp_path / "out/NOTICE").read_text()
    assert f"{world.licensed}/ops.py#L6-L9 (inferred from the history, under MIT)" in notice
    assert "Copyright (c) 2020 The nets authors" in notice and "sum.py" not in notice
    assert "copyleft: LGPL-3.0-only (inferred)" in (tmp_path / "out/dropped.ndjson").read_text()


def traced(make_index, repo, code):
    """Return where a row with the kernel `code` comes from, and the later changes."""
    index = Index(make_index([{"repo_name": "octo/ops", "triton_code": IMPORTS + code}]))
    index.origins(clones={"octo/ops": repo})
    [origin] = index.query("SELECT inferred_sha, path, upstream, latest_path FROM kernel_origins").rows
    return origin, index.query("SELECT upstream_sha, change FROM upstream_changes ORDER BY ordinal").rows


def test_a_vendors_fork_is_neither_the_origin_nor_the_successor(make_index, tmp_path):
    tuned = "@triton.autotune(configs=CONFIGS, key=['n'])\n"
    first = commit(tmp_path, {"ops.py": IMPORTS + tuned + SCALE})
    commit(tmp_path, {"backends/chip/ops.py": IMPORTS + SCALE})  # like the copy, it has no tuning
    fix, removal = (commit(tmp_path, {"ops.py": IMPORTS + code}) for code in (tuned + FIXED, FILL))
    changes = [(fix, "changed"), (removal, "removed")]
    assert traced(make_index, tmp_path, SCALE) == ((first, "ops.py", "removed", None), changes)


def test_a_kernel_is_followed_into_the_package_that_replaces_its_file(make_index, tmp_path):
    rewritten = SCALE.replace("tl.sqrt(value)", "tl.where(value > 0, tl.log(value) / 3, tl.cos(value) - tl.sin(value))")
    rewritten = rewritten.replace("tl.program_id(0) *", "(tl.program_id(0) // n + tl.program_id(1) % n) *")
    first = commit(tmp_path, {"ops.py": IMPORTS + SCALE})
    commit(tmp_path, {"ops/scale.py": IMPORTS + rewritten})
    (tmp_path / "ops.py").unlink()
    deletion = commit(tmp_path, {})
    assert traced(make_index, tmp_path, SCALE) == (
        (first, "ops.py", "changed", "ops/scale.py"),
        [(deletion, "changed")],
    )


def test_a_function_that_is_passed_to_jit_is_a_kernel():
    text = "def host():\n    pass\n\n\ndef late(y):\n    tl.store(y, 1)\n\n\nlate = triton.jit(late)\n"
    assert [(code.name, line, end) for code, line, end in Scanner().scan(text)] == [("late", 5, 6)]


@pytest.mark.parametrize(("option", "gap"), [("--depth=1", "shallow"), ("--filter=blob:none", "lacks")])
def test_an_incomplete_clone_is_no_proof_of_absence(world, tmp_path, option, gap):
    git(world.repo, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", option, world.repo.as_uri(), "part")
    index = Index(shutil.copy(world.bare, tmp_path))
    with writing(index.path) as con:  # as a release that needed a commit left it
        con.execute("""INSERT INTO origin_lookups BY NAME
            SELECT repo_name, code_hash, 'no_provenance' AS status FROM entries""")
    index.origins(clones={"octo/ops": tmp_path / "part"})
    found = {row["entry_id"]: row for row in index.query("FROM origins")}
    assert [found[f"rows:{n}"]["status"] for n in (1, 3)] == ["unreadable", "found"]
    assert all(gap in row["detail"] for row in found.values())
    assert found["rows:3"]["license_spdx"] == {"shallow": ["GPL-3.0-only"], "lacks": []}[gap]  # MIT's text is missing


def test_diff_of_two_commits(world, program, tmp_path):
    index = Index(tmp_path / "kernelindex.duckdb")
    index.add(f"{world.repo}@{world.licensed}", name="old", workers=1)
    index.add(f"{world.repo}@{world.move}", name="new", workers=1)
    rows = {row["name"]: row for row in json.loads(program("diff", "old", "new", "--workers", 1, "-f", "json").stdout)}
    changes = {name: row["change"] for name, row in rows.items()}
    assert changes == {"fill": "added", "total": "removed", "Gate": "moved", "rescale": "changed"}
    fixed = rows["rescale"]
    assert (fixed["old_name"], fixed["old_path"], fixed["path"]) == ("scale", "ops.py", "lib/ops.py")
    assert (fixed["facts_removed"], fixed["facts_added"][0]) == (
        ["mask: load x unmasked"],
        "mask: load x where offsets < n",
    )
    assert (
        len(fixed["findings_removed"]) == 1 and "mask" in fixed["findings_removed"][0] and not fixed["findings_added"]
    )
    unlinted = index.diff("old", "new", lint=False)
    assert "Lint findings are not compared" in unlinted.notices[0] and {row["findings_added"] for row in unlinted} == {
        None
    }
    assert "was scale in ops.py" in program("diff", "old", "new").stdout
    assert not len(index.diff("old", "old"))
    with pytest.raises(KernelIndexError, match=r"^source newer: not found; did you mean new"):
        index.diff("old", "newer")


def test_diff_shows_a_change_to_host_code_but_not_to_its_layout(tmp_path):
    host = "class Scale(torch.autograd.Function):\n    def backward(ctx, n):\n        return n // 8\n"
    versions = {
        "old": IMPORTS + SCALE + host,
        "tidied": IMPORTS + "import os\n" + SCALE + host.replace("n // 8", "(n//8)  # blocks"),
        "new": IMPORTS + FIXED + host.replace("n // 8", "triton.cdiv(n, 8)"),
    }
    index = index_versions(tmp_path, **versions)
    assert not len(index.diff("old", "tidied", lint=False))
    file, kernel = index.diff("old", "new", lint=False).dicts()
    assert (file["change"], file["kind"], file["path"], kernel["name"]) == ("changed", "file", "ops.py", "scale")
    edits = [line for line in file["patch"].split("\n")[2:] if line[0] in "+-"]
    assert edits == ["-        return n // 8", "+        return triton.cdiv(n, 8)"]


def index_versions(folder, **versions):
    index = Index(folder / "kernelindex.duckdb")
    for name, text in versions.items():
        (folder / name).mkdir()
        (folder / name / "ops.py").write_text(text)
        index.add(folder / name, name=name, workers=1)
    return index


def test_diff_counts_the_ops_of_a_helper_for_the_modules_that_use_it(tmp_path):
    module = "class {}(torch.nn.Module):\n    def forward(self, x):\n        return {}\n"
    others = "import torch\n" + module.format("Other", "x.cos()") + module.format("Outer", "Net()(x)")
    helpers = "def inner(x):\n    return x.{}()\ndef helper(x):\n    return inner(x)\ndef unused(x):\n    x.tan()\n"
    index = index_versions(
        tmp_path,
        inline=others + module.format("Net", "x.relu()"),
        moved=others + helpers.format("relu") + module.format("Net", "helper(x)"),
        edited=others + helpers.format("tanh") + module.format("Net", "helper(x)"),
    )

    def facts(old, new):
        rows = (row for row in index.diff(old, new, lint=False) if row["kind"] == "module")
        return {row["name"]: (row["facts_removed"], row["facts_added"]) for row in rows}

    assert facts("inline", "moved") == {"Net": ([], [])}
    assert facts("inline", "edited") == facts("moved", "edited") == {"Net": (["module op: relu"], ["module op: tanh"])}


def test_diff_of_compiled_rows_pairs_kernels_within_their_module(sample_rows, tmp_path, program):
    def index_as(name, rows):
        columns = ("entry_point", "python_code", "triton_code")
        lines = (json.dumps({"uuid": n} | {key: row[key] for key in columns}) for n, row in enumerate(rows))
        (tmp_path / f"{name}.jsonl").write_text("\n".join(lines))
        index.add(tmp_path / f"{name}.jsonl", name=name, workers=1)

    index, gated = Index(tmp_path / "kernelindex.duckdb"), sample_rows["GatedSwish"]
    other = {key: text.replace("GatedSwish", "Other") for key, text in gated.items() if isinstance(text, str)}
    other["triton_code"] = other["triton_code"].replace("tl.sigmoid(", "tl_math.abs(tl_math.cos(tmp0) - 2) / tl.exp(")
    index_as("old", [gated])
    index_as("shifted", [other, gated])
    index_as("edited", [gated | {"triton_code": gated["triton_code"].replace("1.702", "1.703")}])
    found = index.diff("old", "shifted", lint=False)
    assert sorted((row["entry_id"], row["change"]) for row in found if row["kind"] == "kernel") == [
        ("shifted:0", "added"),
        ("shifted:1", "moved"),
    ]
    assert "+ tmp1 = 1.703" in program("diff", "old", "edited", "--no-lint").stdout  # no fact shows this change


@pytest.mark.parametrize(
    ("stored", "changes"),
    [("tl.exp(value) * 2 + tl.sqrt(value)", ["changed"]), ("tl.cos(value) - value", ["added", "removed"])],
)
def test_diff_does_not_pair_kernels_that_share_only_their_addressing(stored, changes):
    rows = "(tl.program_id(0) // n * 3 + tl.program_id(1) % n) * (n - 1) + tl.program_id(2) // 7 * (n + 5) +"
    one = FIXED.replace("tl.program_id(0) *", f"{rows} tl.num_programs(0) % 9 *")
    other = one.replace("tl.exp(value) * 2 + tl.sqrt(value)", stored).replace("scale", "wave")
    other = other.replace("< n)", "<= n)", 1)
    old, new = (
        Item(name, name, name, "kernel", name, 1, Code(name, text)) for name, text in (("scale", one), ("wave", other))
    )
    assert old.code.likeness(new.code) > 0.7
    assert sorted(differences([old], [new], None, print)["change"].to_pylist()) == changes
