"""Tells from a file's text, without parsing it, whether it is PyTorch, Triton, Inductor's output or none of them."""

import hashlib
import re
from itertools import takewhile
from typing import Any

from ..records import Entry

_USES = re.compile(r"(?:import|from)[ \t]+(?:[\w., ]*, *)?(?:torch|triton)\b|nn\.Module\b|triton\.jit\b")
_JIT = re.compile(r"jit\b(?<!torch\.jit)")
_COMPILED = re.compile(r"\n\w+ = (?:async_compile\.(?:triton|cpp)|CppWrapperCodeCache\.load)")
_HOST = re.compile(r"\n(?:assert_size_stride = |def call\(|class Runner)")
_ROOTS = ("src", "site-packages", "dist-packages")


def file_entry(position: int, path: str, text: str, **provenance: Any) -> Entry | None:
    """The entry of a file, or None if it is irrelevant. `provenance` gives any other fields of `Entry`."""
    fields: dict[str, Any] = {"module_name": dotted_name(path)} | provenance
    in_torch = (fields["module_name"] or "").startswith("torch.") and "def forward(" in text  # its imports are relative
    if not (in_torch or (("torch" in text or "triton" in text) and _USES.search(text))):
        return None
    if is_dump(text):
        fields["original_triton_code"] = text
    elif "triton" in text and _JIT.search(text):
        fields |= {"triton_code": text, "python_code": text if "torch" in text else None}
    else:
        fields["python_code"] = text
    fields["blob_hash"] = fields.get("blob_hash") or blob_hash(text.encode(errors="backslashreplace"))
    return Entry(position, path=path, **fields)


def is_dump(text: str) -> bool:
    if "async_compile" not in text and "CppWrapper" not in text:
        return False
    return bool(_COMPILED.search(text) or ("\nasync_compile = " in text and _HOST.search(text)))


def dotted_name(path: str) -> str | None:
    """`torch.optim.adam` for `/torch-1.5.0.whl/torch/optim/adam.py`: the folders count as far up as Python's could."""
    *folders, file = path.replace("\\", "/").split("/")
    names = list(takewhile(lambda name: name.isidentifier() and name not in _ROOTS, reversed(folders)))[::-1]
    stem = file.partition(".")[0]
    return ".".join(names if stem == "__init__" else [*names, stem]) or None


def blob_hash(content: bytes) -> str:
    """The hash that git gives a file."""
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
