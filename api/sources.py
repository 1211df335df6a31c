"""The methods of `Index` that add, drop and upgrade sources."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from ..runtime.errors import IndexBusyError, KernelIndexError
from ..store import reading
from .base import IndexBase
from .errors import SourceError
from .options import Names, StrPath, as_texts

if TYPE_CHECKING:
    from ..indexer.indexing import IndexReport
    from ..indexer.removal import Removed
    from .upgrading import UpgradeReport


class SourceMethods(IndexBase):
    """The commands `index`, `remove` and `upgrade`."""

    def add(
        self,
        *sources: StrPath | Iterable[StrPath],
        name: str | None = None,
        license: str | None = None,
        ref: str | None = None,
        columns: Mapping[str, str] | None = None,
        force: bool = False,
        workers: int | None = None,
        ray: str | None = None,
    ) -> "IndexReport":
        """Add or refresh sources. Their code is parsed, never run.

        Args:
            sources: Tables, code, logs, folders, globs, archives, git repositories as `PATH@REF` or `URL@REF`,
                `hf://datasets/OWNER/NAME`, or `kernelbook`.
            name: A name for the one source given, in place of its file's.
            license: The source's own licence, in place of any that it declares.
            ref: The branch, tag or commit of git repositories.
            columns: The column of a table that plays each role, as in `{"code": "body"}`.
            force: Read a source again although it has not changed.
            workers: The number of processes. The default is one for each core, up to 6.
            ray: The address of a Ray cluster to work on.

        Returns:
            Each source's totals, and warnings. A row that cannot be read is no error: it is named in `problems`.

        Raises:
            SourceError: A source could not be added. The others were.
        """
        from ..analysis.source_licenses import license_warnings
        from ..indexer.indexing import index

        if not (given := [source for group in sources for source in as_texts(group)]):
            raise KernelIndexError("name a source to add")
        report = index(
            given,
            self.path,
            name=name,
            license=license,
            ref=ref,
            columns=columns,
            workers=workers,
            ray=ray,
            wait=self.wait,
            force=force,
            progress=self._progress,
        )
        if report.sources:
            with suppress(IndexBusyError), reading(self.path, wait=0) as con:
                report.warnings += license_warnings(con, (totals.source for totals in report.sources))
        if report.errors:
            raise SourceError(report)
        return report

    def remove(self, *sources: Names) -> "list[Removed]":
        """Drop `sources`, given by name, and return each one's number of entries. If one is unknown, none is dropped.

        Their files, the validation runs and your own tables stay.
        """
        from ..indexer.removal import remove

        return remove(self.path, [name for group in sources for name in as_texts(group)], self.wait)

    def upgrade(self, *, workers: int | None = None, ray: str | None = None) -> "UpgradeReport":
        """Bring an earlier release's index up to date. The facts come from the stored code, so no source is needed.

        `workers` and `ray` are as for `add`.
        """
        from .upgrading import upgrade

        with self._job():
            return upgrade(self.path, workers, ray, self.wait, self._progress)
