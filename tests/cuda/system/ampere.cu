// Warp-wide matches and reductions, asynchronous copies, mbarriers, hints and the stack. Needs -arch=sm_80.
#include "../check.h"

#include <algorithm>

HOST_DEVICE int key_of(int lane) { return (lane * 7 + 3) % 5 - 2; }

__global__ void across_lanes(unsigned *out)
{
    int lane = threadIdx.x, key = key_of(lane), same;
    unsigned half = lane < 16 ? 0xffff : 0xffff0000;
    out += 10 * lane;
    out[0] = __match_any_sync(~0u, key);
    out[1] = __match_any_sync(half, (long long)key << 32);
    out[2] = __match_all_sync(half, lane < 16 ? 1 : key, &same);
    out[3] = same;
    out[4] = __reduce_add_sync(half, key + lane);
    out[5] = __reduce_min_sync(~0u, key);
    out[6] = __reduce_max_sync(~0u, unsigned(key));
    out[7] = __reduce_and_sync(half, unsigned(lane));
    out[8] = __reduce_or_sync(half, unsigned(lane));
    out[9] = __reduce_xor_sync(~0u, unsigned(key));
}

void check_across_lanes()
{
    DeviceArray<unsigned> out(320);
    across_lanes<<<1, 32>>>(out);
    std::vector<unsigned> got = out.read();
    for (int lane = 0; lane < 32; lane++) {
        unsigned half = lane < 16 ? 0xffff : 0xffff0000, same = 0, sum = 0, parity = 0;
        for (int peer = 0; peer < 32; peer++) {
            same |= unsigned(key_of(peer) == key_of(lane)) << peer;
            sum += half >> peer & 1 ? key_of(peer) + peer : 0;
            parity ^= key_of(peer);
        }
        unsigned wanted[] = {same,         same & half,  lane < 16 ? half : 0, lane < 16,  sum,
                             unsigned(-2), unsigned(-1), lane & 16u,           lane | 15u, parity};
        for (int i = 0; i < 10; i++)
            CHECK_EQUAL(got[10 * lane + i], wanted[i]);
    }
}

constexpr int THREADS = 64, TILES = 12, STAGES = 3;

__device__ unsigned shared_address(const void *pointer)
{
    return unsigned(__cvta_generic_to_shared(pointer));
}

// Each thread sums what its neighbour copied. Tile t keeps only its first t % 5 words.
__global__ void copy_in_groups(const int4 *in, int *out)
{
    __shared__ int4 stages[STAGES][THREADS];
    int sum = 0;
    for (int tile = 0; tile < TILES + STAGES - 1; tile++) {
        if (tile < TILES)
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                             shared_address(&stages[tile % STAGES][threadIdx.x])),
                         "l"(&in[tile * THREADS + threadIdx.x]), "r"(tile % 5 * 4)
                         : "memory");
        asm volatile("cp.async.commit_group; cp.async.wait_group 2;" ::: "memory");
        __syncthreads();
        if (tile >= STAGES - 1) {
            int4 words = stages[(tile + 1) % STAGES][threadIdx.x ^ 33];
            sum += words.x + words.y + words.z + words.w;
        }
        __syncthreads();
    }
    out[threadIdx.x] = sum;
}

__global__ void copy_to_mbarrier(int *in, int *out)
{
    __shared__ int words[THREADS];
    __shared__ uint64_t barrier;
    unsigned at = shared_address(&barrier);
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(at), "r"(2 * THREADS) : "memory");
    __syncthreads();
    int sum = 0;
    for (int tile = 0; tile < TILES; tile++) {
        int *source = &in[tile * THREADS + threadIdx.x];
        if (tile == 3)
            atomicAdd(source, 1000); // the copy must see it
        asm volatile(
            "{ .reg .pred skip; setp.eq.s32 skip, %2, 5; cp.async.ca.shared.global [%0], [%1], 4, skip; }" ::
                "r"(shared_address(&words[threadIdx.x])),
            "l"(source), "r"(tile)
            : "memory");
        asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(at) : "memory");
        uint64_t state;
        asm volatile("mbarrier.arrive.b64 %0, [%1];" : "=l"(state) : "l"(&barrier) : "memory");
        for (int done = 0; !done;) {
            if (tile % 2)
                asm volatile(
                    "{ .reg .pred p; mbarrier.test_wait.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                    : "=r"(done)
                    : "r"(at), "l"(state)
                    : "memory");
            else
                asm volatile(
                    "{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }"
                    : "=r"(done)
                    : "r"(at)
                    : "memory");
        }
        sum += words[threadIdx.x ^ 33];
        __syncthreads();
    }
    out[threadIdx.x] = sum;
}

