"""Supervises one row from the parent: answers its requests, enforces its limits, and gives a verdict if it is lost."""

import socket
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, get_args

from ..records import LOST, Stage, Verdict
from .admission import Turns
from .messages import Channel, read_verdict
from .worker import Process, SolutionProcess, Worker

_POLL_INTERVAL = 0.1  # seconds between checks of the time and memory limits
_GRACE = 30.0  # seconds for a judge to report after its solution's process was killed


class PollutedError(Exception):
    """The judge process refused the row, because an earlier one has changed its state."""


class Limits(NamedTuple):
    """What a row may use."""

    timeout: float  # seconds; a solution gets them again for each check
    memory: float  # bytes for each process


def lost_verdict(stage: Stage, cause: str, event: str) -> Verdict:
    """The verdict for a row that lost a process during `stage`. `event` says in words what `cause` names."""
    if stage == "reference":
        return Verdict("reference_error", cause, f"the PyTorch side {event}")
    if stage == "repair":
        detail = f"it differs from eager, and the search for a repair was cut short: it {event}"
        return Verdict("mismatch", "repair_cut_short", detail)
    detail = f"the Triton side {event}"
    return Verdict("timeout" if cause == "timeout" else "crash", cause, detail, feedback=f"Error: {detail}.")


class Supervision:
    """One row on `worker`.

    Args:
        start_solution: Returns a process for the row's solution, and a connection to it. It is told whether the
            solution is self-contained. The caller takes care of the process afterwards.
        reserve: Waits until this many bytes of the GPU are the row's.
        turns: Gives a row the GPU to itself.
    """

    def __init__(
        self,
        worker: Worker,
        limits: Limits,
        start_solution: Callable[[bool], tuple[SolutionProcess, socket.socket]],
        reserve: Callable[[int], None],
        turns: Turns,
    ) -> None:
        self._worker, self._limits, self._start_solution, self._reserve = worker, limits, start_solution, reserve
        self._turns = turns
        self._stage: Stage = "reference"
        self._stopped: Verdict | None = None  # the verdict, once the solution has been killed for passing a limit
        self._deadline = self._polled = 0.0
        self.solution: SolutionProcess | None = None

    def _now(self) -> float:
        return self._turns.clock(self)

    def verdict(self, row: Channel) -> Verdict:
        """Follow the row on its channel to the end. If the verdict is `spoiled`, the worker has been ended."""
        self._deadline = self._now() + self._limits.timeout
        try:
            verdict = self._follow(row)
        except (EOFError, OSError):
            verdict = self._lose_worker(*self._worker.end())
        except (ValueError, LookupError, TypeError, AttributeError):
            verdict = self._lose_worker("noise", "wrote to its worker's connection")
        finally:
            row.socket.close()
            self._turns.release(self)
        if verdict.spoiled:
            self._worker.end()
        return verdict

    def _lose_worker(self, cause: str, event: str) -> Verdict:
        stage = "reference" if self.solution else self._stage  # a solution's code cannot end the judge process
        return replace(self._stopped or lost_verdict(stage, cause, event), spoiled=True)

    def _follow(self, row: Channel) -> Verdict:
        while True:
            try:
                message = row.receive(_POLL_INTERVAL)
            except TimeoutError:
                pass
            else:
                if "verdict" in message:
                    return self._completed(read_verdict(message["verdict"]))
                self._handle(row, message)
            if lost := self._enforce_limits():
                return lost

    def _handle(self, row: Channel, message: dict[str, Any]) -> None:
        [(kind, value)] = message.items()
        if kind == "polluted":
            raise PollutedError
        if kind == "reserve":
            self._reserve(int(value))
            row.send({})
        elif kind == "gpu":
            self._take_gpu(value)
            row.send({})
        elif kind == "solution":
            self.solution, connection = self._start_solution(value is True)
            with connection:
                row.send_socket(connection)
        elif kind == "stage" and value in get_args(Stage):
            self._stage, before = value, self._stage
            if value != "repair" or before == "repair":
                return
        elif kind != "check":
            raise ValueError("not a message")
        self._deadline = self._now() + self._limits.timeout

    def _take_gpu(self, stage: Stage | None) -> None:
        if stage is None:
            self._turns.release(self)
        else:
            solution = [self.solution.pid] if self.solution and stage != "reference" else []
            self._turns.take(self, [self._worker.pid, *solution])

    def _enforce_limits(self) -> Verdict | None:
        """Kill the solution's process if it is past a limit. Return a verdict if the judge process is."""
        now, (timeout, memory) = self._now(), self._limits
        late = "timeout", f"was still running after {timeout:g} s"
        large = "memory_limit", f"took over {memory / 1e9:.3g} GB of memory"
        running = self.solution if self.solution and not self.solution.ended else None
        if now > self._deadline:
            if not running or self._stage == "reference":
                return self._lose_worker(*late)
            self._stop(running, self._stage, *late)
        elif abs(now - self._polled) >= _POLL_INTERVAL:
            self._polled = now
            if self._worker.resident_bytes() > memory:
                return self._lose_worker(*large)
            if running and running.resident_bytes() > memory:
                self._stop(running, "triton", *large)
        return None

    def _stop(self, solution: Process, stage: Stage, cause: str, event: str) -> None:
        self._stopped, self._deadline = lost_verdict(stage, cause, event), self._now() + _GRACE
        solution.end()

    def _completed(self, verdict: Verdict) -> Verdict:
        """Fill in why the solution's process ended, if the judge lost it."""
        if not (self.solution and (self._stopped or verdict.cause == LOST)):
            return verdict
        lost = self._stopped or lost_verdict(self._stage, *self.solution.end())
        checks = tuple(c._replace(detail=lost.detail) if c.outcome == "failed" else c for c in verdict.checks)
        found = {"status": lost.status, "cause": lost.cause, "detail": lost.detail, "feedback": lost.feedback}
        return replace(verdict, checks=checks, repaired_code=None, timing=None, **found)  # type: ignore[arg-type]
