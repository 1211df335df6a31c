"""The public equivalents of Inductor's allocators, `extern_kernels` and ATen ops.

Each replacement takes the texts of a call's arguments, and returns the new call, or None if there is none.
"""

import re
from collections.abc import Callable

Replacement = Callable[..., str | None]
_F = "torch.nn.functional"
_GUARDS = "torch._C._dynamo.guards."
_LIBRARY = re.compile(r"torch\.(?:_inductor\.select_algorithm\.extern_kernels|ops\.aten)\.(\w+)(?:\.(\w+))?")
_DEFAULTS = {"alpha": "1", "beta": "1", "bias": "None", "groups": "1", "pin_memory": "False", "layout": "torch.strided"}
_DEFAULTS |= {"accumulate": "False", "attn_mask": "None", "dropout_p": "0.0", "is_causal": "False"}
_DEFAULT_ON_EACH_AXIS = {"stride": "1", "dilation": "1", "padding": "0", "output_padding": "0"}
_FFT_NORMS = {"0": "'backward'", "1": "'ortho'", "2": "'forward'"}  # no scaling, by the root of n, by n
_INVERSE_FFT_NORMS = {"0": "'forward'", "1": "'ortho'", "2": "'backward'"}
# Ops whose function in `torch`, in `torch.nn.functional` or on a tensor takes the same arguments.
_IN_TORCH = """abs add addbmm addmm addmv angle argsort baddbmm bernoulli bincount bmm bucketize cat cholesky
    cholesky_inverse cholesky_solve complex conj_physical cos cummax cummin cumprod cumsum digamma div exp histc igamma
    igammac kthvalue log logcumsumexp masked_select matmul mean median mm mode mul multinomial nanmedian native_dropout
    neg nonzero normal permute poisson polar polygamma pow prod rand rand_like randint randn randn_like randperm
    repeat_interleave reshape searchsorted select sin sort sqrt squeeze sub sum topk triangular_solve unsqueeze
    view_as_complex view_as_real"""
_IN_FUNCTIONAL = "avg_pool2d avg_pool3d"
_METHODS = """bernoulli_ copy_ exponential_ normal_ random_ resize_ scatter_ scatter_add_ scatter_reduce_ set_ uniform_
    view expand to_dense to_sparse"""
# How many of an op's results its replacement gives. The others serve a backward pass.
_N_RESULTS = {"_linalg_det": 1, "_linalg_slogdet": 2, "_linalg_solve_ex": 1}
_N_RESULTS |= {f"_scaled_dot_product_{kind}_attention": 1 for kind in ("efficient", "flash", "cudnn")}


def _call(function: str, /, *args: str, **keywords: str) -> str:
    named = (f"{key}={value}" for key, value in keywords.items() if _DEFAULTS.get(key) != value)
    return f"{function}({', '.join([*args, *named])})"


def _same(function: str, **more: str) -> Replacement:
    return lambda *args, **keywords: _call(function, *args, **keywords, **more)


def _atom(text: str) -> str:
    return text if re.fullmatch(r"\w+|torch\.as_strided\(\w+(, \([^()]*\))+(, \d+)?\)", text) else f"({text})"


def _method(name: str, of: str = "{}") -> Replacement:
    return lambda x, *args, **keywords: _call(f"{of.format(_atom(x))}.{name}", *args, **keywords)


def _allocator(device: str, **more: str) -> Replacement:
    return lambda size, stride, dtype: _call(
        "torch.empty_strided", size, stride, dtype=dtype, device=repr(device), **more
    )


def _reinterpret_tensor(x: str, size: str, stride: str, offset: str = "0") -> str:
    """Inductor's offset counts from the tensor's own, and that of `as_strided` from the start of the storage."""
    start = [] if offset == "0" else [f"{_atom(x)}.storage_offset() + {_atom(offset)}"]
    return _call("torch.as_strided", x, size, stride, *start)


