"""A job's finished work, saved beside the index module by module, so that a kill or a locked index loses none."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...runtime.files import claim, clear, replacing
from ...store import work_folder
from .records import Outcome, Recipe

_RECIPE = "recipe.json"  # `clear` deletes it before the outcomes, which do not count without it


class SavedWork:
    """The files in `folder`, which the caller has locked: a recipe, and the outcome of each module under it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def recipe(self) -> Recipe | None:
        """Return how the saved outcomes were made, or None if there are none."""
        fields = self._read(_RECIPE)
        return fields and Recipe(*fields)

    def begin(self, recipe: Recipe) -> None:
        """Say how the outcomes are made. Call this before `add`."""
        self._write(_RECIPE, recipe)

    def add(self, module_hash: str, outcome: Outcome) -> None:
        """Save what became of a module."""
        self._write(module_hash, outcome)

    def outcome(self, module_hash: str) -> Outcome | None:
        """Return what became of a module, or None if that is not saved."""
        fields = self._read(module_hash)
        return fields and Outcome(*fields)

    def clear(self) -> None:
        """Delete everything."""
        clear(self._folder)

    def _read(self, name: str) -> Any:
        try:
            return json.loads((self._folder / name).read_bytes())
        except (FileNotFoundError, ValueError):  # a power cut may leave an empty file
            return None

    def _write(self, name: str, record: object) -> None:
        with replacing(self._folder / name) as partial:
            partial.write_text(json.dumps(record))


@contextmanager
def saved_work(db: Path, name: str) -> Iterator[SavedWork]:
    """Lock and yield the saved work on the source `name` of `db`. Another job on it waits until the block ends."""
    folder = work_folder(db) / f"derive-{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    with claim(folder):
        yield SavedWork(folder)
