"""Adds the sample's sources to an index. It executes nothing, and needs no torch."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...api import Index
from ...indexer.indexing import IndexReport
from ...indexer.indexing import index as index_sources
from ...indexer.readers import Source
from ...runtime.errors import KernelIndexError
from ...store import reading
from ...store.sql import quoted
from ...validator.deriving import parents
from ...validator.deriving.records import Choice, Outcome, Recipe
from ...validator.deriving.saved import SavedWork
from ...validator.deriving.source import DerivedSource
from . import COPIES, DERIVED, SAMPLE, SOLUTIONS
from .solutions import Solutions

COMPILED_SOURCE = "sample"
SOLUTION_SOURCES = tuple(f"sample-{path.stem}" for path in SOLUTIONS)
RESIZED_SOURCE, RECOMPILED_SOURCE = "sample-resized", "sample-recompiled"
# The first four call no library, so a roofline can place them.
_MODULES = ("GatedSwish", "RootMeanSquareNorm", "WideRowSoftmax", "GroupedMish", "StackedPerceptron", "SelfAttention")
PARENTS = {  # of each derived source, as a condition on `entries`
    RESIZED_SOURCE: f"source = {quoted(COMPILED_SOURCE)} AND entry_point IN {_MODULES}",
    RECOMPILED_SOURCE: f"source = {quoted(RESIZED_SOURCE)}",
}


def add_all(index: Index) -> IndexReport:
    """Add all the sources, and return their totals and warnings together."""
    reports = [*add_written(index), *add_derived(index)]
    repeats = f"{SOLUTION_SOURCES[0]}: "  # that other sources repeat its rows, as they are meant to
    warnings = [warning for report in reports for warning in report.warnings if not warning.startswith(repeats)]
    return IndexReport(
        sources=[totals for report in reports for totals in report.sources],
        warnings=list(dict.fromkeys(warnings)),
    )


def add_written(index: Index) -> list[IndexReport]:
    """Add the modules with Inductor's code, both versions of the solutions, and the copies."""
    solutions = [Solutions(name=f"sample-{path.stem}", location=str(path)) for path in (*SOLUTIONS, COPIES)]
    return [_add(index, [SAMPLE], COMPILED_SOURCE), _add(index, solutions)]


def add_derived(index: Index) -> Iterator[IndexReport]:
    """Add the sources that `resize` and `recompile` made, with their lineage, as `save_derived` wrote them."""
    for name, saved in json.loads(DERIVED.read_bytes()).items():
        with tempfile.TemporaryDirectory() as folder:
            yield _add(index, [_derived(index, name, saved, SavedWork(Path(folder)))])


def _derived(index: Index, name: str, saved: dict[str, Any], work: SavedWork) -> DerivedSource:
    recipe, choice = Recipe(**saved["recipe"]), Choice(lambda _: f"SELECT entry_id FROM entries WHERE {PARENTS[name]}")
    with reading(index.path, index.wait) as con:
        chosen, _ = parents.chosen_parents(con, choice, recipe.command)
        terms = parents.terms_of(con, chosen, None)
    for module_hash, outcome in saved["outcomes"].items():
        work.add(module_hash, Outcome(**outcome))
    return DerivedSource.of(name, recipe, chosen, terms, work)


def save_derived(index: Index, file: Path) -> None:
    """Write to `file` how each derived source of `index` was made, and what became of each module."""
    with reading(index.path, index.wait) as con:
        saved = {
            name: {
                "recipe": recipe._asdict(),
                "outcomes": {key: outcome._asdict() for key, outcome in sorted(parents.stored_outcomes(con, name))},
            }
            for name in PARENTS
            if (recipe := parents.stored_recipe(con, name))
        }
    file.write_text(json.dumps(saved, indent=2) + "\n")


def _add(index: Index, sources: Sequence[Path | Source], name: str | None = None) -> IndexReport:
    report = index_sources(sources, index.path, name=name, license="MIT", wait=index.wait)
    if report.errors:
        raise KernelIndexError(report.errors[0])
    return report
