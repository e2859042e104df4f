/* Launching kernels. */
#include <stdio.h>
#include <string.h>

#include "api/cudart/work.h"

enum { MAX_PARAMETER_BYTES = 32764, MAX_NESTED_LAUNCHES = 32 };

/* The headers of early CUDA 12 lack cudaLaunchAttributePreferredSharedMemoryCarveout. */
enum { ATTRIBUTE_CARVEOUT = 14 };

/* <<<...>>> pushes its configuration before evaluating the arguments, which may launch kernels too. */
static _Thread_local cudaLaunchConfig_t pushed[MAX_NESTED_LAUNCHES];
static _Thread_local unsigned pushed_count;

unsigned api_push_configuration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream)
{
    if (pushed_count == MAX_NESTED_LAUNCHES) {
        report_unsupported("launches are nested too deeply in each other's arguments");
        return cudaErrorNotSupported;
    }
    pushed[pushed_count++] = (cudaLaunchConfig_t){grid, block, shared_bytes, stream, NULL, 0};
    return cudaSuccess;
}

cudaError_t api_pop_configuration(dim3 *grid, dim3 *block, size_t *shared_bytes, cudaStream_t *stream)
{
    if (pushed_count == 0)
        return cudaErrorMissingConfiguration;
    const cudaLaunchConfig_t *config = &pushed[--pushed_count];
    *grid = config->gridDim;
    *block = config->blockDim;
    *shared_bytes = config->dynamicSmemBytes;
    *stream = config->stream;
    return cudaSuccess;
}

int carveout_of(const Function *function)
{
    static const int by_cache_config[] = {
        [cudaFuncCachePreferNone] = cudaSharedmemCarveoutDefault,
        [cudaFuncCachePreferShared] = cudaSharedmemCarveoutMaxShared,
        [cudaFuncCachePreferL1] = cudaSharedmemCarveoutMaxL1,
        [cudaFuncCachePreferEqual] = 50,
    };
    if (function->carveout_percent != cudaSharedmemCarveoutDefault)
        return function->carveout_percent;
    return by_cache_config[function->cache_config ? function->cache_config : context_cache_config()];
}

cudaError_t set_launch_attribute(Work *work, cudaLaunchAttributeID id, const cudaLaunchAttributeValue *value)
{
    Launch *launch = &work->kernel.launch;
    switch ((int)id) {
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributeProgrammaticStreamSerialization: /* it allows an overlap, and promises none */
        return cudaSuccess;
    case cudaLaunchAttributePriority: launch->priority = clamp_priority(value->priority); return cudaSuccess;
    case cudaLaunchAttributeCooperative: work->kernel.cooperative = value->cooperative; return cudaSuccess;
    case cudaLaunchAttributeClusterDimension:
        if (value->clusterDim.x > 1 || value->clusterDim.y > 1 || value->clusterDim.z > 1)
            return unsupported("a launch in clusters");
        return cudaSuccess;
    case ATTRIBUTE_CARVEOUT:
        memcpy(&launch->carveout_percent, value, sizeof(int));
        return (unsigned)launch->carveout_percent <= 100 ? cudaSuccess : cudaErrorInvalidValue;
    case cudaLaunchAttributeAccessPolicyWindow:
    case cudaLaunchAttributeSynchronizationPolicy:
    case cudaLaunchAttributeMemSyncDomainMap:
    case cudaLaunchAttributeMemSyncDomain: return set_hint(&notes_of(work)->kernel.hints, id, value);
    default: {
        char what[64];
        snprintf(what, sizeof what, "launch attribute %d", id);
        return unsupported(what);
    }
    }
}

cudaError_t get_launch_attribute(const Work *work, cudaLaunchAttributeID id, cudaLaunchAttributeValue *value)
{
    switch ((int)id) {
    case cudaLaunchAttributePriority: value->priority = work->kernel.launch.priority; break;
    case cudaLaunchAttributeCooperative: value->cooperative = work->kernel.cooperative; break;
    case cudaLaunchAttributeClusterDimension: memset(&value->clusterDim, 0, sizeof value->clusterDim); break;
    case ATTRIBUTE_CARVEOUT: memcpy(value, &work->kernel.launch.carveout_percent, sizeof(int)); break;
    default: return get_hint(&notes_of(work)->kernel.hints, id, value);
    }
    return cudaSuccess;
}

static cudaError_t pack_arguments(const Kernel *kernel, void **arguments, uint8_t *bytes)
{
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        if (!arguments || !arguments[i])
            return cudaErrorInvalidValue;
        memcpy(bytes + kernel->parameters[i].offset, arguments[i], kernel->parameters[i].size);
    }
    return cudaSuccess;
}

