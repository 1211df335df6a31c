"""Fields and menus, each of which shows and sets one URL parameter.

Text that is typed but not sent is kept in the parameter `draft_NAME`. Fields are returned as HTML, for `form`.
"""

from collections.abc import Iterable, Mapping
from urllib.parse import quote

from ..view import View
from .markup import Html, link, show, tag
from .text import prose

_SEARCHED_FROM = 9  # options


def form(*fields: object, submit: str = "", clears: Iterable[str] = ()) -> None:
    """Draw fields that are sent together: by the button `submit`, by Enter, or by a choice in one of the menus.

    Sending returns every table to its first page, and removes the parameters `clears`.
    """
    button = tag("button.button.primary", submit, type="submit") if submit else None
    show(tag("form", fields, button, data_clears=" ".join(clears)))


def text(view: View, name: str, label: str, example: str = "", default: str = "", hint: str = "") -> Html:
    """Return a one-line field, which shows `example` while it is empty and has `hint` under it."""
    sent = view.url.get(name, default)
    box = tag("input", type="text", value=_typed(view, name, sent), placeholder=example or None, **_common(name))
    return tag("label.field", tag("span", label), box, tag("small", prose(hint)) if hint else None)


def area(view: View, name: str, label: str, example: str = "", default: str = "") -> Html:
    """Return a field of several lines. Ctrl+Enter sends it."""
    typed = _typed(view, name, view.url.get(name, default))
    box = tag("textarea", typed, rows=10, placeholder=example or None, **_common(name))
    return tag("label.field.wide", tag("span", label), box)


def upload(name: str, label: str) -> Html:
    """Return a button that reads a UTF-8 text file into the form's field `name`, and sends the form."""
    return tag("label.button", label, tag("input", type="file", data_fills=name))


def menu(
    view: View, name: str, label: str, options: Mapping[str, str] | Iterable[str], unset: str = "", default: str = ""
) -> Html:
    """Return a menu from which one option is chosen.

    Args:
        view: The page's view.
        name: The URL parameter.
        label: The menu's title.
        options: The values, or their titles by value.
        unset: The title of an option that removes the parameter. If empty, there is no such option.
        default: The value to show while the URL has none.
    """
    titles = dict(options) if isinstance(options, Mapping) else {value: value for value in options}
    titles = ({"": unset} if unset else {}) | titles
    chosen = view.url.get(name, default)
    return tag("div.field", tag("span", label), _dropdown(name, label, titles.get(chosen, chosen), titles, False))


def multiple(view: View, name: str, label: str, options: Iterable[str], unset: str, rule: str) -> Html:
    """Return a menu that adds values to the parameter `name`, and a link to remove each. `rule` says how they join."""
    chosen = view.url.all(name)
    others = {value: value for value in options if value not in chosen}
    chips = [chip(view.url.refined(**{name: [v for v in chosen if v != value]}), value) for value in chosen]
    dropdown = _dropdown(name, label, "Add another" if chosen else unset, others, True)
    return tag(
        "div.field", tag("span", label, tag("small", rule)), tag("div.chips", chips) if chips else None, dropdown
    )


def checkbox(view: View, name: str, label: str) -> Html:
    """Return a link that looks like a checkbox, and sets the parameter `name` to 1 or removes it."""
    on = view.url.get(name) == "1"
    href = view.url.refined(**{name: None if on else 1})
    return link(href, tag("i"), label, kind="checkbox", role="checkbox", aria_checked=str(on).lower())


def chip(href: str, label: str) -> Html:
    """Return a chosen value, as a link `href` that removes it."""
    return link(href, tag("span", label), kind="chip", aria_label=f"Remove {label}", title="Remove")


def _typed(view: View, name: str, sent: str) -> str:
    return next(iter(view.url.parameters.get(f"draft_{name}", ())), sent)


def _common(name: str) -> dict[str, object]:
    """Return a field's attributes. It has no `name`, since Streamlit's sanitiser removes some, such as `id`."""
    return {"data_name": name, "spellcheck": "false", "autocomplete": "off"}


def _dropdown(name: str, label: str, shown: str, titles: Mapping[str, str], adds: bool) -> Html:
    search = tag("input", type="search", placeholder="Type to narrow", aria_label=f"Narrow {label}")
    options = [tag("button", text, type="button", value=quote(value, safe="")) for value, text in titles.items()]
    panel = tag("div", search if len(options) >= _SEARCHED_FROM else None, options or tag("p.note", "No choices"))
    return tag("details.menu", tag("summary", shown, aria_label=label), panel, data_menu=name, data_adds=adds)
