"""From what the user names to a stream of entries."""

from .sources import Source, resolve

__all__ = ["Source", "resolve"]
