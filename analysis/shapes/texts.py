"""The SQL that gives a search its texts, and the kernels in them."""

from typing import NamedTuple

from ...store.sql import quoted

FIELDS = 3  # the texts that an entry can have, and so its rows in `owners_query`
_RAW_ONLY = "SELECT entry_id FROM texts WHERE triton_code IS NULL"
_BOTH = "SELECT entry_id FROM entries WHERE python_chars = triton_chars AND path IS NOT NULL"  # a module and a program

# Each gives the columns `entry_id`, `field`, `first_line` and `text`.
_MODULES = "SELECT entry_id, 'python_code' AS field, 1 AS first_line, python_code AS text FROM texts"
_LAUNCHERS = f"""{_MODULES} -- files that only launch the kernels of others
    WHERE triton_code IS NULL AND entry_id IN (SELECT entry_id FROM launches WHERE kernel_path IS NOT NULL)"""
_PROGRAMS = f"""SELECT entry_id, 'triton_code' AS field, 1 AS first_line, triton_code AS text FROM texts
    UNION ALL SELECT entry_id, 'original_triton_code', 1, original_triton_code FROM texts WHERE triton_code IS NULL
    UNION ALL -- the kernels that Inductor keeps in strings
    SELECT entry_id, 'original_triton_code', last_line + 1 - len(string_split(code, chr(10))), code FROM kernels
    WHERE entry_id IN ({_RAW_ONLY})"""

# The kernels and device functions, in order. It needs the result of `owners_query` as the table `owners`.
FUNCTIONS = f"""SELECT owner, name, line, last_line FROM (
        SELECT entry_id, name, line, last_line FROM kernels
        UNION ALL SELECT entry_id, name, line, last_line FROM device_functions
    ) JOIN owners USING (entry_id)
    WHERE line <= last_line AND (field != 'python_code' OR entry_id IN ({_BOTH})) ORDER BY owner, line"""


class Scope(NamedTuple):
    """A part of the code to search in."""

    texts: str
    in_kernel: bool | None  # whether a match must be in a kernel or device function, or outside. None takes both


SCOPES = {
    "all": Scope(f"{_MODULES} WHERE entry_id NOT IN ({_BOTH}) UNION ALL {_PROGRAMS}", None),
    "kernels": Scope(_PROGRAMS, True),
    "modules": Scope(_MODULES, False),
    "host": Scope(f"{_PROGRAMS} UNION ALL {_LAUNCHERS}", False),
}


def owners_query(chosen: str) -> str:
    """Return SQL for each `field` of each of the `chosen` entries, numbered as `owner` in the order of the result.

    `original` is the first owner with the same code, which alone is searched.
    """
    return f"""
        WITH numbered AS (
            SELECT entry_id, (source, path, coalesce(code_hash, entry_id), entry_id IN ({_RAW_ONLY})) AS code,
                row_number() OVER (ORDER BY source, position, entry_id) - 1 AS number
            FROM entries WHERE entry_id IN ({chosen})
        )
        SELECT {FIELDS} * number + n AS owner, entry_id, field, {FIELDS} * first + n AS original
        FROM numbered JOIN (SELECT code, min(number) AS first FROM numbered GROUP BY code) USING (code),
            (VALUES (0, 'original_triton_code'), (1, 'python_code'), (2, 'triton_code')) fields(n, field)
        ORDER BY owner"""


def texts_query(scope: Scope, literals: list[str]) -> str:
    """Return SQL for the `owner`, `first_line` and `text` of each text that has all the `literals`.

    Each line of a text ends in a line feed. The query needs the result of `owners_query` as the table `owners`.
    """
    conditions = " AND ".join(["text IS NOT NULL", *(f"contains(text, {quoted(each)})" for each in literals)])
    return f"""
        SELECT owner, first_line::INTEGER AS first_line,
            ltrim(if(contains(text, chr(13)), regexp_replace(text, '\\r\\n?', chr(10), 'g'), text), chr(65279))
                || chr(10) AS text
        FROM ({scope.texts}) JOIN (FROM owners WHERE owner = original) USING (entry_id, field)
        WHERE {conditions}"""
