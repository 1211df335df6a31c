"""Lints texts from an index, in a worker process."""

from functools import cache, partial
from typing import NamedTuple

from ..flow import Module
from ..import_graph import ImportGraph
from ..project import Project
from ..syntax import parse
from ..syntax.words import has_word
from .checking import RELEVANT, check
from .report import Diagnostic, located
from .rule import File, ProjectFile
from .rules import all_rules


class Batch(NamedTuple):
    """Texts that stand alone, or files of one source."""

    texts: list[str]
    owners: list[list[str]]  # for each text, the entries that have it
    paths: list[str]  # for each text, its place in `graph`
    graph: ImportGraph | None = None


def lint_batch(batch: Batch, names: list[str], triton: str) -> list[list[Diagnostic]]:
    """Return the findings in each text of `batch`, by the rules `names` and against the release `triton`."""
    rules = {name: all_rules()[name] for name in names}
    if batch.graph:
        project = _files(batch.graph, triton)
        files = (project.get(path) for path in batch.paths)
    else:
        files = (File(Module(parse(text)), triton) for text in batch.texts)
    return [
        list(located("", text, check(file, text, rules))) if file else []
        for file, text in zip(files, batch.texts, strict=True)
    ]


def _files(graph: ImportGraph, triton: str) -> dict[str, File]:
    project, texts, together = Project(graph), graph.texts, list[File]()

    @cache
    def search(word: str) -> list[ProjectFile]:
        paths = (path for path, text in texts.items() if has_word(text, word))
        return [ProjectFile(path, texts[path], partial(project.module, path)) for path in paths]

    relevant = [path for path, text in texts.items() if RELEVANT.search(text)]
    together += [File(project.module(path), triton, together, search=search) for path in relevant]
    return dict(zip(relevant, together, strict=True))
