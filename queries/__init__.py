"""One `.sql` file per question, and the code that runs them."""

from .library import Query, find, named
from .result import Result
from .running import execute, listing, run

__all__ = ["Query", "Result", "execute", "find", "listing", "named", "run"]
