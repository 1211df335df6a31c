"""Lints files and folders, with no index."""

import ast
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from importlib.util import decode_source
from pathlib import Path
from typing import TYPE_CHECKING

from ...runtime.errors import KernelIndexError, first_line
from ..storable import storable
from .checking import NOT_CHECKED, RELEVANT, Finding, check, syntax_error
from .configuration import Configuration, configuration, file_patterns
from .disk import DiskModules
from .report import LintReport, located
from .rule import File
from .settings import LintSettings
from .words import WordIndex

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_Ignores = list[tuple[Path, "GitIgnoreSpec"]]  # each `.gitignore` with its folder
STDIN = Path("-")
_SKIPPED_FOLDERS = ("__pycache__", "node_modules", "site-packages")


def lint_paths(paths: Iterable[Path], settings: LintSettings) -> LintReport:
    """Check the files at `paths` together, so that a kernel's launches are known from all of them.

    Args:
        paths: Files, folders to search for `.py` files, or `-` for standard input.
        settings: They take precedence over each file's `pyproject.toml`.
    """
    projects: dict[Path, Configuration] = {}
    modules, files = DiskModules(), list[File]()
    found: dict[Path, list[Finding]] = {}
    texts, pending = {}, []
    listed = _listed(paths)
    words = WordIndex(listed, modules)
    for absolute, path in listed.items():
        project = configuration(absolute.parent, projects)
        if project.excludes(absolute):
            continue
        texts[path], found[path] = _read(path)
        if RELEVANT.search(texts[path]) or not _is_python(texts[path]):
            own = settings.over(project.settings)
            ignored = project.ignored_in(absolute)
            files.append(File(modules.module(absolute, texts[path]), own.triton, files, search=words.search))
            pending.append((path, files[-1], {name: rule for name, rule in own.rules().items() if name not in ignored}))
    for path, file, rules in pending:
        found[path] = check(file, texts[path], rules)
    findings = [each for path in sorted(found) for each in located(storable(str(path)), texts[path], found[path])]
    return LintReport(findings, len(found), syntax_only=bool(pending) and not any(rules for *_, rules in pending))


def _read(path: Path) -> tuple[str, list[Finding]]:
    """Return a file's text, or the finding that says why it has none."""
    if path.suffix == ".ipynb":  # its JSON would pass for Python that has no kernels
        return "", [Finding(1, NOT_CHECKED, "error", "notebooks are not supported: export the code to a .py file")]
    try:
        return decode_source(sys.stdin.buffer.read() if path == STDIN else path.read_bytes()), []
    except OSError as error:
        return "", [Finding(1, NOT_CHECKED, "error", f"the file cannot be read: {error.strerror}")]
    except (SyntaxError, ValueError, LookupError) as error:
        return "", [syntax_error(first_line(error))]


def _is_python(text: str) -> bool:
    """A quick test for a file without Triton in it. One that fails is left to our parser, which knows newer syntax."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(ast.parse(text))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


def _listed(paths: Iterable[Path]) -> dict[Path, Path]:
    """Return each file once, as it was named, by its absolute path."""
    files: dict[Path, Path] = {}
    for path in paths:
        if path != STDIN and not path.exists():
            raise KernelIndexError(f"there is no file or folder {path}")
        for file in _python_files(path, _ignores_above(path)) if path.is_dir() else [path]:
            files.setdefault(file.resolve(), file)
    return files


def _python_files(folder: Path, ignores: _Ignores) -> Iterator[Path]:
    """Skip what git ignores, hidden files, linked folders, caches and virtual environments."""
    place = folder.resolve()
    ignores = [*ignores, *_gitignore(place)]
    with os.scandir(folder) as listing:
        entries = sorted((each for each in listing if not each.name.startswith(".")), key=lambda each: each.name)
    for entry in entries:
        path = folder / entry.name
        if entry.is_dir(follow_symlinks=False):
            skipped = entry.name in _SKIPPED_FOLDERS or (path / "pyvenv.cfg").exists()
            yield from () if skipped or _is_ignored(place / entry.name, "/", ignores) else _python_files(path, ignores)
        elif path.suffix == ".py" and entry.is_file() and not _is_ignored(place / entry.name, "", ignores):
            yield path


def _ignores_above(folder: Path) -> _Ignores:
    """Return the `.gitignore` files above `folder` in its repository. They are void if they ignore `folder` itself."""
    place = folder.resolve()
    top = next((up for up in (place, *place.parents) if (up / ".git").exists()), place)
    found = [each for up in reversed(place.parents) if up.is_relative_to(top) for each in _gitignore(up)]
    return [] if _is_ignored(place, "/", found) else found


def _gitignore(folder: Path) -> _Ignores:
    file = folder / ".gitignore"
    try:
        return [(folder, file_patterns(os.fsdecode(file.read_bytes()).splitlines()))]
    except (OSError, ValueError):  # there is none, or it has a broken pattern
        return []


def _is_ignored(path: Path, suffix: str, ignores: _Ignores) -> bool:
    """As in git, the innermost file that has a matching pattern decides."""
    answers = (spec.check_file(f"{path.relative_to(folder)}{suffix}").include for folder, spec in reversed(ignores))
    return next((answer for answer in answers if answer is not None), False)
