"""Finds the commits of a history whose kernels and classes are closest to those of a row."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...runtime.git import File, Revision
from ..definitions import MIN_FEATURES, Code
from ..shingles import dice_coefficient
from .history import History, Version
from .lookup import THRESHOLD

MIN_SAME_NAME = 0.5  # the least likeness of a kernel that has the row's name for it
MIN_RENAMED = 0.7  # and of one that has another name
# The weights of the tie-breakers in a score: wording among versions of equal likeness, and then decorators.
_WORDING, _TUNING = 1e-4, 1e-8


class Match(NamedTuple):
    """An upstream version of one of a row's definitions. `score` orders the versions."""

    score: float
    likeness: float
    version: Version


class Snapshot(NamedTuple):
    """A commit, with its closest match for each of a row's definitions that has one."""

    revision: Revision
    matches: dict[Code, Match]


def is_copy(ours: Code, theirs: Code, likeness: float) -> bool:
    """Return whether two definitions with this `likeness` count as versions of one."""
    if ours.name == theirs.name:
        return likeness >= (THRESHOLD if ours.is_class else MIN_SAME_NAME)
    return not ours.is_class and likeness >= MIN_RENAMED and len(ours.fingerprint.features) >= MIN_FEATURES


class Search:
    """A search of `history` for the definitions `wanted`. Each distinct text is compared with each of them once.

    Attributes:
        nearest: For each definition, the highest likeness and the name that has it, even if it is no match.
    """

    def __init__(self, history: History, wanted: Sequence[Code]) -> None:
        self._history = history
        self.nearest: dict[Code, tuple[float, str]] = {}
        codes = dict.fromkeys(located.code for found in history.blobs.values() for located in found)
        self._scores = {theirs: scores for theirs in codes if (scores := dict(self._compare(wanted, theirs)))}
        self._blobs = {blob for blob, found in history.blobs.items() if any(f.code in self._scores for f in found)}

    def _compare(self, wanted: Sequence[Code], theirs: Code) -> Iterator[tuple[Code, tuple[float, float]]]:
        self._history.check_stop()
        for ours in wanted:
            if ours.is_class == theirs.is_class and (ours.name == theirs.name or not ours.is_class):
                likeness = round(ours.likeness(theirs), 4)
                self.nearest[ours] = max(self.nearest.get(ours, (0.0, "")), (likeness, theirs.name))
                if is_copy(ours, theirs, likeness):
                    ties = _WORDING * ours.wording(theirs) + _TUNING * dice_coefficient(ours.tuning, theirs.tuning)
                    yield ours, (likeness + ties, likeness)

    def snapshots(self) -> list[Snapshot]:
        """Return the commits that hold a match, oldest first."""
        states: dict[str, tuple[dict[str, str], dict[Code, Match]]] = {}  # the blobs with matches, and the best ones
        for revision in self._history.revisions:
            blobs, matches = states[revision.parents[0]] if revision.parents else ({}, {})
            if edits := {p: e.after for p, e in revision.edits.items() if p in blobs or e.after in self._blobs}:
                blobs = {path: blob for path, blob in (blobs | edits).items() if blob and blob in self._blobs}
                matches = self._best(blobs)
            states[revision.sha] = blobs, matches
        return [Snapshot(each, states[each.sha][1]) for each in self._history.revisions if states[each.sha][1]]

    def _best(self, blobs: dict[str, str]) -> dict[Code, Match]:
        """Ties go to the shallowest file, because vendored and built copies lie deeper."""
        best: dict[Code, Match] = {}
        for path in sorted((path for path in blobs if path.endswith(".py")), key=lambda path: (path.count("/"), path)):
            for version in self._history.versions(File(path, blobs[path])):
                for ours, (score, likeness) in self._scores.get(version.code, {}).items():
                    if ours not in best or score > best[ours].score:
                        best[ours] = Match(score, likeness, version)
        return best


def closest(snapshots: Sequence[Snapshot], *goals: Sequence[Code]) -> list[Snapshot]:
    """Return the snapshots with the highest total score for the first of `goals`. Each further goal breaks ties."""
    totals = [
        tuple(sum(each.matches[code].score for code in goal if code in each.matches) for goal in goals)
        for each in snapshots
    ]
    highest = max(totals)
    return [each for each, total in zip(snapshots, totals, strict=True) if total == highest]
