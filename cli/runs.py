"""`kernelindex runs`, and its `diff`, `export` and `import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from ..runtime.errors import KernelIndexError, printable
from .guard import check_output
from .options import DEFAULT_DB, DEFAULT_WAIT, Db, Format, FormatOption, Output, Wait
from .output import chosen, counted, emit, say

if TYPE_CHECKING:
    from ..api import Runs
    from ..validator.runs import Diff

runs = typer.Typer(name="runs", rich_markup_mode=None)
_RUN = "A run's id, the start of one, `latest` or `previous`."
_TOO_WIDE = {  # for a terminal; the other formats have them
    "list": ["started_at", "cuda", "driver", "python", "settings", "selection"],
    "diff": ["cause_before", "code_hash"],
}


class _Options(NamedTuple):
    """The options that may stand before or after a subcommand."""

    db: Path
    wait: float
    format: Format | None
    output: Path | None

    def over(self, context: typer.Context, default: Format | None = None) -> "_Options":
        """Return these options, with the values from before the subcommand for those not given after it.

        `default` is the format of a subcommand that does not choose one by the extension of its output.
        """
        sources = {name: context.get_parameter_source(name) for name in self._fields}
        given = [name for name, source in sources.items() if source and source.name == "COMMANDLINE"]
        before: _Options = context.obj
        options = before._replace(**{name: getattr(self, name) for name in given})
        check_output(context.params | options._asdict() | {"format": options.format or default})
        return options

    @property
    def runs(self) -> "Runs":
        from ..api import Index

        return Index(self.db, wait=self.wait).runs

    @property
    def is_table(self) -> bool:
        return chosen(self.format, self.output) is Format.table


@runs.callback(invoke_without_command=True)
def list_runs(
    context: typer.Context,
    db: Db = DEFAULT_DB,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: Output = None,
) -> None:
    """List the validation runs with their counts, or compare, export and import them.

    Example: kernelindex runs --format json
    """
    context.obj = options = _Options(db, wait, format, output)
    if context.invoked_subcommand is None:
        from .. import queries

        check_output(options._asdict())
        table = options.runs.history().table
        emit(queries.Result(table.drop_columns(_TOO_WIDE["list"]) if options.is_table else table), format, output)


@runs.command()
def diff(
    context: typer.Context,
    before: Annotated[str, typer.Argument(metavar="A", help=_RUN)] = "previous",
    after: Annotated[str, typer.Argument(metavar="B", help=_RUN)] = "latest",
    fail: Annotated[bool, typer.Option("--fail-on-regression", help="Exit with 1 if a verdict got worse.")] = False,
    fail_slow: Annotated[
        bool, typer.Option("--fail-on-slowdown", help="Exit with 1 if a row got slower, beyond the noise.")
    ] = False,
    db: Db = DEFAULT_DB,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: Output = None,
) -> None:
    """Print the verdicts, times, versions and settings that changed from run A to run B.

    Example: kernelindex runs diff previous latest --fail-on-regression
    """
    import pyarrow as pa

    from ..queries import Result
    from ..validator.runs import Change

    options = _Options(db, wait, format, output).over(context)
    found = options.runs.diff(before, after)
    for line in _summary(found):
        print(printable(line)) if options.is_table and not options.output else say(line)
    table = pa.table({name: [getattr(change, name) for change in found.changes] for name in Change._fields})
    if found.changes or options.output or not options.is_table:
        hidden = _TOO_WIDE["diff"] + ([] if found.timed else ["before_us", "after_us"])
        shown = table.drop_columns(hidden) if options.is_table else table
        emit(Result(shown), options.format, options.output)
    if (fail and found.count("regression")) or (fail_slow and found.count("slowdown")):
        raise typer.Exit(1)
    if fail and not found.compared:
        raise KernelIndexError("these runs judged no code in common, so a regression could not show")
    if fail_slow and not found.timed:
        raise KernelIndexError(f"a slowdown could not show: {found.why_untimed}")


@runs.command()
def export(
    context: typer.Context,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="RUN|FILE", help="The runs (default: all), then the file to write.")
    ] = None,
    db: Db = DEFAULT_DB,
    wait: Wait = DEFAULT_WAIT,
    format: Annotated[Format | None, typer.Option("--format", "-f", hidden=True)] = None,
    output: Output = None,
) -> None:
    """Write runs to one JSON Lines file, gzipped if its name ends in .gz.

    Example: kernelindex runs export latest gpu.jsonl.gz
    """
    options, names = _Options(db, wait, format, output).over(context, Format.jsonl), list(words or [])
    if options.format not in (None, Format.jsonl):
        raise KernelIndexError("runs are exported as JSON Lines only; `query` writes their tables in other formats")
    if options.output is None and (not names or names[-1] in ("latest", "previous") or options.runs.find(names[-1])):
        raise KernelIndexError("name the file to write: kernelindex runs export [RUN] FILE")
    path = options.output or Path(names.pop())
    done = options.runs.export(path, names)
    say(f"Wrote {counted(done.runs, 'run')} with {counted(done.verdicts, 'verdict')} to {path}")


@runs.command("import")
def import_(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Files from `runs export`.")],
    db: Db = DEFAULT_DB,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: Output = None,
) -> None:
    """Add exported runs to this index. A verdict applies to every entry with the code that was judged.

    Example: kernelindex runs import gpu.jsonl.gz
    """
    from ..queries import Result

    options = _Options(db, wait, format, output).over(context)
    done = options.runs.import_(files)
    emit(Result.of(done), options.format, options.output)
    verdicts, matching = sum(run.verdicts for run in done), sum(run.matching for run in done)
    rest = "; the others apply once their code is indexed" if matching < verdicts else ""
    say(f"{matching:,} of {counted(verdicts, 'verdict')} match entries in {options.db}{rest}")


def _summary(found: "Diff") -> list[str]:
    lines = [f"From {found.before.run_id} to {found.after.run_id}"]
    lines += [f"  {name}: {old} -> {new}" for name, (old, new) in found.conditions().items()]
    lines += [f"  {run.run_id} is unfinished" for run in (found.before, found.after) if not run.finished_at]
    alone = f"{found.only_before:,} only before, {found.only_after:,} only after"
    lines.append(f"{counted(found.compared, 'verdict')} compared; {alone}")
    counts = [counted(found.count("regression"), "regression"), counted(found.count("improvement"), "improvement")]
    lines.append(", ".join([*counts, counted(found.count("other"), "other change")]))
    if found.timed:
        changed = f"{counted(found.count('slowdown'), 'slowdown')}, {counted(found.count('speedup'), 'speed-up')}"
        lines.append(f"{counted(found.timed, 'timing')} compared: {changed}")
    elif found.before.settings.time or found.after.settings.time:
        lines.append(f"No timings compared: {found.why_untimed}")
    return lines
