#include "api/common/managed.h"

#define PAGE_BYTES (4 * KIB)

/* The value is an ordinal, or UNSET. */
typedef struct {
    Address start, end;
    Fact fact;
    int value;
} Advice;

static LIST(Advice) history; /* the latest that covers an address holds */

void managed_forget(Address start, uint64_t size)
{
    size_t kept = 0;
    LIST_EACH(advice, history)
        if (advice->start - start >= size)
            history.items[kept++] = *advice;
    history.count = kept;
}

/* Widens the range to whole pages of its allocation. */
static cudaError_t pages_of(const void *pointer, size_t size, Advice *range)
{
    Address start = (Address)pointer;
    const Region *region = device_region(the_device, start);
    if (memory_type_of(start) != cudaMemoryTypeManaged || size == 0 ||
        size > region->base + region->reach - start)
        return cudaErrorInvalidValue;
    uint64_t offset = start - region->base;
    range->start = start - offset % PAGE_BYTES;
    range->end = region->base + min_u64(round_up(offset + size, PAGE_BYTES), region->reach);
    return cudaSuccess;
}

static cudaError_t check_place(int ordinal)
{
    return ordinal == cudaCpuDeviceId ? cudaSuccess : check_device(ordinal);
}

cudaError_t remember(const void *pointer, size_t size, Fact fact, int value)
{
    Advice latest = {.fact = fact, .value = value};
    TRY(pages_of(pointer, size, &latest));
    size_t kept = 0;
    LIST_EACH(advice, history)
        if (advice->fact != fact || advice->start < latest.start || advice->end > latest.end)
            history.items[kept++] = *advice;
    history.count = kept;
    LIST_PUSH(history, latest);
    return cudaSuccess;
}

static int value_at(Address address, Fact fact)
{
    int value = UNSET;
    LIST_EACH(advice, history)
        if (advice->fact == fact && advice->start <= address && address < advice->end)
            value = advice->value;
    return value;
}

/* UNSET unless the whole range agrees. */
static int value_over(Advice range, Fact fact)
{
    int value = value_at(range.start, fact);
    LIST_EACH(advice, history) {
        Address bounds[] = {advice->start, advice->end};
        for (size_t i = 0; i < COUNT_OF(bounds); i++)
            if (range.start < bounds[i] && bounds[i] < range.end && value_at(bounds[i], fact) != value)
                return UNSET;
    }
    return value;
}

cudaError_t recall(const void *pointer, size_t size, Fact fact, int *value)
{
    Advice range;
    TRY(pages_of(pointer, size, &range));
    *value = value_over(range, fact);
    return cudaSuccess;
}

cudaError_t api_advise_12(const void *pointer, size_t size, enum cudaMemoryAdvise advice, int ordinal)
{
    if (advice == cudaMemAdviseSetPreferredLocation || advice == cudaMemAdviseSetAccessedBy ||
        advice == cudaMemAdviseUnsetAccessedBy)
        TRY(check_place(ordinal));
    Fact accessed_by = ordinal == cudaCpuDeviceId ? ACCESSED_BY_HOST : ACCESSED_BY_DEVICE;
    switch (advice) {
    case cudaMemAdviseSetReadMostly: return remember(pointer, size, READ_MOSTLY, 0);
    case cudaMemAdviseUnsetReadMostly: return remember(pointer, size, READ_MOSTLY, UNSET);
    case cudaMemAdviseSetPreferredLocation: return remember(pointer, size, PREFERRED, ordinal);
    case cudaMemAdviseUnsetPreferredLocation: return remember(pointer, size, PREFERRED, UNSET);
    case cudaMemAdviseSetAccessedBy: return remember(pointer, size, accessed_by, ordinal);
    case cudaMemAdviseUnsetAccessedBy: return remember(pointer, size, accessed_by, UNSET);
    default: return cudaErrorInvalidValue;
    }
}

static cudaError_t check_stream(cudaStream_t stream)
{
    Queue *queue;
    return queue_of(stream, &queue);
}

cudaError_t api_prefetch_12(const void *pointer, size_t size, int ordinal, cudaStream_t stream)
{
    TRY(check_stream(stream));
    TRY(check_place(ordinal));
    return remember(pointer, size, LAST_PREFETCH, ordinal);
}

cudaError_t api_attach_memory(cudaStream_t stream, void *pointer, size_t size, unsigned flags)
{
    TRY(check_stream(stream));
    bool is_legacy = stream == cudaStreamLegacy || (!stream && !caller.per_thread_stream);
    if (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost &&
        (flags != cudaMemAttachSingle || is_legacy))
        return cudaErrorInvalidValue;
    Advice range;
    return pages_of(pointer, max_u64(size, 1), &range);
}

static void list_accessors(Advice range, int *ordinals, size_t count)
{
    size_t listed = 0;
    for (Fact fact = ACCESSED_BY_DEVICE; fact <= ACCESSED_BY_HOST; fact++)
        if (listed < count && value_over(range, fact) != UNSET)
            ordinals[listed++] = value_over(range, fact);
    while (listed < count)
        ordinals[listed++] = cudaInvalidDeviceId;
}

cudaError_t api_range_attribute(void *data, size_t bytes, enum cudaMemRangeAttribute attribute,
                                const void *pointer, size_t size)
{
    Advice range;
    TRY(pages_of(pointer, size, &range));
    int *answer = data;
    size_t count = bytes / sizeof *answer;
    if (!data || count == 0 || bytes % sizeof *answer ||
        (count > 1 && attribute != cudaMemRangeAttributeAccessedBy))
        return cudaErrorInvalidValue;
    switch (attribute) {
    case cudaMemRangeAttributeReadMostly: *answer = value_over(range, READ_MOSTLY) != UNSET; break;
    case cudaMemRangeAttributeAccessedBy: list_accessors(range, answer, count); break;
    case cudaMemRangeAttributePreferredLocation: *answer = value_over(range, PREFERRED); break;
    case cudaMemRangeAttributeLastPrefetchLocation: *answer = value_over(range, LAST_PREFETCH); break;
    default: return own_range_attribute(answer, attribute, pointer, size);
    }
    return cudaSuccess;
}

cudaError_t api_range_attributes(void **data, size_t *bytes, enum cudaMemRangeAttribute *attributes,
                                 size_t count, const void *pointer, size_t size)
{
    if (!data || !bytes || !attributes || count == 0)
        return cudaErrorInvalidValue;
    for (size_t i = 0; i < count; i++)
        TRY(api_range_attribute(data[i], bytes[i], attributes[i], pointer, size));
    return cudaSuccess;
}