__global__ void count_arrivals(unsigned *out)
{
    __shared__ uint64_t barrier;
    asm volatile("{ .reg .b64 state; .reg .pred p;"
                 "mbarrier.init.shared.b64 [%3], 5;"
                 "mbarrier.arrive_drop.noComplete.shared.b64 state, [%3], 2;"
                 "mbarrier.arrive.noComplete.shared.b64 state, [%3], 2; mbarrier.pending_count.b64 %0, state;"
                 "mbarrier.test_wait.shared.b64 p, [%3], state; selp.b32 %1, 1, 0, p;"
                 "mbarrier.arrive.shared.b64 _, [%3];"
                 "mbarrier.arrive.noComplete.shared.b64 state, [%3], 1; mbarrier.pending_count.b64 %2, state;"
                 "cp.async.wait_all; mbarrier.inval.shared.b64 [%3]; }"
                 : "=&r"(out[0]), "=&r"(out[1]), "=&r"(out[2])
                 : "r"(shared_address(&barrier))
                 : "memory");
}

void check_copies()
{
    std::vector<int> words(4 * TILES * THREADS);
    for (size_t i = 0; i < words.size(); i++)
        words[i] = int(i * i % 1009);
    DeviceArray<int> in(words), by_groups(THREADS), by_barrier(THREADS);
    DeviceArray<unsigned> counts(3);
    copy_in_groups<<<1, THREADS>>>(reinterpret_cast<int4 *>(static_cast<int *>(in)), by_groups);
    copy_to_mbarrier<<<1, THREADS>>>(in, by_barrier);
    count_arrivals<<<1, 1>>>(counts);
    std::vector<int> groups = by_groups.read(), barrier = by_barrier.read();
    for (int thread = 0; thread < THREADS; thread++) {
        int group_sum = 0, barrier_sum = 1000;
        for (int tile = 0; tile < TILES; tile++) {
            for (int word = 0; word < tile % 5; word++)
                group_sum += words[4 * (tile * THREADS + (thread ^ 33)) + word];
            barrier_sum += tile == 5 ? 0 : words[tile * THREADS + (thread ^ 33)];
        }
        CHECK_EQUAL(groups[thread], group_sum);
        CHECK_EQUAL(barrier[thread], barrier_sum);
    }
    CHECK_EQUAL(counts.read()[0], 3);
    CHECK_EQUAL(counts.read()[1], 0);
    CHECK_EQUAL(counts.read()[2], 3);
}

__global__ void hints(int *words)
{
    asm volatile(
        "{ .reg .b64 policy; .reg .b32 value;"
        "prefetch.global.L2 [%0]; prefetch.L1 [%0+128]; prefetchu.L1 [%0]; pmevent 1;"
        "applypriority.global.L2::evict_normal [%0], 128; discard.global.L2 [%0+256], 128;"
        "createpolicy.fractional.L2::evict_last.b64 policy, 0.5;"
        "ld.global.L2::cache_hint.b32 value, [%0], policy; add.s32 value, value, 1; nanosleep.u32 100;"
        "st.global.L2::cache_hint.b32 [%0+4], value, policy; ldu.global.b32 value, [%0+8]; st.global.b32 "
        "[%0+12], value; }" ::"l"(words)
        : "memory");
}

// Each level has an array of its own length on the stack, and each trip gives its own back.
__noinline__ __device__ int sum_on_stack(int count)
{
    if (!count)
        return 0;
    volatile int *values = static_cast<int *>(alloca(count * sizeof(int)));
    for (int i = 0; i < count; i++)
        values[i] = i + count;
    int sum = sum_on_stack(count - 1);
    for (int trip = 0; trip < 200; trip++)
        asm volatile("{ .reg .u64 saved, room; .reg .b32 value; stacksave.u64 saved; alloca.u64 room, 64, 16;"
                     "st.local.b32 [room+60], 1; ld.local.b32 value, [room+60]; add.s32 %0, %0, value; "
                     "stackrestore.u64 saved; }"
                     : "+r"(sum)::"memory");
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

__global__ void use_stack(int *out) { out[threadIdx.x] = sum_on_stack(threadIdx.x % 5); }

int main()
{
    check_across_lanes();
    check_copies();
    DeviceArray<int> words(std::vector<int>(128, 41)), sums(32);
    hints<<<1, 1>>>(words);
    CHECK_EQUAL(words.read()[1], 42);
    use_stack<<<1, 32>>>(sums);
    for (int thread = 0, wanted = 0; thread < 32; thread++) {
        int count = thread % 5;
        wanted = count ? wanted + 200 + count * count + count * (count - 1) / 2 : 0;
        CHECK_EQUAL(sums.read()[thread], wanted);
    }
    return verdict();
}
