"""Finds modules in one commit."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from ...runtime.git import File, GitError, Repository
from ..shingles import Definition, definitions, dice_coefficient
from .records import Module, Origin, outcome
from .terms import LicenseFiles, head_of

GITHUB = "https://github.com"
THRESHOLD = 0.75
_SERVER = r"https://[a-z0-9.-]+|kernelindex://local"  # the second is for the bundled sample, which is on no server
_AT_THE_ROOT = "any.py"  # the path whose licence is given for a module that was not found
_CLASS = re.compile(r"\bclass\s+(\w+)")


class _SourceFile(NamedTuple):
    file: File
    definitions: list[Definition]
    head: str


class _Candidate(NamedTuple):
    likeness: float
    helper_likeness: float  # summed over the row's other classes and functions, as found in the same file
    source: _SourceFile
    definition: Definition

    @property
    def place(self) -> str:
        return f"{self.source.file.path}:{self.definition.line}"


class Commit:
    """The files of one commit that define the entry point of one of `modules`. Each Python file is read once."""

    def __init__(self, repository: Repository, sha: str, modules: Sequence[Module]) -> None:
        self._repository, self._sha = repository, sha
        self._files = {file.path: file for file in repository.files(sha)}
        self._licenses = LicenseFiles(repository, self._files.values())
        self._read_errors: list[str] = []
        self._sources = list(self._scan({module.entry_point for module in modules}))

    def _scan(self, names: set[str | None]) -> Iterator[_SourceFile]:
        for path in (path for path in self._files if path.endswith(".py")):
            try:
                text = self._repository.text(self._files[path])
            except GitError as error:
                self._read_errors.append(str(error))
                continue
            if names.intersection(_CLASS.findall(text)):
                yield _SourceFile(self._files[path], definitions(text), head_of(text))

    def origin(self, module: Module) -> Origin:
        """Return where `module` is defined in this commit and under which licence, or why it was not found."""
        ours = {item.name: item for item in definitions(module.python_code or "") if not item.lines[0].indent}
        if module.entry_point is None or module.entry_point not in ours:
            return outcome(module, "no_module", "the row's code does not define its entry point")
        candidates = sorted(self._candidates(ours.pop(module.entry_point), list(ours.values())), key=_rank)
        if candidates and candidates[0].likeness >= THRESHOLD:
            return self._found(module, candidates)
        if self._read_errors:
            return outcome(module, "unreadable", self._read_errors[0])
        if candidates:
            missed = outcome(module, "no_match", f"the closest class of that name is at {candidates[0].place}")
            missed = missed._replace(likeness=candidates[0].likeness)
        else:
            missed = outcome(module, "class_missing", f"no Python file defines {module.entry_point}")
        return missed._replace(n_candidates=len(candidates), **self._licenses.nearest(_AT_THE_ROOT)._asdict())

    def _candidates(self, wanted: Definition, others: list[Definition]) -> Iterator[_Candidate]:
        shingles = wanted.shingles()
        for source in self._sources:
            if named := [item for item in source.definitions if (item.keyword, item.name) == ("class", wanted.name)]:
                helper_likeness = sum(_best_likeness(other, source) for other in others)
                for item in named:
                    yield _Candidate(
                        round(dice_coefficient(shingles, item.shingles()), 4), helper_likeness, source, item
                    )

    def _found(self, module: Module, candidates: list[_Candidate]) -> Origin:
        best, *rest = candidates
        found = located(module, self._sha, best.source.file, best.definition.line, best.definition.end_line)
        return found._replace(
            likeness=best.likeness,
            n_candidates=len(candidates),
            equally_like=[other.place for other in rest if other[:2] == best[:2]],
            **self._licenses.nearest(best.source.file.path, best.source.head)._asdict(),
        )


def located(module: Module, sha: str, file: File, first: int, last: int) -> Origin:
    """Return the result that `module` is at the lines `first` to `last` of `file`, in the commit `sha`."""
    url, path = _repository_url(module), quote(file.path)
    swhid = f"swh:1:cnt:{file.blob_hash};origin={url};anchor=swh:1:rev:{sha};path=/{path}"
    return outcome(module, "found")._replace(
        path=file.path,
        line=first,
        end_line=last,
        blob_hash=file.blob_hash,
        permalink=f"{url}/blob/{sha}/{path}#L{first}-L{last}",
        swhid=f"{swhid};lines={first}-{last}" if len(sha) == 40 else None,  # it is defined on SHA-1 only
    )


def _best_likeness(ours: Definition, source: _SourceFile) -> float:
    named = (item for item in source.definitions if item.name == ours.name)
    return max((dice_coefficient(ours.shingles(), item.shingles()) for item in named), default=0.0)


def _rank(candidate: _Candidate) -> tuple[float, float, int, str, int]:
    """Return the sort key that puts the best candidate first.

    Ties go to the shallowest file, because `build/lib/` holds copies, and within a file to the last definition, which
    is the one that Python keeps.
    """
    path = candidate.source.file.path
    return -candidate.likeness, -candidate.helper_likeness, path.count("/"), path, -candidate.definition.line


def _repository_url(module: Module) -> str:
    """Return the repository's web page: on the host of the row's link if that names it, or else on GitHub."""
    link = re.match(rf"({_SERVER})/{re.escape(str(module.repo_name))}(?:/|$)", module.repo_link or "")
    return f"{link[1] if link else GITHUB}/{module.repo_name}"
