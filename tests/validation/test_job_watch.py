"""The parent's side of the job, against scripted workers: the cases that need a GPU or a rare row to arise."""

import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from unittest.mock import Mock

import pytest

from kernelindex.runtime.errors import KernelIndexError
from kernelindex.validator.job.batch import judge_all
from kernelindex.validator.job.client import ForkServer, ServerInfo
from kernelindex.validator.job.messages import Channel
from kernelindex.validator.job.pool import Pool
from kernelindex.validator.records import (
    CheckResult,
    CompiledKernel,
    Environment,
    Settings,
    Task,
    Timing,
    TrialResult,
    Verdict,
)

TASK = Task("hash", "Model", "python", "def call(args):")
SOLUTION = TASK._replace(triton_code="solution")
GB = 10**9


class Scripted:
    """A fork server whose judge processes are threads that answer each row with `script(row, task)`."""

    def __init__(self, script, patches=None):
        self.script, self.patches, self.forks, self.ended = script, patches, [], 0

    def fork(self, role, device):
        self.forks.append((role, device))
        ours, theirs = socket.socketpair()
        threading.Thread(target=self.serve, args=(Channel(theirs), role, device), daemon=True).start()
        return os.getpid(), Channel(ours)

    def serve(self, channel, role, device):
        environment = Environment("3", "2", "3", None, None, f"card {device}", self.patches)
        with channel.socket, suppress(EOFError, OSError):
            channel.send({"environment": environment, "protections": [], "memory": 100 * GB})
            while role == "judge":
                threading.Thread(target=self.answer, args=(Channel(channel.receive_socket()),), daemon=True).start()

    def answer(self, row):
        with row.socket, suppress(EOFError, OSError):
            if verdict := self.script(row, Task(*row.receive()["task"])):
                row.send({"verdict": vars(verdict)})

    def end(self, pid):
        self.ended += 1
        return -9

    def pool(self, size=1, devices=("0",), timeout=30, memory_limit=None):
        return Pool(self, ServerInfo("gpu", list(devices), True), Settings(timeout=timeout), size, memory_limit)

    def judges(self):
        return sorted(device for role, device in self.forks if role == "judge")


def statuses(pool, tasks, size):
    return {result.code_hash: result.verdict.status for result in judge_all(pool.judge, [iter(tasks)] * size)}


def test_a_verdict_arrives_whole():
    trial = TrialResult("published", 0, 1, "own", "signed", False, True, float("inf"), None, False)
    kernel = CompiledKernel("k", 4, None, 0, 0, 10, 100)
    verdict = Verdict(
        "wrapper_fault", "c", "a\nb é", "x" * 10**6, False, ("grid",), (trial,), (kernel,), Timing(1, 2, True)
    )
    verdict = replace(verdict, feedback="f", checks=(CheckResult("values", "failed", "d"),), torch_ops=("mm",))
    assert Scripted(lambda *_: verdict).pool().judge(TASK).verdict == verdict


@pytest.mark.parametrize(
    "noise", [pickle.dumps(Verdict("pass")), b"[]", b'{"stage": "x"}', b'{"verdict": {"status": "great"}}']
)
def test_noise_is_a_failure_of_the_row(noise):
    server = Scripted(lambda row, _: row.socket.sendall(noise + b"\n"))
    verdict = server.pool().judge(TASK).verdict
    assert (verdict.status, verdict.cause, server.ended) == ("reference_error", "noise", 1)


def test_repair_gets_one_new_deadline_and_ends_as_a_mismatch():
    def script(row, _):
        time.sleep(0.2)
        while True:
            row.send({"stage": "repair"})
            time.sleep(0.01)

    result = Scripted(script).pool(timeout=1).judge(TASK)
    assert result.seconds > 1.2
    assert (result.verdict.status, result.verdict.cause) == ("mismatch", "repair_cut_short")


def test_a_limit_below_an_idle_worker_is_refused():
    with pytest.raises(KernelIndexError, match="--memory-limit is too low"):
        Scripted(None).pool(memory_limit=1)


def test_a_spoiled_worker_is_replaced_and_its_suspect_tried_once_more():
    seen = []

    def script(_, task):
        seen.append(task.code_hash)
        return Verdict("crash", spoiled=True) if "bad" in task.code_hash else Verdict("pass")

    found = statuses(Scripted(script).pool(), [TASK._replace(code_hash=n) for n in ["a", "bad", "bad too", "b"]], 1)
    assert found == {"a": "pass", "bad": "crash", "bad too": "crash", "b": "pass"}
    assert seen == ["a", "bad", "bad", "bad too", "b"]


def test_a_crash_while_screening_is_tried_without_and_that_try_has_its_own_retries():
    crash = Verdict("crash", checks=(CheckResult("autotune", "failed", ""),))
    verdicts, retries = iter([crash, Verdict("reference_error", spoiled=True), Verdict("pass")]), []
    server = Scripted(lambda _, task: retries.append(task.is_retry) or next(verdicts), ["tf32_screening"])
    tuned = SOLUTION._replace(triton_code="@triton.autotune\ntl.dot(a, b)")
    assert (server.pool().judge(tuned).verdict.status, retries) == ("pass", [False, True, True])


