/* Executable graphs. Each is a sorted clone, whose nodes the program names by their originals. */
#include <stdlib.h>

#include "api/common/graphs.h"
#include "api/common/handles.h"

typedef struct {
    Graph *graph;
    cudaGraph_t source;
    unsigned long long flags;
} Executable;

typedef enum cudaGraphExecUpdateResult UpdateResult;

static Handles execs;

static void destroy_exec(void *exec)
{
    device_destroy_graph(the_device, ((Executable *)exec)->graph);
    free(exec);
}

void execs_forget(void) { handles_clear(&execs, destroy_exec); }

void execs_forget_kernel(const Kernel *kernel)
{
    LIST_EACH(slot, execs.slots)
        if (slot->object)
            forget_kernel_in(((Executable *)slot->object)->graph, kernel);
}

static cudaError_t exec_of(cudaGraphExec_t handle, Executable **exec)
{
    *exec = handle_find(&execs, handle);
    return *exec ? cudaSuccess : cudaErrorInvalidValue;
}

static bool has_exec(cudaGraph_t source)
{
    LIST_EACH(slot, execs.slots)
        if (slot->object && ((Executable *)slot->object)->source == source)
            return true;
    return false;
}

cudaError_t create_exec(cudaGraphExec_t *handle, cudaGraph_t source, unsigned long long flags)
{
    Graph *graph;
    TRY(graph_of(source, &graph));
    TRY(check_kernels_loaded(graph));
    if (is_unique(graph) && has_exec(source))
        return cudaErrorNotSupported;
    Executable *exec = allocate(1, sizeof *exec);
    *exec = (Executable){device_clone_graph(the_device, graph), source, flags};
    if (!handle || !device_sort_graph(exec->graph)) {
        destroy_exec(exec);
        return cudaErrorInvalidValue;
    }
    *handle = handle_create(&execs, exec);
    return cudaSuccess;
}

cudaError_t api_exec_destroy(cudaGraphExec_t handle)
{
    Executable *exec;
    TRY(exec_of(handle, &exec));
    handle_destroy(&execs, handle);
    destroy_exec(exec);
    return cudaSuccess;
}

cudaError_t api_exec_flags(cudaGraphExec_t handle, unsigned long long *flags)
{
    Executable *exec;
    TRY(exec_of(handle, &exec));
    if (!flags)
        return cudaErrorInvalidValue;
    *flags = exec->flags;
    return cudaSuccess;
}

/* A launch costs the same whether or not it is the first, so there is nothing to do ahead of it. */
cudaError_t api_graph_upload(cudaGraphExec_t handle, cudaStream_t stream)
{
    Executable *exec;
    Queue *queue;
    TRY(exec_of(handle, &exec));
    return queue_of(stream, &queue);
}

cudaError_t api_graph_launch(cudaGraphExec_t handle, cudaStream_t stream_handle)
{
    Executable *exec;
    Stream *stream;
    TRY(exec_of(handle, &exec));
    TRY(stream_of(stream_handle, &stream));
    TRY(check_stream_runs(stream));
    TRY(check_kernels_loaded(exec->graph));
    TRY(check_transfers(exec->graph));
    TRY(prepare_graph_memory(exec->graph, exec->flags & cudaGraphInstantiateFlagAutoFreeOnLaunch));
    bool own_priorities = exec->flags & cudaGraphInstantiateFlagUseNodePriority;
    device_launch_graph(the_device, stream->queue, exec->graph,
                        own_priorities ? OWN_PRIORITIES : stream->priority);
    return cudaSuccess;
}

/* Updates. */

static bool is_on_host(Address address)
{
    enum cudaMemoryType type = memory_type_of(address);
    return type == cudaMemoryTypeHost || type == cudaMemoryTypeUnregistered;
}

/* A transfer keeps its direction, and one of several rows its shape too. */
static bool can_become(const Work *old, const Work *work)
{
    if (work->kind != old->kind || (work->kind != WORK_COPY && work->kind != WORK_FILL))
        return work->kind == old->kind;
    Extent a = old->transfer.extent, b = work->transfer.extent;
    bool same_shape =
        a.rows == b.rows && a.slices == b.slices && (a.row_bytes == b.row_bytes || a.rows * a.slices == 1);
    return same_shape && is_on_host(old->transfer.to.base) == is_on_host(work->transfer.to.base) &&
           is_on_host(old->transfer.from.base) == is_on_host(work->transfer.from.base);
}

