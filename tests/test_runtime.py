"""The CUDA runtime and the device under it, through the programs in cuda/runtime."""

import itertools
import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, NVCC, ROOT, compile_cuda, run

SOURCES = ROOT / "tests" / "cuda" / "runtime"
SHARED = ("-cudart", "shared")

both_modes = pytest.mark.parametrize("functional", [True, False], ids=["functional", "timed"])
cuda_12_is_slow = pytest.mark.parametrize(
    "nvcc", ["cuda13", pytest.param("cuda12", marks=pytest.mark.long)], indirect=True
)


@pytest.fixture(params=["cuda13", "cuda12"])
def nvcc(request):
    return NVCC if request.param == "cuda13" else request.getfixturevalue("nvcc12")


def program(name, *flags, nvcc=NVCC):
    return compile_cuda(SOURCES / f"{name}.cu", *flags, nvcc=nvcc)


def passed(result, status=0):
    assert (result.status, result.stdout.splitlines()[-1:]) == (status, ["PASS"]), result
    return result


def scenario(name, **options):
    return run(program("scenarios"), name, **options)


def printed(result):
    """The lines of `name value` before the verdict."""
    return dict(line.split(" ", 1) for line in passed(result).stdout.splitlines()[:-1])


def times(settings=None):
    return {name: int(value) for name, value in printed(scenario("times", settings=settings)).items()}


def spans(result):
    return [(kernel["start_cycle"], kernel["start_cycle"] + kernel["cycles"]) for kernel in result.kernels]


# The calls, as a real GPU answers them.


# A build takes seconds. These have each program, and each pair of a toolkit and a linkage.
QUICK_BUILDS = [
    "memory cuda13 static",
    "memory cuda12 static",
    "streams cuda13 static",
    "launches cuda13 static",
    "launches cuda13 shared",
    "launches cuda12 shared",
]
BUILDS = [
    pytest.param(*build, marks=[] if " ".join(build) in QUICK_BUILDS else pytest.mark.long)
    for build in itertools.product(
        ["memory", "launches", "streams"], ["cuda13", "cuda12"], ["static", "shared"]
    )
]


@both_modes
@pytest.mark.parametrize(("name", "nvcc", "linkage"), BUILDS, indirect=["nvcc"])
def test_calls(name, nvcc, linkage, functional):
    flags = SHARED if linkage == "shared" else ()
    result = passed(run(program(name, *flags, nvcc=nvcc), functional=functional))
    assert result.stats["stop_reason"] == "finished"


@both_modes
@pytest.mark.parametrize("arguments", [["graphs"], ["graphs", "conditional"], ["resources"]], ids="-".join)
def test_graphs_and_resources(arguments, nvcc, functional):
    name, *rest = arguments
    result = passed(run(program(name, nvcc=nvcc), *rest, functional=functional))
    assert result.stats["stop_reason"] == "finished"


@cuda_12_is_slow
def test_per_thread_default_stream(nvcc):
    passed(run(program("streams", "--default-stream", "per-thread", nvcc=nvcc)))


@both_modes
def test_host_threads_and_a_host_that_polls_memory(functional):
    passed(run(program("streams"), "threads", functional=functional))


@pytest.mark.parametrize("name", ["memory", "streams", "graphs"])
def test_statistics_repeat(name):
    assert run(program(name)).repeatable_text == run(program(name), threads=2).repeatable_text


@both_modes
@pytest.mark.parametrize("fault", ["null", "misaligned"])
def test_fault_sticks_until_reset(fault, functional):
    result = passed(run(program("launches"), fault, functional=functional))
    assert result.stats["stop_reason"] == "device_fault"
    assert result.stderr.count("in kernel store") == 1
    assert len(result.kernels) == 2


@both_modes
def test_overrun_ends_all_work(functional):
    assert len(passed(scenario("fault", functional=functional)).kernels) == 2


def test_bad_arguments_and_probes_only_return_errors():
    assert passed(scenario("bad_arguments")).stats["stop_reason"] == "finished"


@both_modes
def test_rounding_modes_of_program_and_kernel_stay_apart(functional):
    passed(scenario("rounding", functional=functional))


