// printf, malloc, assert, trap and sleep in kernels. The argument picks one; `print` also has the host print
// the same.
#include "../check.h"

#include <cassert>
#include <string>

HOST_DEVICE void print_everything(int number, const char *text)
{
    printf("%d %5i|%-5u|%05x %#o %X %c %%\n", -number, number, 7u, 0xbeef, 8, 0xabc, 'q');
    printf("%ld %llu %hd %+d % d\n", -5000000000l, 18000000000000000000ull, short(-3), number, number);
    printf("%f %.2e %10.3g|%a %E %G\n", 1.5f, 12345.678, 0.00001234, 0.75, 1e100, 1e-10);
    printf("%s|%8s|%-8s|%.2s|%*d\n", "literal", text, text, text, 6, number);
    printf("no arguments\n");
}

__global__ void print(int number)
{
    char text[4] = {'a', 'b', char('a' + number % 26), 0};
    print_everything(number, text);
}

__global__ void count_off() { printf("%u\n", blockIdx.x * blockDim.x + threadIdx.x); }

__global__ void allocate(int **blocks)
{
    int thread = blockIdx.x * blockDim.x + threadIdx.x, count = 1 + thread % 37;
    free(malloc(100));
    int *block = blocks[thread] = static_cast<int *>(malloc(count * sizeof(int)));
    for (int i = 0; i < count; i++)
        block[i] = thread;
}

__global__ void check_and_release(int **blocks, int *wrong)
{
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = 0; i <= thread % 37; i++)
        atomicAdd(wrong, blocks[thread][i] != thread || reinterpret_cast<uintptr_t>(blocks[thread]) % 16);
    free(blocks[thread]);
    atomicAdd(wrong, malloc(size_t(1) << 32) != nullptr);
}

__global__ void insist(int limit) { assert(int(threadIdx.x) < limit); }
__global__ void trap() { __trap(); }
__global__ void breakpoint() { __brkpt(); }

__global__ void doze(unsigned ns) { __nanosleep(ns); }

int main(int argc, char **argv)
{
    std::string what = argc > 1 ? argv[1] : "heap";
    if (what == "print") {
        print<<<1, 1>>>(42);
        CHECK_CALL(cudaDeviceSynchronize());
        print_everything(42, "abq");
    } else if (what == "count") {
        count_off<<<20, 50>>>();
    } else if (what == "heap") {
        DeviceArray<int *> blocks(1280);
        DeviceArray<int> wrong(1);
        for (int round = 0; round < 2; round++) {
            allocate<<<20, 64>>>(blocks);
            check_and_release<<<20, 64>>>(blocks, wrong);
        }
        CHECK_EQUAL(wrong.read()[0], 0);
    } else if (what == "sleep") {
        doze<<<1, 32>>>(0);
        doze<<<1, 32>>>(10000);
    } else {
        insist<<<1, 40>>>(what == "assert" ? 39 : 40);
        if (what != "assert")
            (what == "trap" ? trap : breakpoint)<<<1, 1>>>();
        std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
        return 0;
    }
    return verdict();
}
