"""Extracts one set of facts from a row's two Triton columns.

`triton_code` is the program. `original_triton_code` adds Inductor's comments and dtypes to it, and is used in its place
when it is missing or broken.
"""

from functools import partial

from ..flow import Module
from ..flow.idioms import idioms
from ..flow.statements import forget
from ..project import Project, source_of
from ..records import Counts, DeviceFunction, KernelCall, KernelIdiom, Problem, TritonFacts
from ..syntax.limits import deep_recursion
from ..syntax.skimming import skim
from . import graphs, tuning
from .breaks import fusion_breaks
from .examples import Examples
from .generated import GeneratedKernel, find_generated
from .guard import guarded
from .inputs import has_benchmark, slots, unknown_sizes
from .kernel_rows import kernel_args, kernel_keywords, kernel_ops, kernel_row
from .launch_rows import costed_launch, launch_row
from .memory import kernel_accesses
from .program import Program, is_cut_off, read_program

CLEAN, ORIGINAL = "triton_code", "original_triton_code"


def triton_facts(
    clean: str | None, original: str | None = None, in_file: bool = False, reference: str | None = None
) -> TritonFacts:
    """Extract the kernels, launches, library calls and buffers from Triton code, without executing it.

    Args:
        clean: The text of `triton_code`: a program with plain `@triton.jit` kernels.
        original: The text of `original_triton_code`: Inductor's output.
        in_file: Whether `clean` is a source file. Unlike a corpus row, a file need not contain a kernel.
        reference: The PyTorch code that `clean` is a solution of. Its example inputs give the sizes of launches.

    Returns:
        The facts. If the code is broken or incomplete, `problems` says why, and the counts that are unknown are None.
    """
    text, field = clean or original, CLEAN if clean else ORIGINAL
    if not text:
        return TritonFacts()
    with deep_recursion():
        if clean and original:
            return _facts(*_read_both_columns(clean, original))
        modules = map(Module, graphs.split(source_of(text)))
        programs = [read_program(module, text, field, in_file and field == CLEAN) for module in modules]
        programs = [program._replace(examples=Examples(program.module, reference)) for program in programs]
        facts = graphs.join([_facts(program, program.generated, _problems(program, field)) for program in programs])
    if facts.counts.n_graphs and facts.counts.n_kernels == 0:
        others = f"{facts.counts.n_cpp_kernels} C++ kernels and {facts.counts.n_library_calls} library calls"
        problem = Problem(field, "no_kernels", f"it has no Triton kernel, only {others}")
        return facts._replace(problems=(problem, *facts.problems))
    return facts


def file_facts(project: Project, path: str) -> TritonFacts:
    """Return the `triton_facts` of the file `path`, with the device functions and launches in the rest of `project`."""
    with deep_recursion():
        program = read_program(project.module(path), project.graph.texts[path], CLEAN, True, project)
        return _facts(program, program.generated, _problems(program, CLEAN))


def launch_facts(project: Project, path: str) -> TritonFacts:
    """Return the launches and steps of the file `path`, which has no kernel of its own, or nothing if it has none."""
    facts = file_facts(project, path) if project.launches_in(project.module(path)) else TritonFacts()
    return TritonFacts(Counts(n_launches=facts.counts.n_launches), launches=facts.launches, steps=facts.steps)


def _problems(program: Program, field: str) -> tuple[Problem, ...]:
    if program.problem:
        return (program.problem,)
    if not program.from_inductor:
        return ()
    # With Inductor's decorators gone, it ends in KernelBook's wrapper, or as `get_clean_triton` leaves it.
    cleaned = program.kernels and not any(kernel.heuristic or kernel.embedded for kernel in program.generated.values())
    wrapped = program.wrapper is not None and program.wrapper.outputs is not None
    if cleaned and not wrapped and (program.wrapper or not has_benchmark(program.source)):
        return (Problem(field, "incomplete", "it ends without a whole <Name>New class or benchmark_compiled_module()"),)
    return unknown_sizes(program.source, field, program.host.slots, program.input_sizes)


