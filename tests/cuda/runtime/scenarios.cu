// What holds only on the simulator. The argument names a scenario, and the test looks at the statistics.
#include <cerrno>
#include <cfenv>
#include <csignal>
#include <string>
#include <thread>

#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

__global__ void work(unsigned *out, int steps)
{
    unsigned state = threadIdx.x;
    for (int i = 0; i < steps; i++)
        state = state * state + 12345;
    *out = state;
}

__global__ void spin(volatile unsigned *flag)
{
    while (*flag == 0) {
    }
}

__global__ void add(float *out, float a, float b) { *out = a + b; }

// The two warps wait at different barriers, each for both.
__global__ void mismatched_barriers()
{
    if (threadIdx.x < 32)
        asm volatile("bar.sync 1, 64;");
    else
        asm volatile("bar.sync 2, 64;");
}

// The test misspells this opcode in the built program.
__global__ void undecodable() { asm volatile("pmevent 1;"); }

static unsigned *word() { return device_zeros<unsigned>(1); }

static cudaStream_t make_stream(int priority = 0)
{
    cudaStream_t stream;
    OK(cudaStreamCreateWithPriority(&stream, cudaStreamDefault, priority));
    return stream;
}

template <class Work> void print_time(const char *name, Work enqueue)
{
    cudaEvent_t start, end;
    float milliseconds;
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&end));
    OK(cudaEventRecord(start));
    enqueue();
    OK(cudaEventRecord(end));
    OK(cudaEventSynchronize(end));
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    std::printf("%s %.0f\n", name, milliseconds * 1e6);
}

// Prints nanoseconds.
static void times()
{
    const size_t size = 1000000;
    unsigned *out = word();
    char *a = device_zeros<char>(size), *b = device_zeros<char>(size), *host;
    OK(cudaMallocHost(&host, 2 * size));
    cudaStream_t one = make_stream(), two = make_stream();
    auto kernel = [&](cudaStream_t stream) { work<<<1, 32, 0, stream>>>(out, 4000); };
    auto upload = [&](cudaStream_t stream) { OK(cudaMemcpyAsync(a, host, size, cudaMemcpyDefault, stream)); };
    auto download = [&](cudaStream_t stream) {
        OK(cudaMemcpyAsync(host + size, b, size, cudaMemcpyDefault, stream));
    };
    print_time("kernel", [&] { kernel(one), usleep(20000); });
    print_time("upload", [&] { upload(one); });
    print_time("two_uploads", [&] { upload(one), upload(two); });
    print_time("both_ways", [&] { upload(one), download(two); });
    print_time("within_device", [&] { OK(cudaMemcpy(a, b, size, cudaMemcpyDefault)); });
    print_time("fill", [&] { OK(cudaMemset(a, 0, size)); });
    print_time("kernel_and_upload", [&] { kernel(one), upload(two); });

    kernel(one);
    int polls = 0;
    while (cudaStreamQuery(one) == cudaErrorNotReady)
        polls++;
    std::printf("polls %d\n", polls);
}

static void properties()
{
    cudaDeviceProp p;
    cudaFuncAttributes a;
    void *memory;
    OK(cudaGetDeviceProperties(&p, 0));
    OK(cudaFuncGetAttributes(&a, work));
    std::printf("name %s\ncapability %d.%d\nmemory %zu\nptx %d\nregisters %d\n", p.name, p.major, p.minor,
                p.totalGlobalMem, a.ptxVersion, a.numRegs);
    std::printf("allocation %s\n", cudaGetErrorName(cudaMalloc(&memory, 64 << 20)));
}

static void unsupported_calls()
{
    cudaIpcMemHandle_t handle;
    GIVES(cudaErrorNotSupported, cudaIpcGetMemHandle(&handle, word()));
    GIVES(cudaErrorNotSupported, cudaIpcGetMemHandle(&handle, word()));
}

