"""A source that is a tree of files. Folders, archives and git repositories differ only in how they list them."""

import hashlib
import io
import json
import tokenize
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

from ...runtime.errors import KernelIndexError, first_line
from ..import_graph import Files
from ..records import Entry, PassedOver, Rejected
from . import logs, repeats, run_folders
from .binary import PICKLE_REFUSAL, is_binary, is_pickle
from .card import Declared
from .code import blob_hash, file_entry, is_dump
from .notebooks import read_notebook
from .notes import joined
from .source import Item, NotACorpusError, Source
from .tree_files import NOTEBOOK, File, is_code
from .tree_layout import TreeLayout

_READ_ERRORS = (OSError, KernelIndexError)
_DECODING_ERRORS = (SyntaxError, UnicodeError, LookupError)


@dataclass(frozen=True, kw_only=True)
class Tree(Source):
    """The base class of sources in which each file, or each graph in a log, becomes an entry."""

    files: Sequence[File] = ()  # `opened` sets this and the next two
    layout: TreeLayout | None = None
    references: Mapping[str, str | None] = field(default_factory=dict)  # by path, for a benchmark run's solutions
    only: str | None = None  # the one file that the user named, whatever its suffix

    @abstractmethod
    def listing(self) -> AbstractContextManager[Sequence[File]]:
        """Return a context manager that yields the regular files that pass `is_wanted`, loadable until it exits."""

    def origin(self, path: str) -> dict[str, Any]:
        """Return the `Entry` fields that say which repository the file `path` comes from, if any."""
        return {}

    @contextmanager
    def opened(self) -> Iterator[Self]:
        with self.listing() as files:
            layout = TreeLayout(files)
            declared = Declared(layout.license(), text=layout.license_text())
            revision = self.revision or layout.root_package().version
            references = run_folders.references(files)
            note = joined(self.note, run_folders.unpaired_notice(references, self.name))
            tree = replace(self, files=files, layout=layout, references=references, note=note)
            yield replace(tree, declared=declared, revision=revision)

    def sha256(self) -> str:
        digest = hashlib.sha256()
        for file in self.files:
            digest.update(f"{file.path}\0".encode())
            with suppress(*_READ_ERRORS):
                digest.update(hashlib.sha256(file.content()).digest())
        return digest.hexdigest()

    def size(self) -> int | None:
        return len(self._code_files) if self.only is None else None

    def python_files(self) -> Files:
        return {file.path: partial(_importable_text, file) for file in self._code_files if file.path.endswith(".py")}

    def read(self) -> Iterator[Item]:
        relevant = False
        with nullcontext(self) if self.layout else self.opened() as tree:
            for position, item in enumerate(item for file in tree._code_files for item in tree._items(file)):
                relevant = relevant or not isinstance(item, PassedOver)
                yield replace(item, position=position) if isinstance(item, Entry) else item._replace(position=position)
        if not relevant:
            is_log = self.only and not self.only.endswith((".py", NOTEBOOK))
            hint = "; a log needs TORCH_LOGS=output_code or TORCH_TRACE, in UTF-8" if is_log else ""
            raise NotACorpusError(f"{self.location}: it holds no PyTorch code and no kernels{hint}")

    @cached_property
    def _code_files(self) -> list[File]:
        wanted = (file for file in self.files if (file.path == self.only if self.only else is_code(file.path)))
        return sorted(wanted, key=lambda file: file.path)

    @cached_property
    def _dump_keys(self) -> frozenset[bytes]:
        """The keys of the graphs and kernels in the tree's Inductor output files, used to skip copies of them."""
        return repeats.contained_keys(self._dumps()) if self.only is None else frozenset()

    def _dumps(self) -> Iterator[str]:
        for file in self._code_files:
            with suppress(*_READ_ERRORS):
                counted = file.path.endswith(".py") and not repeats.is_intermediate(file.path)
                if counted and is_dump(text := file.content().decode(errors="replace")):
                    yield text

    def _items(self, file: File) -> list[Item]:
        """Return the items of one file, at position 0. `read` assigns the real positions."""
        python = file.path.lower().endswith(".py")
        try:
            content = file.content()
            intermediate = repeats.is_intermediate(file.path) and not self.only
            if intermediate or (b"torch" not in content and b"triton" not in content):
                return [PassedOver(0)]
            if file.path.lower().endswith(NOTEBOOK):
                return self._notebook(file.path, content)
            if is_pickle(content) or (not python and is_binary(content)):
                raise KernelIndexError(PICKLE_REFUSAL if is_pickle(content) else "it is a binary file, not a log")
            pasted = self.only and b"__output_code" in content
            if (pasted or not python) and logs.may_hold_graphs(content) and (found := self._log(file.path, content)):
                return found
            return [self._file(file.path, content) if python or file.path.endswith(".md") else PassedOver(0)]
        except _READ_ERRORS as error:
            return [Rejected(0, f"{file.path}: {first_line(error)}", "")]

    def _file(self, path: str, content: bytes) -> Item:
        try:
            text = _decode(content)
        except _DECODING_ERRORS:
            if file_entry(0, path, content.decode(errors="replace")) is None:
                return PassedOver(0)
            raise KernelIndexError("it is not UTF-8 text, nor in an encoding that it declares") from None
        if repeats.is_cached(path) and not is_dump(text) and repeats.kernel_key(text) in self._dump_keys:
            return PassedOver(0)
        provenance = self._provenance(path, content, text)
        if reference := self.references.get(path):
            return Entry(0, path, path=path, python_code=reference, triton_code=text, entry_point="Model", **provenance)
        return file_entry(0, path, text, key=path, **provenance) or PassedOver(0)

    def _notebook(self, path: str, content: bytes) -> list[Item]:
        """Return an entry for a notebook's cells, for each file that they write, and for each graph that they print."""
        code, files, printed = read_notebook(content)
        texts = {path: code} | {f"{path}#{name}": text for name, text in files.items()}
        found = [file_entry(0, path, t, key=key, **self._provenance(path, content, t)) for key, t in texts.items()]
        return [*filter(None, found), *self._graphs(path, content, printed)] or [PassedOver(0)]

    def _log(self, path: str, content: bytes) -> list[Item]:
        return self._graphs(path, content, content.decode("utf-8-sig", errors="replace"))

    def _graphs(self, path: str, content: bytes, log: str) -> list[Item]:
        provenance: dict[str, Any] = self._provenance(path, content, "") | {"path": path}
        return [
            PassedOver(0)
            if repeats.graph_key(code) in self._dump_keys
            else Entry(
                0,
                key=f"{path}#{number}",
                original_triton_code=code,
                extra=json.dumps({"line": line, "rank": rank}),
                **provenance,
            )
            for number, (line, rank, code) in enumerate(logs.graphs(log), 1)
        ]

    def _provenance(self, path: str, content: bytes, text: str) -> dict[str, Any]:
        from_layout = self.layout.provenance(path, text) if self.layout else {}
        return from_layout | self.origin(path) | {"blob_hash": blob_hash(content)}


def _decode(content: bytes) -> str:
    text = content.decode(tokenize.detect_encoding(io.BytesIO(content).readline)[0])
    text.encode()  # refuses a lone surrogate
    return text


def _importable_text(file: File) -> str:
    """Return the text of a Python file. Inductor's output and a file that cannot be read count as empty."""
    with suppress(*_READ_ERRORS, *_DECODING_ERRORS):
        return "" if is_dump(text := _decode(file.content())) else text
    return ""
