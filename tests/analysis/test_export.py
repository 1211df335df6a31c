import hashlib
import json
import random
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib import metadata

import pyarrow.parquet as pq
import pytest
import yaml
from indexing_tools import save
from typer.testing import CliRunner

from kernelindex.analysis.analyze import analyze
from kernelindex.analysis.export import Plan, check, export, parse_splits, read_manifest
from kernelindex.analysis.export.kernelbench import as_problem
from kernelindex.analysis.export.records import Row
from kernelindex.analysis.export.splits import assign
from kernelindex.analysis.filters import Filters
from kernelindex.cli.commands import app
from kernelindex.cli.demo import GPU_RUN, SAMPLE
from kernelindex.cli.export import tools
from kernelindex.indexer.indexing import index
from kernelindex.runtime.errors import KernelIndexError
from kernelindex.store import reading, writing
from kernelindex.validator import job
from kernelindex.validator.records import Settings
from kernelindex.validator.runs import import_runs

VERIFIED = Filters(verified=True)
ODD = "o'd\"d $(x) |<b>\n../x"


@pytest.fixture(scope="module")
def judged(sample_db, tmp_path_factory):
    db = shutil.copy(sample_db, tmp_path_factory.mktemp("judged") / "judged.duckdb")
    import_runs(db, [GPU_RUN], 1)
    return db


@pytest.fixture(scope="module")
def mixed(make_index, sample_rows, tmp_path_factory):
    """Three copies under different licences, three other modules, and a cut-off row."""
    names = ["GatedSwish"] * 3 + ["SelfAttention", "WideRowSoftmax", "ConvThenRelu", "TokenLookup"]
    licenses = [["GPL-3.0"], ["MIT"], ["MIT"], ["MIT", "Apache-2.0"], [], ["MIT"], ["MIT"]]
    repos = ["a/a", "b/b", "c/c", "C/c", ODD, "e/e", "f/f"]
    rows = [
        sample_rows[name] | {"uuid": n, "licenses": licenses[n], "repo_name": repos[n]} for n, name in enumerate(names)
    ]
    rows[6]["triton_code"] = rows[6]["triton_code"].partition("tl.load(")[0] + "tl.load("
    db, benchmark = make_index(rows), tmp_path_factory.mktemp("benchmark") / "bench.jsonl"
    problem = {"code": rows[3]["python_code"].replace("SelfAttention", "Model"), "name": "Att", "problem_id": 1}
    benchmark.write_text(json.dumps(problem | {"level": 1}))
    analyze(db, [benchmark])
    return db


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def only(*names):
    return Filters(where=f"entry_point IN {list(names)}")


@pytest.mark.parametrize(
    ("filters", "kept"),
    [
        (Filters(keep_broken=True), "0123456"),
        (Filters(sources=("rows",)), "012345"),
        (Filters(licenses=("permissive",)), "1235"),
        (Filters(licenses=("mit", "ISC")), "125"),
        (Filters(licenses=("MIT", "Apache-2.0", "unknown")), "12345"),
        (Filters(distinct="exact"), "0345"),
        (Filters(licenses=("permissive",), distinct="near"), "135"),
        (Filters(ops=("conv2d", "relu")), "5"),
        (Filters(ops=("conv2d", "softmax")), ""),
        (Filters(patterns=("attention",)), "3"),
        (Filters(pure_triton=True), "0124"),
        (Filters(decontaminate="near"), "01245"),
        (Filters(min_chars=10**6), ""),
        (Filters(min_chars=1, max_chars=10**6, where="uuid < 2 OR NULL -- a comment"), "01"),
    ],
)
def test_filters_keep_the_right_rows(mixed, filters, kept):
    with reading(mixed) as con:
        check(con, filters)
        assert "".join(sorted(entry_id[-1] for (entry_id,) in con.execute(filters.sql()).fetchall())) == kept
        funnel = filters.funnel(con)
        reasons = con.execute(f"SELECT count(reason) FROM ({filters.outcomes()})").fetchone()[0]
    assert funnel[-1].remaining == len(kept) == 7 - sum(stage.dropped for stage in funnel) == 7 - reasons


