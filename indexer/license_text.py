"""Finds a repository's licence files, and recognises their licences and copyright lines."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

RESTRICTED = "LicenseRef-restricted"  # a clause against commercial use
_FILE = re.compile(
    r"(?:\w+[-_])?(?:(?:un)?licen[cs]e|copying|copyright)(?:[-_][\w-]+)?(?:\.(?:\d|md|txt|rst|lesser|mit|bsd|apache))*",
    re.IGNORECASE,
)
_FOLDER = re.compile(r"licen[cs]es?", re.IGNORECASE)
_IN_EVERY_PATH = re.compile(r"licen|copy", re.IGNORECASE)  # that `_FILE` or `_FOLDER` matches a part of
_TAG = re.compile(r"SPDX-License-Identifier:[ \t]*([\w.+-]+)[ \t\r]*$", re.MULTILINE)
_MIT = "permission is hereby granted free of charge to any person obtaining a copy of this software"
_BSD = "redistribution and use in source and binary forms"
_ISC = "distribute this software for any purpose with or without fee is hereby granted"
_ZLIB = "the origin of this software must not be misrepresented"
_GNU = "as published by the free software foundation (?:either )?version"
# Licences that share an opening phrase, each with a clause that distinguishes it, in lower case without punctuation.
# The first clause that matches wins, so a licence is listed before any that it extends.
_FAMILIES = {
    _MIT: {"MIT": "the above copyright notice", "MIT-0": "to do so the software is provided"},
    _BSD: {
        "BSD-4-Clause": "all advertising materials",
        "BSD-3-Clause-Clear": "no express or implied licenses to any party s patent",
        "BSD-3-Clause": "endorse or promote",
        "BSD-2-Clause": "in binary form must reproduce",
    },
    _ISC: {"ISC": "provided that the above", "0BSD": "the software is provided"},
    _ZLIB: {"zlib-acknowledgement": "documentation is required", "Zlib": "is not required"},
}
_TITLES = {
    "Apache-2.0": "apache license version 2 0",
    "GPL-2.0-only": f"gnu general public license (?:version 2 june 1991|{_GNU} 2)",
    "GPL-3.0-only": f"gnu general public license (?:version 3 29 june 2007|{_GNU} 3)",
    "LGPL-2.1-only": f"gnu lesser general public license (?:version 2 1 february 1999|{_GNU} 2 1)",
    "LGPL-3.0-only": f"gnu lesser general public license (?:version 3 29 june 2007|{_GNU} 3)",
    "AGPL-3.0-only": f"gnu affero general public license (?:version 3 19 november 2007|v3 0|{_GNU} 3)",
    "MPL-2.0": "mozilla public license (?:version|v) 2 0",
    "EPL-2.0": "eclipse public license v 2 0",
    "BSL-1.0": "boost software license version 1 0",
    "Unlicense": "free and unencumbered software released into the public domain",
    "WTFPL": "do what the fuck you want to public license",
    "CC0-1.0": "cc0 1 0 universal",
    "CC-BY-4.0": "attribution 4 0 international",
    "CC-BY-SA-4.0": "attribution sharealike 4 0 international",
    "CC-BY-NC-4.0": "attribution noncommercial 4 0 international",
    "CC-BY-NC-SA-4.0": "attribution noncommercial sharealike 4 0 international",
    "CC-BY-NC-ND-4.0": "attribution noncommercial noderivatives 4 0 international",
}
_NONCOMMERCIAL = "non ?commercial (?!distribution)"  # GPL-2.0 has a term on "noncommercial distribution"
_RESTRICTION = re.compile(
    rf"commons clause|{_NONCOMMERCIAL}(?:\w+ ){{0,4}}only|only for {_NONCOMMERCIAL}|not be used for commercial"
)
_COPYRIGHT = re.compile(r"(?:copyright\b.{0,80}?(?:\(c\)|©|\b(?:19|20)\d\d\b)|©|\(c\) *(?:19|20)\d\d\b)", re.IGNORECASE)
_WITHIN = re.compile(r"\bCopyright (?:\([cC]\)|©) .*")
_UNDATED = re.compile(r"Copyright:? (?!Notice|License|Holder|Owner|FAQ)[A-Z][a-z]")
_NOT_A_HOLDER = re.compile(
    r"[\[<{](?:yyyy|year|name of|fullname)|name of author|Free Software Foundation|Sam Hocevar|WIPO", re.IGNORECASE
)


def license_files(paths: Iterable[str]) -> dict[PurePosixPath, list[str]]:
    """Group the licence files among `paths` by the folder that they apply to, the shortest name first.

    The files in a `LICENSES/` folder apply to its parent.
    """
    found: dict[PurePosixPath, list[str]] = {}
    for path in sorted(filter(_IN_EVERY_PATH.search, paths), key=lambda path: (len(path), path)):
        file = PurePosixPath(path)
        if _FOLDER.fullmatch(file.parent.name) and (file.suffix == ".txt" or _FILE.fullmatch(file.name)):
            found.setdefault(file.parent.parent, []).append(path)
        elif _FILE.fullmatch(file.name):
            found.setdefault(file.parent, []).append(path)
    return found


def nearest(files: dict[PurePosixPath, list[str]], path: str) -> list[str]:
    """Return the licence files of the closest folder above `path` that has any. `files` comes from `license_files`."""
    return next((files[folder] for folder in PurePosixPath(path).parents if folder in files), [])


def recognise(text: str) -> list[str]:
    """Return the sorted SPDX ids of the licences in `text`.

    The text of a GNU licence does not say whether later versions apply, so it is reported as `-only`.
    """
    words = " ".join(re.findall(r"[a-z0-9]+", text.lower()))
    found = {spdx for spdx, title in _TITLES.items() if re.search(title, words)} | set(_TAG.findall(text))
    for opening, members in _FAMILIES.items():
        for rest in words.split(opening)[1:]:
            found.update([spdx for spdx, clause in members.items() if clause in rest[:1500]][:1])
    if _RESTRICTION.search(words) and not any("-NC" in spdx for spdx in found):
        found.add(RESTRICTED)
    return sorted(found)


def copyright_lines(text: str) -> list[str]:
    """Return the copyright notices in `text`, except the licence's own notice and unfilled templates."""
    lines = (" ".join(line.split()).strip("#*/>\"'\ufeff ") for line in text.splitlines())
    notices = filter(None, map(_notice, lines))
    return list(dict.fromkeys(notice[:300] for notice in notices if not _NOT_A_HOLDER.search(notice)))


def _notice(line: str) -> str | None:
    if _COPYRIGHT.match(line) or _UNDATED.match(line):
        return line
    return within[0] if (within := _WITHIN.search(line)) else None
