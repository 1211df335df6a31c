"""Extracts the facts of a batch of entries, in a worker process."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any

from ..runtime.errors import first_line
from . import records
from .fact_rows import ANSWERS, Row, as_parquet
from .hashes import code_hash
from .import_graph import ImportGraph
from .kernels import file_facts, launch_facts, triton_facts
from .modules import module_facts
from .project import Project, forget_columns, source_of
from .records import Entry, ModuleFacts, Problem, Rejected, TritonFacts
from .storable import storable
from .syntax.fences import final_code
from .syntax.limits import deep_recursion


@dataclass
class _Reading:
    """One entry, and the facts that the stages have found so far."""

    published: Entry
    entry: Entry  # with the final code of each answer
    module: ModuleFacts
    triton: TritonFacts = field(default_factory=TritonFacts)
    crashes: list[Problem] = field(default_factory=list)


def extract_to_parquet(entries: Sequence[Entry | Rejected], graph: ImportGraph) -> bytes:
    """Return the facts of `entries` as a Parquet file. `graph` has the files that they depend on.

    Each stage takes all entries in turn, so that its code stays in the processor's caches. The garbage collector must
    free the analyses, which are full of cycles, but need not search the syntax trees, which are large and have none.
    So the texts are parsed first, and `gc.freeze` hides their trees from it. Only a worker process may call this.
    """
    readings = [_Reading(each, each, ModuleFacts(each.entry_point)) for each in entries if isinstance(each, Entry)]
    for reading in readings:
        _parse(reading, graph)
    gc.freeze()
    for reading in readings:
        _read_python(reading, graph)
        gc.collect(0)
    linked = [reading for reading in readings if reading.entry.path in graph.texts]
    alone = [[reading] for reading in readings if reading.entry.path not in graph.texts]
    for group in (linked, *alone):
        _read_triton_together(group, graph)
    forget_columns()
    rows = map(_finished, readings)
    return as_parquet([next(rows) if isinstance(entry, Entry) else _rejected(entry) for entry in entries])


def _read_triton_together(readings: Sequence[_Reading], graph: ImportGraph) -> None:
    """Read the Triton code of files that share analyses, and free those."""
    with closing(Project(graph)) as project:
        for reading in readings:
            _read_triton(reading, project)
    gc.collect(0)


def extract_alone(entry: Entry | Rejected, graph: ImportGraph) -> Row:
    """Return the row of facts for one entry. `graph` has the files that it depends on."""
    if isinstance(entry, Rejected):
        return _rejected(entry)
    reading = _Reading(entry, entry, ModuleFacts(entry.entry_point))
    _parse(reading, graph)
    _read_python(reading, graph)
    _read_triton(reading, Project(graph))
    return _finished(reading)


def _parse(reading: _Reading, graph: ImportGraph) -> None:
    """Take the final code out of the entry's answers, and put its trees in the cache of `source_of`."""
    with _recording_crash(reading, "python_code"):
        entry = reading.entry = _with_final_code(reading.published)
        if entry.python_code:
            source_of(entry.python_code, entry.path, graph)
    if text := reading.entry.triton_code or reading.entry.original_triton_code:
        with suppress(Exception), deep_recursion():  # `_read_triton` meets an exception again, and records it
            source_of(text, reading.entry.path, graph)


def _read_python(reading: _Reading, graph: ImportGraph) -> None:
    entry = reading.entry
    if entry.python_code and not reading.crashes:
        with _recording_crash(reading, "python_code"):
            source = source_of(entry.python_code, entry.path, graph)
            reading.module = module_facts(source, entry.entry_point, _package(entry))


def _read_triton(reading: _Reading, project: Project) -> None:
    with _recording_crash(reading, "triton_code"):
        reading.triton = _triton_facts(reading.entry, project)


@contextmanager
def _recording_crash(reading: _Reading, column: str) -> Iterator[None]:
    """Run an extractor on a `column` of the entry. An exception is recorded as a problem, not raised."""
    try:
        with deep_recursion():
            yield
    except Exception as error:
        reason = f"the indexer failed on it: {type(error).__name__}: {first_line(error)}"
        reading.crashes.append(Problem(column, "crash", storable(reason)))


def _rejected(entry: Rejected) -> Row:
    return {"position": entry.position, "raw": entry.raw, "problems": [Problem(None, "record", entry.reason)]}


def _finished(reading: _Reading) -> Row:
    published, entry = reading.published, reading.entry
    whole = {ANSWERS[name]: text for name in ANSWERS if (text := getattr(published, name)) != getattr(entry, name)}
    return _row(entry, reading.module, reading.triton, reading.crashes) | whole | {"code_hash": code_hash(published)}


def _triton_facts(entry: Entry, project: Project) -> TritonFacts:
    text = entry.triton_code or entry.python_code
    if not (entry.path and text and project.graph.has_context(entry.path, text)):
        return triton_facts(entry.triton_code, entry.original_triton_code, entry.path is not None, entry.python_code)
    return file_facts(project, entry.path) if entry.triton_code else launch_facts(project, entry.path)


def _with_final_code(entry: Entry) -> Entry:
    """Return `entry` with the final code of each text that is a model's answer."""
    for name in ANSWERS:
        if (text := getattr(entry, name)) and (code := final_code(text)) != text:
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
        return _rejected(entry)
    row = _row(entry, ModuleFacts(entry.entry_point), TritonFacts(), [Problem(None, "crash", reason)])
    return row | {"code_hash": code_hash(entry)}


def _row(entry: Entry, module: ModuleFacts, triton: TritonFacts, crashes: list[Problem]) -> Row:
    program = entry.triton_code or entry.original_triton_code
    return {
        **{each.name: getattr(entry, each.name) for each in fields(entry)},
        **triton.counts._asdict(),
        **{table: getattr(module, name) for table, (name, _) in records.MODULE_TABLES.items()},
        **{table: getattr(triton, name) for table, (name, _) in records.TRITON_TABLES.items()},
        "entry_point": module.entry_point,
        "python_chars": len(entry.python_code) if entry.python_code else None,
        "triton_chars": len(program) if program else None,
        "problems": [*entry.problems, *filter(None, [module.problem]), *triton.problems, *crashes],
    }
