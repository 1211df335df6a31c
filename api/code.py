"""Lint, search and similar, which read the code itself."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from ..analysis.filters import Filters
from ..queries import Result
from ..queries.entry import find_entry
from ..runtime.errors import KernelIndexError
from ..store import reading
from .base import IndexBase
from .options import FilterOptions, Names, StrPath, as_path, as_texts, with_options

if TYPE_CHECKING:
    from ..indexer.lint.report import LintReport

_EVERY_ENTRY = Filters(keep_broken=True)


def lint(
    paths: StrPath | Iterable[StrPath],
    *,
    select: Names = (),
    extend_select: Names = (),
    ignore: Names = (),
    severity: str | None = None,
    triton: str | None = None,
) -> "LintReport":
    """Find faults in Triton code on disk. The options take precedence over `[tool.kernelindex.lint]`.

    Args:
        paths: Files and folders. They are checked together, so that launches in one count for kernels in another.
        select: The rules to run, or `all`, in place of those that are on by default.
        extend_select: Rules to run as well.
        ignore: Rules not to run.
        severity: The lowest severity to report: `error`, `warning` or `note`.
        triton: The release of Triton to check against, such as `3.6`. The default is the newest that is known.
    """
    from ..indexer.lint.paths import lint_paths
    from ..indexer.lint.settings import LintSettings

    settings = LintSettings(as_texts(select), as_texts(extend_select), as_texts(ignore), severity, triton)
    return lint_paths(map(as_path, as_texts(paths)), settings)


class CodeMethods(IndexBase):
    """The commands `lint`, `search` and `similar`."""

    def lint(
        self,
        filters: Filters = _EVERY_ENTRY,
        *,
        select: Names = (),
        extend_select: Names = (),
        ignore: Names = (),
        severity: str | None = None,
        triton: str | None = None,
        workers: int | None = None,
        **more_filters: Unpack[FilterOptions],
    ) -> "LintReport":
        """Return the findings of the entries, and fill the table `findings`. Only new or changed ones are checked.

        The options that choose rules are those of the function `lint`.

        Args:
            filters: The entries to check. Its fields can also be given as keywords, such as `verified=True`.
            workers: The most processes. The default is one for each core.
        """
        from ..analysis.findings import LintJob
        from ..indexer.lint.settings import LintSettings

        settings = LintSettings(as_texts(select), as_texts(extend_select), as_texts(ignore), severity, triton)
        with self._job():
            job = LintJob(self.path, settings, self.wait, self._progress, self._notice)
            return job.run(with_options(filters, more_filters), workers)

    def search(
        self,
        pattern: str,
        filters: Filters = _EVERY_ENTRY,
        *,
        scope: str = "all",
        enough: int | None = None,
        workers: int | None = None,
        **more_filters: Unpack[FilterOptions],
    ) -> Result:
        """Find code that has the shape of `pattern`, whatever its layout.

        Args:
            pattern: One Python expression or statement. `$A` stands for any expression, the same at each use. `$_`
                stands for any, and `$$$` for any number of arguments or statements.
            filters: The entries to search. Its fields can also be given as keywords, such as `verified=True`.
            scope: `kernels` with their device functions, the `host` code around them, PyTorch `modules`, or `all`.
            enough: How many matches you need. A search for a very common pattern may then stop early, with a notice.
            workers: The most processes. The default is one for each core.

        Returns:
            A row for each match: `entry_id`, the `field` of `texts` that it is in, `kernel_name`, `line`, `match`, and
            the code that each metavariable stands for as `bindings`.
        """
        from ..analysis.shapes.searching import search_shape

        filters = with_options(filters, more_filters)
        return search_shape(self.path, pattern, scope, filters, enough, workers, self.wait)

    def similar(self, subject: StrPath | int, *, name: str | None = None, limit: int = 5) -> Result:
        """Rank the closest modules and kernels, and find verified examples with a module's ops. It stores nothing.

        Args:
            subject: A Python file, or else an entry_id, or a uuid or entry point that only one entry has.
            name: The one class or kernel to compare. The default is the main module and every kernel.
            limit: The most matches of a kind for each module or kernel.

        Returns:
            A row for each match, best first: `entry_id`, `kind` (`module`, `example` or `kernel`), `name`, a `score`
            from 0 to 1, what it is `similar_to`, what `differs`, a unified `diff`, and the entry's `verdict`.
        """
        from ..analysis.similar import Match, find_similar

        if limit < 1:
            raise KernelIndexError(f"--limit {limit}: expected 1 or more")
        path = as_path(str(subject))
        with self._job(), reading(self.path, self.wait) as con:
            try:
                wanted = path if path.exists() and not path.is_dir() else find_entry(con, str(subject))
            except KernelIndexError as error:
                raise KernelIndexError(f"{subject} is not a file, and {error}") from error
            matches, notices = find_similar(con, wanted, limit, name)
        return replace(Result.of(matches, Match._fields), notices=tuple(notices))
