"""Every setting moves a result in the direction that it should, and every counter counts something."""

import configparser
import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import clause_probes
import harness
import preemption_probes
import pytest
import test_bulk_copies
import test_clusters
import test_wgmma
import wave_probes
from probes import simulate
from test_matrix import probe as matrix_probe
from wave_probes import Probe, repeat

# A small GPU fills up with little work.
BASE = {"core.count": 4, "dram.channels": 2, "l2.slices_per_channel": 1, "l2.size": "256KiB"}

READ = "stream 64 256 4 1 0"  # 1 MiB
WRITE = "stream 64 256 4 0 1"
COPY = "stream 64 256 4 1 1"
L2_READ = "stream 8 256 4 1 0 " * 2  # the second pass hits
SCATTERED = "gather 16 256 288 0 1"  # every load to a row of its own
ONE_MISS = "chase 1 32 64 65 1"  # loads from DRAM, one at a time
PAGES = "chase 1 32 32 33 1 " * 2  # a load from each of 32 small pages, twice
EMPTY = "empty 512 64"
OPERANDS = "operands 4 512 8"
CROWDED = "operands 4 1024 32"  # half of a sub-core's warps can keep it busy, and so finish early
TICKETS = "tickets 16 256 1 0 4"
PRODUCTS = "matrix f16 1 256 16 0"
ASYNC_PRODUCTS = "wgmma " + test_wgmma.product(64)
BULK_COPIES = "pipeline 2"
BARRIERS = "barriers 4 64 40"
SWITCHED = {"context.random_interval": 100}

# A Probe runs on the r9nano.
WAIT = "s_waitcnt vmcnt(0) lgkmcnt(0)"
ARITHMETIC = Probe(
    repeat(16, "v_add_f32 v6, v6, v6; v_rcp_f32 v7, v6; v_xor_b32 v8, v0, v0; s_add_u32 s6, s6, 1; s_nop 0"),
    threads=1024,
)
SCALAR = Probe(repeat(16, "s_add_u32 s6, s6, 1; s_nop 0; s_branch 0"), threads=1024)
ACCESSES = Probe(
    repeat(8, "flat_load_dword v6, v[4:5]; ds_read_b32 v7, v1; ds_read_b32 v8, v1") + f"; {WAIT}",
    threads=1024,
    lds=4096,
)
SCATTERED_WORDS = Probe("v_lshlrev_b32 v1, 7, v0; v_or_b32 v4, v2, v1; flat_load_dword v6, v[4:5]")
CROWD = Probe("s_sleep 20", groups=64, threads=128, lds=1024)

# These run on the hd5870.
BUNDLES = "clauses chain 4 256 2"
EXPORTS = "clauses write_words 8 256 8 write_bytes 8 256 2"


def cycles(result):
    return result.kernels[-1]["cycles"]


def figure(name):
    return lambda result: result.total[name]


def counter(name):
    return lambda result: result.counters[name]


def printed(result):
    """The figure of a run of one microbenchmark."""
    (value,) = result.figures.values()
    return value


@dataclass(frozen=True)
class Case:
    """Changing the setting from `better` to `worse` raises the metric of the command's run."""

    better: object
    worse: object
    command: str | Probe
    metric: Callable[[harness.Result], float] = cycles
    settings: Mapping[str, object] = field(default_factory=dict)
    status: int | None = 0


def arithmetic_cases():
    older = {"gpu.compute_capability": 80}  # later ones convert integers in the integer pipeline
    for name in ("int", "int_mul", "fp32", "fp64", "sfu", "convert"):
        yield f"latency.{name}", Case(20, 40, f"micro op_latency/{name}", printed, older)
        yield f"interval.{name}", Case(16, 8, f"micro op_rate/{name}", printed, older)


