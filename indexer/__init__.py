"""Reads corpora into an index: readers, libcst facts, the op catalog and the DuckDB file."""

__version__ = "0.1.0"