def test_values_stay_text(mixed):
    odd = (ODD, "') OR true --\0")
    with reading(mixed) as con:
        for name in ("sources", "licenses", "verdicts", "ops", "patterns"):
            steps = con.execute(f"SELECT step FROM ({Filters(**{name: odd}).outcomes()})").fetchall()
            assert len(steps) == 7 and (None,) not in steps


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        (VERIFIED, "run `kernelindex validate`"),
        (Filters(distinct="near"), "run `kernelindex analyze`"),
        (Filters(ops=("sofmax",)), "did you mean softmax"),
        (Filters(verdicts=("passed",)), "did you mean pass"),
        (Filters(sources=("other",)), "there are sample"),
        (Filters(where="nonsense > 1"), "not a condition"),
        (Filters(where="true); SELECT (1"), "one condition"),
    ],
)
def test_a_filter_that_cannot_be_answered_is_refused(sample_db, filters, message):
    with reading(sample_db) as con, pytest.raises(KernelIndexError, match=message):
        check(con, filters)


def test_analysis_is_run_but_a_benchmark_is_asked_for(sample_db, tmp_path):
    db = shutil.copy(sample_db, tmp_path / "copy.duckdb")
    report = export(db, tmp_path / "a", Plan(Filters(patterns=("attention",))), tools())
    assert report.splits == {"train": 1}
    for filters, message in [
        (Filters(decontaminate="copy"), "analyze --against"),
        (Filters(licenses=("permisive",)), "did you mean permissive"),
        (Filters(max_chars=1), "no row is left.*length 0"),
    ]:
        with pytest.raises(KernelIndexError, match=message):
            export(db, tmp_path / "b", Plan(filters), tools())
    assert not (tmp_path / "b").exists() and not list(tmp_path.glob(".kernelindex*"))


def test_the_command_line_means_the_same_and_each_dropped_row_has_its_reason(mixed, tmp_path):
    where = "-1 < uuid AND repo_name <> 'it''s $(x)'"
    filters = Filters(("rows",), ("permissive",), distinct="near", decontaminate="near", min_chars=0, where=where)
    result = CliRunner().invoke(
        app, [*shlex.split(filters.command(str(tmp_path / "a b"), str(mixed)))[1:], "-f", "json"]
    )
    assert result.exit_code == 0 and json.loads(result.stdout)[-1] == {"step": "distinct", "dropped": 1, "remaining": 2}
    assert read_manifest(tmp_path / "a b").plan == Plan(filters)
    dropped = {row["entry_id"]: (row["step"], row["reason"]) for row in lines(tmp_path / "a b" / "dropped.ndjson")}
    assert dropped.pop("rows:6")[0] == "readable" and dropped.pop("rows:3")[0] == "contamination"
    assert dropped == {
        "rows:0": ("licence", "its licence is copyleft: GPL-3.0"),
        "rows:2": ("distinct", "a duplicate of rows:1"),
        "rows:4": ("licence", "its licence is unknown: none given"),
    }


def test_verified_rows_pass_as_published(judged, tmp_path):
    report = export(judged, tmp_path / "out", Plan(VERIFIED), tools())
    assert (report.splits, report.repaired) == ({"train": 27}, 8)
    assert not index([tmp_path / "out"], tmp_path / "again.duckdb", workers=1).errors
    job.validate(tmp_path / "again.duckdb", Settings("interpreter", trials=2), workers=1)
    with reading(tmp_path / "again.duckdb") as con:
        rows = con.execute("""SELECT entry_point, status, imports_as_published, rewrites
            FROM entries LEFT JOIN verdicts USING (entry_id)""").fetchall()
    assert len(rows) == 27
    assert [row for row in rows if row[1:] != ("pass", True, [])] == []


