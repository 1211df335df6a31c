"""The criteria by which Browse lists entries. Each is a URL parameter, whose value is passed as a SQL parameter."""

from collections.abc import Mapping
from typing import NamedTuple

from .address import whole_number


class Criterion(NamedTuple):
    """One way to search for entries.

    Attributes:
        meaning: The label shown to the user.
        entries: A SQL query for the matching `entry_id`s. Its one parameter is named as the key in `CRITERIA`.
        whole_number: Whether the value must be an integer.
    """

    meaning: str
    entries: str
    whole_number: bool = False


def _criterion(meaning: str, table: str, condition: str, whole_number: bool = False) -> Criterion:
    return Criterion(meaning, f"SELECT entry_id FROM {table} WHERE {condition}", whole_number)


# Inductor names its kernels after their ops, for which there are other criteria.
_WITH_NAME = """SELECT entry_id FROM (
    SELECT entry_id, concat_ws(chr(10), entry_id, entry_point, module_name, repo_name) AS name FROM entries
    UNION ALL SELECT entry_id, name FROM kernels WHERE category = 'custom'
) WHERE contains(lower(name), lower(trim($q)))"""
_WANTED_OPS = "list_distinct([trim(name) FOR name IN string_split($kernel_ops, ',') IF trim(name) != ''])"
# A scan for each column, since DuckDB runs those at the same time.
_WITH_CODE = """SELECT entry_id FROM texts WHERE contains(triton_code, $code)
    UNION ALL SELECT entry_id FROM texts WHERE contains(python_code, $code)
    UNION ALL SELECT entry_id FROM texts WHERE triton_code IS NULL AND contains(original_triton_code, $code)"""
CRITERIA = {
    "q": Criterion("name contains", _WITH_NAME),
    "code": Criterion("code contains", _WITH_CODE),
    "uses": _criterion("forward uses", "module_ops", "in_forward AND op = trim($uses)"),
    "kernel_ops": _criterion(
        "one kernel computes",
        "kernel_ops",
        f"computed_here AND op IN (SELECT unnest({_WANTED_OPS})) "
        f"GROUP BY entry_id, kernel_name HAVING count(DISTINCT op) = len({_WANTED_OPS})",
    ),
    "kind": _criterion("has a kernel of the kind", "kernels", "category = $kind"),
    "calls": _criterion("a kernel calls", "kernel_calls", "name = $calls"),
    "tag": _criterion("has the pattern", "patterns", "pattern = $tag"),
    "status": _criterion(
        "verdict", "entries LEFT JOIN verdicts USING (entry_id)", "coalesce(status, 'not validated') = $status"
    ),
    "cause": _criterion("cause of failure", "verdicts", "cause = $cause"),
    "repaired": _criterion("repaired", "verdicts", "if(repaired, 'yes', 'no') = $repaired"),
    "in_source": _criterion("source", "entries", "source = $in_source"),
    "rule": _criterion("has a finding of the rule", "findings", "rule = $rule"),
    "severity": _criterion("has a finding of the severity", "findings", "severity = $severity"),
    "repo": _criterion("repository", "entries", "repo_name = $repo"),
    "licence_id": _criterion(
        "licence",
        "entries LEFT JOIN entry_licenses USING (entry_id) LEFT JOIN license_ids ON raw = license",
        "$licence_id IN (coalesce(license, '(none given)'), spdx)",
    ),
    "n_ops": _criterion("ops named by one kernel", "kernels", "category != 'custom' AND n_fused_ops = $n_ops", True),
    "n_computed": _criterion(
        "ops computed by one kernel", "kernels", "category != 'custom' AND n_computed_ops = $n_computed", True
    ),
    "reason": _criterion("fusion breaks because of", "fusion_breaks", "reason = $reason"),
    "block": _criterion("XBLOCK of a launch", "launches", "xblock = $block", True),
    "origin": _criterion(
        "origin", "entries LEFT JOIN origins USING (entry_id)", "coalesce(status, 'not looked up') = $origin"
    ),
    "problem": _criterion("has a problem of the kind", "problems", "kind = $problem"),
}


def condition(wanted: Mapping[str, str]) -> tuple[str, dict[str, object]]:
    """Return a SQL condition on `entry_id` that all the criteria `wanted` hold, and the values of its parameters.

    Raises:
        KernelIndexError: A value that must be an integer is not one.
    """
    values: dict[str, object] = {
        name: whole_number(name, text) if CRITERIA[name].whole_number else text for name, text in wanted.items()
    }
    return " AND ".join(f"entry_id IN ({CRITERIA[name].entries})" for name in values) or "true", values
