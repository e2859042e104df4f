// Streams, events, callbacks and host threads. Every expectation is meant to hold on a real GPU too.
#include <thread>

#include "check.h"

// Appends a decimal digit to *log after a while, so that the number tells the order.
__global__ void append(int *log, int digit, int delay)
{
    unsigned state = digit;
    for (int i = 0; i < delay; i++)
        state = state * state + 12345;
    *log = *log * 10 + (state == 2 && delay > 0 ? 0 : digit);
}

__global__ void spin(volatile int *flag)
{
    while (*flag == 0) {
    }
}

__global__ void raise_flag(volatile int *flag) { *flag = 1; }

const int SLOW = 5000;

static cudaStream_t make_stream(unsigned flags = cudaStreamDefault)
{
    cudaStream_t stream;
    OK(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

static cudaEvent_t make_event(unsigned flags = cudaEventDefault)
{
    cudaEvent_t event;
    OK(cudaEventCreateWithFlags(&event, flags));
    return event;
}

static int *pinned_zero()
{
    int *pinned;
    OK(cudaMallocHost(&pinned, sizeof(int)));
    *pinned = 0;
    return pinned;
}

// A real driver loads a kernel at its first launch, which may wait for kernels that are spinning.
static void load_kernels()
{
    int *flag = device_zeros<int>(1);
    append<<<1, 1>>>(flag, 1, 0);
    raise_flag<<<1, 1>>>(flag);
    spin<<<1, 1>>>(flag);
    OK(cudaDeviceSynchronize());
}

static void waits_wait()
{
    cudaStream_t stream = make_stream();
    cudaEvent_t event = make_event();
    int *log = device_zeros<int>(1), *result = pinned_zero();
    append<<<1, 1, 0, stream>>>(log, 1, SLOW);
    OK(cudaMemcpyAsync(result, log, 4, cudaMemcpyDeviceToHost, stream));
    OK(cudaStreamSynchronize(stream));
    EQUAL(*result, 1);

    append<<<1, 1, 0, stream>>>(log, 2, SLOW);
    OK(cudaMemcpyAsync(result, log, 4, cudaMemcpyDeviceToHost, stream));
    OK(cudaEventRecord(event, stream));
    OK(cudaEventSynchronize(event));
    EQUAL(*result, 12);

    append<<<1, 1, 0, stream>>>(log, 3, SLOW);
    OK(cudaMemcpyAsync(result, log, 4, cudaMemcpyDeviceToHost, stream));
    while (cudaStreamQuery(stream) == cudaErrorNotReady) {
    }
    EQUAL(*result, 123);
}

static void order_between_streams()
{
    cudaStream_t first = make_stream(), second = make_stream(),
                 free_running = make_stream(cudaStreamNonBlocking);
    int *log = device_zeros<int>(1);
    append<<<1, 1, 0, first>>>(log, 1, SLOW);
    OK(cudaStreamDestroy(first));
    append<<<1, 1, 0, cudaStreamLegacy>>>(log, 2, SLOW);
    append<<<1, 1, 0, second>>>(log, 3, SLOW);

    // The wait is for the record before it, whatever happens to the event later.
    cudaEvent_t event = make_event(cudaEventDisableTiming);
    OK(cudaEventRecord(event, second));
    OK(cudaStreamWaitEvent(free_running, event));
    OK(cudaEventDestroy(event));
    append<<<1, 1, 0, free_running>>>(log, 4, 0);
    OK(cudaDeviceSynchronize());
    EQUAL(read_device(log), 1234);
}

// Each of these would spin for ever if the second stream waited for the first.
static void runs_beside(cudaStream_t spinning, cudaStream_t other)
{
    int *flag = device_zeros<int>(1), *one = pinned_zero();
    *one = 1;
    spin<<<1, 1, 0, spinning>>>(flag);
    raise_flag<<<1, 1, 0, other>>>(flag);
    OK(cudaDeviceSynchronize());

    flag = device_zeros<int>(1);
    spin<<<1, 1, 0, spinning>>>(flag);
    OK(cudaMemcpyAsync(flag, one, 4, cudaMemcpyHostToDevice, other));
    OK(cudaDeviceSynchronize());
}

static void queries_and_times()
{
    cudaStream_t stream = make_stream();
    cudaEvent_t start = make_event(), end = make_event(), untimed = make_event(cudaEventDisableTiming);
    volatile int *flag = pinned_zero();
    float milliseconds = -1;
    OK(cudaEventQuery(start));
    GIVES(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&milliseconds, start, end));
    OK(cudaEventRecord(start, stream));
    spin<<<1, 1, 0, stream>>>(flag);
    OK(cudaEventRecord(end, stream));
    OK(cudaEventRecord(untimed, stream));
    OK(cudaEventSynchronize(start));
    GIVES(cudaErrorNotReady, cudaStreamQuery(stream));
    GIVES(cudaErrorNotReady, cudaEventQuery(end));
    GIVES(cudaErrorNotReady, cudaEventElapsedTime(&milliseconds, start, end));
    *flag = 1;
    OK(cudaStreamSynchronize(cudaStreamLegacy));
    OK(cudaStreamQuery(stream));
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    TRUE(milliseconds > 0);
    GIVES(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&milliseconds, start, untimed));
    GIVES(cudaErrorInvalidValue, cudaEventCreateWithFlags(&start, 0x100));
    GIVES(cudaErrorInvalidResourceHandle, cudaEventRecord(nullptr, stream));
}

