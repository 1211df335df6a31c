"""The sidebar: links to the pages, and the filters that apply to all of them."""

from pathlib import Path

from ..analysis.vocabulary import CATEGORIES
from ..store.runs import RUN_ORDER
from . import kit
from .address import FILTERS, Address
from .kit import forms, link, tag
from .pages import PAGES
from .view import View

_ANY, _ALL = "any of these", "all of these"
_LISTS = {
    "source": ("Source", _ANY),
    "license": ("Licence", "only these"),
    "verdict": ("Verdict", _ANY),
    "op": ("Op", _ALL),
    "pattern": ("Pattern", _ALL),
}
_LEVELS = {"exact": "Drop exact copies", "renamed": "Drop renamed copies too", "near": "Drop near copies too"}
_NEEDS = dict.fromkeys(("license", "pattern", "distinct"), "analysis") | {"verdict": "verdicts", "verified": "verdicts"}
_COMMANDS = {"analysis": "analyze", "verdicts": "validate"}
_CHOICES = f"""SELECT
    (SELECT count(*) FROM entries) AS total,
    (SELECT list(run_id ORDER BY ({RUN_ORDER}) DESC) FROM runs) AS run,
    (SELECT list(source ORDER BY source) FROM sources) AS source,
    (SELECT list(DISTINCT spdx ORDER BY spdx) FROM license_ids WHERE spdx IS NOT NULL) AS license,
    (SELECT list(status ORDER BY status) FROM (SELECT DISTINCT status FROM results)) AS verdict,
    (SELECT list(op ORDER BY op) FROM (SELECT DISTINCT op FROM module_ops WHERE in_forward
        UNION SELECT DISTINCT op FROM kernel_ops WHERE computed_here
        UNION SELECT DISTINCT op FROM library_calls)) AS op,
    (SELECT list(pattern ORDER BY pattern) FROM (SELECT DISTINCT pattern FROM patterns)) AS pattern"""


def navigation(db: Path, url: Address) -> None:
    """Draw the links to the pages. Streamlit's own menu is not used, because it drops the URL's parameters."""
    links = [
        link(url.to(name), page.title, aria_current=name == url.page and "page", data_resumes=page.resumes or None)
        for name, page in PAGES.items()
        if page.listed
    ]
    brand = tag("span.brand", "kernelindex"), tag("p.note", db.name)
    kit.show(brand, tag("nav.pages", links, aria_label="Main"))


def choices(view: View, name: str) -> list[str]:
    """Return the values in the index of the filter `name`, such as `source` or `run`."""
    return view.all_rows(_CHOICES).dicts()[0][name] or []


def filters(view: View) -> None:
    """Draw the number of kept entries, and the filters' controls."""
    _summary(view)
    options = {name: choices(view, name) for name in _LISTS}
    options["license"] = [*CATEGORIES, *options["license"]] if view.has("analysis") else []
    fields = [
        forms.multiple(view, name, label, options[name], _unset(view, name, "Any"), rule)
        for name, (label, rule) in _LISTS.items()
    ]
    if view.filters.run or len(choices(view, "run")) > 1:
        fields.append(forms.menu(view, "run", "Verdicts from", choices(view, "run"), "The best evidence"))
    fields.append(forms.menu(view, "distinct", "Duplicates", _LEVELS, _unset(view, "distinct", "Keep all")))
    forms.form(fields, forms.checkbox(view, "verified", "Passed or repaired only"))


def missing_data(view: View) -> list[str]:
    """Return the kinds of data, as `View.has` names them, that the chosen filters need and the index lacks."""
    return sorted({_NEEDS[name] for name in view.url.filter_values if name in _NEEDS and not view.has(_NEEDS[name])})


def _unset(view: View, name: str, default: str) -> str:
    return default if name not in _NEEDS or view.has(_NEEDS[name]) else f"Needs kernelindex {_COMMANDS[_NEEDS[name]]}"


def _summary(view: View) -> None:
    kept, total = len(view.kept()), view.all_rows(_CHOICES).dicts()[0]["total"]
    clear = link(view.url.refined(**dict.fromkeys(FILTERS)), "Clear filters") if view.filtered else None
    count = kit.entries_link(view.url.to("browse"), kept, f"{kept:,} of {total:,} entries")
    kit.show(tag("div.filters", tag("header", tag("h2", "Filters"), clear), tag("p.note", count)))
