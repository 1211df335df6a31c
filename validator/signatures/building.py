"""Builds each kernel of a file in a process of its own, and sums up their verdicts."""

import json
import multiprocessing
import os
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import IO, Any

import torch
import triton.language as tl

from ...indexer.flow import Function, Launch
from ...indexer.import_graph import ImportGraph
from ...indexer.project import Project
from ..backends.base import Backend
from ..records import CompiledKernel, KernelFile, KernelVerdict, Status, Supervisor, Verdict
from .assembly import Assembly, statements
from .failures import Failure, read_failure
from .guesses import BLOCK, Guess, candidates
from .search import Outcome, Search, Signature, described
from .uses import Uses

_SHARE_OF_TIMEOUT = 0.9  # a kernel's process is ended before the row's supervisor would end the whole worker
_DIAGNOSTIC = re.compile(r"error: (.+)|LLVM ERROR: (.+)")
Built = tuple[KernelVerdict, list[CompiledKernel]]


def build_kernels(file: KernelFile, backend: Backend, supervisor: Supervisor) -> Verdict:
    """Return the verdict on `file`, with one for each of its kernels. `backend` must be `compile`."""
    project, built = Project(ImportGraph(file.texts, file.imports)), []
    supervisor.enter("triton")
    for name, line in file.kernels:
        built.append(_Kernel(project, file.path, name, line, backend).judge(supervisor))
    compiled = tuple(report for _, reports in built for report in reports)
    return replace(summary([verdict for verdict, _ in built]), compiled=compiled)


def summary(kernels: Sequence[KernelVerdict]) -> Verdict:
    """Return the verdict of an entry with these `kernels`: that of the worst."""
    order: tuple[Status, ...] = ("compile_error", "unsupported", "compiles")
    worst = min(kernels, key=lambda kernel: order.index(kernel.status))
    detail = f"kernels built from inferred signatures: {sum(k.status == 'compiles' for k in kernels)} of {len(kernels)}"
    if worst.status == "compiles":
        return Verdict("compiles", "", detail, kernels=tuple(kernels))
    feedback = "\n".join(f"{each.kernel_name}: {each.detail}" for each in kernels if each.status == "compile_error")
    detail += f"; {worst.kernel_name}: {worst.detail}"
    return Verdict(worst.status, worst.cause, detail, feedback=feedback, kernels=tuple(kernels))


class _Kernel:
    """The kernel `name`, whose `def` is on `line` of the file `path`."""

    def __init__(self, project: Project, path: str, name: str, line: int, backend: Backend) -> None:
        self._project, self._path, self._name, self._line, self._backend = project, path, name, line, backend
        self._assembly = Assembly(lambda module: (path := project.path_of(module), project.graph.texts[path]))

    def judge(self, supervisor: Supervisor) -> Built:
        """Analyse it here, where the file's other kernels share the work, and build it in a child process."""
        supervisor.begin("analysis")
        try:
            statements(self._project.graph.texts[self._path])
            functions = self._project.module(self._path).jit_functions()
            function = next(each for each in functions if each.statement.line.number == self._line)
            launches = self._project.launches_of(function)
        except SyntaxError as error:
            return self._undecided("syntax", f"this Python cannot parse the file: line {error.lineno}: {error.msg}")
        except Exception as error:
            return self._undecided("analysis", f"its signature could not be inferred: {error!r}")
        supervisor.begin(self._name)
        return self._in_child(lambda log: self._search(function, launches, log))

    def _undecided(self, cause: str, detail: str) -> Built:
        return KernelVerdict(self._name, "unsupported", cause, detail), []

    def _in_child(self, work: Callable[[IO[bytes]], Built]) -> Built:
        """A wrong guess may crash or hang the compiler, which must not cost the other kernels their verdicts."""
        context, seconds = multiprocessing.get_context("fork"), self._backend.settings.timeout * _SHARE_OF_TIMEOUT
        ours, theirs = context.Pipe(duplex=False)
        child = context.Process(target=self._serve, args=(work, theirs))
        child.start()
        theirs.close()
        try:
            if not ours.poll(seconds):
                return self._undecided("too_slow", f"no build had finished after {seconds:g} s")
            verdict, reports = json.loads(ours.recv_bytes())
        except EOFError:
            child.join(1)
            return self._undecided("crash", f"the process that built it ended with status {child.exitcode}")
        finally:
            child.kill()
            child.join()
            ours.close()
        return KernelVerdict(*verdict), [CompiledKernel(*report) for report in reports]

    def _serve(self, work: Callable[[IO[bytes]], Built], answer: Connection) -> None:
        with tempfile.TemporaryFile("a+b") as log:
            for descriptor in (1, 2):  # MLIR prints its diagnostics, and raises an error that says nothing
                os.dup2(log.fileno(), descriptor)
            try:
                built = work(log)
            except Exception as error:
                built = self._undecided("analysis", f"its signature could not be inferred: {error!r}")
        answer.send_bytes(json.dumps(built).encode())

    def _search(self, function: Function, launches: list[Launch], log: IO[bytes]) -> Built:
        uses = Uses(function)
        options = candidates(uses, launches)
        self._backend.compiled.clear()
        try:
            with self._backend.running():
                kernel = self._assembly.function(function)
                kernel.cache_key  # noqa: B018  # Triton checks the global names of all branches here
        except Exception as error:
            failure = read_failure(error, self._assembly)
            return self._verdict(Outcome({}, failure, broken=failure.certain)), []
        outcome = Search(uses, options, lambda signature: self._build(kernel, signature, log)).run()
        return self._verdict(outcome), [each._replace(kernel_name=self._name) for each in self._backend.compiled]

    def _build(self, kernel: Any, signature: Signature, log: IO[bytes]) -> Failure | None:
        log.truncate(0)
        try:
            with self._backend.running():
                kernel.run(*map(self._argument, signature.values()), grid=(1,), warmup=True)
        except Exception as error:
            failure = read_failure(error, self._assembly)
            log.seek(0)
            printed = None if failure.sites else _DIAGNOSTIC.search(log.read().decode(errors="replace"))
            return failure._replace(message=f"{failure.message}: {printed[0][:300]}") if printed else failure
        return None

    def _argument(self, guess: Guess) -> Any:
        if guess.kind == "pointer":
            return torch.empty(64, dtype=getattr(torch, guess.value))
        if guess.kind == "descriptor":
            from triton.tools.tensor_descriptor import TensorDescriptor

            shape = [1] * (guess.value - 2) + [BLOCK] * min(guess.value, 2)
            return TensorDescriptor.from_tensor(torch.empty(shape), shape)
        if guess.kind == "tuple":
            return tuple(map(self._argument, guess.value))
        if guess.kind == "dtype":
            return getattr(tl, guess.value)
        return self._assembly.function(guess.value) if guess.kind == "function" else guess.value

    def _verdict(self, outcome: Outcome) -> KernelVerdict:
        signature, failure = described(outcome.signature) or None, outcome.failure
        if failure is None:
            detail = f"a branch that was not taken fails: {self._located(outcome.avoided)}" if outcome.avoided else ""
            return KernelVerdict(self._name, "compiles", "broken_branch" if detail else "", detail, signature)
        status: Status = "compile_error" if outcome.broken else "unsupported"
        return KernelVerdict(self._name, status, failure.cause, self._located(failure), signature)

    def _located(self, failure: Failure) -> str:
        """Return its message, after the file and the line that it is about."""
        if not failure.sites:
            return failure.message
        function, line, _ = failure.sites[-1]
        path = self._project.path_of(function.module)
        return f"{'line ' if path == self._path else f'{path}:'}{line}: {failure.message}"
