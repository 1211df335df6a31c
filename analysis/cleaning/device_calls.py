"""Triton's equivalents of Inductor's `triton_helpers`. Each replacement takes the texts of a call's arguments.

In a replacement, `$name` stands for a function of `device_functions.toml`, which is then defined in the program.
"""

import re
import tomllib
from collections.abc import Callable, Iterable
from functools import cache
from importlib.resources import files

_HELPER = re.compile(r"torch\._inductor\.(?:runtime\.)?triton_(?:helpers|compat)\.([\w.]+)")
_IN_LANGUAGE = frozenset({"abs", "ceil", "cos", "erf", "exp", "exp2", "floor", "log", "log2", "rsqrt", "sin", "sqrt"})
_NAN = "propagate_nan=tl.PropagateNan.ALL"
_WHOLE_REDUCTION = re.compile(r"(tl\.sum\(\w+, 0|tl\.reduce\(\w+, 0, \w+)\)")


def _reduction(combine: str) -> Callable[..., str]:
    return lambda values, dim: f"tl.reduce({values}, {dim}, ${combine})"


def _with_index(combine: str) -> Callable[..., str]:
    return lambda value, index, dim: f"tl.reduce(({value}, {index}), {dim}, ${combine})"


def _promote_to_tensor(x: str) -> str:
    """Inductor applies it to the scalar that a block of one axis reduces to."""
    found = _WHOLE_REDUCTION.fullmatch(x)
    return f"{found[1]}, keep_dims=True)" if found else f"$at_least_1d({x})"


def _bucketize(values: str, *others: str) -> str | None:
    if len(others) == 5:  # torch 2.5
        boundaries, dtype, right, size, shape = others
        values, step, start = f"tl.broadcast_to({values}, {shape})", "1", "0"
    elif len(others) == 10 and others[7] == "None":  # without a sorter
        boundaries, size, _, step, start, dtype, right = others[:7]
    else:
        return None
    return f"$bucketize({values}, {boundaries} + ({start}), {size}, {step}, {right}).to({dtype})"


_CALLS: dict[str, Callable[..., str | None]] = {
    "maximum": lambda a, b: f"tl.maximum({a}, {b}, {_NAN})",
    "minimum": lambda a, b: f"tl.minimum({a}, {b}, {_NAN})",
    "fmaximum": lambda a, b: f"tl.maximum({a}, {b})",
    "fmax2": lambda values, dim: f"tl.max({values}, {dim})",
    **dict.fromkeys(("max2", "max2_strict"), _reduction("maximum_or_nan")),
    **dict.fromkeys(("min2", "min2_strict"), _reduction("minimum_or_nan")),
    **dict.fromkeys(("max_with_index", "max_with_first_index"), _with_index("maximum_with_index")),
    **dict.fromkeys(("min_with_index", "min_with_first_index"), _with_index("minimum_with_index")),
    "any": _reduction("logical_or"),
    "prod": _reduction("multiply"),
    "welford": lambda mean, m2, weight, dim: f"tl.reduce(({mean}, {m2}, {weight}), {dim}, $welford_combine)",
    "promote_to_tensor": _promote_to_tensor,
    "exp": lambda x, fast: f"tl.exp({x})" if fast == "True" else f"tl.extra.libdevice.exp({x})",
    # Their last arguments choose a faster `exp` and the sign of a zero maximum. Neither changes a softmax.
    "online_softmax_reduce": lambda peak, total, dim, *_: f"$softmax_reduce({peak}, {total}, {dim})",
    "online_softmax_combine": lambda peak, total, x, *_: f"$softmax_combine({peak}, {total}, {x}, 1.0)",
    "online_softmax_combine_with_sum": lambda a, b, c, d, *_: f"$softmax_combine({a}, {b}, {c}, {d})",
    "online_softmax_reduce_scalar_combine": (
        lambda peak, total, x, mask, dim, *_: f"$softmax_add_block({peak}, {total}, {x}, {mask}, {dim})"
    ),
    "sort_with_index": (
        lambda x, index, length, dim, stable="", descending="False": (
            f"$sort_with_index({x}, {index}, {length}, {dim}, {descending})"
        )
    ),
    "bucketize_binary_search": _bucketize,
    "rand4x": lambda seed, offsets, block: f"tl.rand({seed}, {offsets})",
    "randn4x": lambda seed, offsets, block: f"tl.randn({seed}, {offsets})",
}
# Helpers whose local function has the same parameters.
_FUNCTIONS = {
    "maximum": "maximum_or_nan",
    "minimum": "minimum_or_nan",
    "div_floor_integer": "floor_divide",
    "remainder_integer": "floor_remainder",
    "pow_integer": "integer_power",
    "welford_reduce": "welford_update",
    "device_assert_then": "assert_then",
    "exclusive_scan_decoupled_lookback": "scan_earlier_blocks",
    "exclusive_scan_decoupled_lookback_64": "scan_earlier_blocks_64",
    **{name: name for name in ("maximum_with_index", "minimum_with_index", "welford_combine")},
    **{name: name for name in ("randint64", "select_one", "frexp")},
}


def replacement(meaning: str) -> Callable[..., str | None] | None:
    """Return what writes a call of the helper with the qualified name `meaning` in Triton's own terms, if anything."""
    found = _HELPER.fullmatch(meaning)
    return _CALLS.get(found[1]) if found else None


def public_name(meaning: str) -> str | None:
    """Return the name to write for the qualified name `meaning`, if a function with the same parameters exists."""
    if not (found := _HELPER.fullmatch(meaning)):
        return None
    module, _, name = found[1].rpartition(".")
    if module == "math":
        return f"tl.{name}" if name in _IN_LANGUAGE else f"tl.math.{name}"
    return f"${_FUNCTIONS[name]}" if not module and name in _FUNCTIONS else None


@cache
def _definitions() -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath("device_functions.toml").read_text(encoding="utf-8"))


class DeviceFunctions:
    """Defines local functions for the program `text`, under names that it does not use yet."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._names: dict[str, str] = {}

    def renamed(self, text: str) -> str:
        """Return `text` with the program's name for each `$name`."""
        return re.sub(r"\$(\w+)", lambda found: self._name(found[1]) if found[1] in _definitions() else found[0], text)

    def _name(self, function: str) -> str:
        name = self._names.get(function, function)
        while function not in self._names and re.search(rf"(?<![\w.]){name}\b", self._text):
            name += "_"
        return self._names.setdefault(function, name)

    def definitions(self, texts: Iterable[str]) -> str:
        """Return the definitions of the functions that `texts` use, and of those that they use in turn."""
        words, found = set(re.findall(r"(?<![\w.])\w+", " ".join(texts))), []
        for function, definition in reversed(_definitions().items()):  # each stands after those that it calls
            if self._names.get(function) in words:
                found.append(f"@triton.jit\n{self.renamed(definition).strip()}")
                words.update(re.findall(r"\w+", found[-1]))
        return "\n\n\n".join(reversed(found))
