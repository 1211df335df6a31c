"""Generates `indexer/catalog` from the installed torch: `python -m kernelindex.validator.catalog`."""
