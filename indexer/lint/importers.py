"""Tells from a file's text alone whether it can call a function of another file. Most cannot, and need no parsing."""

import re
import sys
from functools import lru_cache

from ..syntax.limits import CACHED_FILES
from ..syntax.words import has_word, word_ends

_NAMES_IMPORTED = re.compile(r"import\b[ \t]*(\((?:[^)#]++|#.*+)*+\)|(?:\\\r?\n|.)*+)")
_OWNER = re.compile(r"(?<![\w.])\w+\Z")
_LONGEST_OWNER = 40  # characters
_LIBRARIES = sys.stdlib_module_names | {"torch", "triton"}


@lru_cache(maxsize=CACHED_FILES)
def may_call_imported(text: str, name: str) -> bool:
    """Return whether a function in the module `text` may reach the global `name` of another module of the project.

    The module must import that name or `*`, or have it as an attribute of something other than a library.
    """
    if not re.search(r"def\b", text):
        return False
    imported = " ".join(_NAMES_IMPORTED.findall(text))
    if "*" in imported or has_word(imported, name):
        return True
    ends = (end - len(name) - 1 for end in word_ends(text, name) if text.endswith(f".{name}", 0, end))
    owners = {found[0] if (found := _OWNER.search(text, max(end - _LONGEST_OWNER, 0), end)) else "" for end in ends}
    return not all(_is_library(text, owner) for owner in owners)


def _is_library(text: str, name: str) -> bool:
    """Whether `name` stands for a library in the module `text`, as in `tl.sum` and `math.prod`."""
    return name == "tl" or (name in _LIBRARIES and re.search(rf"(?m)^ *import {name}\b(?! as)", text) is not None)
