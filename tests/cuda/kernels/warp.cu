// Shuffles, votes and lane masks, which all assume a warp of 32.
#include "../check.h"

constexpr uint32_t ALL_LANES = 0xffffffff;

enum Mode { INDEX, UP, DOWN, BUTTERFLY };

// The low half of a result is the value taken; the high half says whether its lane was in range.
template <Mode mode> __global__ void shuffle(uint32_t step, uint32_t width, uint32_t *results)
{
    uint32_t value = 100 + threadIdx.x, in_range, control = (32 - width) << 8 | (mode == UP ? 0 : 31);
#define SHUFFLE(name, lane)                                                                             \
    asm volatile("{ .reg .pred p; shfl.sync." name ".b32 %0|p, %0, %2, %3, -1; selp.u32 %1, 1, 0, p; }" \
                 : "+r"(value), "=r"(in_range)                                                          \
                 : "r"(lane), "r"(control))
    if (mode == INDEX)
        SHUFFLE("idx", step + 3 * threadIdx.x);
    else if (mode == UP)
        SHUFFLE("up", step);
    else if (mode == DOWN)
        SHUFFLE("down", step);
    else
        SHUFFLE("bfly", step);
    results[threadIdx.x] = in_range << 16 | value;
}

static uint32_t shuffled(Mode mode, int thread, int step, int width)
{
    int first = thread / width * width, last = first + width - 1;
    int source = mode == INDEX  ? first + (step + 3 * thread) % width
                 : mode == UP   ? thread - step
                 : mode == DOWN ? thread + step
                                : thread ^ step;
    // A butterfly may read from an earlier segment, but not from a later one.
    bool in_range = mode == UP ? source >= first : source <= last;
    return in_range << 16 | (100 + (in_range ? source : thread));
}

template <Mode mode> void check_shuffles()
{
    DeviceArray<uint32_t> results(64);
    for (uint32_t width : {2, 8, 32})
        for (uint32_t step : {0, 1, 5, 16, 31}) {
            char what[64];
            std::snprintf(what, sizeof what, "mode %d, width %u, step %u", mode, width, step);
            shuffle<mode><<<1, 64>>>(step, width, results);
            check_each(__LINE__, what, results, [&](int i) { return shuffled(mode, i, step, width); });
        }
}

__global__ void broadcast_in_place(uint32_t *results)
{
    uint32_t value = threadIdx.x == 0 ? 77 : threadIdx.x;
    asm volatile("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(value));
    results[threadIdx.x] = value;
}

__global__ void prefix_sums(double *results)
{
    double sum = threadIdx.x + 0.5;
    for (unsigned step = 1; step < 32; step *= 2) {
        double below = __shfl_up_sync(ALL_LANES, sum, step);
        if (threadIdx.x >= step)
            sum += below;
    }
    results[threadIdx.x] = sum;
}

// Each side of a branch works among its own lanes, and then all meet again.
__global__ void within_branches(uint32_t *results)
{
    uint32_t lane = threadIdx.x, value;
    if (lane & 1)
        value = __shfl_xor_sync(0xaaaaaaaa, lane, 2);
    else
        value = __popc(__ballot_sync(0x55555555, lane < 10)) + 100;
    results[lane] = value + 1000 * __shfl_xor_sync(ALL_LANES, value, 1);
}

// The mask shrinks as lanes leave the loop.
__global__ void shrinking_ballots(uint32_t *results)
{
    uint32_t lane = threadIdx.x, mask = ALL_LANES, seen = 0;
    for (uint32_t round = 0;; round++) {
        bool stays = round < lane % 4;
        mask = __ballot_sync(mask, stays);
        if (!stays)
            break;
        seen += __popc(mask);
    }
    results[lane] = seen;
}

// The second warp has only eight lanes.
__global__ void votes(uint32_t *ballots, uint32_t *verdicts, uint32_t *active)
{
    uint32_t id = threadIdx.x, mask = id < 32 ? ALL_LANES : 0xff, inverted;
    active[id] = __activemask();
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, !p, %2; }"
                 : "=r"(inverted)
                 : "r"(id % 4), "r"(mask));
    ballots[id] = inverted;
    uint32_t bits = !!__all_sync(mask, id < 39);
    bits |= !!__any_sync(mask, id == 35) << 1;
    bits |= !!__uni_sync(mask, id >= 32) << 2;
    bits |= !!__uni_sync(mask, id == 7) << 3;
    verdicts[id] = bits;
}