def _read_both_columns(clean: str, original: str) -> tuple[Program, dict[str, GeneratedKernel], tuple[Problem, ...]]:
    """Return the program to use, the generated kernels of both columns, and the problems of both."""
    program = read_program(Module(source_of(clean)), clean, CLEAN)
    # As long as `clean` is whole, only the declarations of the raw kernels and the faults matter.
    raw = source_of(original) if program.problem else skim(original)
    problems, generated = _problems(program, CLEAN), program.generated | find_generated(raw)
    if program.problem:
        fallback = read_program(Module(raw), original, ORIGINAL)
        return program if fallback.problem else fallback, generated, problems + _problems(fallback, ORIGINAL)
    if raw.error:
        problems += (Problem.unparsed(ORIGINAL, raw.error),)
    elif program.from_inductor and is_cut_off(raw):
        problems += (Problem(ORIGINAL, "incomplete", "it is cut off before the end of call()"),)
    return program, generated, problems


def _facts(program: Program, generated: dict[str, GeneratedKernel], problems: tuple[Problem, ...]) -> TritonFacts:
    host, complete = program.host, program.problem is None
    ops = {name: kernel_ops(name, program, generated.get(name)) for name in program.kernels}
    bound = slots(host.slots, program.input_sizes, program.wrapper.arguments if program.wrapper else ())
    counts = Counts()
    if complete:
        counts = Counts(len(program.kernels), len(host.launches) + len(host.imported_launches))
    if complete and program.from_inductor:  # other code can hide library calls and buffers
        sizes = [buffer.n_bytes for buffer in host.buffers]
        counts = counts._replace(
            n_library_calls=len(host.library_calls),
            n_buffers=len(sizes),
            allocated_bytes=None if None in sizes else min(sum(filter(None, sizes)), 2**63 - 1),
            n_cpp_kernels=len(program.cpp_kernels),
            n_graphs=1,
            binding_at_risk=program.wrapper and any(slot.shares_shape for slot in bound),
            wrapper_outputs=program.wrapper and program.wrapper.outputs,
        )
    failures: list[Problem] = []
    launched = {each.step: costed_launch(each, program, generated.get(each.kernel), failures) for each in host.launches}
    facts = TritonFacts(
        counts,
        problems,
        tuple(kernel_row(name, program, generated.get(name), ops[name], failures) for name in program.kernels),
        tuple(op for found in ops.values() for op in found),
        tuple(arg for name in program.kernels for arg in kernel_args(name, program, generated.get(name), failures)),
        tuple(
            KernelCall(name, kind, called, count, kernel.body.alternatives.get(called, ()))
            for name, kernel in program.kernels.items()
            for (kind, called), count in kernel.body.calls.items()
        ),
        tuple(launch.row for launch in launched.values()),
        tuple(host.library_calls),
        tuple(host.steps),
        tuple(host.buffers),
        bound,
        tuple(
            config
            for name, kernel in program.kernels.items()
            for config in guarded(failures, "configurations", partial(tuning.configs, name, kernel.function))
        ),
        tuple(
            DeviceFunction(name, each.line, each.body.counts["statements"], each.body.digest(), each.last_line)
            for name, each in program.device_functions.items()
        ),
        accesses=tuple(
            access
            for name, kernel in program.kernels.items()
            for access in guarded(failures, "accesses", partial(kernel_accesses, name, kernel))
        ),
        keywords=tuple(keyword for name in program.kernels for keyword in kernel_keywords(name, program)),
        idioms=tuple(
            KernelIdiom(name, idiom)
            for name, kernel in program.kernels.items()
            for idiom in guarded(failures, "idioms", partial(kernel.cached, idioms))
        ),
        breaks=guarded(failures, "fusion breaks", partial(fusion_breaks, program, launched)),
    )
    forget(kernel.function for kernel in program.kernels.values())
    imported = (launch_row(launch, {}, kernel_path=path) for launch, path in host.imported_launches)
    return facts._replace(problems=(*problems, *dict.fromkeys(failures)), launches=(*facts.launches, *imported))
