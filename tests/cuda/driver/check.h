// Checks for the driver's calls, and the PTX that several programs load.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include <cuda.h>

static int failures;

static inline void expect_equal(long long got, long long wanted, const char *text, int line)
{
    if (got != wanted) {
        std::printf("line %d: %s is %lld, wanted %lld\n", line, text, got, wanted);
        failures++;
    }
}

#define EQUAL(got, wanted) expect_equal((long long)(got), (long long)(wanted), #got, __LINE__)
#define TRUE(condition) EQUAL(bool(condition), true)
#define GIVES(wanted, ...) expect_equal((__VA_ARGS__), wanted, #__VA_ARGS__, __LINE__)
#define OK(...) GIVES(0, __VA_ARGS__)

static inline int verdict()
{
    std::puts(failures ? "FAIL" : "PASS");
    return failures != 0;
}

static inline CUcontext create_context()
{
    CUcontext context = nullptr;
#if CUDA_VERSION >= 13000
    OK(cuCtxCreate(&context, nullptr, 0, 0));
#else
    OK(cuCtxCreate(&context, 0, 0));
#endif
    return context;
}

static inline std::string read_file(const char *path)
{
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

template <class T = unsigned> T read_device(CUdeviceptr address)
{
    T value{};
    OK(cuMemcpyDtoH(&value, address, sizeof value));
    return value;
}

#define PTX_HEADER ".version 7.0\n.target sm_70\n.address_size 64\n"

// add(out, amount) adds amount + bias to out[threadIdx.x].
static const char ADD_PTX[] = PTX_HEADER R"(
.visible .global .u32 bias = 100;
// .entry in_a_comment
.visible .entry add(.param .u64 out, .param .u32 amount)
{
    .reg .b32 %r<4>;
    .reg .b64 %p;
    ld.param.u64 %p, [out];
    ld.param.u32 %r0, [amount];
    mov.u32 %r1, %tid.x;
    mad.wide.u32 %p, %r1, 4, %p;
    ld.global.u32 %r2, [bias];
    ld.u32 %r3, [%p];
    add.u32 %r0, %r0, %r2;
    add.u32 %r0, %r0, %r3;
    st.u32 [%p], %r0;
    ret;
}
.visible .entry nothing()
{
    ret;
}
)";

static inline CUresult launch_add(CUfunction add, CUdeviceptr out, unsigned amount, CUstream stream = nullptr)
{
    void *arguments[] = {&out, &amount};
    return cuLaunchKernel(add, 1, 1, 1, 32, 1, 1, 0, stream, arguments, nullptr);
}

// Every image that the tests load has such a kernel.
static inline void check_add(CUmodule module, int line)
{
    CUfunction add = nullptr;
    CUdeviceptr out;
    expect_equal(cuModuleGetFunction(&add, module, "add"), 0, "finding add", line);
    OK(cuMemAlloc(&out, 128));
    OK(cuMemsetD8(out, 0, 128));
    OK(launch_add(add, out, 7));
    expect_equal(read_device(out + 124), 107, "the sum", line);
    OK(cuMemFree(out));
}

#define CHECK_ADD(module) check_add(module, __LINE__)
