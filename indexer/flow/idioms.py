"""Recognises formulas in a kernel's data flow, whatever its variables and device functions are called."""

import itertools
from collections.abc import Callable, Iterator

from .accesses import Access
from .data import COPIES, SCANS, DataGraph, data_graph
from .modules import Function, memoized
from .values import Value, sources

_EXPS = frozenset({"exp", "exp2", "fast_expf", "expf"})
_LOGS = frozenset({"log", "log2", "fast_logf", "fast_log2f", "logf"})
_DIVISIONS = frozenset({"/", "fdiv", "div_rn", "fast_dividef"})
_SIGMOIDS = frozenset({"sigmoid", "tanh", "erf", "fast_tanhf"})
_SCALED = COPIES | _DIVISIONS | {"*", "neg"}
_SUMMED = _SCALED | {"+", "sum", "maximum", "fma"}
_LINEAR = _SUMMED | {"-", "minimum"}


def _divisors(graph: DataGraph, values: list[Value]) -> list[Value]:
    """Return the divisions by one of `values`."""
    return [user for each in values for user in graph.users[each] if user.name in _DIVISIONS and user.args[-1] is each]


def _totals(graph: DataGraph, terms: list[Value]) -> Iterator[Value]:
    """Yield the sums of `terms`: over an axis, or of several of them that are written out."""
    reached: set[Value] = set()
    for term in terms:
        later = graph.after(term, _SUMMED)
        yield from (each for each in later if each.name == "sum")
        own = graph.after(term, _SCALED | {"+"})
        yield from (each for each in own if each.op == "+" and each in reached and len(graph.operands(each)) == 2)
        reached.update(own)


@memoized
def _exp_totals(graph: DataGraph) -> list[Value]:
    """Return the values that hold a sum of exponentials."""
    exps = graph.named(_EXPS)
    totals = {each for each in _totals(graph, exps) if each in graph.reductions}
    totals |= {each for exp in exps for each in graph.after(exp, COPIES | {"+"}) if each.op == "carried"}
    return list({later for total in totals for later in graph.after(total, COPIES | {"+", "*", "sum", "maximum"})})


def _log_softmax(graph: DataGraph) -> bool:
    logs = (user for total in _exp_totals(graph) for user in graph.users[total] if user.name in _LOGS)
    later = (each for log in logs for each in graph.after(log, _SCALED | {"+", "-"}))
    return any(each.op == "-" and len(graph.operands(each)) == 2 for each in later)


def softmax(graph: DataGraph) -> bool:
    """Exponentials are divided by their sum, or the logarithm of that sum is subtracted."""
    if graph.named({"softmax", "online_softmax_reduce"}):
        return True
    return bool(graph.named(_EXPS)) and (bool(_divisors(graph, _exp_totals(graph))) or _log_softmax(graph))


def _is_product(graph: DataGraph, value: Value) -> bool:
    """Whether `value` is a `dot`, or the sum over an axis of two tensors' product."""
    terms = graph.before(value.args[0], _SCALED) if value.name == "sum" and value.args else ()
    return value.name == "dot" or any(len(set(graph.operands(each))) == 2 for each in terms if each.op == "*")


def _is_subtracted(graph: DataGraph, value: Value) -> bool:
    """Whether `value` is a sum that is only subtracted, as in the gradient of a softmax, `p * (g - sum(g * p))`."""
    uses = [
        (each, user) for each in graph.after(value, COPIES) for user in graph.users[each] if user.name not in COPIES
    ]
    return value.name == "sum" and bool(uses) and all(user.op == "-" and user.args[-1] is each for each, user in uses)


def attention(graph: DataGraph) -> bool:
    """A softmax, or the exponential of a product of two tensors, weighs a further tensor in a sum."""
    for exp in graph.named(_EXPS | {"softmax"}):
        users = {user for each in graph.after(exp, _SCALED) for user in graph.users[each]}
        weighed = (user for user in users if _is_product(graph, user) and not _is_subtracted(graph, user))
        if any(graph.arguments(user) - graph.arguments(exp) for user in weighed):
            scores = (each for arg in graph.operands(exp) for each in graph.before(arg, _LINEAR | _SIGMOIDS))
            if any(_is_product(graph, each) for each in scores) or _divisors(graph, _exp_totals(graph)):
                return True
    return False


def _is_square(graph: DataGraph, value: Value) -> bool:
    if value.op != "*":
        return len(value.args) == 2 and value.args[1].data == 2
    left, right = (graph.before(arg, COPIES)[-1] for arg in value.args)
    return left is right or (left.op == right.op == "-" and left.args == right.args)


def _deviations(graph: DataGraph) -> Iterator[Value]:
    """Yield the roots of a sum of squares that something is divided by."""
    for root in graph.named({"sqrt", "sqrt_rn", "rsqrt"}):
        if root.name == "rsqrt" or _divisors(graph, graph.after(root, COPIES | {"+", "maximum"})):
            terms = [each for arg in graph.operands(root) for each in graph.before(arg, _LINEAR)]
            squares = [each for each in terms if each.name in ("*", "**", "pow") and _is_square(graph, each)]
            if any(each.name == "welford" for each in terms) or set(_totals(graph, squares)).intersection(
                terms, graph.reductions
            ):
                yield root


def normalization(graph: DataGraph) -> bool:
    """Something is divided by the root of a sum of squares."""
    return any(_deviations(graph))


