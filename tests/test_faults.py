"""--faults changes what the manual and the kernel's source predict, and never harms the simulator."""

import collections
import random
import re
import struct
from pathlib import Path

import harness
import pytest

HERE = Path(__file__).parent
GPUS = ["a40", "r9nano", "hd5770"]
LANES = {"a40": 32, "r9nano": 64, "hd5770": 64}
ITEMS = 64
ONE_CORE = {"core.count": 1}

# Each spends nearly all of its time in the loop, so the middle of a launch is there.
SPIN = "uint spin = id; for (uint i = 0; i < trips; i++) spin = spin * spin + i;"
START = "kernel void run(global uint *words) { uint id = get_global_id(0), trips = words[192];"
HOLD = f"""{START}
    uint held = ((volatile global uint *)words)[id];
    {SPIN}
    words[64 + id] = spin;
    words[id] = held + (trips << 16);
}}"""
HOLD_SHARED = f"""{START}
    volatile local uint tile[128];
    tile[id] = tile[64 + id] = words[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    {SPIN}
    words[64 + id] = spin;
    tile[64 + id] = 0xff;
    barrier(CLK_LOCAL_MEM_FENCE);
    words[id] = tile[id];
    words[128 + id] = tile[64 + id];
}}"""
BRANCH = f"""{START}
    if (id % 2) {{ {SPIN} words[64 + id] = spin; }}
    words[id] = 1;
}}"""
# Evergreen's compiler takes no recursion or atomics with results.
MIXED = """kernel void run(global uint *words) {
    local uint tile[64];
    uint id = get_local_id(0), value = words[id] + id, table[8];
    for (uint i = 0; i < 8; i++) table[i] = value * i;
    for (uint trip = 0; trip < words[192] / 100; trip++) {
        tile[id] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value += tile[(id * 7 + trip) % 64] + table[value % 8];
        table[id % 8] = value;
        for (uint i = 0; i < id % 7; i++) {
            if (value % 3 == 0) { value += words[i]; continue; }
            if (value % 11 == 0) break;
            value = value * 5 + tile[i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(words + 128 + value % 8, value);
    }
    atomic_xor(words + 64 + id, value);
}"""
INITIAL = [0x100 * item for item in range(ITEMS)] + [0] * 2 * ITEMS + [400]


class Bench:
    """Runs a kernel on one core, with and without faults."""

    def __init__(self, folder, gpu, source, groups=1, times=1, settings=ONE_CORE):
        self.folder, self.gpu, self.settings = folder, gpu, settings
        (folder / "kernel.cl").write_text(source)
        program = harness.compile_opencl(HERE / "opencl" / "run_on_file.c")
        self.command = [program, folder / "kernel.cl", folder / "data", groups, times]
        self.clean = self.run()
        assert self.clean.status == 0, self.clean
        self.cycles = self.clean.total["cycles"]
        self.middle = self.cycles * 2 // 3

    def run(self, *faults, options=(), command=None):
        (self.folder / "data").write_bytes(struct.pack(f"{len(INITIAL)}I", *INITIAL))
        if faults:
            (self.folder / "faults").write_text("\n".join(faults))
            options = [*options, "--faults", self.folder / "faults"]
        result = harness.run(
            *(command or self.command), gpu=self.gpu, settings=self.settings, options=options
        )
        result.words = struct.unpack(f"{len(INITIAL)}I", (self.folder / "data").read_bytes())
        return result

    def changes(self, result):
        """The bits that differ, by word."""
        pairs = enumerate(zip(self.clean.words, result.words, strict=True))
        return {index: clean ^ faulty for index, (clean, faulty) in pairs if clean != faulty}


def fates(result):
    return [note["fate"] for note in result.stats["faults"]]


def register_bit(gpu, register, lane, bit):
    """Of the first warp."""
    return (register * LANES[gpu] + lane) * 32 + bit


def refusal(tmp_path, content, *options):
    (tmp_path / "list").write_bytes(content)
    result = harness.heddle("run", *options, "--faults", tmp_path / "list", "--", "echo", "started")
    assert (result.status, result.stdout) == (125, "")
    return result.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("5 0 registers", "too few words"),
        ("5 0 registers 1 transient 2 3", "too many words"),
        ("-5 0 registers 1", "the cycle must be a whole number, not `-5`"),
        ("1e3 0 registers 1", "the cycle must be a whole number"),
        ("99999999999999999999 0 registers 1", "the cycle must be from 0 to"),
        ("5 4 registers 1", "there is no core 4: this GPU's are 0 to 3"),
        ("5 0 cache 1", "the structure must be registers, shared or stack, not `cache`"),
        (f"5 0 registers {65536 * 32}", "bit 2097152 is outside `registers`, which has 2097152 bits"),
        (f"5 0 registers {65536 * 32 - 1} transient 2", "bit 2097152 is outside"),
        (f"5 0 shared {2**64 - 1} transient 2", "is outside `shared`"),
        ("5 0 stack 1 stuck", "the kind must be"),
        ("5 0 stack 1 multi-bit", "multi-bit needs a width"),
        ("5 0 stack 1 transient 0", "the width must be from 1 to 64, not 0"),
        ("format = 2", "only `format = 1`"),
        ("5\0 \x000", "not plain text"),
    ],
)
def test_a_bad_line_is_refused_by_its_number_before_the_run(tmp_path, line, message):
    content = f"# a comment\r\n\r\n1 0 stack 1\r\n{line}\r\n".encode()
    complaint = refusal(tmp_path, content, "--gpu", "a40", "--set", "core.count=4")
    assert "list:4: " in complaint
    assert message in complaint


