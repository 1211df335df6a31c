"""Which sizes of a module `resize` changes, and to what."""

import ast
import random

import pytest

from kernelindex.validator.backends.base import forget_modules
from kernelindex.validator.records import StopJudging
from kernelindex.validator.resizing.names import role_of_name
from kernelindex.validator.resizing.records import ResizeOptions
from kernelindex.validator.resizing.resize import resize
from kernelindex.validator.resizing.template import Template


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    forget_modules()


def module(result, inputs, layer="None", constants="", **init):
    """A module in KernelBook's form. `inputs` are shapes, or the text of a list's items."""
    items = inputs if isinstance(inputs, str) else ", ".join(f"torch.rand({[4] * rank})" for rank in inputs)
    return f"""import torch
from torch import nn
{constants}
class Model(nn.Module):
    def __init__(self, {", ".join(init)}):
        super().__init__()
        self.f = {layer}
    def forward(self, x, y=None, z=None, mask=None):
        return {result}  # the result
def get_inputs():
    return [{items}]
def get_init_inputs():
    return [[], {{{", ".join(f"{name!r}: {value}" for name, value in init.items())}}}]
"""


def resized(code, profile="realistic", **options):
    return resize(code, "Model", ResizeOptions(profile, **options))


def built(code):
    """The module, its inputs and its init arguments."""
    exec(code, names := {})
    args, kwargs = names["get_init_inputs"]()
    return names["Model"](*args, **kwargs).eval(), names["get_inputs"](), kwargs


# Each module, with a letter for each of its sizes in order. Equal letters are equal sizes, and a dot stays as it is.
CASES = {
    "two inputs": (module("x * y", [3, 3]), "abc abc"),
    "convolution": (module("self.f(x)", [4], "nn.Conv2d(i, o, k, padding=p)", i=4, o=4, k=4, p=4), "abcd be.."),
    "weights as an input": (module("nn.functional.conv2d(x, y)", [4, 4]), "abcd eb.."),
    "transposed weights": (module("nn.functional.conv_transpose2d(x, y)", [4, 4]), "abcd be.."),
    "growth rate": (module("self.f(x)", [4], "nn.Conv2d(4, growthRate, 1)", growthRate=4), "a.bc d"),
    "batch of one": (module("x.relu()", "torch.rand(batch_size, 1, 4)", constants="batch_size = 1"), "ab"),
    "fixed channels": (module("self.f(x)", [4], "nn.Conv2d(4, 8, 1)"), "a.bc"),
    "axis": (module("x.softmax(self.f)", [4], "dim", dim=2), "abcd ."),
    "setting": (module("x * self.f", [2], "n", n=4), "ab ."),
    "layers": (module("self.f(x)", [2], "nn.Sequential(*(nn.Linear(d, d) for _ in range(n)))", d=4, n=4), "ab b."),
    "hidden by view": (module("self.f(x.view(-1, self.f.in_features))", [3], "nn.Linear(d, 1)", d=4), "abc c"),
    "fixed by view": (module("x.view(-1, 4).sum(1)", [3]), "ab."),
    "flattened losses": (module("x.view(-1) @ y.view(-1)", [3, 3]), "abc abc"),
    "boxes": (module("x[..., 2:].sum() - x[..., :2].sum()", [3]), "ab."),
    "listed positions": (module("x[:, list(range(self.f))]", [3], "n_dims", n_dims=4), "abc b"),
    "ranks differ": (module("torch.cat([x[:, None], y, z], 1)", [2, 3, 3]), "ab acb adb"),
    "first token": (module("x[:, 0]", [3]), "abc"),
    "concatenation": (module("self.f(torch.cat([x, y], 1))", [2, 2], "nn.Linear(s + a, 1)", s=4, a=4), "ab ac bc"),
    "equal parts": (module("self.f(torch.cat([x, y], 1))", [2, 2], "nn.Linear(2 * d, 1)", d=4), "ab ab b"),
    "diagonal": (module("x.diag()", [2]), "aa"),
    "gather": (module("x.gather(1, y.long())", [3, 3]), "abc adc"),
    "unused input": (module("x.relu()", [3, 3]), "abc abc"),
    "scale": (module("x @ y.mT / self.f", [3, 3], "d_k ** 0.5", d_k=4), "abc adc c"),
    "broadcast mask": (module("(x @ y.mT + mask) @ z", [3, 3, 3, 2]), "abc adc ade bd"),
    "mask of one rank": (module("(x @ y.mT + mask) @ y", [3, 3, 3, 3]), "abc adc abc abd"),
    "recurrent": (module("self.f(x)[0]", [3], "nn.GRU(i, hidden, batch_first=True)", i=4, hidden=4), "abc cd"),
    "item": (module("x / x.max().item()", [3]), "abc"),
    "numpy": (module("torch.from_numpy(x.numpy() * 2)", [3]), "abc"),
    "cuda": (module("x.cuda() + torch.ones(x.shape[1], device='cuda')", [2]), "ab"),
}


