"""Groups an index's modules as `analyze` does, for programs that want the groups without storing them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb
import pyarrow as pa

from ...runtime.progress import Progress, no_progress
from ..module_ops import MODULE_OPS
from ..vocabulary import LEVELS
from . import groups
from .batches import Text, fingerprints
from .fingerprint import Fingerprint
from .near import Profile
from .stored import add_fingerprints
from .workspace import Workspace, workspace

_IN_ORDER = f"""SELECT duplicates.* FROM duplicates JOIN uses USING (entry_id)
    ORDER BY position, list_position({list(LEVELS)}, level)"""
_MODULES = f"""SELECT entry_id, entry_point, python_code, coalesce(ops, [])
    FROM entries JOIN texts USING (entry_id) LEFT JOIN ({MODULE_OPS}) USING (entry_id)
    WHERE python_code IS NOT NULL ORDER BY source, position"""


class Module(NamedTuple):
    """The PyTorch code of one entry."""

    entry_id: str
    entry_point: str | None
    code: str
    ops: list[str]  # the ops that `forward` reaches, except views


class Family(NamedTuple):
    """Modules that differ in nothing but their names."""

    profile: Profile
    members: list[Module]


class Corpus(NamedTuple):
    """The fingerprints of all modules in an index."""

    fingerprints: dict[str, Fingerprint]  # by entry, in the index's order
    families: dict[str, Family]  # by `renamed` hash, sorted by it


def read_modules(con: duckdb.DuckDBPyConnection) -> list[Module]:
    """Return every entry of the open index `con` that has PyTorch code, in the index's order."""
    return [Module(*row) for row in con.execute(_MODULES).fetchall()]


def fingerprinted(modules: Sequence[Module], workers: int | None = None, progress: Progress = no_progress) -> Corpus:
    """Fingerprint modules, and group those that differ only in names.

    Args:
        modules: The result of `read_modules`.
        workers: The most processes to use. The default is one per core.
        progress: Called as distinct texts are finished.
    """
    texts = list(dict.fromkeys(Text(module.code, module.entry_point) for module in modules))
    batches = fingerprints(iter(texts), len(texts), workers, progress)
    by_text = {texts[at]: found for start, batch in batches for at, found in enumerate(batch, start)}
    prints = {module.entry_id: by_text[Text(module.code, module.entry_point)] for module in modules}
    members: dict[str, list[Module]] = {}
    for module in modules:
        members.setdefault(prints[module.entry_id].renamed, []).append(module)
    with _loaded(prints, modules) as work:
        found = groups.module_families(work)
    return Corpus(prints, {name: Family(found[index], members[name]) for index, name in enumerate(found.hashes)})


def duplicates(corpus: Corpus) -> dict[str, pa.Table]:
    """Return the table `duplicates` for `corpus`, by name. A near group's id is its lowest `renamed` hash."""
    with _loaded(corpus.fingerprints, [each for family in corpus.families.values() for each in family.members]) as work:
        groups.duplicates(work)
        return {"duplicates": work.con.sql(_IN_ORDER).to_arrow_table()}


@contextmanager
def _loaded(prints: dict[str, Fingerprint], modules: Sequence[Module]) -> Iterator[Workspace]:
    """Give a workspace that holds `modules`, with each entry's id as the key of its fingerprint."""
    ids = list(prints)
    with TemporaryDirectory() as folder, workspace(Path(folder)) as work:
        add_fingerprints(work, ids, list(prints.values()))
        work.add("uses", pa.table({"entry_id": ids, "text_hash": ids, "position": range(len(ids))}))
        ops = [(module.entry_id, op) for module in modules for op in module.ops]
        work.add("module_ops", pa.table({"entry_id": [each for each, _ in ops], "op": [op for _, op in ops]}))
        yield work
