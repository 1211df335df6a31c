"""Reads from a module's source the traits that KernelBench's evaluator cannot handle.

Nothing is executed. The functions named `may_...` err towards True, which only adds an adapter that changes nothing.
"""

import ast
import re
from collections.abc import Iterator

_SET_UP = ("__init__", "get_inputs", "get_init_inputs")
_OTHER_DTYPE = re.compile(
    r"\b(?:dtype|randint\w*|randperm|arange|multinomial|arg\w+|one_hot|u?int\d*|long|short|byte|bool|c(?:omplex|float)\d*"
    r"|(?:as_)?tensor|from_numpy|full|(?:Long|Int|Bool|Byte)Tensor|[gl][te]|eq|ne)\b|[<>]|[=!]="
)
_SEVERAL = re.compile(
    r"tuple|list|\w*[dD]ict|zip|map|sorted|reversed|\w*split\w*|chunk|unbind|sort|topk|kthvalue|mode|cum(?:max|min)|aminmax"
    r"|\w+_mean|meshgrid|broadcast_tensors|svd|qr|eigh?|slogdet|unique\w*|\w+_with_indices|multi_head_attention_forward"
    r"|item|tolist|numpy|size|float|int|len|[A-Z]\w*"
)
_SEVERAL_ALONG_A_DIM = ("max", "min", "median", "nanmedian")
_LAYER_OF_SEVERAL = re.compile(r"\b(?:LSTM|LSTMCell|GRU|RNN|MultiheadAttention|return_indices)\b")
_DRAWS = re.compile(
    r"rand(?:n|int|perm)?(?:_like)?|(?:bernoulli|normal|uniform|exponential)_?|multinomial|gumbel_softmax"
)
_VIEWS = re.compile(
    r"view\w*|reshape\w*|(?:un)?(?:squeeze|flatten)|transpose|permute|t|contiguous|float|to|type\w*|detach|expand\w*|narrow"
    r"|split|chunk|unbind|\w*dropout\w*|\w+_"
)


def _name(node: ast.AST) -> str:
    """Return the last name of a variable, an attribute or a call: `c` for `a.b.c(d)`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _functions(tree: ast.AST, *names: str) -> list[ast.FunctionDef]:
    found = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    return [function for function in found if not names or function.name in names]


def forward_functions(tree: ast.Module) -> list[ast.FunctionDef]:
    """Return each `forward`, and the functions that those name, directly or not."""
    found = _functions(tree, "forward")
    for function in found:
        names = {_name(node) for node in ast.walk(function)}
        found += [f for f in _functions(tree) if f.name in names and f.name not in _SET_UP and f not in found]
    return found


def _bindings(function: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Yield the target and the value of each assignment."""
    for node in ast.walk(function):
        if isinstance(node, ast.Assign):
            yield from ((target, node.value) for target in node.targets)
        elif isinstance(node, ast.AnnAssign | ast.NamedExpr) and node.value:
            yield node.target, node.value


def may_take_other_dtypes(tree: ast.Module) -> bool:
    """Return whether `get_inputs` may give a tensor of integers, booleans or complex numbers."""
    code = [*_functions(tree, "get_inputs")]
    named = {_name(node) for function in code for node in ast.walk(function)}
    helpers = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name in named]
    values = [node for node in tree.body if isinstance(node, ast.Assign) and _name(node.targets[0]) in named]
    return any(_OTHER_DTYPE.search(ast.unparse(node)) for node in (*code, *helpers, *values))


def may_return_several(tree: ast.Module, entry_point: str) -> bool:
    """Return whether the module may return anything but one tensor."""
    functions, text = forward_functions(tree), ast.unparse(tree)
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef) and node.name == entry_point]
    own = _functions(classes[-1], "forward") if classes else []

    def returns(function: ast.FunctionDef, seen: frozenset[ast.AST]) -> bool:
        values = [node.value for node in ast.walk(function) if isinstance(node, ast.Return) and node.value]
        return any(several(value, function, seen) for value in values)

    def from_layer(seen: frozenset[ast.AST]) -> bool:
        others = (function for function in functions if function not in own and function not in seen)
        return bool(_LAYER_OF_SEVERAL.search(text)) or any(returns(f, seen | {*functions}) for f in others)

    def several(node: ast.expr, function: ast.FunctionDef, seen: frozenset[ast.AST]) -> bool:
        match node:
            case ast.Name(name):
                bound = [(target, value) for target, value in _bindings(function) if _name(target) == name]
                values = [value for target, value in bound if isinstance(target, ast.Name) and value not in seen]
                return any(several(value, function, seen | {*values}) for value in values)
            case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
                sides = [side for side in (left, right) if isinstance(side, ast.Tuple | ast.List | ast.Name)]
                containers = sides if isinstance(node, ast.BinOp) else [left, right]
                test = _is_container if isinstance(node, ast.BinOp) else lambda side: several(side, function, seen)
                return any(map(test, containers))
            case ast.Call(ast.Attribute(owner, name)) if _name(owner) not in ("self", "super") and name != "forward":
                along_a_dim = name in _SEVERAL_ALONG_A_DIM and len(node.args + node.keywords) > (
                    _name(owner) == "torch"
                )
                own_function = name == "apply" and from_layer(seen)
                return along_a_dim or own_function or bool(name != "float" and _SEVERAL.fullmatch(name))
            case ast.Call():
                return bool(isinstance(node.func, ast.Name) and _SEVERAL.fullmatch(_name(node))) or from_layer(seen)
        return not isinstance(node, ast.UnaryOp | ast.Compare | ast.Subscript | ast.Constant | ast.Attribute)

    return any(returns(function, frozenset()) for function in own) if own else from_layer(frozenset())