// A real runtime may crash on these.
static void bad_arguments()
{
    unsigned *device = word(), *freed = word();
    OK(cudaFree(freed));
    void *unmapped = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(unmapped, 4096);
    GIVES(cudaErrorInvalidValue, cudaMemcpy(device, unmapped, 4, cudaMemcpyHostToDevice));
    GIVES(cudaErrorInvalidValue, cudaMemcpy((void *)8, device, 4, cudaMemcpyDeviceToHost));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(freed, device, 4, cudaMemcpyDefault));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(device, device, ~size_t(0), cudaMemcpyDefault));
    GIVES(cudaErrorInvalidValue, cudaMemset2D(device, size_t(1) << 63, 0, 1, 3));
    GIVES(cudaErrorInvalidValue, cudaLaunchKernel((void *)work, 1, 1, nullptr));

    cudaStream_t stream = make_stream();
    OK(cudaStreamDestroy(stream));
    make_stream();
    GIVES(cudaErrorInvalidResourceHandle, cudaStreamSynchronize(stream));
    GIVES(cudaErrorInvalidResourceHandle, cudaEventQuery((cudaEvent_t)make_stream()));

    cudaError_t inside = cudaSuccess;
    OK(cudaLaunchHostFunc(
        0, [](void *error) { *(cudaError_t *)error = cudaDeviceSynchronize(), cudaGetLastError(); },
        &inside));
    OK(cudaDeviceSynchronize());
    EQUAL(inside, cudaErrorNotPermitted);

    int value;
    GIVES(cudaErrorNotSupported, cudaDeviceGetP2PAttribute(&value, cudaDevP2PAttrAccessSupported, 0, 1));
}

static void rounding_mode()
{
    float *out = device_zeros<float>(1);
    std::fesetround(FE_UPWARD);
    add<<<1, 1>>>(out, 1.0f, 0x1p-30f);
    TRUE(read_device(out) == 1.0f);
    EQUAL(std::fegetround(), FE_UPWARD);
}

static void in_child(cudaError_t wanted)
{
    if (fork() == 0) {
        unsigned *out;
        GIVES(wanted, cudaMalloc(&out, 4));
        LAUNCH_GIVES(wanted, work<<<1, 1>>>(out, 1));
        std::exit(failures);
    }
    int status;
    wait(&status);
    EQUAL(status, 0);
}

// Enough work for the simulator's own threads to start.
static void keep_busy() { TRUE((work<<<64, 256>>>(word(), 100), cudaDeviceSynchronize()) == cudaSuccess); }

static void start_children(const char *program)
{
    keep_busy();
    work<<<1, 1>>>(word(), 1);
    in_child(cudaErrorInitializationError);
    EQUAL(std::system((std::string(program) + " end_by_exit").c_str()), 7 << 8);
    // This one outlives the program, until its standard input is closed.
    char byte;
    if (fork() == 0)
        _exit(close(1) + close(2) + int(read(0, &byte, 1)));
    keep_busy();
}

static void end_with_work_queued(const std::string &how)
{
    static struct FreedAtExit {
        unsigned *out = word();
        ~FreedAtExit() { cudaFree(out); }
    } memory;
    keep_busy();
    work<<<1, 1>>>(memory.out, 1);
    if (how == "exit") {
        std::exit(7);
    } else if (how == "_exit") {
        _exit(7);
    } else if (how == "abort") {
        std::abort();
    } else if (how == "exec") {
        execlp("true", "true", nullptr);
    } else if (how == "thread") {
        std::thread([] { std::exit(7); }).detach();
        cudaDeviceSynchronize();
        pause();
    } else if (how == "handler") {
        spin<<<1, 1>>>(word());
        std::signal(SIGVTALRM, [](int) { std::exit(7); });
        itimerval soon = {{}, {0, 30000}};
        setitimer(ITIMER_VIRTUAL, &soon, nullptr);
        cudaDeviceSynchronize();
    }
}

static void fault_with_work_behind_it()
{
    static cudaError_t heard;
    static bool skipped = true;
    unsigned *out = word();
    cudaStream_t stream = make_stream();
    spin<<<1, 1, 0, make_stream()>>>(word());
    work<<<1, 1, 0, stream>>>(out + 128, 1);
    work<<<1, 1, 0, stream>>>(out, 1);
    OK(cudaLaunchHostFunc(
        stream, [](void *) { skipped = false; }, nullptr));
    OK(cudaStreamAddCallback(
        stream, [](cudaStream_t, cudaError_t status, void *) { heard = status; }, nullptr, 0));
    GIVES(cudaErrorIllegalAddress, cudaDeviceSynchronize());
    EQUAL(heard, cudaErrorIllegalAddress);
    TRUE(skipped);
}

