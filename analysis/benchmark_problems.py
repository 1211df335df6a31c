"""Reads a benchmark: a data file with a column of modules or kernels, a Python file, or a folder of either."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..indexer.kernels import triton_facts
from ..indexer.modules import module_facts
from ..indexer.readers.columns import column_name
from ..indexer.readers.formats import READERS, Broken, extension, read_file
from ..indexer.records import TritonFacts
from ..indexer.storable import storable
from ..indexer.syntax.fences import final_code
from ..runtime.errors import KernelIndexError
from .module_ops import computing_ops

_CODE_COLUMNS = ("python_code", "pytorch_code", "code", "ref_code", "reference_code")
_TRITON_COLUMNS = ("triton_code", "original_triton_code", "output_code", "output", *_CODE_COLUMNS)
_MARKS = re.compile(rb"forward|\bjit\b(?<!torch\.jit)")
_LEVEL_FOLDER = re.compile(r"level_?\d+")


class Problem(NamedTuple):
    """One problem of a benchmark: a row of `benchmark_problems`. `unreadable` says why it was not read in full."""

    benchmark: str
    problem: str
    entry_point: str | None
    ops: list[str]
    python_code: str | None
    unreadable: str | None
    kernels: list[str] | None = None  # the code of each


class Benchmark(NamedTuple):
    """A benchmark's problems, and the files that they were read from."""

    name: str
    problems: list[Problem]
    files: list[str]


class _RawProblem(NamedTuple):
    """A problem as it was read from a file, before its code is parsed."""

    name: str
    code: str | None
    entry_point: str | None = None
    unreadable: str | None = None
    triton_code: str | None = None

    @property
    def has_code(self) -> bool:
        return bool(self.code or self.triton_code)


def read_benchmark(given: str | Path) -> Benchmark:
    """Read the problems of a benchmark.

    Args:
        given: `PATH` or `NAME=PATH`. The default name is the folder's, or the file's without its extension.

    Returns:
        The benchmark, with its problems in the order read. A repeated name gets the suffix `~2`, `~3` and so on.

    Raises:
        KernelIndexError: The path is missing, is of an unsupported kind, or holds no problem.
    """
    name, path = _name_and_path(str(given))
    by_file = dict(_from_folder(path)) if path.is_dir() else {path: list(_from_file(path, path.stem))}
    texts = [text for found in by_file.values() for text in found]
    if not any(text.has_code for text in texts):
        expected = (
            f"Python files with a `forward` or a kernel, or rows with one of the columns {', '.join(_TRITON_COLUMNS)}"
        )
        raise KernelIndexError(f"{path}: it holds no problem; a benchmark is {expected}")
    seen: Counter[str] = Counter()
    problems = []
    for text in texts:
        seen[text.name] += 1
        problems.append(_problem(name, text.name + (f"~{seen[text.name]}" if seen[text.name] > 1 else ""), text))
    return Benchmark(name, problems, [str(file.resolve()) for file in by_file])


def _name_and_path(given: str) -> tuple[str, Path]:
    name, _, rest = ("", "", "") if Path(given).exists() else given.partition("=")
    path = Path(rest or given).expanduser()
    if not path.exists():
        raise KernelIndexError(f"{path}: no such file or folder")
    default = path.resolve().name if path.is_dir() else path.name.rpartition(extension(path) or ".")[0]
    return storable((rest and name) or default or path.name), path


def _from_folder(folder: Path) -> Iterator[tuple[Path, list[_RawProblem]]]:
    """Yield each file in a folder that holds problems, with those.

    A checkout also holds tools and prompts, so only the first of these that exists is read: Python files in folders
    such as `level1`, Python files if one mentions `forward`, data files, and Python files that define kernels.
    """
    files = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    files = [path for path in files if not any(part.startswith(".") for part in path.parts)]
    scripts = [path for path in files if path.suffix == ".py" and path.name != "__init__.py"]
    if in_levels := [path for path in scripts if _LEVEL_FOLDER.fullmatch(path.parent.name)]:
        for path in in_levels:
            yield folder / path, list(_from_file(folder / path, f"{path.parent.name}/{path.stem}"))
        return
    marks = {path: set(_MARKS.findall((folder / path).read_bytes())) for path in scripts}
    if not any(b"forward" in found for found in marks.values()) and (tables := dict(_tables(folder, files))):
        yield from tables.items()
        return
    for path in filter(marks.get, scripts):
        yield folder / path, list(_from_file(folder / path, path.with_suffix("").as_posix()))


def _tables(folder: Path, files: list[Path]) -> Iterator[tuple[Path, list[_RawProblem]]]:
    for path in files:
        texts = list(_from_file(folder / path, "")) if extension(path) in READERS else []
        if any(text.has_code for text in texts):
            yield folder / path, texts


def _from_file(path: Path, name: str) -> Iterator[_RawProblem]:
    if path.suffix == ".py":
        try:
            code = path.read_text(encoding="utf-8-sig")
            yield _RawProblem(name, code, triton_code=code if _may_define_kernels(code) else None)
        except UnicodeError:
            yield _RawProblem(name, None, unreadable="it is not UTF-8 text")
    elif extension(path) in READERS:
        yield from (_from_row(row, f"row {number}") for number, row in enumerate(read_file(path, str(path)), 1))
    else:
        raise KernelIndexError(f"{path}: not a kind of file that holds a benchmark (.py, {', '.join(READERS)})")


def _from_row(row: object, place: str) -> _RawProblem:
    if not isinstance(row, dict):
        return _RawProblem(
            place, None, unreadable=row.reason if isinstance(row, Broken) else "the row is not an object"
        )
    cells = {column_name(key): storable(str(value)) for key, value in row.items() if value not in (None, "")}
    number, name = (
        cells.get("problem_id") or cells.get("uuid"),
        cells.get("name") or cells.get("entry_point") or cells.get("file", ""),
    )
    if number and not name.startswith(f"{number}_"):  # as KernelBench names its files
        name = f"{number}_{name}".removesuffix("_")
    level = f"level{cells['level'].removeprefix('level')}/" if "level" in cells else ""
    code = next((cells[column] for column in _CODE_COLUMNS if column in cells), None)
    triton = next(filter(_may_define_kernels, (cells.get(column, "") for column in _TRITON_COLUMNS)), None)
    return _RawProblem(level + (name.removesuffix(".py") or place), code, cells.get("entry_point"), None, triton)


def _problem(benchmark: str, name: str, text: _RawProblem) -> Problem:
    triton = triton_facts(final_code(text.triton_code), in_file=True) if text.triton_code else TritonFacts()
    kernels = [kernel.code for kernel in triton.kernels]
    unread = next((problem.reason for problem in triton.problems), None)
    if not text.code:
        reason = text.unreadable or unread or (None if kernels else "it holds no code")
        return Problem(benchmark, storable(name), None, [], None, reason, kernels)
    facts = module_facts(text.code, text.entry_point)
    reason = facts.problem.reason if facts.problem and (facts.entry_point or not kernels) else unread
    return Problem(benchmark, storable(name), facts.entry_point, computing_ops(facts), text.code, reason, kernels)


def _may_define_kernels(code: str) -> bool:
    """Return whether `code` may define a Triton kernel, without parsing it."""
    return "triton" in code and "jit" in code
