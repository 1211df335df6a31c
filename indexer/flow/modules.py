"""A file's functions and global names, and the other files of its project that they come from."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import libcst as cst

from ..syntax import Source, Statement, descend
from ..syntax.caches import cached_property
from ..syntax.imports import Imported, imported
from ..syntax.nodes import dotted
from .fallbacks import clauses
from .values import Value

if TYPE_CHECKING:
    from .accesses import Access
    from .data import DataGraph
    from .frames import Frame

T = TypeVar("T")
Subject = TypeVar("Subject", bound="Function | DataGraph | Access")
# Gives the project's module of a qualified name, or None. The second argument is the module that imports it.
Loader = Callable[[str, "Module"], "Module | None"]


class Binding(NamedTuple):
    """A statement that binds a global name."""

    statement: Statement
    source: Imported | None  # if it is an import
    fallback: bool  # it is under `except`, for an older version, inside a function, or a conditional None


class Function:
    """A `def`, or the lambda `node` in a statement."""

    def __init__(
        self,
        module: "Module",
        statement: Statement,
        node: cst.FunctionDef | cst.Lambda | None = None,
        methods: dict[str, "Function"] | None = None,
        closure: "Frame | None" = None,
        memo: dict[object, Any] | None = None,
        scope: str = "",
    ) -> None:
        self.module, self.statement, self.closure = module, statement, closure
        self.lambda_ = node if type(node) is cst.Lambda else None
        self.name = "<lambda>" if self.lambda_ else statement.name
        self.methods = methods  # of its class
        self.memo = {} if memo is None else memo  # what analyses have worked out about it
        self.scope = scope  # the classes and functions around it, each followed by a dot

    def __repr__(self) -> str:
        return f"<function {self.name}>"

    @property
    def node(self) -> cst.FunctionDef | cst.Lambda:
        """The lambda, or the header of the `def`, which may not have been parsed before."""
        return self.lambda_ or cst.ensure_type(self.statement.node, cst.FunctionDef)

    @property
    def qualified_name(self) -> str:
        """Its name with those of the classes and functions around it, such as `Softmax.forward`."""
        return self.scope + self.name

    @cached_property
    def declared(self) -> dict[str, cst.Param]:
        """Its parameters in order, without `*args` and `**kwargs`."""
        params = self.node.params
        return {each.name.value: each for each in (*params.posonly_params, *params.params, *params.kwonly_params)}

    @cached_property
    def parameters(self) -> dict[str, Value]:
        """The value that stands for each parameter in the function's own trace."""
        return {name: Value("parameter", data=name, node=each.name) for name, each in self.declared.items()}

    @cached_property
    def constexprs(self) -> frozenset[str]:
        """The parameters that are annotated as `tl.constexpr`."""
        written = {name: each.annotation.annotation for name, each in self.declared.items() if each.annotation}
        texts = {name: dotted(node) or str(getattr(node, "value", "")) for name, node in written.items()}
        return frozenset(name for name, text in texts.items() if "constexpr" in text)

    @cached_property
    def is_jit(self) -> bool:
        """Whether `triton.jit` decorates or wraps it."""
        nodes = () if self.lambda_ else (each.node for each in reversed(self.statement.decorators))
        names = (dotted(node.func if type(node) is cst.Call else node) for node in nodes)
        return any(map(self.module.is_triton_jit, names)) or self.name in self.module.wrapped_by_jit


def memoized(analysis: Callable[[Subject], T]) -> Callable[[Subject], T]:
    """Keep the result of `analysis` in its argument's `memo`. Unlike with `functools.cache`, it is freed with that."""

    @wraps(analysis)
    def cached(subject: Subject) -> T:
        if analysis not in subject.memo:
            subject.memo[analysis] = analysis(subject)
        result: T = subject.memo[analysis]
        return result

    return cached


