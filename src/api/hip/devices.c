/* The device's versions, limits and contexts. */
#include <hip/hip_version.h>

#include "api/common/runtime.h"

enum { STACK_BYTES = 1024, CONTEXT_API_VERSION = 4 };

hipError_t own_init(unsigned flags) { return flags ? hipErrorInvalidValue : hipSuccess; }
hipError_t own_version(int *version) { return ANSWER(version, HIP_VERSION); }
hipError_t own_device(int *device, int ordinal)
{
    return THEN(check_device(ordinal), ANSWER(device, ordinal));
}

hipError_t own_device_count(int *count)
{
    hipError_t error = call_end(call_begin(caller, NEEDS_DEVICE), NEEDS_DEVICE);
    return THEN(ANSWER(count, error ? 0 : 1), error);
}

/* There is one device, and it is not its own peer. */
hipError_t own_no_peer(void) { return hipErrorInvalidDevice; }

const char *own_error_name(hipError_t error)
{
    const char *name = api_error_name(error);
    return name == api_error_name((hipError_t)-1) ? api_error_name(hipErrorUnknown) : name;
}

int own_stream_device(hipStream_t stream)
{
    Queue *queue;
    hipError_t refusal = call_begin((Caller){0}, NEEDS_DEVICE);
    return call_end(THEN(refusal, queue_of(stream, &queue)), NEEDS_DEVICE) ? -1 : 0;
}

/* HIP 5.2 has no call that sets a limit. Kernels take their heap from the device's memory as they need it. */
uint32_t limit_of_stack(void) { return STACK_BYTES; }
uint64_t limit_of_heap(void) { return device_config(the_device)->memory_size; }
void limits_reset(void) {}

hipError_t own_limit(size_t *value, enum hipLimit_t limit)
{
    return limit == hipLimitMallocHeapSize ? ANSWER(value, limit_of_heap()) : hipErrorUnsupportedLimit;
}

/* As in AMD's runtime, every context is the device's one, so a thread's stack of them is only a depth. */
static char the_context;
static _Thread_local unsigned context_depth;

static hipCtx_t context_handle(void) { return (hipCtx_t)&the_context; }
static hipError_t check_context(hipCtx_t context)
{
    return context == context_handle() ? hipSuccess : hipErrorInvalidContext;
}

hipError_t own_primary_retain(hipCtx_t *context, int ordinal)
{
    return THEN(check_device(ordinal), ANSWER(context, context_handle()));
}

hipError_t own_primary_state(int ordinal, unsigned *flags, int *active)
{
    TRY(check_device(ordinal));
    return THEN(api_get_device_flags(flags), ANSWER(active, true));
}

hipError_t own_primary_set_flags(int ordinal, unsigned flags)
{
    return THEN(check_device(ordinal), hipErrorContextAlreadyInUse);
}

hipError_t own_context_push(hipCtx_t context)
{
    TRY(check_context(context));
    context_depth++;
    return hipSuccess;
}

hipError_t own_context_create(hipCtx_t *context, unsigned flags, int ordinal)
{
    TRY(own_primary_retain(context, ordinal));
    return own_context_push(*context);
}

hipError_t own_context_pop(hipCtx_t *context)
{
    if (context_depth == 0)
        return hipErrorInvalidContext;
    context_depth--;
    if (context)
        *context = context_handle();
    return hipSuccess;
}

/* Replaces the top of the stack, or removes it for NULL. */
hipError_t own_context_set(hipCtx_t context)
{
    if (context)
        TRY(check_context(context));
    context_depth -= context_depth > 0;
    return context ? own_context_push(context) : hipSuccess;
}

hipError_t own_context_destroy(hipCtx_t context)
{
    return context ? THEN(check_context(context), own_context_set(NULL)) : hipErrorInvalidValue;
}

hipError_t own_context_current(hipCtx_t *context) { return ANSWER(context, context_handle()); }

hipError_t own_context_version(hipCtx_t context, int *version)
{
    return THEN(check_context(context), ANSWER(version, CONTEXT_API_VERSION));
}
