// Every atomic operation on global and shared memory. No thread's path depends on the order of the others.
#include "../check.h"

#include <algorithm>

typedef unsigned long long Wide;

// An operation has a device form and its meaning on the host.
#define OPERATION(Name, call, meaning)                                               \
    struct Name {                                                                    \
        template <class T> __device__ static T atomic(T *cell, T x) { return call; } \
        template <class T> static T plain(T old, T x) { return meaning; }            \
    }

OPERATION(Add, atomicAdd(cell, x), old + x);
OPERATION(Subtract, atomicSub(cell, x), old - x);
OPERATION(Minimum, atomicMin(cell, x), std::min(old, x));
OPERATION(Maximum, atomicMax(cell, x), std::max(old, x));
OPERATION(And, atomicAnd(cell, x), old &x);
OPERATION(Or, atomicOr(cell, x), old | x);
OPERATION(Xor, atomicXor(cell, x), old ^ x);
OPERATION(Exchange, atomicExch(cell, x), x);
OPERATION(Increment, atomicInc(cell, x), old >= x ? 0 : old + 1);
OPERATION(Decrement, atomicDec(cell, x), old == 0 || old > x ? x : old - 1);
OPERATION(Swap, atomicCAS(cell, x, T(~x)), old == x ? T(~x) : old);

constexpr unsigned THREADS = 70;

// Small values of both signs, so that some operands equal their cell; integers get high bits too.
template <class T> HOST_DEVICE T sample(uint32_t index)
{
    int small = int(scramble(index) % 7) - 3;
    return std::is_floating_point_v<T> ? T(small) / 4 : T(small * 0x100000001ll);
}

enum Space { GLOBAL, SHARED, GENERIC };

// Each thread has a cell of its own. With GENERIC, one instruction reaches both spaces.
template <class Operation, class T, Space space> __device__ void on_own_cell(T *cells, T *results)
{
    __shared__ T shared[THREADS];
    uint32_t id = threadIdx.x;
    T *cell = space == SHARED || (space == GENERIC && id & 1) ? &shared[id] : &cells[id];
    *cell = sample<T>(id);
    T *out = &results[2 * (space * THREADS + id)];
    out[0] = Operation::atomic(cell, sample<T>(id + THREADS));
    out[1] = *(volatile T *)cell;
}

template <class Operation, class T> __global__ void in_every_space(T *cells, T *results)
{
    on_own_cell<Operation, T, GLOBAL>(cells, results);
    on_own_cell<Operation, T, SHARED>(cells, results);
    on_own_cell<Operation, T, GENERIC>(cells, results);
}

template <class Operation, class T> void check_operation()
{
    DeviceArray<T> cells(THREADS), results(2 * 3 * THREADS);
    in_every_space<Operation, T><<<1, THREADS>>>(cells, results);
    check_each(__LINE__, __PRETTY_FUNCTION__, results, [](unsigned i) {
        T old = sample<T>(i / 2 % THREADS);
        return i % 2 ? Operation::plain(old, sample<T>(i / 2 % THREADS + THREADS)) : old;
    });
}

template <class Operation, class... Types> void check_types() { (check_operation<Operation, Types>(), ...); }

// However the additions are ordered, each ticket is drawn once.
__global__ void draw_tickets(uint32_t *next, uint32_t *drawn)
{
    __shared__ uint32_t next_in_block, first_of_block;
    if (threadIdx.x == 0)
        next_in_block = 0;
    __syncthreads();
    uint32_t in_block = atomicAdd(&next_in_block, 1);
    if (threadIdx.x == 0)
        first_of_block = atomicAdd(&next[0], blockDim.x);
    __syncthreads();
    atomicAdd(&drawn[first_of_block + in_block], 1);
    atomicAdd(&drawn[atomicAdd(&next[1], 1)], 100);
}

// These results are unused, and the sums are exact in any order.
__global__ void contend(uint32_t *bins, float *real, Wide *wide, int *lowest)
{
    uint32_t id = thread_index();
    atomicAdd(&bins[id % 5], id);
    asm volatile("red.global.add.u32 [%0], 1;" ::"l"(__cvta_generic_to_global(&bins[id % 5])) : "memory");
    atomicAdd(real, 0.25f);
    atomicAdd(wide, 0xffffffffull);
    atomicMin(lowest, 7 - int(id));
}

// One thread's stores, atomics and loads of one address take effect in program order.
__global__ void program_order(uint32_t *cells, uint32_t *alias, uint32_t *results)
{
    uint32_t id = thread_index(), digest = 0;
    for (uint32_t round = 1; round <= 3; round++) {
        cells[id] = round;
        digest += atomicAdd(&alias[id], 10); // round
        atomicAdd(&alias[id], 100);
        digest += cells[id]; // round + 110
        atomicExch(&alias[id], 5);
        cells[id] = 1000;
        digest += alias[id]; // 1000
        atomicAdd(&cells[id], 1);
    }
    results[id] = digest;
}

// The barrier makes the block's atomics visible to its plain loads.
__global__ void read_after_barrier(uint32_t *totals, uint32_t *results)
{
    atomicAdd(&totals[blockIdx.x], threadIdx.x);
    __syncthreads();
    results[thread_index()] = totals[blockIdx.x];
}

int main()
{
    check_types<Add, int, Wide, float, double>();
    check_types<Subtract, unsigned>();
    check_types<Minimum, int, unsigned, long long, Wide>();
    check_types<Maximum, int, unsigned, long long, Wide>();
    check_types<And, unsigned, Wide>();
    check_types<Or, unsigned, Wide>();
    check_types<Xor, unsigned, Wide>();
    check_types<Exchange, unsigned, Wide, float>();
    check_types<Increment, unsigned>();
    check_types<Decrement, unsigned>();
    check_types<Swap, unsigned, Wide>();

    constexpr unsigned blocks = 6, threads = 100, total = blocks * threads;
    DeviceArray<uint32_t> next(2), drawn(total);
    draw_tickets<<<blocks, threads>>>(next, drawn);
    CHECK_EACH(next, total);
    CHECK_EACH(drawn, 101);

    DeviceArray<uint32_t> bins(5);
    DeviceArray<float> real(1);
    DeviceArray<Wide> wide(1);
    DeviceArray<int> lowest(1);
    contend<<<blocks, threads>>>(bins, real, wide, lowest);
    constexpr unsigned per_bin = total / 5;
    CHECK_EACH(bins, per_bin * (i + 1) + 5 * per_bin * (per_bin - 1) / 2);
    CHECK_EACH(real, total / 4);
    CHECK_EACH(wide, total * 0xffffffffull);
    CHECK_EACH(lowest, 8 - int(total));

    DeviceArray<uint32_t> cells(total), totals(blocks), results(total);
    program_order<<<blocks, threads>>>(cells, cells, results);
    CHECK_EACH(results, 2 * (1 + 2 + 3) + 3 * 1110);
    CHECK_EACH(cells, 1001);
    read_after_barrier<<<blocks, threads>>>(totals, results);
    CHECK_EACH(results, threads * (threads - 1) / 2);
    return verdict();
}
