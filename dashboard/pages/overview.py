"""The Overview page: what the dashboard is for, what stands out in the corpus, and how much of it can be used."""

from .. import highlights, kit, verdict_bars
from ..kit import Figure, Mark, colors
from ..view import View

_LEAD = (
    "kernelindex reads PyTorch modules and Triton kernels, and records what they do, where they came from and whether "
    "they are right. An entry is one row or file of your corpus. Click a number or a bar for the entries behind it."
)
_MODULES = "entries with PyTorch code, verified or not; near copies count once"
_STEPS = {
    "indexed": ("Indexed", "every entry"),
    "readable": ("Readable", "its code was read in full"),
    "validated": ("Validated", "it also has a verdict"),
    "verified": ("Verified", "it also passed, or was repaired"),
    "distinct": ("Verified, without copies", "one for each distinct module among those"),
}
_LEVELS = {
    "exact": "exact copies",
    "renamed": "renamed copies",
    "near": "near copies",
    "body": "equal bodies",
    "sizeless": "equal but for sizes",
}
_CATEGORIES = {"permissive": "such as MIT", "copyleft": "such as the GPL", "unknown": "none given, or not recognised"}


def render(view: View) -> None:
    """Draw the corpus's size and highlights, its funnel, verdicts, duplicates, licences, sources and problems."""
    kit.title("Overview", _LEAD)
    if not kit.needs(view, "entries"):
        _problems(view)
    elif len(view.kept()):
        _size(view)
        highlights.draw(view)
        for pair in ((_funnel, _verdicts), (_distinct, _licenses)):
            for column, draw in zip(kit.columns(), pair, strict=True):
                with column:
                    draw(view)
        _sources(view)
        _problems(view)
    else:
        kit.nothing_kept(view)


def _size(view: View) -> None:
    [size], url = view.rows("corpus_size").dicts(), view.url
    distinct = url.listing("distinct_rows", level="near") if size["distinct_modules"] else None
    repositories = kit.counted(size["repositories"], "repository", "repositories")
    kit.figures(
        [
            Figure("Entries", size["entries"], f"from {repositories}" * bool(size["repositories"]), url.to("browse")),
            Figure("Distinct modules", size["distinct_modules"], _MODULES, distinct),
            Figure("Triton kernels", size["kernels"], "with all their copies", url.to("fusion", tab="kernels")),
            _pure(view, size["pure_triton"], size["entries"]),
        ]
    )


def _pure(view: View, count: int, total: int) -> Figure:
    """Return the tile of pure Triton entries. That is known of Inductor's code, and of solutions that were traced."""
    [counts] = view.rows("rows_by_trait").dicts()
    if not (known := counts["compiled"] + counts["traced"]):
        return Figure("Pure Triton", None, "not known: it takes Inductor's code, or a validated solution")
    note = "the kernels do all the work" + f"; known for {known:,} entries" * (known < total)
    return Figure("Pure Triton", count, note, view.url.listing("trait_rows", trait="pure_triton"))


def _funnel(view: View) -> None:
    steps = 2 if not view.has("verdicts") else 4 if not view.has("analysis") else 5
    with kit.section(view, "From all entries to usable ones", "Each step keeps a part of the last.", "verified_funnel"):
        marks = [
            Mark(_STEPS[step][0], count, view.url.listing("funnel_rows", step=step), note=_STEPS[step][1])
            for step, count in view.rows("verified_funnel").rows[:steps]
        ]
        kit.bars(view, marks)


def _verdicts(view: View) -> None:
    with kit.section(view, "Verdicts", "What running the Triton code beside PyTorch showed.", "verdict_counts"):
        if kit.needs(view, "verdicts"):
            verdict_bars.draw(view)


def _distinct(view: View) -> None:
    about = "How many are left when each group of copies counts once. A later level includes the earlier ones."
    with kit.section(view, "Distinct modules and kernels", about, "distinct_modules"):
        if kit.needs(view, "analysis"):
            rows = sorted(view.rows("distinct_modules").dicts(), key=lambda row: row["what"], reverse=True)
            named = kit.rows_of([row | {"copies": _LEVELS[row["level"]]} for row in rows])
            titles = {"what": "What", "copies": "Counted once", "total": "All", "n_distinct": "Distinct"}

            def modules(row: kit.Row) -> str | None:
                return view.url.listing("distinct_rows", level=row["level"]) if row["what"] == "modules" else None

            kit.table(view, named, "distinct", titles=titles, links={"n_distinct": modules})


def _licenses(view: View) -> None:
    if not view.has("analysis"):
        with kit.section(view, "Licences", "As the entries give them. One with several counts under each.", "licenses"):
            rows = view.rows("licenses").rows
            marks = [Mark(name, n, view.url.to("browse", licence_id=name)) for name, n, _ in rows]
            kit.bars(view, marks, key="licenses", limit=6)
        return
    with kit.section(view, "Licences", "Each entry counts under its strictest licence.", "rows_by_license_category"):
        marks = [
            Mark(name, n, view.url.listing("license_category_rows", category=name), colors.of(name), _CATEGORIES[name])
            for name, n in view.rows("rows_by_license_category").rows
        ]
        kit.bars(view, marks)


def _sources(view: View) -> None:
    with kit.section(view, "Sources", "The files, datasets and repositories that were indexed.", "rows_by_source"):
        links = {"n_rows": lambda row: view.url.to("browse", in_source=row["source"])}
        kit.table(view, view.rows("rows_by_source"), "sources", links=links)


def _problems(view: View) -> None:
    if not len(problems := view.rows("rows_by_problem")):
        return

    def entries(row: kit.Row) -> str:
        return view.url.listing("problem_rows", field=row["field"] or "", kind=row["kind"], problem=row["cause"])

    about = "A rejected row did not become an entry. `kernelindex query problems` lists every problem."
    with kit.section(view, "What could not be read", about, "rows_by_problem"):
        titles = {"cause": "Cause", "field": "In", "kind": "Kind", "n_rows": "Entries", "rejected": "Rejected rows"}
        kit.table(view, problems, "problems", titles=titles, links={"n_rows": entries})
