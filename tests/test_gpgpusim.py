"""GPGPU-Sim's configuration files, and its names for statistics. The GPUs here are made up."""

import configparser
import re

import pytest
from harness import EXAMPLES, FAKE, ROOT, compile_cuda, heddle, joined_examples, run

MODERN = """\
# A small GPU
-gpgpu_compute_capability_major 8
-gpgpu_compute_capability_minor 6
-gpgpu_n_clusters 3
-gpgpu_n_cores_per_cluster 2
-gpgpu_clock_domains 1000:2000:1500:3000.5
-gpgpu_kernel_launch_latency 900
-gpgpu_shader_core_pipeline 1536:32
-gpgpu_shader_cta 12
-gpgpu_shader_registers 49152
-gpgpu_num_sched_per_core 4
-gpgpu_scheduler lrr
-gpgpu_num_reg_banks 16
-gpgpu_enable_specialized_operand_collector 0
-gpgpu_operand_collector_num_units_gen 12
-gpgpu_num_sp_units 4
-gpgpu_num_int_units 2
-gpgpu_num_dp_units 1
-gpgpu_num_sfu_units 4
-ptx_opcode_latency_int 3,11,6,7,90,19
-ptx_opcode_initiation_int 1,1,2,3,9,4
-ptx_opcode_latency_fp 4,9,5,6,40
-ptx_opcode_initiation_fp 1,1,1,2,4
-ptx_opcode_initiation_dp 8,8,8,8,100
-gpgpu_adaptive_cache_config 1
-gpgpu_unified_l1d_size 96
-gpgpu_shmem_option 0,16,32,64
-gpgpu_shmem_size 65536
-gpgpu_shmem_num_banks 32
-gpgpu_shmem_warp_parts 1
-gpgpu_coalesce_arch 86
-gpgpu_cache:dl1 S:8:128:32,L:T:m:L:L,A:200:8,16:0,32
-gpgpu_l1_banks 4
-gpgpu_l1_latency 27
-gpgpu_cache:il1 N:16:128:4,L:R:f:N:L,S:2:48,4
-gpgpu_const_cache:l1 N:16:128:2,L:R:f:N:L,S:2:64,4
-gpgpu_n_mem 3
-gpgpu_n_sub_partition_per_mchannel 2
-gpgpu_cache:dl2 S:64:128:12,L:B:m:L:P,A:96:4,32:0,32
-gpgpu_cache:dl2_texture_only 0
-icnt_flit_size 40
-gpgpu_l2_rop_latency 150
-dram_latency 70
-gpgpu_dram_buswidth 2
-gpgpu_n_mem_per_ctrlr 2
-dram_data_command_freq_ratio 4  # four transfers to a command
-gpgpu_frfcfs_dram_sched_queue_size 48
-gpgpu_mem_addr_mapping dramid@9;{zeros}.0000RRRR.RRRRRRRR.BBBCCCCC.BCCSSSSS
-gpgpu_dram_timing_opt "nbk=8:CCD=2:RRD=7:RCD=15:RAS=30:RP=14:RC=50:
                        CL=16:WL=4:CDLR=6:WR=12"
""".format(zeros=".".join(["00000000"] * 4))

# As files were before caches had sectors and DRAM's timings had names.
OLD = """\
-gpgpu_compute_capability_major 2
-gpgpu_n_clusters 2 -gpgpu_n_cores_per_cluster 2 -gpgpu_n_mem 2
-gpgpu_shader_core_pipeline 768:32:16
-gpgpu_shader_registers 32768
-gpgpu_cache:dl1 16:128:6,F:L:m:N,A:32:8,8
-gpgpu_cache:dl2 32:256:4,L:B:m:W:L,A:16:4,4
-gpgpu_scheduler two_level_active:6:0:1
-gpgpu_dram_scheduler 0
-gpgpu_dram_timing_opt 4:2:5:11:20:10:30:9:4:5:13
"""


@pytest.fixture
def write(tmp_path):
    def write_file(text, name="gpgpusim.config"):
        path = tmp_path / name
        path.write_bytes(text.encode())
        return path

    return write_file


def settings_of(path, *options):
    result = heddle("config", path, *options)
    assert result.status == 0, result
    parser = configparser.ConfigParser(inline_comment_prefixes="#")
    parser.read_string("[top]\n" + result.stdout)
    return {f"{section}.{key}": value for section in parser for key, value in parser[section].items()}


def check(path, expected):
    wanted = dict(pair.split("=") for pair in expected.split())
    found = settings_of(path)
    assert {key: found[key] for key in wanted} == wanted


