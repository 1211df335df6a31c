"""`kernelindex lint`"""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..runtime.errors import KernelIndexError
from .arguments import lint_format
from .filters import first_option, with_filters
from .lint_files import lint_files, write_report
from .options import DEFAULT_DB, DEFAULT_WAIT, Db, Format, Names, Output, Wait, Workers, listed
from .output import emit, opened
from .progress import reporting

if TYPE_CHECKING:
    from ..api.options import FilterOptions


class LintFormat(StrEnum):
    """The values of `lint --format`."""

    text = "text"
    sarif = "sarif"
    table = "table"
    csv = "csv"
    json = "json"
    jsonl = "jsonl"
    markdown = "markdown"
    parquet = "parquet"


@with_filters
def lint(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help="Files, folders, or - for stdin. Default: the index."),
    ] = None,
    select: Annotated[Names, typer.Option(metavar="RULE,...", help="Run only these rules, or all.")] = None,
    extend_select: Annotated[Names, typer.Option(metavar="RULE,...", help="Run these rules as well.")] = None,
    ignore: Annotated[Names, typer.Option(metavar="RULE,...", help="Do not run these rules.")] = None,
    severity: Annotated[
        str | None, typer.Option(metavar="LEVEL", help="The lowest to report: error, warning or note (the default).")
    ] = None,
    triton: Annotated[
        str | None, typer.Option(metavar="VERSION", help="The release to check against. Default: the newest known.")
    ] = None,
    exit_zero: Annotated[bool, typer.Option("--exit-zero", help="Exit with 0 even if there are findings.")] = False,
    rules: Annotated[bool, typer.Option("--rules", help="List the rules instead.")] = False,
    explain: Annotated[str | None, typer.Option(metavar="RULE", help="Describe a rule instead.")] = None,
    *,
    filters: "FilterOptions",
    workers: Workers = None,
    db: Db = DEFAULT_DB,
    wait: Wait = DEFAULT_WAIT,
    format: Annotated[
        LintFormat | None, typer.Option("--format", "-f", help="Default: by the extension of --output, else text.")
    ] = None,
    output: Output = None,
) -> None:
    """Find faults in Triton code without running it. Exit 1 if there are any.

    With no path it checks the index's entries that pass the filters, and fills the table `findings`.

    Example: kernelindex lint src/ --triton 3.6 --ignore deprecated-name
    """
    kind = LintFormat(lint_format(format, output))
    if rules or explain:
        _describe(explain, kind, output)
        return
    settings: dict[str, Any] = {"severity": severity, "triton": triton}
    settings |= {"select": listed(select), "extend_select": listed(extend_select), "ignore": listed(ignore)}
    if paths:
        if filters:
            raise KernelIndexError(f"{first_option(filters)} selects entries of an index, so it does not go with paths")
        report = lint_files(paths, settings)
    elif not db.exists():
        raise KernelIndexError(f"there is no index {db}: to check files, name them, as in `kernelindex lint .`")
    else:
        with reporting(db, wait) as index:
            report = index.lint(workers=workers, **settings, **filters)
    write_report(report, kind, output, in_index=not paths)
    if report.findings and not exit_zero:
        raise typer.Exit(1)


def _describe(rule: str | None, kind: LintFormat, output: Path | None) -> None:
    from ..indexer.lint.manual import explanation, summaries
    from ..indexer.lint.settings import rule_names

    if rule:
        with opened(output) as file:
            file.write("\n".join(map(explanation, sorted(rule_names([rule])))))
    elif kind is LintFormat.sarif:
        raise KernelIndexError("--format sarif is for findings, not for --rules")
    else:
        from ..queries import Result

        emit(Result.of(summaries()), Format.table if kind is LintFormat.text else Format(kind), output)
