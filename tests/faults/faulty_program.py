"""The real program under a fault, in a process that `faults_tools.run` starts.

A step is a change to a folder, the start of a process, or the opening, commit or closing of an index. It has a name
such as `rename subset`, which finds the same moment on any machine and in a resumed job. The second
transaction on an index has `write again` and `commit again`.
"""

import ctypes
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

CHANGES = {"os.mkdir": 0, "os.rename": 1, "os.link": 1, "os.remove": 0, "os.rmdir": 0}  # which argument is the path
STARTS = ("subprocess.Popen", "os.fork")
NO_NAMESPACE = 77  # an exit status
NEW_USERS_AND_MOUNTS = 0x10000000 | 0x20000


class Plan(NamedTuple):
    signal: int = 0  # SIGINT goes to the process group, as from a terminal, and others to the program alone
    step: str = "start"  # just before the first step of this name,
    delay: float = 0  # or this many seconds later
    after: str = "start"  # steps before this one do not count
    workers: bool = False  # the signal goes to the processes that the program has started instead
    limits: dict | None = None  # for `setrlimit`
    room: int | None = None  # the folder is a file system of its own, with this many bytes free
    setup: str = ""  # Python to run first


class Steps:
    def __init__(self, plan, log):
        self.plan, self.log, self.seen = plan, log, set()
        self.timer = threading.Timer(plan.delay, self.send)

    def note(self, name):
        print(json.dumps([time.monotonic(), name]), file=self.log, flush=True)

    def take(self, name):
        if name in ("write", "commit") and "close" in self.seen:
            name += " again"
        if self.log and name not in self.seen and self.plan.after in {name, *self.seen}:
            self.seen.add(name)
            self.note(name)
            if self.plan.signal and name == self.plan.step:
                self.timer.start() if self.plan.delay else self.send()

    def send(self):
        self.note("signal")
        if self.plan.workers:
            for children in Path("/proc/self/task").glob("*/children"):
                for pid in children.read_text().split():
                    os.kill(int(pid), self.plan.signal)
        else:
            (os.killpg if self.plan.signal == signal.SIGINT else os.kill)(os.getpid(), self.plan.signal)

    def audit(self, event, arguments):
        if event in STARTS:
            self.take("process")
        elif event in CHANGES and "__pycache__" not in (path := Path(str(arguments[CHANGES[event]]))).parts:
            self.take(f"{event[3:]} {re.sub(r'-.*', '', path.name)}")  # the rest differs from run to run

    def before(self, owner, function, name):
        real = getattr(owner, function)

        def call(*arguments, **options):
            self.take(name(**options))
            return real(*arguments, **options)

        setattr(owner, function, call)

    @contextmanager
    def watching(self):
        import duckdb

        self.before(duckdb, "connect", lambda read_only=None, **_: {True: "read", False: "write"}.get(read_only, "new"))
        self.before(duckdb.DuckDBPyConnection, "commit", lambda: "commit" if "write" in self.seen else "commit new")
        self.before(duckdb.DuckDBPyConnection, "__exit__", lambda: "close" if "commit" in self.seen else "leave")
        sys.addaudithook(self.audit)
        try:
            self.take("start")
            yield
        finally:
            self.timer.cancel()
            with suppress(RuntimeError):  # it was never started
                self.timer.join()
            self.log = None


@contextmanager
def small_disk(folder, room):
    """A tmpfs over `folder`, in a mount namespace of this process. What it holds in the end is copied back."""
    libc, user, group = ctypes.CDLL(None), os.getuid(), os.getgid()
    kept = shutil.move(folder, f"{folder}.kept")
    folder.mkdir()
    try:
        if libc.unshare(NEW_USERS_AND_MOUNTS):
            raise PermissionError
        for name, text in {"setgroups": "deny", "uid_map": f"0 {user} 1", "gid_map": f"0 {group} 1"}.items():
            Path("/proc/self", name).write_text(text)
        subprocess.run(["mount", "-t", "tmpfs", "tmpfs", folder], check=True)
    except (OSError, subprocess.CalledProcessError):
        sys.exit(NO_NAMESPACE)
    shutil.copytree(kept, folder, dirs_exist_ok=True)
    shutil.rmtree(kept)
    subprocess.run(["mount", "-o", f"remount,size={shutil.disk_usage(folder).used + room}", folder], check=True)
    try:
        yield
    finally:
        shutil.copytree(folder, kept)
        subprocess.run(["umount", "--lazy", folder], check=True)
        Path(kept).replace(folder)


def program(folder, arguments, plan, notes):
    """`notes` is a folder for its stderr, its steps and its temporary files."""
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(os.open(notes / "stderr", os.O_WRONLY | os.O_CREAT), 2)
    # A limit on file size would cut Python's cached bytecode short.
    os.environ.update(TMPDIR=str(notes / "tmp"), PYTHONDONTWRITEBYTECODE="1", OMP_NUM_THREADS="1")
    os.environ.pop("KERNELINDEX_DB", None)
    sys.argv, sys.dont_write_bytecode, tempfile.tempdir = ["kernelindex", *arguments], True, None
    signal.signal(signal.SIGINT, signal.default_int_handler)  # also where the tests run as a background job
    with nullcontext() if plan.room is None else small_disk(folder, plan.room), (notes / "steps").open("w") as log:
        from kernelindex.cli.main import main

        os.chdir(folder)
        for name, value in (plan.limits or {}).items():
            resource.setrlimit(name, (value, value))
        exec(plan.setup, {})
        try:
            with Steps(plan, log).watching():
                main()
        except KeyboardInterrupt:  # before or after `main`
            sys.exit(130)
