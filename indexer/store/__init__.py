"""The index file: its schema, safe access to it, and the work that waits beside it."""

from .connection import DEFAULT_WAIT, IndexBusyError, reading, writing

__all__ = ["DEFAULT_WAIT", "IndexBusyError", "reading", "writing"]
