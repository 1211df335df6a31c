"""`kernelindex demo`"""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..runtime.errors import KernelIndexError
from .dashboard import DEFAULT_HOST, DEFAULT_PORT, Host, Port, dashboard
from .index import finish
from .options import DEFAULT_DB, DEFAULT_WAIT, Db, Wait
from .output import emit, say
from .sample import CPU_RUN, GPU_RUN, OTHER_RUN, SAMPLE

__all__ = ["GPU_RUN", "SAMPLE", "demo"]

_REPORT = ("overview", "op_lowering", "fused_pairs", "kernel_kinds", "licenses", "verdict_counts")
_ROWS = 8


def demo(
    serve: Annotated[
        bool | None, typer.Option("--serve/--no-serve", help="End in the dashboard. Default: only on a terminal.")
    ] = None,
    port: Port = DEFAULT_PORT,
    host: Host = DEFAULT_HOST,
    db: Db = DEFAULT_DB,
    wait: Wait = DEFAULT_WAIT,
) -> None:
    """Index the bundled sample, import its recorded verdicts, print a report and serve the dashboard.

    Example: kernelindex demo --db demo.duckdb --no-serve
    """
    from .. import queries
    from ..api import Index
    from ..validator.runs import Run, read_runs
    from .sample.repositories import find_origins
    from .sample.sources import SOLUTION_SOURCES, add_all

    index = Index(db, wait=wait)
    finish(added := add_all(index), db)
    index.runs.import_([CPU_RUN, GPU_RUN, OTHER_RUN])
    try:
        find_origins(index)
    except KernelIndexError as error:
        say(f"The sample's origins were not looked up: {error}")
    index.analyze()
    linted = index.lint(sources=[totals.source for totals in added.sources])
    for name in _REPORT:
        print(f"\n{queries.find(name).title}   (kernelindex query {name})")
        emit(index.query(name).head(_ROWS))
    print(f"\nLint found {linted.totals()}.")
    [run] = (each for each in read_runs(GPU_RUN) if isinstance(each, Run))
    print(f"\nNothing was executed here. The verdicts and timings were recorded earlier:\n  {run.label}")
    print("\nNext:")
    if not shutil.which("kernelindex") and (activate := Path(sys.prefix, "bin", "activate")).is_file():
        print(f"  . {shlex.quote(str(activate))}")  # `make demo` runs it from an environment that is not active
    print("  kernelindex query                      lists the questions")
    print("  kernelindex show ShiftDeclaredFirst    prints a repair")
    print(f"  kernelindex diff {' '.join(SOLUTION_SOURCES)}")
    if sys.stdout.isatty() if serve is None else serve:
        sys.stdout.flush()
        dashboard(port, host, db, wait)
