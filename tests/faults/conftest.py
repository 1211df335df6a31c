"""Each writing command, with the state before it and the state after an undisturbed run."""

import json
import shutil
import time
from functools import cache
from typing import NamedTuple

import pytest
from faults_tools import DB, MODULE, facts, files, names, run, run_here, save_rows, unpack

INDEX = ("index", "rows.jsonl", "--workers", "1")
COMMANDS = {
    "first index": INDEX,
    "index": (*INDEX, "--name", "sample"),  # it replaces the sample's rows
    "analyze": ("analyze", "--workers", "2"),
    "export": ("export", "subset", "--as-published", "--layout", "jsonl", "--output", "funnel.csv"),
}


class Scenario(NamedTuple):
    arguments: tuple
    start: object  # the folder
    before: dict
    after: dict
    names: list  # in the folder afterwards
    steps: list  # each with its time, kind and name
    ended: float

    def copy(self, folder):
        return shutil.copytree(self.start, folder)

    def state(self, folder):
        return state(self.arguments, folder)

    def check_next_run(self, folder):
        run_here(folder, self.arguments)
        assert self.state(folder) == self.after
        assert names(folder) == self.names


def state(arguments, folder):
    return files(folder / "subset") if arguments[0] == "export" else facts(folder / DB)


def prepare(name, folder):
    rows = 310 if name == "analyze" else 110  # enough for two processes, or for two batches
    save_rows(folder / "rows.jsonl", [MODULE.format(f"torch.relu(x) * {n}") for n in range(rows)])
    if name != "first index":
        unpack(folder)
    if name == "analyze":
        run_here(folder, INDEX)
    if name == "export":
        run_here(folder, ("export", "subset", "--as-published", "--pure-triton"))


@pytest.fixture(scope="session")
def scenario(tmp_path_factory):
    @cache
    def make(name):
        root, arguments = tmp_path_factory.mktemp("scenario"), COMMANDS[name]
        (start := root / "start").mkdir()
        prepare(name, start)
        end = shutil.copytree(start, root / "end")
        done, ended = run(end, arguments, log=str(root / "log")), time.monotonic()
        assert done.returncode == 0, done.stderr
        before, after = state(arguments, start), state(arguments, end)
        assert before != after and not [name for name in names(end) if name.startswith(".") or ".duckdb." in name]
        steps = [json.loads(line) for line in (root / "log").read_text().splitlines()]
        return Scenario(arguments, start, before, after, names(end), steps, ended)

    return make
