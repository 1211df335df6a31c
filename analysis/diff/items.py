"""Reads the kernels, device functions and modules of the entries that differ between two sources, with their facts."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import duckdb

from ...store.sql import quoted
from ..definitions import Code, Scanner, code_outside, helpers

_KEY = "entry_id[length(source) + 2:]"
_ENTRIES = f"""SELECT entry_id, source, {_KEY}, path, entry_point, n_library_calls IS NOT NULL,
    python_code, coalesce(triton_code, original_triton_code)
FROM entries JOIN texts USING (entry_id) WHERE entry_id IN ({{}}) ORDER BY position"""
_DEFINITIONS = """SELECT entry_id, kind, name, line, code FROM (
    SELECT entry_id, 'kernel' AS kind, name, line, code FROM kernels
    UNION ALL SELECT entry_id, 'device_function', name, line, NULL FROM device_functions
    UNION ALL SELECT entry_id, 'module', name, line, NULL FROM module_classes WHERE is_module
) WHERE entry_id IN ({}) ORDER BY line, name"""
_LAUNCHES = """(SELECT coalesce(home.entry_id, e.entry_id) AS entry_id, l.* EXCLUDE (entry_id)
    FROM launches l JOIN entries e USING (entry_id)
    LEFT JOIN entries home ON home.source = e.source AND home.path = kernel_path)"""
# What a launch passes for a pointer or a size is only the caller's name for it.
_KEYWORDS = """kernel_keywords k ANTI JOIN kernel_args a ON call = 'launch' AND role <> 'constexpr'
    AND (a.entry_id, a.kernel_name, a.name) = (k.entry_id, k.kernel_name, keyword)"""
_OWNER = "split_part(scope, '.', 1)"
# For each kind of fact: the kernel or class that it is about, its text, and the rows that it comes from.
_FACTS = {
    "argument": ("kernel_name", "concat_ws(' ', name, role, dtype)", "kernel_args"),
    "access": (
        "kernel_name",
        "concat_ws(' ', kind, argument, layout, if(indirect, 'indirect', NULL))",
        "kernel_accesses",
    ),
    "mask": (
        "kernel_name",
        "concat_ws(' ', kind, argument, if(masked, coalesce('where ' || mask, 'masked'), 'unmasked'),"
        " 'else ' || other)",
        "kernel_accesses",
    ),
    "pattern": ("kernel_name", "idiom", "kernel_idioms"),
    "op": ("kernel_name", "op", "kernel_ops WHERE computed_here"),
    "call": ("kernel_name", "name", "kernel_calls, unnest(range(n_calls))"),
    "keyword": ("kernel_name", "call || ' ' || keyword || '=' || value", _KEYWORDS),
    "config": ("kernel_name", "concat_ws(' ', meta, 'num_warps=' || num_warps)", "kernel_configs"),
    "grid": ("kernel_name", "grid", _LAUNCHES),
    "cost": (
        "kernel_name",
        "amount || ' ' || measure",
        f"{_LAUNCHES} UNPIVOT (amount FOR measure IN (bytes_read, bytes_written, operations))",
    ),
    "module op": (_OWNER, "op", "module_ops"),
    "layer": (_OWNER, "concat(name, ' = ', layer, ' ', arguments)", "module_layers"),
    "parameter": (_OWNER, "concat_ws(' ', name, kind, shape::VARCHAR)", "module_parameters"),
    "input": (
        "entry_point",
        "concat_ws(' ', ordinal, shape::VARCHAR, dtype)",
        "module_inputs JOIN entries USING (entry_id)",
    ),
    "library call": ("entry_point", "op", "library_calls JOIN entries USING (entry_id)"),
}


@dataclass(eq=False)
class Item:
    """A kernel, device function or module of an entry, or the entry itself as the kind `file`."""

    entry_id: str
    key: str  # the entry's id without its source
    path: str
    kind: str
    name: str
    line: int | None = None
    code: Code | None = None
    family: str | None = None  # for Inductor's kernels, which look alike, the module that they were compiled from
    facts: list[str] = field(default_factory=list)
    findings: list[tuple[str, str]] = field(default_factory=list)  # rule and message
    host_code: str = ""  # of a hand-written file: its code outside the other items


def compared_entries(old: str, new: str) -> str:
    """Return SQL for the ids of the entries of the sources `old` and `new`, except those that are the same in both."""
    return f"""SELECT entry_id FROM entries WHERE source IN ({quoted(old)}, {quoted(new)})
        QUALIFY count(*) OVER (PARTITION BY {_KEY}, row_hash) < {1 if old == new else 2}"""


def read_items(con: duckdb.DuckDBPyConnection, old: str, new: str) -> dict[str, list[Item]]:
    """Return the items of the compared entries, by source."""
    among, scanner = compared_entries(old, new), Scanner()
    defined, facts = defaultdict(list), defaultdict[str, dict[str, list[str]]](dict)
    for entry_id, *row in con.execute(_DEFINITIONS.format(among)).fetchall():
        defined[entry_id].append(row)
    for fact, (owner, text, rows) in _FACTS.items():
        query = f"FROM (SELECT entry_id, {owner}, {text} AS text FROM {rows}) WHERE entry_id IN ({among}) ORDER BY ALL"
        for entry_id, name, value in con.execute(query).fetchall():
            facts[entry_id].setdefault(name, []).extend([f"{fact}: {value}"] if value else [])
    items: dict[str, list[Item]] = {old: [], new: []}
    entries = con.execute(_ENTRIES.format(among)).fetchall()
    versions = Counter(key for _, _, key, *_ in entries)
    for entry_id, source, key, file, module, generated, python, triton in entries:
        path, lines = file or key, {line for _, _, line, _ in defined[entry_id]}
        host = code_outside(triton or python or "", lines) if file and not generated and versions[key] > 1 else ""
        items[source].append(Item(entry_id, key, path, "file", "", host_code=host))
        of_helpers = _facts_of_helpers(python or "", {name for _, name, _, _ in defined[entry_id]}, facts[entry_id])
        for kind, name, line, text in defined[entry_id]:
            plain = name.partition("#")[0]
            code = Code(plain, text) if text else _code(scanner, python if kind == "module" else triton, plain, line)
            family = module if generated and kind != "module" else None
            known = facts[entry_id].get(name, []) + (of_helpers.get(name, []) if kind == "module" else [])
            items[source].append(Item(entry_id, key, path, kind, name, line, code, family, known))
    return items


def _facts_of_helpers(text: str, items: set[str], facts: dict[str, list[str]]) -> dict[str, list[str]]:
    """Return for each of `items` the `facts` of the functions and classes in `text` that it uses and are no items."""
    if not items or not any(name and text.count(name) > 1 for name in facts.keys() - items):
        return {}
    return {
        item: [fact for name in used for fact in facts.get(name, ())] for item, used in helpers(text, items).items()
    }


def _code(scanner: Scanner, text: str | None, name: str, line: int) -> Code | None:
    named = [each for each in scanner.scan(text or "") if each.code.name == name.rpartition(".")[2]]
    return min(named, key=lambda each: abs(each.line - line)).code if named else None
