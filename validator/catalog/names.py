"""What torch's registry does not say about names: the Python-only ops, and the layers not named after their op."""

# Written in Python, so absent from the registry.
PYTHON_FUNCTIONS = [
    "as_tensor", "asarray", "from_numpy", "tensor", "unique", "lobpcg", "pca_lowrank", "svd_lowrank", "spmm",
    "unravel_index", "cholesky", "qr", "lu", "eig", "symeig", "solve", "lstsq", "matrix_rank",
]  # fmt: skip
CASTS = ["bfloat16", "bool", "byte", "cdouble", "cfloat", "char", "double", "float", "half", "int", "long", "short"]
PYTHON_METHODS = [*CASTS, "type", "new", "new_tensor", "fill_diagonal_", "unique", "tolist"]
FUNCTIONAL_UTILITIES = ("assert_", "boolean_dispatch", "handle_torch", "has_torch")

# Registered, but they only describe a tensor.
QUERIES = {
    "can_cast", "dense_dim", "dim", "get_device", "has_names", "numel", "promote_types", "result_type", "retain_grad",
    "size", "sparse_dim", "storage_offset", "stride", "requires_grad", "data", "output_nr", "record_stream",
    "cudnn_is_acceptable",
}  # fmt: skip

# Methods and properties under another name than their op's.
SPECIAL_METHODS = {
    "T": "t", "mT": "transpose", "__getitem__": "getitem", "__setitem__": "setitem", "__neg__": "neg",
    "__invert__": "bitwise_not", "__abs__": "abs", "__lt__": "lt", "__le__": "le", "__gt__": "gt", "__ge__": "ge",
    "__eq__": "eq", "__ne__": "ne",
}  # fmt: skip
BINARY_METHODS = {
    "add": "add", "sub": "sub", "mul": "mul", "truediv": "div", "div": "div", "floordiv": "floor_divide",
    "mod": "remainder", "pow": "pow", "matmul": "matmul", "and": "bitwise_and", "or": "bitwise_or",
    "xor": "bitwise_xor", "lshift": "bitwise_left_shift", "rshift": "bitwise_right_shift",
}  # fmt: skip

# Beyond the aliases that torch's own op database lists.
ALIASES = {
    "true_divide": "div", "spmm": "mm", "log_sigmoid": "logsigmoid", "cross_entropy_loss": "cross_entropy",
    "upsample": "interpolate", "upsample_bilinear": "interpolate", "upsample_nearest": "interpolate",
}  # fmt: skip
NOT_ALIASES = {"maximum", "minimum", "adjoint"}  # listed there, but for one overload only

# By class name, with `Lazy` and the `1d`, `2d` or `3d` taken off.
_ENCODER = ["multi_head_attention_forward", "linear", "relu", "dropout", "add", "layer_norm"]
LAYERS = {
    "AdaptiveLogSoftmaxWithLoss": ["linear", "log_softmax"], "BCELoss": ["binary_cross_entropy"],
    "BCEWithLogitsLoss": ["binary_cross_entropy_with_logits"], "CircularPad": ["pad"], "ConstantPad": ["pad"],
    "ReflectionPad": ["pad"], "ReplicationPad": ["pad"], "ZeroPad": ["pad"], "CrossMapLRN": ["local_response_norm"],
    "MultiheadAttention": ["multi_head_attention_forward"], "RNN": ["rnn_tanh"], "RNNCell": ["rnn_tanh_cell"],
    "SyncBatchNorm": ["batch_norm"], "Upsample": ["interpolate"], "UpsamplingBilinear": ["interpolate"],
    "UpsamplingNearest": ["interpolate"], "Transformer": _ENCODER, "TransformerEncoder": _ENCODER,
    "TransformerEncoderLayer": _ENCODER, "TransformerDecoder": _ENCODER, "TransformerDecoderLayer": _ENCODER,
    "Identity": [],
}  # fmt: skip

# Links that tracing on the CPU does not show: the compiler's own choices, and ops with no sample in torch.
_BATCH_NORM = ["_native_batch_norm_legit", "_native_batch_norm_legit_functional"]
_ATTENTION = ["bmm", "_softmax", "_safe_softmax", "_scaled_dot_product_efficient_attention"]
_GATES = ["addmm", "mm", "sigmoid", "tanh"]
LINKS = {
    "addmm": ["mm"], "baddbmm": ["bmm"], "linear": ["addmm", "bmm", "mm"], "sub": ["rsub"],
    "div": ["reciprocal"], "batch_norm": [*_BATCH_NORM, "_native_batch_norm_legit_no_training"],
    "instance_norm": _BATCH_NORM, "dropout": ["native_dropout"], "getitem": ["index", "select", "slice"],
    "setitem": ["copy", "fill", "index_put"], "contiguous": ["clone"], "reshape": ["clone", "view"],
    "flatten": ["clone", "view"], "interpolate": ["_unsafe_index"], "scaled_dot_product_attention": _ATTENTION,
    "multi_head_attention_forward": [*_ATTENTION, "addmm", "mm"], "max_pool1d": ["max_pool2d_with_indices"],
    "lstm": [*_GATES, "_cudnn_rnn"], "gru": [*_GATES, "_cudnn_rnn"], "lstm_cell": [*_GATES, "_thnn_fused_lstm_cell"],
    "gru_cell": [*_GATES, "_thnn_fused_gru_cell"], "rnn_tanh_cell": ["addmm", "mm", "tanh"],
    "rnn_tanh": ["addmm", "mm", "tanh", "_cudnn_rnn"], "tensor": ["lift_fresh"], "prelu": ["_prelu_kernel"],
    "adaptive_avg_pool1d": ["mean"], "adaptive_avg_pool2d": ["mean"], "adaptive_avg_pool3d": ["mean"],
    "max": ["maximum"], "min": ["minimum"], "unfold": ["im2col"],
    **{cast: ["_to_copy"] for cast in [*CASTS, "to", "type", "type_as"]},
}  # fmt: skip

# Traced, but only in training mode or for a rare argument. In a module they are far more often some other op's.
NOT_LINKS = {
    **{f"conv{n}d": ["constant_pad_nd"] for n in (1, 2, 3)},
    **{f"dropout{n}": ["bernoulli", "clone", "div", "mul"] for n in ("", "1d", "2d", "3d")},
    "instance_norm": ["mean"], "interpolate": ["_adaptive_avg_pool2d", "_adaptive_avg_pool3d"],
}  # fmt: skip