def _device(type: str, index: str = "0") -> str | None:
    return type if type in ("'cuda'", "'cpu'") and index == "0" else None


def _convolution(
    x: str,
    weight: str,
    bias: str,
    stride: str,
    padding: str,
    dilation: str,
    transposed: str,
    output_padding: str,
    groups: str,
) -> str | None:
    rank = len(re.findall(r"\d+", stride))
    if transposed not in ("True", "False") or not re.fullmatch(r"[(\[][\d, ]+[)\]]", stride) or rank > 3:
        return None
    given = {"stride": stride, "padding": padding, "output_padding": output_padding, "dilation": dilation}
    if transposed == "False":
        del given["output_padding"]
    kept = {key: value for key, value in given.items() if {*re.findall(r"\w+", value)} != {_DEFAULT_ON_EACH_AXIS[key]}}
    return _call(
        f"{_F}.conv{'_transpose' * (transposed == 'True')}{rank}d", x, weight, bias=bias, **kept, groups=groups
    )


def _max_unpool2d(x: str, indices: str, size: str) -> str:
    """The function checks the output's size against a window, so it gets the window that gives this size."""
    window = f"[{size}[0] - {_atom(x)}.size(-2) + 1, {size}[1] - {_atom(x)}.size(-1) + 1]"
    return _call(f"{_F}.max_unpool2d", x, indices, window, stride="1", output_size=size)


def _trilinear(a: str, weight: str, b: str, *axes: str) -> str | None:
    return _call(f"{_F}.bilinear", a, b, weight) if axes == ("[1, 3]", "[0]", "[1, 2]", "[2, 3]") else None


def _fft_c2c(x: str, dim: str, scaling: str, forward: str) -> str | None:
    name, norms = ("fftn", _FFT_NORMS) if forward == "True" else ("ifftn", _INVERSE_FFT_NORMS)
    return _call(f"torch.fft.{name}", x, dim=dim, norm=norms[scaling]) if scaling in norms else None


def _fft_r2c(x: str, dim: str, scaling: str, onesided: str) -> str | None:
    name = "rfftn" if onesided == "True" else "fftn"
    return _call(f"torch.fft.{name}", x, dim=dim, norm=_FFT_NORMS[scaling]) if scaling in _FFT_NORMS else None


def _fft_c2r(x: str, dim: str, scaling: str, last: str) -> str | None:
    sizes, norm = f"[{'-1, ' * dim.count(',')}{last}]", _INVERSE_FFT_NORMS.get(scaling)
    return _call("torch.fft.irfftn", x, s=sizes, dim=dim, norm=norm) if norm else None


def _svd(x: str, full: str = "False", vectors: str = "True") -> str:
    if vectors == "False":
        return f"(None, torch.linalg.svdvals({x}), None)"
    return _call("torch.linalg.svd", x, full_matrices=full)


def _attention(
    q: str, k: str, v: str, mask: str, _: str, dropout: str = "0.0", causal: str = "False", **scale: str
) -> str:
    keywords = {"attn_mask": mask, "dropout_p": dropout, "is_causal": causal}
    return f"({_call(f'{_F}.scaled_dot_product_attention', q, k, v, **keywords, **scale)},)"


def _flash_attention(q: str, k: str, v: str, dropout: str = "0.0", causal: str = "False", **scale: str) -> str:
    return _attention(q, k, v, "None", "", dropout, causal, **scale)


def _efficient_attention(
    q: str, k: str, v: str, mask: str, _: str, dropout: str = "0.0", causal: str = "False", **scale: str
) -> str:
    """In memory its result has the heads inside the positions, which later kernels rely on."""
    result = _attention(q, k, v, mask, "", dropout, causal, **scale).removesuffix(",)")
    return f"{result}.transpose(1, 2).contiguous().transpose(1, 2),)"


def _index(x: str, indices: str) -> str | None:
    listed = re.fullmatch(r"\[(.+)\]", indices)
    return f"{_atom(x)}[{listed[1].replace('None', ':')}]" if listed else None