def test_published_rows_are_the_source_s_own_without_the_wrong_wrappers(judged, sample_rows, tmp_path):
    export(judged, tmp_path / "p", Plan(as_published=True), tools())
    assert pq.read_table(tmp_path / "p" / "train.parquet").equals(pq.read_table(SAMPLE))
    export(judged, tmp_path / "j", Plan(VERIFIED, "jsonl", True), tools())
    rows = lines(tmp_path / "j" / "train.jsonl")
    assert len(rows) == 19 and all(row == sample_rows[row["entry_point"]] for row in rows)


def test_a_file_runs_on_its_own(judged, tmp_path):
    export(judged, tmp_path / "out", Plan(only("ShiftDeclaredFirst"), "files"), tools())
    done = subprocess.run([sys.executable, tmp_path / "out/train/1_ShiftDeclaredFirst.py"], capture_output=True)
    assert done.returncode == 0, done


def test_problems_compute_what_the_modules_do(judged, sample_rows, tmp_path):
    import torch

    names = ("SelfAttention", "ConfiguredDense", "GatedSwish", "ConvThenRelu")
    export(judged, tmp_path / "out", Plan(only(*names), "kernelbench"), tools())
    for name in names:
        problem, module = {}, {}
        exec(next(tmp_path.glob(f"out/train/*_{name}.py")).read_text(), problem)
        exec(tools().port(sample_rows[name]["python_code"]).code, module)
        args, kwargs = module["get_init_inputs"]()
        ours, theirs = problem["Model"](*problem["get_init_inputs"]()).eval(), module[name](*args, **kwargs).eval()
        ours.load_state_dict(theirs.state_dict())
        inputs = problem["get_inputs"]()
        assert torch.equal(ours(*inputs), theirs(*inputs))


@pytest.mark.parametrize("parent", ["Model, self", "self.__class__, self"])
def test_a_module_that_is_already_called_model(parent):
    code = f"""import torch
class Model(torch.nn.Module):
    def __init__(self, a):
        super({parent}).__init__()
        self.given = a
def get_init_inputs():
    return [[], {{'a': 3}}]"""
    exec(as_problem(code, "Model"), problem := {})
    assert problem["get_init_inputs"]() == [3] and problem["Model"](3).given == 3
    flat = code.replace("[[], {'a': 3}]", "[3]")
    assert as_problem(flat, "Model") == flat


def test_the_papers(mixed, tmp_path):
    db = shutil.copy(mixed, tmp_path / "copy.duckdb")
    with writing(db) as con:
        con.execute("UPDATE sources SET license = ?", [ODD])
        con.execute("UPDATE entries SET entry_point = ? WHERE uuid = 4", [ODD])
        con.execute("""INSERT INTO origin_lookups BY NAME SELECT repo_name, sha, code_hash, 'The terms' AS license_text,
            ['Copyright E'] AS copyrights, 'LINK' AS permalink FROM entries WHERE uuid = 5""")
    report = export(db, tmp_path / "out", Plan(splits=parse_splits(["train=1,test=1"])), tools())
    assert report.splits == {"train": 4, "test": 2}  # copies and a repository's two spellings tie rows 0 to 3
    _, matter, card = (tmp_path / "out/README.md").read_text().split("---\n", 2)
    assert yaml.safe_load(matter)["license_name"] == "o-d-d-x-b-..-x" and r"\|\<b\>" in card and "`grid`" in card
    assert [file["path"] for file in yaml.safe_load(matter)["configs"][0]["data_files"]] == [
        "train.parquet",
        "test.parquet",
    ]
    notice = (tmp_path / "out/NOTICE").read_text()
    assert "    Copyright E\n    ConvThenRelu (rows:5) LINK\n    \n    The terms" in notice and "\n../x" not in notice
    export(db, tmp_path / "files", Plan(Filters(where="uuid = 4"), "files"), tools())
    assert [path.name for path in (tmp_path / "files/train").iterdir()] == ["1_o_d_d___x____b_____x.py"]


