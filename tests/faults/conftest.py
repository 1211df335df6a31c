"""Each writing command, with the state before it and the state after an undisturbed run."""

import lzma
import shutil
from functools import cache
from typing import NamedTuple

import pytest
from faults_tools import DB, VALIDATE, VERDICTS, facts, files, names, run, run_here, unpack
from indexing_tools import FORMAT_1, ask, released_index, row, save
from recompiling_tools import to_recompile

from kernelindex.indexer.merge import FACT_TABLES
from kernelindex.store import writing

INDEX = ("index", "rows.jsonl", "--workers=1")
COMMANDS = {
    "first index": INDEX,
    "index": (*INDEX, "--name=sample"),  # it replaces the sample's rows
    "remove": ("remove", "sample"),
    "analyze": ("analyze",),
    "upgrade": ("upgrade", "--workers=1"),
    "upgrade of format 2": ("upgrade", "--workers=1"),
    "validate": VALIDATE,
    "resize": ("resize", "--name=odd", "--sizes=odd", "--limit=3", "--workers=1"),
    "recompile": ("recompile", "--name=new", "--source=rows.jsonl", "--workers=1"),
    "export": ("export", "subset", "--as-published", "--layout=jsonl", "--output=funnel.csv"),
    "clean export": ("export", "subset", "--clean", "--layout=chat", "--sample=3", "--output=funnel.csv"),
    "lint": ("lint", "--where=uuid < 5", "--ignore=removed-grid-import", "--workers=1"),
    "lint of files": ("lint", "kernel.py", "--exit-zero", "--output=out/texts.parquet"),
    "query": ("query", "FROM texts", "--output=out/texts.parquet"),
    "search": ("search", "$A + $B", "--output=out/texts.parquet"),
    "similar": ("similar", "sample:0", "--output=out/texts.parquet"),
    "diff": ("diff", "sample", "rows.jsonl", "--no-lint", "--workers=1", "--output=out/texts.parquet"),
}
REPORTS = ("query", "search", "similar", "diff", "lint of files")  # they change no index, and write one file


class Scenario(NamedTuple):
    arguments: tuple
    start: object  # the folder
    before: object
    after: object
    names: list  # in the folder afterwards
    steps: dict

    def copy(self, folder):
        return shutil.copytree(self.start, folder)

    def state(self, folder):
        return state(self.arguments, folder)

    def is_whole(self, found):
        """The old result or the new one. `validate` also keeps the verdicts so far."""
        if self.arguments[0] == "validate":
            return found[0] == self.before[0] and sorted(set(found[1]) & set(self.after[1])) == found[1]
        if self.arguments[0] == "upgrade":  # it migrates, reads again and analyses in a transaction each
            states = zip(*map(parsed_and_analysed, (found, self.before, self.after)), strict=True)
            return all(part in (old, new) for part, old, new in states)
        if self.arguments[0] != "export":  # a kill may leave an output's scratch folder beside it
            found = {name: content for name, content in found.items() if ".partial/" not in name}
        return found in (self.before, self.after)

    def check_finished(self, folder):
        assert self.state(folder) == self.after
        # A run that finds nothing to write leaves DuckDB's log, and an empty work folder.
        assert [name for name in names(folder) if name not in (f"{DB}.wal", f"{DB}.work")] == self.names
        assert not files(folder / f"{DB}.work")

    def check_next_run(self, folder):
        if self.arguments[0] != "remove" or self.state(folder) != self.after:  # else its source is unknown by now
            run_here(folder, self.arguments)
        self.check_finished(folder)


def parsed_and_analysed(digests):
    parsed = {name: digests.get(name) for name in ("entries", "texts", *FACT_TABLES)}
    return parsed, {name: digest for name, digest in digests.items() if name not in (*parsed, "sources")}


def state(arguments, folder):
    if arguments[0] == "export":
        return files(folder / "subset")
    if arguments in [COMMANDS[name] for name in REPORTS]:
        return files(folder / "out")
    if arguments[0] == "validate":
        others = {table: digest for table, digest in facts(folder / DB).items() if table in ("entries", "texts")}
        return others, ask(folder / DB, VERDICTS)
    return facts(folder / DB)


def prepare(name, folder):
    save(folder / "rows.jsonl", [row(n, f"torch.relu(x) * {n}") for n in range(110)])  # two batches
    if name == "upgrade":
        released_index(folder)
    elif name == "upgrade of format 2":
        (folder / DB).write_bytes(lzma.decompress((FORMAT_1.with_name("format_2") / "index.duckdb.xz").read_bytes()))
    elif name != "first index":
        unpack(folder)
    if name == "analyze":
        with writing(folder / DB) as con:
            con.execute("DELETE FROM duplicates; DELETE FROM patterns")
    if name in ("validate", "resize", "recompile"):
        pytest.importorskip("triton")
    if name == "recompile":
        save(folder / "rows.jsonl", to_recompile()[0])
    if name in ("diff", "recompile"):
        run_here(folder, INDEX)
    if name == "lint of files":
        (folder / "kernel.py").write_text(to_recompile()[1][0][1])
    if name.endswith("export"):
        run_here(folder, ("export", "subset", "--as-published", "--pure-triton"))
    if name in REPORTS:
        save(folder / "out" / "texts.parquet", ["earlier"])


@pytest.fixture(scope="session")
def scenario(tmp_path_factory):
    @cache
    def make(name):
        root, arguments = tmp_path_factory.mktemp("scenario"), COMMANDS[name]
        prepare(name, start := root / "start")
        done = run(end := shutil.copytree(start, root / "end"), arguments)
        assert done.returncode == 0, done.stderr
        before, after = state(arguments, start), state(arguments, end)
        assert before != after and not [name for name in names(end) if name.startswith(".") or ".duckdb." in name]
        return Scenario(arguments, start, before, after, names(end), done.steps)

    return make