def test_a_row_that_loses_its_judge_and_then_runs_out_of_memory_still_gets_the_gpu_to_itself():
    lost, short = Verdict("reference_error", "signal", spoiled=True), Verdict("runtime_error", "out_of_memory")
    verdicts = iter([Verdict("pass"), lost, short, Verdict("pass")])
    pool = Scripted(lambda *_: next(verdicts)).pool(2)
    assert [pool.judge(SOLUTION).verdict.status for _ in range(2)] == ["pass", "pass"]


def test_without_screening_a_crash_in_a_configuration_is_judged_once():
    crash, retries = Verdict("crash", checks=(CheckResult("autotune", "failed", ""),)), []
    server = Scripted(lambda _, task: retries.append(task.is_retry) or crash)
    assert (server.pool().judge(SOLUTION).verdict, retries) == (crash, [False])


def test_a_worker_that_an_earlier_row_has_changed_is_replaced():
    answers = iter([{"polluted": True}, {"verdict": vars(Verdict("pass"))}])
    server = Scripted(lambda row, _: row.send(next(answers)))
    assert (server.pool().judge(TASK).verdict.status, server.judges()) == ("pass", ["0", "0"])


def test_workers_are_spread_over_every_device():
    together = threading.Barrier(4)
    server = Scripted(lambda *_: together.wait(30) >= 0 and Verdict("pass"))
    pool = server.pool(4, ["2", "5"])
    assert pool.environment().gpu == "card 2, card 5"
    for _ in range(2):  # a pool takes any number of batches
        assert statuses(pool, [TASK._replace(code_hash=name) for name in "abcd"], 4) == dict.fromkeys("abcd", "pass")
    assert server.judges() == ["2", "2", "5", "5"]


def test_the_solutions_of_a_problem_share_one_judge_process():
    together = threading.Barrier(4)
    server = Scripted(lambda *_: together.wait(30) >= 0 and Verdict("pass"))
    assert len(statuses(pool := server.pool(4), [SOLUTION._replace(code_hash=name) for name in "abcd"], 4)) == 4
    assert [slot.worker.rows for slot in pool._devices[0].slots if slot.worker and slot.worker.rows] == [4]


def test_rows_are_admitted_by_their_memory_and_a_second_shortage_is_tried_alone():
    running, company, lock = {}, {}, threading.Lock()

    def script(row, task):
        row.send({"reserve": (size := int(task.python_code.split()[0])) * GB})
        row.receive()
        with lock:
            running[task.code_hash] = size
            company.setdefault(task.code_hash, []).append(dict(running))
        time.sleep(0.05)
        with lock:
            del running[task.code_hash]
        short = task.code_hash == "short" and len(company["short"]) <= 2
        return Verdict("runtime_error", "out_of_memory") if short else Verdict("pass")

    sizes = {"a": 40, "b": 40, "c": 40, "huge": 500, "short": 1, "d": 1, "e": 1}
    tasks = [Task(name, "Model", f"{size} {name}", "solution") for name, size in sizes.items()]
    assert statuses(Scripted(script).pool(7), tasks, 7) == dict.fromkeys(sizes, "pass")
    assert all(len(seen) == 1 or sum(seen.values()) < 100 for tries in company.values() for seen in tries)
    assert company["short"][2] == {"short": 1}


@pytest.mark.parametrize("step", ["socket.socketpair", "subprocess.Popen", f"{Channel.__module__}.Channel.send"])
def test_ctrl_c_while_the_fork_server_starts_leaves_nothing(step, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(step, Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt) as caught:
        ForkServer(Settings())
    assert caught.traceback and not list(tmp_path.iterdir())  # held, so no finalizer has done the work


@pytest.mark.parametrize(
    ("module", "unwanted"), [("job.validation", {"torch", "triton", "libcst"}), ("job.server", {"duckdb", "pyarrow"})]
)
def test_each_process_imports_only_its_own_half(module, unwanted):
    code = f"import sys, kernelindex.validator.{module}; print(*sys.modules)"
    assert not unwanted & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


@pytest.mark.parametrize(("failures", "status"), [(1, "pass"), (2, "runtime_error")])
def test_a_row_that_blames_a_disk_with_room_is_judged_once_more(failures, status, tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    verdicts = iter(
        [Verdict("runtime_error", detail="OSError: No space left on device")] * failures + [Verdict("pass")]
    )
    assert Scripted(lambda *_: next(verdicts)).pool().judge(TASK).verdict.status == status


def test_a_closed_pool_does_not_wait_between_tries_to_start_a_process(monkeypatch):
    monkeypatch.setattr("kernelindex.validator.job.device._RETRY_DELAYS", (threading.TIMEOUT_MAX,))
    server = Scripted(lambda row, _: pool.close() or row.send({"solution": True}) or row.receive())
    pool = server.pool()
    monkeypatch.setattr(server, "fork", Mock(side_effect=KernelIndexError("the server ended")))
    with pytest.raises(KernelIndexError):
        pool.judge(SOLUTION)
