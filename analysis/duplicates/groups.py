"""Builds the table `duplicates` from a workspace's modules."""

from ..vocabulary import LEVELS
from .families import Families
from .near import MODULES, NO_FEATURES, Profile
from .workspace import Workspace

_OPS = "SELECT renamed, op AS label FROM modules JOIN module_ops USING (entry_id)"
_DUPLICATES = f"""CREATE TABLE duplicates AS
SELECT entry_id, level, group_id,
    row_number() OVER (PARTITION BY level, group_id ORDER BY source, position) = 1 AS is_first
FROM (modules JOIN module_groups USING (renamed)) UNPIVOT (group_id FOR level IN ({", ".join(LEVELS)}))"""


def module_families(work: Workspace) -> Families:
    """Return the families of all modules. A family's ops are the union of its members' ops."""
    return Families(work, "modules", _OPS, lambda ops: Profile(NO_FEATURES, NO_FEATURES, ops))


def duplicates(work: Workspace) -> None:
    """Create the table `duplicates` in `work`. A near group's id is its lowest `renamed` hash."""
    work.add("module_groups", module_families(work).near_groups(MODULES))
    work.con.execute(_DUPLICATES)
