"""The methods of `Index` that work on the whole corpus."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Unpack

from ..analysis.filters import Filters
from ..runtime.errors import KernelIndexError
from .base import IndexBase
from .options import FilterOptions, Names, StrPath, as_path, as_texts, with_options

if TYPE_CHECKING:
    from ..analysis.analyze import AnalysisReport
    from ..analysis.export import ExportReport
    from ..analysis.origins.job import OriginsReport
    from .checklists import CoverageReport


class AnalysisMethods(IndexBase):
    """The commands `analyze`, `export`, `origins` and `coverage`."""

    def analyze(
        self, against: StrPath | Iterable[StrPath] = (), *, forget: Names = (), workers: int | None = None
    ) -> "AnalysisReport":
        """Group duplicates, tag patterns, normalise licences, and look for benchmarks' problems. No row is deleted.

        Args:
            against: Benchmarks' files or folders, each as `PATH` or `NAME=PATH`. Earlier ones are checked again.
            forget: The names of earlier benchmarks to drop.
            workers: The number of processes. The default is one for each core.
        """
        from ..analysis.analyze import analyze

        with self._job():
            return analyze(
                self.path,
                as_texts(against),
                self.wait,
                forget=as_texts(forget),
                workers=workers,
                progress=self._progress,
            )

    def export(
        self,
        folder: StrPath,
        filters: Filters | None = None,
        *,
        layout: str = "parquet",
        as_published: bool = False,
        clean: bool = False,
        splits: Mapping[str, float] | None = None,
        seed: int = 0,
        template: str | None = None,
        max_tokens: int | None = None,
        tokenizer: StrPath | None = None,
        max_per_op_set: int | None = None,
        sample: int | None = None,
        order_by: str | None = None,
        manifest: StrPath | None = None,
        **more_filters: Unpack[FilterOptions],
    ) -> "ExportReport":
        """Write a filtered, repaired and attributed subset. It runs `analyze` first if it needs that.

        Args:
            folder: A new or empty folder, or an earlier export.
            filters: The rows to keep. Its fields can also be given as keywords, such as `verified=True`.
            layout: `parquet`, `jsonl`, `chat`, `tasks`, `files` or `kernelbench`.
            as_published: Neither port nor repair the code.
            clean: Remove the Triton code's dead code, and write Inductor's helpers as public calls.
            splits: The share of each split, as in `{"train": 90, "test": 10}`.
            seed: The seed of the splits, the sample and the cap on op sets.
            template: The text of the prompt template, for `chat` and `tasks`. It must have `$fenced_code` or
                `$python_code`, and may have `$entry_point` and `$interface`.
            max_tokens: Drop the rows that have more tokens, as they are written.
            tokenizer: What counts them: a model's name on the Hub, a `tokenizer.json`, or a folder that has one.
            max_per_op_set: Keep at most this many of the rows that run the same ops.
            sample: Draw this many rows from those that pass every other step.
            order_by: SQL expressions that order each split, such as `difficulty DESC`.
            manifest: An earlier export's manifest, to make that export again. It takes the place of all the above.

        Returns:
            The rows that each filter dropped, the size of each split, and any `differences` from `manifest`.
        """
        from ..analysis import export as exports
        from ..analysis.export.tokens import locate
        from .scripts import tools

        shares = exports.parse_splits(f"{name}={share:.17f}" for name, share in (splits or {}).items())
        chosen = with_options(filters or Filters(), more_filters)
        plan = exports.Plan(
            chosen,
            layout,
            as_published,
            shares,
            seed,
            clean=clean,
            template=template,
            max_tokens=max_tokens,
            tokenizer=locate(os.fspath(tokenizer)) if tokenizer else None,
            max_per_op_set=max_per_op_set,
            sample=sample,
            order_by=order_by,
        )
        if manifest and plan != exports.Plan():
            raise KernelIndexError("--manifest sets the filters, the layout and the splits: leave those options out")
        asked = exports.read_manifest(as_path(manifest)) if manifest else plan
        with self._job():
            return exports.export(
                self.path, as_path(folder), asked, tools(), wait=self.wait, progress=self._progress, notice=self._notice
            )

    def origins(
        self,
        *,
        where: str | None = None,
        clones: Mapping[str, StrPath] | None = None,
        cache: StrPath | None = None,
        base_url: str = "https://github.com",
        again: bool = False,
        workers: int = 4,
        timeout: int = 60,
    ) -> "OriginsReport":
        """Find each module in its repository at its commit, and fill `origins`. An interrupted call resumes.

        For a row that names no commit, the origin is inferred from the history, and `kernel_origins` is filled too.

        Args:
            where: A SQL condition on the columns of `entries`.
            clones: Local work trees or bare mirrors, by `OWNER/NAME`. These repositories are not fetched.
            cache: The folder for fetched commits. The default is `~/.cache/kernelindex/git`.
            base_url: Repositories are fetched from `base_url/OWNER/NAME`.
            again: Also look up the rows that already have an answer.
            workers: The number of repositories at a time.
            timeout: How many seconds a server may stay silent.
        """
        from ..analysis.origins import job

        local = {name: as_path(path) for name, path in (clones or {}).items()}
        sources = job.Sources(local, base_url, as_path(cache) if cache else None, timeout)
        with self._job():
            self._warn_of(where)
            return job.find_origins(self.path, sources, where, again, workers, self.wait, self._progress)

    def coverage(
        self, checklist: StrPath | Iterable[str], *, column: str | None = None, supported: bool = False, top: int = 10
    ) -> "CoverageReport":
        """Count the rows that use each op of a list. Schemas in the list are added to the index's catalog.

        Args:
            checklist: A file, a list of its lines, `core-aten`, `torch.nn.functional` or `triton.language`.
            column: The column of a table that holds the ops.
            supported: Take the list as a back end's ops, and say what they run and which to add next.
            top: How many ops to propose with `supported`.
        """
        from .checklists import count_uses, read_list

        with self._job():
            return count_uses(self.path, read_list(checklist, column), supported, top, self.wait, self._notice)