// Two branches between a first kernel and a last.
static void diamond()
{
    unsigned *out = word();
    cudaStream_t one = make_stream(), two = make_stream();
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    OK(cudaEventCreate(&event));
    OK(cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal));
    work<<<1, 32, 0, one>>>(out, 100);
    OK(cudaEventRecord(event, one));
    OK(cudaStreamWaitEvent(two, event));
    work<<<1, 32, 0, one>>>(out, 100);
    work<<<1, 32, 0, two>>>(out, 1000);
    OK(cudaEventRecord(event, two));
    OK(cudaStreamWaitEvent(one, event));
    work<<<1, 32, 0, one>>>(out, 100);
    OK(cudaStreamEndCapture(one, &graph));
    OK(cudaGraphInstantiate(&exec, graph, 0));
    OK(cudaGraphLaunch(exec, one));
}

static void pause_between_launches()
{
    unsigned *out = device_zeros<unsigned>(128), *pinned;
    OK(cudaMallocHost(&pinned, 512));
    cudaStream_t stream = make_stream();
    work<<<1, 32, 0, stream>>>(out, 1000);
    OK(cudaMemcpyAsync(pinned, out, 512, cudaMemcpyDefault, stream));
    usleep(1700000);
    work<<<1, 32, 0, make_stream()>>>(out, 1000);
}

static void run(const std::string &name)
{
    if (name == "times") {
        times();
    } else if (name == "properties") {
        properties();
    } else if (name == "in_order" || name == "side_by_side" || name == "priorities") {
        // Nothing waits for these but the exit.
        unsigned *out = word();
        for (int i = 0; i < 3; i++)
            work<<<1, 32, 0, name == "in_order" ? 0 : make_stream(name == "priorities" ? -i : 0)>>>(out,
                                                                                                    1000);
    } else if (name == "diamond") {
        diamond();
    } else if (name == "pause") {
        pause_between_launches();
    } else if (name == "greedy") {
        for (int i = 0; i < 2; i++)
            TRUE((work<<<1, 1024, 40000>>>(word(), 1), cudaGetLastError()) != cudaSuccess);
    } else if (name == "exit_in_callback") {
        work<<<1, 1>>>(word(), 1);
        OK(cudaLaunchHostFunc(
            0, [](void *) { std::exit(7); }, nullptr));
        OK(cudaDeviceSynchronize());
    } else if (name == "many") {
        unsigned *out = word();
        for (int i = 0; i < 5000; i++)
            work<<<1, 1>>>(out, 0);
    } else if (name == "endless" || name == "deadlock") {
        std::puts("before");
        name == "endless" ? spin<<<1, 1>>>(word()) : mismatched_barriers<<<1, 64>>>();
        OK(cudaDeviceSynchronize());
    } else if (name == "undecodable") {
        for (int i = 0; i < 2; i++)
            TRUE((undecodable<<<1, 1>>>(), cudaGetLastError()) != cudaSuccess);
        LAUNCH_GIVES(cudaSuccess, work<<<1, 1>>>(word(), 1));
    } else if (name == "fork") {
        in_child(cudaSuccess);
        work<<<1, 1>>>(word(), 1);
        in_child(cudaErrorInitializationError);
    } else if (name == "children") {
        start_children(program_invocation_name);
    } else if (name.rfind("end_by_", 0) == 0) {
        end_with_work_queued(name.substr(sizeof "end_by_" - 1));
    } else if (name == "unsupported") {
        unsupported_calls();
    } else if (name == "bad_arguments") {
        bad_arguments();
    } else if (name == "rounding") {
        rounding_mode();
    } else {
        EQUAL(name.compare("fault"), 0);
        fault_with_work_behind_it();
    }
}

int main(int argc, char **argv)
{
    run(argv[1]);
    return verdict();
}
