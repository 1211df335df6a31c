"""The entry page and its data-flow diagram."""

import itertools
import random
import shutil
from xml.etree import ElementTree

import pytest
from indexing_tools import column, save

from kernelindex.api import Index
from kernelindex.dashboard.entry.diagram import Step, render_svg, tracks

CODE = ["python_code", "triton_code", "original_triton_code"]
WRITTEN = """import torch
import triton
import triton.language as tl


@triton.jit
def fill(x, N: tl.constexpr):
    tl.store(x + tl.arange(0, N), 1)


class Fill(torch.nn.Module):
    def forward(self, x):
        if x.numel() > 8:
            fill[(1,)](x, 16)
        else:
            fill[(1,)](x, 8)
        return x.relu()
"""


@pytest.fixture(scope="module")
def odd_db(make_index, sample_rows):
    linked = {"uuid": 9, "entry_point": "<b>M", "python_code": "import torch", "repo_link": "https://example.org/r"}
    return make_index([linked, *({"uuid": n, name: sample_rows["ConvThenRelu"][name]} for n, name in enumerate(CODE))])


def labels(drawn, kind):
    return [element.proto.label for element in drawn.app.get(kind)]


def code(drawn):
    return [part.value.strip() for part in drawn.app.main.code]


def test_a_repaired_entry(page, full_db, sample_rows):
    drawn, row = page("entry", full_db, id="ShiftDeclaredFirst"), sample_rows["ShiftDeclaredFirst"]
    assert code(drawn) == [row["python_code"].strip(), row["triton_code"].strip()]
    assert drawn.figures["Verdict"] == "wrapper_fault" and "a repair was verified" in drawn.text
    assert "self." in str(drawn.follow("Data flow").table("binding", "Bound to"))
    assert code(verdict := drawn.follow("Verdict"))[0].startswith("--- ported\n+++ repaired\n")
    assert set(verdict.table("trials", "Phase")) == {"published", "repaired"}
    assert "kernelindex origins" in drawn.follow("Origin").said("info")
    assert labels(drawn, "download_button") == ["Reproducer", "Reproducer with the repair"]
    assert code(drawn.follow("Inductor's raw output"))[1] == row["original_triton_code"].strip()


def test_accesses_costs_and_breaks(page, bare_db):
    drawn = page("entry", bare_db, id="ConvThenRelu", tab="kernels")
    kernel = drawn.main.find(".//header/h2").text
    assert drawn.table(f"{kernel}_accesses", "Access") == ["load", "load", "store", "store"]
    costs = drawn.table(f"{kernel}_launches", "Bytes read", "Bytes written", "Operations")
    assert costs == [("2,048", "1,280", "512")]  # 256 lanes load two floats, and store a float and a bool
    assert drawn.follow("Data flow").table("breaks", "Reason", "Bytes") == [("library_call", "1,024")]


def test_similar_entries_with_a_diff(page, case_db):
    drawn = page("entry", case_db("duplicates"), id="rows:1", tab="similar")
    assert set(drawn.table("module", "Entry")[:3]) == {"rows:2", "rows:3", "rows:4"} and not code(drawn)
    assert "@@" in code(drawn.follow("Show the diff"))[0]
    [(kernel,)] = Index(drawn.db).query("SELECT min(name) FROM kernels WHERE entry_id = 'rows:1'").rows
    assert "rows:5" in page("entry", drawn.db, id="rows:1", tab="similar", of=kernel).table("kernel", "Entry")


def test_a_parent_stands_beside_its_child(page, case_db, bare_db):
    [(child, parent)] = Index(db := case_db("derived")).query("SELECT entry_id, parent_id FROM lineage LIMIT 1").rows
    for name in (child, parent):
        drawn = page("entry", db, id=name, tab="lineage")
        assert [title.text for title in drawn.main.iter("h2")] == [f"Parent: {parent}", f"Child: {child}"]
        assert 0 < len(drawn.all("shaded")) < len(drawn.all("line"))
    assert page("entry", bare_db, id="sample:0", tab="lineage").commands[0].startswith("kernelindex resize")


def test_a_recompiled_row_stands_beside_the_original(page, case_db):
    for name, link in (("large:0", "Beside its ancestor"), ("old:0", "Beside its descendant")):
        drawn = page("entry", case_db("recompiled"), id=name, tab="lineage").follow(link)
        assert [title.text for title in drawn.main.iter("h2")] == ["Ancestor: old:0", "Descendant: large:0"]
        assert ("looping reductions", "0", "1") in drawn.table("measures", "Measure", "Ancestor", "Descendant")


def test_the_feedback_and_checks_of_a_solution(page, case_db):
    drawn = page("entry", case_db("solutions"), id="rows:4", tab="verdict")
    assert code(drawn)[0] == "got <b>1</b>"
    assert drawn.table("checks", "Outcome") == ["failed", "skipped"]


def test_corpus_text_stays_text_and_duplicates_are_links(page, full_db, hostile):
    drawn = page("entry", full_db, id="hostile:1", tab="origin")
    assert hostile in drawn.text and not labels(drawn, "link_button")
    assert drawn.follow("Duplicates").follow("sample:").url.page == "entry"


def test_a_web_link_is_a_link_and_a_name_is_escaped(page, odd_db):
    drawn = page("entry", odd_db, id="rows:9", tab="origin")
    assert [button.proto.url for button in drawn.app.get("link_button")] == ["https://example.org/r"]
    assert drawn.main.find(".//h1").text == "<b>M"


