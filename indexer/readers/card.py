"""Reads a dataset's own licence from its card, which is the YAML front matter of its README, and its licence files."""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..license_text import license_files, nearest, recognise
from ..storable import storable

_FRONT_MATTER = re.compile(r"\s*---\n(.*?)\n---", re.DOTALL)
_MAX_TEXT = 1 << 20  # characters of a licence file

Card = Mapping[str, object]


class Declared(NamedTuple):
    """The licence that a source declares for itself as a whole, the link that it gives for it, and its text."""

    license: str | None = None
    link: str | None = None
    text: str | None = None


def read_card(readme: Path) -> Card:
    """Return the front matter of the file `readme`, or an empty mapping if it is missing or invalid."""
    try:
        match = _FRONT_MATTER.match(readme.read_text(encoding="utf-8-sig", errors="replace"))
    except (OSError, ValueError):  # most folders have no card
        return {}
    return _mapping(match[1]) if match else {}


def _mapping(text: str) -> Card:
    import yaml

    try:
        card = yaml.safe_load(text)
    except (ValueError, yaml.YAMLError):
        return {}
    return card if isinstance(card, dict) else {}


def declared(card: Card, names: Collection[str], fetch: Callable[[str], Path]) -> Declared:
    """Return a dataset's own licence.

    The text is that of the file that the card links to, or else of the licence files beside the card. If the card names
    no licence, the text decides, and is `other` if it is not recognised.

    Args:
        card: The dataset's card.
        names: The dataset's files, relative to the card. No other file is read.
        fetch: Returns the local path of one of `names`.
    """
    link = link if isinstance(link := card.get("license_link"), str) else None
    linked = (link or "").removeprefix("./")
    paths = map(fetch, [linked] if linked in names else nearest(license_files(names), "README.md"))
    text = "\n\n".join(map(_read_text, paths))
    from_text = (" AND ".join(recognise(text)) or "other") if text.strip() else None
    return Declared(_license_names(card) or from_text, link, text if from_text else None)


def _license_names(card: Card) -> str:
    """Return the card's licences, joined by commas. The Hub lists an unknown one as `other`, with a `license_name`."""
    listed, named = texts(card.get("license")), texts(card.get("license_name"))
    return ", ".join([name for name in listed if name != "other" and len(listed) > 1] + named if named else listed)


def texts(value: object) -> list[str]:
    """Return the strings in a card's field, which may hold one value or a list."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def _read_text(path: Path) -> str:
    with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
        return storable(file.read(_MAX_TEXT))
    return ""
