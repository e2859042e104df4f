"""The statistics and the summary, from records whose every figure the test chooses."""

import pytest
from harness import FAKE, heddle, run

SAXPY = "_Z5saxpyifPKfPf"
TWO_LAUNCHES = f"""
    cycles=3000 warp_instructions=10 thread_instructions=70 l1.read_hits=4 by_class.fp32=10
    by_active_lanes.7=10 groups_per_core=4 occupancy_limit=1 opcode.ld=6 opcode.fma=4 send {SAXPY}
    cycles=1000 opcode.add=1 send plain time 5000""".split()
ROUND_GPU = {"core.clock": 1000, "core.count": 10, "core.subcores": 4, "dispatch.launch_latency": 1000}


def test_json():
    result = run(FAKE, *TWO_LAUNCHES, gpu="v100", settings={"core.clock": 2000, "memory.perfect": 1})
    stats, (first, second) = result.stats, result.kernels
    assert list(stats) == ["format", "gpu", "config", "stop_reason", "elapsed_ns", "kernels", "total", "host"]
    assert (stats["format"], stats["gpu"], stats["elapsed_ns"]) == (1, "v100", 2500)
    assert stats["config"]["l1.size"] == 128 * 1024
    assert stats["config"]["core.scheduler"] == "gto"
    assert stats["config"]["memory.perfect"] is True
    expected = {
        "name": "saxpy(int, float, float const*, float*)",
        "grid": [1000, 1, 1],
        "block": [256, 1, 1],
        "cycles": 3000,
        "time_ns": 1500,
        "occupancy": 0.5,
        "occupancy_limit": "registers",
        "by_class": {"fp32": 10},
        "by_active_lanes": {"7": 10},
        "by_opcode": {"fma": 4, "ld": 6},
    }
    assert {key: first[key] for key in expected} == expected
    assert (second["name"], second["start_cycle"]) == ("plain", 3000)
    assert (result.total["cycles"], result.total["time_ns"], result.counters["l1.read_hits"]) == (
        4000,
        2000,
        8,
    )
    assert result.total["by_opcode"] == {"add": 1, "fma": 8, "ld": 12}


def test_functional_run_has_no_times():
    result = run(FAKE, *TWO_LAUNCHES, functional=True)
    kernel = result.kernels[0]
    assert {kernel[key] for key in ("cycles", "time_ns", "start_cycle", "limited_by")} == {None}
    assert (result.stats["elapsed_ns"], result.total["cycles"], result.counters) == (None, None, {})
    assert result.total["warp_instructions"] == 20
    assert run(FAKE, *TWO_LAUNCHES, functional=True, stats="csv").rows[0]["cycles"] == ""


def test_only_host_depends_on_the_host():
    one = run(FAKE, *TWO_LAUNCHES, threads=1, env={"LC_ALL": "C"})
    five = run(FAKE, *TWO_LAUNCHES, threads=5, env={"LC_ALL": "C.UTF-8"})
    assert one.repeatable_text == five.repeatable_text
    assert five.stats["host"] == {"seconds": 0.25, "threads": 5}


def test_csv_has_the_figures_of_the_json():
    rows = run(FAKE, *TWO_LAUNCHES, stats="CSV").rows
    for row, kernel in zip(rows, run(FAKE, *TWO_LAUNCHES).kernels, strict=True):
        figures = kernel | kernel["counters"]
        plain = {key: str(value) for key, value in figures.items() if type(value) in (int, str)}
        assert {key: row[key] for key in plain} == plain
    assert (rows[0]["grid"], rows[0]["by_active_lanes.7"]) == ("1000x1x1", "10")
    assert [row["by_opcode.add"] for row in rows] == ["0", "1"]


def test_csv_without_launches_has_its_header():
    assert run("true", stats="csv").stats_text.startswith("name,grid,block,")


def test_counters_are_all_explained():
    listed = [line.split()[0] for line in heddle("counters").stdout.splitlines()]
    assert listed == list(run("true").counters)


def test_names_stay_text():
    steps = ["send", '=HYPERLINK("a","b")', "send", "\x1b[2Jcafé\udcff", "warn", "\x1b]0;title\x07"]
    as_csv, as_json = run(FAKE, *steps, stats="csv"), run(FAKE, *steps)
    assert [row["name"] for row in as_csv.rows] == ['\'=HYPERLINK("a","b")', "?[2Jcafé?"]
    assert [kernel["name"] for kernel in as_json.kernels] == ['=HYPERLINK("a","b")', "?[2Jcafé?"]
    assert "\x1b" not in as_json.stderr


