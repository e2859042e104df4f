"""Runs the arithmetic programs of tests/cuda/arithmetic. tests/unit holds each form to a reference."""

import functools
from pathlib import Path

import harness
import pytest

ARITHMETIC = harness.ROOT / "tests" / "cuda" / "arithmetic"


def build(name: str, architecture: int) -> Path:
    # Naming the header makes the cache notice when it changes.
    header = ARITHMETIC.parent / "check.h"
    return harness.compile_cuda(
        ARITHMETIC / f"{name}.cu", "-include", header, f"-arch=compute_{architecture}"
    )


def hashes(result: harness.Result) -> list[str]:
    assert result.status == 0, result
    return result.stdout.splitlines()


@functools.cache
def functional_hashes() -> list[str]:
    lines = hashes(harness.run(build("forms", 90), gpu="h100", functional=True))
    assert len(lines) > 1000
    return lines


def test_timing_changes_no_result():
    assert hashes(harness.run(build("forms", 90), gpu="h100")) == functional_hashes()


@pytest.mark.parametrize("width", ["baseline", "avx2", "avx512"])
def test_vector_width_changes_no_result(width):
    result = harness.run(build("forms", 90), gpu="h100", functional=True, env={"HEDDLE_VECTOR": width})
    if "this host has only" in result.stderr:
        pytest.skip(f"this host lacks {width}")
    assert hashes(result) == functional_hashes()


# The headers choose other instructions for each architecture.
@pytest.mark.parametrize("functional", [True, False], ids=["functional", "timed"])
@pytest.mark.parametrize(
    "architecture", [pytest.param(80, marks=pytest.mark.long), 89, pytest.param(90, marks=pytest.mark.long)]
)
def test_intrinsics_match_the_host(architecture, functional):
    result = harness.run(build("intrinsics", architecture), gpu="h100", functional=functional)
    assert (result.status, result.stdout) == (0, "PASS\n"), result
