"""Reads host code, chiefly Inductor's `call()`, as a sequence of steps that read and write buffers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import libcst as cst

from ..catalog import registry_name
from ..flow import Launch
from ..records import Buffer, LibraryCall, Step
from ..syntax import Statement
from ..syntax.nodes import as_int, dotted
from .host_statements import LIBRARY, HostCall, HostStatement, public_op, read_call, read_statement, tensor_names
from .inputs import Size


class Signature(NamedTuple):
    """A kernel's parameter names, and those of the pointers that it stores to."""

    names: list[str]
    stores_to: frozenset[str]


class RawLaunch(NamedTuple):
    """A launch as the host code writes it: its grid, its integer arguments and its buffers."""

    step: int
    kernel: str
    grid: str | None
    numbers: dict[str, int]  # by parameter or option
    dtypes: dict[str, str]  # by parameter
    buffers: dict[str, str]  # by parameter
    keywords: tuple[tuple[str, str], ...]  # with their values as written
    statement: Statement
    caller: str | None  # the function that it is in


class Traced(NamedTuple):
    """A launch that the data flow has found."""

    name: str  # of the kernel, in its own file
    signature: Signature
    launch: Launch
    path: str | None  # of that file, if it is another one


@dataclass
class Host:
    """The steps of one program. A buffer is identified by the name it was allocated under, not by later aliases.

    Inductor launches a kernel by its name. In other code the data flow finds the launches, which are given as `traced`.
    """

    kernels: Mapping[str, Signature]
    cpp_kernels: frozenset[str]
    traced: Mapping[Statement, list[Traced]] | None = None
    steps: list[Step] = field(default_factory=list)
    launches: list[RawLaunch] = field(default_factory=list)  # of its own kernels
    imported_launches: list[tuple[RawLaunch, str]] = field(default_factory=list)  # each with its kernel's path
    library_calls: list[LibraryCall] = field(default_factory=list)
    buffers: list[Buffer] = field(default_factory=list)
    slots: list[str] = field(default_factory=list)
    asserted: dict[str, Size] = field(default_factory=dict)
    outputs: list[str | None] | None = None  # None if the code stops before its `return`
    writers: dict[str, list[int]] = field(default_factory=dict)
    _roots: dict[str, str] = field(default_factory=dict)
    _dtypes: dict[str, str] = field(default_factory=dict)
    _consumed: set[str] = field(default_factory=set)

    def read(self, statements: Iterable[Statement], caller: str | None = None) -> None:
        """Add the steps, buffers and outputs of `statements` of the function `caller`, in order of execution."""
        for statement in statements:
            node = statement.node
            if type(node) is cst.Assign and dotted(node.value) == "args":
                self.slots = list(tensor_names(node.targets[0].target))
                self._roots.update((slot, slot) for slot in self.slots)
            elif type(node) is not cst.Del:
                self._apply(read_statement(node), statement, caller)
            if type(node) is cst.Return and node.value:
                items = [item.value for item in node.value.elements] if type(node.value) is cst.Tuple else [node.value]
                self.outputs = [next(iter(self._resolve(tensor_names(item))), None) for item in items]

    def _apply(self, line: HostStatement, statement: Statement, caller: str | None) -> None:
        for name, size in line.asserted:
            self.asserted.setdefault(name, size)
        if line.buffer:
            self.buffers.append(line.buffer)
            self._roots[line.target] = line.target
            self._dtypes[line.target] = line.buffer.dtype or ""
        elif line.alias_of in self._roots:
            self._roots[line.target] = self._roots[line.alias_of]
        for traced in self.traced.get(statement, ()) if self.traced else ():
            self._traced_launch(traced, statement)
        for call in line.calls:
            if not call.launch and (call.name in self.cpp_kernels or "." in call.name):
                self._other_call(call, line.target, statement.line.number)
            elif call.launch and self.traced is None and (name := call.name.rpartition(".")[2]) in self.kernels:
                self.launches.append(self._launch(name, call, self.kernels[name], statement, caller))

    def _resolve(self, names: Iterable[str]) -> list[str]:
        return [self._roots[name] for name in names if name in self._roots]

    def _traced_launch(self, traced: Traced, statement: Statement) -> None:
        value, caller = traced.launch.value, traced.launch.caller
        call = read_call(cst.ensure_type(value.node, cst.Call), traced.name, True)
        launch = self._launch(traced.name, call, traced.signature, statement, caller.qualified_name if caller else None)
        numbers = ((name, as_int(argument.integer)) for name, argument in value.keywords.items())
        launch.numbers.update((name, number) for name, number in numbers if number is not None)
        if traced.path:
            self.imported_launches.append((launch, traced.path))
        else:
            self.launches.append(launch)

    def _launch(
        self, kernel: str, call: HostCall, signature: Signature, statement: Statement, caller: str | None
    ) -> RawLaunch:
        launch = RawLaunch(len(self.steps), kernel, call.grid, {}, {}, {}, call.keywords, statement, caller)
        reads: list[str] = []
        writes: list[str] = []
        for position, argument in enumerate(call.arguments):
            name = argument.keyword or (signature.names[position] if position < len(signature.names) else "")
            if argument.number is not None:
                launch.numbers[name] = argument.number
            elif roots := self._resolve(argument.tensors):
                launch.buffers[name] = roots[0]
                if dtype := self._dtypes.get(roots[0]):
                    launch.dtypes[name] = dtype
                writes += roots if name in signature.stores_to else ()
                reads += roots if name not in signature.stores_to or not name.startswith("out_ptr") else ()
        self._step("launch", kernel, statement.line.number, reads, writes)
        return launch

    def _other_call(self, call: HostCall, target: str, line: int) -> None:
        reads = self._resolve(name for arg in call.arguments if arg.keyword != "out" for name in arg.tensors)
        writes = self._resolve(name for arg in call.arguments if arg.keyword == "out" for name in arg.tensors)
        library = LIBRARY.match(call.name)
        if library:
            kind = "extern" if library[1] == "extern_kernels" else "aten"
            op = registry_name(call.name.replace("extern_kernels.", "aten.").replace("inductor_ops.", "inductor."))
        elif public := public_op(call.name):
            if self.traced is not None:  # an author's use of torch is no step
                return
            (kind, op), reads = public, self._resolve([call.name.partition(".")[0]]) + reads
        else:
            copy = call.name.endswith(".copy_")
            writes = self._resolve([call.name.partition(".")[0]]) if copy else reads
            self._step("copy" if copy else "cpp", "copy" if copy else call.name, line, reads, writes)
            return
        if (library[0] if library else call.name).endswith("_"):  # in place
            writes += reads[:1]
        if target:
            self._roots[target] = writes[0] if writes else target
            writes = writes or [target]
        self.library_calls.append(LibraryCall(len(self.steps), kind, op, call.name))
        self._step(kind, op, line, reads, writes)

    def _step(self, kind: str, name: str, line: int, reads: list[str], writes: list[str]) -> None:
        number = len(self.steps)
        depends_on = sorted({step for root in reads for step in self.writers.get(root, ())})
        self._consumed.update(reads)
        for root in writes:  # until a buffer is read, each writer is taken to fill a part of it, as in a `cat`
            self.writers[root] = [*(() if root in self._consumed else self.writers.get(root, ())), number]
            self._consumed.discard(root)
        unique = [tuple(dict.fromkeys(names)) for names in (reads, writes)]
        self.steps.append(Step(number, kind, name, line, unique[0], unique[1], tuple(depends_on)))
