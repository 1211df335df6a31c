"""Which Python files of a source import which, and so which files each one's facts can depend on.

Imports are found without parsing, so that an unchanged file need not be parsed. A match in a string only adds an edge.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from .import_paths import ImportPaths

Files = Mapping[str, Callable[[], str]]  # by path, a function that reads the file
_NAMES = r"(\((?:[^)#]|#.*)*+\)|(?:[^\\\n#;]|\\\r?\n)*+)"
_FROM = r"from[ \t]*+(\.*+(?:(?!import\b)[.\w]++)?)[ \t\\\r\n]*+"
_IMPORT = re.compile(rf"[\n:;\ufeff][ \t]*+(?:{_FROM})?import\b[ \t]*+{_NAMES}")
_NAME = re.compile(r"#.*|([.\w]++)(\s++as\s++\w+)?")
_JIT = re.compile(r"jit\b(?<!torch\.jit)")
# Signs of a kernel or a launch. Each starts with fixed text, which is much quicker to search for than alternatives are.
_ACTIVE = (_JIT, *map(re.compile, (r"\]\s*\(", r"grid(?<!\wgrid)\s*=", r"\[\w*grid\w*\]")))


@dataclass(frozen=True)
class ImportGraph:
    """Python files that share kernels, with the imports between them. It holds only plain data."""

    texts: dict[str, str] = field(default_factory=dict)  # by path
    imports: dict[str, dict[str, str]] = field(default_factory=dict)  # by path: the file behind each module's name
    # The paths of the files that have or import kernels, and of all that they import. `lint` finds callers in them.
    for_lint: frozenset[str] = field(default=frozenset(), compare=False)

    @classmethod
    def of(cls, files: Files, whole: bool = False) -> "ImportGraph":
        """Return the graph of those `files` that another file's kernels or launches can depend on, or the reverse.

        With `whole`, it has all of them.
        """
        paths, imports, jit, active = ImportPaths(files), {}, set(), set()
        for path, read in files.items():
            text = read()
            imports[path] = dict(_imports(path, text, paths))
            jit |= {path} if _JIT.search(text) else set()
            active |= {path} if _is_active(text) else set()
        edges = {path: set(found.values()) - {path} for path, found in imports.items()}
        users = _reach(_reversed(edges), jit)
        kept = _reach(edges, users & active)
        linked = set(files) if whole else {each for path in kept if edges[path] for each in (path, *edges[path])}
        texts = {path: files[path]() for path in sorted(linked)}
        return cls(texts, {path: imports[path] for path in texts}, frozenset(_reach(edges, users)))

    def has_context(self, path: str, text: str) -> bool:
        """Return whether `text` is the file `path`, and its facts can depend on other files."""
        return path in self._active and self.texts[path] == text

    def users(self, path: str) -> set[str]:
        """Return `path` and the files that import it, directly or not."""
        return _reach(self._importers, [path])

    def around(self, paths: Iterable[str | None]) -> "ImportGraph":
        """Return the part that decides the facts of `paths`. It is empty if they stand alone."""
        needed = self._needed(paths)
        return ImportGraph({path: self.texts[path] for path in needed}, {path: self.imports[path] for path in needed})

    def digest(self, path: str | None) -> str:
        """Return a hash of the part `around` the file `path`, or an empty string if the file stands alone."""
        hashes = [self._hashes[each] for each in self._needed([path])]
        return hashlib.sha256(b"".join(hashes)).hexdigest()[:16] if hashes else ""

    def _needed(self, paths: Iterable[str | None]) -> list[str]:
        """A file's facts depend on what it imports, and on the files that may use its kernels, with their imports."""
        own = self._active.intersection(paths)
        users = _reach(self._importers, (path for path in own if _JIT.search(self.texts[path])))
        return sorted(_reach(self._edges, own | (users & self._active)))

    @cached_property
    def _edges(self) -> dict[str, set[str]]:
        return {path: set(found.values()) for path, found in self.imports.items()}

    @cached_property
    def _importers(self) -> dict[str, set[str]]:
        return _reversed(self._edges)

    @cached_property
    def _active(self) -> set[str]:
        return {path for path, text in self.texts.items() if _is_active(text)}

    @cached_property
    def _hashes(self) -> dict[str, bytes]:
        described = ((path, json.dumps([path, text, self.imports[path]])) for path, text in self.texts.items())
        return {path: hashlib.sha256(text.encode()).digest() for path, text in described}


def _is_active(text: str) -> bool:
    """Return whether `text` may define or launch a kernel."""
    return any(sign.search(text) for sign in _ACTIVE)


def _imports(path: str, text: str, paths: ImportPaths) -> Iterator[tuple[str, str]]:
    """Yield the name and path of each module that `text` imports. Through a package's name it reaches all inside."""
    for module, listed in _IMPORT.findall(f"\n{text}"):
        names = [(name, alias) for name, alias in _NAME.findall(listed) if name]
        if module:
            needed, bound = [module], [module + "." * (module[-1] != ".") + name for name, _ in names]
        else:
            needed, bound = (
                [name for name, _ in names],
                [name if alias else name.split(".")[0] for name, alias in names],
            )
        for name in (*needed, *bound):
            if found := paths.find(path, name):
                yield name, found
                yield from ((inner, inner) for inner in (paths.inside(found) if name in bound else ()))


def _reversed(edges: Mapping[str, set[str]]) -> dict[str, set[str]]:
    found = defaultdict(set)
    for start, ends in edges.items():
        for end in ends:
            found[end].add(start)
    return dict(found)


def _reach(edges: Mapping[str, set[str]], starts: Iterable[str]) -> set[str]:
    seen = set(starts)
    queue = list(seen)
    for path in queue:
        queue += (new := edges.get(path, set()) - seen)
        seen |= new
    return seen
