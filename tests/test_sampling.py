"""--time-kernels and --sample, each against the run that times every launch."""

import functools
import json
import re

import harness
import pytest
import test_bulk_copies
import test_clusters
import test_hip
import test_page
import test_plugins
import test_runtime
import test_system
import test_texture
from sweeps import Sweep

ITERATIONS = harness.ROOT / "tests" / "opencl" / "iterations.c"
LONG = harness.ROOT / "bench" / "long.cu"
SMALL = {"core.count": 4}
STEPS = 60
HEAVY = [2 * 28, 2 * 57]  # the launches with more rounds
COUNTS = ["name", "grid", "warp_instructions", "thread_instructions", "groups_finished", "by_opcode"]

on_all_targets = pytest.mark.parametrize("gpu", ["h100", "mi210", "hd5870"])


def iterate(*options, gpu="h100", status=0, settings=SMALL, **how):
    result = harness.run(
        harness.compile_opencl(ITERATIONS), STEPS, gpu=gpu, settings=settings, options=options, **how
    )
    assert result.status == status, result
    return result


@functools.cache
def full(gpu="h100"):
    return iterate(gpu=gpu)


@functools.cache
def sampled(gpu="h100"):
    return iterate("--sample", gpu=gpu)


def having(timing, result):
    return [number for number, launch in enumerate(result.kernels) if launch["timing"] == timing]


def column(result, *keys):
    return [[launch[key] for key in keys] for launch in result.kernels]


def about(value, share=0.03):
    return pytest.approx(value, rel=share)


@on_all_targets
def test_a_chosen_launch_finds_the_caches_warm(gpu):
    result = iterate("--time-kernels", "40,41,101", gpu=gpu)
    assert having("timed", result) == [40, 41, 101]
    assert column(result, *COUNTS) == column(full(gpu), *COUNTS)
    for number in having("timed", result):
        launch, wanted, cold = (
            result.kernels[number],
            full(gpu).kernels[number],
            full(gpu).kernels[number % 2],
        )
        assert launch["cycles"] == about(wanted["cycles"], 0.01) != cold["cycles"]
        for counter in "icache.misses", "dram.read_bytes", "tlb.misses":
            assert launch["counters"][counter] == wanted["counters"][counter], counter


@pytest.mark.parametrize(
    ("choices", "timed"),
    [
        (["3-4, 117-"], [3, 4, 117, 118, 119]),
        (["tally@1-2", "0"], [0, 3, 5]),
        (["s?i*@59,t[a-c]lly@59-"], [118, 119]),
        (["stir"], list(range(0, 2 * STEPS, 2))),
    ],
)
def test_choices(choices, timed):
    result = iterate(*(f"--time-kernels={choice}" for choice in choices))
    assert having("timed", result) == timed and "matched nothing" not in result.stderr


@pytest.mark.parametrize(
    ("choice", "matches"),
    [
        *(
            (name, True)
            for name in ["scale", "ns::scale", "scale<float,3>", "ns::scale<float, 3>", "sc*<*,3>"]
        ),
        *((name, True) for name in ["_ZN2ns5scaleIfLi3EEEvPT_", "void ns::scale<float, 3>(float*)"]),
        *((name, False) for name in ["cale", "ns", "float", "scale<int,3>", "Scale", "*Pf*"]),
    ],
)
def test_names_of_templates(choice, matches):
    result = harness.run(harness.FAKE, "send", "_ZN2ns5scaleIfLi3EEEvPT_", options=["--time-kernels", choice])
    assert ("matched nothing: no such kernel" not in result.stderr) == matches, result


