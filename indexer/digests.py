"""The digests of the indexer's own code. Each covers just the code that can change the results that it stands for."""

from ..runtime.digest import code_digest

PARSER = tuple(
    f"indexer/{part}"
    for part in (
        *("catalog/__init__.py", "catalog/api.json", "catalog/language.json", "catalog/ops.jsonl"),
        *("extraction.py", "fact_rows.py", "hashes.py", "import_graph.py", "import_paths.py", "project.py"),
        *("flow", "kernels", "modules", "records", "storable.py", "syntax"),
    )
)
READERS = ("indexer/readers", "indexer/license_text.py")


def parser_digest() -> str:
    """Return the digest of the code that turns an entry into facts. While it holds, a known row is not parsed."""
    return code_digest(*PARSER)


def indexer_digest() -> str:
    """Return the digest of the readers and the parser. While it holds, an unchanged source is not read."""
    return code_digest(*READERS, *PARSER)
