"""`kernelindex export`"""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..runtime.errors import KernelIndexError, first_line
from .filters import with_filters
from .options import DEFAULT_DB, DEFAULT_WAIT, Db, FormatOption, Names, Output, Wait
from .output import counted, emit, say
from .progress import reporting

if TYPE_CHECKING:
    from ..analysis.export import ExportReport, Tools
    from ..api.options import FilterOptions

Count = int | None


class Layout(StrEnum):
    """The values of `--layout`."""

    parquet = "parquet"
    jsonl = "jsonl"
    chat = "chat"
    tasks = "tasks"
    files = "files"
    kernelbench = "kernelbench"


@with_filters
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder, or an earlier export.")],
    *,
    filters: "FilterOptions",
    keep_broken: Annotated[bool, typer.Option("--keep-broken", help="Keep rows that were not read whole.")] = False,
    max_tokens: Annotated[
        Count, typer.Option(min=1, metavar="N", help="Keep rows of at most N tokens, as exported.")
    ] = None,
    tokenizer: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="Counts the tokens: a model on the Hub, or a tokenizer.json."),
    ] = None,
    max_per_op_set: Annotated[
        Count, typer.Option(min=1, metavar="N", help="Keep at most N of the rows that run the same ops.")
    ] = None,
    sample: Annotated[Count, typer.Option(min=1, metavar="N", help="Draw N rows, after every other step.")] = None,
    order_by: Annotated[
        str | None, typer.Option(metavar="SQL", help="Order each split, as in 'difficulty DESC'.")
    ] = None,
    layout: Annotated[Layout, typer.Option(help="The form of the data.")] = Layout.parquet,
    template: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The prompt of chat and tasks, with $fenced_code in it.")
    ] = None,
    as_published: Annotated[bool, typer.Option("--as-published", help="Neither port nor repair the code.")] = False,
    clean: Annotated[bool, typer.Option("--clean", help="Remove dead code, and call only public functions.")] = False,
    split: Annotated[Names, typer.Option(metavar="NAME=SHARE,...", help="Such as train=90,test=10.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed of --split, --sample and --max-per-op-set.")] = 0,
    manifest: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Make an earlier export again. Exit 1 if it differs.")
    ] = None,
    db: Db = DEFAULT_DB,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: Output = None,
) -> None:
    """Write a filtered, repaired and attributed subset, and print how many rows each filter dropped.

    Example: kernelindex export subset --verified --license permissive --distinct near --split train=90,test=10
    """
    from ..analysis.export import parse_splits
    from ..queries import Result

    filters["keep_broken"] = keep_broken
    splits = dict(parse_splits(split or ()))
    with reporting(db, wait) as index:
        report = index.export(
            folder,
            layout=layout.value,
            as_published=as_published,
            clean=clean,
            splits=splits,
            seed=seed,
            template=_read_template(template) if template else None,
            max_tokens=max_tokens,
            tokenizer=tokenizer,
            max_per_op_set=max_per_op_set,
            sample=sample,
            order_by=order_by,
            manifest=manifest,
            **filters,
        )
    emit(Result.of(report.funnel), format, output)
    _finish(report, folder, manifest)


def tools() -> "Tools":
    """Return the `Tools` that `analysis.export.export` takes. Programs for release 0.1.0 import this."""
    from ..api import scripts

    return scripts.tools()


def _read_template(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise KernelIndexError(f"--template takes a file of UTF-8 text: {first_line(error)}") from error


def _finish(report: "ExportReport", folder: Path, manifest: Path | None) -> None:
    splits = ", ".join(f"{name} {count:,}" for name, count in report.splits.items())
    rows = counted(sum(report.splits.values()), "row")
    say(f"Wrote {rows} to {folder} ({splits}), {report.repaired:,} of them repaired.")
    if report.cleaned:
        say(f"Cleaned {counted(report.cleaned, 'row')}. The verdicts are for the code before that.")
    for entry_id, reason in report.unclean:
        say(f"Not fully cleaned: {entry_id}: {reason}.")
    if report.warning:
        say(report.warning)
    for warning in report.license_warnings:
        say(warning)
    for difference in report.differences:
        say(f"Not reproduced: {difference}.")
    if report.differences:
        raise typer.Exit(1)
    if report.updated:
        say(f"The data files have the bytes that {manifest} records.")
        say(f"An earlier release wrote it, so the attribution was brought up to date: {', '.join(report.updated)}.")
    elif manifest:
        say(f"Every file has the bytes that {manifest} records.")