def _is_container(node: ast.expr) -> bool:
    return isinstance(node, ast.Tuple | ast.List)


def may_change_inputs(tree: ast.Module) -> bool:
    """Return whether a function of the forward pass may write to one of its arguments, or to a view of one."""
    return any(_writes_to_arguments(function) for function in forward_functions(tree))


def _writes_to_arguments(function: ast.FunctionDef) -> bool:
    aliases = {argument.arg for argument in ast.walk(function.args) if isinstance(argument, ast.arg)} - {"self", "ctx"}
    for statement in function.body:
        for target, value in _bindings(statement):
            if _root(value) in aliases and isinstance(target, ast.Name | ast.Tuple):
                aliases |= {node.id for node in ast.walk(target) if isinstance(node, ast.Name)}
        if any(_root(written) in aliases for written in _written(statement)):
            return True
        if isinstance(statement, ast.Assign) and _root(statement.value) not in aliases:
            aliases -= {target.id for target in statement.targets if isinstance(target, ast.Name)}
    return False


def _written(statement: ast.stmt) -> Iterator[ast.expr]:
    for node in ast.walk(statement):
        match node:
            case ast.AugAssign(target) | ast.Subscript(target, _, ast.Store()):
                yield target
            case ast.Call(ast.Attribute(owner, name), args) if name.endswith("_") or "inplace" in ast.dump(node):
                yield from (owner, *args[:1])


def _root(node: ast.expr) -> str | None:
    """Return the variable of which `node` may be a view."""
    match node:
        case ast.Name(name):
            return name
        case ast.Subscript(value) | ast.Attribute(value, "data" | "T" | "mT") | ast.Tuple([value, *_]):
            return _root(value)
        case ast.Call(ast.Attribute(owner, name), args) if _VIEWS.fullmatch(name):
            return _root(args[0] if args and _name(owner) in ("torch", "F", "self") else owner)
    return None


def random_call(tree: ast.Module) -> str | None:
    """Return the name of a call with which the forward pass always draws random numbers, even in eval mode."""
    for function in forward_functions(tree):
        for statement in function.body:
            if isinstance(statement, ast.If) and any(isinstance(node, ast.Return) for node in ast.walk(statement)):
                break  # the rest may be for training only
            if not isinstance(statement, ast.If | ast.For | ast.While | ast.Try | ast.FunctionDef):
                calls = (node for node in ast.walk(statement) if isinstance(node, ast.Call) and _draws(node))
                if function.name == "forward" and (call := next(calls, None)):
                    return _name(call)
    return None


def _draws(call: ast.Call) -> bool:
    if not isinstance(call.func, ast.Attribute) or _name(call.func.value) == "self":
        return False
    if _name(call.func.value) in ("F", "functional") and re.fullmatch(r"dropout(?:\dd)?", _name(call)):
        return len(call.args) < 3 and all(keyword.arg != "training" for keyword in call.keywords)
    return bool(_DRAWS.fullmatch(_name(call)))


def unset_parameter(tree: ast.Module) -> str | None:
    """Return the name of a parameter that `forward` uses, and that holds whatever was in its memory."""
    used = {_name(node) for function in forward_functions(tree) for node in ast.walk(function)}
    for module in (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)):
        set_up = [f for f in _functions(module) if f.name != "forward"]
        for function in _functions(module, "__init__"):
            called = {_name(node) for node in ast.walk(function) if isinstance(node, ast.Call)}
            for target, value in _bindings(ast.Module([s for s in function.body if isinstance(s, ast.Assign)], [])):
                if _name(value) == "Parameter" and _is_empty(value) and (name := _name(target)) in used:
                    elsewhere = [f for f in _functions(tree, *called) if f.name != "__init__" or f in set_up]
                    names = [_name(node) for f in {function, *elsewhere} for node in ast.walk(f)]
                    if names.count(name) == 1 and not {"parameters", "named_parameters", "apply"} & {*names}:
                        return name
    return None


def _is_empty(parameter: ast.expr) -> bool:
    match parameter:
        case ast.Call(_, [ast.Call(_, sizes) as made, *_]):
            of_sizes = len(sizes) > 1 or bool(sizes and isinstance(sizes[0], ast.Constant | ast.Starred))
            return _name(made) == "empty" or (_name(made) in ("Tensor", "FloatTensor") and of_sizes)
    return False
