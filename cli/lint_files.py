"""The part of `kernelindex lint` that checks files and prints findings. To start quickly, it does not import typer."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..indexer.syntax.unfreezing import unfreeze_nodes
from .arguments import DB_VARIABLE, DEFAULT_DB, LintArguments
from .guard import check_output
from .imports import slim_libcst
from .memory import uncollected
from .output import Format, emit, opened, say

if TYPE_CHECKING:
    from ..indexer.lint.report import LintReport
    from ..queries.writers import Rows


def run_lint(arguments: LintArguments) -> int:
    """Check the files, print the findings, and return the exit status."""
    if arguments.output:
        check_output({"paths": arguments.paths, "output": arguments.output, "db": os.getenv(DB_VARIABLE) or DEFAULT_DB})
    report = lint_files(arguments.paths, arguments.settings)
    write_report(report, arguments.format, arguments.output, in_index=False)
    return 1 if report.findings and not arguments.exit_zero else 0


def lint_files(paths: list[Path], settings: dict[str, Any]) -> "LintReport":
    """Check the files at `paths`. `settings` has the arguments of `LintSettings`."""
    with uncollected():
        slim_libcst()
        unfreeze_nodes()
        from ..indexer.lint.paths import lint_paths
        from ..indexer.lint.settings import LintSettings

        return lint_paths(paths, LintSettings(**settings))


def write_report(report: "LintReport", kind: str, output: Path | None, in_index: bool) -> None:
    """Write the findings in the format `kind` to the file `output` or to stdout, and their totals to stderr."""
    if kind in ("text", "sarif"):
        with opened(output) as file:
            file.write(report.text() if kind == "text" else report.sarif())
    else:
        emit(_rows(report, in_index), Format(kind), output)
    unit = ("entry", "entries") if in_index else ("file", "files")
    scope = " for syntax only, as the settings leave no rule to run" if report.syntax_only else ""
    say(f"Checked {report.checked:,} {unit[report.checked != 1]}{scope}: {report.totals()}.")


def _rows(report: "LintReport", in_index: bool) -> "Rows":
    from ..indexer.lint.report import Diagnostic
    from ..queries.writers import Rows

    columns = ["entry_id"] * in_index + list(Diagnostic._fields[:-1])
    return Rows(columns, [tuple(getattr(each, name) for name in columns) for each in report.findings])
