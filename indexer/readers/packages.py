"""Reads a Python package's name, version and licence from its metadata, and finds the files that it covers."""

import re
import tomllib
from collections.abc import Mapping
from email.parser import HeaderParser
from pathlib import PurePosixPath
from typing import NamedTuple

from ..license_text import recognise
from ..storable import storable

METADATA = re.compile(r"(?:^|/)(?:[^/]+\.dist-info/(?:METADATA|RECORD)|PKG-INFO|pyproject\.toml)$")
_CLASSIFIERS = {"MIT License": "MIT", "Apache Software License": "Apache-2.0", "ISC License (ISCL)": "ISC"}
_LONGEST_NAME = 60  # a longer `License` field is the licence's text


class Package(NamedTuple):
    """A package's metadata. `Package()` stands for no package."""

    name: str | None = None
    version: str | None = None
    license: str | None = None  # as declared, perhaps an SPDX expression
    metadata: str = ""  # the path of the metadata file

    @property
    def licenses(self) -> tuple[str, ...]:
        """The distinct licence names in `license`."""
        names = re.split(r" (?:AND|OR) ", self.license or "")
        if len(names) > 1:
            names = [name.strip("() ") for name in names]
        return tuple(dict.fromkeys(filter(None, names)))


def packages(texts: Mapping[str, str]) -> dict[PurePosixPath, Package]:
    """Parse the metadata files of a tree. Metadata that a build wrote takes precedence over `pyproject.toml`.

    Args:
        texts: The content of each metadata file, by path.

    Returns:
        The packages, keyed by each folder or file that they cover.
    """
    found: dict[PurePosixPath, Package] = {}
    for path in sorted(texts, key=lambda path: (not path.endswith(".toml"), path)):
        file, text = PurePosixPath(path), texts[path]
        if file.name == "METADATA":
            record = texts.get(str(file.with_name("RECORD")), "")
            listed = re.findall(r'^"?([^,"\n]+\.py)"?,', record, re.MULTILINE) or ["."]
            found |= dict.fromkeys((file.parent.parent / name for name in listed), _from_core_metadata(path, text))
        elif file.name == "PKG-INFO":
            folder = file.parent.parent if file.parent.suffix == ".egg-info" else file.parent
            found[folder] = _from_core_metadata(path, text)
        elif file.suffix == ".toml" and (package := _from_pyproject(path, text)).name:
            found[file.parent] = package
    return found


def _from_core_metadata(path: str, text: str) -> Package:
    fields = HeaderParser().parsestr(text)
    license = fields["License-Expression"] or _license(fields["License"], fields.get_all("Classifier", []))
    return Package(_text(fields["Name"]), _text(fields["Version"]), _text(license), path)


def _from_pyproject(path: str, text: str) -> Package:
    try:
        project = tomllib.loads(text)["project"]
        given = project.get("license")
        given = given.get("text") if isinstance(given, dict) else given
        license = _license(_text(given), project.get("classifiers", []))
        return Package(_text(project.get("name")), _text(project.get("version")), license, path)
    except (ValueError, KeyError, AttributeError, TypeError, RecursionError):  # no [project] table, or a template
        return Package()


def _license(field: str | None, classifiers: list[str]) -> str | None:
    if field and len(field) <= _LONGEST_NAME and field != "UNKNOWN":
        return field
    named = [line.rpartition(" :: ")[2] for line in classifiers if line.startswith("License :: ")]
    return " AND ".join(recognise(field or "") or [_CLASSIFIERS.get(name, name) for name in named]) or None


def _text(value: object) -> str | None:
    return storable(value).strip() or None if isinstance(value, str) else None
