"""The `kernelindex` program. Exit status: 0 done, 1 a check found something, 2 it could not run, 130 Ctrl-C."""

import atexit
import gc
import logging
import os
import sys

from ..runtime.errors import KernelIndexError, first_line
from ..runtime.interrupts import interruptible
from .arguments import lint_arguments
from .lint_files import run_lint
from .memory import keep_modules, on_roomy_stack
from .output import say
from .terminal import escaping_standard_streams


@on_roomy_stack
def _run() -> int:
    """Run the command. The usual forms of `lint PATH...` bypass typer, which is slow to import."""
    if sys.argv[1:2] == ["lint"] and (arguments := lint_arguments(sys.argv[2:])):
        atexit.register(keep_modules)
        return run_lint(arguments)
    from .commands import run

    return run()


@escaping_standard_streams()
def main() -> None:
    """Run the command in `sys.argv`, and exit with its status."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start an unused, busy thread for each core
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own clears far more memory than it uses
    gc.set_threshold(50_000)  # with the default of 700, importing the libraries sets off hundreds of collections
    atexit.register(gc.freeze)  # so that no last collection searches all that is about to go anyway
    logging.getLogger("kernelindex").addHandler(logging.StreamHandler())
    try:
        with interruptible():
            sys.exit(_run())
    except (KernelIndexError, OSError) as error:
        say(f"Error: {error if isinstance(error, KernelIndexError) else first_line(error)}")
        sys.exit(2)
