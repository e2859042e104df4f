/* Calls describe their work first, and then either submit it to a stream or keep it in a graph's node. */
#pragma once

#include "api/cudart/registry.h"
#include "device/graph.h"

/* Attributes of a stream or a launch that change no result. They are checked and remembered, and not
 * modelled. */
typedef struct {
    struct cudaAccessPolicyWindow window;
    enum cudaSynchronizationPolicy waiting;
    cudaLaunchMemSyncDomainMap domain_map;
    cudaLaunchMemSyncDomain domain;
} Hints;

#define DEFAULT_HINTS ((Hints){.waiting = cudaSyncPolicyAuto})

/* What queries about a node need beyond its Work. */
typedef union __attribute__((may_alias)) {
    struct {
        const void *stub;
        Hints hints;
    } kernel;
    struct cudaMemcpy3DParms copy;
    struct cudaMemsetParams fill;
    struct cudaMemAllocNodeParams allocation;
    cudaEvent_t event;
} Notes;

_Static_assert(sizeof(Notes) <= WORK_NOTE_WORDS * sizeof(uint64_t), "the notes must fit in a Work");
static inline Notes *notes_of(const Work *work) { return (Notes *)work->notes; }

/* hints.c. These fail with cudaErrorInvalidValue for an attribute that is not a hint. */

cudaError_t set_hint(Hints *hints, cudaLaunchAttributeID id, const cudaLaunchAttributeValue *value);
cudaError_t get_hint(const Hints *hints, cudaLaunchAttributeID id, cudaLaunchAttributeValue *value);

/* streams.c */

/* Where a stream, or an event's latest record, stands in a capture: after these nodes. */
typedef struct {
    uint64_t capture; /* its id, or 0 for none */
    LIST(cudaGraphNode_t) nodes;
    LIST(cudaGraphEdgeData) edges;
} CapturePoint;

typedef struct {
    Queue *queue;
    CapturePoint point;
    Hints hints;
    int priority;
} Stream;

static inline bool is_captured(const Stream *stream) { return stream->point.capture != 0; }

cudaError_t stream_of(cudaStream_t handle, Stream **stream);
cudaError_t submit(cudaStream_t handle, const Work *work); /* to its queue, or to its capture */
cudaError_t describe_host_function(cudaHostFn_t function, void *data, Work *work);

/* launches.c */

int carveout_of(const Function *function);

/* The work's parameters are valid until the next is described. */
cudaError_t describe_launch(const struct cudaKernelNodeParams *parameters, Work *work);
cudaError_t set_launch_attribute(Work *work, cudaLaunchAttributeID id, const cudaLaunchAttributeValue *value);
cudaError_t get_launch_attribute(const Work *work, cudaLaunchAttributeID id, cudaLaunchAttributeValue *value);
cudaError_t prepare_launch(const Work *work); /* once it has its attributes */

/* copies.c */

cudaError_t describe_copy_1d(void *to, const void *from, size_t size, CopyKind kind, Work *work);
cudaError_t describe_copy_3d(const struct cudaMemcpy3DParms *parameters, Work *work);
cudaError_t describe_copy_to_symbol(const void *symbol, const void *from, size_t size, size_t offset,
                                    CopyKind kind, Work *work);
cudaError_t describe_copy_from_symbol(void *to, const void *symbol, size_t size, size_t offset, CopyKind kind,
                                      Work *work);
cudaError_t describe_fill(const struct cudaMemsetParams *parameters, Work *work);

/* events.c */

cudaError_t describe_event(WorkKind kind, cudaEvent_t handle, Work *work);

/* pools.c */

cudaError_t check_pool_properties(const struct cudaMemPoolProps *properties);
cudaError_t check_pool_access(const struct cudaMemAccessDesc *access, size_t count);