/* `extra` lists keys and values, which give the parameters already packed. */
static cudaError_t take_packed(const Kernel *kernel, void **extra, uint8_t *bytes)
{
    enum { KEY_END, KEY_BUFFER, KEY_SIZE };
    const void *values[KEY_SIZE + 1] = {0};
    for (; (uintptr_t)extra[0] != KEY_END; extra += 2) {
        if ((uintptr_t)extra[0] > KEY_SIZE)
            return cudaErrorInvalidValue;
        values[(uintptr_t)extra[0]] = extra[1];
    }
    if (!values[KEY_BUFFER] || !values[KEY_SIZE])
        return kernel->parameter_count == 0 ? cudaSuccess : cudaErrorInvalidValue;
    size_t size = *(const size_t *)values[KEY_SIZE];
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        if (kernel->parameters[i].offset + kernel->parameters[i].size > size)
            return cudaErrorInvalidValue;
    memcpy(bytes, values[KEY_BUFFER], min_u64(size, kernel->parameter_bytes));
    return cudaSuccess;
}

static cudaError_t check_shared_bytes(const Function *function, size_t bytes)
{
    if (bytes <= (size_t)function->max_dynamic_shared_bytes)
        return cudaSuccess;
    bool fits_core = bytes + function->kernel->shared_bytes <= max_block_shared_bytes();
    device_report(the_device, STOP_FINISHED,
                  "a launch of %s was refused: one block needs more shared memory than %s allows",
                  function->kernel->name,
                  fits_core ? "its cudaFuncAttributeMaxDynamicSharedMemorySize" : "shared.size");
    return cudaErrorInvalidValue;
}

cudaError_t describe_launch(const struct cudaKernelNodeParams *p, Work *work)
{
    static uint8_t packed[MAX_PARAMETER_BYTES];
    if (!p || (p->kernelParams && p->extra))
        return cudaErrorInvalidValue;
    Function *function;
    TRY(registry_function(p->func, &function));
    dim3 grid = p->gridDim, block = p->blockDim;
    if (grid.x > MAX_GRID_X || grid.y > MAX_GRID_YZ || grid.z > MAX_GRID_YZ || block.z > MAX_BLOCK_Z)
        return cudaErrorInvalidConfiguration;
    TRY(check_shared_bytes(function, p->sharedMemBytes));
    const Kernel *kernel = function->kernel;
    if (kernel->parameter_bytes > MAX_PARAMETER_BYTES)
        return cudaErrorInvalidValue;
    memset(packed, 0, kernel->parameter_bytes);
    TRY(p->extra ? take_packed(kernel, p->extra, packed) : pack_arguments(kernel, p->kernelParams, packed));
    Launch launch = {
        .kernel = kernel,
        .grid = {grid.x, grid.y, grid.z},
        .block = {block.x, block.y, block.z},
        .registers = function->registers,
        .dynamic_shared_bytes = p->sharedMemBytes,
        .stack_bytes = context_stack_bytes(),
        .carveout_percent = carveout_of(function),
        .parameters = packed,
    };
    *work = (Work){WORK_KERNEL, .kernel = {.launch = launch, .heap_bytes = context_heap_bytes()}};
    notes_of(work)->kernel.stub = p->func;
    notes_of(work)->kernel.hints = DEFAULT_HINTS;
    return cudaSuccess;
}

cudaError_t prepare_launch(const Work *work)
{
    switch (device_prepare_launch(the_device, &work->kernel)) {
    case FIT_OK: return cudaSuccess;
    case FIT_BAD_RANGE: return cudaErrorInvalidConfiguration;
    case FIT_KERNEL_BOUNDS: return cudaErrorInvalidValue;
    case FIT_NO_MEMORY: return cudaErrorMemoryAllocation;
    case FIT_NO_RESOURCES: return cudaErrorLaunchOutOfResources;
    case FIT_NOT_RESIDENT: return cudaErrorCooperativeLaunchTooLarge;
    }
    return cudaErrorUnknown;
}

cudaError_t api_launch_with_attributes(const cudaLaunchConfig_t *config, const void *stub, void **arguments)
{
    if (!config || (config->numAttrs > 0 && !config->attrs))
        return cudaErrorInvalidValue;
    unsigned shared_bytes = (unsigned)min_u64(config->dynamicSmemBytes, UINT32_MAX);
    struct cudaKernelNodeParams parameters = {(void *)stub, config->gridDim, config->blockDim,
                                              shared_bytes, arguments,       NULL};
    Work work;
    Stream *stream;
    TRY(describe_launch(&parameters, &work));
    TRY(stream_of(config->stream, &stream));
    work.kernel.launch.priority = stream->priority;
    notes_of(&work)->kernel.hints = stream->hints;
    for (unsigned i = 0; i < config->numAttrs; i++)
        TRY(set_launch_attribute(&work, config->attrs[i].id, &config->attrs[i].val));
    TRY(prepare_launch(&work));
    return submit(config->stream, &work);
}

cudaError_t api_launch(const void *stub, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                       cudaStream_t stream)
{
    cudaLaunchConfig_t config = {grid, block, shared_bytes, stream, NULL, 0};
    return api_launch_with_attributes(&config, stub, arguments);
}

cudaError_t api_launch_cooperative(const void *stub, dim3 grid, dim3 block, void **arguments,
                                   size_t shared_bytes, cudaStream_t stream)
{
    cudaLaunchAttribute cooperative = {.id = cudaLaunchAttributeCooperative, .val.cooperative = 1};
    cudaLaunchConfig_t config = {grid, block, shared_bytes, stream, &cooperative, 1};
    return api_launch_with_attributes(&config, stub, arguments);
}