def test_a_modern_file(write):
    expected = """
        gpu.compute_capability=86 memory.size=48GiB core.count=6 core.clock=1000 dispatch.launch_latency=900
        core.max_threads=1536 core.max_groups=12 core.registers=49152 core.subcores=4 core.scheduler=lrr
        core.register_banks=4 core.collectors=3 core.collectors_per_class=false
        latency.int=3 latency.int_mul=7 latency.fp32=6 lsu.shuffle_latency=19
        interval.int=2 interval.int_mul=6 interval.fp32=2 interval.fp64=32 interval.memory=4
        shared.separate=false shared.size=64KiB shared.granule=16KiB shared.pass_lanes=32 lsu.coalescing=warp
        l1.size=96KiB l1.ways=32 l1.mshrs=200 l1.fill_size=32 l1.write_policy=through l1.banks=4 l1.latency=27
        icache.size=8KiB constant.size=4KiB constant.ways=2 tlb.entries=0
        crossbar.core_width=64 crossbar.latency=37 l2.latency=76 l2.size=576KiB l2.ways=12 l2.width=48
        l2.mshrs=96 dram.channels=3 dram.clock=6001 dram.bus_width=32 dram.latency=70 dram.queue=48
        dram.interleave=512 dram.row_size=4KiB dram.banks=8 dram.t_rrd=14 dram.t_rcd=30 dram.t_rp=28
        dram.t_ras=72 dram.t_cl=32 dram.t_turnaround=24 dram.t_rfc=0"""
    check(write(MODERN), expected)
    assert heddle("config", write(MODERN)).stderr == ""


def test_an_old_file(write):
    expected = """
        gpu.compute_capability=50 core.count=4 core.clock=500 core.max_group_threads=768 core.subcores=1
        core.scheduler=two-level core.fetch_group=6 shared.separate=true shared.size=16KiB shared.banks=16
        lsu.coalescing=half-warp l1.size=12KiB l1.fill_size=128 l1.write_policy=evict l2.size=64KiB
        dram.scheduler=fcfs dram.banks=4 dram.t_rrd=5 dram.t_rcd=11 dram.t_cl=9 dispatch.launch_latency=85"""
    check(write(OLD), expected)
    notes = heddle("config", write(OLD)).stderr
    assert "config:1: -gpgpu_compute_capability_major: gpu.compute_capability cannot be 20, and is 5" in notes
    assert "config:5: -gpgpu_cache:dl1: replacement cannot be F" in notes
    assert "config:6: -gpgpu_cache:dl2: lines cannot be 256 bytes" in notes
    assert "-gpgpu_kernel_launch_latency (left out): dispatch.launch_latency cannot be 0" in notes


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-gpgpu_n_clusters 5", "core.count=10"),
        ("-gpgpu_unified_l1d_size 0", "l1.size=96KiB"),
        ("-gpgpu_adaptive_cache_config 0", "l1.size=32KiB shared.separate=true"),
        ("-gpgpu_cache:dl1 none", "l1.enabled=false shared.separate=true"),
        ("-gpgpu_cache:dl1 S:1:128:512,L:B:m:L:L,A:8:8,8", "l1.ways=64 l1.write_policy=back"),
        ("-gpgpu_cache:dl2 none", "l2.size=768 l2.ways=1"),
        ("-gpgpu_const_cache:l1 N:1:32:8,L:R:f:N:L,S:2:64,4", "constant.size=256 constant.ways=2"),
        ("-gpgpu_gmem_skip_L1D 1", "l1.enabled=false"),
        ("-gpgpu_perfect_mem", "memory.perfect=true"),
        ("-gpgpu_l2_rop_latency 0", "crossbar.latency=1 l2.latency=1"),
        ("-gpgpu_l2_rop_latency 2000", "dispatch.turnaround=2000 dispatch.launch_latency=2000"),
        ("-gpgpu_num_reg_banks 24", "core.register_banks=4"),
        ("-gpgpu_num_tensor_core_units 2 -ptx_opcode_initiation_tensor 32", "interval.tensor=16"),
        ("-gpgpu_scheduler warp_limiting:2:4", "core.scheduler=gto"),
        ("-gpgpu_frfcfs_dram_sched_queue_size 0", "dram.queue=4096"),
        ("-dram_seperate_write_queue_enable 1 -dram_write_queue_size 64:50:30", "dram.write_batch=20"),
        ("-gpgpu_compute_capability_minor 0", "memory.size={a100}"),
    ],
)
def test_an_appended_option(write, line, expected):
    check(write(MODERN + line), expected.format(a100=settings_of("a100")["memory.size"]))


