"""An autotuned kernel updates a tensor in place, or adds to it.

The autotuner times each configuration by running the kernel many times on the caller's own tensors. So the first call
for each new `key` applies the update hundreds of times and gives a wrong result, while later calls are right.

Name the argument in `restore_value`. For a sum that starts from zero, `reset_to_zero` is cheaper. A `pre_hook` that
clones the argument does not help, as the kernel still gets the original.
"""

import re
from collections.abc import Collection, Iterator

import libcst as cst

from ...flow import Access, Function, Launch, Value, accesses, alternatives, sources
from ...flow.accesses import is_read
from ...flow.conditions import Assumed, assume, branches, guards_of
from ...flow.launches import constants
from ...flow.tuning import Autotuner, autotuner
from ...syntax import descend
from ...syntax.nodes import code
from ..rule import File, Rule, Violation

_ACCUMULATES = ("atomic_add", "atomic_xor")
_SELECTS = frozenset(
    {"where", "maximum", "minimum", "clamp", "abs", "to", "cast", "choice", "<", "<=", ">", ">=", "=="}
)
_RESETS = re.compile(r"\.(zero|fill|copy)_\(")


def check(file: File) -> Iterator[Violation]:
    """Yield one violation for each argument that tuning corrupts."""
    for kernel in file.module.jit_functions():
        tuner = autotuner(kernel)
        if tuner is None or not tuner.compares or (protected := _protected(tuner)) is None:
            continue
        found: dict[str, Violation] = {}
        launches: list[Launch | None] = [*file.launches_of(kernel)]
        for launch in launches or [None]:
            for name, violation in _updates(kernel, launch, protected):
                found.setdefault(name, violation)
        yield from found.values()


def _protected(tuner: Autotuner) -> set[str] | None:
    """Return the arguments that are put back between runs, or None if that may be any of them."""
    names = [each for option in ("restore_value", "reset_to_zero") for each in tuner.names(option)]
    hooks = [hook for value in sources(*tuner.options.values()) if (hook := value.keywords.get("pre_hook"))]
    hooks += [tuner.options[name] for name in ("pre_hook", "post_hook") if name in tuner.options]
    if None in names or any(_may_reset(each) for hook in hooks for each in alternatives(hook)):
        return None
    return set(filter(None, names))


def _may_reset(hook: Value) -> bool:
    if hook.op != "function":
        return hook.op != "constant"
    body = (each.line.text for each in descend(hook.data.statement.body))
    return any(map(_RESETS.search, [code(hook.data.node)] if isinstance(hook.data.node, cst.Lambda) else body))


def _updates(kernel: Function, launch: Launch | None, protected: set[str]) -> Iterator[tuple[str, Violation]]:
    known = launch.constants if launch else constants(kernel, {})
    reads: dict[Value, Access] = {}  # of what the caller left in a tensor
    stores: list[Access] = []
    for access in (each for each in accesses(kernel) if known.reaches(each.value)):
        is_first = not any(
            store.arguments == access.arguments and not _are_exclusive(store, access) for store in stores
        )
        if access.kind == "load":
            reads |= {access.value: access} if is_first else {}
            continue
        for name in access.arguments:
            fault = _update(access, name, launch, reads) if access.kind == "store" else is_first and _sum(access, name)
            if fault and not _has_alias(name, protected, launch, access):
                yield name, Violation(access.value.line, fault, kernel)
        stores += [access] if access.kind == "store" else []


def _are_exclusive(one: Access, other: Access) -> bool:
    """Whether they are in different branches of an `if`."""
    first, second = (each.value.place.guards if each.value.place else () for each in (one, other))
    return any((test, not holds) in second for test, holds in first)


def _has_alias(name: str, others: Collection[str], launch: Launch | None, *both: Access) -> bool:
    """Whether one of the parameters `others` may get the same tensor as `name` when the accesses `both` are made.

    A tensor that only stands in for an absent one, which a flag keeps the kernel from touching, is no alias.
    """
    if name in others or launch is None:
        return name in others
    if not _shares_tensor(name, others, launch, {}):  # the conditions, which take time, could only rule out more
        return False
    given = {launch.kernel.parameters.get(each): value for each, value in launch.arguments.items()}
    tests = assume(guard for each in both for guard in guards_of(each.value)).items()
    flags = ((test.atom.value, holds) for test, holds in tests if test.atom and test.atom.value)
    assumed = assume((given[flag], holds) for flag, holds in flags if flag in given)
    return _shares_tensor(name, others, launch, assumed)


def _shares_tensor(name: str, others: Collection[str], launch: Launch, assumed: Assumed) -> bool:
    passed = launch.arguments
    own = _tensors(passed[name], assumed) if name in passed else set()
    return any(own & _tensors(passed[each], assumed) for each in others if each in passed)


