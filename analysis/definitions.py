"""Finds the kernels and classes in a text, and compares two versions of one. `origins` and `diff` build on it."""

import ast
import re
import textwrap
import threading
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import dropwhile, takewhile
from typing import NamedTuple

from ..indexer.syntax.lines import logical_lines, normalise
from .duplicates.fingerprint import Fingerprint
from .duplicates.kernels import are_near, kernel_fingerprint, kernel_profile, likeness
from .duplicates.outline import Definition as Node
from .duplicates.outline import outline
from .shingles import Definition, Shingles, definitions, dice_coefficient

MIN_FEATURES = 20  # a smaller function is like too many others to be recognised without its name
JIT = r"@[\w.]*jit\b(?!\.)"
JIT_CALL = re.compile(r"triton\.jit\(\s*(\w+)\s*[,)]")  # in place of a decorator
_WORTH_READING = re.compile(rf"{JIT}|class\s")
_SECTION = re.compile(r"\n\n(?=@|def |class )")
_PARSING = threading.Lock()  # parsing changes the process's warning filters and recursion limit


class Code:
    """The text of a `@triton.jit` function or of a class, with its decorators. Its properties are cached."""

    def __init__(self, name: str, text: str, is_class: bool = False) -> None:
        self.name, self.text, self.is_class = name, text, is_class

    @cached_property
    def fingerprint(self) -> Fingerprint:
        """The hashes and features of a kernel."""
        with _PARSING:
            return kernel_fingerprint(self.text)

    @cached_property
    def shingles(self) -> Shingles:
        """Its sequences of three tokens, without its decorators."""
        lines = dropwhile(lambda line: line.text.startswith("@"), logical_lines(self.text))
        return Definition("", self.name, list(lines)).shingles()

    @cached_property
    def tuning(self) -> Shingles:
        """The same for its decorators, other than `@triton.jit`."""
        lines = takewhile(lambda line: line.text.startswith("@"), logical_lines(self.text))
        return Definition("", self.name, [line for line in lines if not re.match(JIT, line.text)]).shingles()

    @property
    def body(self) -> str:
        """Equal for versions that differ only in name, decorators, comments, layout and a kernel's variable names."""
        return self._parts[1].replace(self.name, "") if self.is_class else self.fingerprint.renamed

    @property
    def decorators(self) -> str:
        """Its decorators, in one spelling."""
        return self._parts[0]

    @property
    def plain(self) -> str:
        """Its text with one statement a line, and without comments and docstrings."""
        return "".join(self._parts)

    @cached_property
    def _parts(self) -> tuple[str, str]:
        with _PARSING, suppress(RecursionError, ValueError):
            module = outline(textwrap.dedent(self.text))
            if module and module.body and isinstance(node := module.body[0], Node):
                decorators, node.decorator_list = node.decorator_list, []
                return "".join(f"@{ast.unparse(each)}\n" for each in decorators), ast.unparse(node)
        return "", self.text

    def likeness(self, other: "Code") -> float:
        """Return how alike two kernels or two classes are, from 0 to 1."""
        return self.wording(other) if self.is_class else likeness(self.fingerprint, other.fingerprint)

    def is_near(self, other: "Code") -> bool:
        """Return whether two kernels are near copies, as in `kernel_copies`. Tiny ones never are."""
        ours, theirs = (kernel_profile(each.fingerprint, [each.name]) for each in (self, other))
        return len(ours.features) >= MIN_FEATURES and are_near(ours, theirs)

    def wording(self, other: "Code") -> float:
        """Return how alike two texts are as written, with their names but without decorators, from 0 to 1."""
        return dice_coefficient(self.shingles, other.shingles)


def code_outside(text: str, lines: Collection[int]) -> str:
    """Return `text` in one layout, without imports, comments, docstrings and the definitions that start on `lines`.

    Code that does not parse gives an empty string.
    """

    class Remover(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST | None:
            return None if isinstance(node, Node) and node.lineno in lines else self.generic_visit(node)

    with _PARSING, suppress(RecursionError, ValueError):
        if module := outline(text):
            return ast.unparse(Remover().generic_visit(ast.Module(module.body, [])))
    return ""


def helpers(text: str, owners: Collection[str]) -> dict[str, list[str]]:
    """Return for each of `owners` the other top-level definitions in `text` that it names, or that those do.

    One owner is no helper of another, and neither is what only it names. Code that does not parse has no helpers.
    """
    defined = {}
    with _PARSING, suppress(RecursionError, ValueError):
        defined = module.definitions if (module := outline(text)) else {}
    named = {
        name: {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and each.id in defined}
        for name, node in defined.items()
    }
    found = {}
    for owner in owners:
        reached = [owner]
        for name in reached:
            reached += sorted(named.get(name, set()).difference(reached, owners))
        found[owner] = reached[1:]
    return found


class Located(NamedTuple):
    """A kernel or class in a text, from the line of its `def` or `class` to its last."""

    code: Code
    line: int
    end_line: int


class Scanner:
    """Finds definitions in many versions of the same files. Equal texts are read once, and share one `Code`."""

    def __init__(self) -> None:
        self._sections: dict[tuple[str, ...], list[Located]] = {}
        self._codes: dict[str, Code] = {}

    def scan(self, text: str) -> list[Located]:
        """Return the `@triton.jit` functions and the classes in `text`, at any depth."""
        found, offset, wrapped = [], 0, JIT_CALL.findall(text)
        for section in _SECTION.split(normalise(text)):
            names = [name for name in wrapped if f"def {name}" in section]
            if names or _WORTH_READING.search(section):
                if (key := (section, *names)) not in self._sections:
                    self._sections[key] = list(self._read(section, names))
                found += [Located(code, offset + line, offset + end) for code, line, end in self._sections[key]]
            offset += section.count("\n") + 2
        return found

    def _read(self, section: str, wrapped: list[str]) -> Iterator[Located]:
        lines = section.split("\n")
        for item in definitions(section):
            is_jit = item.name in wrapped or any(re.match(JIT, line.text) for line in item.decorators)
            if is_jit or item.keyword == "class":
                first = item.decorators[0].number if item.decorators else item.line
                text = "\n".join(lines[first - 1 : item.end_line])
                code = self._codes.setdefault(text, Code(item.name, text, item.keyword == "class"))
                yield Located(code, item.line, item.end_line)
