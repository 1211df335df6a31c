"""States the sources' own licences in an export: its `LICENSE` file, and the licence fields of its dataset card."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from ..licenses import normalise
from .records import Source

FILE = "LICENSE"
# The values that the Hub accepts for `license`, without those for models. It rejects a card with any other.
_HUB_IDS = frozenset(
    """afl-3.0 agpl-3.0 apache-2.0 artistic-2.0 bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear bsl-1.0 c-uda cc
    cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0
    cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0
    cdla-permissive-2.0 cdla-sharing-1.0 ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 eupl-1.2 gfdl gpl gpl-2.0 gpl-3.0
    isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openrail osl-3.0 pddl
    postgresql unknown unlicense wtfpl zlib""".split()  # noqa: SIM905
)
_HUB_ALIASES = {"odbl-1.0": "odbl", "odc-by-1.0": "odc-by", "pddl-1.0": "pddl"}  # by SPDX id
_HUB_DATASET = re.compile(r"hf://datasets/([\w.-]+/[\w.-]+)")
_HTTPS = re.compile(r"https://[\w.~:/?#@!$&'()*+,;=%-]+", re.ASCII)


def link(source: Source) -> str | None:
    """Return where a reader of the export finds the source's licence: in `FILE`, at a URL, or nowhere."""
    if source.license_text:
        return FILE
    if not source.license_link or "://" in source.license_link:
        return source.license_link
    if dataset := _HUB_DATASET.match(source.location):  # a relative link names a file in the dataset
        return f"https://huggingface.co/datasets/{dataset[1]}/blob/{source.revision}/{quote(source.license_link)}"
    return None


def summary(source: Source) -> str:
    """Return the source's licence with where to find it, as in `MIT (LICENSE)`."""
    return (source.license or "none declared") + (f" ({place})" if (place := link(source)) else "")


def license_file(sources: Sequence[Source]) -> str | None:
    """Return the content of `FILE`: the only licence text, or each under its sources' names. None if there is none."""
    names: dict[str, list[str]] = {}
    for source in sources:
        if source.license_text:
            names.setdefault(source.license_text, []).append(ascii(source.source))
    if len(sources) == 1 or not names:
        return next(iter(names), None)
    return "\n\n".join(f"==== The licence of {', '.join(owners)} ====\n\n{text}" for text, owners in names.items())


def missing_texts(sources: Sequence[Source]) -> list[str]:
    """Return a warning for each source that links to a licence file of its own whose text the index lacks."""
    return [
        f"Warning: the index lacks the text of the licence of {source.source}, so the export does too. "
        f"Index the source again, with its file {source.license_link}."
        for source in sources
        if source.license_link and "://" not in source.license_link and not source.license_text
    ]


def card_fields(sources: Sequence[Source]) -> dict[str, object]:
    """Return the `license`, `license_name` and `license_link` of a dataset card, in forms that the Hub accepts."""
    if not any(source.license or source.license_text for source in sources):
        return {}
    declared = (source.license or ("other" if source.license_text else "unknown") for source in sources)
    names = sorted({name for license in declared for name in _hub_names(license)})
    fields: dict[str, object] = {"license": names}
    if not _HUB_IDS.issuperset(names):
        fields = {"license": "other", "license_name": "-and-".join(names)}
    links = {link(source) for source in sources}
    if FILE in links:
        fields["license_link"] = FILE
    elif len(links) == 1 and _HTTPS.fullmatch(url := links.pop() or ""):
        fields["license_link"] = url
    return fields


def _hub_names(license: str) -> list[str]:
    """Return the Hub's id for each licence that `license` imposes, or else a name in the form of a `license_name`."""
    spdx = normalise(license).spdx
    parts = spdx.split(" AND ") if spdx and " OR " not in spdx else license.split(", ")
    ids = [_HUB_ALIASES.get(name, name) for name in (part.lower().removesuffix("-only") for part in parts)]
    return ids if _HUB_IDS.issuperset(ids) else [re.sub(r"[^a-z0-9.]+", "-", license.lower()).strip("-") or "other"]
