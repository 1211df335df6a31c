"""`Judge`, and the rewards that are built on it."""

import importlib.util
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from judge_tools import BROKEN_REFERENCE, REFERENCE, RIGHT, WRONG

from kernelindex.api import SCALE, Judge, KernelIndexError, Reward, UnscoredWarning, Verdict, score, verl_reward
from kernelindex.api.reward import shared_judge
from kernelindex.validator.records import Status

OPTIONS = {"backend": os.environ.get("KERNELINDEX_TEST_BACKEND", "interpreter"), "workers": 2}


@pytest.fixture(scope="module")
def judge():
    with shared_judge(OPTIONS) as judge:
        yield judge


def statuses(verdicts):
    return [verdict.status for verdict in verdicts]


def test_a_batch_keeps_its_order(judge):
    pairs = [(REFERENCE, WRONG), (BROKEN_REFERENCE, RIGHT), (REFERENCE, ""), (REFERENCE, RIGHT), (REFERENCE, WRONG)]
    verdicts = judge.judge_batch(iter(pairs))
    assert statuses(verdicts) == ["mismatch", "reference_error", "compile_error", "pass", "mismatch"]
    assert verdicts[0].feedback and verdicts[3].torch_ops == ()
    assert judge.judge_batch([]) == []


def test_more_threads_than_workers(judge):
    with ThreadPoolExecutor(4) as threads:
        verdicts = threads.map(judge.judge, [REFERENCE] * 4, [RIGHT, WRONG] * 2)
    assert statuses(verdicts) == ["pass", "mismatch"] * 2


@pytest.mark.parametrize("answer", [None, " \n", "I cannot do that.", "Sorry", "```python\n```", "\0\ud800"])
def test_an_answer_without_code_is_a_wrong_answer(judge, answer):
    verdict = judge.judge(REFERENCE, answer)
    assert score(verdict) == 0 and verdict.feedback


def test_an_answer_that_repeats_the_reference_is_a_wrong_answer(judge):
    assert score(judge.judge(REFERENCE, REFERENCE)) == 0


@pytest.mark.parametrize("reference", [None, "No code here.", "x = 1", REFERENCE.partition("def get_inputs")[0]])
def test_a_reference_without_a_problem_gives_no_score(judge, reference):
    with pytest.warns(UnscoredWarning):
        assert score(judge.judge(reference, RIGHT)) is None


def test_the_entry_point_and_fences(judge):
    two = REFERENCE.replace("Model", "First") + "class Last(First):\n    def forward(self, x):\n        return -x\n"
    fenced = [f"Here it is:\n```python\n{code}```\nDone." for code in (REFERENCE, RIGHT)]
    assert statuses(judge.judge_batch([(two, RIGHT), (two, RIGHT, "First"), fenced])) == ["mismatch", "pass", "pass"]


@pytest.mark.parametrize("pairs", [(REFERENCE, RIGHT), [(REFERENCE,)], [(REFERENCE, b"code")], [{"a": 1, "b": 2}]])
def test_a_mistaken_call_is_a_type_error(judge, pairs):
    with pytest.raises(TypeError, match="answer_text"):
        judge.judge_batch(pairs)


@pytest.mark.parametrize("name", ["backend", "workers", "mode", "preset"])
def test_a_mistaken_setting_is_named(name):
    with pytest.raises(KernelIndexError, match="nonsense"):
        Judge(**{name: "nonsense"})


@pytest.mark.parametrize(
    "setting",
    [
        *({"trials": 2.5}, {"seed": "a"}, {"timeout": "60"}, {"timeout": None}, {"memory_limit": "4GB"}),
        *({"function": 3}, {"other_shapes": "no"}, {"timout": 3}),
    ],
)
def test_a_setting_of_the_wrong_type_is_named(setting):
    with pytest.raises(TypeError, match=f"^{next(iter(setting))} must be|no setting 'timout'"):
        Judge(**setting)


@pytest.mark.parametrize("setting", [{"trials": 0}, {"timeout": 0}, {"seed": 2**70}, {"memory_limit": 0.001}])
def test_a_setting_out_of_range_is_named_as_a_keyword(setting):
    with pytest.raises(KernelIndexError, match=f"^{next(iter(setting))} "):
        Judge(**OPTIONS, **setting)


