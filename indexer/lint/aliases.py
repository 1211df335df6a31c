"""Finds the other names that a module gives a function, as in `from .ops import launch as go` and `go = launch`."""

import re

from ..flow import Function, Module
from ..flow.calls import autograd_class
from ..flow.lookup import resolve
from ..syntax.words import has_word, word_ends

_RENAMED = re.compile(r"[\s\\]+as\b")
_CALLED_OR_QUOTED = re.compile(r"""[\w.]*[(\['"]""")
_ASSIGNED = re.compile(r"[ \t]*\w+ *(:[^=]*)?=[^=]")
_IN_IMPORT = re.compile(r"import\b(?: *\([\w\s,]*|[\w ,]*)")
_LOOK_BACK = 200  # characters


def may_rename(text: str, name: str) -> bool:
    """Return whether the module `text` may bind another global to `name`. Most cannot, and need no parsing."""
    return any(_may_be_bound(text, end - len(name), end) for end in word_ends(text, name))


def _may_be_bound(text: str, start: int, end: int) -> bool:
    if _RENAMED.match(text, end):
        return True
    before = text[max(start - _LOOK_BACK, 0) : start].split("\n")
    is_continued = len(before) > 1 and before[-2].rstrip().endswith(("= (", "= \\"))
    return not _CALLED_OR_QUOTED.match(text, end) and (is_continued or bool(_ASSIGNED.match(before[-1])))


def may_use_as_value(text: str, name: str) -> bool:
    """Return whether `text` has `name` anywhere but in a call or an import. Any global may then stand for it."""
    ends = (end for end in word_ends(text, name) if not _CALLED_OR_QUOTED.match(text, end))
    return not all(_IN_IMPORT.fullmatch(text, max(text.rfind("import ", 0, end), 0), end) for end in ends)


def aliases_in(module: Module, function: Function, name: str) -> list[str]:
    """Return the globals of `module` that are made from `name` and stand for `function` or for its class."""
    if ("aliases", module, name) not in function.memo:
        names = [name]
        for known in names:
            found = (each for each in _made_from(module, known) if each not in names)
            names += [each for each in found if stands_for(module, each, function)]
        function.memo["aliases", module, name] = names[1:]
    aliases: list[str] = function.memo["aliases", module, name]
    return aliases


def stands_for(module: Module, name: str, function: Function) -> bool:
    """Return whether the global `name` of `module` is `function`, its class, or the `apply` of its class."""
    value = resolve(module, name)
    value = autograd_class(value) or value
    return value.data is function if value.op == "function" else value.op == "class" and value.data is function.methods


def _made_from(module: Module, name: str) -> list[str]:
    """Return the globals that import `name` with `as`, or whose assignment has `name` in it."""
    return module.made_from(name, lambda statement: not statement.keyword and has_word(statement.line.text, name))