def test_untimed_launches_have_no_cycles_anywhere(tmp_path):
    trace = tmp_path / "trace.json"
    result = iterate("--time-kernels", "stir@1-2", "--stats-gpgpusim", "--trace", trace, "--check")
    untimed, total = result.kernels[1], result.total
    assert [untimed[key] for key in ("cycles", "time_ns", "start_cycle", "limited_by")] == [None] * 4
    assert untimed["counters"] == {} and result.stats["elapsed_ns"] is None
    assert (total["partial"], total["timed_launches"], total["untimed_launches"]) == (True, 2, 118)
    assert total["cycles"] == result.kernels[2]["cycles"] + result.kernels[4]["cycles"]
    assert re.search(
        r"^stir +2 +[\d,]+ .*\n(\w+ +(58|60) +- +- +[\d,]+ +-  \(not timed\)\n){2}", result.stderr, re.M
    )
    assert len(re.findall("^gpu_sim_cycle", result.stdout, re.M)) == 2
    assert len(re.findall("^heddle_timing = untimed", result.stdout, re.M)) == 118
    assert int(result.stdout.split()[0]) > 0  # what its event measured
    slices = [event for event in json.loads(trace.read_text())["traceEvents"] if event.get("cat") == "kernel"]
    assert [each["args"]["launch"] for each in slices if "untimed" not in each["args"]] == [2, 4]

    row = iterate("--time-kernels", "0", stats="csv").rows[1]
    assert (row["timing"], row["cycles"], row["l2.read_hits"]) == ("untimed", "", "")


def test_a_choice_that_matches_nothing_is_told():
    result = iterate("--time-kernels", "sitr,120,tally@60-")
    assert re.findall(
        r"--time-kernels (\S+) matched nothing: (no such|there were too few)", result.stderr
    ) == [
        ("sitr", "no such"),
        ("120", "there were too few"),
        ("tally@60-", "there were too few"),
    ]
    assert result.total["cycles"] is None


@on_all_targets
def test_estimates_are_near_and_unlike_launches_are_timed(gpu):
    result = sampled(gpu)
    assert set(HEAVY[:1]) < set(having("timed", result)) and len(having("timed", result)) < STEPS / 4
    assert column(result, *COUNTS) == column(full(gpu), *COUNTS)
    for launch, wanted in zip(result.kernels, full(gpu).kernels, strict=True):
        assert launch["cycles"] == about(wanted["cycles"])
    for counter in "l2.read_hits", "l1.read_misses", "scheduler.issue":
        assert result.counters[counter] == about(full(gpu).counters[counter])
    assert result.stats["elapsed_ns"] == about(full(gpu).stats["elapsed_ns"])
    assert int(result.stdout) == about(int(full(gpu).stdout))


def test_every_estimate_is_marked():
    result, estimated = iterate("--sample", "--stats-gpgpusim", threads=2), having("estimated", sampled())
    assert result.repeatable_text == sampled().repeatable_text
    assert "estimated" not in full().stats_text + full().stderr
    cycles = sum(result.kernels[number]["cycles"] for number in estimated)
    total = result.total
    assert (total["estimated"], total["estimated_launches"]) == (True, len(estimated))
    assert total["estimated_cycles"] == cycles and result.stats["elapsed_estimated"]
    assert column(result, "start_estimated") == [[number > estimated[0]] for number in range(2 * STEPS)]
    assert f"{len(estimated)} estimated" in result.stderr
    assert len(re.findall(r"^\w+ +\d+ +~[\d,]+ +~\S+ us +[\d,]+ +~", result.stderr, re.M)) == 3
    timings = [launch["timing"] for launch in result.kernels]
    assert re.findall(r"^heddle_timing = (\w+)", result.stdout, re.M) == timings
    assert re.findall(r"^heddle_tot_estimated_cycle = (\d+)", result.stdout, re.M)[-1] == str(cycles)
    assert [row["timing"] for row in iterate("--sample", stats="csv").rows] == timings


@pytest.mark.parametrize(("limit", "count"), [("cycles", 200000), ("instructions", 100000), ("kernels", 70)])
def test_limits_count_estimates(limit, count):
    wanted, result = (iterate(*more, f"--max-{limit}", count, status=124) for more in ([], ["--sample"]))
    assert result.stats["stop_reason"] == f"max_{limit}" and having("estimated", result)
    assert len(result.kernels) == pytest.approx(len(wanted.kernels), abs=1)
    assert result.total["cycles"] == about(wanted.total["cycles"], 0.01)


