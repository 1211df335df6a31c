"""The findings of one run of the linter, as text for people and as SARIF for code-scanning tools."""

import inspect
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath
from typing import Any, NamedTuple
from urllib.parse import quote

from ...runtime import __version__
from ...runtime.errors import printable
from ..syntax.lines import normalise
from .checking import NOT_CHECKED, SYNTAX_ERROR, Finding
from .rules import all_rules
from .settings import SEVERITIES

_LONGEST_LINE = 300  # characters of a source line that are shown
_BUILT_IN = {SYNTAX_ERROR: "The file is not valid Python.", NOT_CHECKED: "Some code could not be checked."}


class Diagnostic(NamedTuple):
    """A finding with its place and its line of source."""

    path: str
    line: int
    rule: str
    severity: str
    message: str
    kernel_name: str | None
    code: str
    entry_id: str | None = None  # in an index, where `path` is the entry's file, or else its id


def located(path: str, text: str, findings: Iterable[Finding], entry_id: str | None = None) -> Iterator[Diagnostic]:
    """Yield each of the `findings` in the file at `path`, with its line of the file's `text`."""
    lines = normalise(text).split("\n")
    for each in findings:
        yield Diagnostic(path, *each, "".join(lines[each.line - 1 : each.line]).strip()[:_LONGEST_LINE], entry_id)


def description(rule: str) -> str:
    """Return the docstring of the file that defines `rule`. Its first line is a summary."""
    if rule not in all_rules():
        return _BUILT_IN.get(rule, rule)
    return inspect.getdoc(import_module(f".rules.{rule.replace('-', '_')}", __package__)) or rule


@dataclass(frozen=True)
class LintReport:
    """What `lint` found.

    Attributes:
        findings: Each has `path`, `line`, `rule`, `severity`, `message`, `kernel_name`, `code` and `entry_id`.
        checked: The number of files or entries.
        syntax_only: Whether the settings left no rule to run.
    """

    findings: list[Diagnostic]
    checked: int
    syntax_only: bool = False

    def text(self) -> str:
        """Return each finding as `path:line: severity: message [rule]`, with the source line under it."""
        lines = []
        for each in self.findings:
            lines.append(f"{each.entry_id or each.path}:{each.line}: {each.severity}: {each.message} [{each.rule}]\n")
            lines += [f"{each.line:>6} | {each.code}\n"] if each.code else []
        return printable("".join(lines))

    def totals(self) -> str:
        """Return the number of findings of each severity, as in `1 error, 2 warnings`."""
        counts = Counter(each.severity for each in self.findings)
        parts = [f"{counts[name]:,} {name}{'s' * (counts[name] > 1)}" for name in SEVERITIES if counts[name]]
        return ", ".join(parts) or "no findings"

    def sarif(self) -> str:
        """Return the findings as a SARIF 2.1.0 log."""
        names = list(dict.fromkeys([*all_rules(), *_BUILT_IN, *(each.rule for each in self.findings)]))
        run = {
            "tool": {"driver": {"name": "kernelindex", "version": __version__, "rules": list(map(_rule, names))}},
            "results": [_result(each, names.index(each.rule)) for each in self.findings],
        }
        log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
        return json.dumps(log, indent=1) + "\n"


def _rule(name: str) -> dict[str, Any]:
    text, rule = description(name), all_rules().get(name)
    return {
        "id": name,
        "shortDescription": {"text": text.partition("\n")[0]},
        "fullDescription": {"text": text},
        **({"defaultConfiguration": {"level": rule.severity, "enabled": rule.default}} if rule else {}),
    }


def _result(finding: Diagnostic, rule_index: int) -> dict[str, Any]:
    path = PurePath(finding.path)
    place = {
        "artifactLocation": {"uri": path.as_uri() if path.is_absolute() else quote(finding.path)},
        "region": {"startLine": max(finding.line, 1), "snippet": {"text": finding.code}},
    }
    kernel = {"logicalLocations": [{"name": finding.kernel_name, "kind": "function"}]} if finding.kernel_name else {}
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": {"text": finding.message},
        "locations": [{"physicalLocation": place, **kernel}],
        **({"properties": {"entry_id": finding.entry_id}} if finding.entry_id else {}),
    }