def test_callback_may_exit():
    assert scenario("exit_in_callback").status == 7


def test_child_has_a_device_only_if_its_parent_had_none():
    assert len(passed(scenario("fork")).kernels) == 2


# Ways to build a program.


def test_exports_every_name_of_nvidias_library_and_no_other(nvcc):
    def exports(library):
        listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
        return set(re.findall(r" T (\S+)", listing.replace("@@", "@")))

    ours = exports(BUILD / "lib" / "libheddle_cudart.so")
    theirs = exports(next(Path(nvcc).resolve().parent.parent.glob("lib*/libcudart.so.1[23]")))
    assert theirs
    assert theirs <= ours
    assert [name for name in ours if not re.match(r"(__)?cuda|__gmon_start__", name)] == []


@cuda_12_is_slow
def test_nvidias_library_on_the_rpath(nvcc):
    folder = next(Path(nvcc).resolve().parent.parent.glob("lib*/libcudart.so.1[23]")).parent
    flags = (*SHARED, "-Xlinker", f"--disable-new-dtags,-rpath={folder}")
    passed(run(program("launches", *flags, nvcc=nvcc), functional=True))


@pytest.mark.parametrize("linked", [True, False], ids=["linked", "opened"])
@cuda_12_is_slow
def test_static_runtime_in_a_shared_library(linked, nvcc):
    library = program("library", "-shared", "-Xcompiler", "-fPIC", nvcc=nvcc)
    flags = ("-DLINKED", "-Xlinker", str(library)) if linked else ("-cudart", "shared")
    result = passed(run(program("library_user", *flags), library, functional=True))
    assert len(result.kernels) == 2 + linked


@cuda_12_is_slow
def test_separately_compiled_device_code(nvcc):
    passed(run(program("linked_main", SOURCES / "linked_part.cu", "-rdc=true", nvcc=nvcc)))


def test_program_behind_a_shell():
    result = passed(run("sh", "-c", f"true && '{program('scenarios')}' in_order"))
    assert len(result.kernels) == 3


def with_three_plain_ptx_targets():
    targets = [f"-gencode=arch=compute_{each},code=compute_{each}" for each in (80, 90, 75)]
    return program("scenarios", "--no-compress", *targets)


@pytest.mark.parametrize(("capability", "target"), [(70, 75), (75, 75), (86, 80), (90, 90)])
def test_choice_of_ptx(capability, target):
    result = run(
        with_three_plain_ptx_targets(), "properties", settings={"gpu.compute_capability": capability}
    )
    assert printed(result)["ptx"] == str(target)


