"""Judges one row: finds out its kind, sets up its two sides, and runs that kind's checks."""

import pickle
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache
from types import ModuleType

import torch

from ..backends.base import Backend, execute
from ..checks import judge_case, vet
from ..checks.case import Case, GeneratedCase, SolutionCase
from ..checks.task import TaskCase
from ..records import Ported, Stage, StopJudging, Supervisor, Task, Verdict
from ..solution.records import Program
from ..solution.remote import RemoteRunner
from .compiler_output import is_compiler_output
from .eager import Eager
from .errors import verdict_for
from .inputs import has_large_inputs
from .memory import bytes_needed
from .outcome import LARGE
from .pairs import is_dump, is_task, lacking
from .problem import Problem
from .reference import Reference
from .self_contained import is_self_contained

_ONLY_REASONING = "The answer has no code outside its reasoning. End it with the whole solution in a Python block."


class Row:
    """Judges `task` on `backend`. `problem` gives the shared reference for a ported code and an entry point."""

    def __init__(
        self, backend: Backend, task: Task, supervisor: Supervisor, problem: Callable[[str, str], Problem]
    ) -> None:
        self._backend, self._task, self._supervisor, self._problem = backend, task, supervisor, problem
        self._entry_point = task.entry_point or "Model"
        self._python = self._triton = Ported("", ())
        self._stage: Stage = "reference"
        self._imported: bool | None = None
        self._resources = ExitStack()

    def judge(self) -> Verdict:
        """Return the verdict. An exception from corpus code becomes a verdict too."""
        with self._resources:
            try:
                verdict = self._judge()
            except BaseException as error:
                verdict = verdict_for(error, self._stage, self._backend)
        rewrites = tuple(dict.fromkeys(verdict.rewrites + self._triton.rewrites + self._python.rewrites))
        feedback = verdict.feedback or (verdict.detail if verdict.status != "pass" else "")
        imported = False if rewrites else self._imported
        return replace(verdict, rewrites=rewrites, imports_as_published=imported, feedback=feedback)

    def _enter(self, stage: Stage) -> None:
        if self._stage not in (stage, "repair"):
            self._stage = stage
            self._supervisor.enter(stage)

    def _judge(self) -> Verdict:
        if not (ported := self._task.ported):
            return self._prepare_and_judge()
        if is_dump(self._task.triton_code or ""):
            return Verdict("unsupported", "dump", "this is raw Inductor output, which only `validate` runs")
        if lack := lacking(*ported, self._entry_point):
            return Verdict("unsupported", *lack)
        self._python, self._triton = (Ported(code, ()) for code in ported)
        return self._compare(self._task.python_code or "", self._task.triton_code or "")

    def _prepare_and_judge(self) -> Verdict:
        from .preparation import port, unfenced

        python, triton = unfenced(self._task.python_code or ""), unfenced(self._task.triton_code or "")
        if is_dump(triton) and not self._task.is_answer:
            verdict: Verdict = (runner := self._runner(False)).dump(triton)
            self._imported = verdict.imports_as_published
            return replace(verdict, compiled=tuple(runner.compiled())) if verdict.status == "compiles" else verdict
        if not triton and self._task.triton_code:
            return Verdict("unsupported", "no_triton_code", "the answer has no code", feedback=_ONLY_REASONING)
        if not triton and not self._task.is_answer and self._backend.computes and is_task(python, self._entry_point):
            self._python = port(python)
            return self._vet()
        if lack := lacking(python, triton, self._entry_point):
            return Verdict("unsupported", *lack)
        self._python, self._triton, self._imported = port(python), port(triton), False
        return self._compare(python, triton)

    def _compare(self, python: str, triton: str) -> Verdict:
        """Judge the ported sides. `python` and `triton` are the two before porting, which decide the row's kind."""
        generated = not self._task.is_answer and is_compiler_output(python, triton, self._entry_point)
        case = self._generated() if generated else self._solution()
        self._imported = True
        return judge_case(case, self._task.variation)

    def _vet(self) -> Verdict:
        backend, settings = self._backend, self._backend.settings

        @cache
        def module() -> ModuleType:
            imported = execute(self._python.code)
            self._imported = True
            self._reserve(imported)
            return imported

        def build() -> Reference:
            return Reference(Eager(module(), self._entry_point, settings.seed, backend.device, settings.train, True))

        with backend.host_mode(), torch.no_grad():
            return vet(TaskCase(backend, build, self._supervisor.begin))

    def _reserve(self, module: ModuleType) -> None:
        if self._backend.device == "cuda":
            self._supervisor.reserve(bytes_needed(module, self._entry_point, self._backend.settings.seed))

    def _generated(self) -> Case:
        backend, module = self._backend, execute(self._python.code)
        if real_size := backend.device == "cuda" and has_large_inputs(module.get_inputs):
            self._reserve(module)
        eager = Eager(module, self._entry_point, backend.settings.seed, backend.device, real_size=real_size)
        return GeneratedCase(
            backend, Reference(eager), self._triton.code, self._enter, self._entry_point, self._supervisor
        )

    def _solution(self) -> Case:
        problem = self._problem(self._python.code, self._entry_point)
        if self._backend.device == "cuda":
            self._supervisor.reserve(problem.bytes_needed())
        reference = problem.reference()
        self._resources.enter_context(reference.in_use())
        self_contained = is_self_contained(self._triton.code) and is_self_contained(self._python.code)
        eager, runner = reference.eager, self._runner(self_contained)
        if self._backend.device == "cuda" and eager.largest > LARGE:
            runner.share_memory(eager.largest)
        try:
            inputs = pickle.dumps(eager.example)
        except Exception as error:
            raise StopJudging("unsupported", "inputs", f"an input cannot be sent to the solution: {error}") from error
        texts = self._task.triton_code or "", self._triton.code, self._python.code, self._entry_point
        screens = self._backend.screens and self._task.may_be_screened
        program = Program(*texts, inputs, tuple(eager.weights), self._backend.settings.train, screens)
        return SolutionCase(self._backend, reference, program, self._enter, runner, self._supervisor)

    def _runner(self, self_contained: bool) -> RemoteRunner:
        runner = RemoteRunner(self._supervisor.solution_process(self_contained), self._enter)
        return self._resources.enter_context(closing(runner))