CASES = {
    "dispatch.launch_latency": Case(1000, 2000, "empty 1 32"),
    "dispatch.turnaround": Case(400, 800, EMPTY),
    "dispatch.warp_interval": Case(0, 50, EMPTY),
    "dispatch.rate": Case(1000, 20, EMPTY),
    "dispatch.max_kernels": Case(
        2, 1, "&chase 1 32 9 1 9 &chase 1 32 9 1 9", lambda run: run.stats["elapsed_ns"]
    ),
    "dispatch.preemption": Case("switch", "drain", "preemption busy 4"),
    "context.control_size": Case(128, 1024, BARRIERS, counter("context.saved_bytes"), SWITCHED),
    "context.random_interval": Case(0, 100, BARRIERS),
    "core.count": Case(8, 4, EMPTY),
    "core.clock": Case(2000, 1000, OPERANDS, figure("time_ns")),
    "core.warp_size": Case(64, 16, "operands 1 64 1", figure("warp_instructions")),
    "core.divergence": Case("independent", "stack", "relay 1 4", lambda run: run.status, status=None),
    "gpu.processor": Case("gfx803", "gfx900", SCALAR, lambda run: run.status, status=None),
    "core.issue_period": Case(4, 8, SCALAR),
    "core.issue_width": Case(5, 1, ARITHMETIC),
    "core.scoreboard": Case("true", "false", ARITHMETIC, settings={"latency.sfu": 200, "latency.int": 200}),
    "core.wait_counter_limit": Case(15, 1, ACCESSES),
    "core.one_vector_pipeline": Case("false", "true", ARITHMETIC),
    "core.max_barrier_groups": Case(16, 4, CROWD),
    "core.scalar_registers": Case(3200, 800, CROWD),
    "core.scalar_register_granule": Case(16, 256, CROWD),
    "core.taken_branch_latency": Case(0, 40, "operands 1 32 8"),
    "latency.scalar": Case(4, 40, SCALAR),
    "interval.scalar": Case(4, 8, SCALAR),
    "latency.wait": Case(4, 40, SCALAR),
    "interval.wait": Case(4, 8, SCALAR),
    "lsu.banking": Case("warp", "quad", "micro stride/float:3", printed),
    "shared.separate": Case("true", "false", ACCESSES, settings={"l1.size": "128KiB"}),
    "shared.group_granule": Case(512, "32KiB", CROWD),
    "shared.pass_lanes": Case(32, 8, ACCESSES),
    "l1.fill_size": Case(32, 128, SCATTERED_WORDS, counter("crossbar.reply_bytes")),
    "latency.bundle": Case(8, 16, BUNDLES),
    "interval.bundle": Case(4, 8, BUNDLES),
    "clause.alu_wavefronts": Case(2, 1, BUNDLES),
    "clause.switch_latency": Case(40, 400, BUNDLES),
    "export.width": Case(64, 1, EXPORTS, figure("cycles")),
    "l2.write_rate": Case(0, 1, WRITE, counter("l2.busy_cycles")),
    "core.subcores": Case(4, 2, OPERANDS),
    "core.max_threads": Case(2048, 1024, EMPTY),
    "core.max_groups": Case(32, 8, EMPTY),
    "core.max_group_threads": Case(128, 256, "empty 1 256", lambda run: len(run.kernels), status=None),
    "core.registers": Case(65536, 4096, EMPTY),
    "core.register_granule": Case(256, 8192, EMPTY),
    "core.scheduler": Case("gto", "lrr", OPERANDS, counter("core.warp_cycles")),
    "core.fetch_group": Case(4, 8, CROWDED, counter("core.warp_cycles"), {"core.scheduler": "two-level"}),
    "core.instruction_buffer": Case(8, 1, "operands 1 32 8"),
    "core.collectors": Case(4, 1, OPERANDS, settings={"core.register_ports": 1}),
    "core.collectors_per_class": Case("true", "false", OPERANDS, settings={"core.collectors": 1}),
    "core.register_banks": Case(4, 1, OPERANDS, counter("registers.bank_conflicts")),
    "core.register_ports": Case(2, 1, OPERANDS),
    "core.register_bank_offset": Case(
        "true", "false", "micro op_rate/fp32", settings={"core.register_ports": 1, "core.scheduler": "lrr"}
    ),
    "core.barrier_latency": Case(20, 40, "barriers 1 64 10"),
    "core.fence_latency": Case(20, 400, "fences 1 32 4"),
    "assembler.fold": Case("true", "false", READ, counter("scheduler.issue")),
    "assembler.schedule": Case("true", "false", "unrolled 1 32"),
    **dict(arithmetic_cases()),
    "latency.fp16": Case(6, 12, "matrix half_pairs 1 32 64 0"),
    "interval.fp16": Case(1, 8, "matrix half_pairs 1 1024 64 0"),
    "core.matrix_unit": Case("true", "false", PRODUCTS, lambda run: run.status, status=None),
    "latency.tensor": Case(20, 80, "matrix f16 1 32 16 0"),
    "interval.tensor": Case(2, 8, PRODUCTS),
    "tensor.interval": Case(2, 8, ASYNC_PRODUCTS),
    "tensor.latency": Case(60, 600, ASYNC_PRODUCTS),
    "tensor.queue": Case(512, 0, ASYNC_PRODUCTS),
    "bulk.latency": Case(100, 400, BULK_COPIES),
    "bulk.interval": Case(1, 16, BULK_COPIES),
    "bulk.requests": Case(256, 4, BULK_COPIES),
    "core.service_latency": Case(1000, 3000, "units system"),
    "texture.size": Case("128KiB", "8KiB", "units", counter("texture.misses")),
    "texture.ways": Case(64, 1, "units sparse", counter("texture.misses"), {"texture.size": "8KiB"}),
    "texture.rate": Case(4, 1, "units"),
    "texture.latency": Case(50, 500, "units sparse"),
    "latency.branch": Case(10, 30, "operands 1 32 8"),
    "interval.branch": Case(1, 30, "barriers 1 1024 10"),
    "latency.memory": Case(1, 30, "gather 1 32 1 0 20"),
    "interval.memory": Case(2, 16, "banks 1 512 1 32 128"),
    "icache.size": Case("128KiB", "4KiB", "long_code 1 32 3", counter("icache.misses")),
    "icache.ways": Case(
        1, 8, "long_code 1 32 3", counter("icache.misses"), {"icache.size": "12KiB", "icache.prefetch": 0}
    ),
    "icache.latency": Case(4, 60, "long_code 1 32 3"),
    "icache.prefetch": Case(4, 0, "long_code 1 32 1"),
    "lsu.queue": Case(1000, 2, "banks 1 512 4 32 512", counter("stall.lsu_queue")),
    "lsu.coalescing": Case("warp", "half-warp", "gather 1 32 1 0 1", counter("lsu.requests")),
    "lsu.interleave_local": Case("true", "false", "local_array 1 32 16", counter("lsu.sectors")),
    "lsu.shuffle_latency": Case(24, 48, "micro op_latency/shuffle", printed),
    "shared.size": Case("128KiB", "32KiB", "empty 256 32 0 0 8192"),
    "shared.granule": Case("8KiB", "224KiB", "chase 1 32 512 1 2", counter("l1.read_misses")),
    "shared.reserved": Case(0, "32KiB", "empty 256 32 0 0 8192"),
    "shared.banks": Case(32, 16, "banks 1 512 1 32 128"),
    "shared.ports": Case(2, 1, "banks 1 512 4 32 512"),
    "shared.latency": Case(23, 46, "banks 1 32 1 32 128"),
    "shared.conflict_latency": Case(0, 2, "banks 1 32 4 32 512"),
    "cluster.gpc_cores": Case(6, 4, "clusters placement", settings={"core.count": 9}),
    "cluster.latency": Case(100, 1000, "clusters exchanges"),
    "cluster.width": Case(64, 1, "clusters exchanges"),
    "constant.size": Case("8KiB", "2KiB", "constants 1 32 32 1 2"),
    "constant.ways": Case(16, 1, "constants 1 32 16 8 2", settings={"constant.size": "2KiB"}),
    "constant.latency": Case(28, 56, "constants 1 32 4 1 4"),
    "l1.enabled": Case("true", "false", "gather 1 32 1 0 8"),
    "l1.size": Case("256KiB", "64KiB", "chase 1 32 512 1 2", settings={"shared.size": "32KiB"}),
    "l1.reserved": Case(0, "192KiB", "chase 1 32 512 1 2"),
    "l1.ways": Case(64, 1, "chase 1 32 200 2048 2", settings={"l1.indexing": "random"}),
    "l1.indexing": Case("prime", "random", "micro latency:192", printed),
    "l1.tag_banks": Case(4, 1, "micro stride/float:9", printed),
    "tlb.entries": Case(64, 4, PAGES, settings={"tlb.page_size": 4096}),
    "tlb.page_size": Case(65536, 4096, PAGES),
    "tlb.latency": Case(10, 100, PAGES, settings={"tlb.page_size": 4096}),
    "l1.banks": Case(4, 1, "gather 1 1024 1 0 16"),
    "l1.latency": Case(30, 60, "gather 1 32 1 0 8"),
    "l1.mshrs": Case(256, 4, READ),
    "l1.merge_across_warps": Case("true", "false", "gather 1 256 0 0 1", counter("crossbar.requests")),
    "l1.write_policy": Case("back", "through", "update 1 32 8", counter("crossbar.request_bytes")),
    "memory.perfect": Case("true", "false", READ),
    "crossbar.credits": Case(256, 4, WRITE),
    "crossbar.overlap": Case(20, 0, ONE_MISS),
    "crossbar.latency": Case(20, 60, ONE_MISS),
    "crossbar.core_width": Case(64, 8, L2_READ),
    "crossbar.slice_width": Case(64, 16, L2_READ),
    "crossbar.write_width": Case(64, 8, WRITE),
    "l2.sides": Case(1, 2, "micro latency:192", printed, {"l1.enabled": "false"}),
    "l2.side_latency": Case(50, 200, ONE_MISS),
    "l2.indexing": Case("even", "random", "micro latency:112", printed, {"l1.enabled": "false"}),
    "l2.merge_interval": Case(0, 4, "micro scatter:8", counter("l2.busy_cycles")),
    "l2.size": Case("256KiB", "64KiB", L2_READ),
    "l2.slices_per_channel": Case(2, 1, L2_READ),
    "l2.ways": Case(64, 1, "gather 4 256 2048 0 1 " * 2, counter("l2.read_misses")),
    "l2.width": Case(64, 16, L2_READ),
    "l2.latency": Case(50, 100, ONE_MISS),
    "l2.mshrs": Case(256, 4, READ),
    "l2.atomic_interval": Case(1, 4, TICKETS),
    "dram.channels": Case(3, 2, READ),
    "dram.interleave": Case(256, 1048576, READ),
    "dram.clock": Case(2000, 1000, READ),
    "dram.bus_width": Case(128, 64, READ),
    "dram.banks": Case(64, 2, SCATTERED),
    "dram.row_size": Case("2KiB", 128, READ, counter("dram.row_misses")),
    "dram.scheduler": Case("fr-fcfs", "fcfs", READ, settings={"dram.banks": 2}),
    "dram.queue": Case(64, 2, READ, settings={"dram.banks": 2}),
    "dram.max_bypasses": Case(32, 1, READ, settings={"dram.banks": 2}),
    "dram.write_batch": Case(32, 1, COPY),
    "dram.latency": Case(100, 200, ONE_MISS),
    "dram.t_cl": Case(20, 60, ONE_MISS),
    "dram.t_rcd": Case(20, 60, ONE_MISS),
    "dram.t_rp": Case(20, 60, ONE_MISS, settings={"dram.banks": 2}),
    "dram.t_ras": Case(80, 160, SCATTERED, settings={"dram.banks": 2}),
    "dram.t_rrd": Case(4, 16, SCATTERED),
    "dram.t_turnaround": Case(0, 100, COPY),
    "dram.t_refi": Case(4000, 600, READ),
    "dram.t_rfc": Case(0, 300, READ),
}

