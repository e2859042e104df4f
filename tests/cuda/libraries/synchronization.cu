// cuda::atomic, atomic_ref, semaphore, barrier and pipeline against loops on the host. Needs -arch=sm_80.
#include <cooperative_groups.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/semaphore>

#include "inputs.h"

// The barriers in shared memory are initialised by the kernels.
#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;

constexpr unsigned blocks = 3, block_threads = 96, threads = blocks * block_threads;

template <class T> using DeviceAtomic = cuda::atomic<T, cuda::thread_scope_device>;
template <class T> using DeviceRef = cuda::atomic_ref<T, cuda::thread_scope_device>;
using BlockBarrier = cuda::barrier<cuda::thread_scope_block>;

// The operations commute, so the host may apply them in any order.
struct Totals {
    cuda::atomic<unsigned long long, cuda::thread_scope_system> sum{0};
    DeviceAtomic<int> least{0};
    DeviceAtomic<unsigned> bits{0}, product{1};
    DeviceAtomic<double> halves{0};
    DeviceAtomic<unsigned short> narrow{0};

    __device__ void add(unsigned value)
    {
        sum += value;
        least.fetch_min(int(value), cuda::memory_order_relaxed);
        bits.fetch_xor(value, cuda::memory_order_acq_rel);
        halves.fetch_add(value * 0.5, cuda::memory_order_release);
        narrow.fetch_sub(value);
        unsigned seen = product.load(cuda::memory_order_acquire);
        while (!product.compare_exchange_weak(seen, seen * (value | 1)))
            continue;
    }
};

__global__ void add_to(Totals *totals) { totals->add(scramble(thread_index())); }

static void atomics()
{
    Totals *totals;
    CHECK_CALL(cudaMallocManaged(&totals, sizeof *totals));
    new (totals) Totals;
    add_to<<<blocks, block_threads>>>(totals);
    CHECK_CALL(cudaDeviceSynchronize());

    unsigned long long sum = 0;
    unsigned bits = 0, product = 1;
    int least = 0;
    for (unsigned i = 0; i < threads; i++) {
        sum += scramble(i);
        least = std::min(least, int(scramble(i)));
        bits ^= scramble(i);
        product *= scramble(i) | 1;
    }
    CHECK_EQUAL(totals->sum.load(), sum);
    CHECK_EQUAL(totals->least.load(), least);
    CHECK_EQUAL(totals->bits.load(), bits);
    CHECK_EQUAL(totals->product.load(), product);
    CHECK_EQUAL(totals->halves.load(), sum * 0.5);
    CHECK_EQUAL(totals->narrow.load(), -sum);
    CHECK_CALL(cudaFree(totals));
}

// Every thread waits for the one before it, which is mostly in its own warp.
__global__ void take_turns(unsigned *turn, unsigned *chain)
{
    DeviceRef<unsigned> current(*turn);
    unsigned thread = thread_index();
    for (unsigned seen; (seen = current.load(cuda::memory_order_acquire)) != thread;)
        current.wait(seen, cuda::memory_order_relaxed);
    chain[thread] = scramble(thread ? chain[thread - 1] : 0);
    current.store(thread + 1, cuda::memory_order_release);
    current.notify_all();
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> lock(1);

__global__ void count_under_lock(unsigned *count)
{
    lock.acquire();
    *count += thread_index();
    lock.release();
}

static void waiting()
{
    constexpr unsigned few = 40;
    DeviceArray<unsigned> turn(1), chain(2 * few), count(1);
    take_turns<<<2, few>>>(turn, chain);
    unsigned link = 0;
    CHECK_EACH(chain, link = scramble(link));
    count_under_lock<<<2, few>>>(count);
    CHECK_EACH(count, few * (2 * few - 1));
}

constexpr unsigned rounds = 7;

// In each round every thread takes over the value of a thread in another warp.
__global__ void pass_around(const unsigned *items, unsigned *results)
{
    __shared__ BlockBarrier barrier;
    __shared__ alignas(16) unsigned values[block_threads];
    cg::thread_block block = cg::this_thread_block();
    if (threadIdx.x == 0)
        init(&barrier, block_threads);
    block.sync();

    cuda::memcpy_async(block, values, items + blockIdx.x * block_threads, sizeof values, barrier);
    for (unsigned round = 0; round < rounds; round++) {
        barrier.arrive_and_wait();
        unsigned taken = values[(threadIdx.x + 33) % block_threads];
        BlockBarrier::arrival_token token = barrier.arrive();
        taken = scramble(taken);
        barrier.wait(std::move(token));
        values[threadIdx.x] = taken;
    }
    results[thread_index()] = values[threadIdx.x];
}

static void barriers()
{
    std::vector<unsigned> items = random_items<unsigned>(threads, 0, 1000000);
    DeviceArray<unsigned> input(items), results(threads);
    pass_around<<<blocks, block_threads>>>(input, results);
    for (unsigned round = 0; round < rounds; round++)
        for (unsigned &item : items)
            item = scramble(item);
    CHECK_EACH(results, items[i - i % block_threads + (i + 33 * rounds) % block_threads]);
}

constexpr unsigned stages = 3, batches = 8;

// Sums each column of `items`. With `mirror`, a thread reads what another one fetched.
template <class Pipeline>
__device__ void sum_columns(Pipeline &pipeline, bool mirror, const int4 *items, int *sums)
{
    __shared__ int4 staged[stages][block_threads];
    int sum = 0;
    for (unsigned used = 0, fetched = 0; used < batches; used++) {
        for (; fetched < batches && fetched < used + stages; fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(&staged[fetched % stages][threadIdx.x],
                               &items[fetched * threads + thread_index()],
                               cuda::aligned_size_t<16>(sizeof(int4)), pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        int4 item = staged[used % stages][mirror ? block_threads - 1 - threadIdx.x : threadIdx.x];
        sum += item.x + item.y + item.z + item.w;
        pipeline.consumer_release();
    }
    sums[thread_index()] = sum;
}

__global__ void pipeline_of_thread(const int *items, int *sums)
{
    auto pipeline = cuda::make_pipeline();
    sum_columns(pipeline, false, reinterpret_cast<const int4 *>(items), sums);
}

__global__ void pipeline_of_block(const int *items, int *sums)
{
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, stages> state;
    auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state);
    sum_columns(pipeline, true, reinterpret_cast<const int4 *>(items), sums);
}

static void pipelines()
{
    std::vector<int> items = random_items<int>(4 * threads * batches, -5000, 10000), wanted(threads);
    for (size_t i = 0; i < items.size(); i++)
        wanted[i / 4 % threads] += items[i];
    DeviceArray<int> input(items), own(threads), mirrored(threads);
    pipeline_of_thread<<<blocks, block_threads>>>(input, own);
    CHECK_SAME(own.read(), wanted);
    pipeline_of_block<<<blocks, block_threads>>>(input, mirrored);
    CHECK_EACH(mirrored, wanted[i - i % block_threads + (block_threads - 1 - i % block_threads)]);
}

int main()
{
    atomics();
    waiting();
    barriers();
    pipelines();
    return verdict();
}