def test_other_bad_input_is_refused(tmp_path):
    assert "needs a timed run" in refusal(tmp_path, b"1 0 stack 1", "--functional")
    for path in (tmp_path / "missing", tmp_path):
        result = harness.heddle("run", "--faults", path, "--", "true")
        assert result.status == 125
        assert f"cannot read {path}" in result.stderr
    faults = tmp_path / "faults.json"
    faults.write_text("1 0 stack 1")
    assert harness.heddle("run", "--faults", faults, "--stats", faults, "--", "true").status == 125
    assert faults.read_text() == "1 0 stack 1"


def test_an_untidy_file_reads_like_a_clean_one(tmp_path):
    bench = Bench(tmp_path, "a40", HOLD)
    result = bench.run(
        "\ufeffFormat=1\r\n\t7,0, LDS  0x10 Stuck_At_1 # why\r\n; note\r 08 0 REGISTERS 3 multibit 2"
    )
    lines = [note["fault"] for note in result.stats["faults"]]
    assert lines == ["7 0 shared 16 stuck-at-1", "8 0 registers 3 transient 2"]


@pytest.mark.parametrize("gpu", GPUS)
def test_faults_that_hit_nothing_change_nothing(tmp_path, gpu):
    bench = Bench(tmp_path, gpu, HOLD, settings={"core.count": 2})
    result = bench.run(
        f"{bench.middle} 1 registers 0",
        f"{bench.middle} 0 registers 1500000",
        f"{bench.middle} 0 shared 200000",
        f"{bench.cycles - 1} 1 stack 0",
        f"{bench.cycles} 0 registers 0",
    )
    assert fates(result) == ["idle", "unallocated", "unallocated", "idle", "not_applied"]
    assert "hit an idle core" in result.stderr
    assert f"was not applied: kernels ran for {bench.cycles} cycles" in result.stderr
    assert (result.words, result.kernels) == (bench.clean.words, bench.clean.kernels)


def find_held(bench):
    """Flips a bit of another register in each of some lanes. Returns the one that holds HOLD's value."""
    count = bench.clean.kernels[0]["registers"]
    faults = [f"{bench.middle} 0 registers {register_bit(bench.gpu, n, n, 0)}" for n in range(count)]
    for register, fault in enumerate(faults):
        result = bench.run(fault, options=["--max-cycles", 2 * bench.cycles])
        if bench.changes(result) == {register: 1}:
            return register, result
    raise AssertionError("no register holds the value")


@pytest.mark.parametrize("gpu", GPUS)
def test_a_register_changes_one_lane_by_the_very_bits(tmp_path, gpu):
    bench = Bench(tmp_path, gpu, HOLD)
    register, result = find_held(bench)
    note = result.stats["faults"][0]
    assert [note[key] for key in ("fate", "kernel", "group", "warp")] == ["read", "run", "(0,0,0)", 0]
    assert (note["lane"], note["entry_bit"]) == (register, 0)
    name = {"a40": r"%r\d+", "r9nano": f"v{register}", "hd5770": rf"R{register // 4}\.{'xyzw'[register % 4]}"}
    assert re.fullmatch(name[gpu], note["entry"])
    assert f"of {note['entry']} in kernel run, block (0,0,0), warp 0, lane {register}" in result.stderr

    # Lane 9 holds 0x900, lane 11 0xb00, and lane 12 0xc00.
    result = bench.run(
        f"{bench.middle} 0 registers {register_bit(gpu, register, 5, 30)} multi-bit 3",
        f"{bench.middle} 0 registers {register_bit(gpu, register, 9, 8)} stuck-at-0 4",
        f"{bench.middle} 0 registers {register_bit(gpu, register, 11, 8)} stuck-at-1 4",
        f"{bench.middle} 0 registers {register_bit(gpu, register, 12, 15)} stuck-at-0",
    )
    held = {word: bits for word, bits in bench.changes(result).items() if word < ITEMS}
    assert held == {5: 0xC0000000, 6: 1, 9: 0x900, 11: 0x400}