def test_sweeps_mark_both(tmp_path):
    sweep = Sweep(tmp_path, "4", f"p = {harness.compile_opencl(ITERATIONS)} {STEPS}", gpus="h100")
    sweep.edit("[programs]", "sample = yes\ntime-kernels = stir, 1\n[programs]")
    assert sweep.run().status == 0
    assert [(row["kernel"], row["timing"], row["launches"], row["cycles"] != "") for row in sweep.rows] == [
        ("stir", "estimated", "60", True),
        ("tally", "timed", "1", True),
        ("tally", "untimed", "59", False),
    ]
    assert int(sweep.rows[0]["cycles"]) == about(sum(launch["cycles"] for launch in full().kernels[::2]))
    assert "cycles, chosen launches, estimated" in (sweep.results / "plot.svg").read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *((["--time-kernels", bad], "expected numbers") for bad in ["", "1,", "5-2", "-3", "1x", "k@", "@1"]),
        (["--time-kernels", "9" * 30], "expected numbers"),
        (["--time-kernels", "1," * 9000 + "1"], "at most"),
        (["--time-kernels", "1", "--functional"], "--functional"),
        (["--time-kernels", "1", "--faults", "f.txt"], "--faults"),
        (["--sample", "--functional"], "--functional"),
        (["--sample", "--check"], "--check"),
        (["--sample", "--trace", "t.json"], "--trace"),
        (["--sample", "--trace-thread", "thread=0"], "--trace-thread"),
    ],
)
def test_refusals(options, cause, tmp_path):
    result = harness.heddle("run", *options, "true", cwd=tmp_path)
    assert result.status == 125 and cause in result.stderr, result


@pytest.mark.long
def test_policies_and_observers():
    policy = {**SMALL, "l2.replacement": "rrip"}
    loaded = test_plugins.loading(test_plugins.example("rrip"), test_plugins.example("footprint"))
    wanted = iterate(*loaded, settings=policy).total["cycles"]
    off = policy | {"observer.footprint": "off"}
    assert iterate("--sample", *loaded, settings=off).total["cycles"] == about(wanted)
    on = policy | {"observer.footprint": "on"}
    assert "observer 'footprint'" in iterate("--sample", *loaded, settings=on, status=125).stderr
    observed = [
        iterate(*more, *loaded, settings=on).kernels[9]["counters"] for more in ([], ["--time-kernels=0"])
    ]
    assert observed[1] and observed[1].items() < observed[0].items()


@pytest.mark.long
def test_the_page_marks_both(tmp_path):
    page = tmp_path / "run.html"
    result = iterate("--sample", "--time-kernels", "stir,1", "--report", page, "--profile")
    saved, _ = test_page.report_saved(tmp_path, result.stats, full().stats)
    for each in page, saved:
        drawn = test_page.browse(each)
        assert re.search(r"\d+ estimated.*59 not timed.*~", drawn.one("header").text)
        assert "are estimates" in drawn.one(".estimate").text
        assert drawn.one(".tiles").all("dd")[0].text.startswith("~") and drawn.all("#listing")
        assert "It was not timed" in test_page.browse(each, "kernel=3").text
    assert not test_page.browse(page, "kernel=1&launch=1").all(".estimate")


def long_run(*arguments, gpu="h100", options=(), settings=None):
    program = (harness.compile_hip if gpu in harness.AMD_PRESETS else harness.compile_cuda)(LONG)
    settings = {"core.count": 8, **(settings or {})}
    result = harness.run(program, *arguments, gpu=gpu, settings=settings, options=options)
    assert result.status == 0, result
    return result