class Module:
    """One parsed file.

    Args:
        source: Its statements.
        name: Its qualified name, if it is part of a project.
        package: The package that its relative imports start from.
        loader: Finds the project's other modules. Without it, every import is external.
    """

    def __init__(
        self, source: Source, name: str = "", package: str | None = None, loader: Loader | None = None
    ) -> None:
        self.source, self.name, self.package, self._loader = source, name, package, loader
        self.bindings: dict[str, list[Binding]] = {}
        self.star_imports: list[str] = []
        self.functions: dict[Statement, Function] = {}  # at any depth, in source order
        self.classes: dict[Statement, dict[str, Function]] = {}
        self.globals: dict[str, Value | None] = {}  # those that have been looked up
        self.resolved: dict[str, Value] = {}  # likewise, by dotted name
        self._scan(source.body, in_fallback=False, scope="", methods=None)

    def __repr__(self) -> str:
        return f"<module {self.name}>"

    @property
    def in_project(self) -> bool:
        """Whether its imports may lead to other files."""
        return self._loader is not None

    def load(self, name: str) -> "Module | None":
        """Return the project's module `name`, or None if that is not in the project."""
        return self._loader(name, self) if self._loader else None

    def binding(self, name: str) -> Binding | None:
        """Return the binding of `name` that is in use: the last one that is not a fallback."""
        found = self.bindings.get(name, [])
        for each in reversed(found):
            if not each.fallback:
                return each
        return found[0] if found else None

    def made_from(self, name: str, may_give: Callable[[Statement], bool]) -> list[str]:
        """Return the globals that import `name`, or that another statement binds which `may_give` it."""
        return [
            bound
            for bound, bindings in self.bindings.items()
            if any(source.name == name if source else may_give(statement) for statement, source, _ in bindings)
        ]

    def jit_functions(self) -> list[Function]:
        """Return its kernels and device functions."""
        return [function for function in self.functions.values() if function.is_jit]

    def is_triton_jit(self, name: str) -> bool:
        """Return whether the dotted `name` is `triton.jit`, even after `from .compat import triton`."""
        root, dot, rest = name.partition(".")
        binding = self.binding(root)
        if binding and binding.source:
            root = binding.source.target
        elif binding and type(node := binding.statement.node) is cst.Assign:
            root = dotted(node.value)
        elif root == "jit" and "triton" in self.star_imports:
            return True
        parts = (root + dot + rest).split(".")
        return parts[-1] == "jit" and "triton" in parts

    @cached_property
    def wrapped_by_jit(self) -> dict[str, str]:
        """The functions that are passed to `triton.jit` in an assignment, each with the name that the result gets."""
        nodes = [each.node for each in descend(self.source.body) if "jit(" in each.line.text]
        return {
            dotted(call.args[0].value): dotted(node.targets[0].target)
            for node in nodes
            if type(node) is cst.Assign and type(call := node.value) is cst.Call
            if call.args and self.is_triton_jit(dotted(call.func))
        }

    def _scan(self, body: list[Statement], in_fallback: bool, scope: str, methods: dict[str, Function] | None) -> None:
        """Record the functions and bindings in `body`. Only imports and global assignments need their `node`."""
        local = bool(scope)
        if local:  # no other statement in a function or class binds a global
            body = [each for each in body if each.keyword or "import" in each.line.text]
        for statement, fallback in clauses(body, in_fallback):
            if statement.keyword == "def":
                function = self.functions[statement] = Function(self, statement, None, methods, scope=scope)
                if methods is not None:
                    methods[function.name] = function
                self._bind(function.name, Binding(statement, None, fallback or local))
                self._scan(statement.body, fallback, f"{function.qualified_name}.", None)
            elif statement.keyword == "class":
                self._bind(statement.name, Binding(statement, None, fallback or local))
                self._scan(
                    statement.body, fallback, f"{scope}{statement.name}.", self.classes.setdefault(statement, {})
                )
            elif statement.body:
                self._scan(statement.body, fallback, scope, methods)
            elif "import" in statement.line.text and type(statement.node) in (cst.Import, cst.ImportFrom):
                self._import(statement, fallback or local)
            elif not local:
                for name in assigned_names(node := statement.node):
                    absent = bool(statement.line.indent) and dotted(getattr(node, "value", None)) == "None"
                    self._bind(name, Binding(statement, None, fallback or absent))

    def _import(self, statement: Statement, fallback: bool) -> None:
        for item in imported(statement.node, self.package):
            if item.name == "*":
                self.star_imports.append(item.module)
            else:
                self._bind(item.local, Binding(statement, item, fallback))

    def _bind(self, name: str, binding: Binding) -> None:
        self.bindings.setdefault(name, []).append(binding)


def assigned_names(node: cst.CSTNode) -> Iterator[str]:
    """Yield the variables that the statement or loop header `node` assigns."""
    stack: list[cst.CSTNode] = []
    if type(node) is cst.Assign:
        stack += [each.target for each in node.targets]
    elif type(node) is cst.AugAssign or type(node) is cst.For or (type(node) is cst.AnnAssign and node.value):
        stack.append(node.target)
    for target in stack:
        if type(target) is cst.Name:
            yield target.value
        elif type(target) is cst.Tuple or type(target) is cst.List:
            stack += [each.value for each in target.elements]
