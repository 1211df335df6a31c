"""Selects the modules to look up, saves results beside the index, and merges them into it."""

import json
import uuid
from collections.abc import Collection
from pathlib import Path

import duckdb

from ...runtime.errors import KernelIndexError, first_line
from ...runtime.files import clear, replacing
from ...store import IndexBusyError, reading, writing
from ..licenses import licenses
from .records import Module, Origin

_SELECTION = "SELECT entry_id FROM entries WHERE (\n{}\n)"
_RETRIED = "'fetch_failed', 'unreadable', 'throttled', 'login_required'"
_GONE = "'repository_gone', 'commit_gone'"
# Release 0.1.0 stored a request for a login as `repository_gone`, though a throttling server sends the same request.
_WAS_REFUSED = "status = 'repository_gone' AND regexp_matches(detail, 'could not read (Username|Password)')"
_WAS_NOT_SEARCHED = "status = 'no_provenance' AND repo_name <> ''"  # by a release that needed a commit
_GENERATED = "SELECT entry_id FROM kernels GROUP BY 1 HAVING bool_and(category <> 'custom')"
# Refused repositories go last. Many are deleted, and a run stops fetching after a series of refusals.
_PENDING = f"""
SELECT repo_name, sha, code_hash, min(repo_link), any_value(entry_point), any_value(python_code),
    any_value(if(coalesce(sha, '') = '' AND entry_id NOT IN ({_GENERATED}), triton_code, NULL)), any_value(functions)
FROM entries JOIN texts USING (entry_id) LEFT JOIN origins USING (entry_id)
LEFT JOIN (SELECT entry_id, list(name) AS functions FROM device_functions GROUP BY 1) USING (entry_id)
WHERE entry_id IN ({{}}) AND ($again OR status IS NULL OR status IN ({_RETRIED}) OR {_WAS_REFUSED}
    OR {_WAS_NOT_SEARCHED} OR status IN ({_GONE}) AND list_contains($cloned::VARCHAR[], lower(repo_name)))
GROUP BY ALL ORDER BY count(*) FILTER (status = 'login_required' OR {_WAS_REFUSED}) > 0, 1, 2, 3"""
_SAME = "o.code_hash = n.code_hash AND (o.repo_name, o.sha) IS NOT DISTINCT FROM (n.repo_name, n.sha)"


def selection_sql(where: str | None) -> str:
    """Return a SQL query for the `entry_id`s that meet the condition `where`, or for all if it is None."""
    return _SELECTION.format(where or "true")


def pending_modules(db: Path, where: str | None, again: bool, cloned: Collection[str], wait: float) -> list[Module]:
    """Return the distinct modules that have no result yet, or a failure that is worth retrying.

    Args:
        db: The index file.
        where: A SQL condition on `entries`, or None for all rows.
        again: Whether to include modules that have a final result.
        cloned: Lower-case names of repositories with a local clone. These are retried even if they were gone.
        wait: Seconds to wait if another process holds the index.
    """
    with reading(db, wait) as con:
        try:
            rows = con.execute(
                _PENDING.format(selection_sql(where)), {"again": again, "cloned": list(cloned)}
            ).fetchall()
        except duckdb.Error as error:
            subject = "--where is not a condition on entries" if where else f"could not read {db}"
            raise KernelIndexError(f"{subject}: {first_line(error)}") from error
    return [Module(*row) for row in rows]


def save(folder: Path, origins: list[Origin]) -> None:
    """Write `origins` to a new file in `folder`, for `merge` to store."""
    with replacing(folder / f"{uuid.uuid4().hex}.json") as partial:
        partial.write_text(json.dumps(_plain(origins)))


def _plain(value: object) -> object:
    """Return `value` with a dictionary in place of each named tuple."""
    if hasattr(value, "_asdict"):
        return {name: _plain(item) for name, item in value._asdict().items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def merge(db: Path, folder: Path, wait: float) -> None:
    """Move the results saved in `folder` into the index `db`, waiting up to `wait` seconds for it.

    A module that was found stays found when its repository can no longer be reached.
    """
    import pyarrow as pa

    saved = [row for path in folder.glob("*.json") for row in json.loads(path.read_text())]
    origins = [Origin(*row)._asdict() if isinstance(row, list) else row for row in saved]  # 0.1.0 saved lists
    if not origins:
        return
    try:
        with writing(db, wait) as con:
            schema = con.sql("FROM origin_lookups LIMIT 0").to_arrow_table().schema
            con.register("fresh", pa.Table.from_pylist(origins, schema))
            con.execute(
                f"""DELETE FROM origin_lookups o USING fresh n
                WHERE {_SAME} AND NOT (o.status = 'found' AND n.status IN ({_RETRIED}, {_GONE}));
                INSERT INTO origin_lookups BY NAME SELECT n.* FROM fresh n ANTI JOIN origin_lookups o ON {_SAME}"""
            )
            con.register("ids", licenses(con)["license_ids"])
            con.execute("DELETE FROM license_ids; INSERT INTO license_ids BY NAME FROM ids")
    except IndexBusyError as error:
        raise IndexBusyError(f"{error}; the origins are kept, and the next `origins` stores them") from error
    clear(folder)
