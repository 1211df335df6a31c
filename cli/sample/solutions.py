"""Reads the sample's hand-written solutions. They are kept in TOML, where no linter takes their faults for ours."""

import hashlib
import json
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...indexer.readers import Source
from ...indexer.records import Entry


class Version(NamedTuple):
    """What one of the sample's repositories holds at one time."""

    repository: str
    licenses: list[str]
    rows: dict[str, dict[str, str]]  # by key: `about`, `python_code` and `triton_code`

    @classmethod
    def read(cls, path: Path) -> "Version":
        """Read a TOML file with a table `rows.KEY` for each entry. It may extend another file, and remove its rows."""
        file = tomllib.loads(path.read_text(encoding="utf-8"))
        base = cls.read(path.with_name(file["extends"])) if "extends" in file else cls("", [], {})
        rows = {key: row for key, row in base.rows.items() if key not in file.get("removes", ())}
        rows |= {key: rows.get(key, {}) | row for key, row in file.get("rows", {}).items()}
        return cls(file.get("repository", base.repository), file.get("licenses", base.licenses), rows)


@dataclass(frozen=True, kw_only=True)
class Solutions(Source):
    """The rows of a `Version`. They name its repository but no commit, so their origins are inferred."""

    def sha256(self) -> str:
        return hashlib.sha256(json.dumps(Version.read(Path(self.location))).encode()).hexdigest()

    def read(self) -> Iterator[Entry]:
        version = Version.read(Path(self.location))
        for position, (key, row) in enumerate(version.rows.items()):
            yield Entry(
                position,
                row_key=key,
                python_code=row["python_code"],
                triton_code=row["triton_code"],
                entry_point="Model",
                repo_name=version.repository,
                repo_link=f"kernelindex://local/{version.repository}",  # it is on no server
                licenses=tuple(version.licenses),
                synthetic=True,
                extra=json.dumps({"about": row["about"]}),
            )
