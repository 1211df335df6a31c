"""Writes the files that credit an export's sources and account for each row."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import source_terms
from .card import escape_controls
from .records import Row, Written
from .selection import Selection

ATTRIBUTION_FILES = ("README.md", "NOTICE", source_terms.FILE)


def write_attribution(folder: Path, card: str, chosen: Selection, written: list[Written]) -> None:
    """Write `README.md`, `NOTICE`, `LICENSE` if a source has a licence text, `kept.ndjson` and `dropped.ndjson`.

    Args:
        folder: The export's folder.
        card: The text of the dataset card.
        chosen: The selected and dropped rows.
        written: The rows as they were written.
    """
    (folder / "README.md").write_bytes(card.encode())
    (folder / "NOTICE").write_bytes("\n".join(_notice(chosen, written)).encode())
    if text := source_terms.license_file(chosen.sources):
        (folder / source_terms.FILE).write_bytes(text.encode())
    _write_ndjson(folder / "kept.ndjson", (_kept_record(item) | _inferred(chosen, item) for item in written))
    _write_ndjson(folder / "dropped.ndjson", (row._asdict() for row in chosen.dropped))


def _kept_record(item: Written) -> dict[str, object]:
    row = {
        name: getattr(item.row, name) for name in ("entry_id", "status", "repo_name", "sha", "licenses", "permalink")
    }
    unclean = {"unclean": item.unclean} if item.unclean else {}
    return row | {"split": item.split, "file": item.file, "changes": item.changes} | unclean


def _inferred(chosen: Selection, item: Written) -> dict[str, object]:
    found = chosen.inferred.get(item.row.entry_id)
    return {"inferred_sha": found[0], "inferred_licenses": found[1]} if found else {}


def _write_ndjson(path: Path, rows: Iterable[dict[str, object]]) -> None:
    """Write one JSON object per line.

    The extension is not `.jsonl`, so that a glob for the data files does not match. Without rows no file is written,
    because `index` would refuse an empty one.
    """
    if text := "".join(json.dumps(row) + "\n" for row in rows):
        path.write_bytes(text.encode())


def _row_licences(chosen: Selection, row: Row) -> list[str]:
    _, inferred = chosen.inferred.get(row.entry_id, ("", []))
    return [*row.licenses, *(f"{licence} (inferred)" for licence in inferred)] or ["none given"]


def _row_line(chosen: Selection, row: Row) -> str:
    line = f"{row.entry_point or ''} ({row.entry_id}) {row.permalink or ''}".strip()
    if found := chosen.inferred.get(row.entry_id):
        return f"{line} (inferred from the history, under {', '.join(found[1]) or 'no recognised licence'})"
    return line


def _notice(chosen: Selection, written: list[Written]) -> Iterator[str]:
    yield "This dataset holds other people's code. README.md lists the changes made to it.\n"
    for source in chosen.sources:
        made = f" {source.made}" if source.made else ""
        yield escape_controls(f"Source: {source.source}.{made} Its own licence: {source_terms.summary(source)}.")
    repositories = defaultdict(list)
    for item in written:
        repositories[item.row.repo_name or "(no repository given)", item.row.sha or ""].append(item.row)
    for (name, sha), rows in sorted(repositories.items()):
        licences = sorted({licence for row in rows for licence in _row_licences(chosen, row)})
        lines = [*sorted({row.repo_link for row in rows if row.repo_link}), f"Licences: {', '.join(licences)}"]
        lines += dict.fromkeys(line for row in rows for line in row.copyrights)
        lines += (_row_line(chosen, row) for row in rows)
        for text in chosen.license_texts.get((name, sha), ()):
            lines += ["", *text.expandtabs().splitlines()]
        yield "\n" + escape_controls(f"{name} at {sha}" if sha else name)
        yield from (f"    {escape_controls(line)}" for line in lines)
    yield ""
