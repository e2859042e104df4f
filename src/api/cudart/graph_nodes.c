/* What only CUDA does with nodes. */
#include "api/common/graphs.h"

/* Kernels' attributes. */

cudaError_t api_node_attribute(cudaGraphNode_t handle, cudaLaunchAttributeID id,
                               cudaLaunchAttributeValue *value)
{
    Node *node;
    TRY(node_of_kind(handle, WORK_KERNEL, value, &node));
    return get_launch_attribute(&node->work, id, value);
}

cudaError_t api_node_set_attribute(cudaGraphNode_t handle, cudaLaunchAttributeID id,
                                   const cudaLaunchAttributeValue *value)
{
    Node *node;
    TRY(node_of_kind(handle, WORK_KERNEL, value, &node));
    Work work = node->work;
    TRY(set_launch_attribute(&work, id, value));
    TRY(prepare_launch(&work));
    device_set_work(the_device, node, &work);
    return cudaSuccess;
}

cudaError_t api_node_copy_attributes(cudaGraphNode_t to_handle, cudaGraphNode_t from_handle)
{
    Node *to, *from;
    TRY(node_of_kind(to_handle, WORK_KERNEL, to_handle, &to));
    TRY(node_of_kind(from_handle, WORK_KERNEL, from_handle, &from));
    Work work = to->work;
    TRY(take_attributes(&work, &from->work));
    device_set_work(the_device, to, &work);
    return cudaSuccess;
}

/* Conditional nodes. */

/* The handle is the condition's address, to which cudaGraphSetConditional stores. */
cudaError_t api_condition_create(cudaGraphConditionalHandle *handle, cudaGraph_t graph_handle,
                                 unsigned initial, unsigned flags)
{
    Graph *graph;
    TRY(graph_of(graph_handle, &graph));
    if (!handle || flags & ~cudaGraphCondAssignDefault)
        return cudaErrorInvalidValue;
    const Condition *condition = device_create_condition(the_device, graph, initial, flags != 0);
    if (!condition)
        return cudaErrorMemoryAllocation;
    *handle = condition->address;
    return cudaSuccess;
}

static Condition *find_condition(const Graph *graph, Address address)
{
    for (; graph; graph = enclosing(graph)) {
        LIST_EACH(holding, graph->holdings) {
            Condition *condition = device_as_condition(holding->resource);
            if (condition && condition->address == address)
                return condition;
        }
    }
    return NULL;
}

static cudaError_t add_conditional(Place place, struct cudaConditionalNodeParams *p, cudaGraphNode_t *handle)
{
    /* By cudaGraphConditionalNodeType. */
    static const struct {
        WorkKind kind;
        unsigned max_bodies;
    } types[] = {{WORK_IF, 2}, {WORK_WHILE, 1}, {WORK_SWITCH, UINT16_MAX}};
    Graph *graph;
    TRY(graph_of(place.graph, &graph));
    Condition *condition = find_condition(graph, p->handle);
    if (!condition || condition->has_node || (unsigned)p->type >= COUNT_OF(types) || p->size == 0 ||
        p->size > types[p->type].max_bodies)
        return cudaErrorInvalidValue;
    Node *node;
    TRY(add_parent(place, &(Work){types[p->type].kind, .resource = &condition->resource}, handle, &node));
    condition->has_node = true;
    p->phGraph_out = (cudaGraph_t *)node_array(node, p->size);
    for (unsigned i = 0; i < p->size; i++) {
        Graph *body = device_create_graph();
        device_add_body(node, body);
        p->phGraph_out[i] = handle_of_graph(body);
    }
    return cudaSuccess;
}

/* The calls that take any kind of node. The structures in their union are laid out as the older ones are. */

static cudaError_t describe_node(const struct cudaGraphNodeParams *p, Work *work)
{
    const void *fields = p->reserved1;
    *work = (Work){.kind = WORK_NOTHING};
    switch (p->type) {
    case cudaGraphNodeTypeEmpty: return cudaSuccess;
    case cudaGraphNodeTypeKernel: return describe_launch(fields, work);
    case cudaGraphNodeTypeMemcpy: return describe_copy_3d(&p->memcpy.copyParams, work);
    case cudaGraphNodeTypeMemset: return describe_fill(fields, work);
    case cudaGraphNodeTypeHost: return describe_host_function(p->host.fn, p->host.userData, work);
    case cudaGraphNodeTypeEventRecord: return describe_event(WORK_RECORD, p->eventRecord.event, work);
    case cudaGraphNodeTypeWaitEvent: return describe_event(WORK_AWAIT, p->eventWait.event, work);
    case cudaGraphNodeTypeExtSemaphoreSignal:
    case cudaGraphNodeTypeExtSemaphoreWait: return unsupported("a node for an external semaphore");
    default: return cudaErrorInvalidValue;
    }
}

cudaError_t api_add_any(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before,
                        const cudaGraphEdgeData *edges, size_t count, struct cudaGraphNodeParams *p)
{
    if (!p)
        return cudaErrorInvalidValue;
    Place place = {graph, before, edges, count};
    Work work;
    switch (p->type) {
    /* The second word is `ownership`, which the headers of early CUDA 12 lack. */
    case cudaGraphNodeTypeGraph: return add_child(place, p->graph.graph, (int)p->reserved1[1] != 0, node);
    case cudaGraphNodeTypeConditional: return add_conditional(place, &p->conditional, node);
    case cudaGraphNodeTypeMemAlloc: return add_described_allocation(place, (void *)p->reserved1, node);
    case cudaGraphNodeTypeMemFree: return add_free(place, p->free.dptr, node);
    default: TRY(describe_node(p, &work)); return add_node(place, &work, node);
    }
}

cudaError_t api_add_any_12(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before,
                           size_t count, struct cudaGraphNodeParams *p)
{
    return api_add_any(node, graph, before, NULL, count, p);
}

cudaError_t api_set_any(cudaGraphNode_t node, struct cudaGraphNodeParams *p)
{
    if (!p)
        return cudaErrorInvalidValue;
    if (p->type == cudaGraphNodeTypeGraph)
        return replace_child(node, p->graph.graph);
    Work work;
    TRY(describe_node(p, &work));
    return set_work(node, &work);
}

cudaError_t api_exec_set_any(cudaGraphExec_t exec, cudaGraphNode_t node, struct cudaGraphNodeParams *p)
{
    if (!p)
        return cudaErrorInvalidValue;
    if (p->type == cudaGraphNodeTypeGraph)
        return api_exec_set_child(exec, node, p->graph.graph);
    Work work;
    TRY(describe_node(p, &work));
    return exec_set_work(exec, node, &work);
}
