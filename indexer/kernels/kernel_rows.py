"""Builds the records of one kernel: its own row, its ops, its arguments and its keywords."""

from collections.abc import Iterator
from functools import lru_cache, partial

import libcst as cst

from ..records import Kernel, KernelArg, KernelKeyword, KernelOp, Problem
from ..syntax.nodes import dotted
from . import fused, graphs, tuning
from .generated import GeneratedKernel
from .guard import guarded
from .host_statements import keywords
from .memory import pointer_roles
from .program import Program


def kernel_ops(name: str, program: Program, generated: GeneratedKernel | None) -> list[KernelOp]:
    """Return the ATen ops that Inductor attributes to the kernel `name`, each with whether it computes it."""
    named = generated.ops if generated and generated.ops is not None else fused.from_name(name) or ()
    host = program.host
    library = {call.step: call.op for call in host.library_calls}
    own = {launch.step for launch in host.launches if launch.kernel == name}
    neighbours = {library[before] for step in own for before in host.steps[step].depends_on if before in library}
    neighbours |= {op for step, op in library.items() if not own.isdisjoint(host.steps[step].depends_on)}
    calls = {called for _, called in program.kernels[name].body.calls}
    has_template = any(("tl", "tl.dot") in each.body.calls for each in program.kernels.values()) if named else False
    other_ops = [*library.values(), *(["mm"] if has_template else [])]
    in_backward = graphs.is_backward(program.source)
    found = []
    for op in named:
        saved = fused.is_backward(op) and not in_backward
        elsewhere = fused.done_elsewhere(op, neighbours, other_ops, "tl.dot" in calls) or fused.lacks_call(op, calls)
        found.append(KernelOp(name, op, not (saved or elsewhere), saved or in_backward))
    return found


def kernel_row(
    name: str, program: Program, generated: GeneratedKernel | None, ops: list[KernelOp], failures: list[Problem]
) -> Kernel:
    """Return the row of the kernel `name`. An analysis that fails is added to `failures`."""
    kernel = program.kernels[name]
    body, function = kernel.body, kernel.function
    steps = [launch.step for launch in program.host.launches if launch.kernel == name]
    counts = body.counts
    kind = fused.category(name, generated.heuristic if generated else None)
    return Kernel(
        name,
        kind,
        kernel.line,
        None if program.problem else len(steps) + len(program.launched_elsewhere.get(name, ())),
        counts["loads"],
        counts["stores"],
        counts["atomics"],
        counts["reductions"],
        counts["scans"],
        counts["loops"],
        counts["statements"],
        len(ops),
        sum(op.computed_here for op in ops),
        "comment" if generated and generated.ops is not None else None if kind == "custom" else "name",
        graphs.is_backward(program.source) or (any(op.backward_only for op in ops) and _results_unused(steps, program)),
        body.digest(),
        body.digest(sizes=False),
        tuning.is_autotuned(function) or bool(generated and generated.heuristic == "user_autotune"),
        guarded(failures, "heuristics", partial(tuning.heuristics, function)),
        kernel.last_line,
        kernel.code,
    )


def kernel_keywords(name: str, program: Program) -> list[KernelKeyword]:
    """Return the keywords in the calls of the kernel `name`, and in its launches."""
    passed = [launch.keywords for launch in program.host.launches if launch.kernel == name]
    passed += [
        keywords(cst.ensure_type(each.value.node, cst.Call)) for each in program.launched_elsewhere.get(name, ())
    ]
    uses = program.kernels[name].body.keywords.copy()
    uses.update([("launch", *pair) for pairs in passed for pair in pairs])
    return [KernelKeyword(name, call, keyword, value, count) for (call, keyword, value), count in uses.items()]


def _results_unused(steps: list[int], program: Program) -> bool:
    """Return whether neither a later step nor an output of the wrapper uses the results of these launches."""
    host = program.host
    outputs = dict(enumerate(host.outputs or ()))
    returned = [outputs.get(index) for index in (program.wrapper and program.wrapper.outputs) or (0,)]
    used = {before for step in host.steps for before in step.depends_on}
    used |= {step for root in returned if root for step in host.writers.get(root, ())}
    return bool(steps) and used.isdisjoint(steps)


def kernel_args(
    name: str, program: Program, generated: GeneratedKernel | None, failures: list[Problem]
) -> Iterator[KernelArg]:
    """Yield the parameters of the kernel `name`, with their roles and dtypes."""
    kernel = program.kernels[name]
    declared = generated.signature if generated else {}
    passed = next((launch.dtypes for launch in program.host.launches if launch.kernel == name), {})
    by_hand = fused.category(name, generated.heuristic if generated else None) == "custom"
    roles = dict(guarded(failures, "accesses", lambda: pointer_roles(kernel).items())) if by_hand else {}
    for ordinal, (arg, param) in enumerate(kernel.function.declared.items()):
        if param.annotation and dotted(param.annotation.annotation).endswith("constexpr"):
            yield KernelArg(name, ordinal, arg, "constexpr", None)
            continue
        dtype = declared.get(ordinal) or declared.get(arg) or passed.get(arg)
        yield KernelArg(name, ordinal, arg, roles.get(arg) or _role_by_name(arg), dtype)


@lru_cache(maxsize=1_000)
def _role_by_name(arg: str) -> str:
    role = next((role for role in ("in_out", "in", "out") if arg.startswith(f"{role}_ptr")), None)
    return role or ("size" if arg.endswith("numel") or arg.startswith("ks") else "other")
