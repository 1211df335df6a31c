"""A job's outcomes as a source, which is indexed like any other. Its rows then live in the index alone."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import quote

from ...indexer.hashes import row_hash
from ...indexer.readers import Source
from ...indexer.readers.card import Declared
from ...indexer.records import Entry
from ...runtime.errors import KernelIndexError
from .records import Outcome, Parent, Recipe, Terms
from .saved import SavedWork

_CODE = ("python_code", "triton_code", "original_triton_code")


@dataclass(frozen=True, kw_only=True)
class DerivedSource(Source):
    """The rows made from `parents` by `recipe`. Their code is read from `work`."""

    recipe: Recipe
    parents: Sequence[Parent]
    terms: Sequence[Terms]
    work: SavedWork

    @classmethod
    def of(
        cls, name: str, recipe: Recipe, parents: Sequence[Parent], terms: Sequence[Terms], work: SavedWork
    ) -> "DerivedSource":
        """Return the source `name`. Its location is an address, so it neither vanishes nor depends on a path."""
        return cls(
            name=name,
            location=f"kernelindex://derived/{quote(name, safe='')}",
            declared=combined(terms),
            recipe=recipe,
            parents=sorted(parents, key=lambda parent: (parent.order, parent.parent_id)),
            terms=terms,
            work=work,
        )

    def _outcomes(self) -> Iterator[tuple[Parent, Outcome]]:
        for parent in self.parents:
            if (outcome := self.work.outcome(parent.module_hash)) is None:
                raise KernelIndexError(f"the saved work on {parent.parent_id} is gone: run the command again")
            yield parent, outcome

    def read(self) -> Iterator[Entry]:
        made = ((parent, outcome) for parent, outcome in self._outcomes() if outcome.python_code)
        for position, (parent, outcome) in enumerate(made):
            entry = replace(parent.child, position=position, **{name: getattr(outcome, name) for name in _CODE})
            yield replace(entry, row_hash=row_hash(entry))

    def entries(self) -> Iterator[Entry]:
        return self.read()  # they have their keys already

    def size(self) -> int:
        return len(self._tables["lineage"])

    def sha256(self) -> str:
        return hashlib.sha256(
            json.dumps([self._tables, [entry.row_hash for entry in self.read()]]).encode()
        ).hexdigest()

    def side_tables(self) -> Mapping[str, Sequence[Mapping[str, object]]]:
        return self._tables

    @cached_property
    def _tables(self) -> dict[str, list[dict[str, object]]]:
        ours: dict[str, object] = {"source": self.name}
        lineage, left_out = [], []
        for parent, outcome in self._outcomes():
            row: dict[str, object] = {"parent_id": parent.parent_id, "parent_hash": parent.module_hash}
            if outcome.python_code:
                lineage.append(row | {"entry_id": f"{self.name}:{parent.child.key}", "note": outcome.detail})
            else:
                left_out.append(
                    ours | row | {"status": outcome.status, "cause": outcome.cause, "detail": outcome.detail}
                )
        return {
            "derivations": [ours | self.recipe._asdict() | {"options": json.dumps(self.recipe.options)}],
            "parent_sources": [ours | terms._asdict() for terms in self.terms],
            "lineage": lineage,
            "left_out": left_out,
        }


def combined(terms: Sequence[Terms]) -> Declared:
    """Return the licence of a source whose modules come from several, all of whose `terms` apply."""
    licenses = {(each.license, each.license_link, each.license_text) for each in terms}
    if len(licenses) <= 1:
        return Declared(*next(iter(licenses), ()))
    names = ", ".join(sorted({each.license or "unknown" for each in terms}))
    links = {each.license_link for each in terms}
    texts = [
        f"==== The licence of {each.parent_source!a} ====\n\n{each.license_text or f'See {each.license_link}'}"
        for each in terms
        if each.license_text or each.license_link
    ]
    return Declared(names, links.pop() if len(links) == 1 else None, "\n\n".join(texts) or None)