__global__ void lane_masks(uint32_t *results)
{
    uint32_t *masks = &results[5 * threadIdx.x];
    asm("mov.u32 %0, %%lanemask_eq; mov.u32 %1, %%lanemask_lt; mov.u32 %2, %%lanemask_le;"
        "mov.u32 %3, %%lanemask_gt; mov.u32 %4, %%lanemask_ge;"
        : "=r"(masks[0]), "=r"(masks[1]), "=r"(masks[2]), "=r"(masks[3]), "=r"(masks[4]));
}

static uint32_t lane_mask(uint32_t lane, uint32_t which)
{
    uint32_t own = 1u << lane, below = own - 1, masks[] = {own, below, below | own, ~(below | own), ~below};
    return masks[which];
}

__global__ void exchange_through_shared_memory(uint32_t *results)
{
    __shared__ uint32_t values[32];
    uint32_t value = threadIdx.x;
    for (uint32_t step = 16; step > 0; step /= 2) {
        values[threadIdx.x] = value;
        __syncwarp();
        value += values[threadIdx.x ^ step];
        __syncwarp();
    }
    results[threadIdx.x] = value;
}

// No lane takes the return, but it puts the loop's post-dominator at the kernel's end.
__global__ void shuffle_after_a_way_out(uint32_t *results)
{
    uint32_t sum = 0;
#pragma unroll 1
    for (uint32_t trip = 0; trip < threadIdx.x % 4; trip++) {
        if (results[trip] == 1)
            return;
        sum += threadIdx.x;
    }
    asm volatile("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;" : "+r"(sum));
    results[threadIdx.x] = sum + 2;
}

int main()
{
    check_shuffles<INDEX>();
    check_shuffles<UP>();
    check_shuffles<DOWN>();
    check_shuffles<BUTTERFLY>();

    DeviceArray<uint32_t> results(32);
    broadcast_in_place<<<1, 32>>>(results);
    CHECK_EACH(results, 77);
    within_branches<<<1, 32>>>(results);
    CHECK_EACH(results, i & 1 ? (i ^ 2) + 105000 : 105 + 1000 * (i ^ 3));
    shrinking_ballots<<<1, 32>>>(results);
    const uint32_t lanes_seen[] = {0, 24, 24 + 16, 24 + 16 + 8};
    CHECK_EACH(results, lanes_seen[i % 4]);
    exchange_through_shared_memory<<<1, 32>>>(results);
    CHECK_EACH(results, 31 * 32 / 2);
    shuffle_after_a_way_out<<<1, 32>>>(results);
    CHECK_EACH(results, (i ^ 1) % 4 * (i ^ 1) + 2);

    DeviceArray<double> sums(32);
    prefix_sums<<<1, 32>>>(sums);
    CHECK_EACH(sums, (i + 1) * (i + 1) / 2.0);

    DeviceArray<uint32_t> ballots(40), verdicts(40), active(40), masks(5 * 32);
    votes<<<1, 40>>>(ballots, verdicts, active);
    CHECK_EACH(ballots, i < 32 ? 0x11111111 : 0x11);
    CHECK_EACH(verdicts, i < 32 ? 0b0101 : 0b1110);
    CHECK_EACH(active, i < 32 ? ALL_LANES : 0xff);
    lane_masks<<<1, 32>>>(masks);
    CHECK_EACH(masks, lane_mask(i / 5, i % 5));
    return verdict();
}