def _index_put(x: str, indices: str, values: str, accumulate: str = "False") -> str | None:
    listed = re.fullmatch(r"\[(.+?),? ?\]", indices)
    if not listed or "None" in indices:
        return None
    return _call(f"{_atom(x)}.index_put_", f"({listed[1]},)", values, accumulate=accumulate)


def _raw_stream(index: str) -> str:
    return f"torch.cuda.current_stream({index}).cuda_stream"


_FUNCTIONS: dict[str, Replacement] = {
    "torch.device": _device,
    "torch._C._cuda_getCurrentRawStream": _raw_stream,
    "torch.ops.inductor._reinterpret_tensor": _reinterpret_tensor,
    f"{_GUARDS}_reinterpret_tensor": _reinterpret_tensor,
    f"{_GUARDS}_empty_strided_cuda": _allocator("cuda"),
    f"{_GUARDS}_empty_strided_cpu": _allocator("cpu"),
    f"{_GUARDS}_empty_strided_cpu_pinned": _allocator("cpu", pin_memory="True"),
}
_OPS: dict[str, Replacement] = {
    **{name: _same(f"torch.{name}") for name in _IN_TORCH.split()},
    **{name: _same(f"{_F}.{name}") for name in _IN_FUNCTIONAL.split()},
    **{name: _method(name) for name in _METHODS.split()},
    **{f"_adaptive_avg_pool{n}d": _same(f"{_F}.adaptive_avg_pool{n}d") for n in "23"},
    **{f"adaptive_max_pool{n}d": _same(f"{_F}.adaptive_max_pool{n}d", return_indices="True") for n in "23"},
    **{f"max_pool{n}d_with_indices": _same(f"{_F}.max_pool{n}d", return_indices="True") for n in "23"},
    **{name: _method(f"{name}_", "torch.empty_like({})") for name in ("exponential", "uniform")},
    "normal_functional": _method("normal_", "torch.empty_like({})"),
    "bias_addmm": _same("torch.addmm"),
    "convolution": _convolution,
    "max_unpool2d": _max_unpool2d,
    "index": _index,
    "index_put_": _index_put,
    "_trilinear": _trilinear,
    "_sparse_addmm": _same("torch.sparse.addmm"),
    "_cdist_forward": lambda a, b, p, mode: f"torch.cdist({a}, {b}, {p})" if mode == "None" else None,
    "_pdist_forward": _same("torch.pdist"),
    "_fft_c2c": _fft_c2c,
    "_fft_r2c": _fft_r2c,
    "_fft_c2r": _fft_c2r,
    "_linalg_svd": _svd,
    "_linalg_det": lambda x: f"(torch.linalg.det({x}),)",
    "_linalg_slogdet": _same("torch.linalg.slogdet"),
    "_linalg_solve_ex": lambda a, b, **options: f"({_call('torch.linalg.solve_ex', a, b, **options)}.result,)",
    "_linalg_eigh": lambda x, triangle="'L'", vectors="True": f"torch.linalg.eigh({x}, {triangle})",
    "_scaled_dot_product_efficient_attention": _efficient_attention,
    "_scaled_dot_product_cudnn_attention": _attention,
    "_scaled_dot_product_flash_attention": _flash_attention,
}


def replacement(meaning: str) -> Replacement | None:
    """Return what writes a call of the function with the qualified name `meaning` in public terms, if anything."""
    if not (found := _LIBRARY.fullmatch(meaning)):
        return _FUNCTIONS.get(meaning)
    family, _, name = found[1].partition("_")
    if family in ("linalg", "special") and found[2] == "default":
        return _same(f"torch.{family}.{name}")
    return _OPS.get(found[1])


def n_results(meaning: str) -> int | None:
    """Return how many results the replacement for `meaning` gives, if that is fewer than the op does."""
    return _N_RESULTS.get(found[1]) if (found := _LIBRARY.fullmatch(meaning)) else None
