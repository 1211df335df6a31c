"""Builds HTML in which text is always escaped, and puts it on the page."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal

import streamlit as st
from markupsafe import Markup, escape

from . import colors

Html = Markup
_VOID = {"img", "input"}


def tag(element: str, /, *children: object, **attributes: object) -> Html:
    """Return an HTML element.

    Args:
        element: The element's name, then any classes, as in `div.card.wide`.
        children: `Html`, other values, which are escaped, or lists and iterators of them. None is left out.
        attributes: Underscores in their names become hyphens. One that is None or False is left out.
    """
    name, *classes = element.split(".")
    given = {"class": " ".join(classes) or None} | attributes
    pairs = "".join(
        f' {key.replace("_", "-")}="{escape("" if value is True else value)}"'
        for key, value in given.items()
        if value is not None and value is not False
    )
    return Html(f"<{name}{pairs}>" + ("" if name in _VOID else f"{_joined(children)}</{name}>"))


def _joined(child: object) -> str:
    if isinstance(child, list | tuple | Iterator):
        return "".join(map(_joined, child))
    return "" if child is None else str(escape(child))


def show(*children: object) -> None:
    """Put `children`, as `tag` takes them, on the page."""
    st.html(str(tag("div.ki", children)).replace("\n", "&#10;"))  # Streamlit would strip the spaces of blank lines


def link(href: str | None, *children: object, kind: str = "", **attributes: object) -> Html:
    """Return a link with the classes `kind`, such as `button`. Without `href` it is plain text."""
    return tag(f"{'a' if href else 'span'}.{kind}".rstrip("."), children, href=href, **attributes)


def entries_link(href: str | None, count: object, *children: object, kind: str = "", **attributes: object) -> Html:
    """Return a link that states the size `count` of the list it opens. The tests check every such statement."""
    counted = href and href.startswith("./browse") and isinstance(count, int)
    return link(href, children, kind=kind, data_entries=count if counted else None, **attributes)


def badge(name: object, color: str | None = None) -> Html:
    """Return `name` after a dot of its colour, as `colors.of` gives it by default."""
    return tag("span.badge", tag("i", style=f"background:{color or colors.of(name)}"), name)


def as_text(value: object) -> str:
    """Return a value as it is shown: a number with separators, a list with commas, and nothing for None."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float | Decimal):
        number = float(value)
        return f"{round(number, 2) if abs(number) >= 1e4 else float(f'{number:.6g}'):,}"
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    return ", ".join(map(as_text, value)) if isinstance(value, list | tuple) else str(value)


def counted(count: int, one: str = "entry", many: str = "entries") -> str:
    """Return `count` with its noun, as in `1,204 entries`."""
    return f"{count:,} {one if count == 1 else many}"
