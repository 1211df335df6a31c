"""Infers the origin of rows that name a repository and no commit, from that repository's history."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ...indexer import license_text
from ...runtime.git import GitError, Repository
from ..definitions import Code, Scanner
from .closest import Search, Snapshot, closest
from .following import follow
from .history import History
from .lookup import located
from .records import Module, Origin, Traced, outcome
from .terms import LicenseFiles, Terms

_UNREAD = Terms(None, [], None, [])  # of a licence file that a partial clone lacks


class _Wanted(NamedTuple):
    """One of a row's definitions."""

    kind: str
    name: str  # as in `kernels`, where a repeated name has a number
    code: Code


class _Found(NamedTuple):
    """Where one of them is upstream, and under which terms."""

    wanted: _Wanted
    snapshot: Snapshot
    terms: Terms
    last_terms: Terms  # in the last commit that is as close


def infer(repository: Repository, modules: Sequence[Module], stop: threading.Event) -> list[Origin]:
    """Return the origin of each of `modules` in the history of `repository`, unless `stop` is set first."""
    wanted = [list(_wanted(module)) for module in modules]
    codes = [each.code for row in wanted for each in row]
    classes = {code.name for code in codes if code.is_class}
    tracer = _Tracer(History(repository, any(not code.is_class for code in codes), classes, stop))
    return [tracer.origin(module, row) for module, row in zip(modules, wanted, strict=True)]


def is_searchable(module: Module) -> bool:
    """Return whether the row has a hand-written kernel or a module to search for."""
    return any(_wanted(module))


def _wanted(module: Module) -> Iterator[_Wanted]:
    scanner, seen = Scanner(), Counter[str]()
    for code in (each.code for each in scanner.scan(module.triton_code or "") if not each.code.is_class):
        seen[code.name] += 1
        name = f"{code.name}#{seen[code.name]}" if seen[code.name] > 1 else code.name
        yield _Wanted("device_function" if name in (module.device_functions or ()) else "kernel", name, code)
    classes = {each.code.name: each.code for each in scanner.scan(module.python_code or "") if each.code.is_class}
    if module.entry_point in classes:
        yield _Wanted("module", module.entry_point, classes[module.entry_point])


class _Tracer:
    def __init__(self, history: History) -> None:
        self._history = history
        self._license_files = cache(lambda sha: LicenseFiles(history.repository, history.files(sha)))

    def origin(self, module: Module, wanted: list[_Wanted]) -> Origin:
        """Return the row's origin. Its kernels and module decide; device functions only if it has nothing else."""
        search = Search(self._history, [each.code for each in wanted])
        snapshots = search.snapshots()
        matched = [each for each in wanted if any(each.code in snapshot.matches for snapshot in snapshots)]
        deciding = [each for each in wanted if each.kind != "device_function"] or wanted
        if not any(each in deciding for each in matched):
            return self._missed(module, max(search.nearest.get(each.code, (0.0, "")) for each in deciding))
        found = {each: self._find(each, matched, snapshots) for each in matched}
        main = max((each for each in matched if each in deciding), key=lambda e: (e.kind == "kernel", len(e.code.text)))
        traced = [
            self._traced(module, found[each]) if each in found else Traced(each.kind, each.name) for each in wanted
        ]
        return self._inferred(module, found[main], list(found.values()), traced)

    def _missed(self, module: Module, nearest: tuple[float, str]) -> Origin:
        (likeness, name), gap = nearest, self._history.gap
        detail = f"nothing in {len(self._history.revisions):,} commits is close enough"
        detail += (f"; the closest is {name}" if likeness else "") + (f"; {gap}" if gap else "")
        return outcome(module, "unreadable" if gap else "not_in_history", detail)._replace(likeness=likeness or None)

    def _find(self, wanted: _Wanted, row: list[_Wanted], snapshots: list[Snapshot]) -> _Found:
        """Choose the commit that is closest to the whole `row`, among those that hold `wanted` at its closest.

        Ties go to the earliest commit that has a licence, or else to the earliest.
        """
        first, *later = equals = closest(snapshots, [wanted.code], [each.code for each in row])
        relicensed = (each for each in later if license_text.license_files(each.revision.edits))
        terms = ((each, self._terms(wanted, each)) for each in (first, *relicensed))
        chosen = next((each for each, found in terms if found.license_spdx or found is _UNREAD), first)
        return _Found(wanted, chosen, self._terms(wanted, chosen), self._terms(wanted, equals[-1]))

    def _terms(self, wanted: _Wanted, snapshot: Snapshot) -> Terms:
        try:
            return self._license_files(snapshot.revision.sha).of_file(snapshot.matches[wanted.code].version.file)
        except GitError:
            return _UNREAD

    def _traced(self, module: Module, found: _Found) -> Traced:
        (kind, name, code), revision = found.wanted, found.snapshot.revision
        _, likeness, version = found.snapshot.matches[code]
        fate = follow(self._history, revision, version)
        return Traced(
            kind,
            name,
            revision.sha,
            version.code.name,
            version.file.path,
            version.line,
            version.end_line,
            likeness,
            located(module, revision.sha, version.file, version.line, version.end_line).permalink,
            found.terms.license_spdx,
            fate.state,
            fate.version and fate.version.file.path,
            fate.version and fate.version.code.name,
            fate.changes,
        )

    def _inferred(self, module: Module, main: _Found, found: list[_Found], traced: list[Traced]) -> Origin:
        """Place the row at `main`. All its definitions' licences apply, and it has none if any of them has none."""
        revision, (_, likeness, version) = main.snapshot.revision, main.snapshot.matches[main.wanted.code]
        terms = [each.terms for each in found]
        ids = sorted({spdx for each in terms for spdx in each.license_spdx})
        notes = [f"inferred: the row names no commit, and this is the closest version of {main.wanted.name}"]
        if any(each is _UNREAD for each in terms):
            notes.append("the clone lacks its licence file")
        elif later := sorted({spdx for each in found for spdx in each.last_terms.license_spdx} - set(ids)):
            notes.append(f"while the code stayed the same, its licence terms later named {', '.join(later)}")
        return located(module, revision.sha, version.file, version.line, version.end_line)._replace(
            detail="; ".join(filter(None, [*notes, self._history.gap])),
            likeness=likeness,
            license_path=main.terms.license_path,
            license_spdx=ids if all(each.license_spdx for each in terms) else [],
            license_text="\n\n".join(dict.fromkeys(filter(None, (each.license_text for each in terms)))) or None,
            copyrights=list(dict.fromkeys(line for each in terms for line in each.copyrights)),
            inferred_sha=revision.sha,
            searched_to=self._history.revisions[-1].sha,
            traced=traced,
        )
