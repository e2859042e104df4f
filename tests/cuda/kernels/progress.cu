// Lanes of one warp that wait for each other must finish, and loops that only look like waiting must
// reconverge.
#include "../check.h"

constexpr int THREADS = 96;

__global__ void take_lock(int *lock, volatile int *count, int *attempts)
{
    int tries = 1;
    while (atomicCAS(lock, 0, 1) != 0)
        tries++;
    __threadfence();
    *count = *count + 1;
    __threadfence();
    atomicExch(lock, 0);
    atomicAdd(attempts, tries);
}

__global__ void take_turns(int *next, int *order)
{
    int turn = THREADS - 1 - threadIdx.x;
    while (atomicAdd(next, 0) != turn)
        ;
    order[turn] = threadIdx.x;
    __threadfence();
    atomicAdd(next, 1);
}

__global__ void meet_in_two_branches(int *out)
{
    int value;
    if (threadIdx.x % 2)
        value = 3 * __shfl_xor_sync(0xffffffff, threadIdx.x, 1);
    else
        value = 7 + __shfl_xor_sync(0xffffffff, threadIdx.x + 100, 1);
    out[threadIdx.x] = value;
}

__noinline__ __device__ int triple(int value) { return 3 * value + 1; }

__global__ void finite_loops(volatile int *values, int *counter, unsigned *masks)
{
    int sum = 0;
    for (unsigned i = 0; i < threadIdx.x; i++)
        sum += values[i];
    for (unsigned i = 0; i < threadIdx.x; i++)
        sum = triple(sum);
    for (unsigned i = 0; i < threadIdx.x; i++)
        sum += atomicAdd(counter, 1);
    masks[threadIdx.x] = __activemask();
    masks[32 + threadIdx.x] = sum;
}

int main(int argc, char **)
{
    int *words;
    cudaMallocManaged(&words, 1024 * sizeof(int));
    cudaMemset(words, 0, 1024 * sizeof(int));
    take_lock<<<2, THREADS>>>(words, words + 32, words + 64);
    take_turns<<<1, THREADS>>>(words + 96, words + 128);
    meet_in_two_branches<<<1, 32>>>(words + 256);
    finite_loops<<<1, 32>>>(words + 512, words + 320, reinterpret_cast<unsigned *>(words + 384));
    CHECK_EQUAL(cudaDeviceSynchronize(), cudaSuccess);
    CHECK_EQUAL(words[32], 2 * THREADS);
    for (int turn = 0; turn < THREADS; turn++)
        CHECK_EQUAL(words[128 + turn], THREADS - 1 - turn);
    for (int lane = 0; lane < 32; lane++) {
        CHECK_EQUAL(words[256 + lane], lane % 2 ? 3 * (lane + 99) : 7 + lane + 1);
        // PTX does not promise this, and an H100 may stay diverged, but Heddle reconverges.
        if (argc > 1)
            CHECK_EQUAL(words[384 + lane], -1);
    }
    return verdict();
}