def _blocks(graph: DataGraph, value: Value) -> set[tuple[tuple[str, ...], frozenset[int]]]:
    """Return the arguments and axes of the loads that `value` copies. One that all programs share is left out."""
    own = (load for load in graph.loaded(value, COPIES) if any(atom.op == "program" for atom in load.address.atoms()))
    return {(load.arguments, load.address.axes) for load in own if load.address.axes and load.layout == "contiguous"}


def residual(graph: DataGraph) -> bool:
    """The sum of two tensors of one shape is normalised."""
    sums = (each for root in _deviations(graph) for each in graph.before(root) if each.op == "+")
    pairs = (pair for each in sums for pair in itertools.product(*(_blocks(graph, arg) for arg in each.args)))
    return any(left[0] != right[0] and left[1] == right[1] for left, right in pairs)


def _factors(graph: DataGraph, product: Value) -> list[Value]:
    return [each for each in graph.before(product, _SCALED) if each.name not in _SCALED]


def _squashed(graph: DataGraph, factor: Value) -> Value | None:
    """Return the call if `factor` is `sigmoid(x)`, or `1 + f(x)` for the `exp`, `tanh` or `erf` of an activation."""
    if factor.op == "+" and len(terms := graph.operands(factor)) == 1:
        return next((each for each in graph.before(terms[0], COPIES) if each.name in _SIGMOIDS | _EXPS), None)
    return factor if factor.name == "sigmoid" else None


def gate(graph: DataGraph) -> bool:
    """A sigmoid, SiLU or GELU of one tensor multiplies another, and not as a factor of its own derivative."""
    if not graph.named(_SIGMOIDS | _EXPS):
        return False
    for product in graph.named({"*"}):
        if any(user.name in _SCALED - COPIES for each in graph.after(product, COPIES) for user in graph.users[each]):
            continue  # it is part of a longer product
        factors = _factors(graph, product)
        for factor, call in ((each, call) for each in factors if (call := _squashed(graph, each))):
            others, own = [graph.before(each) for each in factors if each is not factor], set(graph.before(call))
            if any(own.isdisjoint(each) for each in others) and not any(call in each for each in others):
                return True
    return False


def _activation(graph: DataGraph, value: Value) -> Value | None:
    """Return the part of `value` that bends its input, if it is an activation: the call, or a comparison with 0."""
    if value.name == "where" and value.args and value.args[0].op in ("<", "<=", ">", ">="):
        value = value.args[0]
    elif value.name != "maximum":
        return value if value.name in _SIGMOIDS else _squashed(graph, value)
    return value if any(arg.op == "constant" and arg.data == 0 for arg in value.args) else None


def activated_product(graph: DataGraph) -> bool:
    """An activation of a `dot` is stored, with no further `dot` or reduction."""
    stored = graph.stores.values() if graph.named({"dot"}) else ()
    last = (_activation(graph, each) for value in stored for each in graph.before(value, _LINEAR - {"sum"}))
    return any(source.name == "dot" for each in last if each for source in graph.before(each))


def cross_entropy(graph: DataGraph) -> bool:
    """A log-softmax is taken at a loaded position, or one tensor weighs the logarithm of a probability."""
    if any(load.indirect and not load.value.shape for load in graph.loads.values()) and _log_softmax(graph):
        return True
    for log in graph.named(_LOGS):
        if not any(each.name in _EXPS for each in graph.before(log)):  # as in a softplus
            products = (each for each in graph.after(log, _SCALED | {"-", "maximum"}) if each.op == "*")
            if any(len(graph.operands(each)) == 2 and len(graph.arguments(each)) > 1 for each in products):
                return True
    return False


def gather(graph: DataGraph) -> bool:
    """A load's address depends on a loaded value."""
    return any(load.indirect for load in graph.loads.values() if load.kind == "load")


def scan(graph: DataGraph) -> bool:
    """An axis is scanned, or each iteration of a loop stores something of its running total at another place."""
    totals = (each for each in graph.named({"carried"}) if each in graph.before(each.args[-1], _LINEAR)[1:])
    return bool(graph.named(SCANS)) or any(
        total in graph.before(stored, _LINEAR | {"dot"}) and total.args[1] in sources(store.pointer)
        for total in totals
        for store, stored in graph.stores.items()
        if total.args[1] in store.loops
    )


def _unit_axes(access: Access) -> frozenset[object]:
    """Return the axes of the block whose lane is added to the address as it is."""
    lanes = (atom for atom in access.address.factors() if atom.op == "lane")
    return frozenset(lane.data for lane in lanes if access.address.coefficient(lane).integer == 1)


def transpose(graph: DataGraph) -> bool:
    """Data is only copied, and changes the axis along which it is contiguous."""
    if not graph.values or any(each.name not in COPIES and each not in graph.loads for each in graph.values):
        return False
    accesses = [*graph.loads.values(), *graph.stores]
    if any(each.indirect or each.layout == "broadcast" for each in accesses):
        return False
    units = {_unit_axes(each) for each in accesses}
    return bool(graph.named({"trans", "permute", "attribute"})) or len(units - {frozenset()}) > 1


IDIOMS: tuple[Callable[[DataGraph], bool], ...] = (
    activated_product, attention, cross_entropy, gate, gather, normalization, residual, scan, softmax, transpose,
)  # fmt: skip


def idioms(kernel: Function) -> list[str]:
    """Return the names of the `IDIOMS` that `kernel` and its device functions contain."""
    graph = data_graph(kernel)
    return [idiom.__name__ for idiom in IDIOMS if idiom(graph)]