@pytest.mark.parametrize("profile", ["realistic", "odd"])
@pytest.mark.parametrize("name", CASES)
def test_sizes_move_together_or_stay(name, profile):
    code, expected = CASES[name]
    letters = {}
    sizes = resized(code, profile).sizes
    found = ["." if s.new == s.old else letters.setdefault(s.new, "abcdefgh"[len(letters)]) for s in sizes]
    assert "".join(found) == expected.replace(" ", "")
    assert profile == "realistic" or all(value % 2 and value < 50 for value in letters)


def test_sizes_fit_their_roles_and_the_budgets():
    result = resized(CASES["convolution"][0], max_bytes=1 << 27, max_flops=1e9)
    assert [size.role for size in result.sizes[:6]] == ["batch", "channels", "image", "image", "channels", "channels"]
    batch, channels, height, width, _, out = (size.new for size in result.sizes[:6])
    outputs, weights = batch * out * (height + 5) * (width + 5), out * channels * 16
    assert 5e8 < result.flops == 2 * outputs * channels * 16 <= 1e9
    assert result.n_bytes == 4 * (batch * channels * height * width + weights + out + outputs)


def test_sizes_that_were_large_and_equal_end_up_different():
    code = module("self.f(x)", "torch.rand(4, 64, 64, 64)", "nn.Conv2d(64, 256, 3)")
    _, channels, height, width = (size.new for size in resized(code).sizes)
    assert channels == 64 and height != width


def test_both_sides_of_an_image_grow_under_a_tight_budget():
    code = module("self.f(x)", "torch.rand(1, 64, 4, 4)", "nn.Conv2d(64, 64, 1)")
    _, height, width = (size.new for size in resized(code, max_flops=1e6).sizes)
    assert 8 <= height != width >= 8


def test_intermediates_count():
    result = resized(module("(x[:, None] - y).sum()", [2, 2]), max_bytes=1 << 24)
    rows, features = (size.new for size in result.sizes[:2])
    assert 1 << 22 < 4 * rows * rows * features <= result.n_bytes <= 1 << 24


@pytest.mark.parametrize("profile", ["realistic", "odd"])
def test_heads_divide_the_features(profile):
    code = module("self.f(x, x, x)[0]", [3], "nn.MultiheadAttention(d_model, n_head)", d_model=4, n_head=4)
    *_, features, width, heads = resized(code, profile).sizes
    assert (heads.role, width.role) == ("heads", "features") and heads.new != 4
    assert features.new == width.new > heads.new and width.new % heads.new == 0


def test_a_flattened_size_is_a_product():
    model, [x], init = built(resized(module("self.f(x.flatten(1))", [3], "nn.Linear(n, 1)", n=16), "odd").python_code)
    assert init["n"] == x.shape[1] * x.shape[2] and 4 not in x.shape and model(x).shape == (len(x), 1)


def test_a_size_that_must_be_even_stays_so():
    [_, (_, _, features, _)] = resized(module("nn.functional.glu(x)", [2]), "odd").sizes
    assert features % 4 == 2