def test_a_manifest_gives_the_same_bytes_or_says_what_changed(judged, tmp_path):
    db = shutil.copy(judged, tmp_path / "copy.duckdb")
    export(db, tmp_path / "a", Plan(replace(VERIFIED, pure_triton=True), splits=(("part", 0.1),), seed=3), tools())
    before, manifest = contents(tmp_path / "a"), read_manifest(tmp_path / "a/manifest.json")
    assert export(judged, tmp_path / "b", manifest, tools()).differences == []
    assert contents(tmp_path / "b") == before
    with writing(db) as con:
        con.execute("UPDATE results SET repaired = false")
    result = CliRunner().invoke(app, ["export", str(tmp_path / "c"), f"--db={db}", f"--manifest={tmp_path / 'a'}"])
    assert result.exit_code == 1 and "the count after step verified was 27, and is 19" in result.stderr
    with pytest.raises(KernelIndexError, match="is left as it is"):
        export(db, tmp_path / "a", manifest, tools())
    assert contents(tmp_path / "a") == before
    for text in ("", "[]", "{}", before["manifest.json"].decode().replace('"part"', '"../part"')):
        (tmp_path / "bad.json").write_text(text)
        with pytest.raises(KernelIndexError):
            read_manifest(tmp_path / "bad.json")


def test_only_an_untouched_export_is_replaced(judged, tmp_path):
    out, plan = tmp_path / "out", Plan(only("GatedSwish"))
    out.mkdir()
    export(judged, out, plan, tools())
    export(judged, out, replace(plan, layout="jsonl"), tools())
    before = contents(out)
    assert "train.jsonl" in before and "train.parquet" not in before
    with pytest.raises(ZeroDivisionError):
        export(judged, out, plan, tools()._replace(port=lambda _: 1 / 0))
    assert contents(out) == before and list(tmp_path.iterdir()) == [out]
    (out / "NOTICE").write_text("mine")
    for folder, message in ((out, "NOTICE, which was added or edited"), (tmp_path, "not empty"), (judged, "is a file")):
        with pytest.raises(KernelIndexError, match=message):
            export(judged, folder, plan, tools())
    assert (out / "NOTICE").read_text() == "mine"


def row(n, repo):
    return Row(*[None] * len(Row._fields))._replace(entry_id=str(n), code_hash=str(n), repo_name=repo)


@pytest.mark.parametrize("seed", range(5))
def test_splits_share_no_repository_and_no_group(seed):
    draw, shares = random.Random(seed), parse_splits(["train=80,validation=10%", "test=10"])
    rows = [row(n, f"r{draw.randrange(1000)}") for n in range(600)]
    groups = {row.entry_id: f"g{draw.randrange(1000)}" for row in rows}
    splits, warning = assign(rows, groups, shares, seed)
    assert warning is None and [len(part) for part in splits.values()] == pytest.approx([480, 60, 60], abs=6)
    keys = [{key for row in part for key in (row.repo_name, groups[row.entry_id])} for part in splits.values()]
    assert sum(map(len, keys)) == len(set().union(*keys)) and sum(map(len, splits.values())) == 600
    assert splits == assign(rows, groups, shares, seed)[0] != assign(rows, groups, shares, seed + 1)[0]


def test_a_giant_group_is_reported():
    splits, warning = assign([row(n, "a" if n < 95 else None) for n in range(100)], {}, (("a", 8), ("b", 2)), 0)
    assert [len(part) for part in splits.values()] == [95, 5]
    assert "is impossible" in warning and "95 of the 100" in warning


@pytest.mark.parametrize("text", ["train", "train=0", "a=1,a=2", "../a=1", "all=1", "a=-1", "a=nan"])
def test_bad_splits(text):
    with pytest.raises(KernelIndexError, match="NAME=SHARE"):
        parse_splits([text])