def test_launches_are_listed_in_order_with_their_latest_records():
    steps = (
        "launch=2 finished=0 cycles=5 send late launch=0 finished=1 send early launch=2 cycles=8 send late"
    )
    result = run(FAKE, *steps.split())
    assert [(kernel["name"], kernel["cycles"]) for kernel in result.kernels] == [("early", 5), ("late", 8)]
    assert "2 launches" in result.stderr


def summary_rows(result):
    lines = result.stderr.splitlines()
    header = next(number for number, line in enumerate(lines) if line.startswith("kernel "))
    return [line.split() for line in lines[header + 1 :]]


def test_summary_groups_launches_and_shortens_names():
    template = "_ZN5space6reduceI" + "50" + "X" * 50 + "EEvPT_"
    steps = f"cycles=2000 warp_instructions=3000 send {template} send {SAXPY} send {SAXPY}"
    rows = summary_rows(run(FAKE, *steps.split(), settings=ROUND_GPU))
    assert [row[:7] for row in rows] == [
        ["saxpy", "2", "4,000", "4.00", "us", "6,000", "1.5"],
        ["space::reduce<...>", "1", "2,000", "2.00", "us", "3,000", "1.5"],
        ["total", "3", "6,000", "6.00", "us", "9,000", "1.5"],
    ]


def test_summary_stays_short():
    steps = [word for number in range(30) for word in ("send", f"k{number}")]
    result = run(FAKE, *steps)
    assert len(summary_rows(result)) == 22
    assert "(10 more;" in result.stderr


def test_many_launches_are_all_counted():
    result = heddle("run", FAKE, "cycles=3", "opcode.ld=1", "flood", 100_000)
    assert summary_rows(result)[0][:3] == ["flood", "100,000", "300,000"]


# After its launch overhead each of these runs for 1,000 cycles, on 10 cores with 40 schedulers.
@pytest.mark.parametrize(
    ("figures", "cause", "detail"),
    [
        ("dram.read_bytes=2000000 dram.write_bytes=1000000", "DRAM bandwidth", "89% of peak"),
        ("l2.busy_cycles=9000000", "L2 bandwidth", "100% of peak"),
        ("crossbar.reply_bytes=9000000", "crossbar bandwidth", "100% of peak"),
        ("lsu.busy_cycles=9000 shared.bank_conflicts=8000", "shared-memory bank conflicts", "90% of peak"),
        ("lsu.busy_cycles=9000 shared.loads=9000", "shared-memory bandwidth", "90% of peak"),
        ("lsu.busy_cycles=9000 lsu.global_loads=90 lsu.requests=90", "L1 bandwidth", "90% of peak"),
        ("lsu.busy_cycles=9000 lsu.global_loads=10 lsu.requests=320", "uncoalesced access", "32.0 lines"),
        ("busy.fp64=36000 scheduler.issue=25000", "fp64 pipeline", "90% of peak"),
        ("busy.int=25000 scheduler.issue=32000", "issue slots", "80% of peak"),
        ("dispatch.groups=1000", "work-group dispatch rate", "100% of peak"),
        ("cycles=1250", "launch overhead", "80% of the time"),
        ("grid=2 stall.memory=8000", "too few work-groups", "2 for 10 cores; then memory stalls"),
        ("grid=1 busy.sfu=4000", "too few work-groups", "then sfu pipeline"),
        ("stall.barrier=30000 stall.memory=10000", "barrier stalls", "75% of the time"),
        ("stall.memory=10000 stall.idle=30000", "idle cores", "75% of the time; then memory stalls"),
        ("stall.memory=40000 groups_per_core=2 occupancy_limit=2", "memory stalls", "25%, bound by shared"),
        ("stall.shared_memory=40000 grid=20", "shared memory stalls", "the grid fills 25%"),
        (
            "scheduler.issue=40000 core.divergent_branches=1 warp_instructions=10 thread_instructions=80",
            "issue slots",
            "divergence leaves 8.0 of 32 lanes",
        ),
    ],
)
def test_what_limited_a_kernel(figures, cause, detail):
    result = run(FAKE, "cycles=2000", *figures.split(), "send", "k", settings=ROUND_GPU)
    (kernel,) = result.kernels
    assert kernel["limited_by"] == cause
    assert detail in kernel["limited_by_detail"]
    assert f"{cause} ({kernel['limited_by_detail']})" in result.stderr
