"""The Entry page's tab of lint findings, each under its line of code."""

import shlex
from collections import defaultdict

from ...indexer.lint.settings import SEVERITIES
from ...store.freshness import lintable_entries
from .. import kit
from ..address import whole_number
from ..view import View
from .data import Entry

_CONTEXT = 4  # lines before and after a finding


def draw(view: View, entry: Entry) -> None:
    """Draw the lines that have findings, or say why there are none. The page opens at the URL's `line`."""
    state = f"""SELECT triton, linted.stamp = e.stamp FROM ({lintable_entries()}) e LEFT JOIN linted USING (entry_id)
        WHERE entry_id = $id"""
    if not (states := view.all_rows(state, id=entry.id).rows):
        kit.callout("This entry has no Triton code to lint.")
        return
    [(release, is_current)] = states
    if not is_current:
        kit.callout(
            "The linter or this entry's source has changed since it was linted. To check it again:"
            if release
            else "This entry has not been linted. To look for faults in its code, without running it:"
        )
        kit.command(view, f"lint --source {shlex.quote(entry.row['source'])}")
    if found := entry["findings"].dicts():
        kit.note(f"Likely faults, found by reading the code against Triton {release}. Follow a rule to read about it.")
        text = entry.code["triton_code"] or entry.raw_output() or entry.code["python_code"] or ""
        kit.listing(_excerpts(view, kit.lines_of(text), found), whole_number("line", view.url.get("line", "0")))
    elif release:
        kit.callout(f"The linter found no fault, against Triton {release}.")


def finding_links(view: View) -> kit.Links:
    """Return the links of a table of findings, which open each entry at its finding."""
    return {"entry_id": lambda row: view.url.to("entry", id=row["entry_id"], tab="findings", line=row["line"])}


def _excerpts(view: View, lines: list[str], found: list[kit.Row]) -> list[kit.CodeLine]:
    by_line = defaultdict(list)
    for finding in found:
        by_line[min(max(finding["line"], 1), len(lines))].append(finding)  # a syntax error can lie past the end
    shown = {n for line in by_line for n in range(max(line - _CONTEXT, 1), min(line + _CONTEXT, len(lines)) + 1)}

    def line(number: int) -> kit.CodeLine:
        own = by_line.get(number, [])
        worst = min((finding["severity"] for finding in own), key=SEVERITIES.index, default=None)
        remarks = [_remark(view, finding) for finding in own]
        return kit.CodeLine(number, lines[number - 1], kit.colors.of(worst) if worst else None, remarks)

    return [line(number) for number in sorted(shown)]


def _remark(view: View, finding: kit.Row) -> kit.Html:
    rule = kit.link(view.url.to("findings", tab="list", rule=finding["rule"]), finding["rule"])
    message = kit.tag("span", kit.prose(finding["message"]))
    return kit.Html(" ").join([kit.badge(finding["severity"]), rule, message])
