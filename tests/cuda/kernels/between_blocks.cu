// Blocks that wait for each other through global memory. There are few, so that all are resident at once.
// How often a loop spins depends on timing, so instruction counts differ between the modes.
#include "../check.h"

constexpr unsigned BLOCKS = 8, THREADS = 64;

__global__ void spin_lock(uint32_t *lock, volatile uint32_t *counts)
{
    for (int round = 0; round < 3; round++) {
        if (threadIdx.x == 0) {
            while (atomicCAS(lock, 0, 1) != 0)
                continue;
            __threadfence();
        }
        __syncthreads();
        counts[threadIdx.x] = counts[threadIdx.x] + 1;
        __threadfence();
        __syncthreads();
        if (threadIdx.x == 0)
            atomicExch(lock, 0);
    }
}

// Whichever block finishes last adds up the others' sums.
__global__ void last_block_reduces(uint32_t *finished, volatile uint32_t *sums, uint32_t *total)
{
    __shared__ uint32_t sum;
    __shared__ bool is_last;
    if (threadIdx.x == 0)
        sum = 0;
    __syncthreads();
    atomicAdd(&sum, thread_index());
    __syncthreads();
    if (threadIdx.x == 0) {
        sums[blockIdx.x] = sum;
        __threadfence();
        is_last = atomicInc(finished, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    if (is_last && threadIdx.x < gridDim.x)
        atomicAdd(total, sums[threadIdx.x]);
}

// Each block waits for the one after it, against the order of dispatch.
__global__ void volatile_flags(volatile uint32_t *ready, volatile uint32_t *values)
{
    uint32_t value = threadIdx.x;
    if (blockIdx.x + 1 < gridDim.x) {
        while (!ready[blockIdx.x + 1])
            continue;
        __threadfence();
        value = values[thread_index() + blockDim.x] + 100;
    }
    values[thread_index()] = value;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0)
        ready[blockIdx.x] = 1;
}

// Two blocks take turns. The data's accesses are plain: only the flag's acquire and release order them.
__global__ void acquire_and_release(uint32_t *turn, uint32_t *data)
{
    for (uint32_t mine = blockIdx.x; mine < 10; mine += 2) {
        uint32_t now;
        do
            asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(now) : "l"(turn) : "memory");
        while (now != mine);
        *data = *data * 10 + mine;
        asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(turn), "r"(mine + 1) : "memory");
    }
}

// The first warp spins on shared memory, and must not keep the last one from running.
__global__ void flag_within_a_block(uint32_t *result)
{
    __shared__ volatile uint32_t flag;
    if (threadIdx.x == 0)
        flag = 0;
    __syncthreads();
    if (threadIdx.x == 0) {
        while (!flag)
            continue;
        *result = flag;
    } else if (threadIdx.x == blockDim.x - 1) {
        flag = 42;
    }
}

// Lanes retry, but none waits for another: some lane succeeds in every round.
__global__ void compare_and_swap_loop(uint32_t *product)
{
    uint32_t seen = 1, expected;
    do {
        expected = seen;
        seen = atomicCAS(product, expected, expected * (2 * thread_index() + 1));
    } while (seen != expected);
}

int main()
{
    DeviceArray<uint32_t> lock(1), counts(THREADS);
    spin_lock<<<BLOCKS, THREADS>>>(lock, counts);
    CHECK_EACH(counts, 3 * BLOCKS);

    DeviceArray<uint32_t> finished(1), sums(BLOCKS), total(1);
    for (unsigned launches = 1; launches <= 2; launches++) {
        last_block_reduces<<<BLOCKS, THREADS>>>(finished, sums, total);
        CHECK_EACH(total, launches * BLOCKS * THREADS * (BLOCKS * THREADS - 1) / 2);
    }

    DeviceArray<uint32_t> ready(BLOCKS), values(BLOCKS * THREADS);
    volatile_flags<<<BLOCKS, THREADS>>>(ready, values);
    CHECK_EACH(values, i % THREADS + 100 * (BLOCKS - 1 - i / THREADS));

    DeviceArray<uint32_t> turn(1), digits(1), flag(1);
    acquire_and_release<<<2, 1>>>(turn, digits);
    CHECK_EACH(digits, 123456789);
    flag_within_a_block<<<1, 9 * 32>>>(flag);
    CHECK_EACH(flag, 42);

    DeviceArray<uint32_t> product(std::vector<uint32_t>{1});
    compare_and_swap_loop<<<3, 20>>>(product);
    uint32_t wanted = 1;
    for (uint32_t id = 0; id < 60; id++)
        wanted *= 2 * id + 1;
    CHECK_EACH(product, wanted);
    return verdict();
}
