"""Builds the notices that a source shows to the user."""

from collections.abc import Sequence


def joined(*notes: str | None) -> str | None:
    """Return those of `notes` that are not empty as one line, or None if all are."""
    return "; ".join(filter(None, notes)) or None


def abridged(names: Sequence[str], most: int = 5) -> str:
    """List the first `most` of `names` and count the others, as in `a, b and 3 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
