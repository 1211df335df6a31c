"""Converts a module to a KernelBench problem: a class `Model`, built from a flat `get_init_inputs()` list."""

import ast
import re

import libcst as cst

from ...runtime.errors import first_line
from . import traits
from .adapter import Needs, adapter
from .records import UnfitError

_SCOPES = (ast.FunctionDef, ast.ClassDef, ast.Lambda, ast.comprehension)  # in which a plain `super()` does not work
_OTHER_GENERATOR = re.compile(r"\brandom\.\w|\brandom import\b|\.rvs\(")
_RANDOM_IN_TRAINING = re.compile(r"Dropout|dropout\w*\(|RReLU|\.training\b|\bTransformer|\bdropout *=")
_IN_PLACE_LAYER = re.compile(r"inplace *= *(?!False)|(?:ReLU6?|ELU|Dropout\w*|SiLU|Hard\w+)\([^()]*True\)")
# `super(self.__class__, self)` recurses without end once the class has a subclass, as the adapter is.
_DYNAMIC_SUPER = re.compile(r"\bsuper\((?:self\.__class__|type\(self\)), *self\)")


class _Rename(cst.CSTTransformer):
    """Renames variables, but not attributes, keyword arguments or the names that imports refer to."""

    def __init__(self, names: dict[str, str]) -> None:
        self.names = names

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.Name:
        return updated_node.with_changes(value=self.names.get(updated_node.value, updated_node.value))

    def leave_Attribute(self, original_node: cst.Attribute, updated_node: cst.Attribute) -> cst.Attribute:
        return updated_node.with_changes(attr=original_node.attr)

    def leave_Arg(self, original_node: cst.Arg, updated_node: cst.Arg) -> cst.Arg:
        return updated_node.with_changes(keyword=original_node.keyword)

    def leave_ImportAlias(self, original_node: cst.ImportAlias, updated_node: cst.ImportAlias) -> cst.ImportAlias:
        name = original_node.name
        if isinstance(name, cst.Name) and name.value in self.names and not original_node.asname:
            return original_node.with_changes(asname=cst.AsName(cst.Name(self.names[name.value])))
        return updated_node.with_changes(name=name)


def as_problem(code: str, entry_point: str, adapt: bool = True) -> str:
    """Return a module as a KernelBench problem.

    Args:
        code: The module's code.
        entry_point: The class that becomes `Model`.
        adapt: Whether to make up for the evaluator, which casts every input to floating point, stays in train mode,
            gives both sides the same input tensors, and compares one output tensor.

    Raises:
        UnfitError: The code is not Python, or no adapter can make it agree with itself.
    """
    if not entry_point.isidentifier():
        raise UnfitError(f"its entry point {entry_point!r} is not a name")
    try:
        tree = ast.parse(code.removeprefix("\ufeff"))
        paired = _returns_pair(tree)
        needs = _needs(tree, entry_point, is_problem=not paired and entry_point == "Model") if adapt else Needs()
        return _problem(_with_plain_super(code, tree) if adapt else code, entry_point, paired, needs)
    except (SyntaxError, ValueError, RecursionError, cst.ParserSyntaxError) as error:
        raise UnfitError(f"its module cannot be parsed: {first_line(error)}") from error


def _needs(tree: ast.Module, entry_point: str, is_problem: bool) -> Needs:
    """Decide what to adapt. A module written for KernelBench (`is_problem`) keeps train mode and in-place layers."""
    if call := traits.random_call(tree):
        raise UnfitError(f"it draws random numbers with {call}")
    if name := traits.unset_parameter(tree):
        raise UnfitError(f"its parameter {name} is never initialised")
    text = ast.unparse(tree)
    return Needs(
        eval_mode=not is_problem or bool(_RANDOM_IN_TRAINING.search(text)),
        seeds=bool(_OTHER_GENERATOR.search(text)),
        dtypes=traits.may_take_other_dtypes(tree),
        copied_inputs=traits.may_change_inputs(tree) or (not is_problem and bool(_IN_PLACE_LAYER.search(text))),
        one_tensor=traits.may_return_several(tree, entry_point),
    )


def _with_plain_super(code: str, tree: ast.Module) -> str:
    """Write `super(Class, self).forward` as `super().forward`.

    KernelBench runs a CUDA solution in the problem's namespace, where a class of the same name would replace `Class`.
    """
    for owner in (node for node in tree.body if isinstance(node, ast.ClassDef)):
        call = f"super({owner.name}, self).forward"
        statements = (line for method in owner.body if isinstance(method, ast.FunctionDef) for line in method.body)
        plain = (line for line in statements if not any(isinstance(node, _SCOPES) for node in ast.walk(line)))
        if 0 < code.count(call) == sum(ast.unparse(line).count(call) for line in plain):
            code = code.replace(call, "super().forward")
    return code


def _problem(code: str, entry_point: str, paired: bool, needs: Needs) -> str:
    subclassed = paired or any(needs)
    if not subclassed and entry_point == "Model":
        return code
    names = {"Model": _unused_name("OriginalModel", code)}
    if paired:
        names["get_init_inputs"] = _unused_name("get_init_arguments", code)
    renamed = cst.parse_module(code.removeprefix("\ufeff")).visit(_Rename(names)).code.rstrip() + "\n"
    base, arguments = names.get(entry_point, entry_point), names.get("get_init_inputs")
    if not subclassed:
        return f"{renamed}\n\nModel = {base}\n"
    return f"{_DYNAMIC_SUPER.sub('super()', renamed)}\n\n{adapter(base, arguments, needs)}"


def _returns_pair(tree: ast.Module) -> bool:
    """Return whether `get_init_inputs()` gives `[args, kwargs]`, as in KernelBook."""
    for function in tree.body:
        if isinstance(function, ast.FunctionDef) and function.name == "get_init_inputs":
            match function.body[-1]:
                case ast.Return(ast.List([ast.List() | ast.Tuple(), ast.Dict()])):
                    return True
                case ast.Return(ast.Tuple([ast.List() | ast.Tuple(), ast.Dict()])):
                    return True
    return False


def _unused_name(name: str, code: str) -> str:
    while name in code:
        name += "_"
    return name