def test_indices_stay_in_range():
    code = module("self.f(x)", "torch.randint(0, 1000, (4, 4))", "nn.Embedding(vocab, d)", vocab=1000, d=4)
    model, [x], init = built(resized(code, "odd").python_code)
    assert 0 < x.max() < init["vocab"] < 50 and model(x).shape == (*x.shape, init["d"])


def test_indices_cover_a_larger_vocabulary():
    code = module("self.f(x)", "torch.randint(0, 10, (4, 4))", "nn.Embedding(vocab, d)", vocab=10, d=4)
    sizes = {size.name: size.new for size in resized(code).sizes}
    assert sizes["randint"] == sizes["vocab"] >= 100


def test_classes_stay_within_a_large_vocabulary():
    code = module("self.f(x)", "torch.rand(1, 84)", "nn.Linear(84, num_classes)", num_classes=10)
    assert resized(code).sizes[-1] == ("num_classes", 10, 32_768, "classes")


def test_a_last_axis_with_weights_of_its_own_has_features():
    sizes = resized(module("x * self.f", [4], "nn.Parameter(torch.ones(n))", n=4)).sizes
    assert [size.role for size in sizes] == ["batch", "heads", "sequence", "features", "features"]


def test_what_a_linear_layer_takes_are_features():
    sizes = resized(module("self.f(x.transpose(1, 3))", [4], "nn.Linear(n, 8)", n=4)).sizes
    assert sizes[1].role == sizes[4].role == "features"


def test_constants_are_repeated_in_the_functions_and_nothing_else_changes():
    constants = "batch_size = 2 ** 4\nheight, width = 32, 32\nC = 6\nshape = (C, height, width)  # one image"
    code = module("x * torch.ones(width)", "torch.rand(batch_size, *shape)", constants=constants)
    new = resized(code, "odd").python_code
    assert new.startswith(code[: code.index("    return [torch")]) and new.endswith(
        code[code.index("    return [torch") :]
    )
    model, [x], _ = built(new)
    assert [size % 2 for size in model(x).shape] == [1, 1, 1, 0] and x.shape[3] == 32  # which the class reads


def test_a_seed_decides_the_sizes():
    code = CASES["two inputs"][0]
    assert resized(code, seed=1) == resized(code, seed=1) != resized(code, seed=2)


def test_a_module_that_needs_values_gets_a_smaller_budget():
    result = resized(module("x[x > 0.5]", [3]))
    assert result.checked_on == "cpu" and 1 << 22 < result.n_bytes <= 1 << 26


@pytest.mark.parametrize(
    ("code", "status", "cause"),
    [
        (module("x.view(3)", [2]), "reference_error", "RuntimeError"),
        (module("x.view(4, 4) + torch.ones(4, 4)", [2]), "unsupported", "fixed_sizes"),
        (module("x[:2, :2] + x[3, 3]", [2], constants="import absent\nabsent.use"), "unsupported", "missing_package"),
        (module("self.f(x)", [2], "nn.Linear(4, 1 << 28)"), "unsupported", "over_budget"),
    ],
    ids=["broken", "fixed", "package", "large"],
)
def test_a_module_that_is_left_out_has_a_reason(code, status, cause):
    with pytest.raises(StopJudging) as stop:
        resized(code)
    assert (stop.value.verdict.status, stop.value.verdict.cause) == (status, cause)


def test_a_template_keeps_the_text_and_writes_any_values(sample_rows):
    generator = random.Random(0)
    for row in list(sample_rows.values())[:8]:
        code = row["python_code"].replace("\n", generator.choice(["\n", "\r\n"]))
        template = Template(code)
        assert template.code([slot.value for slot in template.slots]) == code
        values = [generator.randrange(2, 999) for _ in template.slots]
        new = template.code(values)
        assert [slot.value for slot in Template(new).slots] == values
        assert list(map(ast.dump, ast.parse(new).body[:-2])) == list(map(ast.dump, ast.parse(code).body[:-2]))


@pytest.mark.parametrize(("name", "role"), [("vel_resize", "fixed"), ("hidden_size", "features"), ("n", None)])
def test_a_name_suggests_a_role(name, role):
    assert role_of_name(name) == role
