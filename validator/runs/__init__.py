"""Validation history: what a run saves as it goes, how runs differ, and how they travel between indexes."""

from .diff import Change, Diff, diff_runs
from .exchange import export_runs, import_runs, read_runs
from .journal import Journal, judged, merge_journals, unfinished_run
from .records import Result, Run, new_run

__all__ = [
    "Change",
    "Diff",
    "Journal",
    "Result",
    "Run",
    "diff_runs",
    "export_runs",
    "import_runs",
    "judged",
    "merge_journals",
    "new_run",
    "read_runs",
    "unfinished_run",
]
