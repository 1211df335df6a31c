"""Spells a module as words in prefix form, and tells the names that its author chose from those of libraries."""

import ast
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from ...indexer.catalog import api
from .outline import Function, Outline, is_name, parameters, qualify

GLOBAL, MEMBER, KEYWORD = 0, -1, -2  # the scopes that are not a function's
_FIXED = frozenset({"forward", "backward", "get_inputs", "get_init_inputs"})  # called by name from outside
LAYER_MEMBERS = frozenset({"weight", "bias", "data", "shape", "dtype", "device", "training"})
_UNSPOKEN = frozenset({"ctx", "kind", "type_comment", "type_params", "simple"})


class Own(NamedTuple):
    """A name that the author was free to choose. `meaning` stays the same when it is renamed consistently."""

    written: str
    scope: int
    meaning: str


Word = str | Own


@cache
def _fields(kind: type[ast.AST], bare: bool) -> tuple[str, ...]:
    left_out = _UNSPOKEN | {"annotation", "returns"} if bare else _UNSPOKEN
    return tuple(name for name in kind._fields if name not in left_out)


class Speller:
    """`bare` also leaves out type annotations and the arguments of `super`."""

    def __init__(self, module: Outline, entry_point: str, bare: bool = False) -> None:
        self.module, self.entry_point, self.bare = module, entry_point, bare
        self.words: list[Any] = []
        self.bound: set[str] = set()  # in the scope that is being read
        self.scopes = 0
        self.receiver: str | None = None  # what the method calls `self`
        self.in_class = self.in_init_inputs = False

    def spell(self, statements: Iterable[ast.stmt]) -> list[list[Word]]:
        """The words of each statement."""
        ends = [0]
        for statement in statements:
            self._visit(statement)
            ends.append(len(self.words))
        self._close(0, GLOBAL)
        words = [self._qualified(word) if type(word) is list else word for word in self.words]
        return [list(filter(None, words[start:end])) for start, end in pairwise(ends)]

    def _visit(self, node: Any) -> None:
        kind = type(node)
        if kind is ast.Name:
            self._name(node.id, type(node.ctx) is not ast.Load)
        elif kind is ast.Constant:
            self.words.append(f"={hex(node.value) if type(node.value) is int else ascii(node.value)}")
        elif kind is list:
            self.words.append(f"[{len(node)}")
            for item in node:
                self._visit(item)
        elif special := _SPECIAL.get(kind):
            special(self, node)
        elif isinstance(node, ast.AST):
            self._parts(node)
        else:
            self.words.append(f"'{node}")

    def _parts(self, node: ast.AST, skip: int = 0) -> None:
        self.words.append(f"<{type(node).__name__}")
        kind: Any = type(node)
        for name in _fields(kind, self.bare)[skip:]:
            self._visit(getattr(node, name))

    def _name(self, name: str, binds: bool) -> None:
        """A name stays open, as a list that its attributes join, until a scope that binds it closes."""
        if binds and self.in_class:
            self.words.append(self._member(name))
            return
        if binds:
            self.bound.add(name)
        self.words.append([name])

    def _close(self, start: int, scope: int) -> None:
        words, bound = self.words, self.bound
        for index in range(start, len(words)):
            word = words[index]
            if type(word) is list and word[0] in bound and not (scope == GLOBAL and word[0] in _FIXED):
                words[index] = Own(word[0], scope, word[0])
                words[index + 1 : index + len(word)] = map(self._of_variable, word[1:])

    def _qualified(self, chain: list[str]) -> str:
        name = self.module.imports.get(chain[0], chain[0])
        for part in chain[1:]:
            name = qualify(name, part)
        return name

    def _member(self, name: str) -> Word:
        own = name in self.module.members and name not in _FIXED and not name.endswith("__")
        return Own(f".{name}", MEMBER, name) if own else f".{name}"

    def _foreign(self, name: str) -> Word:
        """An attribute of something other than `self`: in `x.relu()` it is torch's, whatever `self.relu` is."""
        return f".{name}" if name in api().methods or name in LAYER_MEMBERS else self._member(name)

    def _of_variable(self, name: str) -> Word:
        """`config.width` is not `self.width`. Only a method is taken to be the module's own here."""
        return self._foreign(name) if self._named(name) else f".{name}"

    def _attribute(self, node: ast.expr) -> None:
        names: list[str] = []
        while type(node) is ast.Attribute:
            names.insert(0, node.attr)
            node = node.value
        if type(node) is ast.Name and node.id != self.receiver:
            self.words += [[node.id, *names], *[""] * len(names)]
            return
        self.words.append(f"<Attribute{len(names)}")
        self._visit(node)
        first = self._member if type(node) is ast.Name else self._foreign
        self.words += [first(names[0]), *map(self._foreign, names[1:])]

    def _class(self, node: ast.ClassDef) -> None:
        self._name(node.name, True)
        outer, self.in_class = self.in_class, True
        self._parts(node, skip=1)
        self.in_class = outer

    def _function(self, node: Function | ast.Lambda) -> None:
        name, names = getattr(node, "name", ""), parameters(node.args)
        if name:
            self._name(name, True)
        outer, start = (self.bound, self.receiver, self.in_class, self.in_init_inputs), len(self.words)
        if name and self.in_class:
            static = any(is_name(item, "staticmethod") for item in getattr(node, "decorator_list", ()))
            self.receiver = names[0] if names and not static else None
        self.bound, self.in_class, self.in_init_inputs = set(), False, name == "get_init_inputs"
        self._parts(node, skip=bool(name))
        self.scopes += 1
        self._close(start, self.scopes)
        self.bound, self.receiver, self.in_class, self.in_init_inputs = outer

    def _parameter(self, node: ast.arg) -> None:
        self._name(node.arg, True)
        self._parts(node, skip=1)

    def _handler(self, node: ast.ExceptHandler) -> None:
        self.words.append("<ExceptHandler")
        self._visit([node.type, node.name and ast.Name(node.name, ast.Store()), node.body])

    def _call(self, node: ast.Call) -> None:
        arguments = [] if self.bare and is_name(node.func, "super") else node.args
        self.words.append(f"<Call{len(arguments)},{len(node.keywords)}")
        for part in (node.func, *arguments):
            self._visit(part)
        for keyword in node.keywords:
            self.words.append(self._keyword(keyword.arg or "**", self._callees(node.func)))
            self._visit(keyword.value)

    def _callees(self, callee: ast.expr) -> list[Function]:
        """The module's own functions that a call may reach."""
        if type(callee) is ast.Name and (found := self.module.definitions.get(callee.id)):
            inner = found.body if isinstance(found, ast.ClassDef) else [found]
            return [node for node in inner if isinstance(node, Function)] + self._named("__init__")
        if type(callee) is not ast.Attribute:
            return []
        if is_name(callee.value, self.receiver):
            return self._named(callee.attr) or self._named("forward")
        return self._named(callee.attr) if type(callee.value) is ast.Call else []

    def _named(self, name: str) -> list[Function]:
        return [function for function in self.module.functions if function.name == name]

    def _keyword(self, name: str, callees: list[Function]) -> Word:
        for function in callees:
            if name in (names := parameters(function.args)):
                return Own(f"{name}=", KEYWORD, str(names.index(name)))
        return f"{name}="

    def _dict(self, node: ast.Dict) -> None:
        """The keys that `get_init_inputs` returns are the entry point's keywords."""
        self.words.append(f"<Dict{len(node.keys)}")
        for key, value in zip(node.keys, node.values, strict=True):
            if self.in_init_inputs and type(key) is ast.Constant and type(key.value) is str:
                self.words.append(self._keyword(ascii(key.value)[1:-1], self._callees(ast.Name(self.entry_point))))
            else:
                self._visit(key)
            self._visit(value)


_SPECIAL: dict[type, Any] = {
    ast.Attribute: Speller._attribute,
    ast.Call: Speller._call,
    ast.ClassDef: Speller._class,
    ast.Dict: Speller._dict,
    ast.ExceptHandler: Speller._handler,
    ast.arg: Speller._parameter,
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda), Speller._function),
}
