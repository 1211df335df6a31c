"""The filters as URL parameters, and back."""

from collections.abc import Callable, Mapping

from ..analysis.filters import Filters

Parameters = dict[str, list[str]]
LISTS = {"source": "sources", "license": "licenses", "verdict": "verdicts", "op": "ops", "pattern": "patterns"}


def read(values: Callable[[str], list[str]]) -> Filters:
    """Rows that were not read whole are kept, so that no filter means every row, unless only verified ones are."""

    def given(name: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, values(name))))

    return Filters(
        sources=given("source"),
        licenses=given("license"),
        verdicts=given("verdict"),
        ops=given("op"),
        patterns=given("pattern"),
        distinct=next(iter(given("distinct")), None),
        verified=given("verified") == ("1",),
        keep_broken=given("verified") != ("1",),
    )


def write(filters: Filters, also: Mapping[str, object] | None = None) -> Parameters:
    """A parameter in `also` replaces the filter of its name, and None removes it."""
    given = {name: getattr(filters, field) for name, field in LISTS.items()}
    given |= {"distinct": filters.distinct, "verified": 1 if filters.verified else None}
    lists = {name: _texts(value) for name, value in (given | dict(also or {})).items()}
    return {name: values for name, values in lists.items() if values}


def _texts(value: object) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list | tuple) else [value]) if item is not None]
