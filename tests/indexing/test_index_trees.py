"""Git repositories, folders, single files, wheels and source archives."""

import io
import subprocess
import tarfile
import zipfile

import pytest
from indexing_tools import ask, jsonl, row

from kernelindex.indexer import job
from kernelindex.indexer.indexing import index
from kernelindex.indexer.modules import module_facts
from kernelindex.indexer.readers import archive, resolve, tree_files
from kernelindex.indexer.readers.code import dotted_name, file_entry
from kernelindex.indexer.records import Entry, Rejected
from kernelindex.runtime.errors import KernelIndexError

NET = """from torch import nn
from .. import helpers
class A(nn.Module):
    def forward(self, x):
        return x.relu()
class B(nn.Module):
    def forward(self, x):
        return x.tanh()
"""
KERNEL = "import triton as t\nimport triton.language as tl\n@t.jit\ndef copy(a, b):\n    tl.store(b, tl.load(a))\n"
APACHE, BOOST = "Apache License\nVersion 2.0, January 2004", "Boost Software License - Version 1.0"
CODE = {"pkg/__init__.py": "", "pkg/layers/net.py": NET, "pkg/kernel.py": KERNEL}
METADATA = "Metadata-Version: 2.4\nName: pkg\nVersion: 1.2\n"
INSTALLED = {
    "pkg-1.2.dist-info/METADATA": f"{METADATA}License-Expression: MIT OR Zlib\n",
    "pkg-1.2.dist-info/RECORD": "".join(f"{path},,\n" for path in CODE),
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder, files):
    git(write(folder, files), "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Change")
    return git(folder, "rev-parse", "HEAD")


def pack(path, files, links=()):
    if path.suffix in archive.ZIPS:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
            for name, text in files.items():
                packed.writestr(name, text)
            for name, target in links:
                info = zipfile.ZipInfo(name)
                info.external_attr = 0o120777 << 16
                packed.writestr(info, target)
        return path
    with tarfile.open(path, "w:gz") as packed:
        for name, text in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(text)
            packed.addfile(info, io.BytesIO(text.encode()))
        for name, target in links:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = tarfile.SYMTYPE, target
            packed.addfile(info)
    return path


def items(given, ref=None):
    return list(resolve(str(given), ref)[0].entries())


def entries(given, ref=None):
    return {item.key: item for item in items(given, ref) if isinstance(item, Entry)}


def test_a_later_commit_parses_only_changed_files_and_equals_a_fresh_index(tmp_path, monkeypatch):
    repo, db = tmp_path / "repo", tmp_path / "old.duckdb"
    first = commit(repo, CODE | {"LICENSE": APACHE, "gone.py": NET})
    git(repo, "remote", "add", "origin", "https://me:secret@github.com/owner/name.git")
    git(repo, "rm", "-q", "gone.py")
    second = commit(repo, {"pkg/kernel.py": KERNEL.replace("copy", "move"), "LICENSE": BOOST, "a.py": "pass"})
    write(repo, {"pkg/layers/net.py": "import torch  # not committed"})
    assert index([f"{repo}@{first}"], db, workers=1).sources == [("repo", 4, 3, 0, 1, False)]
    parsed, extract = [], job._save_facts
    monkeypatch.setattr(job, "_save_facts", lambda *given: parsed.extend(e.path for e in given[1]) or extract(*given))

    report = index([repo], db, workers=1)

    assert parsed == ["pkg/kernel.py"] and second[:12] in report.warnings[0]
    path = "pkg/layers/net.py"
    assert ask(
        db, "SELECT entry_id, sha, blob_hash, licenses, repo_name, repo_link FROM entries WHERE path = ?", path
    ) == [
        (
            f"repo:{path}",
            second,
            git(repo, "rev-parse", f"HEAD:{path}"),
            ["BSL-1.0"],
            "owner/name",
            f"https://github.com/owner/name/blob/{second}/{path}",
        )
    ]
    assert ask(db, "SELECT revision, license FROM sources") == [(second, "BSL-1.0")]
    assert ask(db, "SELECT name FROM kernels UNION ALL SELECT name FROM module_classes ORDER BY 1") == [
        ("A",),
        ("B",),
        ("move",),
    ]
    assert ask(db, "SELECT module FROM module_imports WHERE name = 'helpers'") == [("pkg",)]
    index([repo], tmp_path / "new.duckdb", workers=1)
    assert ask(db, "FROM entries ORDER BY 1") == ask(tmp_path / "new.duckdb", "FROM entries ORDER BY 1")
    assert index([repo], db, ref=second, workers=1).sources[0].unchanged


