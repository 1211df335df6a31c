"""A solution is built with the weights of the likeliest pairing, and its tensors are then compared with them."""

import random

import pytest
import torch
from torch import nn

from kernelindex.validator.checks.pairing import pairings
from kernelindex.validator.solution.construction import Injection, Recording


def module(**tensors):
    made = nn.Module()
    for name, tensor in tensors.items():
        made.register_parameter(name, nn.Parameter(tensor))
    return made


def built(make, mode):
    torch.manual_seed(0)
    with torch.no_grad(), mode:
        return make()


def paired(reference, solution):
    """The new values by the reference's names, and each pairing with the solution that is built under it."""
    wanted = {f"self.{name}": tensor.detach() for name, tensor in built(reference, Recording()).named_parameters()}
    recording = Recording()
    options = pairings(wanted, list(wanted), recording.places(built(solution, recording)))
    values = {name: torch.rand_like(tensor) for name, tensor in wanted.items()}
    return values, [
        (option, built(solution, Injection(option.assignments(values), recording.draws))) for option in options
    ]


@pytest.mark.parametrize("seed", range(10))
def test_names_decide_whatever_the_order_of_creation(seed):
    names = list("abcde")
    shuffled = random.Random(seed).sample(names, len(names))
    values, [(pairing, solution), *_] = paired(
        lambda: module(**{name: torch.randn(4) for name in names}),
        lambda: module(**{name: torch.randn(4) for name in shuffled}),
    )
    assert {match.by for match in pairing.matches} == {"name"}
    assert all(torch.equal(getattr(solution, name), values[f"self.{name}"]) for name in names)


@pytest.mark.parametrize("seed", range(10))
def test_renamed_weights_are_known_by_their_values_and_what_is_derived_follows(seed):
    changes = [lambda t: t, torch.flatten, lambda t: t.t().contiguous(), lambda t: 2 * t, torch.Tensor.half]
    chosen = list(enumerate(random.Random(seed).choices(changes, k=3)))
    values, [(pairing, solution), *_] = paired(
        lambda: module(**{f"w{n}": torch.randn(4, 4) for n, _ in chosen}),
        lambda: module(**{f"other{n}": change(torch.randn(4, 4)) for n, change in chosen}),
    )
    assert not any(match.by == "size" for match in pairing.matches)
    assert all(torch.equal(getattr(solution, f"other{n}"), change(values[f"self.w{n}"])) for n, change in chosen)


def test_equal_constants_are_offered_in_both_orders():
    values, options = paired(
        lambda: module(a=torch.zeros(4), b=torch.zeros(4)), lambda: module(x=torch.zeros(4), y=torch.zeros(4))
    )
    assert [torch.equal(solution.x, values["self.a"]) for _, solution in options] == [True, False]
    assert torch.equal(options[1][1].y, values["self.a"])


def test_a_weight_of_the_same_name_may_be_stored_transposed():
    values, [(_, solution), *_] = paired(lambda: module(w=torch.randn(2, 3)), lambda: module(w=torch.zeros(3, 2)))
    assert torch.equal(solution.w, values["self.w"].t())


def test_a_tensor_of_another_size_is_never_paired():
    _, [(pairing, _)] = paired(lambda: module(w=torch.ones(4)), lambda: module(w=torch.ones(5)))
    assert (pairing.matches, [place.name for place in pairing.spare]) == ((), ["self.w"])


@pytest.mark.parametrize("kept", [None, "0.weight", "1.bias", "2.weight"])
def test_draws_that_are_replaced_are_left_out_without_changing_one_that_stays(kept):
    def layers():
        return nn.Sequential(*(nn.Linear(4, 4) for _ in range(3)))

    own = built(layers, recording := Recording())
    wanted = {f"self[{name[0]}]{name[1:]}": tensor for name, tensor in own.state_dict().items() if name != kept}
    values = {name: tensor + 1 for name, tensor in wanted.items()}
    pairing = pairings(wanted, list(wanted), recording.places(own))[0]
    made = built(layers, Injection(pairing.assignments(values), recording.draws)).state_dict()
    assert torch.equal(torch.rand(4), torch.rand(4, generator=torch.Generator().manual_seed(0))) == (kept is None)
    assert all(torch.equal(made[name], tensor + (name != kept)) for name, tensor in own.state_dict().items())