def test_unmapped_options_are_listed_once(write):
    extra = "-my_prefetcher on\n-gpgpu_simd_model 1\n-gpgpu_flush_l2_cache 1\n-offset -1\n-my_prefetcher off"
    heading, listing = heddle("config", write(MODERN + extra)).stderr.split("\n", 1)
    assert "not mapped" in heading
    assert listing.split() == ["-gpgpu_flush_l2_cache", "-my_prefetcher", "-offset"]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r").rstrip(),
        lambda text: text.replace(" ", "\t\u00a0").replace("\n", ' # "why" -not\n\n  '),
        lambda text: re.sub(r"(?<=\d)([,:])(?=\d)", r" \1 ", text).replace("=", " = "),
        lambda text: text.replace('"', ""),
        str.upper,
        str.lower,
    ],
)
def test_spelling_does_not_matter(write, change):
    assert settings_of(write(change(MODERN), "OTHER.Config")) == settings_of(write(MODERN))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("-gpgpu_n_mem many", "-gpgpu_n_mem cannot be 'many'"),
        ("-gpgpu_n_mem -2", "whole number"),
        ("-gpgpu_n_mem 2.5", "whole number"),
        ("-gpgpu_n_mem 1e30", "whole number"),
        ("-gpgpu_n_mem\n-gpgpu_shader_cta 4", "has no value"),
        ("-gpgpu_n_mem 0", "dram.channels cannot be '0'"),
        ("-gpgpu_n_mem 4 8", "expected '-option value'"),
        ("-gpgpu_n_mem=4", "expected '-option value'"),
        ("gpgpu_n_mem 4", "expected '-option value'"),
        ("-gpgpu_n_clusters 99999", "core.count cannot be"),
        ("-gpgpu_num_sched_per_core 0", "core.subcores cannot be '0'"),
        ("-gpgpu_perfect_mem 2", "0 or 1"),
        ("-gpgpu_clock_domains 0:1:1:1", "in MHz"),
        ("-gpgpu_clock_domains 1000:1000", "in MHz"),
        ("-ptx_opcode_latency_fp 4,4", "ADD,MAX,MUL,MAD,DIV"),
        ("-gpgpu_cache:dl1 S:4:128", "geometry"),
        ("-gpgpu_cache:dl1 S:0:128:4,L:T:m:L:L,A:8:8,8", "geometry"),
        ("-gpgpu_cache:dl1 S:4:128:4,L:Q:m:L:L,A:8:8,8", "geometry"),
        ("-gpgpu_dram_timing_opt nbk=8:CL=3", "NAME=CYCLES"),
        ('-gpgpu_dram_timing_opt "nbk=8:\n-gpgpu_n_mem 2', "closing quote"),
        ("-gpgpu_mem_addr_mapping dramid@8;RRCC", "64 bits"),
        ("-config other.config", "not supported"),
    ],
)
def test_a_bad_line_is_refused(write, line, cause):
    path = write((MODERN + line).replace("\n", "\r\n"))
    result = heddle("config", path)
    message = result.stderr.splitlines()[-1]
    assert (result.status, result.stdout) == (125, "")
    assert message.startswith(f"heddle: {path}:{len(MODERN.splitlines()) + 1}: ")
    assert cause in message


@pytest.mark.parametrize(
    ("text", "cause"), [("", "no GPU"), ("-trace_enabled 1", "no GPU"), ("-\0g\0", "UTF-16")]
)
def test_a_file_that_is_no_configuration(write, text, cause):
    result = heddle("config", write(text))
    assert result.status == 125
    assert cause in result.stderr


def test_an_import_is_like_any_other_gpu(write):
    path = write(MODERN)
    assert settings_of(write(heddle("config", path).stdout, "copy.ini")) == settings_of(path)
    derived = write("base = gpgpusim.config\ncore.count = 9", "derived.ini")
    assert settings_of(derived) == settings_of(path, "--set", "core.count=9")


def test_the_manual_names_every_option():
    table = (ROOT / "src" / "cli" / "gpgpusim" / "table.def").read_text()
    manual = (ROOT / "docs" / "gpgpusim.md").read_text()
    options = re.findall(r'^[A-Z]+\(\w+, "([^"]+)"', table, re.MULTILINE)
    assert len(options) > 50
    assert [name for name in options if f"`{name.removeprefix('gpgpu_')}" not in manual] == []


def kernels_in(text):
    """The `name = value` lines after each kernel's name."""
    parts = re.split(r"^(?=kernel_name = )", text, flags=re.MULTILINE)[1:]
    return [dict(re.findall(r"^\t?(.+?) = (.*)$", part, re.MULTILINE)) for part in parts]