@pytest.mark.long
@pytest.mark.parametrize("gpu", ["h100", "mi210"])
@pytest.mark.parametrize(
    ("name", "size"),
    [("solve", 2048), ("search", 4096), ("shrink", 64), ("surprises", 2048), ("concurrent", 2048)],
)
def test_programs_of_many_launches(name, size, gpu):
    wanted, result = (long_run(name, 300, size, gpu=gpu, options=more) for more in ([], ["--sample"]))
    (checksum, milliseconds), (wanted_checksum, wanted_milliseconds) = (
        result.stdout.split(),
        wanted.stdout.split(),
    )
    assert checksum == wanted_checksum and float(milliseconds) == about(float(wanted_milliseconds))
    assert result.total["cycles"] == about(wanted.total["cycles"]) and result.total["estimated_launches"] > 60
    if name == "concurrent":
        assert {launch["stream"] for launch in result.kernels if launch["timing"] == "estimated"} == {0}


@pytest.mark.long
@pytest.mark.parametrize("gpu", ["h100", "mi210"])
@pytest.mark.parametrize("l2", ["320KiB", "800KiB", "2560KiB"])
def test_warming_when_the_data_fits_and_when_it_does_not(gpu, l2):
    settings = {"l2.size": l2, "dram.channels": 4, "core.count": 2}
    wanted, result = (
        long_run("stencil", 8, 256, gpu=gpu, settings=settings, options=more).kernels[7]
        for more in ([], ["--time-kernels=7"])
    )
    assert result["cycles"] == about(wanted["cycles"], 0.10 if l2 == "800KiB" else 0.05)  # which nearly fits
    for counter in "dram.read_bytes", "dram.write_bytes":
        assert result["counters"][counter] == pytest.approx(
            wanted["counters"][counter], abs=256 * 256 * 4 / 8
        )


@pytest.mark.long
def test_sampling_when_the_data_nearly_fits():
    settings = {"l2.size": "480KiB", "dram.channels": 4}
    wanted, result = (
        long_run("stencil", 100, 256, gpu="v100", settings=settings, options=more)
        for more in ([], ["--sample"])
    )
    assert result.total["cycles"] == about(wanted.total["cycles"], 0.05)
    assert result.total["estimated_launches"] > 80


PROGRAMS = {
    "bulk copies": lambda: ("h100", test_bulk_copies.program(), "tensors"),
    "clusters": lambda: ("h100", test_clusters.build(), *test_clusters.KERNELS),
    "surfaces": lambda: ("h100", test_texture.build("objects")),
    "printf": lambda: ("h100", test_system.build("services"), "print"),
    "heap": lambda: ("h100", test_system.build("services"), "heap"),
    "assert": lambda: ("h100", test_system.build("services"), "assert"),
    "deadlock": lambda: ("h100", test_system.build("waits"), "everyone"),
    "graphs": lambda: ("h100", test_runtime.program("graphs")),
    "streams": lambda: ("h100", test_runtime.program("streams")),
    "hip": lambda: ("mi210", harness.compile_hip(test_hip.SOURCES / "calls.cu")),
    "hip heap": lambda: ("mi210", harness.compile_hip(test_hip.SOURCES / "heap.cu")),
    "images": lambda: ("r9nano", harness.compile_opencl(ITERATIONS.with_name("images.c"))),
}


@pytest.mark.long
@pytest.mark.parametrize("name", PROGRAMS)
def test_programs_behave_as_in_a_full_run(name):
    gpu, *command = PROGRAMS[name]()
    every_other = [",".join(map(str, range(first, 2000, 2))) for first in (0, 1)]
    wanted, *results = (
        harness.run(*command, gpu=gpu, options=options)
        for options in ([], ["--sample"], *(["--time-kernels", choice] for choice in every_other))
    )
    assert wanted.kernels
    for result in results:
        assert (result.status, result.stdout) == (wanted.status, wanted.stdout), result
        assert result.stats["stop_reason"] == wanted.stats["stop_reason"]