@pytest.mark.parametrize("gpu", GPUS)
def test_a_load_that_is_on_its_way_overwrites_a_fault(tmp_path, gpu):
    bench = Bench(tmp_path, gpu, HOLD)
    register, _ = find_held(bench)
    trace = bench.run(options=["--trace-thread", "thread=3"]).stderr
    issued = int(re.search(r"^(\d+) .*(ld\.|_load_|VFETCH).* -> .*\b0x0*300\b", trace, re.M)[1])
    cycle = issued - bench.clean.kernels[0]["start_cycle"] + 50
    result = bench.run(f"{cycle} 0 registers {register_bit(gpu, register, 3, 0)}")
    assert (fates(result), bench.changes(result)) == (["overwritten"], {})


def test_a_scalar_register_changes_every_lane(tmp_path):
    source = HOLD.replace("= held + (trips << 16);", "= held + offset;").replace(
        "uint held", "uint offset = words[191], held"
    )
    bench = Bench(
        tmp_path, "r9nano", source.replace("words[64 + id] = spin", "offset += !spin; words[64 + id] = spin")
    )
    outcomes = []
    for number in range(12):
        fault = f"{bench.middle} 0 registers {(65536 + number) * 32 + 2}"
        result = bench.run(fault, options=["--max-cycles", 2 * bench.cycles])
        assert result.stats["faults"][0]["entry"] == f"s{number}"
        outcomes.append(bench.changes(result))
    assert dict.fromkeys(range(ITEMS), 4) in outcomes


@pytest.mark.parametrize("gpu", GPUS)
def test_shared_memory_is_struck_by_its_address(tmp_path, gpu):
    bench = Bench(tmp_path, gpu, HOLD_SHARED)
    result = bench.run(
        f"{bench.middle} 0 shared {7 * 32 + 13}",
        f"{bench.middle} 0 shared {(64 + 8) * 32}",
        f"0 0 shared {(64 + 9) * 32 + 1} stuck-at-0",
        f"0 0 shared {(64 + 10) * 32 + 1} stuck-at-1",
        f"{bench.middle} 0 shared {20 * 32 + 31} multi-bit 2",
    )
    assert fates(result) == ["read", "overwritten", "read", "never_read", "read"]
    assert bench.changes(result) == {7: 1 << 13, 128 + 9: 2, 20: 1 << 31, 21: 1}
    assert "hit bit 5 of shared address 0x1d in kernel run" in result.stderr


def test_a_bit_of_evergreens_stack_changes_one_work_items_path(tmp_path):
    bench = Bench(tmp_path, "hd5770", BRANCH)
    # The branch has pushed the mask that its end restores. Work-item 10 waits for that, and so is lost.
    result = bench.run(f"{bench.middle} 0 stack {64 + 10}")
    assert {word: result.words[word] for word in bench.changes(result)} == {10: INITIAL[10]}
    assert "of stack entry 0 in kernel run, block (0,0,0), warp 0, lane 10; it was read" in result.stderr
    # Work-item 11 finishes its side of the branch first.
    result = bench.run(f"{bench.middle} 0 stack {64 + 11}")
    assert {word: result.words[word] for word in bench.changes(result)} == {11: INITIAL[11]}
    assert fates(bench.run(f"{bench.middle} 0 stack {64 * 20}")) == ["unallocated"]


@pytest.mark.parametrize("gpu", ["a40", "r9nano"])
def test_a_lane_that_leaves_the_active_mask_stores_nothing(tmp_path, gpu):
    bench = Bench(tmp_path, gpu, HOLD)
    result = bench.run(f"{bench.middle} 0 stack 10")
    assert {word: result.words[word] for word in bench.changes(result)} == {10: INITIAL[10], 64 + 10: 0}
    result = bench.run(f"{bench.middle} 0 stack 0 stuck-at-0 {LANES[gpu]}")
    assert set(bench.changes(result)) == {first + lane for first in (0, 64) for lane in range(LANES[gpu])}


def test_a_path_that_resumes_outside_the_kernel_is_a_device_fault(tmp_path):
    bench = Bench(tmp_path, "a40", BRANCH)
    result = bench.run(f"{bench.middle} 0 stack {64 + 32 + 30}")
    assert result.stats["faults"][0]["entry"] == "stack entry 0's pc"
    assert result.stats["stop_reason"] == "device_fault"
    assert "a path resumes outside the kernel" in result.stderr


