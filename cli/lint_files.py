"""The part of `kernelindex lint` that checks files. It imports neither typer, DuckDB nor Arrow, to start quickly."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..indexer.syntax.unfreezing import unfreeze_nodes
from .memory import uncollected
from .output import opened, say

if TYPE_CHECKING:
    from ..indexer.lint.report import LintReport


def lint_with_defaults(paths: list[Path]) -> int:
    """Do what `kernelindex lint PATH...` does when it has no option, and return the exit status."""
    report = lint_files(paths, {})
    with opened(None) as file:
        file.write(report.text())
    say_totals(report, in_index=False)
    return 1 if report.findings else 0


def lint_files(paths: list[Path], settings: dict[str, Any]) -> "LintReport":
    """Check the files at `paths`. `settings` has the arguments of `LintSettings`."""
    with uncollected():
        unfreeze_nodes()
        from ..indexer.lint.paths import lint_paths
        from ..indexer.lint.settings import LintSettings

        return lint_paths(paths, LintSettings(**settings))


def say_totals(report: "LintReport", in_index: bool) -> None:
    """Print how many files or entries were checked, and what was found."""
    unit = ("entry", "entries") if in_index else ("file", "files")
    say(f"Checked {report.checked:,} {unit[report.checked != 1]}: {report.totals()}.")
