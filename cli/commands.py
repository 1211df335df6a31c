"""The program's commands, and the reading of its arguments."""

from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ..runtime import __version__
from ..runtime.errors import KernelIndexError, first_line
from .analyze import analyze
from .coverage import coverage
from .dashboard import dashboard
from .demo import demo
from .diff import diff
from .export import export
from .guard import check_output
from .index import index
from .lint import lint
from .origins import origins
from .query import query
from .recompile import recompile
from .remove import remove
from .reproduce import reproduce
from .resize import resize
from .runs import runs
from .search import search
from .show import show
from .similar import similar
from .upgrade import upgrade
from .validate import validate


class GuardedCommand(TyperCommand):
    """A command whose `--output` is checked first."""

    def invoke(self, ctx: Any) -> Any:
        check_output(ctx.params)
        return super().invoke(ctx)


_UsageError: Any = typer.BadParameter.__base__  # typer does not export it
app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    index,
    query,
    search,
    similar,
    show,
    diff,
    lint,
    validate,
    resize,
    recompile,
    analyze,
    reproduce,
    origins,
    export,
    remove,
    coverage,
    dashboard,
    demo,
    upgrade,
):
    app.command(cls=GuardedCommand)(command)
app.add_typer(runs)


def _version(asked: bool) -> None:
    if asked:
        print(f"kernelindex {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Turn a corpus of PyTorch modules and Triton kernels into one DuckDB file, and ask it questions."""


def run() -> int:
    """Run the command in `sys.argv`, and return its exit status."""
    try:
        return app(standalone_mode=False) or 0
    except _UsageError as error:
        if type(error).__name__ == "NoArgsIsHelpError":
            error.show()
            return 2
        command = error.ctx.command_path if error.ctx else "kernelindex"
        raise KernelIndexError(f"{error.format_message()} (see `{command} --help`)") from error
    except typer.Abort as error:  # what typer makes of an EOFError
        raise KernelIndexError(first_line(error.__cause__ or error)) from error