# The other words of each choice.
FURTHER_CASES = {
    "core.scheduler": Case("two-level", "lrr", CROWDED, counter("core.warp_cycles")),
    "l1.write_policy": Case("through", "evict", "update 1 32 8", counter("l1.read_misses")),
}
ALL_CASES = [*CASES.items(), *FURTHER_CASES.items()]


@functools.cache
def _run(command, settings, status):
    if isinstance(command, Probe):
        return wave_probes.simulate([command], dict(settings), status=status)
    if command.startswith("clauses "):
        return clause_probes.simulate(command.removeprefix("clauses "), dict(settings))
    if command.startswith("clusters "):
        return test_clusters.run(command.removeprefix("clusters "), settings=dict(settings))
    if command.startswith("preemption "):
        return preemption_probes.simulate(command.removeprefix("preemption "), dict(settings))
    if command == BULK_COPIES:
        return test_bulk_copies.passed(*command.split(), settings=dict(settings))
    if command.startswith("wgmma "):
        return test_wgmma.loop(command.removeprefix("wgmma "), settings=dict(settings))
    if command.startswith("matrix "):
        result = matrix_probe(command.removeprefix("matrix "), dict(settings), gpu=None)
        assert status is None or result.status == status, result
        return result
    return simulate(command, dict(settings), status=status, options=["--max-cycles", 10_000_000])


