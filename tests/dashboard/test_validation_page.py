"""The Validation page."""


def test_verdicts_causes_and_rates(page, case_db):
    drawn = page("validation", case_db("verdicts"))
    assert drawn.figures == {"With a verdict": "8", "Pass": "3", "Repaired": "1", "Not validated": "1"}
    assert drawn.table("causes", "Cause", "Entries")[0] == ("binding", "2")
    rates = drawn.follow("Pass rate by op")
    assert ("mul", "7", "50.0") in rates.table("rates", "Op", "With a verdict", "Pass rate, %")
    assert drawn.check_marks() and rates.check_marks()


def test_a_cause_lists_its_entries_with_what_happened(page, case_db):
    listed = page("validation", case_db("verdicts")).follow("2")
    assert listed.table("", "Entry", "Detail") == [("rows:2", "swapped"), ("rows:6", "no repair held")]


def test_the_difference_between_runs(page, case_db):
    drawn = page("validation", db := case_db("verdicts"), show="changes")
    assert drawn.table("changes", "Entry", "Before", "After") == [("rows:6", "crash", "wrapper_fault")]
    assert drawn.check_marks()
    assert page("validation", db, show="changes", before="r2", after="r1").figures["Regressions"] == "1"
    filtered = page("validation", db, verdict="pass", show="changes")
    assert filtered.figures["Other changes"] == "0" and "hide changes in 1 entry" in filtered.said("warning")


def test_without_verdicts_it_names_the_command(page, bare_db):
    assert [command.split()[1] for command in page("validation", bare_db).commands] == ["validate"]
