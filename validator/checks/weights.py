"""The solution holds the reference's weights, so that the two sides can be given the same new ones in each trial."""

import torch

from ..checking.eager import Eager
from ..records import StopJudging
from ..solution.records import listed
from .case import PASSED, SolutionCase
from .pairing import Pairing, initial_sample, pairings

_ADVICE = "Create the reference's parameters and buffers under the same names, and use them."


def check(case: SolutionCase) -> tuple[str, str] | None:
    """Choose the pairing. Where several are plausible, the first under which the solution is right wins."""
    eager = case.reference.eager
    wanted = {name: tensor for name, tensor in eager.initial.items() if name in eager.learned or _hides(eager, name)}
    if not wanted:
        return None
    needed = [name for name in wanted if name in eager.watch.touched and name not in eager.side.constants]
    options = pairings(wanted, needed, case.runner.places())
    first = options[0]
    missing = [name for name in needed if name not in first.names]
    unsure = [match.name for match in first.matches if match.by in ("size", "fused")]
    if not (missing or unsure or options[1:]):
        _choose(case, first, [])
        return PASSED
    if any(_is_right(case, option, []) for option in options):
        return PASSED
    if (fixed := missing + unsure) and _is_right(case, _without(first, unsure), fixed):
        return _with_initial_values(case, _without(first, unsure), fixed)
    unknown = [name for name in missing if first.spare and len(set(initial_sample(wanted[name]))) > 1]
    unknown += [m.name for m in first.matches if m.by == "size" and m.places[0].shape != wanted[m.name].shape]
    unknown += [match.name for match in first.matches if match.by == "fused"]
    if unknown:
        others = _without(first, unknown).spare
        offered = f": it has {listed(list(dict.fromkeys(place.name for place in others)))}" if others else ""
        detail = f"no tensor of the solution is known to be the reference's {listed(unknown)}{offered}"
        raise StopJudging("unsupported", "different_weights", detail, f"Not judged, because {detail}. {_ADVICE}")
    _choose(case, first, [])
    return ("partial", f"it has no {listed(missing)}") if missing else PASSED


def _with_initial_values(case: SolutionCase, pairing: Pairing, fixed: list[str]) -> tuple[str, str]:
    """The solution is right while the weights in `fixed` keep their initial values. It must hold them in some form."""
    if not pairing.spare or _is_right(case, pairing._replace(scrambled=True), fixed):
        detail = f"it has no {listed(fixed)}, so it is right only while those keep their initial values"
        raise StopJudging("mismatch", "missing_weights", detail, f"Wrong: {detail}. {_ADVICE}")
    _choose(case, pairing, fixed)
    return "partial", f"{listed(fixed)} kept the initial values, as no tensor of the solution is known to be them"


def _hides(eager: Eager, name: str) -> bool:
    """Whether a buffer that `forward` uses is all zeros or all ones, so that ignoring it would not show.

    Any other buffer keeps its values, which may have a structure that a solution relies on, such as a causal mask's.
    """
    tensor = eager.initial[name]
    if name not in eager.watch.touched or not tensor.is_floating_point() or not tensor.numel():
        return False
    return any(torch.equal(tensor, torch.full_like(tensor, value)) for value in (0, 1))


def _without(pairing: Pairing, names: list[str]) -> Pairing:
    freed = [place for match in pairing.matches if match.name in names for place in match.places]
    return Pairing(tuple(match for match in pairing.matches if match.name not in names), (*pairing.spare, *freed))


def _choose(case: SolutionCase, pairing: Pairing, fixed: list[str]) -> None:
    """Use `pairing` from now on, with the reference's tensors in `fixed` at their initial values.

    Weights that `forward` does not use keep theirs too, as the reference may derive other tensors from them.
    """
    eager = case.reference.eager
    buffers = eager.initial.keys() - eager.learned - (eager.side.constants - pairing.names)
    used = eager.learned.intersection(eager.watch.read).union(name for name in buffers if _hides(eager, name))
    case.pairing, case.redrawn = pairing, used - set(fixed)


def _is_right(case: SolutionCase, pairing: Pairing, fixed: list[str]) -> bool:
    _choose(case, pairing, fixed)
    trial = case.reference.trial(1, case.first_seed + 1, "signed", case.redrawn)
    right = case.compare(trial, call := case.run(trial)) is None
    if right and not pairing.scrambled:
        case.made_ahead = {(pairing, trial.key, 0): call}  # `values` has the same trial
    case.results.clear()
    return right
