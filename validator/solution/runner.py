"""Loads, builds and calls one solution. Its public methods are all that the judge can ask of a solution's process."""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import torch
import triton

from ..backends.base import Backend, execute
from ..checking.candidate import Candidate
from ..checking.errors import verdict_for
from ..checking.outcome import LARGE, Outcome, Values, size_in_bytes, snapshot
from ..checking.side import Side, build, init_arguments, seed_all
from ..records import CompiledKernel, Settings, StopJudging, Verdict
from ..timing.stopwatch import CLOCKS, Stopwatch, Timed
from . import function
from .construction import Injection, Recording
from .failing_line import feedback
from .launches import GuardBands, Launches
from .records import Call, Place, Program, Trace
from .results import KeptResults
from .threads import follow_new_threads
from .tracing import trace
from .tuning import TIME, TUNE, Tuning
from .watching import Watched, watch

_KEPT_BYTES = 1 << 26  # of earlier models, which stay alive so that no address of a weight is used twice
_IMPORT_SEED = 2**41 + 2**31  # above the job's: what a solution draws on import equals no tensor of the reference's
_WITHOUT_WAITING = {"non_blocking": True}  # else each weight waits for the other workers on the GPU
_NOTHING = nullcontext()


class _Held(NamedTuple):
    choices: list[Values]
    args: list[Any]
    tensors: Values  # those in `args`