def test_the_network_is_among_the_protections_if_answers_have_none(judge):
    has_none = "import socket\nassert [name for _, name in socket.if_nameindex()] == ['lo']\n"
    assert ("network" in judge.protections) == (judge.judge(REFERENCE, has_none + RIGHT).status == "pass")


def test_a_dropped_import_shows_in_the_verdict(judge):
    verdict = judge.judge(REFERENCE, f"import not_installed\n{RIGHT}")
    assert (verdict.status, verdict.rewrites) == ("pass", ("unused_import",))


def test_a_mistaken_reward_is_named():
    with pytest.raises(TypeError, match="judge must be"):
        Reward("gpu")
    with pytest.raises(ValueError, match="2 completions, but python_code has 1"):
        Reward(OPTIONS)(completions=[RIGHT, WRONG], python_code=[REFERENCE])


@pytest.mark.parametrize("ending", ["close", "collect", "exit"])
def test_the_life_of_a_judge(ending, tmp_path):
    script = Path(__file__).with_name("judge_program.py")
    paths = os.pathsep.join([str(script.parents[1]), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"TMPDIR": str(tmp_path), "PYTHONPATH": paths}
    done = subprocess.run(
        [sys.executable, script, ending], env=environment, capture_output=True, text=True, timeout=300
    )
    assert (done.returncode, done.stderr, list(tmp_path.iterdir())) == (0, "", [])
    started = done.stdout.split()
    assert started and [pid for pid in started if Path("/proc", str(int(pid)), "cwd").exists()] == []


def test_the_scale_covers_every_status_and_can_be_changed():
    assert {key for key in SCALE if ":" not in key} == set(get_args(Status))
    changes = {"mismatch": 0.25, "mismatch:shape": 0, "unsupported": 0}
    verdicts = [Verdict("pass"), Verdict("mismatch", "values"), Verdict("mismatch", "shape"), Verdict("unsupported")]
    assert [score(verdict, changes) for verdict in verdicts] == [1, 0.25, 0, 0]
    assert score(Verdict("pass", torch_ops=("mm", "relu")), lambda verdict: 1 / len(verdict.torch_ops)) == 0.5
    with pytest.raises(KernelIndexError, match="'passed', which is no status"):
        Reward(scale={"passed": 2})


def test_the_call_of_trl(judge):
    reward = pickle.loads(pickle.dumps(Reward(OPTIONS, reference_column="code")))
    chat = [{"role": "assistant", "content": WRONG}, {"role": "assistant", "content": [{"text": RIGHT}]}]
    completions = [WRONG, [*chat, {"role": "tool", "content": WRONG}], [{"role": "assistant", "content": None}], RIGHT]
    columns = {"code": [REFERENCE] * 3 + [BROKEN_REFERENCE], "completion_ids": [[1]] * 4, "trainer_state": object()}
    with pytest.warns(UnscoredWarning, match="reference_error"):
        assert reward(prompts=[""] * 4, completions=completions, **columns) == [0, 1, 0, None]
    assert reward.__name__ == "kernel_reward"
    with pytest.raises(KernelIndexError, match="no column 'python_code'"):
        Reward(judge)(prompts=[""] * 4, completions=completions, **columns)


def test_the_calls_of_verl(judge):
    spec = importlib.util.spec_from_file_location("custom_module", verl_reward.__file__)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    one = module.compute_score(
        data_source="kernels", solution_str=RIGHT, ground_truth=REFERENCE, extra_info=None, judge=OPTIONS, other=1
    )
    assert one == {"score": 1, "scored": 1, "status": "pass", "cause": ""}
    with pytest.warns(UnscoredWarning):
        batch = module.compute_score_batch(
            data_sources=np.array(["kernels"] * 2, dtype=object),
            solution_strs=[WRONG, RIGHT],
            ground_truths=[REFERENCE, BROKEN_REFERENCE],
            extra_infos=np.array([{"entry_point": "Model"}, None], dtype=object),
            judge=OPTIONS,
            scale={"mismatch": 0.1},
        )
    assert [(each["score"], each["scored"]) for each in batch] == [(0.1, 1), (0, 0)]
