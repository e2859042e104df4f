/* Nodes that allocate and free. A node's block is set aside when the node is made, and counts as allocated
 * from a launch until it is freed. */
#include "api/common/graphs.h"

enum { HAS_FREE_NODE = 1, FREED_BY_OWN_GRAPH = 2 }; /* a block's flags */

static Pool *pool;

Pool *graph_pool(void)
{
    if (!pool) {
        pool = device_create_pool(the_device);
        pool->keep_bytes = UINT64_MAX;
    }
    return pool;
}

void graph_memory_forget(void)
{
    resource_release(the_device, &graph_pool()->resource, 1);
    pool = NULL;
}

static PoolBlock *block_of(const Node *node)
{
    return node->work.kind == WORK_ALLOCATE || node->work.kind == WORK_FREE ? (PoolBlock *)node->work.resource
                                                                            : NULL;
}

static bool is_memory_node(const Node *node, const void *unused) { return block_of(node) != NULL; }
static bool allocates(const Node *node, const void *block)
{
    return node->work.kind == WORK_ALLOCATE && block_of(node) == block;
}
bool has_memory_nodes(const Graph *graph) { return pool && device_search_graph(graph, is_memory_node, NULL); }

static bool is_last_use(const Node *node)
{
    const Graph *graph = node->graph;
    for (size_t i = node->index + 1; i < graph->nodes.count; i++)
        if (block_of(graph->nodes.items[i]) == block_of(node))
            return false;
    return true;
}

/* One that the graph is done with by then, or else a new one. */
static PoolBlock *block_for_place(const Graph *graph, Place place, size_t size)
{
    for (size_t i = graph->nodes.count; i-- > 0;) {
        const Node *node = graph->nodes.items[i];
        PoolBlock *block = block_of(node);
        if (node->work.kind == WORK_FREE && block->flags & FREED_BY_OWN_GRAPH && block->size == size &&
            is_last_use(node) && is_before_place(node, place))
            return (PoolBlock *)resource_retain(&block->resource, 1);
    }
    return device_create_block(the_device, graph_pool(), size);
}

cudaError_t add_allocation(Place place, size_t size, cudaGraphNode_t *handle, void **pointer)
{
    Graph *graph;
    TRY(check_place(place, &graph));
    if (size == 0 || !handle)
        return cudaErrorInvalidValue;
    PoolBlock *block = block_for_place(graph, place, size);
    if (!block)
        return cudaErrorMemoryAllocation;
    block->flags = 0;
    *pointer = host_pointer(block->base);
    Work work = {WORK_ALLOCATE, .resource = &block->resource};
    notes_of(&work)->allocation = (struct cudaMemAllocNodeParams){
        .poolProps = {.allocType = cudaMemAllocationTypePinned, .location = {cudaMemLocationTypeDevice, 0}},
        .bytesize = size,
        .dptr = *pointer,
    };
    cudaError_t error = add_node(place, &work, handle);
    resource_release(the_device, &block->resource, 1);
    return error;
}

cudaError_t add_described_allocation(Place place, struct cudaMemAllocNodeParams *p, cudaGraphNode_t *handle)
{
    if (!p)
        return cudaErrorInvalidValue;
    TRY(check_pool_properties(&p->poolProps));
    TRY(check_pool_access(p->accessDescs, p->accessDescCount));
    return add_allocation(place, p->bytesize, handle, &p->dptr);
}

static bool frees(const Node *node, const void *block)
{
    return node->work.kind == WORK_FREE && block_of(node) == block;
}

/* Other graphs may each free what one graph leaves allocated. */
cudaError_t add_free(Place place, void *pointer, cudaGraphNode_t *handle)
{
    Graph *graph;
    TRY(graph_of(place.graph, &graph));
    PoolBlock *block = device_find_block(the_device, (Address)pointer);
    if (!block || block->pool != pool)
        return cudaErrorInvalidValue;
    bool is_own = device_search_graph(graph, allocates, block) != NULL;
    if (is_own ? block->flags != 0
               : block->flags & FREED_BY_OWN_GRAPH || device_search_graph(graph, frees, block))
        return cudaErrorInvalidValue;
    TRY(add_node(place, &(Work){WORK_FREE, .resource = &block->resource}, handle));
    block->flags = HAS_FREE_NODE | (is_own ? FREED_BY_OWN_GRAPH : 0);
    return cudaSuccess;
}

cudaError_t api_add_allocation(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before,
                               size_t count, struct cudaMemAllocNodeParams *p)
{
    return add_described_allocation((Place){graph, before, NULL, count}, p, node);
}

cudaError_t api_add_free(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before,
                         size_t count, void *pointer)
{
    return add_free((Place){graph, before, NULL, count}, pointer, node);
}

static bool allocates_again(const Node *node, const void *unused)
{
    return node->work.kind == WORK_ALLOCATE && block_of(node)->allocated;
}

static bool frees_again(const Node *node, const void *graph)
{
    return node->work.kind == WORK_FREE && !block_of(node)->allocated &&
           !device_search_graph(graph, allocates, block_of(node));
}

cudaError_t prepare_graph_memory(const Graph *graph, bool free_first)
{
    if (!pool)
        return cudaSuccess;
    if (device_search_graph(graph, frees_again, graph))
        return cudaErrorInvalidValue;
    for (const Node *node; (node = device_search_graph(graph, allocates_again, NULL));) {
        if (!free_first)
            return cudaErrorInvalidValue;
        device_free_block(the_device, block_of(node));
    }
    return cudaSuccess;
}
