"""Runs the programs of tests/cuda/texture."""

from pathlib import Path

import harness
import pytest

PROGRAMS = harness.ROOT / "tests" / "cuda" / "texture"

in_both_modes = pytest.mark.parametrize("functional", [True, False], ids=["functional", "timed"])


def build(name: str, *flags: str, nvcc: str = harness.NVCC) -> Path:
    # Naming the header makes the cache notice when it changes.
    header = PROGRAMS.parent / "runtime" / "check.h"
    return harness.compile_cuda(
        PROGRAMS / f"{name}.cu", "-include", header, "-Wno-deprecated-declarations", *flags, nvcc=nvcc
    )


def assert_passes(result: harness.Result) -> None:
    assert (result.status, result.stdout) == (0, "PASS\n"), result


@in_both_modes
def test_every_mode_matches_the_host_reference(functional):
    assert_passes(harness.run(build("sampling"), "exact", functional=functional))


@in_both_modes
def test_arrays_surfaces_and_queries(functional):
    assert_passes(harness.run(build("objects"), functional=functional))


@pytest.mark.long
@pytest.mark.skipif(not harness.NVCC12, reason="needs CUDA 12")
@pytest.mark.parametrize("name", ["sampling", "objects"])
def test_cuda_12_structures(name):
    assert harness.NVCC12
    assert_passes(harness.run(build(name, "-arch=sm_70", nvcc=harness.NVCC12), functional=True))


@in_both_modes
@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        ("null", "IllegalAddress", "the texture 0x0 does not exist"),
        ("surface", "IllegalAddress", "does not exist"),
        ("destroyed", "IllegalAddress", "does not exist"),
        ("overwritten", "IllegalAddress", "does not exist"),
        ("freed", "IllegalAddress", "has been freed"),
        ("freed_surface", "IllegalAddress", "has been freed"),
        ("outside", "IllegalAddress", "byte 256 of row 0 of slice 0 is outside a surface of 64 by 64"),
        ("misaligned", "MisalignedAddress", "not a multiple of its size"),
    ],
)
def test_a_mistake_is_a_fault(mistake, error, message, functional):
    result = harness.run(build("faults"), mistake, functional=functional)
    assert (result.status, result.stdout) == (0, f"cudaError{error}\n"), result
    assert message in result.stderr


def test_the_texture_unit_is_given_each_texel():
    result = harness.run(build("faults"), "none")
    assert (result.status, result.stdout) == (0, "cudaSuccess\n"), result
    counters = result.counters
    texels = 64 * 64
    assert counters["texture.fetches"] == texels // 32
    assert (counters["texture.misses"], counters["texture.hits"]) == (texels * 4 // 32, 0)