@pytest.mark.parametrize("side", CODE)
def test_one_code_column_alone(page, odd_db, sample_rows, side):
    drawn = page("entry", odd_db, id=f"rows:{CODE.index(side)}")
    assert code(drawn) == [sample_rows["ConvThenRelu"][side].strip()]
    assert not labels(drawn, "download_button")
    assert "kernelindex validate" in drawn.follow("Verdict").said("info")
    assert "kernelindex analyze" in drawn.follow("Duplicates").commands[0]


def test_a_hand_written_file_is_shown_once_without_an_order_or_a_reproducer(page, tmp_path):
    (tmp_path / "fill.py").write_text(WRITTEN)
    Index(db := tmp_path / "written.duckdb").add(tmp_path / "fill.py", workers=1)
    drawn = page("entry", db, id=column(db, "SELECT entry_id FROM entries")[0])
    assert code(drawn) == [WRITTEN.strip()]
    assert not labels(drawn, "download_button") and "There is no reproducer" in drawn.text
    flow = drawn.follow("Data flow")
    assert flow.table("launch_sites", "Launched by", "Line") == [("Fill.forward", "14"), ("Fill.forward", "16")]
    assert "order they run" not in flow.text
    assert drawn.follow("Kernels").table("fill_launches", "Line") == ["14", "16"]
    assert not drawn.follow("Lineage").commands and "no module to compare" in drawn.follow("Verdict").said("info")


@pytest.fixture(scope="module")
def project_db(tmp_path_factory):
    """Two copies of a project, `old` and `new`, whose kernel is launched by two modules in another file."""
    (folder := tmp_path_factory.mktemp("project") / "files").mkdir()
    kernel, _, layer = WRITTEN.partition("class ")
    (folder / "kernel.py").write_text(kernel)
    (folder / "layers.py").write_text(f"import torch\nfrom kernel import fill\nclass {layer}class Other{layer}")
    (folder / "plain.py").write_text("import torch\nclass Plain(torch.nn.Module):\n  def forward(self, x): return -x")
    index = Index(folder.parent / "project.duckdb")
    for name in ("old", "new"):
        index.add(shutil.copytree(folder, folder.with_name(name)), name=name, workers=1)
    index.analyze(workers=1)
    return index.path


def test_a_kernel_and_its_launches_in_another_file_lead_to_each_other(page, project_db):
    for tab in ("kernels", "flow"):
        drawn = page("entry", project_db, id="new:kernel.py", tab=tab)
        assert drawn.table("launched_from", "Entry", "Line") == [("new:layers.py", n) for n in ("6", "8", "13", "15")]
        assert "No launch" not in drawn.text
    layers = drawn.follow("new:layers.py")
    assert set(layers.follow("Kernels").table("other_launches", "Defined in")) == {"new:kernel.py"}
    assert "can build" not in layers.follow("Verdict").text


def test_a_kernel_is_found_by_its_name_and_shows_its_copies(page, project_db):
    found = page("browse", project_db, q="FILL", distinct="exact")
    assert found.table("", "Entry") == ["new:kernel.py"]
    copies = found.follow("new:kernel.py").follow("Duplicates")
    assert copies.table("kernel_copies", "Entry", "Kernel", "Closest level") == [("old:kernel.py", "fill", "exact")]


def test_a_file_of_several_modules_counts_once_in_a_share(page, project_db):
    shares = Index(project_db).query("compare_sources", ops="forward", kind="op").dicts()
    assert {(row["feature"], row["percent"]) for row in shares} == {("relu", 50.0), ("neg", 50.0)}


def test_an_entry_that_was_not_analysed_does_not_claim_to_be_unique(page, full_db, sample_rows, tmp_path):
    db = shutil.copy(full_db, tmp_path)
    Index(db).add(save(tmp_path / "late.jsonl", [sample_rows["GatedSwish"] | {"uuid": 0}]), workers=1)
    assert "has not been analysed" in page("entry", db, id="late.jsonl:0", tab="duplicates").said("info")
    assert "No other analysed entry" in page("entry", db, id="ConvThenRelu", tab="duplicates").said("info")


def test_no_id_a_wrong_id_and_an_empty_index(page, bare_db, empty_db):
    assert page("entry", bare_db).main.find(".//input[@data-name='id']") is not None
    assert "no entry has the id" in page("entry", bare_db, id="nothing").said("error")
    assert "kernelindex index" in page("entry", empty_db, id="x").commands[0]


@pytest.mark.parametrize("seed", range(5))
def test_a_hundred_steps_keep_every_arrow_on_a_track_of_its_own(seed, hostile):
    rng = random.Random(seed)
    steps = [Step(n, "launch", f"\0{hostile}", ["a"], ["b"], rng.sample(range(n), min(n, 2))) for n in range(100)]
    drawn = tracks(steps)
    arrows = {(track.source, reader) for track in drawn for reader in track.readers}
    assert arrows == {(earlier, step.step) for step in steps for earlier in step.depends_on}
    for one, other in itertools.combinations(drawn, 2):
        assert one.lane != other.lane or one.readers[-1] <= other.source or other.readers[-1] <= one.source
    svg = ElementTree.fromstring(render_svg(steps, {"a": hostile}))
    assert {part.tag.partition("}")[2] for part in svg.iter()} == {"svg", "path", "rect", "text"}
    assert int(svg.get("width")) < 1100


def test_the_verdict_follows_the_chosen_run(page, case_db):
    verdicts = [page("entry", case_db("verdicts"), id="rows:6", run=run).figures["Verdict"] for run in ("r1", "r2")]
    assert verdicts == ["crash", "wrapper_fault"]
    drawn = page("entry", case_db("verdicts"), id="rows:6", tab="verdict")
    assert drawn.table("runs", "Run", "Verdict") == [("r2", "wrapper_fault"), ("r1", "crash")]
