"""Holds GCN's memory and image instructions to the models in tests/accesses."""

import functools
import struct

import pytest
from accesses import formatted, plain, shared, wave

MODELS = [formatted, plain, shared]  # importing them registers their cases

in_both_modes = pytest.mark.parametrize("functional", [True, False], ids=["functional", "timed"])


@functools.cache
def waves_for(processor):
    waves = []
    for function, arguments, processors in wave.CASES:
        if processor in processors:
            waves.append(wave.Wave(processor, f"{function.__name__}{arguments}"))
            function(waves[-1], *arguments)
    return waves


def first_difference(got, wanted):
    at = next(at for at in range(0, len(got), 4) if got[at : at + 4] != wanted[at : at + 4])
    return f"byte {at} of the state is {wave.read(got, at, 4):#x}, not {wave.read(wanted, at, 4):#x}"


def assert_models_hold(folder, processor, **options):
    waves = waves_for(processor)
    result, data = wave.run_waves(folder, processor, waves, **options)
    assert result.status == 0, result
    size = len(data) // len(waves)
    states = [(each.name, data[n * size : (n + 1) * size], each.pack()) for n, each in enumerate(waves)]
    wrong = [f"{name}: {first_difference(got, wanted)}" for name, got, wanted in states if got != wanted]
    assert not wrong, "\n".join(wrong)


@in_both_modes
@pytest.mark.parametrize(
    "processor",
    [
        "gfx803",
        "gfx90a",
        *(pytest.param(name, marks=pytest.mark.long) for name in ("gfx900", "gfx906", "gfx908")),
    ],
)
def test_instructions_match_their_models(tmp_path, processor, functional):
    assert_models_hold(tmp_path, processor, functional=functional)


def test_the_baseline_host_gives_the_same(tmp_path):
    assert_models_hold(tmp_path, "gfx90a", functional=True, env={"HEDDLE_VECTOR": "baseline"})


FAULTS = [
    ("global_load_dword v8, v9, s[36:37]", "4-byte global load"),
    ("s_load_dword s16, s[36:37], s17", "4-byte global load"),
    ("global_atomic_add v8, v9, s[36:37] offset:2", "misaligned address"),
    ("scratch_store_dword v9, v8, off", "4-byte local store"),
    ("image_load v8, v8, s[16:23] dmask:1 unorm", "an image descriptor has type 0"),
    ("image_sample v8, v8, s[24:31], s[20:23] dmask:1", "is in no allocation"),
]


@pytest.mark.parametrize("number", range(len(FAULTS)))
def test_a_bad_address_faults(tmp_path, number):
    """The kernel is the same for each, so it is compiled once."""
    waves = [wave.Wave("gfx90a", "fault") for _ in FAULTS]
    for index, each in enumerate(waves):
        each.fill(8, lambda lane: 0)
        each.fill(9, lambda lane: 0x7000_0000)
        each.s = dict.fromkeys(each.s, 0) | {17: 0x7000_0000, 24: 1, 25: 1 << 20, 27: 8 << 28}
        each.s[18] = index == number
        each.run(f"s_cmp_eq_u32 s18, 0\n s_cbranch_scc1 1f\n {FAULTS[index][0]}\n 1:")
    result, _ = wave.run_waves(tmp_path, "gfx90a", waves)
    assert result.stats["stop_reason"] == "device_fault", result
    assert FAULTS[number][1] in result.stderr


def test_the_global_data_share_is_refused(tmp_path):
    source = 'kernel void run(global int *p) { __asm__ volatile("ds_write_b32 %0, %0 gds" : : "v"(0)); }'
    result, _ = wave.run_kernel(tmp_path, "gfx803", source, bytes(4), 1)
    assert result.status != 0
    assert "the global data share is not supported" in result.stderr


def test_a_permute_leaves_nothing_in_flight(tmp_path):
    source = """kernel void run(global int *p) {
        int lane = get_local_id(0);
        p[lane] = __builtin_amdgcn_ds_bpermute(4 * (lane + 1), p[lane]);
    }"""
    launches = 10_000
    result, data = wave.run_kernel(tmp_path, "gfx90a", source, struct.pack("64i", *range(64)), 1, launches)
    assert result.status == 0, result
    assert struct.unpack("64i", data) == tuple((lane + launches) % 64 for lane in range(64))
    # What leaked would make a later launch wait. The first ones warm the caches.
    cycles = [kernel["cycles"] for kernel in result.kernels]
    assert len(cycles) == launches
    assert max(cycles[10:]) <= cycles[0]
