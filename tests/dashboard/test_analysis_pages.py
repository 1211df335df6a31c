"""The pages of findings, speed and two sources: their figures, and where each mark leads."""

import pytest
from dashboard_tools import address_of, text_of
from indexing_tools import save

from kernelindex.api import Index

KERNEL = (
    "import triton\nimport triton.language as tl\n@triton.jit\ndef {}(x, n):\n    tl.store(x + tl.arange(0, 8), {})\n"
)


@pytest.mark.parametrize(("name", "command"), [("findings", "lint"), ("speed", "validate"), ("compare", "index")])
def test_missing_data_names_its_command(page, bare_db, name, command):
    assert [line.split()[1] for line in page(name, bare_db).commands] == [command]


def test_findings_by_rule_and_by_release(page, case_db):
    drawn = page("findings", case_db("linted"))
    assert drawn.figures == {"Entries linted": "3", "With an error": "2", "At worst a warning": "0", "No finding": "1"}
    assert drawn.bars == [("unavailable-name", "2")] and "kernelindex lint" in drawn.said("warning")
    releases = drawn.follow("By Triton release")
    assert releases.bars == [("removed in 3.0", "2"), ("not in 3.6", "1"), ("3.6", "3")]
    assert drawn.check_marks() and releases.check_marks()
    assert not page("findings", case_db("linted"), source="late").figures


def test_a_finding_stands_under_its_line_and_leads_to_its_rule(page, case_db):
    drawn = page("findings", case_db("linted"), tab="list").follow("rows:0")
    [(line, remark)] = drawn.all("shaded")
    assert line[0].text == "6" and line[1].text.endswith("tl.load(x)))  # <img src=x onerror=alert(1)>")
    assert "has no `tl.math.tanh`" in text_of(remark) and "data-sought" in line.attrib
    assert page("findings", drawn.db).follow("unavailable-name").follow("rows:0").url == drawn.url
    rule = drawn.follow("unavailable-name")
    assert "Triton moves and removes names" in rule.text and len(rule.table("findings", "Line")) == 3


def test_an_entry_that_was_not_linted_does_not_claim_to_be_clean(page, case_db):
    assert "found no fault" in page("entry", case_db("linted"), id="rows:2", tab="findings").said("info")
    late = page("entry", case_db("linted"), id="late:2", tab="findings")
    assert "found no fault" not in late.text and late.commands[0].startswith("kernelindex lint --source late")


def test_the_plots_lead_to_their_entries(page, case_db):
    def points(drawn):
        return [address_of(dot.get("href")).get("id") for dot in drawn.all("dot")]

    drawn = page("speed", case_db("timed"))
    assert points(drawn) == ["rows:2", "rows:1", "rows:0"]
    roofline = drawn.follow("Roofline")
    assert points(roofline) == ["rows:0"] and "Timed but not placed: 2 entries" in roofline.text
    timing = {"Triton": "4.0 µs", "Eager PyTorch": "8.0 µs", "Speed-up": "2.00x", "Bandwidth": "25%"}
    assert timing.items() <= roofline.follow("rows:0").figures.items()
    assert "--time --again" in page("speed", case_db("verdicts"), tab="roofline").commands[0]


def test_what_two_sources_use(page, case_db):
    drawn = page("compare", case_db("two_sources"), old="compiled", new="hand", kind="kernel")
    rows = drawn.table("features", "Kinds of kernel", "compiled", "hand")
    assert sorted(rows) == [("autotuned", "0", "1"), ("custom", "0", "1"), ("pointwise", "1", "0")]
    ops = drawn.follow("Ops in forward")
    assert sorted(ops.table("features", "Ops in forward")) == ["mul", "sigmoid"]  # not the `rand` of `get_inputs`
    assert ops.check_marks() and drawn.check_marks() == 3 and drawn.follow("tl.*").check_marks()
    assert "cannot be compared" in page("compare", drawn.db, source="hand").said("info")


def test_what_changed_between_two_sources(page, tmp_path):
    index = Index(tmp_path / "two.duckdb")
    for name, value in {"before": "1", "after": "1, mask=tl.arange(0, 8) < n"}.items():
        rows = [{"uuid": 0, "triton_code": KERNEL.format("fill", value)}]
        index.add(save(tmp_path / f"{name}.jsonl", rows), name=name, workers=1)
    written = index.path.stat().st_mtime_ns
    drawn = page("compare", index.path, tab="changes")
    assert drawn.table("changed", "Name", "Entry") == [("fill", "after:0")] and "mask: store x" in drawn.text
    assert "+    tl.store(x + tl.arange(0, 8), 1, mask=" in drawn.app.main.code[0].value
    assert index.path.stat().st_mtime_ns == written
