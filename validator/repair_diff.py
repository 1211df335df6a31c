"""A repair as a reader wants to see it."""

import difflib

from .rewrites import port


def repair_diff(published: str, repaired: str) -> str:
    """A diff against the ported code, which leaves out the rewrites that every row needs."""
    before, after = port(published).code.splitlines(), repaired.splitlines()
    return "\n".join(difflib.unified_diff(before, after, "ported", "repaired", lineterm=""))
