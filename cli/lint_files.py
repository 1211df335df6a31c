"""The part of `kernelindex lint` that checks files and prints findings. To start quickly, it does not import typer."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..indexer.syntax.unfreezing import unfreeze_nodes
from .arguments import LintArguments
from .imports import defer_subpackage
from .memory import uncollected
from .output import Format, emit, opened, say

if TYPE_CHECKING:
    from ..indexer.lint.report import LintReport


def run_lint(arguments: LintArguments) -> int:
    """Check the files, print the findings, and return the exit status."""
    report = lint_files(arguments.paths, arguments.settings)
    write_report(report, arguments.format, None, in_index=False)
    return 1 if report.findings and not arguments.exit_zero else 0


def lint_files(paths: list[Path], settings: dict[str, Any]) -> "LintReport":
    """Check the files at `paths`. `settings` has the arguments of `LintSettings`."""
    with uncollected():
        defer_subpackage("libcst", "metadata")
        unfreeze_nodes()
        from ..indexer.lint.paths import lint_paths
        from ..indexer.lint.settings import LintSettings

        return lint_paths(paths, LintSettings(**settings))


def write_report(report: "LintReport", kind: str, output: Path | None, in_index: bool) -> None:
    """Write the findings in the format `kind` to the file `output` or to stdout, and their totals to stderr."""
    from ..indexer.lint.report import Diagnostic

    columns = ["entry_id"] * in_index + list(Diagnostic._fields[:-1])
    if kind in ("text", "sarif", "json", "jsonl"):
        with opened(output) as file:
            file.write(_text(report, kind, columns))
    else:
        from ..queries import Result

        emit(Result(Result.of(report.findings, Diagnostic._fields).table.select(columns)), Format(kind), output)
    unit = ("entry", "entries") if in_index else ("file", "files")
    say(f"Checked {report.checked:,} {unit[report.checked != 1]}: {report.totals()}.")


def _text(report: "LintReport", kind: str, columns: list[str]) -> str:
    """JSON is laid out as by `emit`, which needs Arrow. Importing that takes longer than checking a file."""
    if kind in ("text", "sarif"):
        return report.text() if kind == "text" else report.sarif()
    objects = [json.dumps({name: getattr(each, name) for name in columns}) for each in report.findings]
    return "[" + ",\n ".join(objects) + "]\n" if kind == "json" else "".join(f"{each}\n" for each in objects)
