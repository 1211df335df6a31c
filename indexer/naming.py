"""Decides whether a source that is being indexed is a new one or one that the index has, and what it is called."""

from collections.abc import Collection, Iterator
from pathlib import PurePath
from typing import NamedTuple

import duckdb

from ..store.locations import exists
from .manifest import Manifest


class Stored(NamedTuple):
    """A row of `sources`."""

    source: str
    location: str
    ref: str | None
    sha256: str
    license: str | None
    license_link: str | None
    license_text: str | None
    license_is_chosen: bool


class Placement(NamedTuple):
    """Where a source goes in the index."""

    name: str
    earlier: Stored | None  # the same source, as the index has it
    displaced: Stored | None = None  # another source, whose name the user gave to this one

    @property
    def replaced(self) -> list[str]:
        """The names of the sources whose rows give way."""
        return [stored.source for stored in (self.earlier, self.displaced) if stored]


def place(con: duckdb.DuckDBPyConnection, manifest: Manifest, taken: Collection[str] = ()) -> Placement:
    """Find the name of the source that `manifest` describes, and the sources that it replaces.

    Args:
        con: An open index.
        manifest: The source.
        taken: The names that other sources of this run have got.
    """
    rows = con.execute(f"SELECT {', '.join(Stored._fields)} FROM sources ORDER BY indexed_at DESC").fetchall()
    known = {row[0]: Stored(*row) for row in rows}
    same = list(_same_sources(list(known.values()), manifest, taken))
    if not manifest.name_is_chosen:
        return Placement(same[0].source, same[0]) if same else Placement(_free_name(manifest, known), None)
    if (named := known.get(manifest.name)) and named in same:
        return Placement(manifest.name, named)
    # A new name for unchanged content renames the source. For other content, it keeps both versions.
    renamed = (s for s in same if (s.sha256, s.ref) == (manifest.sha256, manifest.ref))
    return Placement(manifest.name, next((s for s in renamed if _is_here_or_gone(s, manifest)), None), named)


def _same_sources(known: list[Stored], manifest: Manifest, taken: Collection[str]) -> Iterator[Stored]:
    """Yield the `known` sources that may be the one in `manifest`, best match first.

    Those with its location and ref come first. Next are those with its location and name, whatever their ref. Last are
    those with its content, which may have been moved.
    """
    here = [stored for stored in known if stored.location == manifest.location]
    yield from sorted((s for s in here if s.ref == manifest.ref), key=lambda stored: stored.sha256 != manifest.sha256)
    named = (stored for stored in known if stored.source == manifest.name and stored.source not in taken)
    yield from (stored for stored in named if _origin(stored.location) == _origin(manifest.location))
    for stored in known:
        alike = stored.sha256 == manifest.sha256 and stored.source not in taken
        if alike and (stored.source == manifest.name or _is_here_or_gone(stored, manifest)):
            yield stored


def _origin(location: str) -> str:
    """Return `location` without the path inside a Hub dataset: `kernelbook` is one file of the dataset of its name."""
    return "/".join(location.split("/")[:5]) if location.startswith("hf://") else location


def _is_here_or_gone(stored: Stored, manifest: Manifest) -> bool:
    return stored.location == manifest.location or not exists(stored.location)


def _free_name(manifest: Manifest, known: Collection[str]) -> str:
    """Return a name that is not `known`: the source's own, or that with its ref, its folders or a number."""
    folders, ending = PurePath(manifest.location).parts[1:-1], f"@{manifest.ref}" if manifest.ref else ""
    names = ["/".join([*folders[len(folders) - depth :], manifest.name]) for depth in range(len(folders) + 1)]
    at_head = [f"{manifest.name}@HEAD"] if manifest.revision and not manifest.ref else []
    numbered = [f"{manifest.name}~{number}" for number in range(2, len(known) + 3)]
    choices = [manifest.name, *at_head, *(name + ending for name in names), *numbered]
    return next(name for name in choices if name not in known)


def with_earlier_license(manifest: Manifest, earlier: Stored | None) -> Manifest:
    """Return `manifest` with the licence that the source had, if the user gave that one or it now declares none."""
    if manifest.license_is_chosen or not (earlier and earlier.license):
        return manifest
    if manifest.license and not earlier.license_is_chosen:
        return manifest
    return manifest._replace(
        license=earlier.license,
        license_link=earlier.license_link,
        license_text=manifest.license_text or earlier.license_text,
        license_is_chosen=earlier.license_is_chosen,
    )
