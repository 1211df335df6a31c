"""Builds the table `kernel_copies` from a workspace's kernels."""

from ..vocabulary import LEVELS
from .families import Families
from .kernels import KERNELS, SMALL, named_profile
from .workspace import Workspace

TRIVIAL = 45  # features and core features together. Adding two vectors has about 30
FEW_MODULES = 5  # a small or generated kernel that more modules have is commonplace
FEW_SHARE = 0.01  # for a small hand-written kernel, that limit rises to this share of the modules with kernels
_NAMES = "SELECT renamed, kernel_name AS label FROM kernels"
# A kernel's spread is the number of modules that have it. Near duplicates count once.
# An entry that has no module counts as one.
_COPIES = f"""
CREATE TABLE grouped AS SELECT entry_id, kernel_name, exact, kernel_groups.*, group_id AS module
FROM kernels JOIN kernel_groups USING (renamed) LEFT JOIN (FROM duplicates WHERE level = 'near') USING (entry_id);

CREATE TABLE described AS SELECT near,
    if(all_by_inductor, NOT is_small AND spread <= {FEW_MODULES}, NOT is_trivial AND (NOT is_small OR spread <= few))
        AS is_distinctive,
    all_by_inductor AND all_have_modules AS is_generated
FROM (
    SELECT near, bool_and(by_inductor) AS all_by_inductor, bool_and(module IS NOT NULL) AS all_have_modules,
        max(n_features) < {SMALL} AS is_small, max(n_features + n_core_features) < {TRIVIAL} AS is_trivial,
        count(DISTINCT coalesce(module, entry_id)) AS spread
    FROM grouped GROUP BY near
), (SELECT greatest({FEW_MODULES}, {FEW_SHARE} * count(DISTINCT coalesce(module, entry_id))) AS few FROM grouped);

CREATE VIEW kernel_copies AS SELECT entry_id, kernel_name, level, group_id, is_distinctive, is_generated
FROM (grouped JOIN described USING (near)) UNPIVOT (group_id FOR level IN ({", ".join(LEVELS)}))"""
_DISTINCTIVE = """(FROM kernels WHERE renamed IN (
    SELECT renamed FROM kernel_groups JOIN described USING (near) WHERE is_distinctive
))"""


def kernel_copies(work: Workspace) -> None:
    """Create `kernel_copies` in `work`, which has `duplicates`. A near group's id is its lowest `renamed` hash."""
    work.add("kernel_groups", Families(work, "kernels", _NAMES, named_profile).near_groups(KERNELS))
    work.con.execute(_COPIES)


def distinctive_families(work: Workspace) -> Families:
    """Return the families of the kernels that `kernel_copies` has found to be distinctive."""
    return Families(work, _DISTINCTIVE, _NAMES, named_profile)
