/* The versions and limits of CUDA's runtime, and its own ways to choose the device. */
#include "api/common/runtime.h"

#define MAX_STACK_BYTES (512 * KIB)

enum { LIMIT_COUNT = cudaLimitPersistingL2CacheSize + 1, STACK_ALIGNMENT = 16 };

/* The latest releases whose calls are all in the tables. */
enum { VERSION_12 = 12040, VERSION_13 = 13000 };

typedef struct {
    size_t of[LIMIT_COUNT];
} Limits;

#define FRESH_LIMITS                                                                               \
    {                                                                                              \
        {                                                                                          \
            [cudaLimitStackSize] = 1 * KIB, [cudaLimitPrintfFifoSize] = 1 * MIB,                   \
            [cudaLimitMallocHeapSize] = 8 * MIB, [cudaLimitDevRuntimeSyncDepth] = 2,               \
            [cudaLimitDevRuntimePendingLaunchCount] = 2048, [cudaLimitMaxL2FetchGranularity] = 64, \
        }                                                                                          \
    }

static Limits limits = FRESH_LIMITS;

uint32_t limit_of_stack(void) { return (uint32_t)limits.of[cudaLimitStackSize]; }
uint64_t limit_of_heap(void) { return limits.of[cudaLimitMallocHeapSize]; }
void limits_reset(void) { limits = (Limits)FRESH_LIMITS; }

cudaError_t api_runtime_version(int *version)
{
    return ANSWER(version, caller.version == 12 ? VERSION_12 : VERSION_13);
}

cudaError_t api_driver_version(int *version) { return ANSWER(version, VERSION_13); }

/* NVIDIA's finds nothing either. */
void *api_get_proc_address(void) { return NULL; }

cudaError_t api_set_valid_devices(int *ordinals, int count)
{
    if (count < 0 || (count > 0 && !ordinals))
        return cudaErrorInvalidValue;
    for (int i = 0; i < count; i++)
        TRY(check_device(ordinals[i]));
    return cudaSuccess;
}

cudaError_t api_init_device(int ordinal, unsigned device_flags, unsigned flags)
{
    TRY(check_device(ordinal));
    if (flags & ~cudaInitDeviceFlagsAreValid)
        return cudaErrorInvalidValue;
    return flags ? api_set_device_flags(device_flags) : cudaSuccess;
}

cudaError_t api_get_limit(size_t *value, enum cudaLimit limit)
{
    if (!value || (unsigned)limit >= LIMIT_COUNT)
        return cudaErrorInvalidValue;
    *value = limits.of[limit];
    return cudaSuccess;
}

cudaError_t api_set_limit(enum cudaLimit limit, size_t value)
{
    if ((unsigned)limit >= LIMIT_COUNT || (limit == cudaLimitStackSize && value > MAX_STACK_BYTES) ||
        (limit == cudaLimitMaxL2FetchGranularity && value > LINE_BYTES))
        return cudaErrorInvalidValue;
    if (limit == cudaLimitMallocHeapSize && device_has_heap(the_device))
        return cudaErrorInvalidValue;
    if (limit == cudaLimitPersistingL2CacheSize && value > 0 && max_persisting_l2_bytes() == 0)
        return cudaErrorUnsupportedLimit;
    if (limit == cudaLimitPersistingL2CacheSize)
        value = min_u64(value, max_persisting_l2_bytes());
    limits.of[limit] = limit == cudaLimitStackSize ? round_up(value, STACK_ALIGNMENT) : value;
    return cudaSuccess;
}
