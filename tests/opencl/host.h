/* What the OpenCL test programs share. A failed check ends the program with its line. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline void expect_equal(long long got, long long wanted, const char *text, const char *file, int line)
{
    if (got == wanted)
        return;
    fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", file, line, text, got, wanted);
    exit(1);
}

#define EQUAL(got, wanted) expect_equal((long long)(got), (long long)(wanted), #got, __FILE__, __LINE__)
#define CHECK(condition) EQUAL(!!(condition), 1)
#define OK(call) EQUAL(call, CL_SUCCESS)

/* Calls a function whose last parameter is `errcode_ret`, and gives its result. */
#define CREATE(function, ...)                                            \
    ({                                                                   \
        cl_int error_ = 1;                                               \
        __auto_type result_ = function(__VA_ARGS__, &error_);            \
        expect_equal(error_, CL_SUCCESS, #function, __FILE__, __LINE__); \
        result_;                                                         \
    })

#define REFUSED(wanted, function, ...)                               \
    do {                                                             \
        cl_int error_ = 1;                                           \
        CHECK(!function(__VA_ARGS__, &error_));                      \
        expect_equal(error_, wanted, #function, __FILE__, __LINE__); \
    } while (0)

/* The answer of a clGet*Info call. */
#define INFO(type, function, ...)                                  \
    ({                                                             \
        type value_;                                               \
        size_t size_ = 0;                                          \
        OK(function(__VA_ARGS__, sizeof value_, &value_, &size_)); \
        EQUAL(size_, sizeof value_);                               \
        value_;                                                    \
    })

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue; /* in order, with profiling */

static inline void open_device(void)
{
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    context = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = CREATE(clCreateCommandQueue, context, device, CL_QUEUE_PROFILING_ENABLE);
}

static inline cl_program build_program(const char *source, const char *options)
{
    cl_program program = CREATE(clCreateProgramWithSource, context, 1, &source, NULL);
    cl_int error = clBuildProgram(program, 0, NULL, options, NULL, NULL);
    static char log[1 << 16];
    if (error && !clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL))
        fputs(log, stderr);
    OK(error);
    return program;
}

/* `contents` may be NULL. */
static inline cl_mem create_buffer(size_t size, const void *contents)
{
    return CREATE(clCreateBuffer, context, contents ? CL_MEM_COPY_HOST_PTR : 0, size, (void *)contents);
}

static inline void read_buffer(cl_mem buffer, size_t size, void *contents)
{
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, contents, 0, NULL, NULL));
}

#define SET_ARGUMENT(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof(value), &(value)))
