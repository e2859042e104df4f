/* HIP's own ways to launch a kernel and to ask about one. */
#include <string.h>

#include "api/common/work.h"

enum { MAX_CONFIGURED_BYTES = 4096 };

hipError_t own_launch_cooperative(const void *key, dim3 grid, dim3 block, void **arguments,
                                  unsigned shared_bytes, hipStream_t stream)
{
    return api_launch_cooperative(key, grid, block, arguments, shared_bytes, stream);
}

/* A list has a launch for each device. */
hipError_t own_launch_list(const hipLaunchParams *p, int count)
{
    return p && count == 1 ? api_launch(p->func, p->gridDim, p->blockDim, p->args, p->sharedMem, p->stream)
                           : hipErrorInvalidValue;
}

hipError_t own_launch_list_cooperative(const hipLaunchParams *p, int count)
{
    return unsupported("hipLaunchCooperativeKernelMultiDevice");
}

/* Either event may be NULL. */
static hipError_t submit_between(hipEvent_t start, hipEvent_t stop, hipStream_t stream, const Work *work)
{
    Work unused;
    TRY(prepare_launch(work));
    if (stop)
        TRY(describe_event(WORK_RECORD, stop, &unused));
    if (start)
        TRY(api_event_record(start, stream));
    TRY(submit(stream, work));
    return stop ? api_event_record(stop, stream) : hipSuccess;
}

hipError_t own_launch_timed(const void *key, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                            hipStream_t stream, hipEvent_t start, hipEvent_t stop)
{
    hipKernelNodeParams parameters = launch_parameters(key, grid, block, arguments, shared_bytes);
    Work work;
    TRY(describe_launch_in(stream, &parameters, &work));
    return submit_between(start, stop, stream, &work);
}

static hipError_t launch_packed(hipKernelNodeParams parameters, void **extra, hipStream_t stream)
{
    Work work;
    parameters.extra = extra;
    TRY(describe_launch_in(stream, &parameters, &work));
    return submit_between(NULL, NULL, stream, &work);
}

hipError_t own_launch_groups(const void *key, unsigned x, unsigned y, unsigned z, unsigned block_x,
                             unsigned block_y, unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                             void **arguments, void **extra)
{
    dim3 grid = {x, y, z}, block = {block_x, block_y, block_z};
    return launch_packed(launch_parameters(key, grid, block, arguments, shared_bytes), extra, stream);
}

/* The range is in threads, so the last group along an axis may be smaller. */
hipError_t own_launch_threads(const void *key, unsigned x, unsigned y, unsigned z, unsigned block_x,
                              unsigned block_y, unsigned block_z, size_t shared_bytes, hipStream_t stream,
                              void **arguments, void **extra, hipEvent_t start, hipEvent_t stop)
{
    if (!block_x || !block_y || !block_z)
        return hipErrorInvalidConfiguration;
    dim3 grid = {divide_up(x, block_x), divide_up(y, block_y), divide_up(z, block_z)};
    hipKernelNodeParams parameters =
        launch_parameters(key, grid, (dim3){block_x, block_y, block_z}, arguments, shared_bytes);
    parameters.extra = extra;
    Work work;
    TRY(describe_launch_in(stream, &parameters, &work));
    memcpy(work.kernel.launch.remainder, (uint32_t[]){x % block_x, y % block_y, z % block_z},
           sizeof work.kernel.launch.remainder);
    return submit_between(start, stop, stream, &work);
}

/* The old form: hipConfigureCall, hipSetupArgument for each argument, then hipLaunchByPtr. */
static _Thread_local uint8_t configured[MAX_CONFIGURED_BYTES];
static _Thread_local size_t configured_bytes;

hipError_t own_setup_argument(const void *argument, size_t size, size_t offset)
{
    if (!argument || offset > sizeof configured || size > sizeof configured - offset)
        return hipErrorInvalidValue;
    memcpy(configured + offset, argument, size);
    configured_bytes = max_u64(configured_bytes, offset + size);
    return hipSuccess;
}

hipError_t own_launch_configured(const void *key)
{
    dim3 grid, block;
    size_t shared_bytes, size = configured_bytes;
    hipStream_t stream;
    configured_bytes = 0;
    TRY(api_pop_configuration(&grid, &block, &shared_bytes, &stream));
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, configured, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     HIP_LAUNCH_PARAM_END};
    return launch_packed(launch_parameters(key, grid, block, NULL, shared_bytes), extra, stream);
}

hipError_t own_function_attribute(int *value, hipFunction_attribute attribute, const void *key)
{
    hipFuncAttributes all;
    TRY(api_function_attributes(&all, key));
    const int values[HIP_FUNC_ATTRIBUTE_MAX] = {
        [HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = all.maxThreadsPerBlock,
        [HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)all.sharedSizeBytes,
        [HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = (int)all.constSizeBytes,
        [HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)all.localSizeBytes,
        [HIP_FUNC_ATTRIBUTE_NUM_REGS] = all.numRegs,
        [HIP_FUNC_ATTRIBUTE_PTX_VERSION] = all.ptxVersion,
        [HIP_FUNC_ATTRIBUTE_BINARY_VERSION] = all.binaryVersion,
        [HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = all.maxDynamicSharedSizeBytes,
        [HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = all.preferredShmemCarveout,
    };
    return (unsigned)attribute < COUNT_OF(values) ? ANSWER(value, values[attribute]) : hipErrorInvalidValue;
}

hipError_t own_best_block_size(int *blocks, int *threads, const void *key, size_t shared_bytes,
                               int max_threads)
{
    return best_block_size(blocks, threads, key, NULL, shared_bytes, max_threads, 0);
}

const char *own_kernel_name(const void *key)
{
    Function *function = NULL;
    hipError_t refusal = call_begin((Caller){0}, NEEDS_DEVICE);
    return call_end(THEN(refusal, registry_function(key, &function)), NEEDS_DEVICE) || !function
               ? NULL
               : function->symbol;
}