static UpdateResult compare_nodes(const Executable *exec, const Node *old, const Node *node,
                                  cudaGraphExecUpdateResultInfo *info)
{
    if (node->before.count != old->before.count)
        return cudaGraphExecUpdateErrorTopologyChanged;
    for (size_t i = 0; i < node->before.count; i++) {
        Edge edge = node->before.items[i], old_edge = old->before.items[i];
        if (edge.node->index != old_edge.node->index || edge.label != old_edge.label) {
            info->errorFromNode = handle_of_node(edge.node);
            return cudaGraphExecUpdateErrorTopologyChanged;
        }
    }
    if (type_of_node(node) != type_of_node(old))
        return cudaGraphExecUpdateErrorNodeTypeChanged;
    if (!can_become(&old->work, &node->work) || node->bodies.count != old->bodies.count)
        return cudaGraphExecUpdateErrorParametersChanged;
    const KernelWork *a = &old->work.kernel, *b = &node->work.kernel;
    if (node->work.kind == WORK_KERNEL &&
        (a->cooperative != b->cooperative ||
         (exec->flags & cudaGraphInstantiateFlagUseNodePriority && a->launch.priority != b->launch.priority)))
        return cudaGraphExecUpdateErrorAttributesChanged;
    return cudaGraphExecUpdateSuccess;
}

/* Nodes are paired in order of creation. Fills in `info` at the first that cannot be updated. */
static bool can_update(const Executable *exec, const Graph *old, const Graph *graph,
                       cudaGraphExecUpdateResultInfo *info)
{
    if (graph->nodes.count != old->nodes.count) {
        info->result = cudaGraphExecUpdateErrorTopologyChanged;
        return false;
    }
    LIST_EACH(node, graph->nodes) {
        const Node *old_node = old->nodes.items[(*node)->index];
        info->result = compare_nodes(exec, old_node, *node, info);
        if (info->result != cudaGraphExecUpdateSuccess) {
            info->errorNode = handle_of_node(*node);
            return false;
        }
        for (size_t i = 0; i < old_node->bodies.count; i++)
            if (!can_update(exec, old_node->bodies.items[i], (*node)->bodies.items[i], info))
                return false;
    }
    return true;
}

cudaError_t api_exec_update(cudaGraphExec_t handle, cudaGraph_t source, cudaGraphExecUpdateResultInfo *info)
{
    if (!info)
        return cudaErrorInvalidValue;
    *info = (cudaGraphExecUpdateResultInfo){.result = cudaGraphExecUpdateError};
    Executable *exec;
    Graph *graph;
    TRY(exec_of(handle, &exec));
    TRY(graph_of(source, &graph));
    if (!can_update(exec, exec->graph, graph, info))
        return cudaErrorGraphExecUpdateFailure;
    device_update_graph(the_device, exec->graph, graph);
    info->result = cudaGraphExecUpdateSuccess;
    return cudaSuccess;
}

static cudaError_t exec_node_of(cudaGraphExec_t handle, cudaGraphNode_t original, Executable **exec,
                                Node **node)
{
    TRY(exec_of(handle, exec));
    TRY(node_of(original, node));
    *node = device_find_clone((*exec)->graph, *node);
    return *node ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t exec_set_work(cudaGraphExec_t handle, cudaGraphNode_t original, Work *work)
{
    Executable *exec;
    Node *node;
    TRY(exec_node_of(handle, original, &exec, &node));
    return can_become(&node->work, work) ? replace_work(node, work) : cudaErrorInvalidValue;
}

cudaError_t api_exec_set_child(cudaGraphExec_t handle, cudaGraphNode_t original, cudaGraph_t child_handle)
{
    Executable *exec;
    Node *node;
    Graph *child;
    TRY(exec_node_of(handle, original, &exec, &node));
    TRY(graph_of(child_handle, &child));
    cudaGraphExecUpdateResultInfo info;
    if (node->work.kind != WORK_GRAPH || !can_update(exec, node->bodies.items[0], child, &info))
        return cudaErrorInvalidValue;
    device_update_graph(the_device, node->bodies.items[0], child);
    return cudaSuccess;
}

static cudaError_t switchable_node_of(cudaGraphExec_t handle, cudaGraphNode_t original, Node **node)
{
    Executable *exec;
    TRY(exec_node_of(handle, original, &exec, node));
    WorkKind kind = (*node)->work.kind;
    return kind == WORK_KERNEL || kind == WORK_COPY || kind == WORK_FILL ? cudaSuccess
                                                                         : cudaErrorInvalidValue;
}

cudaError_t api_node_set_enabled(cudaGraphExec_t exec, cudaGraphNode_t original, unsigned enabled)
{
    Node *node;
    TRY(switchable_node_of(exec, original, &node));
    node->disabled = !enabled;
    return cudaSuccess;
}

cudaError_t api_node_enabled(cudaGraphExec_t exec, cudaGraphNode_t original, unsigned *enabled)
{
    Node *node;
    TRY(switchable_node_of(exec, original, &node));
    if (!enabled)
        return cudaErrorInvalidValue;
    *enabled = !node->disabled;
    return cudaSuccess;
}
