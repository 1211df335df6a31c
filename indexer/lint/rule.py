"""What a lint rule is given, and what it returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from ..flow import Function, Launch, Module, launches, trace
from .references import Reference, is_for_a_fork, references
from .releases import Release, release
from .suppression import Suppression
from .written import Written, unconditional

Severity = Literal["error", "warning", "note"]


class ProjectFile(NamedTuple):
    """A file that a search of the project has found. It is parsed only if `module` is called."""

    path: str
    text: str
    module: Callable[[], Module]


@dataclass(eq=False)
class File:
    """One file, as a rule sees it."""

    module: Module
    triton: str | None = None  # the release to check against; None for the newest that is known
    project: Sequence["File"] = ()  # all files that are checked together, this one included
    embedded: bool = False  # it is a kernel in a string of Inductor's, so its launches are not known
    search: Callable[[str], Sequence[ProjectFile]] | None = None  # finds the files that have an identifier
    suppressions: Sequence[Suppression] = ()  # its comments that hide findings

    @property
    def release(self) -> Release:
        """The release of Triton to check against."""
        return release(self.triton)

    @cached_property
    def statements(self) -> list[Written]:
        """The statements, at any depth, that `release` must accept.

        Those under a test of a version are left out, and so are all in a file for another maker's build of Triton.
        """
        found = unconditional(self.module)
        return [] if is_for_a_fork(self.module, found) else found

    @cached_property
    def references(self) -> list[Reference]:
        """Its uses of Triton's names, except for those under `try` or a test of a version."""
        return list(references(self.module, self.statements))

    @cached_property
    def launches(self) -> list[Launch]:
        """The launches that are written in this file. Their kernels may be in other files."""
        return launches(self.module)

    def launches_of(self, kernel: Function) -> list[Launch]:
        """Return the launches of `kernel` in all files that are being checked."""
        if "launches" not in kernel.memo:
            files = self.project or [self]
            kernel.memo["launches"] = [each for file in files for each in file.launches if each.kernel is kernel]
        found: list[Launch] = kernel.memo["launches"]
        return found

    @cached_property
    def kernels(self) -> list[Function]:
        """Its `@triton.jit` functions, except for device functions: those that are called or return a value."""
        functions = self.module.jit_functions()
        called = {value.data for each in functions for value in trace(each).values if value.op == "call"}
        return [
            each
            for each in functions
            if self.launches_of(each) or (each not in called and trace(each).result.op == "constant")
        ]


class Violation(NamedTuple):
    """One fault that a rule has found."""

    line: int  # in the file that is being checked
    message: str
    kernel: Function | None


class Rule(NamedTuple):
    """A rule. Its file defines it as `RULE`, and gives it its name and, by the docstring, its page in the manual.

    The examples are its tests. They may use `torch`, `triton` and `tl` without importing them.
    """

    check: Callable[[File], Iterable[Violation]]
    severity: Severity
    invalid: tuple[str, ...]  # code in which exactly the lines that end in `# !` are flagged; the manual has the first
    valid: tuple[str, ...]  # code that it must accept; the first is the mended form of the first invalid one
    default: bool = True  # false for a rule that is too often wrong to run unasked