@pytest.mark.parametrize("gpu", GPUS)
def test_a_flipped_bit_travels_with_a_saved_context(tmp_path, gpu):
    bench = Bench(tmp_path, gpu, HOLD_SHARED, settings={**ONE_CORE, "context.random_interval": 2})
    assert bench.clean.counters["context.restores"] > 4
    # One that comes while the work-group is saved finds the core idle.
    result = bench.run(
        *(f"{bench.cycles // 2 + bench.cycles * word // 100} 0 shared {32 * word}" for word in range(20))
    )
    struck = [word for word, fate in enumerate(fates(result)) if fate != "idle"]
    assert len(struck) > 5
    assert bench.changes(result) == dict.fromkeys(struck, 1)


def test_the_clock_runs_through_launches_and_processes(tmp_path):
    bench = Bench(tmp_path, "a40", HOLD_SHARED, times=2)
    script = ["sh", "-c", '"$@" && "$@"', "sh", *bench.command]
    cycles = [kernel["cycles"] for kernel in bench.run(command=script).kernels]
    faults = [f"{sum(cycles[: n + 1]) - cycles[n] // 3} 0 shared {32 * n}" for n in range(4)]
    result = bench.run(
        *faults, f"{sum(cycles)} 0 shared 0", f"{cycles[0]} 0 shared 1 stuck-at-1", command=script
    )
    assert [note.get("launch") for note in result.stats["faults"]] == [0, 1, 0, 1, None, 1]
    assert result.words[:5] == (3, 0x101, 0x201, 0x301, 0x400)


def structure_bits(gpu, structure, tmp_path):
    complaint = refusal(tmp_path, f"0 0 {structure} {2**60}".encode(), "--gpu", gpu)
    return int(re.search(r"has (\d+) bits", complaint)[1])


def random_fault(generator, gpu, structure, cycles, bits):
    """Most fall where the first few warps are."""
    bit = generator.randrange(min(bits - 64, {"registers": 250000, "shared": 16000}.get(structure, bits)))
    if structure == "stack":
        each = {"a40": 64 + 32 * 96, "hd5770": 33 * 64}.get(gpu, 64)
        bit = generator.randrange(6) * each + generator.randrange(min(each, generator.choice([64, 400])))
    elif structure == "registers" and gpu in harness.AMD_PRESETS and generator.random() < 0.6:
        bit = bits - 3200 * 32 + generator.randrange(8000)
    kind = generator.choice(["transient", "transient", "stuck-at-0", "stuck-at-1"])
    return f"{generator.randrange(cycles)} 0 {structure} {bit} {kind} {generator.choice([1, 1, 1, 2, 8, 64])}"


def storm(tmp_path, gpu, structure, api, runs, *arguments):
    bench = Bench(tmp_path, gpu, MIXED, groups=6)
    compile_for = {"cuda": harness.compile_cuda, "hip": harness.compile_hip}.get(api)
    command = [compile_for(HERE / "faults" / "storm.cu"), *arguments] if compile_for else bench.command
    cycles = bench.run(command=command).total["cycles"]
    bits = structure_bits(gpu, structure, tmp_path)
    generator = random.Random(f"{gpu} {structure} {api}")
    ends, reads = collections.Counter(), 0
    for run in range(runs):
        switches = ["--set", "context.random_interval=2000"] if run % 3 == 2 else []
        faults = [
            random_fault(generator, gpu, structure, cycles, bits) for _ in range(generator.choice([4, 40]))
        ]
        result = bench.run(*faults, options=["--max-cycles", 3 * cycles, *switches], command=command)
        assert result.stats["stop_reason"] in ("finished", "device_fault", "deadlock", "max_cycles"), faults
        assert not re.search("Sanitizer|runtime error", result.stderr), (faults, result)
        ends[result.stats["stop_reason"]] += 1
        reads += fates(result).count("read")
    print(gpu, structure, api, dict(ends), reads)
    assert reads


STRUCTURES = ["registers", "shared", "stack"]
STORMS = [("a40", "cuda"), ("r9nano", "opencl"), ("hd5770", "opencl")]


@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize(("gpu", "api"), STORMS)
def test_a_storm_of_faults_does_not_harm_the_simulator(tmp_path, gpu, api, structure):
    storm(tmp_path, gpu, structure, api, 6)


@pytest.mark.long
@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize(("gpu", "api"), [*STORMS, ("a40", "opencl"), ("r9nano", "hip"), ("mi210", "hip")])
def test_a_long_storm_does_not_either(tmp_path, gpu, api, structure):
    storm(tmp_path, gpu, structure, api, 100)


@pytest.mark.long
@pytest.mark.parametrize("structure", ["registers", "stack"])
@pytest.mark.parametrize(("gpu", "api"), [("a40", "cuda"), ("mi210", "hip")])
def test_nor_does_one_in_printf_and_the_heap(tmp_path, gpu, api, structure):
    storm(tmp_path, gpu, structure, api, 100, "services")
