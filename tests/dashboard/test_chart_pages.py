"""The pages of fusion and provenance: their figures, and the entries behind each."""

import pytest


@pytest.mark.parametrize(
    ("name", "tab", "command"),
    [("fusion", "patterns", "analyze"), ("provenance", "conflicts", "analyze"), ("provenance", "origins", "origins")],
)
def test_missing_data_names_its_command(page, bare_db, name, tab, command):
    assert [line.split()[1] for line in page(name, bare_db, tab=tab).commands] == [command]


def test_fusion(page, bare_db):
    drawn = page("fusion", bare_db)
    assert ("add, mul", "3") in drawn.bars
    assert {("convolution → relu", "1"), ("library_call", "8"), ("reduction", "3")} <= {*drawn.follow("What does").bars}
    assert {"add and mul: 6", "mul and add: 6"} <= set(drawn.segments)
    assert not any("convolution" in square for square in filter(None, drawn.segments))
    assert page("fusion", bare_db, tab="kernels", ops="named", functions="libdevice").check_marks()


def test_fusion_says_how_many_entries_it_is_known_for(page, case_db):
    assert "which 1 of these 2 entries have" in page("fusion", case_db("two_sources")).text


def test_conflicts(page, case_db):
    drawn = page("provenance", case_db("duplicates"), tab="conflicts")
    assert drawn.table("conflicts", "Licences", "Entries") == [("GPL-3.0-only, MIT", "3")]
    assert drawn.follow("Licences").table("repos", "Repository", "Entries")[0] == ("a/first", "2")
    assert drawn.check_marks()


def test_origins(page, case_db):
    drawn = page("provenance", case_db("provenance"), show="origins")
    assert {("found", "4"), ("repository_gone", "1"), ("agrees", "3"), ("disagrees", "1")} <= set(drawn.bars)
    assert drawn.check_marks()


def test_breaks_and_their_cost(page, bare_db):
    drawn = page("fusion", bare_db, tab="costs")
    assert drawn.bars == [("library_call", "14.1 kB"), ("reduction", "464 bytes")]
    assert drawn.follow("Savings").follow("sample:").table("breaks", "Reason")
    assert drawn.check_marks()


def test_copies_between_repositories(page, case_db):
    drawn = page("provenance", case_db("duplicates"), tab="copies")
    assert drawn.table("shared", "Repository", "Entries")[0] == ("a/first", "2") and drawn.check_marks() == 5
    assert sorted(drawn.table("copies", "Entry")) == ["rows:1", "rows:5"]
    assert drawn.follow("e/fork").table("copies", "With", "Its copies") == [("a/first", "rows:5")]


def test_inferred_origins_and_outdated_copies(page, case_db):
    drawn = page("provenance", case_db("inferred"), tab="inferred")
    assert drawn.bars == [("changed", "1")] and drawn.check_marks()
    outdated = drawn.follow("Outdated copies")
    assert outdated.table("outdated", "Name", "Code changes") == [("double", "1")]
    assert len(outdated.follow("rows:0").table("later_upstream_changes", "Change")) == 2
