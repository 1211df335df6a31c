"""Follows a kernel or class from one commit to `HEAD`, through edits, renames and moves."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

from ...runtime.git import Edit, File, Revision
from .closest import MIN_SAME_NAME, is_copy
from .history import History, Version, written
from .records import Change

_MIN_MOVED = 0.25  # the least likeness of a definition that leaves one file as one of its name enters another


class _State(NamedTuple):
    """What has become of a definition at one commit. After its removal, `version` is the last that it had."""

    version: Version
    exists: bool = True

    def difference(self, before: "_State") -> str | None:
        """Name the largest difference from `before`, if there is one."""
        if not (self.exists and before.exists):
            return None if self.exists == before.exists else "restored" if self.exists else "removed"
        new, old = self.version, before.version
        if new.code is not old.code:
            if new.code.body != old.code.body:
                return "changed"
            if new.code.decorators != old.code.decorators:
                return "decorators"
        return "renamed" if new.code.name != old.code.name else "moved" if new.file.path != old.file.path else None


class Fate(NamedTuple):
    """What upstream did to a definition: its `state` and `version` at `HEAD`, and the commits that led there."""

    state: str | None  # None if the clone lacks a version that would tell
    version: Version | None
    changes: list[Change]


def follow(history: History, start: Revision, origin: Version) -> Fate:
    """Follow `origin`, a definition in the commit `start`, through all descendants of that commit.

    A merge counts as a change only if its version differs from that of each parent which descends from `start`.
    """
    states = {start.sha: _State(origin)}
    changes: list[Change] = []
    for revision in history.revisions:
        if not (before := {sha: states[sha] for sha in revision.parents if sha in states}):
            continue
        parent = max(before, key=lambda sha: before[sha].exists)
        now = states[revision.sha] = _next(history, before[parent], revision, history.edits(parent, revision))
        if history.missing and not now.exists:
            return Fate(None, None, changes)
        if all(map(now.difference, before.values())):
            changes.append(_change(revision, now, before[parent]))
    last = states[history.revisions[-1].sha]
    state = {"removed": "removed", "changed": "changed", "decorators": "changed"}
    difference = last.difference(_State(origin)) or ""
    return Fate(state.get(difference, "unchanged"), last.version if last.exists else None, changes)


def _change(revision: Revision, now: _State, before: _State) -> Change:
    kind, version = now.difference(before) or "", now.version
    return Change(
        revision.sha, revision.committed_at.isoformat(), revision.subject, kind, version.file.path, version.code.name
    )


def _next(history: History, state: _State, revision: Revision, edits: dict[str, Edit]) -> _State:
    """Return the state after `edits`, which lead to `revision`."""
    old = state.version
    if not state.exists:
        found = _namesake(history, old, written(edits))
    elif (edit := edits.get(old.file.path)) is None:
        return state
    else:
        here = history.versions(File(old.file.path, edit.after), read=True) if edit.after else []
        found = (
            _likest(old, (new for new in here if new.code.name == old.code.name))
            or _successor(history, old, edits)
            or _namesake(history, old, history.files(revision.sha))  # it was copied first, and deleted later
        )
    return _State(found) if found else _State(old, exists=False)


def _successor(history: History, old: Version, edits: dict[str, Edit]) -> Version | None:
    """Find what `old` became among the definitions that `edits` add. A name that existed before is no rename."""
    read = old.code.is_class  # under a new name, it is in a file that has not been scanned
    earlier = (File(path, edit.before) for path, edit in edits.items() if edit.before and path.endswith(".py"))
    places = {(file.path, version.code.name) for file in earlier for version in history.versions(file, read)}
    names = {name for _, name in places}
    added = [
        new
        for file in written(edits)
        for new in history.versions(file, read)
        if new.code.is_class == old.code.is_class and (file.path, new.code.name) not in places
    ]
    moved = (new for new in added if new.code.name == old.code.name and old.code.likeness(new.code) >= _MIN_MOVED)
    renamed = (new for new in added if new.code.name not in names and old.code.likeness(new.code) >= MIN_SAME_NAME)
    return _likest(old, moved) or _likest(old, renamed)


def _namesake(history: History, old: Version, files: Iterable[File]) -> Version | None:
    """Find a later version of `old` by its name. One that lies much deeper is taken for a vendor's fork."""
    depth = old.file.path.count("/") + 1
    nearby = (file for file in files if file.path.endswith(".py") and file.path.count("/") <= depth)
    return _likest(old, (new for file in nearby for new in history.versions(file) if _is_namesake(old, new)))


def _is_namesake(old: Version, new: Version) -> bool:
    if (old.code.name, old.code.is_class) != (new.code.name, new.code.is_class):
        return False
    likeness, package = old.code.likeness(new.code), old.file.path.removesuffix(".py") + "/"
    return likeness >= _MIN_MOVED if new.file.path.startswith(package) else is_copy(old.code, new.code, likeness)


def _likest(old: Version, candidates: Iterable[Version]) -> Version | None:
    """Ties go to the closest wording, then to a file of the same name, then to the shallowest."""

    def rank(new: Version) -> tuple[float, float, bool, int]:
        path = PurePosixPath(new.file.path)
        is_same_file = path.name == PurePosixPath(old.file.path).name
        return old.code.likeness(new.code), old.code.wording(new.code), is_same_file, -len(path.parts)

    found = [new for new in candidates if new.code.is_class == old.code.is_class]
    return max(found, key=rank) if found[1:] else next(iter(found), None)
