"""Measures how well `validate --time` agrees with itself and with `triton.testing.do_bench`. This needs a GPU.

python benchmarks/timing.py INDEX.duckdb --where "source = 'compiled'" --rows 100

It times the rows twice in a copy of the index. Then it runs them in this process, which is not confined.
"""

import argparse
import json
import os
import shutil
import statistics
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from measuring import measure

from kernelindex.api import Index
from kernelindex.validator.backends.base import Backend, execute
from kernelindex.validator.backends.gpu import Gpu
from kernelindex.validator.job.isolation.variables import triton_cache
from kernelindex.validator.judge import start_backend
from kernelindex.validator.records import Settings

SHORTEST = 50  # microseconds; shorter rows are left out of the shares
TIMES = """
SELECT entry_id, entry_point, python_code, triton_code,
    list(triton_us ORDER BY judged_at) AS triton_us, list(eager_us ORDER BY judged_at) AS eager_us
FROM (FROM entries QUALIFY row_number() OVER (PARTITION BY code_hash ORDER BY entry_id) = 1)
JOIN texts USING (entry_id) JOIN results USING (code_hash)
WHERE run_id IN (SELECT run_id FROM runs ORDER BY ordered_at DESC, started_at DESC LIMIT 2) AND triton_us IS NOT NULL
GROUP BY ALL HAVING count(*) = 2 ORDER BY entry_id"""


def do_bench(backend: Backend, row: dict[str, Any], side: str, captured: bool = False) -> float | None:
    """The median microseconds of one `side` on the row's own inputs and weights, or None if that fails.

    With `captured`, the call is replayed as a CUDA graph, which leaves Python's time out.
    """
    import torch
    import triton.testing
    from torch.utils._pytree import tree_map_only

    from kernelindex.validator.checking.preparation import port, unfenced
    from kernelindex.validator.checking.side import build

    try:
        module = reference = execute(port(unfenced(row["python_code"])).code)
        name = row["entry_point"]
        if side == "triton":
            module = backend.load(port(unfenced(row["triton_code"])).code)
            name = f"{name}New" if hasattr(module, f"{name}New") else "ModelNew"
        with torch.device("cuda"):
            args = tree_map_only(torch.Tensor, torch.Tensor.cuda, list(reference.get_inputs()))
        call = partial(build(module, name, reference, 0).cuda(), *args)
        with torch.no_grad():
            if captured:
                call()
                with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
                    call()
            return 1000 * float(triton.testing.do_bench(graph.replay if captured else call, return_mode="median"))
    except Exception as error:
        print(f"{row['entry_id']}: do_bench failed with {error!r:.100}")
        return None


def compared(rows: list[dict[str, Any]], side: str, backend: Backend) -> list[dict[str, Any]]:
    """For `side` of each row that takes long enough, the times of the two runs and that of `do_bench`."""
    return [
        {"row": row, "side": side, "us": first, "again": second, "do_bench": do_bench(backend, row, side)}
        for row in rows
        for first, second in [row[f"{side}_us"]]
        if first > SHORTEST
    ]


def agreement(records: list[dict[str, Any]], other: str, tolerance: float) -> str:
    """How many of `records` are within `tolerance` of their time `other`."""
    if not (ratios := [each["us"] / each[other] for each in records if each[other]]):
        return "no rows"
    close, median = sum(abs(ratio - 1) <= tolerance for ratio in ratios), statistics.median(ratios)
    return f"{close} of {len(ratios)} ({close / len(ratios):.0%}) within {tolerance:.0%}, median ratio {median:.3f}"


def report(rows: list[dict[str, Any]], output: TextIO) -> None:
    """Print the shares that agree, and write each row's times to `output`."""
    os.environ["TRITON_CACHE_DIR"] = str(triton_cache())
    Gpu.preload()
    backend = start_backend(Settings("gpu", time=True))  # for the same precision, and the builds that are cached
    backend.stop_counting()  # which would slow the launches down
    records = []
    for side in ("triton", "eager"):
        own = compared(rows, side, backend)
        records += own
        print(f"{side}, above {SHORTEST} µs, against the second run: {agreement(own, 'again', 0.05)}")
        print(f"  against do_bench: {agreement(own, 'do_bench', 0.1)}", flush=True)
    others = [each for each in records if each["do_bench"] and abs(each["us"] / each["do_bench"] - 1) > 0.1]
    for each in others:  # last, since a failed capture can spoil the process
        each["captured"] = do_bench(backend, each["row"], each["side"], captured=True)
    print(f"the calls that differ, against do_bench on a CUDA graph: {agreement(others, 'captured', 0.1)}")
    for each in records:
        print(json.dumps(each | {"row": each["row"]["entry_id"]}), file=output)


def main() -> None:
    """Measure, with the options in `sys.argv`."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("index", type=Path)
    parser.add_argument("--where", default="true", help="a condition on entries")
    parser.add_argument("--rows", type=int, default=100, help="how many of those to draw")
    parser.add_argument("--output", type=Path, default=Path(os.devnull), help="for each row's times, as JSON Lines")
    args = parser.parse_args()
    chosen = f"entry_id IN (SELECT entry_id FROM entries WHERE {args.where} ORDER BY md5(entry_id) LIMIT {args.rows})"
    with tempfile.TemporaryDirectory() as folder, args.output.open("w", buffering=1) as output:
        db = shutil.copy(args.index, Path(folder) / "timing.duckdb")
        for _ in range(2):
            run = measure("validate", "--db", db, "--backend", "gpu", "--time", "--again", "--where", chosen)
            print(f"{run.printed}validate --time took {run.wall:.1f} s", flush=True)
        print(measure("runs", "diff", "--db", db).printed, flush=True)
        rows = Index(db).query(TIMES).dicts()
        print(f"{len(rows)} rows were timed in both runs", flush=True)
        os.chdir(folder)
        report(rows, output)


if __name__ == "__main__":
    main()