CLOSING = "GPGPU-Sim: *** exit detected ***\n"
BREAK = "GPGPU-Sim: ** break due to reaching the maximum cycles (or instructions) **\n"


@pytest.mark.parametrize("text", [MODERN, OLD], ids=["modern", "old"])
def test_a_program_runs_and_is_reported(write, text):
    program = compile_cuda(joined_examples(sorted(path.stem for path in EXAMPLES.glob("*.cu"))))
    result = run(program, "transpose", gpu=write(text), options=["--stats-gpgpusim"])
    assert result.status == 0
    assert result.stdout.startswith("PASS\n")
    (printed,), (kernel,) = kernels_in(result.stdout), result.kernels
    assert printed["kernel_name"].startswith("_ZN")
    assert int(printed["gpu_tot_sim_cycle"]) == kernel["cycles"]
    assert 0 < float(printed["gpu_occupancy"].removesuffix("%")) <= 100 * kernel["occupancy"]


def fake(*steps, **arguments):
    settings = {"core.count": 2, "core.clock": 1000}
    return run(FAKE, *steps, settings=settings, options=["--stats-gpgpusim"], **arguments)


def test_totals_run_on_and_rates_do_not():
    first = """cycles=100 thread_instructions=3200 warp_instructions=110 l1.read_hits=5 l1.read_misses=7
        l1.read_merges=2 l1.writes=9 l2.read_hits=10 l2.read_misses=30 l2.write_hits=4 l2.write_misses=6
        dram.read_bytes=640 dram.write_bytes=64 core.warp_cycles=1600 stall.idle=400 send a"""
    result = fake(*first.split(), "cycles=400", "send", "b", "time", 500)
    one, two = kernels_in(result.stdout)
    assert (one["gpu_ipc"], one["gpu_occupancy"], one["L2_BW"]) == ("32.0000", "25.0000%", "16.0000 GB/Sec")
    l1, l2 = "Total_core_cache_stats_breakdown[GLOBAL_ACC_", "L2_cache_stats_breakdown[GLOBAL_ACC_"
    expected = {
        "kernel_name": "b",
        "kernel_launch_uid": "2",
        "gpu_sim_cycle": "400",
        "gpu_tot_sim_cycle": "500",
        "gpu_sim_insn": "3200",
        "gpu_tot_sim_insn": "6400",
        "gpgpu_n_tot_w_icount": "220",
        "gpu_ipc": "8.0000",
        "gpu_tot_ipc": "12.8000",
        "L2_BW": "4.0000 GB/Sec",
        l1 + "R][HIT]": "10",
        l1 + "R][MSHR_HIT]": "4",
        l1 + "R][TOTAL_ACCESS]": "24",
        l1 + "W][TOTAL_ACCESS]": "18",
        l2 + "R][HIT]": "20",
        l2 + "R][TOTAL_ACCESS]": "80",
        l2 + "W][HIT]": "8",
        l2 + "W][TOTAL_ACCESS]": "20",
        "total dram reads": "40",
        "total dram writes": "4",
        "gpgpu_simulation_time": "0 days, 0 hrs, 0 min, 1 sec (1 sec)",
        "gpgpu_simulation_rate": "2000 (cycle/sec)",
        "gpgpu_silicon_slowdown": "500000x",
    }
    assert {name: two[name] for name in expected} == expected
    assert "\n\t" + l2 in result.stdout  # the scripts need the indent
    assert result.stdout.endswith("\n" + CLOSING)
    assert BREAK not in result.stdout


def test_a_name_stays_on_its_line():
    (kernel,) = kernels_in(fake("send", "a\ngpu_sim_cycle = 7\r\x1b").stdout)
    assert (kernel["kernel_name"], kernel["gpu_sim_cycle"]) == ("a?gpu_sim_cycle = 7??", "0")


def test_a_functional_run_has_no_timing():
    (kernel,) = kernels_in(fake("thread_instructions=64", "send", "a", functional=True).stdout)
    assert kernel["gpu_tot_sim_insn"] == "64"
    assert not [name for name in kernel if re.search("cycle|ipc|cache|dram", name)]


@pytest.mark.parametrize(
    ("reason", "is_closed"), [("max_cycles", True), ("device_fault", False), ("deadlock", False)]
)
def test_only_a_sound_run_is_closed(reason, is_closed):
    printed = fake("finished=0", "send", "a", "report", reason).stdout
    assert BREAK in printed
    assert (CLOSING in printed) == is_closed
