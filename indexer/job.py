"""One source's facts, saved in a folder batch by batch so that a killed run resumes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..runtime.errors import KernelIndexError
from ..runtime.files import clear, replacing
from ..runtime.pool import Pool
from ..runtime.progress import Progress
from .batches import Batch, batch_facts, batches
from .import_graph import ImportGraph
from .lineage import save_side_tables
from .manifest import Manifest
from .merge import KEPT, PROJECT_FILES
from .readers import Source
from .readers.source import NO_PROVENANCE
from .records import Entry, PassedOver, Rejected
from .stored import project_files

_STARTED, _READY = "started.json", "ready.json"
_KEPT_TYPES: dict[str, pa.DataType] = {"position": pa.int64(), "licenses": pa.list_(pa.string())}
_KEPT = pa.schema([(n, _KEPT_TYPES.get(n, pa.string())) for n in ("key", "row_hash", "position", *NO_PROVENANCE)])


@dataclass
class Job:
    """The extraction of one source's facts into `folder`."""

    folder: Path

    def finished(self) -> Manifest | None:
        """Return the manifest if the folder holds finished work, else None."""
        try:
            return Manifest(**self._load(_READY))
        except TypeError:  # absent, or written by a later release
            return None

    def extract(
        self, source: Source, manifest: Manifest, known: dict[str, str], pool: Pool, progress: Progress
    ) -> Manifest:
        """Save the facts of every row that is not `known` by its key and hash, and return the finished manifest."""
        known = self._begin(manifest, known)
        kept: list[dict[str, object]] = []
        done, passed_over, total = 0, 0, source.size()
        graph, paths = source.import_graph(), set[str | None]()

        def changed() -> Iterator[Entry | Rejected]:
            nonlocal done, passed_over
            for item in source.entries():
                entry = _with_project_hash(item, graph) if isinstance(item, Entry) else item
                paths.add(entry.path if isinstance(entry, Entry) else None)
                if isinstance(entry, PassedOver):
                    done, passed_over = done + 1, passed_over + 1
                elif isinstance(entry, Entry) and known.get(entry.key) == entry.row_hash:
                    kept.append({name: getattr(entry, name) for name in _KEPT.names})
                else:
                    yield entry

        def missing() -> Iterator[tuple[Batch, Path, ImportGraph]]:
            nonlocal done
            for batch in batches(changed()):
                path = self.folder / f"{batch[0].position:012}.parquet"
                if path.exists():
                    done += len(batch)
                else:
                    yield batch, path, graph.around(entry.path for entry in batch if isinstance(entry, Entry))

        progress(manifest.name, done, total)
        try:
            for count in pool.map_unordered(lambda part: _save_facts(pool, *part), missing()):
                done += count
                progress(manifest.name, done + len(kept), total)
        except KernelIndexError:
            clear(self.folder)
            raise
        progress(manifest.name, done + len(kept), done + len(kept))
        with replacing(self.folder / KEPT) as partial:
            pq.write_table(pa.Table.from_pylist(kept, _KEPT), partial)
        with replacing(self.folder / PROJECT_FILES) as partial:
            pq.write_table(project_files(source.python_files(), graph, paths), partial)
        save_side_tables(self.folder, source.side_tables())
        manifest = manifest._replace(passed_over=passed_over)
        self._save(_READY, manifest._asdict())
        return manifest

    def _begin(self, manifest: Manifest, known: dict[str, str]) -> dict[str, str]:
        """Start or resume, and return the rows to skip. A resumed job skips the same ones, so its batches match."""
        stamp, earlier = [manifest.sha256, manifest.indexer], self._load(_STARTED)
        if earlier.get("stamp") == stamp:
            return dict(earlier["known"])
        clear(self.folder)
        self._save(_STARTED, {"stamp": stamp, "known": known})
        return known

    def _load(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / name).read_text()))
        except (FileNotFoundError, ValueError):
            return {}

    def _save(self, name: str, value: object) -> None:
        with replacing(self.folder / name) as partial:
            partial.write_text(json.dumps(value))


def _with_project_hash(entry: Entry, graph: ImportGraph) -> Entry:
    """Extend the row hash of a file, so that it is read again when a file that it shares kernels with changes."""
    digest = graph.digest(entry.path)
    return replace(entry, row_hash=f"{entry.row_hash}+{digest}") if digest else entry


def _save_facts(pool: Pool, batch: Batch, path: Path, graph: ImportGraph) -> int:
    """Write the facts of `batch` to `path`, and return its number of rows."""
    facts = batch_facts(pool, batch, graph)
    with replacing(path) as partial:
        partial.write_bytes(facts)
    return len(batch)
