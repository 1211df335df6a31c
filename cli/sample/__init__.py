"""The bundled sample: its sources, and the results that were recorded for them."""

from pathlib import Path

FOLDER = Path(__file__).parent
SAMPLE = FOLDER / "sample.parquet"  # modules with Inductor's code
SOLUTIONS = (FOLDER / "solutions-v1.toml", FOLDER / "solutions-v2.toml")  # modules with hand-written kernels
COPIES = FOLDER / "copies.toml"  # some of those, in another repository

# `make sample` writes these.
DERIVED = FOLDER / "derived.json"  # what `resize` and `recompile` made of some modules of `SAMPLE`
GPU_RUN = FOLDER / "gpu_run.jsonl"  # the verdicts of `SAMPLE`
OTHER_RUN = FOLDER / "other_run.jsonl"  # the verdicts of the other sources
CPU_RUN = FOLDER / "cpu_run.jsonl"  # a run of the solutions without a GPU, to compare with that