def test_rows_with_the_same_code_are_pointed_out(sample_rows, tmp_path):
    swish, conv = sample_rows["GatedSwish"] | {"uuid": 1}, sample_rows["ConvThenRelu"] | {"uuid": 2}
    edited = conv | {"triton_code": conv["triton_code"] + "\nEDITED = 1\n"}
    tables = [
        save(tmp_path / "a.jsonl", [swish, conv, conv | {"uuid": 3}]),
        save(tmp_path / "b.jsonl", [swish, edited]),
    ]
    index(tables, db := tmp_path / "two.duckdb", workers=1)

    def said(plan):
        export(db, tmp_path / "out", plan, tools(), notice=(lines := []).append)
        return [line.partition(": ")[2].partition(". `")[0] for line in lines if "the same code" in line]

    assert said(Plan()) == ["2, of which 1 repeat another source (b.jsonl:1 repeats a.jsonl:1)"]
    assert said(Plan(layout="kernelbench")) == ["3, of which 2 repeat another source (b.jsonl:1 repeats a.jsonl:1)"]
    assert said(Plan(Filters(sources=("a.jsonl",)))) == ["1 (a.jsonl:3 repeats a.jsonl:2)"]
    assert said(Plan(Filters(sources=("b.jsonl",)))) == []


@pytest.fixture(scope="module")
def old_helper(make_index, sample_rows):
    """An index whose one row calls a helper as torch 2.5 did."""
    row, call = (
        sample_rows["GatedSwish"],
        "triton_helpers.bucketize_binary_search(tmp0, in_ptr0, tl.int64, False, 4, [1])",
    )
    return make_index([row | {"triton_code": row["triton_code"].replace("tl.sigmoid(tmp2)", call)}])


def with_torch(monkeypatch, version):
    def installed(package):
        if version is None:
            raise metadata.PackageNotFoundError(package)
        return version

    monkeypatch.setattr(metadata, "version", installed)


@pytest.mark.parametrize(("version", "named"), [("2.14.1", "torch 2.14.1"), (None, "every supported torch")])
def test_the_card_names_the_torch_that_helpers_are_ported_for(old_helper, tmp_path, monkeypatch, version, named):
    with_torch(monkeypatch, version)
    export(old_helper, tmp_path / "first", Plan(), tools())
    assert f"are given the arguments of {named}. | 1 |" in (tmp_path / "first" / "README.md").read_text()
    with_torch(monkeypatch, "2.16.0")
    assert export(old_helper, tmp_path / "again", read_manifest(tmp_path / "first"), tools()).differences == []
    assert contents(tmp_path / "again") == contents(tmp_path / "first")

    other = tools()._replace(port=lambda code: (code + "\n", ("helper_calls",)))
    differences = export(old_helper, tmp_path / "other", read_manifest(tmp_path / "first"), other).differences
    assert f"the version of torch was {version or 'not installed'}, and is 2.16.0" in differences
    assert "the arguments of torch 2.16.0." in (tmp_path / "other" / "README.md").read_text()


def test_a_card_that_named_no_torch_is_repeated(old_helper, tmp_path):
    export(old_helper, tmp_path / "first", Plan(), tools())
    manifest = read_manifest(tmp_path / "first")
    card = (
        (tmp_path / "first" / "README.md")
        .read_text()
        .replace(f"of torch {manifest.versions.pop('torch')}.", "of today's.")
    )
    manifest.files["README.md"] = hashlib.sha256(card.encode()).hexdigest()
    assert export(old_helper, tmp_path / "again", manifest, tools()).differences == []
    assert "the arguments of today's." in (tmp_path / "again" / "README.md").read_text()


def test_a_rewrite_that_the_first_release_lacked_is_named_as_a_cause(old_helper, tmp_path):
    export(old_helper, tmp_path / "first", Plan(), tools()._replace(port=lambda code: (code, ())))
    manifest = replace(read_manifest(tmp_path / "first"), format=1)
    assert "did not port calls" in export(old_helper, tmp_path / "again", manifest, tools()).differences[-1]


def test_a_filter_takes_one_name_or_any_iterable():
    assert Filters(sources="rows", ops=["relu", "add"]) == Filters(sources=("rows",), ops=("relu", "add"))
