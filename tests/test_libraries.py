"""CUDA's header libraries, and clang's CUDA mode, give the host's answers."""

import shutil
import subprocess
from pathlib import Path

import harness
import pytest

LIBRARIES = harness.ROOT / "tests" / "cuda" / "libraries"
CLANG = shutil.which("clang++-19")  # clang 14 cannot read CUDA 12's headers

in_both_modes = pytest.mark.parametrize("functional", [True, False], ids=["functional", "timed"])


def build(name: str, *flags: str) -> Path:
    # Naming the header makes the cache notice when it changes.
    header = LIBRARIES.parent / "check.h"
    return harness.compile_cuda(LIBRARIES / f"{name}.cu", "-arch=sm_80", "-include", header, *flags)


def assert_passes(program: Path, functional: bool) -> None:
    result = harness.run(program, gpu="a100", functional=functional)
    assert (result.status, result.stdout) == (0, "PASS\n"), result.stdout + result.stderr


def slow(command: str):
    return pytest.param(command, marks=pytest.mark.long)


@in_both_modes
@pytest.mark.parametrize(
    "command",
    [
        "groups",
        "synchronization",
        slow("thrust"),
        slow("cub"),
        slow("math"),
        slow("math --use_fast_math -DFAST_MATH"),
        slow("groups -G"),
        slow("synchronization -G"),
        slow("cub -rdc=true"),
    ],
)
def test_program_passes(command, functional):
    assert_passes(build(*command.split()), functional)


@pytest.mark.long
@in_both_modes
def test_curand_device_api(functional):
    try:
        program = build("random_numbers")
    except RuntimeError as error:
        if "curand_kernel.h: No such file" in str(error):
            pytest.skip("this toolkit has no cuRAND headers")
        raise
    assert_passes(program, functional)


@pytest.fixture
def clang_toolkit(nvcc12, tmp_path):
    """CUDA 12 laid out as clang expects it, which conda's packages are not."""
    root, toolkit = Path(nvcc12).resolve().parent.parent, tmp_path / "cuda"
    toolkit.mkdir()
    for folder in ("bin", "nvvm", "targets/x86_64-linux/include", "targets/x86_64-linux/lib"):
        (toolkit / Path(folder).name).symlink_to(root / folder)
    (toolkit / "curand_mtgp32_kernel.h").touch()  # clang includes it even where cuRAND is not used
    return toolkit


@pytest.mark.long
@pytest.mark.skipif(not CLANG, reason="clang++-19 is not installed")
@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_clang_build_passes(optimisation, clang_toolkit, tmp_path):
    program = tmp_path / "for_clang"
    flags = [optimisation, "-std=c++17", "--cuda-gpu-arch=sm_80", "--cuda-include-ptx=sm_80"]
    flags += [f"--cuda-path={clang_toolkit}", f"-I{clang_toolkit}", f"-L{clang_toolkit}/lib"]
    subprocess.run([CLANG, *flags, LIBRARIES / "for_clang.cu", "-lcudart_static", "-o", program], check=True)
    for functional in (True, False):
        assert_passes(program, functional)
