/* Launching kernels. */
#include <stdio.h>
#include <string.h>

#include "api/cudart/registry.h"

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

static int carveout_of(const Function *function)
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

static cudaError_t apply_attribute(const cudaLaunchAttribute *attribute, Launch *launch)
{
    const cudaLaunchAttributeValue *value = &attribute->val;
    switch ((int)attribute->id) {
    case cudaLaunchAttributeIgnore: return cudaSuccess;
    case cudaLaunchAttributePriority: launch->priority = clamp_priority(value->priority); return cudaSuccess;
    case cudaLaunchAttributeCooperative:
        return value->cooperative ? unsupported("a cooperative launch") : cudaSuccess;
    case cudaLaunchAttributeClusterDimension:
        if (value->clusterDim.x > 1 || value->clusterDim.y > 1 || value->clusterDim.z > 1)
            return unsupported("a launch in clusters");
        return cudaSuccess;
    case ATTRIBUTE_CARVEOUT:
        memcpy(&launch->carveout_percent, value, sizeof(int));
        return (unsigned)launch->carveout_percent <= 100 ? cudaSuccess : cudaErrorInvalidValue;
    default: {
        char what[64];
        snprintf(what, sizeof what, "launch attribute %d", attribute->id);
        return unsupported(what);
    }
    }
}

static cudaError_t pack_parameters(const Kernel *kernel, void **arguments, uint8_t *bytes)
{
    if (kernel->parameter_bytes > MAX_PARAMETER_BYTES)
        return cudaErrorInvalidValue;
    memset(bytes, 0, kernel->parameter_bytes);
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        if (!arguments || !arguments[i])
            return cudaErrorInvalidValue;
        memcpy(bytes + kernel->parameters[i].offset, arguments[i], kernel->parameters[i].size);
    }
    return cudaSuccess;
}

static cudaError_t error_of_fit(LaunchFit fit)
{
    switch (fit) {
    case FIT_OK: return cudaSuccess;
    case FIT_BAD_RANGE: return cudaErrorInvalidConfiguration;
    case FIT_KERNEL_BOUNDS: return cudaErrorInvalidValue;
    case FIT_NO_MEMORY: return cudaErrorMemoryAllocation;
    case FIT_NO_RESOURCES: return cudaErrorLaunchOutOfResources;
    }
    return cudaErrorUnknown;
}

cudaError_t api_launch_with_attributes(const cudaLaunchConfig_t *config, const void *stub, void **arguments)
{
    if (!config || (config->numAttrs > 0 && !config->attrs))
        return cudaErrorInvalidValue;
    Function *function;
    Queue *queue;
    TRY(registry_function(stub, &function));
    TRY(queue_of(config->stream, &queue));
    dim3 grid = config->gridDim, block = config->blockDim;
    if (grid.x > MAX_GRID_X || grid.y > MAX_GRID_YZ || grid.z > MAX_GRID_YZ || block.z > MAX_BLOCK_Z)
        return error_of_fit(FIT_BAD_RANGE);
    if (config->dynamicSmemBytes > (size_t)function->max_dynamic_shared_bytes)
        return cudaErrorInvalidValue;

    uint8_t parameters[MAX_PARAMETER_BYTES];
    TRY(pack_parameters(function->kernel, arguments, parameters));
    Launch launch = {
        .kernel = function->kernel,
        .grid = {grid.x, grid.y, grid.z},
        .block = {block.x, block.y, block.z},
        .registers = function->registers,
        .dynamic_shared_bytes = (uint32_t)config->dynamicSmemBytes,
        .stack_bytes = context_stack_bytes(),
        .priority = device_queue_info(queue).priority,
        .carveout_percent = carveout_of(function),
        .parameters = parameters,
    };
    for (unsigned i = 0; i < config->numAttrs; i++)
        TRY(apply_attribute(&config->attrs[i], &launch));
    return error_of_fit(device_launch(the_device, queue, &launch));
}

cudaError_t api_launch(const void *stub, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                       cudaStream_t stream)
{
    cudaLaunchConfig_t config = {grid, block, shared_bytes, stream, NULL, 0};
    return api_launch_with_attributes(&config, stub, arguments);
}
