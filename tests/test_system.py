"""Ampere's copies and warp-wide instructions, and what kernels ask of the system."""

import re

import pytest
from harness import ROOT, compile_cuda, run

SOURCES = ROOT / "tests" / "cuda" / "system"

both_modes = pytest.mark.parametrize("functional", [True, False], ids=["functional", "timed"])


def build(name):
    return compile_cuda(SOURCES / f"{name}.cu", "-arch=sm_80", "-include", SOURCES.parent / "check.h")


def passing_lines(result):
    *lines, verdict = result.stdout.splitlines()
    assert (result.status, verdict) == (0, "PASS"), result
    return lines


@both_modes
def test_ampere_instructions(functional):
    assert passing_lines(run(build("ampere"), gpu="a100", functional=functional)) == []


@both_modes
@pytest.mark.parametrize("how", ["everyone", "one_lane", "in_assembly"])
def test_deadlock_on_an_mbarrier(how, functional):
    result = run(build("waits"), how, functional=functional, options=["--max-instructions", 1000000])
    assert (result.status, result.stats["stop_reason"]) == (123, "deadlock"), result
    assert re.search(r"block \(2,0,0\), warp 0 .*mbarrier.test_wait", result.stderr)


@both_modes
@pytest.mark.parametrize("how", ["time_limit", "late_warp", "late_lane"])
def test_long_wait_for_an_mbarrier_is_no_deadlock(how, functional):
    assert passing_lines(run(build("waits"), how, functional=functional)) == []


@pytest.mark.parametrize("name", ["copy_in_groups", "copy_to_mbarrier"])
def test_a_kernel_waits_for_its_copies(name):
    def cycles(latency):
        result = run(build("ampere"), settings={"l1.latency": latency})
        (kernel,) = (kernel for kernel in result.kernels if kernel["name"].startswith(name))
        assert kernel["counters"]["lsu.async_copies"] == 24
        return kernel["cycles"]

    # Twelve tiles: three at a time in groups, and one at a time at the barrier.
    waits = (cycles(10030) - cycles(30)) / 10000
    assert 3 < waits < 7 if name == "copy_in_groups" else 10 < waits < 14


@both_modes
def test_printf_prints_as_the_host_does(functional):
    lines = passing_lines(run(build("services"), "print", functional=functional))
    assert len(lines) == 10
    assert lines[:5] == lines[5:]


def test_printf_has_one_order_at_any_thread_count():
    orders = [passing_lines(run(build("services"), "count", threads=threads)) for threads in (1, 3)]
    assert orders[0] == orders[1]
    assert sorted(map(int, orders[0])) == list(range(1000))


@both_modes
def test_heap(functional):
    assert passing_lines(run(build("services"), "heap", functional=functional)) == []


@both_modes
def test_a_failed_assertion_is_explained(functional):
    result = run(build("services"), "assert", functional=functional)
    assert result.stdout == "cudaErrorAssert\n"
    assert re.search(r"services.cu:\d+: .*thread: \[39,0,0\] Assertion `.* < limit` failed", result.stderr)


@pytest.mark.parametrize("what", ["trap", "breakpoint"])
def test_a_trap_ends_the_kernel(what):
    result = run(build("services"), what)
    assert (result.stdout, result.stats["stop_reason"]) == ("cudaErrorLaunchFailure\n", "device_fault")


def test_sleep_takes_its_time():
    awake, asleep = run(build("services"), "sleep").kernels
    assert 9000 < asleep["time_ns"] - awake["time_ns"] <= 10000
    assert asleep["counters"]["stall.sleep"] > 19000
