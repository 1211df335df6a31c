"""Follows the guide "Rebuild at real sizes" on a sample of a corpus: `python benchmarks/real_sizes.py CORPUS`.

It prints each command's rows and speed, with its start-up and its merge, the share of the resized modules that became
rows which pass as published, and what the installed Inductor and the new sizes changed. Unlike the guide, it compiles
all resized modules and not only the vetted ones. The Triton cache starts empty. This needs a GPU, and executes the
corpus's code.
"""

import argparse
import os
import tempfile
from pathlib import Path

from measuring import measure

_PASSING = """SELECT count(*) AS resized, count(child.entry_id) AS compiled,
    count(*) FILTER (status = 'pass' AND imports_as_published) AS pass_as_published,
    round(100 * pass_as_published / resized, 1) AS percent
FROM entries parent LEFT JOIN lineage child ON parent_id = parent.entry_id AND child.entry_id LIKE 'compiled:%'
LEFT JOIN verdicts ON verdicts.entry_id = child.entry_id WHERE source = 'real'"""
_REASONS = """SELECT source, status, cause, count(*) AS modules, min(entry_id) AS example,
    arg_min(detail, entry_id)[:100] AS detail
FROM (SELECT source, parent_id AS entry_id, status, cause, detail FROM left_out
    UNION ALL SELECT source, entry_id, status, cause, detail FROM entries JOIN verdicts USING (entry_id)
    WHERE status NOT IN ('pass', 'runs'))
GROUP BY ALL ORDER BY source, modules DESC, cause"""
_BY_FITNESS = """SELECT fit, count(*) AS resized, count(*) FILTER (status = 'pass') AS pass
FROM tasks LEFT JOIN lineage child ON parent_id = tasks.entry_id AND child.entry_id LIKE 'compiled:%'
LEFT JOIN verdicts ON verdicts.entry_id = child.entry_id GROUP BY ALL ORDER BY ALL"""
_SAMPLE = "entry_id IN (SELECT {} FROM lineage WHERE entry_id LIKE 'real:%' ORDER BY md5(parent_id) LIMIT {})"


class Steps:
    """Runs commands on the index in `folder`, where it also saves what each one printed."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._db = folder, f"--db={folder / 'kernelindex.duckdb'}"

    def run(self, step: str, source: str, *arguments: object) -> None:
        """Run a command unless `step` is done, and print its speed over the rows of `source`."""
        log = self.folder / f"{step}.log"
        if not (resumed := log.exists()) or not log.read_text():
            log.touch()
            done = measure(*arguments, self._db)
            count = f"SELECT count(*) FROM entries WHERE source = '{source}'"
            rows = int(measure("query", count, self._db, "--format=csv").printed.split()[-1])
            speed = "resumed, so not timed" if resumed else f"{done.wall:.1f} s, {rows / done.wall:.2f} rows a second"
            log.write_text(f"$ {' '.join(map(str, arguments))}\n{done.printed}{rows:,} rows in {source}, {speed}\n")
        print(log.read_text(), flush=True)

    def show(self, *queries: str) -> None:
        """Print the rows of each of `queries`."""
        for query in queries:
            print(measure("query", query, self._db, "--format=markdown").printed, flush=True)


def prepare(steps: Steps, corpus: str, rows: int) -> None:
    """Resize and vet `rows` modules of `corpus`."""
    steps.run("index", "kb", "index", corpus, "--name=kb")
    steps.run("resize", "real", "resize", "--name=real", "--source=kb", "--distinct=exact", f"--sample={rows}")
    steps.run("vet", "real", "validate", "--where=source = 'real'")


def rebuild(steps: Steps) -> None:
    """Recompile the resized modules, and verify and time the new rows."""
    os.environ["TRITON_CACHE_DIR"] = str(steps.folder / "triton")
    steps.run("recompile", "compiled", "recompile", "--name=compiled", "--source=real")
    steps.run("validate", "compiled", "validate", "--where=source = 'compiled'", "--time")
    steps.show(_PASSING, _BY_FITNESS, _REASONS, "SELECT source, torch, triton, gpu FROM derivations")


def compare(steps: Steps, rows: int) -> None:
    """Compile `rows` of the modules at both sizes, with what a backward pass needs, as KernelBook's rows were."""
    for name, column in (("small", "parent_id"), ("large", "entry_id")):
        steps.run(name, name, "recompile", f"--name={name}", f"--where={_SAMPLE.format(column, rows)}", "--gradients")
    steps.show("then_and_now", "changed_calls")


def publish(steps: Steps) -> None:
    """Export the verified rows and the vetted modules."""
    for name, source, *options in (
        ("real-kernels", "compiled", "--verified", "--split=train=90,test=10"),
        ("real-tasks", "real", "--vetted", "--layout=kernelbench"),
    ):
        steps.run(name, source, "export", steps.folder / name, f"--source={source}", *options)


def main() -> None:
    """Measure, with the options in `sys.argv`."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--rows", type=int, default=600, help="the size of the sample")
    parser.add_argument("--compared", type=int, default=150, help="how many of those to compile at both sizes, or 0")
    parser.add_argument("--keep", type=Path, help="a folder for the index and exports, from which a later run resumes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        steps = Steps((options.keep or Path(scratch)).absolute())
        steps.folder.mkdir(parents=True, exist_ok=True)
        prepare(steps, options.corpus, options.rows)
        rebuild(steps)
        if options.compared:
            compare(steps, options.compared)
        publish(steps)


if __name__ == "__main__":
    main()
