"""Groups an index's modules in memory, for programs that want the groups without storing them.

`analyze` finds the same groups in a workspace on disk, which needs less memory.
"""

from collections.abc import Sequence
from typing import NamedTuple

import duckdb
import pyarrow as pa

from ...runtime.progress import Progress, no_progress
from ..module_ops import MODULE_OPS
from ..vocabulary import LEVELS
from .batches import Text, fingerprints
from .fingerprint import Fingerprint
from .near import MODULES, Profile, near_groups

_SCHEMA = pa.schema(dict.fromkeys(("entry_id", "level", "group_id"), pa.string())).append(
    pa.field("is_first", pa.bool_())
)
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
    families = {}
    for renamed, group in sorted(members.items()):
        first = min((prints[module.entry_id] for module in group), key=lambda found: found.exact)
        ops = frozenset(op for module in group for op in module.ops)
        families[renamed] = Family(Profile(first.features, first.core_features, ops), group)
    return Corpus(prints, families)


def duplicates(corpus: Corpus) -> dict[str, pa.Table]:
    """Return the table `duplicates` for `corpus`, by name. A near group's id is its lowest `renamed` hash."""
    names = list(corpus.families)
    roots = near_groups([family.profile for family in corpus.families.values()], MODULES)
    near = {name: names[root] for name, root in zip(names, roots, strict=True)}
    rows, first = [], dict[tuple[str, str], str]()
    for entry_id, found in corpus.fingerprints.items():
        for level, group in zip(LEVELS, (found.exact, found.renamed, near[found.renamed]), strict=True):
            is_first = first.setdefault((level, group), entry_id) == entry_id
            rows.append({"entry_id": entry_id, "level": level, "group_id": group, "is_first": is_first})
    return {"duplicates": pa.Table.from_pylist(rows, _SCHEMA)}
