"""From what the user names to a stream of entries."""

from .source import Source
from .sources import resolve

__all__ = ["Source", "resolve"]
