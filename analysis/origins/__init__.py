"""Finds each module in the repository and commit that its row names."""

from .job import DEFAULT_BASE_URL, Report, Sources, find_origins, status_counts

__all__ = ["DEFAULT_BASE_URL", "Report", "Sources", "find_origins", "status_counts"]
