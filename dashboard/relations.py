"""Changes what the names of tables and views stand for in one query, by putting a WITH clause around it."""

import re
from collections.abc import Collection, Mapping

from ..store.runs import verdicts_of
from ..store.schema import definitions, names_in
from ..store.sql import identifier

CHOSEN = "chosen_entries"  # the caller registers the kept `entry_id`s under this name
_OVER_ENTRIES = ("commits", "repositories")  # views that count entries, and have no `entry_id` themselves


def definition(view: str, run: str | None = None) -> str:
    """Return the SELECT that defines `view`. With a `run`, `verdicts` shows what that run found."""
    return verdicts_of(run) if run and view == "verdicts" else definitions()[view].statement.partition(" AS ")[2]


def redefined(sql: str, relations: Mapping[str, str]) -> str:
    """Return the one statement `sql`, in which each name in `relations` stands for that query."""
    if not relations:
        return sql
    clauses = ", ".join(f"{identifier(name)} AS NOT MATERIALIZED ({query})" for name, query in relations.items())
    return f"WITH {clauses} FROM (\n{sql.rstrip().removesuffix(';')}\n)"


def narrowed(sql: str, keyed: Collection[str] | None = None) -> str:
    """Return `sql`, restricted to the entries in `CHOSEN`.

    `keyed` names the tables and views that have an `entry_id`. The default is those of the schema.
    """
    words = set(re.findall(r"\w+", sql.lower()))
    if keyed is None:
        keyed = [name for name, relation in definitions().items() if "entry_id" in relation.columns]
    relations = {name: narrowed(definition(name)) for name in _OVER_ENTRIES if name in words}
    for name in sorted(words.intersection(keyed)):
        relations[name] = f"FROM {identifier(name)} SEMI JOIN {CHOSEN} USING (entry_id)"
    return redefined(sql, relations)


def of_one_entry(sql: str, verdicts: str) -> str:
    """Return `sql`, in which views rank only the results of the entry `$id`. `verdicts` is the query for that view."""
    own = {
        "entries": "FROM entries WHERE entry_id = $id",
        "results": "FROM results WHERE code_hash IN (SELECT result_hash FROM result_keys WHERE entry_id = $id)",
    }
    names = names_in(sql)
    views = [name for name, relation in definitions().items() if relation.kind == "VIEW" and name in names]
    return redefined(redefined(sql, {name: definition(name) for name in views} | {"verdicts": verdicts}), own)
