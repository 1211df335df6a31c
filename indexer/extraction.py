"""Extracts the facts of a batch of entries, in a worker process."""

import gc
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

from ..runtime.errors import first_line
from . import records
from .fact_rows import ANSWERS, Row, as_parquet
from .hashes import code_hash
from .import_graph import ImportGraph
from .kernels import file_facts, launch_facts, triton_facts
from .modules import module_facts
from .project import Project, source_of
from .records import Entry, ModuleFacts, Problem, Rejected, TritonFacts
from .storable import storable
from .syntax.fences import final_code
from .syntax.limits import deep_recursion

_final_code = lru_cache(maxsize=len(ANSWERS))(final_code)


def extract_to_parquet(entries: Sequence[Entry | Rejected], graph: ImportGraph) -> bytes:
    """Return the facts of `entries` as a Parquet file. `graph` has the files that they depend on."""
    linked = [entry for entry in entries if isinstance(entry, Entry) and entry.path in graph.texts]
    shared = dict(zip(map(id, linked), _extract_together(linked, graph), strict=True))
    return as_parquet([shared.get(id(entry)) or _extract_together([entry], graph)[0] for entry in entries])


def _extract_together(entries: Sequence[Entry | Rejected], graph: ImportGraph) -> list[Row]:
    """Return the rows of `entries`, and free their analyses. Only a worker process may call it.

    The garbage collector must free the analyses, which are full of cycles, but need not search the syntax trees, which
    are large and have none. So the texts are parsed first, and `gc.freeze` hides their trees from it.
    """
    for entry in entries:
        if isinstance(entry, Entry):
            _parse_ahead(entry, graph)
    gc.freeze()
    with closing(Project(graph)) as project:
        rows = [extract(entry, project) for entry in entries]
    gc.collect(0)
    return rows


def _parse_ahead(entry: Entry, graph: ImportGraph) -> None:
    """Put the trees of the entry's code in the cache of `source_of`."""
    with suppress(Exception), deep_recursion():  # `extract` meets an exception again, and records it
        entry = _with_final_code(entry)
        for text in filter(None, (entry.python_code, entry.triton_code or entry.original_triton_code)):
            source_of(text, entry.path, graph)


def extract_alone(entry: Entry | Rejected, graph: ImportGraph) -> Row:
    """Return the row of facts for one entry. `graph` has the files that it depends on."""
    return extract(entry, Project(graph))


def extract(entry: Entry | Rejected, project: Project | None = None) -> Row:
    """Return the row of facts for one entry. An exception in an extractor is recorded as a problem, not raised."""
    if isinstance(entry, Rejected):
        return {"position": entry.position, "raw": entry.raw, "problems": [Problem(None, "record", entry.reason)]}
    module, triton = ModuleFacts(entry.entry_point), TritonFacts()
    published, crashes = entry, []
    try:
        entry = _with_final_code(entry)
        if entry.python_code:
            code = source_of(entry.python_code, entry.path, project.graph if project else None)
            module = module_facts(code, entry.entry_point, _package(entry))
    except Exception as error:
        crashes.append(_crash("python_code", error))
    try:
        triton = _triton_facts(entry, project)
    except Exception as error:
        crashes.append(_crash("triton_code", error))
    whole = {ANSWERS[name]: text for name in ANSWERS if (text := getattr(published, name)) != getattr(entry, name)}
    return _row(entry, module, triton, crashes) | whole | {"code_hash": code_hash(published)}


def _triton_facts(entry: Entry, project: Project | None) -> TritonFacts:
    text = entry.triton_code or entry.python_code
    if not (project and entry.path and text and project.graph.has_context(entry.path, text)):
        return triton_facts(entry.triton_code, entry.original_triton_code, entry.path is not None, entry.python_code)
    return file_facts(project, entry.path) if entry.triton_code else launch_facts(project, entry.path)


def _with_final_code(entry: Entry) -> Entry:
    """Return `entry` with the final code of each text that is a model's answer."""
    for name in ANSWERS:
        if (text := getattr(entry, name)) and (code := _final_code(text)) != text:
            empty = [] if code else [Problem(name, "incomplete", "the answer has no code outside its reasoning")]
            changes: dict[str, Any] = {name: code or None, "problems": (*entry.problems, *empty)}
            entry = replace(entry, **changes)
    return entry


def _package(entry: Entry) -> str | None:
    """Return the package that a file's relative imports start from, or None if the entry is not a file."""
    if entry.path is None:
        return None
    name = entry.module_name or ""
    return name if entry.path.endswith("__init__.py") else name.rpartition(".")[0]


def unread(entry: Entry | Rejected, reason: str) -> Row:
    """Return the row for an entry whose code could not be analysed, with `reason` as a `crash` problem."""
    if isinstance(entry, Rejected):
        return extract(entry)
    row = _row(entry, ModuleFacts(entry.entry_point), TritonFacts(), [Problem(None, "crash", reason)])
    return row | {"code_hash": code_hash(entry)}


def _crash(field: str, error: Exception) -> Problem:
    return Problem(field, "crash", storable(f"the indexer failed on it: {type(error).__name__}: {first_line(error)}"))


def _row(entry: Entry, module: ModuleFacts, triton: TritonFacts, crashes: list[Problem]) -> Row:
    program = entry.triton_code or entry.original_triton_code
    return {
        **{field.name: getattr(entry, field.name) for field in fields(entry)},
        **triton.counts._asdict(),
        **{table: getattr(module, name) for table, (name, _) in records.MODULE_TABLES.items()},
        **{table: getattr(triton, name) for table, (name, _) in records.TRITON_TABLES.items()},
        "entry_point": module.entry_point,
        "python_chars": len(entry.python_code) if entry.python_code else None,
        "triton_chars": len(program) if program else None,
        "problems": [*entry.problems, *filter(None, [module.problem]), *triton.problems, *crashes],
    }