def _tensors(argument: Value, assumed: Assumed) -> set[Value]:
    while argument.op == "choice" and len(taken := branches(argument, assumed)) == 1:
        [argument] = taken
    return {each for each in alternatives(argument) if each.op not in ("constant", "unknown")}


def _sum(atomic: Access, name: str) -> str | None:
    advice = f"pass `reset_to_zero=['{name}']`, or `restore_value`"
    return f"autotuning adds to `{name}` in every trial run: {advice}" if atomic.value.name in _ACCUMULATES else None


def _update(store: Access, name: str, launch: Launch | None, reads: dict[Value, Access]) -> str | None:
    used = set(sources(store.stored, stop=is_read)) if store.stored else set()
    for read in (each for each in reads.values() if _has_alias(name, each.arguments, launch, store, each)):
        if read.value in used:  # a loop that ends before the store may read other rows than the one that is written
            is_update = set(read.loops) <= set(store.loops) and not _is_idempotent(read, store)
        else:
            is_update = read.address == store.address and not _are_exclusive(read, store)
        if is_update:
            alias = "" if name in read.arguments else f", which may be the same tensor as `{read.arguments[0]}`,"
            return f"autotuning updates `{name}`{alias} in place in every trial run: pass `restore_value=['{name}']`"
    return None


def _is_idempotent(read: Access, store: Access) -> bool:
    """Whether a second run changes nothing, as in an in-place ReLU."""
    selected = sources(store.stored or read.value, stop=lambda each: each.name not in _SELECTS)
    computed = (each for each in selected if each.name not in _SELECTS and each is not read.value)
    is_moved = read.arguments == store.arguments and read.address != store.address
    return not is_moved and read.value not in sources(*computed)


_KERNEL = """
@triton.autotune([triton.Config({{"BLOCK": 128}}), triton.Config({{"BLOCK": 1024}})], key=["n"]{})
@triton.jit
def kernel(x_ptr, y_ptr, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + i, mask=i < n, other=0)
    {}
"""
_DOUBLE = "tl.store(x_ptr + i, x * 2, mask=i < n)"
_SUM = "tl.atomic_add(y_ptr, tl.sum(x))"
_COPY = "tl.store(y_ptr + i, x * 2, mask=i < n)"
_LAUNCH = "\ndef double(x, inplace):\n    kernel[(1,)](x, {}, x.numel())"
_OPTIONAL = """
@triton.autotune([triton.Config({{}}, num_warps=4), triton.Config({{}}, num_warps=8)], key=[])
@triton.jit
def fill(out, start, HAS_START: tl.constexpr):
    tl.store(out, 1 + (tl.load(start) if HAS_START else 0)){}

def run(out, start=None):
    has_start = start is not None
    if {}:
        start = out
    fill[(1,)](out, start, has_start)
"""

RULE = Rule(
    check,
    "error",
    invalid=(
        _KERNEL.format("", f"{_DOUBLE}  # !"),
        _KERNEL.format("", f"{_SUM}  # !"),
        _KERNEL.format("", f"{_COPY}\n    tl.store(x_ptr + i, 0, mask=i < n)  # !"),
        _KERNEL.format(", restore_value=['y_ptr']", f"{_DOUBLE}  # !"),
        _KERNEL.format(", pre_hook=lambda args: args['x_ptr'].clone()", f"{_DOUBLE}  # !"),
        _KERNEL.format("", f"{_COPY}  # !") + _LAUNCH.format("x if inplace else torch.empty_like(x)"),
        _OPTIONAL.format("  # !", "has_start"),
    ),
    valid=(
        _KERNEL.format(', restore_value=["x_ptr"]', _DOUBLE),
        _KERNEL.format(", reset_to_zero=['y_ptr']", _SUM),
        _KERNEL.format(", pre_hook=lambda args: args['y_ptr'].zero_()", _SUM),
        _KERNEL.format("", _DOUBLE).replace(', triton.Config({"BLOCK": 1024})', ""),
        _KERNEL.format("", "tl.atomic_max(y_ptr, tl.max(x))"),
        _KERNEL.format("", "tl.store(x_ptr + i, tl.maximum(x, 0), mask=i < n)"),
        _KERNEL.format("", f"{_COPY}\n    tl.store(y_ptr + i, tl.load(y_ptr + i, mask=i < n) + 1, mask=i < n)"),
        _KERNEL.format("", f"if BLOCK > 1024:\n        {_SUM}"),
        _KERNEL.format("", _COPY) + _LAUNCH.format("torch.empty_like(x)"),
        _OPTIONAL.format("", "not has_start"),
        _OPTIONAL.format("", "start is None"),
    ),
)
