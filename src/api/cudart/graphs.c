/* What only CUDA does with whole graphs: the options of instantiation, and the figures of their memory. */
#include "api/common/graphs.h"

/* A conditional's body runs without the host's help. */
static bool is_misplaced(const Node *node, const void *unused)
{
    if (node->work.kind < WORK_HOST || node->work.kind >= WORK_GRAPH)
        return false;
    for (const Node *outer = node->graph->parent; outer; outer = outer->graph->parent)
        if (outer->work.kind != WORK_GRAPH)
            return true;
    return false;
}

static cudaError_t check_flags(unsigned long long flags, cudaStream_t upload_stream)
{
    if (flags & cudaGraphInstantiateFlagDeviceLaunch)
        return unsupported("launching a graph from the device");
    if (flags & ~(cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagUpload |
                  cudaGraphInstantiateFlagUseNodePriority))
        return cudaErrorInvalidValue;
    Queue *queue;
    return flags & cudaGraphInstantiateFlagUpload ? queue_of(upload_stream, &queue) : cudaSuccess;
}

cudaError_t api_instantiate_with_parameters(cudaGraphExec_t *handle, cudaGraph_t source,
                                            cudaGraphInstantiateParams *p)
{
    if (!handle || !p)
        return cudaErrorInvalidValue;
    p->errNode_out = NULL;
    p->result_out = cudaGraphInstantiateError;
    Graph *graph;
    TRY(graph_of(source, &graph));
    TRY(check_flags(p->flags, p->uploadStream));
    Node *misplaced = device_search_graph(graph, is_misplaced, NULL);
    if (misplaced) {
        p->errNode_out = handle_of_node(misplaced);
        p->result_out = cudaGraphInstantiateNodeOperationNotSupported;
        return cudaErrorInvalidValue;
    }
    cudaError_t error = create_exec(handle, source, p->flags & ~cudaGraphInstantiateFlagUpload);
    if (error != cudaErrorNotSupported)
        p->result_out = error ? cudaGraphInstantiateInvalidStructure : cudaGraphInstantiateSuccess;
    return error;
}

cudaError_t api_instantiate(cudaGraphExec_t *handle, cudaGraph_t source, unsigned long long flags)
{
    if (flags & cudaGraphInstantiateFlagUpload)
        return cudaErrorInvalidValue;
    return api_instantiate_with_parameters(handle, source, &(cudaGraphInstantiateParams){.flags = flags});
}

/* Memory stays with the graphs that have used it until a trim, so what is used is what is reserved. */
cudaError_t api_graph_memory_attribute(int ordinal, enum cudaGraphMemAttributeType attribute, void *value)
{
    TRY(check_device(ordinal));
    if (!value || (unsigned)attribute > cudaGraphMemAttrReservedMemHigh)
        return cudaErrorInvalidValue;
    bool high = attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh;
    *(uint64_t *)value = high ? graph_pool()->reserved.high : graph_pool()->reserved.current;
    return cudaSuccess;
}

cudaError_t api_graph_memory_set_attribute(int ordinal, enum cudaGraphMemAttributeType attribute, void *value)
{
    TRY(check_device(ordinal));
    if (!value || *(uint64_t *)value != 0 ||
        (attribute != cudaGraphMemAttrUsedMemHigh && attribute != cudaGraphMemAttrReservedMemHigh))
        return cudaErrorInvalidValue;
    graph_pool()->reserved.high = graph_pool()->reserved.current;
    return cudaSuccess;
}

cudaError_t api_graph_memory_trim(int ordinal)
{
    TRY(check_device(ordinal));
    device_trim_pool(graph_pool(), 0);
    return cudaSuccess;
}