def test_refs_and_addresses(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    repo = tmp_path / "repo"
    first = commit(repo, {"a.py": NET})
    git(repo, "tag", "-am", "First", "release/1")
    second = commit(repo, {"b.py": NET})
    git(tmp_path, "clone", "-q", "--bare", repo, "bare.git")
    for given in (
        f"{repo}@release/1",
        f"{repo}@HEAD~1",
        f"{tmp_path}/bare.git@{first[:8]}",
        f"file://{repo}@release/1",
    ):
        assert [(key, entry.sha) for key, entry in entries(given).items()] == [("a.py", first)]
    assert entries(f"file://{repo}")["b.py"].sha == second
    assert entries(f"file://{repo}", first).keys() == entries(repo, first).keys() == {"a.py"}
    for given, cause in {
        f"{repo}@nothing": "no branch, tag or commit nothing",
        f"{repo}@--all": "is not a branch",
        f"file://{repo}@nothing": "could not fetch nothing",
        f"{tmp_path}@main": "not the root of a git repository",
    }.items():
        with pytest.raises(KernelIndexError, match=cause):
            resolve(given)


def test_a_file_has_the_closest_licence(tmp_path):
    files = {"LICENSE": APACHE, "a.py": NET, "other/COPYING": BOOST, "other/deep/b.py": NET}
    write(tmp_path, files | {"c.py": f"# SPDX-License-Identifier: MIT\n{NET}"})
    found = {key: entry.licenses for key, entry in entries(tmp_path).items()}
    assert found == {"a.py": ("Apache-2.0",), "c.py": ("MIT",), "other/deep/b.py": ("BSL-1.0",)}


@pytest.mark.parametrize("form", ["wheel", "sdist", "installed", "file", "glob", "project"])
def test_a_package_is_the_same_in_every_form(tmp_path, form):
    other = {"other-3.dist-info/METADATA": "Name: other\n", "other-3.dist-info/RECORD": "other.py,,\n"}
    site = write(tmp_path / "site", CODE | INSTALLED | other)
    sdist = CODE | {"PKG-INFO": INSTALLED["pkg-1.2.dist-info/METADATA"]}
    project = '[project]\nname = "pkg"\nversion = "1.2"\nlicense = "MIT OR Zlib"'
    given = {
        "wheel": pack(tmp_path / "pkg.whl", CODE | INSTALLED),
        "sdist": pack(tmp_path / "pkg.tar.gz", {f"pkg-1.2/{name}": text for name, text in sdist.items()}),
        "installed": site / "pkg",
        "file": write(site, {"pkg/layers/__init__.py": ""}) / "pkg/layers/net.py",
        "glob": site / "**/n*.py",
        "project": write(tmp_path / "project", CODE | {"pyproject.toml": project}),
    }[form]
    net = entries(given)["pkg/layers/net.py"]
    assert (net.module_name, net.package, net.package_version) == ("pkg.layers.net", "pkg", "1.2")
    assert (net.licenses, net.blob_hash) == (("MIT", "Zlib"), git(site, "hash-object", "pkg/layers/net.py"))
    with resolve(str(given))[0].opened() as source:
        assert (source.revision, source.declared.license) == ("1.2", "MIT OR Zlib")


@pytest.mark.parametrize(
    "files",
    [
        {"METADATA": f"{METADATA}License: UNKNOWN\nClassifier: License :: OSI Approved :: Apache Software License\n"},
        {"METADATA": f"{METADATA}License: The whole text follows.\n  Apache License\n  Version 2.0, January 2004\n"},
        {"METADATA": METADATA, "licenses/LICENSE": APACHE},
    ],
)
def test_older_ways_to_declare_a_licence(tmp_path, files):
    wheel = pack(tmp_path / "pkg.whl", CODE | {f"pkg-1.2.dist-info/{name}": text for name, text in files.items()})
    assert entries(wheel)["pkg/kernel.py"].licenses == ("Apache-2.0",)


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
def test_an_archive_stays_inside_itself(tmp_path, name):
    secret = write(tmp_path, {"secret.py": NET}) / "secret.py"
    files = {"a.py": NET, "../up.py": NET, f"{tmp_path}/absolute.py": NET}
    found = items(pack(tmp_path / name, files, [("link.py", str(secret))]))
    assert [item.key for item in found if isinstance(item, Entry)] == ["a.py"]
    assert ["leads outside" in item.reason for item in found if isinstance(item, Rejected)] == [True, True]
    assert {path.name for path in tmp_path.iterdir()} == {"secret.py", name}


@pytest.mark.parametrize("name", ["a.whl", "a.tar.gz"])
def test_archives_that_are_too_large_or_cut_off(tmp_path, monkeypatch, name):
    path = pack(tmp_path / name, {"a.py": NET, "b.py": NET * 9})
    monkeypatch.setattr(tree_files, "MAX_FILE", len(NET))
    assert "b.py: it is past the limit" in items(path)[1].reason
    with monkeypatch.context() as patch, pytest.raises(KernelIndexError, match="past the limit"):
        patch.setattr(archive, "MAX_HELD", len(NET))
        items(path)
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(KernelIndexError, match="cut off"):
        items(path)


def test_links_do_not_lead_out_of_a_folder_or_a_commit(tmp_path):
    outside = write(tmp_path / "outside", {"a.py": NET, "rows.jsonl": jsonl([row(1)]), "LICENSE": APACHE})
    tree = write(tmp_path / "tree", {"own.py": NET})
    for target in (outside, *outside.iterdir()):
        (tree / target.name).symlink_to(target)
    report = index([tree], tmp_path / "i.duckdb", name="mine", workers=1)
    assert ask(tmp_path / "i.duckdb", "SELECT entry_id, licenses FROM entries") == [("mine:own.py", [])]
    assert ["leads out of the folder" in message for message in report.skipped] == [True, True]
    commit(tree, {})
    assert [(item.key, item.licenses) for item in items(f"{tree}@HEAD")] == [("own.py", ())]


def test_a_folder_gives_its_code_and_its_tables_and_an_export_only_its_data(tmp_path):
    rows = jsonl([row(1)])
    export = {"manifest.json": '{"kernelindex_export": 1}', "kept.ndjson": rows, "data/train.jsonl": rows}
    export["kernelindex_judge.py"] = NET
    left_out = {".hidden/a.py": NET, "env/pyvenv.cfg": "", "env/a.py": NET}
    tree = write(tmp_path / "tree", {"a.py": NET, "rows.jsonl": rows, "settings.json": "{ // no"} | left_out)
    assert [source.name for source in resolve(str(write(tree / "export", export)))] == ["train.jsonl"]
    report = index([tree], tmp_path / "i.duckdb", workers=1)
    assert [totals[:2] for totals in report.sources] == [("tree", 1), ("train.jsonl", 1), ("rows.jsonl", 1)]
    assert not report.errors and "settings.json" in "".join(report.warnings + report.skipped)


def test_encodings(tmp_path):
    text = f"# é\n{NET}"
    declared = f"# coding: latin-1\n{text}"
    files = {"bom.py": text.encode("utf-8-sig"), "declared.py": declared.encode("latin-1")}
    bom, latin, other, undeclared = items(
        write(tmp_path, files | {"other.py": b"\xe9", "z.py": text.encode("latin-1")})
    )
    assert (bom.python_code, latin.python_code, other) == (text, declared, (2,))
    assert undeclared.reason.startswith("z.py: it is not UTF-8")


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("import os, torch", ["python_code"]),
        (KERNEL, ["triton_code"]),
        (NET + KERNEL, ["python_code", "triton_code"]),
        ("import torch\nasync_compile = AsyncCompile()\ndef call(args): pass", ["original_triton_code"]),
        ("import torch\nasync_compile = AsyncCompile()\n", ["python_code"]),
        ("import torchy  # carries a torch", []),
    ],
)
def test_what_a_file_is(text, fields):
    entry = file_entry(0, "a.py", text)
    assert [
        name for name in ("python_code", "triton_code", "original_triton_code") if getattr(entry, name, None)
    ] == fields


def test_dotted_names():
    paths = ["/torch-1.5.0.whl/torch/optim/adam.py", "src/pkg/__init__.py", "a.py"]
    assert list(map(dotted_name, paths)) == ["torch.optim.adam", "pkg", "a"]


def test_a_file_of_functions_that_call_each_other_is_read_whole():
    chain = "".join(f"def f{n}(x):\n    return f{n + 1}(x), f{n + 1}(x)\n" for n in range(25))
    text = f"import torch\n{chain}def get_inputs():\n    return torch.tanh(torch.ones(1))\n"
    facts = module_facts(text, None, "pkg")
    assert facts.problem is None and "tanh" in {use.op for use in facts.ops}