static void stream_properties()
{
    int least, greatest, priority;
    unsigned flags;
    cudaStream_t stream;
    OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    EQUAL(least, 0);
    EQUAL(greatest, -5);
    OK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
    OK(cudaStreamGetPriority(stream, &priority));
    EQUAL(priority, greatest);
    OK(cudaStreamGetFlags(stream, &flags));
    EQUAL(flags, cudaStreamNonBlocking);
    OK(cudaStreamDestroy(stream));
    GIVES(cudaErrorInvalidValue, cudaStreamCreateWithFlags(&stream, 0x100));
    GIVES(cudaErrorInvalidResourceHandle, cudaStreamDestroy(nullptr));
}

static void callbacks()
{
    cudaStream_t stream = make_stream();
    int *log = pinned_zero();
    append<<<1, 1, 0, stream>>>(log, 1, SLOW);
    OK(cudaLaunchHostFunc(
        stream, [](void *data) { *(int *)data = *(int *)data * 10 + 2; }, log));
    append<<<1, 1, 0, stream>>>(log, 3, 0);
    auto with_status = [](cudaStream_t, cudaError_t status, void *data) {
        *(int *)data = *(int *)data * 10 + 4 + status;
    };
    OK(cudaStreamAddCallback(stream, with_status, log, 0));
    OK(cudaStreamSynchronize(stream));
    EQUAL(*log, 1234);
}

static void host_threads()
{
    int *logs = device_zeros<int>(4);
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++)
        threads.emplace_back([=] {
            EQUAL(cudaSetDevice(i), i == 0 ? cudaSuccess : cudaErrorInvalidDevice);
            for (int digit = 1; digit <= 5; digit++) {
                append<<<1, 1, 0, cudaStreamPerThread>>>(logs + i, digit, 100);
                EQUAL(cudaStreamSynchronize(cudaStreamPerThread), cudaSuccess);
            }
            EQUAL(cudaGetLastError(), i == 0 ? cudaSuccess : cudaErrorInvalidDevice);
        });
    for (int i = 0; i < 4; i++) {
        threads[i].join();
        EQUAL(read_device(logs + i), 12345);
    }

    // One thread's wait must not keep out the other, whose kernel ends it.
    int *flag = device_zeros<int>(1);
    volatile int *waiting = pinned_zero();
    cudaStream_t first = make_stream(), second = make_stream();
    std::thread rescuer([=] {
        while (*waiting == 0)
            std::this_thread::yield();
        raise_flag<<<1, 1, 0, second>>>(flag);
    });
    raise_flag<<<1, 1, 0, first>>>(waiting);
    spin<<<1, 1, 0, first>>>(flag);
    OK(cudaStreamSynchronize(first));
    rescuer.join();
}

static void host_polls_memory()
{
    volatile int *flag = pinned_zero();
    raise_flag<<<1, 1>>>(flag);
    while (*flag == 0)
        std::this_thread::yield();
    OK(cudaDeviceSynchronize());
}

int main(int argc, char **argv)
{
    load_kernels();
    if (argc > 1 && std::strcmp(argv[1], "threads") == 0) {
        host_threads();
        host_polls_memory();
        return verdict();
    }
    waits_wait();
    order_between_streams();
    runs_beside(make_stream(), make_stream());
    runs_beside(cudaStreamLegacy, make_stream(cudaStreamNonBlocking));
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    runs_beside(nullptr, make_stream());
#endif
    queries_and_times();
    stream_properties();
    callbacks();
    return verdict();
}
