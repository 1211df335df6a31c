"""The `kernelindex` program. Exit status: 0 done, 1 a check found something, 2 it could not run, 130 Ctrl-C."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from ..indexer import __version__
from ..indexer.errors import KernelIndexError, first_line
from .analyze import analyze
from .coverage import coverage
from .dashboard import dashboard
from .demo import demo
from .export import export
from .index import index
from .origins import origins
from .output import say
from .query import query
from .reproduce import reproduce
from .runs import runs
from .show import show
from .validate import validate

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (index, query, show, validate, analyze, reproduce, origins, export, coverage, dashboard, demo):
    app.command()(command)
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


@contextmanager
def _interruptible() -> Iterator[None]:
    """End with 130 after Ctrl-C, whichever error a library has made of it: DuckDB and imports raise their own."""
    pressed = False

    def interrupt(*_: object) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    try:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
            signal.signal(signal.SIGINT, interrupt)
        yield
    except BaseException:
        if pressed:
            sys.exit(130)
        raise
    finally:
        if signal.getsignal(signal.SIGINT) is interrupt:
            signal.signal(signal.SIGINT, signal.default_int_handler)


def main() -> None:
    logging.getLogger("kernelindex").addHandler(logging.StreamHandler())
    try:
        with _interruptible():
            app()
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (KernelIndexError, OSError) as error:
        say(f"Error: {error if isinstance(error, KernelIndexError) else first_line(error)}")
        sys.exit(2)
