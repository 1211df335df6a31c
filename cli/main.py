"""The `kernelindex` program. Exit status: 0 done, 1 a check found something, 2 it could not run, 130 Ctrl-C."""

import logging
import os
import sys
from pathlib import Path

from ..runtime.errors import KernelIndexError, first_line
from ..runtime.interrupts import interruptible
from .lint_files import lint_with_defaults
from .output import say
from .terminal import escaping_standard_streams


def _run() -> int:
    """Run the command. A plain `lint PATH...` runs on every save, so it bypasses typer, which is slow to import."""
    match sys.argv[1:]:
        case ["lint", *paths] if paths and not any(path.startswith("-") for path in paths):
            return lint_with_defaults([Path(path) for path in paths])
    from .commands import run

    return run()


@escaping_standard_streams()
def main() -> None:
    """Run the command in `sys.argv`, and exit with its status."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start an unused, busy thread for each core
    logging.getLogger("kernelindex").addHandler(logging.StreamHandler())
    try:
        with interruptible():
            sys.exit(_run())
    except (KernelIndexError, OSError) as error:
        say(f"Error: {error if isinstance(error, KernelIndexError) else first_line(error)}")
        sys.exit(2)
