// Barriers within a block. Thread counts are multiples of 64, so they suit every warp size.
#include "../check.h"

__global__ void reentered(uint32_t *results)
{
    __shared__ uint32_t counter;
    if (threadIdx.x == 0)
        counter = 0;
    for (uint32_t round = 0; round < 100; round++) {
        __syncthreads();
        if (threadIdx.x == round * 37 % blockDim.x)
            counter++;
    }
    __syncthreads();
    results[thread_index()] = counter;
}

// A barrier orders global memory within the block too.
__global__ void rotate_in_global_memory(uint32_t *values)
{
    uint32_t *ring = values + blockIdx.x * blockDim.x;
    ring[threadIdx.x] = threadIdx.x;
    for (int round = 0; round < 5; round++) {
        __syncthreads();
        uint32_t taken = ring[(threadIdx.x + 33) % blockDim.x];
        __syncthreads();
        ring[threadIdx.x] = taken;
    }
}

__device__ void wait_at(uint32_t barrier, uint32_t threads)
{
    asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}
__device__ void arrive_at(uint32_t barrier, uint32_t threads)
{
    asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

// Each team of 64 has its own barrier and its own number of rounds.
__global__ void teams(uint32_t *results)
{
    __shared__ uint32_t values[192];
    uint32_t team = threadIdx.x / 64, value = threadIdx.x % 64;
    for (uint32_t round = 0; round < 2 * team + 1; round++) {
        values[threadIdx.x] = value;
        wait_at(team + 1, 64);
        value = values[threadIdx.x ^ 63] + 100;
        wait_at(team + 1, 64);
    }
    results[threadIdx.x] = value;
}

__global__ void producer_and_consumer(uint32_t *results)
{
    enum { FULL = 1, EMPTY = 15 };
    __shared__ uint32_t mailbox[64];
    uint32_t slot = threadIdx.x % 64, sum = 0;
    for (uint32_t round = 0; round < 10; round++)
        if (threadIdx.x < 64) {
            mailbox[slot] = round * slot;
            arrive_at(FULL, 128);
            wait_at(EMPTY, 128);
        } else {
            wait_at(FULL, 128);
            sum += mailbox[63 - slot];
            arrive_at(EMPTY, 128);
        }
    if (threadIdx.x >= 64)
        results[slot] = sum;
}

__global__ void reductions(uint32_t *results)
{
    uint32_t id = threadIdx.x, last = blockDim.x - 1;
    uint32_t result = __syncthreads_count(id % 3 == 0) << 4;
    result |= !!__syncthreads_and(id <= last) << 3;
    result |= !!__syncthreads_and(id != last) << 2;
    result |= !!__syncthreads_or(id == last) << 1;
    result |= !!__syncthreads_or(id > last);
    results[thread_index()] = result;
}

HOST_DEVICE uint32_t long_work(uint32_t x)
{
    for (int i = 0; i < 20; i++)
        x = scramble(x);
    return x;
}

// The upper half leaves late, when the lower half is already waiting.
__global__ void exited_warps(uint32_t *results)
{
    __shared__ uint32_t values[64];
    uint32_t id = threadIdx.x;
    if (id >= 64) {
        results[id] = long_work(id);
        return;
    }
    values[id] = id + 1;
    __syncthreads();
    results[id] = values[63 - id];
}

__device__ __noinline__ uint32_t exchange(uint32_t value)
{
    __shared__ uint32_t values[128];
    values[threadIdx.x] = value;
    __syncthreads();
    value = values[blockDim.x - 1 - threadIdx.x];
    __syncthreads();
    return value;
}

HOST_DEVICE uint32_t uneven_work(uint32_t id)
{
    uint32_t x = id;
    for (uint32_t i = 0; i < id % 5; i++)
        x = scramble(x);
    return x;
}

__global__ void barrier_in_a_call(uint32_t *results)
{
    results[threadIdx.x] = exchange(uneven_work(threadIdx.x));
}

int main()
{
    DeviceArray<uint32_t> counts(3 * 128), rotated(2 * 100), by_team(192), consumed(64);
    reentered<<<3, 128>>>(counts);
    CHECK_EACH(counts, 100);
    rotate_in_global_memory<<<2, 100>>>(rotated);
    CHECK_EACH(rotated, (i + 5 * 33) % 100);
    teams<<<1, 192>>>(by_team);
    CHECK_EACH(by_team, 63 - i % 64 + 100 * (2 * (i / 64) + 1));
    producer_and_consumer<<<1, 128>>>(consumed);
    CHECK_EACH(consumed, 45 * (63 - i));

    for (unsigned threads : {1, 100, 1024}) {
        DeviceArray<uint32_t> reduced(2 * threads);
        reductions<<<2, threads>>>(reduced);
        CHECK_EACH(reduced, (threads + 2) / 3 << 4 | 0b1010);
    }

    DeviceArray<uint32_t> after_exits(128), exchanged(90);
    exited_warps<<<1, 128>>>(after_exits);
    CHECK_EACH(after_exits, i < 64 ? 64 - i : long_work(i));
    barrier_in_a_call<<<1, 90>>>(exchanged);
    CHECK_EACH(exchanged, uneven_work(89 - i));
    return verdict();
}
