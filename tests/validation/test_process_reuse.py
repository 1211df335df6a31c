"""Self-contained solutions share a process on a GPU. Without one, these tests make the interpreter do the same."""

import math
import os
import signal
import time
from contextlib import contextmanager

import pytest

from kernelindex.api import Judge
from kernelindex.validator.job import device, pool
from kernelindex.validator.job.worker import SolutionProcess

BACKEND = os.environ.get("KERNELINDEX_TEST_BACKEND", "interpreter")
SIZE = 1 << 17 if BACKEND == "gpu" else 256  # enough for a buffer that the processes share
REFERENCE = f"""
import torch
class Model(torch.nn.Module):
    def forward(self, x):
        return torch.relu(x) * 2
def get_inputs():
    return [torch.randn({SIZE})]
def get_init_inputs():
    return []
"""
ANSWER = """
import torch, triton, triton.language as tl
{setup}
@triton.autotune([triton.Config({{"B": 128}}), triton.Config({{"B": 256}})], key=[])
@triton.jit
def kernel(x, out, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    tl.store(out + i, tl.maximum(tl.load(x + i), 0) * {factor})
class ModelNew(torch.nn.Module):
    def forward(self, x):
        kernel[lambda meta: (x.numel() // meta["B"],)](x.contiguous(), out := {allocate})
        return out
"""


def answer(factor="2", setup="", allocate="torch.empty_like(x)"):
    return ANSWER.format(factor=factor, setup=setup, allocate=allocate)


@contextmanager
def judging(slow_retry=math.inf, **settings):
    """Give a function that returns an answer's status, and for each attempt how many rows its process has had."""
    attempts, connect = [], SolutionProcess.connect

    def counted(process, reusable):
        attempts.append(process.rows + 1)
        return connect(process, reusable)

    def judged(code, reference=REFERENCE):
        attempts.clear()
        return judge.judge(reference, code).status, list(attempts)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool, "_REUSING", (BACKEND,))
        patch.setattr(pool, "_Compiler", lambda *_: None)  # its builds have processes too
        patch.setattr(device, "_SLOW_RETRY", slow_retry)
        patch.setattr(SolutionProcess, "connect", counted)
        with Judge(BACKEND, workers=1, **settings) as judge:
            yield judged


def test_only_sound_and_self_contained_solutions_leave_their_process_to_the_next():
    with judging() as judged:
        assert [judged(answer(setup=f"# {n}")) for n in range(3)] == [("pass", [1]), ("pass", [2]), ("pass", [3])]
        assert judged("def broken(:") == ("compile_error", [4])
        assert judged(answer(allocate="undefined")) == ("runtime_error", [5])
        assert judged(answer(setup="import os")) == ("pass", [1])
        assert judged(answer(), f"{REFERENCE}\nimport os; os.getpid()") == ("pass", [1])
        assert judged(answer("3")) == ("mismatch", [6, 1])  # judged again, in a new process
        assert judged(answer("4")) == ("mismatch", [1])
        assert judged(answer()) == ("pass", [1])


def test_after_a_slow_retry_only_that_problems_answers_start_in_new_processes():
    with judging(slow_retry=0) as judged:
        assert [judged(answer()), judged(answer("3"))] == [("pass", [1]), ("mismatch", [2, 1])]
        assert [judged(answer()), judged(answer("4"))] == [("pass", [1]), ("mismatch", [1])]
        assert judged(answer(), f"{REFERENCE}\n# another") == ("pass", [2])


@pytest.mark.parametrize(("setup", "rows"), [("import os", 2), ("torch.tanh = torch.sin", 1)])
def test_a_process_that_has_changed_is_not_used_again_whatever_the_text_suggested(setup, rows):
    with judging() as judged, pytest.MonkeyPatch.context() as patch:
        connect = SolutionProcess.connect
        patch.setattr(SolutionProcess, "connect", lambda process, _: connect(process, True))
        assert [judged(answer(setup=setup)), judged(answer())] == [("pass", [1]), ("pass", [rows])]


def test_what_a_solution_draws_on_import_does_not_depend_on_the_one_before():
    init = "def __init__(self):\n        super().__init__()\n        self.factor = float(torch.rand(1))\n    "
    reference = REFERENCE.replace("* 2", "* self.factor").replace("def forward", f"{init}def forward")
    drawing = answer("FACTOR", "FACTOR = tl.constexpr(float(torch.rand(1)))")
    with judging() as judged:
        assert judged(answer(allocate="undefined")) == ("runtime_error", [1])  # it leaves the generators just seeded
        assert judged(drawing, reference) == ("mismatch", [2, 1])


def test_an_idle_process_that_was_killed_is_not_blamed_on_the_next_solution(monkeypatch):
    ready, wait = [], SolutionProcess.wait_until_ready
    monkeypatch.setattr(SolutionProcess, "wait_until_ready", lambda self, *a: (wait(self, *a), ready.append(self))[0])
    with judging() as judged:
        while len(ready) < 2:
            time.sleep(0.05)
        for process in list(ready):
            os.kill(process.pid, signal.SIGKILL)
            assert process.channel.is_readable(30)
        assert judged(answer()) == ("pass", [1])


def test_without_speed_patches_each_solution_has_a_new_process():
    with judging(speed_patches=False) as judged:
        assert [judged(answer(setup=f"# {n}")) for n in range(2)] == [("pass", [1])] * 2