class Runner:
    """One solution on `backend`. Call `load`, then `build`, and then any other method."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._settings = backend, backend.settings
        # A value that is set outranks `TRITON_INTERPRET`, so the solution cannot choose another back end with that.
        triton.knobs.runtime.interpret = bool(triton.knobs.runtime.interpret)
        torch.compiler.set_stance("force_eager")  # compiled code would hide its launches and its torch ops
        follow_new_threads()
        self._launches = Launches()
        self._tuning = Tuning(self._launches)
        self._program: Program | None = None
        self._layout = ""
        self._models: list[torch.nn.Module] = []
        self._draws: list[Place] = []
        self._held: _Held | None = None
        self._kept: KeptResults | None = None
        self._stopwatch = Stopwatch(backend.device) if backend.device in CLOCKS else None
        self._last_timed: object = None
        self._watched: dict[int, Watched] = {}  # by seed; each trial has its own
        self._last_seed: int | None = None
        self._called = False  # the present model

    def failure(self, error: BaseException) -> Verdict:
        """The verdict for an `error` that one of the other methods raised."""
        verdict = verdict_for(error, "triton", self._backend)
        if self._program and not isinstance(error, StopJudging):
            verdict = replace(verdict, feedback=feedback(error, self._program.code, self._program.answer))
        return verdict

    def load(self, program: Program) -> None:
        """Import the solution."""
        self._program, self._tuning.spares_builds = program, program.screens
        seed_all(self._settings.seed + _IMPORT_SEED)
        with self._backend.host_mode():
            self._reference = execute(program.reference)
        self._example = pickle.loads(program.inputs)  # from the judge, which this process trusts
        self._candidate = Candidate(self._backend, program.code)
        module, called = self._candidate.module, self._settings.function
        classes = [name for name in (f"{program.entry_point}New", "ModelNew") if hasattr(module, name)]
        self._function = getattr(module, called, None)
        if callable(self._function) and (not classes or called != Settings.function):
            self._class = self._reference, program.entry_point
        elif classes or isinstance(getattr(module, program.entry_point, None), type):  # it may keep the class's name
            self._function, self._class = None, (module, [*classes, program.entry_point][0])
        else:
            detail = f"the Triton code defines no class {program.entry_point}New and no function {called}"
            raise StopJudging("unsupported", "no_wrapper", f"{detail} (see --function)", f"Error: {detail}.")

    def _construct(self, mode: AbstractContextManager[Any]) -> torch.nn.Module:
        assert self._program
        with self._backend.host_mode(), mode:
            return build(*self._class, self._reference, self._settings.seed, self._program.train)

    def places(self) -> list[Place]:
        """Construct the solution, and return the places that could hold the reference's weights."""
        self._draws = (recording := Recording()).draws
        return recording.places(self._construct(recording))

    def build(self, weights: Sequence[tuple[Place, torch.Tensor]]) -> None:
        """Construct the solution anew, with each of `weights` in its place, and move it to the device."""
        assert self._program
        self._models = [model for model in self._models if size_in_bytes(model.parameters()) < _KEPT_BYTES]
        self._called, self._watched, self._held, self._kept = False, {}, None, None
        model = self._construct(injection := Injection(weights, self._draws))
        injection.finish(model)
        own_method = type(model).to is not torch.nn.Module.to  # which may take no options
        self._models.append(model.to(self._backend.device, **({} if own_method else _WITHOUT_WAITING)) or model)
        self._side = Side(model, self._example)
        self._side.layout = self._layout
        if self._function:
            init = init_arguments(self._reference, self._settings.seed)
            function.install(self._function, model, init, self._side.n_inputs, list(self._program.weights))

    def lay_out(self, layout: str) -> None:
        """Give the inputs this one of `LAYOUTS`, from the next `build` on."""
        self._layout = layout

    def run(self, inputs: Values, seed: int, config: int = 0) -> Call:
        """Call the solution on copies of `inputs`, under `seed`. `config` is the choice for autotuned kernels."""
        self._tuning.choice, self._held = config, None
        return self._observed(*self._side.arguments(inputs, self._backend.device), inputs, seed)

    def can_screen(self) -> bool:
        """Whether `screen` builds a kernel that has run so far faster than `run` does, or has guards to make up for."""
        return bool(self._tuning.slow) or self._tuning.reordered

    def screen(self, inputs: Values, seed: int, config: int) -> Call:
        """Like `run`, with TF32 in the autotuned kernels that are slow to build without it.

        Raises:
            RuntimeError: A kernel wrote just outside a tensor. `run_guarded` has only seen the quickest to build.
        """
        self._tuning.screens = True
        try:
            with self._launches.intercepted(bands := GuardBands()):
                call = self.run(inputs, seed, config)
        finally:
            self._tuning.screens = False
        if bands.stray_write:
            raise RuntimeError(bands.stray_write)
        return call

    def _observed(
        self,
        args: list[Any],
        tensors: Values,
        inputs: Values,
        seed: int,
        keep: bool = False,
        around: AbstractContextManager[Any] = _NOTHING,
    ) -> Call:
        self._launches.failure, before = "", self._launches.count + self._backend.launches * self._builds_only
        self._tuning.in_use.clear()
        self._called = True
        with self._kept.watching(self._side.model, keep) if self._kept else _NOTHING:
            outcome = self._outcome(args, seed, around)
        for name, tensor in tensors.items():
            after = snapshot(tensor) if tensor.numel() <= LARGE else tensor
            if not torch.equal(after, inputs[name].to(after.device)):
                outcome.inputs[name] = after
        launches = self._launches.count + self._backend.launches * self._builds_only - before
        in_use = "; ".join(f"{name} with {config}" for name, config in self._tuning.in_use.items())
        return Call(outcome, launches, self._launches.failure, self._tuning.configs, in_use)

    @property
    def _builds_only(self) -> bool:
        return not self._backend.computes  # its launches reach our hook as warm-ups

    def hold(self, choices: list[Values]) -> None:
        """Keep these sets of inputs for `run_again`, and make the tensors that it refills unless that is done."""
        if self._held:
            self._held = self._held._replace(choices=choices)
        else:
            args, tensors = self._side.arguments(choices[0], self._backend.device)
            self._held, self._kept = _Held(choices, args, tensors), KeptResults(tensors)

    def run_again(self, choice: int, seed: int, keep: bool, around: AbstractContextManager[Any] = _NOTHING) -> Call:
        """Like `run`, on the same tensors each time, refilled with one held set. `keep` is for `overwritten`."""
        assert self._held
        (choices, args, tensors), self._tuning.choice = self._held, 0
        for name, tensor in tensors.items():
            tensor.copy_(choices[choice][name], non_blocking=True)
        return self._observed(args, tensors, choices[choice], seed, keep, around)

    def overwritten(self, keep_watching: bool) -> bool:
        """Whether a later call has written to a result that `run_again` kept. This drops what `hold` keeps."""
        assert self._kept
        kept, self._held, self._kept = self._kept, None, self._kept if keep_watching else None
        return kept.overwritten()

    def _call(self, inputs: Values, seed: int, around: AbstractContextManager[Any]) -> Outcome:
        self._tuning.choice = 0
        return self._outcome(self._side.arguments(inputs, self._backend.device)[0], seed, around)

    def _outcome(self, args: list[Any], seed: int, around: AbstractContextManager[Any]) -> Outcome:
        @contextmanager
        def context() -> Iterator[None]:
            with self._candidate.running(seed), around:
                yield

        self._last_seed = seed
        return self._side.call(args, {}, seed, context())

    def run_guarded(self, inputs: Values, seed: int) -> tuple[Call, str]:
        """Make the first call of `run_again`, with guard bands around each launch's tensors.

        Return it, and a description of the first write into a band. It is watched, which usually saves `trace` a call.
        """
        first_call, calls = not self._called, list[Call]()  # a first call may do things that later ones do not

        def call(around: AbstractContextManager[Any]) -> Outcome:
            calls.append(self.run_again(0, seed, True, around))
            return calls[0].outcome

        self.hold([inputs])
        watched = watch(call, self._launches, bands := GuardBands(), sampled=True)
        self._watched = {} if first_call or watched.only_moves else {seed: watched}
        return calls[0], bands.stray_write

    def trace(self, inputs: Values, others: Values, seed: int, attempt: int) -> Trace:
        """Find out what the kernels contribute to the result for `inputs`.

        Calls on `others` displace that result from the buffers that the solution keeps. It may use several in turn, so
        each `attempt` makes one more such call.
        """
        call = partial(self._call, inputs, seed)
        watched = self._watched.pop(seed, None) or watch(call, self._launches)
        for _ in range(attempt + (self._last_seed == seed)):
            self._call(others, seed, _NOTHING)
        return trace(watched, call, list(inputs.values()), self._launches)

    def warm_up(self, inputs: Values, seed: int) -> None:
        """Compile all that `timed` will run: each configuration, and what the solution hands to `torch.compile`."""
        self._timed(inputs, seed, False, TUNE)

    def timed(self, inputs: Values, seed: int, calls: int, idle: bool) -> Timed:
        """Time the last of `calls` calls, with the configurations that Triton's autotuner finds best.

        With `idle`, do all but the calls, and return the last result again.
        """
        for _ in range(calls - 1):
            self._timed(inputs, seed, idle, TIME)
        return self._timed(inputs, seed, idle, TIME)

    def _timed(self, inputs: Values, seed: int, idle: bool, choice: int) -> Timed:
        assert self._stopwatch
        self._last_seed = seed
        args, self._tuning.choice = self._side.arguments(inputs, self._backend.device)[0], choice

        def call() -> object:
            self._last_timed = self._last_timed if idle else self._side.model(*args)
            return self._last_timed

        with torch.compiler.set_stance("default"), self._candidate.as_written():
            return self._stopwatch.time(call, seed)

    def call(self, binding: list[str], values: list[torch.Tensor], seed: int) -> Outcome:
        """Run Inductor's `call()`, for a solution in that form. See `binding.Compiled`."""
        return self._candidate.call(binding, values, seed)

    def healthy(self) -> bool:
        """Whether the device still works."""
        return self._backend.healthy()

    def compiled(self) -> list[CompiledKernel]:
        """What the compiler reported about the builds so far."""
        return self._backend.compiled

    def dump(self, code: str) -> Verdict:
        """Run raw Inductor output, which has no reference."""
        from ..checking.dump import Dump

        self._tuning.choice = 0
        dump = Dump(self._backend, code)
        return replace(dump.judge(), rewrites=tuple(dump.rewrites), imports_as_published=dump.imported)
