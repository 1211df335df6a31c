"""Validation history: what a run saves as it goes, how runs differ, and how they travel between indexes."""

from .journal import Journal, judged, merge_journals, unfinished_run
from .records import Result, Run, new_run

__all__ = ["Journal", "Result", "Run", "judged", "merge_journals", "new_run", "unfinished_run"]
