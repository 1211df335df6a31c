"""Reads corpora into an index: readers, libcst facts, the op catalog and the DuckDB file."""
