/* Several copies in one call. */
#include "api/common/work.h"

/* The headers of early CUDA 12 lack cudaMemcpyAttributes. */
typedef struct {
    enum { READ_IN_STREAM_ORDER = 1, READ_DURING_CALL, READ_ANY_TIME } source_access;
    struct cudaMemLocation source_hint, destination_hint;
    unsigned flags;
} CopyAttributes;

cudaError_t check_batch_runs(const void *attributes, const size_t *firsts, size_t run_count,
                             size_t item_count)
{
    if (!attributes || !firsts || run_count == 0 || firsts[0] != 0 || firsts[run_count - 1] >= item_count)
        return cudaErrorInvalidValue;
    for (size_t run = 1; run < run_count; run++)
        if (firsts[run] <= firsts[run - 1])
            return cudaErrorInvalidValue;
    return cudaSuccess;
}

static cudaError_t copy_one(Queue *queue, void *to, const void *from, size_t size,
                            const CopyAttributes *attributes)
{
    if (attributes->source_access < READ_IN_STREAM_ORDER || attributes->source_access > READ_ANY_TIME)
        return cudaErrorInvalidValue;
    Work work;
    TRY(describe_copy_1d(to, from, size, cudaMemcpyDefault, &work));
    const TransferWork *copy = &work.transfer;
    if (attributes->source_access == READ_DURING_CALL)
        device_copy(the_device, queue, copy->to, copy->from, copy->extent,
                    device_region(the_device, copy->from.base) != NULL);
    else
        device_submit(the_device, queue, &work);
    return cudaSuccess;
}

cudaError_t api_copy_batch_12(void *const *to, const void *const *from, const size_t *sizes, size_t count,
                              const void *attributes, const size_t *firsts, size_t run_count, size_t *failed,
                              cudaStream_t stream)
{
    if (failed)
        *failed = SIZE_MAX;
    Queue *queue;
    TRY(queue_of(stream, &queue));
    if (!to || !from || !sizes || queue == device_default_queue(the_device))
        return cudaErrorInvalidValue;
    TRY(check_batch_runs(attributes, firsts, run_count, count));
    for (size_t i = 0, run = 0; i < count; i++) {
        run += run + 1 < run_count && firsts[run + 1] == i;
        cudaError_t error =
            copy_one(queue, to[i], from[i], sizes[i], (const CopyAttributes *)attributes + run);
        if (error && failed)
            *failed = i;
        TRY(error);
    }
    return cudaSuccess;
}

cudaError_t api_copy_batch(void *const *to, const void *const *from, const size_t *sizes, size_t count,
                           const void *attributes, const size_t *firsts, size_t run_count,
                           cudaStream_t stream)
{
    return api_copy_batch_12(to, from, sizes, count, attributes, firsts, run_count, NULL, stream);
}
