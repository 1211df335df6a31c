"""Calls the evaluators of KernelBench and KernelGYM for `peers.py`, whose fork server imports this module once.

The import path must hold the folder `src` of ScalingIntelligence/KernelBench, and hkust-nlp/KernelGYM.
"""

import os
import sys
from importlib import import_module
from unittest.mock import MagicMock

os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # a forked child cannot use CUDA once its parent has started it
for _unused in ("litellm", "openai", "redis", "redis.asyncio"):  # for calling models, and for KernelGYM's queue
    sys.modules[_unused] = MagicMock()

for _needed in ("torch", "triton", "pydantic.main", "pydantic_settings", "requests", "tqdm"):
    import_module(_needed)  # the peers themselves start CUDA when they are imported

_OPTIONS = {"backend": "triton", "num_correct_trials": 5, "measure_performance": False, "verbose": False}


def kernelbench(reference: str, answer: str) -> bool:
    """Whether KernelBench accepts `answer`, by its numbers and by its text."""
    device = import_module("torch").device("cuda", 0)
    result = import_module("kernelbench.eval").eval_kernel_against_ref(reference, answer, device=device, **_OPTIONS)
    valid, *_ = import_module("kernelbench.kernel_static_checker").validate_kernel_static(answer, "triton", "fp32")
    return bool(result.correctness and valid)


def kernelgym(reference: str, answer: str) -> bool:
    """Whether KernelGYM accepts `answer`, by its numbers and by its test for decoys."""
    pipeline = import_module("kernelgym.toolkit.kernelbench.pipeline")
    result = pipeline.eval_kernel_against_ref(reference, answer, device=0, **_OPTIONS)
    return bool(result.correctness and not result.decoy_kernel)