def test_register_count_is_the_cubins(nvcc, tmp_path):
    command = [nvcc, "-O2", "-cubin", "-Xptxas=-v", SOURCES / "scenarios.cu", "-o", tmp_path / "cubin"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    [wanted] = re.findall(r"(?s)entry function '_Z4work.*?Used (\d+) registers", report)
    assert printed(run(program("scenarios", nvcc=nvcc), "properties"))["registers"] == wanted


# What cannot run.


def test_unsupported_call_is_named_once():
    result = passed(scenario("unsupported"), status=125)
    assert result.stderr.count("cudaIpcGetMemHandle is not supported") == 1
    assert result.stats["stop_reason"] == "unsupported"


def test_undecodable_kernel_is_named_once_and_others_run(tmp_path):
    misspelt = tmp_path / "misspelt"
    misspelt.write_bytes(with_three_plain_ptx_targets().read_bytes().replace(b"pmevent", b"pmevemt"))
    misspelt.chmod(0o755)
    result = passed(run(misspelt, "undecodable"), status=125)
    assert result.stderr.count("cannot run kernel") == 1
    assert re.search(r"\.ptx:\d+.*pmevemt", result.stderr)
    assert len(result.kernels) == 1


@pytest.mark.parametrize(("setting", "value"), [("core.registers", 4096), ("shared.size", "32KiB")])
def test_refused_launch_names_the_setting_once(setting, value):
    result = passed(scenario("greedy", settings={setting: value}))
    [line] = [line for line in result.stderr.splitlines() if "was refused" in line]
    assert setting in line
    assert not result.kernels


def test_stripped_program(tmp_path):
    subprocess.run(["strip", program("launches"), "-o", tmp_path / "static"], check=True)
    subprocess.run(["strip", program("launches", *SHARED), "-o", tmp_path / "shared"], check=True)
    result = run(tmp_path / "static")
    assert result.status == 125
    assert "stripped" in result.stderr
    assert "-cudart shared" in result.stderr
    passed(run(tmp_path / "shared", functional=True))


def test_stripped_library_is_refused_only_when_it_uses_the_gpu(tmp_path):
    library = tmp_path / "library.so"
    subprocess.run(["strip", program("library", "-shared", "-Xcompiler", "-fPIC"), "-o", library], check=True)
    assert run(sys.executable, "-c", f"import ctypes; ctypes.CDLL('{library}')").status == 0
    result = run(program("library_user", *SHARED), library, functional=True)
    assert result.status == 125
    assert "stripped" in result.stderr


def test_program_without_ptx():
    source = """#include <cstdio>
        __global__ void kernel() {}
        int main() {
            for (int i = 0; i < 2; i++)
                kernel<<<1, 1>>>(), puts(cudaGetErrorName(cudaGetLastError()));
        }
    """
    result = run(compile_cuda(source, "-gencode=arch=compute_80,code=sm_80"))
    assert (result.status, result.stdout) == (125, "cudaErrorNotSupported\n" * 2)
    assert result.stderr.count("only machine code") == 1
    assert "code=compute_80" in result.stderr


@pytest.mark.parametrize(
    ("offset", "value", "cause"),
    [
        (0, 0, "magic number"),
        (8, 1 << 40, "it is truncated"),
        (8, 8, "header is truncated"),
        (16 + 8, 1 << 30, "an image is truncated"),
        (16 + 56, 1 << 40, "an image has more than"),
        (16 + 56, 100, "cannot be decompressed"),
    ],
)
def test_corrupt_fat_binary(offset, value, cause, nvcc, tmp_path):
    image = bytearray(
        program("scenarios", "-arch=compute_75", "-Xfatbin=-compress-all", nvcc=nvcc).read_bytes()
    )
    # A container's header, then an entry of PTX.
    for container in re.finditer(rb"(?s)\x50\xed\x55\xba\x01\x00\x10\x00.{8}\x01\x00", bytes(image)):
        struct.pack_into("<Q", image, container.start() + offset, value)
    corrupt = tmp_path / "corrupt"
    corrupt.write_bytes(image)
    corrupt.chmod(0o755)
    result = run(corrupt, "in_order")
    assert result.status == 125
    assert result.stderr.count(cause) == 1


# Stops.


@both_modes
def test_deadlock_says_what_waits(functional):
    result = scenario("deadlock", functional=functional)
    assert (result.status, result.stats["stop_reason"], result.stdout) == (123, "deadlock", "before\n")
    assert "barrier" in result.stderr
    assert len(result.kernels) == 1


def test_long_idle_time_is_no_deadlock():
    result = passed(scenario("in_order", settings={"copy.latency": 10**9, "queue.launch_gap": 10**9}))
    assert len(result.kernels) == 3
    assert result.stats["elapsed_ns"] > 3 * 10**9


def test_cycle_limit_stops_an_endless_kernel():
    result = scenario("endless", options=["--max-cycles", 50000])
    assert (result.status, result.stats["stop_reason"], result.stdout) == (124, "max_cycles", "before\n")
    assert 50000 <= result.total["cycles"] < 51000


def test_cycle_limit_sums_over_kernels_side_by_side():
    limit = scenario("side_by_side").total["cycles"] // 2
    result = scenario("side_by_side", options=["--max-cycles", limit])
    assert len(result.kernels) == 3
    assert limit <= result.total["cycles"] < limit + 3000


@both_modes
def test_instruction_limit_stops_an_endless_kernel(functional):
    result = scenario("endless", options=["--max-instructions", 1000], functional=functional)
    assert (result.status, result.stats["stop_reason"]) == (124, "max_instructions")
    assert result.total["warp_instructions"] >= 1000


def test_kernel_limit_stops_before_one_more():
    result = scenario("in_order", options=["--max-kernels", 2])
    assert (result.status, result.stats["stop_reason"]) == (124, "max_kernels")
    assert result.kernels == scenario("in_order").kernels[:2]


def test_run_that_ends_at_its_limits_is_within_them():
    total = scenario("in_order").total
    limits = [
        "--max-kernels",
        3,
        "--max-cycles",
        total["cycles"],
        "--max-instructions",
        total["warp_instructions"],
    ]
    passed(scenario("in_order", options=limits))


# The timeline and its settings.


@pytest.mark.parametrize("gap", [0, 7000])
def test_kernels_of_a_stream_follow_each_other_after_the_gap(gap):
    first, second, third = spans(scenario("in_order", settings={"queue.launch_gap": gap, "core.clock": 1000}))
    assert second[0] - first[1] == third[0] - second[1] == gap


def test_kernels_of_different_streams_start_together():
    result = scenario("side_by_side")
    assert [kernel["stream"] for kernel in result.kernels] == [1, 2, 3]
    assert len({start for start, _ in spans(result)}) == 1


@pytest.mark.parametrize(("name", "order"), [("side_by_side", [1, 2, 3]), ("priorities", [3, 2, 1])])
def test_kernels_wait_for_a_place_by_priority(name, order):
    result = scenario(name, settings={"dispatch.max_kernels": 1})
    first, second, third = sorted(spans(result))
    assert (first[1], second[1]) == (second[0], third[0])
    assert [
        kernel["stream"] for kernel in sorted(result.kernels, key=lambda each: each["start_cycle"])
    ] == order


def test_branches_of_a_graph_overlap():
    first, short, long, last = spans(
        scenario("diamond", settings={"queue.launch_gap": 500, "core.clock": 1000})
    )
    assert short[0] == long[0] == first[1] + 500
    assert last[0] == long[1] + 500


def test_pause_of_the_host_takes_no_simulated_time():
    first, second = spans(scenario("pause"))
    assert first[0] == second[0]


def test_more_launches_than_the_queue_holds():
    assert len(passed(scenario("many", functional=True)).kernels) == 5000


def test_events_measure_simulated_time():
    result = scenario("times")
    assert int(printed(result)["kernel"]) == pytest.approx(result.kernels[0]["time_ns"], abs=1)


@pytest.mark.parametrize(("latency", "bandwidth"), [(2000, 50000), (500, 10000)])
def test_copies_take_their_latency_and_share_a_link_in_each_direction(latency, bandwidth):
    dram = {"dram.channels": 10, "dram.bus_width": 80, "dram.clock": 1000}  # 200,000 MB/s
    measured = times({"copy.latency": latency, "copy.bandwidth": bandwidth, **dram})
    on_link = 10**9 / bandwidth
    wanted = {
        "upload": on_link,
        "two_uploads": 2 * on_link,
        "both_ways": on_link,
        "within_device": 10000,
        "fill": 5000,
    }
    assert {name: measured[name] - latency for name in wanted} == pytest.approx(wanted, abs=2)
    assert measured["kernel_and_upload"] <= max(measured["kernel"], measured["upload"]) + 1


@pytest.mark.parametrize("slice_ns", [500, 2000])
def test_each_query_lets_a_slice_pass(slice_ns):
    result = scenario("times", settings={"queue.poll_slice": slice_ns, "queue.launch_gap": 0})
    assert int(printed(result)["polls"]) == pytest.approx(result.kernels[-1]["time_ns"] / slice_ns, abs=1)


def test_properties_follow_the_settings():
    settings = {"gpu.name": "Small card", "gpu.compute_capability": 86, "memory.size": "32MiB"}
    told = printed(scenario("properties", settings=settings))
    assert (told["name"], told["capability"], told["memory"]) == ("Small card", "8.6", str(32 << 20))
    assert told["allocation"] == "cudaErrorMemoryAllocation"
    assert printed(scenario("properties"))["allocation"] == "cudaSuccess"
