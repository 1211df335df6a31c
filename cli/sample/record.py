"""Records the sample's results again: `make sample`."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from ...api import Index
from ...runtime.errors import KernelIndexError
from ..output import emit, say
from ..progress import reporting
from ..validate import Backend
from . import CPU_RUN, DERIVED, FOLDER, GPU_RUN, OTHER_RUN
from .sources import COMPILED_SOURCE, PARENTS, RECOMPILED_SOURCE, RESIZED_SOURCE, add_written, save_derived

_MAX_MEMORY, _MAX_GFLOPS = 0.25, 5.0  # so that a CPU can vet the resized modules
_TIMEOUT = 900.0  # seconds; the interpreter is slow at sizes worth timing
_VERDICTS = """SELECT entry_id, status, cause, round(t.triton_us, 1) AS triton_us, round(t.speedup, 2) AS speedup
FROM verdicts LEFT JOIN entry_timings t USING (entry_id) ORDER BY entry_id"""


def record(
    backend: Annotated[Backend, typer.Option(help="Only gpu gives timings.")] = Backend.gpu,
    folder: Annotated[Path, typer.Option(exists=True, file_okay=False, help="Where the results go.")] = FOLDER,
) -> None:
    """Resize, recompile and validate the sample's rows, and replace the recorded results once all has succeeded.

    Any back end but gpu only records a second run of the solutions.
    """
    with tempfile.TemporaryDirectory() as scratch, reporting(Path(scratch, "sample.duckdb"), wait=0) as index:
        made = Path(scratch, "results")
        made.mkdir()
        add_written(index)
        if backend is Backend.gpu:
            _derive(index, made / DERIVED.name)
            _record_run(index, backend, f"source = '{COMPILED_SOURCE}'", made / GPU_RUN.name)
        others = OTHER_RUN if backend is Backend.gpu else CPU_RUN
        _record_run(index, backend, f"source <> '{COMPILED_SOURCE}'", made / others.name)
        emit(index.query(_VERDICTS))
        for file in sorted(made.iterdir()):
            say(f"Wrote {shutil.copy(file, folder)}")


def _derive(index: Index, file: Path) -> None:
    index.resize(RESIZED_SOURCE, where=PARENTS[RESIZED_SOURCE], max_memory=_MAX_MEMORY, max_gflops=_MAX_GFLOPS)
    index.recompile(RECOMPILED_SOURCE, where=PARENTS[RECOMPILED_SOURCE])
    if len(left_out := index.query("left_out")):
        emit(left_out)
        raise KernelIndexError("a module of the sample was left out")
    save_derived(index, file)


def _record_run(index: Index, backend: Backend, where: str, file: Path) -> None:
    report = index.validate(backend.value, where=where, time=backend is Backend.gpu, timeout=_TIMEOUT)
    index.runs.export(file, report.run_id or ())


if __name__ == "__main__":
    try:
        typer.run(record)
    except KernelIndexError as error:
        say(f"Error: {error}")
        sys.exit(2)
