"""A file's statements as they are written, for the rules on names and syntax. Those under a version test are left out.

What is worked out from one statement's tree is cached, because texts that share a line share its tree.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import libcst as cst

from ..flow import Function, Module
from ..syntax import Statement
from ..syntax.limits import CACHED_LINES
from ..syntax.nodes import line_offset, walk
from .scopes import local_names

# Words that show a test of what is installed. Whether Triton or a GPU is there at all says nothing of the release.
_VERSION_TEST = re.compile(
    r"version|hasattr|getattr|find_spec|signature|support|vendor|backend|(triton|torch)\w*\d|(?<![a-z])(npu|xpu|ascend)"
    r"|has_(?!triton\b)|(?<!triton_)(?<!cuda\.is_)available",
    re.IGNORECASE,
)
_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*")
_CONDITIONAL = re.compile(r"\b(if|and|or)\b")


class Written(NamedTuple):
    """A statement or a decorator, and what it stands in."""

    statement: Statement
    function: Function | None  # the innermost one around it
    tried: bool  # an exception from it would be caught, or it handles one

    @property
    def kernel(self) -> Function | None:
        """Its function, if that is a kernel or a device function."""
        return self.function if self.function and self.function.is_jit else None


def unconditional(module: Module) -> list[Written]:
    """Return the statements of `module` that are not under a test of a version or a feature, in source order."""
    return list(_block(module, module.source.body, None, False))


def line_of(statement: Statement, node: cst.CSTNode) -> int:
    """Return the line on which `node`, a part of `statement`, starts."""
    line = statement.line
    first = next((each for each in walk(node) if type(each) is cst.Name), node) if "\n" in line.text else node
    return line.number + line_offset(statement.node, line.text, first)


def _block(module: Module, body: list[Statement], function: Function | None, tried: bool) -> Iterator[Written]:
    tested = False  # in this chain of `if`, `elif` and `else`
    for position, statement in enumerate(body):
        keyword, text = statement.keyword, statement.line.text
        tested = tested and keyword in ("elif", "else")
        if keyword in ("if", "elif") or (not keyword and len(text) < 500 and _CONDITIONAL.search(text)):
            tested = tested or _tests_version(module, function, text)
        if tested and keyword == "if" and statement.body and type(statement.body[-1].node) is cst.Return:
            return
        if tested or any("skipif" in each.line.text for each in statement.decorators):
            continue
        for each in (*statement.decorators, statement):
            yield Written(each, function, tried)
        if keyword == "def":
            yield from _block(module, statement.body, module.functions[statement], False)
        elif statement.body:
            caught = keyword == "try" and any(each.keyword == "except" for each in body[position + 1 : position + 2])
            caught |= keyword == "except" or (keyword == "else" and body[position - 1].keyword == "except")
            caught |= keyword == "with" and bool(re.search(r"suppress|raises", text))
            yield from _block(module, statement.body, function, tried or caught)


def _tests_version(module: Module, function: Function | None, text: str) -> bool:
    """A global counts by its name or its definition. A parameter or a kernel's own `HAS_BIAS` does not count."""
    own = (local_names(function) if function.is_jit else function.declared) if function else ()
    text = _NAME.sub(lambda match: "" if match[0] in own else match[0], text)
    bindings = (each for name in _names(text) for each in module.bindings.get(name, ()) if not each.source)
    return _has_sign(text) or any(each.fallback or _has_sign(each.statement.line.text) for each in bindings)


@lru_cache(maxsize=CACHED_LINES)
def _names(text: str) -> frozenset[str]:
    return frozenset(_NAME.findall(text))


def _has_sign(text: str) -> bool:
    return _VERSION_TEST.search(text) is not None
