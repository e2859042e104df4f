/* Choosing, configuring, waiting for and resetting the one device. */
#include <stdio.h>
#include <string.h>

#include "api/cudart/registry.h"

#define MAX_STACK_BYTES (512 * KIB)

enum { LIMIT_COUNT = cudaLimitPersistingL2CacheSize + 1, STACK_ALIGNMENT = 16 };

/* The latest releases whose calls are all in the tables. */
enum { VERSION_12 = 12040, VERSION_13 = 13000 };

#define FRESH_CONTEXT                                       \
    {                                                       \
        .limits = {                                         \
            [cudaLimitStackSize] = 1 * KIB,                 \
            [cudaLimitPrintfFifoSize] = 1 * MIB,            \
            [cudaLimitMallocHeapSize] = 8 * MIB,            \
            [cudaLimitDevRuntimeSyncDepth] = 2,             \
            [cudaLimitDevRuntimePendingLaunchCount] = 2048, \
            [cudaLimitMaxL2FetchGranularity] = 64,          \
        }                                                   \
    }

typedef struct {
    size_t limits[LIMIT_COUNT];
    unsigned flags;
    enum cudaFuncCache cache_config;
} Context;

static Context context = FRESH_CONTEXT;

uint32_t context_stack_bytes(void) { return (uint32_t)context.limits[cudaLimitStackSize]; }
uint64_t context_heap_bytes(void) { return context.limits[cudaLimitMallocHeapSize]; }
enum cudaFuncCache context_cache_config(void) { return context.cache_config; }
cudaError_t check_device(int ordinal) { return ordinal == 0 ? cudaSuccess : cudaErrorInvalidDevice; }

static cudaError_t answer(int *where, int value)
{
    if (!where)
        return cudaErrorInvalidValue;
    *where = value;
    return cudaSuccess;
}

cudaError_t api_runtime_version(int *version)
{
    return answer(version, caller.version == 12 ? VERSION_12 : VERSION_13);
}
cudaError_t api_driver_version(int *version) { return answer(version, VERSION_13); }
cudaError_t api_device_count(int *count) { return answer(count, 1); }
cudaError_t api_get_device(int *ordinal) { return answer(ordinal, 0); }
cudaError_t api_set_device(int ordinal) { return check_device(ordinal); }

/* NVIDIA's finds nothing either. */
void *api_get_proc_address(void) { return NULL; }

cudaError_t api_choose_device(int *ordinal, const void *wanted)
{
    return wanted ? answer(ordinal, 0) : cudaErrorInvalidValue;
}

cudaError_t api_can_access_peer(int *can, int ordinal, int peer)
{
    TRY(check_device(ordinal));
    TRY(check_device(peer));
    return answer(can, 0); /* a device is not its own peer */
}

cudaError_t api_pci_bus_id(char *text, int length, int ordinal)
{
    TRY(check_device(ordinal));
    if (!text || length <= 0)
        return cudaErrorInvalidValue;
    int wanted = snprintf(text, (size_t)length, "0000:%02X:00.0", PCI_BUS);
    return wanted < length ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t api_device_by_pci_bus_id(int *ordinal, const char *text)
{
    if (!text)
        return cudaErrorInvalidValue;
    char own[32];
    TRY(api_pci_bus_id(own, sizeof own, 0));
    /* The domain before and the function after may each be left out. */
    const char *found = strstr(own, text);
    bool matches = found && (found == own || found[-1] == ':') && strchr(text, ':') &&
                   strlen(found) - strlen(text) <= strlen(".0");
    return matches ? answer(ordinal, 0) : cudaErrorInvalidDevice;
}

cudaError_t api_set_valid_devices(int *ordinals, int count)
{
    if (count < 0 || (count > 0 && !ordinals))
        return cudaErrorInvalidValue;
    for (int i = 0; i < count; i++)
        TRY(check_device(ordinals[i]));
    return cudaSuccess;
}

/* The flags say how a host thread waits, which changes nothing on the simulated timeline. */
cudaError_t api_set_device_flags(unsigned flags)
{
    if (flags & ~cudaDeviceMask || count_bits(flags & cudaDeviceScheduleMask) > 1)
        return cudaErrorInvalidValue;
    context.flags = flags;
    return cudaSuccess;
}

cudaError_t api_get_device_flags(unsigned *flags)
{
    return answer((int *)flags, (int)context.flags | cudaDeviceMapHost);
}

cudaError_t api_init_device(int ordinal, unsigned device_flags, unsigned flags)
{
    TRY(check_device(ordinal));
    if (flags & ~cudaInitDeviceFlagsAreValid)
        return cudaErrorInvalidValue;
    return flags ? api_set_device_flags(device_flags) : cudaSuccess;
}

cudaError_t api_device_synchronize(void)
{
    TRY(check_no_capture());
    device_finish(the_device);
    return cudaSuccess;
}

cudaError_t api_device_reset(void)
{
    device_finish(the_device);
    streams_forget();
    events_forget();
    graphs_forget();
    pools_forget();
    managed_forget(0, UINT64_MAX);
    device_reset(the_device);
    registry_reset();
    context = (Context)FRESH_CONTEXT;
    return cudaSuccess;
}

cudaError_t api_get_limit(size_t *value, enum cudaLimit limit)
{
    if (!value || (unsigned)limit >= LIMIT_COUNT)
        return cudaErrorInvalidValue;
    *value = context.limits[limit];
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
    context.limits[limit] = limit == cudaLimitStackSize ? round_up(value, STACK_ALIGNMENT) : value;
    return cudaSuccess;
}

cudaError_t api_get_cache_config(enum cudaFuncCache *config)
{
    return answer((int *)config, context.cache_config);
}

cudaError_t api_set_cache_config(enum cudaFuncCache config)
{
    if ((unsigned)config > cudaFuncCachePreferEqual)
        return cudaErrorInvalidValue;
    context.cache_config = config;
    return cudaSuccess;
}

cudaError_t api_get_bank_size(enum cudaSharedMemConfig *size)
{
    return answer((int *)size, cudaSharedMemBankSizeFourByte);
}

/* Since Maxwell, banks have one width and the request is ignored. */
cudaError_t api_set_bank_size(enum cudaSharedMemConfig size)
{
    return (unsigned)size <= cudaSharedMemBankSizeEightByte ? cudaSuccess : cudaErrorInvalidValue;
}

/* These are for an attached profiler, and do nothing without one. The statistics cover the whole run. */
cudaError_t api_profiler_switch(void) { return cudaSuccess; }
