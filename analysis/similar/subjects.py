"""Reads the module and the kernels that matches are sought for, from a file or from an entry."""

import ast
import warnings
from pathlib import Path
from typing import NamedTuple

import duckdb

from ...indexer.syntax.limits import MAX_TEXT
from ...runtime.errors import KernelIndexError, first_line
from ..duplicates.batches import Text
from ..module_ops import MODULE_OPS, computing_ops

_MODULE = f"""SELECT python_code, entry_point, coalesce(ops, []) FROM entries JOIN texts USING (entry_id)
    LEFT JOIN ({MODULE_OPS}) USING (entry_id)
    WHERE entry_id = ? AND python_code IS NOT NULL AND entry_point IS NOT NULL"""
_KERNELS = """SELECT name, code, category, sizeless_hash, n_loads, n_stores, n_statements FROM kernels
    WHERE entry_id = ? AND code IS NOT NULL ORDER BY line"""


class Subject(NamedTuple):
    """A module or a kernel, with the facts by which code that `analyze` has not seen is picked for comparison."""

    name: str
    text: Text
    ops: tuple[str, ...] = ()  # that a module's `forward` reaches, except views
    category: str = "module"  # or a kernel's
    sizeless_hash: str = ""
    counts: tuple[int, ...] = ()  # of a kernel's loads, stores and statements


def of_entry(con: duckdb.DuckDBPyConnection, entry_id: str) -> list[Subject]:
    """Return the module and the kernels of an entry of the open index `con`."""
    modules = con.execute(_MODULE, [entry_id]).fetchall()
    kernels = [_kernel(*row) for row in con.execute(_KERNELS, [entry_id]).fetchall()]
    return [
        Subject(name, Text(code, name), tuple(sorted(ops))) for code, name, ops in modules if ops or not kernels
    ] + kernels


def of_file(path: Path, name: str | None) -> list[Subject]:
    """Return the module and the kernels in a Python file. The module is the class `name`, or else as `index` chooses.

    Raises:
        KernelIndexError: The file is not Python.
    """
    from ...indexer.modules import module_facts  # it loads libcst, which an entry does without

    code = _read(path)
    kernels = _kernels_in(code) if "jit" in code else []
    facts = module_facts(code, name)
    ops = tuple(computing_ops(facts))
    if not facts.entry_point or (kernels and not ops):  # such a class only launches the kernels
        return kernels
    return [Subject(facts.entry_point, Text(code, facts.entry_point), ops), *kernels]


def _kernels_in(code: str) -> list[Subject]:
    from ...indexer.kernels import triton_facts

    found = triton_facts(code, in_file=True).kernels
    return [_kernel(k.name, k.code, k.category, k.sizeless_hash, k.n_loads, k.n_stores, k.n_statements) for k in found]


def _kernel(name: str, code: str, category: str, sizeless_hash: str, *counts: int) -> Subject:
    return Subject(name, Text(code, is_kernel=True), (), category, sizeless_hash, counts)


def _read(path: Path) -> str:
    from ...indexer.syntax.fences import final_code

    if path.stat().st_size > MAX_TEXT:
        raise KernelIndexError(f"{path} is longer than the limit of {MAX_TEXT:,} characters")
    try:
        code = final_code(path.read_text(encoding="utf-8-sig"))
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code, path.name)
    except UnicodeError as error:
        raise KernelIndexError(f"{path} is not UTF-8 text") from error
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise KernelIndexError(f"{path} does not parse as Python: {first_line(error)}") from error
    return code
