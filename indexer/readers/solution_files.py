"""Reads the solutions of flashinfer-bench and SOL-ExecBench, and pairs each with the reference in its definition."""

import glob
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from ...runtime.errors import KernelIndexError
from ..records import Entry, PassedOver
from . import cells
from .formats import READERS, extension, read_file
from .prompts import is_solution
from .rows import to_entry
from .tree_files import MAX_FILE

_COLUMNS = {"python_code": "(reference)", "triton_code": "(program)", "uuid": "(name)"}


def is_solution_record(row: object) -> bool:
    """Return whether `row` is a solution: the name of a `definition`, and a list of `sources`."""
    return isinstance(row, dict) and "definition" in row and isinstance(cells.decoded(row.get("sources")), list)


@dataclass
class SolutionReader:
    """Converts the solutions in the file `path`."""

    path: Path
    references: dict[str, str | None] = field(default_factory=dict)  # by the name of the definition

    def __call__(self, position: int, row: Mapping[str, object]) -> Entry | PassedOver:
        """Return the entry for the solution `row`, or `PassedOver` for one without Python, such as one in CUDA."""
        program, reference = self.program(row), self.reference(row)
        if program is None:
            return PassedOver(position)
        if reference is None and not is_solution(program):
            reference, program = program, None
        derived = dict(zip(_COLUMNS.values(), (reference, program, row.get("name")), strict=True))
        return replace(to_entry(position, {**row, **derived}, _COLUMNS), path=_entry_file(row))

    def program(self, row: Mapping[str, object]) -> str | None:
        """Return the solution's Python files as one text, with the entry point's file last, or None if it has none."""
        sources = cells.decoded(row.get("sources"))
        files = {
            str(source.get("path")): source.get("content") or self._beside(str(source.get("path")))
            for source in (sources if isinstance(sources, list) else ())
            if isinstance(source, dict) and str(source.get("path")).endswith(".py")
        }
        texts = [str(files[path] or "") for path in sorted(files, key=lambda path: path == _entry_file(row))]
        if len(texts) < 2:
            return texts[0] if texts else None
        modules = "|".join(re.escape(PurePosixPath(path).stem) for path in files)
        own_import = rf"(?m)^from (?:\.+|\w+\.)?(?:{modules}) import (?!.* as )(?=[\w*][\w, ]*$)"
        return re.sub(own_import, r"# \g<0>", "\n".join(texts))  # those names are now defined in the same text

    def _beside(self, name: str) -> str | None:
        """Read a source that the solution names without its content, if it is in the solution's own folder."""
        with suppress(OSError, ValueError):
            file = (self.path.parent / name).resolve()
            if file.is_relative_to(self.path.parent.resolve()) and file.is_file() and file.stat().st_size <= MAX_FILE:
                return file.read_text(encoding="utf-8-sig")
        return None

    def reference(self, row: Mapping[str, object]) -> str | None:
        """Return the reference of the solution's definition, from the row itself or from a file near it, or None."""
        for path in ("reference", "definition.reference"):
            if isinstance(text := cells.field(row, path), str):
                return text
        name = str(row.get("definition"))
        if name not in self.references:
            found = (row for file in self._definition_files(name) for row in _rows(file) if row.get("name") == name)
            self.references[name] = next((t for row in found if isinstance(t := row.get("reference"), str)), None)
        return self.references[name]

    def _definition_files(self, name: str) -> Iterator[Path]:
        """Yield the files that may define `name`: beside the solution, or in `definitions/` beside `solutions/`."""
        yield from sorted(self.path.parent.glob("definition*.*"))
        if re.fullmatch(r"[^/\\\0]{1,200}", name):
            yield self.path.parent / f"{name}.json"
            for root in (self.path.parent, *(up.parent for up in self.path.parents if up.name == "solutions")):
                yield from sorted(root.glob(f"definitions/**/{glob.escape(name)}.json"))


def _entry_file(row: Mapping[str, object]) -> str:
    path = str(cells.field(row, "spec.entry_point") or "").partition("::")[0]
    return path if path.isprintable() else ""


def _rows(path: Path) -> Iterator[dict[str, object]]:
    with suppress(KernelIndexError, OSError, ValueError):  # a broken definition is reported when it is indexed itself
        if path.is_file() and extension(path) in READERS:
            yield from (row for row in read_file(path, path.name) if isinstance(row, dict))
