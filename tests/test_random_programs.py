"""Seeded random OpenCL kernels give the host's answers on every kind of GPU, and on PoCL."""

import pytest
from harness import run
from random_programs.checking import FOLDER, POCL, STACK, command, modes_of, outcomes
from random_programs.configurations import FAMILIES
from random_programs.kernels import random_kernel

NO_RESULTS = "refused: uses the result of an atomic on global memory"


@pytest.mark.parametrize("gpu", [*FAMILIES, POCL])
def test_random_kernels_agree_with_the_host(gpu):
    kernels = {f"seed_{seed}": str(random_kernel(seed)) for seed in range(8)}
    for mode in modes_of(gpu):
        found = outcomes(kernels, gpu, mode)
        for name, source in kernels.items():
            may_be_refused = gpu == "hd5870" and " fetches " in source
            assert found[name] == "right" or (may_be_refused and found[name].startswith(NO_RESULTS)), (
                name,
                mode,
            )


def test_a_reconvergence_stack_gathers_lanes_at_a_barrier_after_a_way_out():
    source = """KERNEL(gather) {
        LOCAL_ARRAY uint board[MAX_GROUP];
        uint lane = get_local_id(0), sum = lane;
        for (uint trip = 0; trip < in[lane] % 8; trip++) {
            if (in[sum % IN_WORDS] == 0x5eed5eed)
                return;
            sum += in[trip];
        }
        board[lane] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        OWN(uint)[0] = board[(lane + 1) % get_local_size(0)];
    }"""
    assert outcomes({"gather": source}, "h100", STACK) == {"gather": "right"}


@pytest.mark.parametrize("gpu", FAMILIES)
def test_warps_that_spin_cannot_starve_the_one_that_they_wait_for(gpu):
    source = """KERNEL(spin) {
        LOCAL_ARRAY volatile uint flags[32][32];
        uint lane = get_local_id(0), sum = 0;
        flags[lane % 32][0] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane >= 192) {
            for (uint trip = 0; trip < argument % 32; trip++)
                sum += flags[trip][0] + in[sum % IN_WORDS];
            flags[lane % 32][0] = sum | 1;
        }
    #ifdef __OPENCL_C_VERSION__ // the host's work-items run one at a time
        while (!flags[lane % 32][0])
            continue;
    #endif
        OWN(uint)[0] = lane;
    }"""
    program, arguments = command(source, ranges=("1x256",))
    settings = {"core.scheduler": "gto", "core.subcores": 1, "interval.memory": 100}
    result = run(program, *arguments, gpu=gpu, settings=settings, options=["--max-cycles", "2e6"])
    assert result.stdout == "spin right\n", result
    assert result.total["cycles"] > 1_000_000  # or it never starved


@pytest.mark.parametrize("gpu", ["mi210", "r9nano"])
def test_lanes_keep_what_they_take_out_of_a_loop(gpu):
    source = """KERNEL(leave) {
        uint id = get_global_id(0), lane = get_local_id(0);
        uint sum = in[id], bits = in[id + 64], i = lane % 4;
        float key = (short)in[id + 192];
        while (++i <= 4) {
            if (bits & 4)
                continue;
            if (key == lane && in[bits % 256] <= 1024 && (sum += 5, lane))
                break;
        }
        OWN(uint)[0] = sum + i;
    }"""
    assert outcomes({"leave": source}, gpu) == {"leave": "right"}


@pytest.mark.parametrize("gpu", ["mi210", "r9nano"])
def test_lanes_leave_two_loops_at_once(gpu):
    source = """KERNEL(leave) {
        uint lane = get_local_id(0), sum = in[lane + 64], restarts = 0, trip;
    again:
        for (trip = (sum & 2 ? argument : in[lane + 192]) % 4; ++trip <= 4;) {
            if (lane) {
                sum = sum * 3 + lane;
                if (restarts++ < 3)
                    goto again;
            }
        }
        OWN(uint)[0] = sum;
    }"""
    assert outcomes({"leave": source}, gpu) == {"leave": "right"}


def test_lanes_find_their_way_through_loops_with_two_entries():
    source = (FOLDER / "two_entries.cl").read_text()
    assert outcomes({"two_entries": source}, "mi210") == {"two_entries": "right"}