def run_case(name, case, value):
    return _run(case.command, tuple({**BASE, **case.settings, name: value}.items()), case.status)


@pytest.mark.parametrize(
    ("name", "case"), ALL_CASES, ids=[f"{name}={case.worse}" for name, case in ALL_CASES]
)
def test_a_setting_moves_its_result(name, case):
    assert case.metric(run_case(name, case, case.better)) < case.metric(run_case(name, case, case.worse))


def test_every_setting_has_a_case():
    config = configparser.ConfigParser(interpolation=None)
    config.read_string("[file]\n" + harness.heddle("config", "h100").stdout)
    listed = {f"{section}.{key}" for section in config for key in config[section]} - {"file.format"}
    listed.remove("context.random_seed")  # which has no direction; test_contexts.py varies it

    # Those that a program sees through the runtime are tested with it.
    rows = (harness.ROOT / "src" / "base" / "tables" / "device_settings.def").read_text()
    of_the_device = {".".join(name) for name in re.findall(r"^\w+\((\w+), (\w+),", rows, re.MULTILINE)}
    runtime_tests = (harness.ROOT / "tests" / "test_runtime.py").read_text()
    assert listed - {name for name in of_the_device if name in runtime_tests} <= set(CASES) <= listed


def test_every_counter_counts_something():
    everything = (
        f"{COPY} {TICKETS} {OPERANDS} local_array 4 64 16 fences 1 32 2 bypass 1 32 constants 1 32 4 1 2"
    )
    starved = {"l1.mshrs": 64, "crossbar.credits": 64, "l2.mshrs": 8, "dram.queue": 2}
    starved |= {"core.collectors": 1, "core.collectors_per_class": "false", "core.register_ports": 1}
    runs = [
        simulate(
            f"{everything} barriers 1 256 4 banks 1 512 4 32 512 gather 1 256 0 0 2 gather 1 32 32 0 1", BASE
        ),
        simulate(everything, BASE | starved),
        simulate("update 1 32 2", BASE | {"l1.write_policy": "back"}),
        simulate("micro op_latency divergence:2", BASE),
        simulate("units system", BASE),
        test_clusters.run("exchanges"),
        simulate(BARRIERS, BASE | SWITCHED),
        *(_run(command, tuple(BASE.items()), 0) for command in (PRODUCTS, BULK_COPIES, ACCESSES, EXPORTS)),
    ]
    assert [name for name in runs[0].counters if not any(run.counters[name] for run in runs)] == []
