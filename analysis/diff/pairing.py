"""Decides which item of one source has become which item of another."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from .items import Item

_MOST_PAIRS = 250_000  # that are scored in one group


class _Step(NamedTuple):
    """Groups the items that are still unpaired, and pairs those of a group that reach a likeness."""

    key: Callable[[Item], Hashable]
    least: float = 0
    by_code_alone: bool = False  # kernels must then be near copies, since unrelated ones often share their addressing


_STEPS = (
    _Step(lambda item: (item.key, item.family, item.name)),
    _Step(lambda item: (item.family, item.code.text if item.code else item)),
    _Step(lambda item: (item.family, item.name, item.code.body if item.code else item)),
    _Step(lambda item: item.key, 0.5),
    _Step(lambda item: (item.family, item.name), 0.5),
    _Step(lambda item: item.family, 0.7, by_code_alone=True),
)


def likeness(old: Item, new: Item) -> float | None:
    """Return how alike the code of two items is, or None if one has no code."""
    if not (old.code and new.code):
        return None
    return 1.0 if old.code.text == new.code.text else old.code.likeness(new.code)


def pair(old: list[Item], new: list[Item], notice: Callable[[str], None]) -> dict[Item, Item]:
    """Return the item of `old` for each item of `new` that has one. `notice` is told of a group that is too large."""
    pairs: dict[Item, Item] = {}
    for step in _STEPS:
        groups: dict[Hashable, tuple[list[Item], list[Item]]] = defaultdict(lambda: ([], []))
        taken = {*pairs, *pairs.values()}
        for side, items in enumerate((old, new)):
            for item in (item for item in items if item not in taken):
                groups[item.kind in ("kernel", "device_function") or item.kind, step.key(item)][side].append(item)
        for before, after in groups.values():
            if not step.least:
                pairs.update(zip(after, before, strict=False))
            elif len(before) * len(after) <= _MOST_PAIRS:
                pairs.update(_likest_first(before, after, step))
            elif before[0].code:
                notice(
                    f"{len(before):,} removed and {len(after):,} added definitions are too many to check for renames."
                )
    return pairs


def _likest_first(old: list[Item], new: list[Item], step: _Step) -> Iterator[tuple[Item, Item]]:
    scored = [(score, one, other) for one in old for other in new if (score := _score(one, other, step))]
    taken: set[Item] = set()
    for _, one, other in sorted(scored, key=lambda found: -found[0]):
        if taken.isdisjoint((one, other)):
            taken |= {one, other}
            yield other, one


def _score(old: Item, new: Item, step: _Step) -> float:
    """Return the likeness of two items, or 0 if `step` may not pair them."""
    if not (old.code and new.code) or (score := likeness(old, new) or 0) < step.least:
        return 0
    return score if not step.by_code_alone or old.code.is_class or score == 1 or old.code.is_near(new.code) else 0
