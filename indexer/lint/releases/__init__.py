"""What each release of Triton offers: its names, their keywords, and the Python that its compiler accepts.

`facts.json` is generated from the releases' wheels by `generate.py`, which lists the kinds of fact.
"""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ....runtime.errors import KernelIndexError

FACTS_FILE = Path(__file__).with_name("facts.json")


class Release(NamedTuple):
    """One minor release of Triton."""

    version: str
    facts: Mapping[str, str]

    def __hash__(self) -> int:
        return hash(self.version)

    def has(self, fact: str) -> bool:
        """Return whether `fact`, such as `syntax Break`, holds in this release."""
        return fact in self.facts

    def resolve(self, name: str) -> tuple[str | None, str | None]:
        """Follow the qualified `name` through the release's modules.

        Returns:
            Where it is defined, and the shortest start of `name` that the release lacks. Both are None if it leads
            into something whose members are not recorded.
        """
        target, *rest = name.split(".")
        for count, part in enumerate(rest, 2):
            inner = f"{target}.{part}"
            found = self.facts.get(f"name {inner}", inner if self.has(f"module {inner}") else None)
            if found is None:
                listed = self.facts.get(f"module {target}") == "listed"
                return None, ".".join(name.split(".")[:count]) if listed else None
            target = found
        return (None, name) if self.has(f"removed {target}") else (target or None, None)

    def keywords(self, definition: str) -> list[str] | None:
        """Return the keywords that the function or class `definition` takes, or None if it may take any."""
        found = self.facts.get(f"keywords {definition}")
        return None if found is None else found.split()


class _Facts(Mapping[str, str]):
    """The facts that hold in one release. A check needs few of them, so each is picked out when it is looked up."""

    def __init__(self, version: str) -> None:
        self._version = version

    def __getitem__(self, fact: str) -> str:
        values: dict[str, str] = _stored()["facts"][fact]
        for value, holding in values.items():
            if _includes(holding, self._version):
                return value
        raise KeyError(fact)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    @cached_property
    def _names(self) -> list[str]:
        return [fact for fact in _stored()["facts"] if fact in self]


@cache
def _stored() -> dict[str, Any]:
    stored: dict[str, Any] = json.loads(FACTS_FILE.read_bytes())
    return stored


def versions() -> list[str]:
    """Return the known releases, oldest first."""
    return list(_stored()["releases"])


@cache
def release(version: str | None = None) -> Release:
    """Return the release `version`, such as `3.6` or `3.6.0`, or the newest. An unknown one raises an error."""
    known = versions()
    match = re.fullmatch(r"v?(\d+\.\d+)(?:[.+].*)?", version or known[-1])
    if not match or match[1] not in known:
        raise KernelIndexError(f"Triton {version} is not a known release: expected one of {', '.join(known)}")
    return Release(match[1], _Facts(match[1]))


@cache
def _includes(spans: str, version: str) -> bool:
    """`spans` is written as `2.1-2.3 3.5-3.5`."""
    place = versions().index
    return any(place(first) <= place(version) <= place(last) for first, last in re.findall(r"(\S+)-(\S+)", spans))


def history(target: Release, holding: list[str]) -> str:
    """Return the words, after a colon, that say which releases have something that `target` lacks.

    Args:
        target: The release that lacks it.
        holding: The releases that have it.
    """
    known = versions()
    earlier = [each for each in holding if known.index(each) < known.index(target.version)]
    if earlier:
        return f": it was removed in {known[known.index(earlier[-1]) + 1]}"
    return f": it was added in {holding[0]}" if holding else ""
