"""The Findings page: what the linter found, by rule and by release of Triton."""

from textwrap import dedent

import streamlit as st

from ...indexer.lint.manual import summaries
from ...indexer.lint.report import description
from ...indexer.lint.rules import all_rules
from ...store.freshness import notices
from .. import kit
from ..entry.findings import finding_links
from ..kit import Figure, Mark, colors
from ..tally import entry_counts, tally
from ..view import View

_WORST = {"error": "With an error", "warning": "At worst a warning", "note": "Only notes", "clean": "No finding"}
_NO_RULE = {"syntax-error": "The code is not valid Python.", "not-checked": "The code could not be analysed."}
_LIST = {"entry_id": "Entry", "kernel_name": "Kernel", "line": "Line", "severity": "Severity", "rule": "Rule"}
_LIST |= {"message": "Finding", "code": "Code"}


def render(view: View) -> None:
    """Draw how many entries have findings, and the open tab."""
    kit.title("Findings", "Likely faults in the Triton code, which the linter finds by reading it. Nothing is run.")
    if not kit.needs(view, "findings"):
        return
    for line in view.cached("lint notices", lambda: view.call(notices, "FROM findings")):
        kit.callout(line, "warning")
    if not (counts := entry_counts(view, "linted_rows", "worst")):
        kit.callout("No entry that passes the filters has been linted. To add findings:")
        kit.command(view, "lint")
        return
    tiles = [
        Figure(label, counts[worst], href=view.url.listing("linted_rows", worst=worst))
        for worst, label in _WORST.items()
        if counts[worst] or worst != "note"
    ]
    kit.figures([Figure("Entries linted", counts.total(), href=view.url.listing("linted_rows")), *tiles])
    tabs = {"rules": ("By rule", _rules), "releases": ("By Triton release", _releases), "list": ("Each finding", _list)}
    tabs[kit.tabs(view, {key: title for key, (title, _) in tabs.items()})][1](view)


def _rules(view: View) -> None:
    about = {each.rule: each.summary for each in summaries()} | _NO_RULE
    rows = view.rows("rows_by_rule").dicts()
    if not rows:
        kit.callout("The linter found no fault in these entries.")
    for severity in colors.SEVERITIES:
        marks = [
            Mark(rule, count, view.url.listing("lint_findings", rule=rule), colors.of(severity), about.get(rule, ""))
            for rule, count in ((row["rule"], row["n_rows"]) for row in rows if row["severity"] == severity)
        ]
        if marks:
            with kit.section(view, f"{severity.capitalize()}s", "", "rows_by_rule"):
                kit.bars(view, marks, key=severity)


def _releases(view: View) -> None:
    left, right = kit.columns()
    about = "Entries that use a feature which a release of Triton lacks or deprecates."
    with left, kit.section(view, "What a release breaks", about, "release_findings"):
        kit.bars(view, tally(view, "release_findings", "change"))
        kit.note("`not in` means that the finding does not say when the feature was removed, if it ever existed.")
    with right, kit.section(view, "Checked against", "An entry keeps the findings of one release.", "linted_rows"):
        kit.bars(view, tally(view, "linted_rows", "triton"))
        kit.note("To check against another:")
        kit.command(view, "lint --triton 3.6")
    if len(found := view.rows("release_findings")):
        titles = {"entry_id": "Entry", "change": "Release", "line": "Line", "rule": "Rule", "message": "Finding"}
        kit.table(view, found, "releases", titles=titles, links=finding_links(view), below=["message"])


def _list(view: View) -> None:
    rules = {rule: f"{rule} ({count:,})" for rule, _, _, count in view.rows("rows_by_rule").rows}
    kit.forms.form(kit.forms.menu(view, "rule", "Rule, with its number of findings", rules, unset="All rules"))
    if (rule := view.url.get("rule")) in all_rules():
        _explanation(view, rule)
    found = view.rows("lint_findings", rule=rule or "any")
    kit.table(view, found, "findings", titles=_LIST, links=finding_links(view), below=["message", "code"], page_size=15)


def _explanation(view: View, name: str) -> None:
    rule = all_rules()[name]
    with kit.section(view, name, f"`kernelindex lint --explain {name}` says more."):
        for paragraph in description(name).split("\n\n")[:2]:
            kit.show(kit.tag("p", kit.prose(paragraph)))
        examples = {"Reported, at `# !`": rule.invalid[0], "Mended": rule.valid[0]}
        for column, (title, code) in zip(kit.columns(), examples.items(), strict=True):
            with column:
                kit.note(title)
                st.code(dedent(code).strip(), language="python")
