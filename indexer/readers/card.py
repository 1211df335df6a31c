"""A dataset card's front matter, where a source declares its own licence."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import yaml

_FRONT_MATTER = re.compile(r"\s*---\n(.*?)\n---", re.DOTALL)


class Declared(NamedTuple):
    license: str | None = None
    link: str | None = None


def read_card(readme: Path) -> Mapping[str, object]:
    try:
        match = _FRONT_MATTER.match(readme.read_text(encoding="utf-8-sig", errors="replace"))
        card = yaml.safe_load(match[1]) if match else None
    except (OSError, yaml.YAMLError):  # most folders have no card
        return {}
    return card if isinstance(card, dict) else {}


def declared(card: Mapping[str, object]) -> Declared:
    """The Hub calls a licence that is not on its list `other`, and names it in `license_name`."""
    value = card.get("license_name") or card.get("license")
    names = [name for name in (value if isinstance(value, list) else [value]) if isinstance(name, str)]
    link = card.get("license_link")
    return Declared(", ".join(names) or None, link if isinstance(link, str) else None)
