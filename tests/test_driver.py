"""The CUDA driver API and NVIDIA's run-time compilers, through the programs in cuda/driver."""

import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, NVCC, ROOT, compile_cuda, run

SOURCES = ROOT / "tests" / "cuda" / "driver"
STAND_IN = BUILD / "lib" / "cuda" / "libcuda.so"
TOOLKIT = Path(NVCC).resolve().parent.parent
NVRTC = next(iter(sorted(TOOLKIT.glob("lib*/libnvrtc.so.1?"))), None)
# NVRTC opens a second library by name, and cuda-python looks for both.
TOOLKIT_PATHS = {"LD_LIBRARY_PATH": str(TOOLKIT / "lib64"), "CUDA_HOME": str(TOOLKIT)}

needs_nvrtc = pytest.mark.skipif(not NVRTC, reason="the toolkit has no NVRTC")


def program(name, *flags, nvcc=NVCC):
    # The stand-in's own libraries are no concern of the program's.
    link = (f"-L{STAND_IN.parent}", "-lcuda", "-Xlinker", "--allow-shlib-undefined")
    runtime = ("-cudart", "none") if name.endswith(".cpp") else ()
    return compile_cuda(SOURCES / name, *flags, *link, *runtime, nvcc=nvcc)


def image(*flags):
    return compile_cuda(SOURCES / "module.cu", "-arch=sm_80", *flags)


def passed(result, status=0):
    assert (result.status, result.stdout.splitlines()[-1:]) == (status, ["PASS"]), result
    return result


def scenario(*arguments):
    return run(program("scenarios.cpp"), *arguments)


@pytest.mark.parametrize("functional", [True, False], ids=["functional", "timed"])
def test_calls(functional):
    images = image("-fatbin"), image("-cubin", "-lineinfo")
    result = passed(run(program("calls.cu"), *images, functional=functional))
    assert result.stats["stop_reason"] == "finished"


@pytest.mark.long
def test_calls_of_cuda_12_in_per_thread_streams(nvcc12):
    passed(run(program("calls.cu", "--default-stream", "per-thread", nvcc=nvcc12)))


def test_every_call_in_the_header_is_exported():
    def names(*command):
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return set(re.findall(r"\b(cu[A-Z]\w+)(?:\(|$)", output, re.MULTILINE))

    declared = names("gcc", "-E", "-D__CUDA_API_VERSION_INTERNAL", "-xc++", TOOLKIT / "include" / "cuda.h")
    assert len(declared) > 600
    assert declared - names("nm", "-D", "--defined-only", STAND_IN) == set()


def test_an_installed_driver_is_passed_over(tmp_path):
    source = tmp_path / "driver.c"
    source.write_text("int cuInit(void) { return 100; }")
    subprocess.run(["gcc", "-shared", source, "-o", tmp_path / "libcuda.so.1"], check=True)
    passed(run("env", f"LD_LIBRARY_PATH={tmp_path}", program("scenarios.cpp"), "stale_handles"))


def test_missing_calls_are_named_once():
    errors = passed(scenario("missing"), 125).stderr
    assert errors.count("cuIpcGetMemHandle is not supported") == errors.count("such as cuBLAS") == 1


def test_a_fault_ends_with_its_context():
    assert passed(scenario("fault")).stats["stop_reason"] == "device_fault"


def test_a_graph_outlives_its_kernels_module():
    passed(scenario("unloaded_from_graph"))


def test_ptx_for_the_first_gpus():
    assert "map_f64_to_f32" in passed(scenario("old_ptx"), 125).stderr


def test_linking_an_object_file():
    passed(scenario("link_object", image("-dc")))


def test_machine_code_alone_is_refused():
    result = passed(scenario("load_data", image("-cubin"), image("-cubin")), 125)
    assert result.stdout.count("CUDA_ERROR_NOT_SUPPORTED") == 2
    assert result.stderr.count("Rebuild it") == 1


@pytest.mark.parametrize(
    "mistake", [".invented 3;", ".entry add() { mov.u32", ".entry add() { mov.u32 %absent, 1; }"]
)
def test_bad_ptx_is_named_by_line(tmp_path, mistake):
    path = tmp_path / "bad.ptx"
    path.write_text(f".version 7.0\n.target sm_70\n.address_size 64\n{mistake}")
    result = passed(scenario("load_data", path), 125)
    assert result.stdout.startswith("CUDA_ERROR_INVALID_PTX")
    assert result.stderr.count("module:4:") == 1


@pytest.mark.parametrize("flags", [("-fatbin",), ("-cubin", "-lineinfo")], ids=["fatbin", "cubin"])
def test_damaged_images(tmp_path, flags):
    whole = image(*flags).read_bytes()
    cut = [whole[:size] for size in range(4, len(whole), 61)]
    generator = random.Random(1)
    changed = [bytearray(whole) for _ in range(200)]
    for copy in changed:
        for _ in range(8):
            copy[generator.randrange(len(copy))] = generator.randrange(256)
    paths = [tmp_path / str(number) for number in range(len(cut) + len(changed))]
    for path, contents in zip(paths, cut + changed, strict=True):
        path.write_bytes(contents)
    lines = passed(scenario("load_file", *paths), 125).stdout.split()
    assert lines[: len(cut)] == ["CUDA_ERROR_INVALID_IMAGE"] * len(cut)


@needs_nvrtc
def test_nvrtc_linked():
    passed(run(program("compile.cpp", f"-l:{NVRTC.name}"), env=TOOLKIT_PATHS))


@needs_nvrtc
def test_nvrtc_opened():
    passed(run(program("compile.cpp", "-DOPENED"), NVRTC, env=TOOLKIT_PATHS))


@needs_nvrtc
@pytest.mark.parametrize("route", ["cubin", "ptx", "linked", "optimised"])
def test_cuda_python(route):
    pytest.importorskip("cuda.bindings")
    script = SOURCES / "bindings.py"
    passed(run(sys.executable, script, route, gpu="a100", env=TOOLKIT_PATHS))
