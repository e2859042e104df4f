/* Graphs' handles, nodes and edges, whatever the nodes do. */
#include "api/common/graphs.h"

#include <stdlib.h>
#include <string.h>

#include "api/common/handles.h"

typedef struct {
    Node *node;
    LIST(void *) array;
} NodeEntry;

static Handles graphs, nodes;

cudaError_t graph_of(cudaGraph_t handle, Graph **graph)
{
    *graph = handle_find(&graphs, handle);
    return *graph ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t node_of(cudaGraphNode_t handle, Node **node)
{
    const NodeEntry *entry = handle_find(&nodes, handle);
    if (!entry)
        return cudaErrorInvalidValue;
    *node = entry->node;
    return cudaSuccess;
}

cudaGraph_t handle_of_graph(Graph *graph)
{
    if (!graph->handle)
        graph->handle = handle_create(&graphs, graph);
    return graph->handle;
}

cudaGraphNode_t handle_of_node(Node *node)
{
    if (!node->handle) {
        NodeEntry *entry = allocate(1, sizeof *entry);
        entry->node = node;
        node->handle = handle_create(&nodes, entry);
    }
    return node->handle;
}

void **node_array(Node *node, size_t count)
{
    NodeEntry *entry = handle_find(&nodes, handle_of_node(node));
    LIST_RESERVE(entry->array, count);
    return entry->array.items;
}

static void forget_graph(const Graph *graph);

static void forget_node(const Node *node)
{
    LIST_EACH(body, node->bodies)
        forget_graph(*body);
    NodeEntry *entry = handle_find(&nodes, node->handle);
    if (!entry)
        return;
    handle_destroy(&nodes, node->handle);
    free(entry->array.items);
    free(entry);
}

static void forget_graph(const Graph *graph)
{
    LIST_EACH(node, graph->nodes)
        forget_node(*node);
    if (graph->handle)
        handle_destroy(&graphs, graph->handle);
}

cudaError_t api_graph_create(cudaGraph_t *handle, unsigned flags)
{
    if (!handle || flags != 0)
        return cudaErrorInvalidValue;
    *handle = handle_of_graph(device_create_graph());
    return cudaSuccess;
}

static void destroy_graph(Graph *graph)
{
    forget_graph(graph);
    device_destroy_graph(the_device, graph);
}

cudaError_t api_graph_destroy(cudaGraph_t handle)
{
    Graph *graph;
    TRY(graph_of(handle, &graph));
    if (graph->parent)
        return cudaErrorInvalidValue;
    destroy_graph(graph);
    return cudaSuccess;
}

void graphs_forget(void)
{
    execs_forget();
    LIST_EACH(slot, graphs.slots)
        if (slot->object && !((Graph *)slot->object)->parent)
            destroy_graph(slot->object);
    graph_memory_forget();
}

void graphs_forget_kernel(const Kernel *kernel)
{
    execs_forget_kernel(kernel);
    LIST_EACH(slot, graphs.slots)
        if (slot->object)
            forget_kernel_in(slot->object, kernel);
}

static bool is_conditional(const Node *node, const void *unused) { return node->work.kind > WORK_GRAPH; }

bool is_unique(const Graph *graph)
{
    return has_memory_nodes(graph) || device_search_graph(graph, is_conditional, NULL);
}

cudaError_t api_graph_clone(cudaGraph_t *clone, cudaGraph_t original)
{
    Graph *graph;
    TRY(graph_of(original, &graph));
    if (!clone)
        return cudaErrorInvalidValue;
    if (is_unique(graph))
        return cudaErrorNotSupported;
    *clone = handle_of_graph(device_clone_graph(the_device, graph));
    return cudaSuccess;
}

cudaError_t api_find_in_clone(cudaGraphNode_t *found, cudaGraphNode_t original, cudaGraph_t clone)
{
    Node *node;
    Graph *graph;
    TRY(node_of(original, &node));
    TRY(graph_of(clone, &graph));
    Node *counterpart = device_find_clone(graph, node);
    if (!found || !counterpart)
        return cudaErrorInvalidValue;
    *found = handle_of_node(counterpart);
    return cudaSuccess;
}

cudaError_t replace_child(cudaGraphNode_t handle, cudaGraph_t child_handle)
{
    Node *node;
    Graph *child;
    TRY(node_of(handle, &node));
    TRY(graph_of(child_handle, &child));
    if (node->work.kind != WORK_GRAPH || is_unique(child))
        return cudaErrorInvalidValue;
    Graph *clone = device_clone_graph(the_device, child);
    destroy_graph(node->bodies.items[--node->bodies.count]);
    device_add_body(node, clone);
    return cudaSuccess;
}

enum cudaGraphNodeType type_of_node(const Node *node)
{
    static const enum cudaGraphNodeType types[] = {
        [WORK_NOTHING] = cudaGraphNodeTypeEmpty,   [WORK_KERNEL] = cudaGraphNodeTypeKernel,
        [WORK_COPY] = cudaGraphNodeTypeMemcpy,     [WORK_FILL] = cudaGraphNodeTypeMemset,
        [WORK_HOST] = cudaGraphNodeTypeHost,       [WORK_RECORD] = cudaGraphNodeTypeEventRecord,
        [WORK_AWAIT] = cudaGraphNodeTypeWaitEvent, [WORK_ALLOCATE] = cudaGraphNodeTypeMemAlloc,
        [WORK_FREE] = cudaGraphNodeTypeMemFree,    [WORK_GRAPH] = cudaGraphNodeTypeGraph,
    };
    return is_conditional(node, NULL) ? cudaGraphNodeTypeConditional : types[node->work.kind];
}

cudaError_t api_node_type(cudaGraphNode_t handle, enum cudaGraphNodeType *type)
{
    Node *node;
    TRY(node_of(handle, &node));
    if (!type)
        return cudaErrorInvalidValue;
    *type = type_of_node(node);
    return cudaSuccess;
}

cudaError_t api_node_destroy(cudaGraphNode_t handle)
{
    Node *node;
    TRY(node_of(handle, &node));
    if (has_memory_nodes(node->graph))
        return cudaErrorNotSupported;
    forget_node(node);
    device_remove_node(the_device, node);
    return cudaSuccess;
}

/* An edge's data can only let a kernel start before the one that it depends on has ended. It never does. */
static uint64_t label_of(const cudaGraphEdgeData *edges, size_t index)
{
    uint64_t label = 0;
    if (edges)
        memcpy(&label, &edges[index], sizeof label);
    return label;
}

static cudaError_t node_in(const Graph *graph, cudaGraphNode_t handle, Node **node)
{
    TRY(node_of(handle, node));
    return (*node)->graph == graph ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t check_place(Place place, Graph **graph)
{
    TRY(graph_of(place.graph, graph));
    if (place.count > 0 && !place.before)
        return cudaErrorInvalidValue;
    for (size_t i = 0; i < place.count; i++) {
        Node *node;
        TRY(node_in(*graph, place.before[i], &node));
        for (size_t earlier = 0; earlier < i; earlier++)
            if (place.before[earlier] == place.before[i])
                return cudaErrorInvalidValue;
    }
    return cudaSuccess;
}

bool is_before_place(const Node *node, Place place)
{
    for (size_t i = 0; i < place.count; i++) {
        Node *before;
        if (node_of(place.before[i], &before) == cudaSuccess &&
            (before == node || device_node_precedes(node, before)))
            return true;
    }
    return false;
}

cudaError_t add_node(Place place, const Work *work, cudaGraphNode_t *handle)
{
    Graph *graph;
    TRY(check_place(place, &graph));
    if (!handle)
        return cudaErrorInvalidValue;
    if (work->kind == WORK_KERNEL)
        TRY(prepare_launch(work));
    Node *node = device_add_node(the_device, graph, work);
    for (size_t i = 0; i < place.count; i++) {
        Node *before;
        TRY(node_of(place.before[i], &before));
        device_add_edge(before, node, label_of(place.edges, i));
    }
    *handle = handle_of_node(node);
    return cudaSuccess;
}

static cudaError_t change_edge(const Graph *graph, cudaGraphNode_t from_handle, cudaGraphNode_t to_handle,
                               uint64_t label, bool add)
{
    Node *from, *to;
    TRY(node_in(graph, from_handle, &from));
    TRY(node_in(graph, to_handle, &to));
    const Edge *edge = device_find_edge(from, to);
    if (add && !edge && from != to)
        device_add_edge(from, to, label);
    else if (!add && edge && edge->label == label)
        device_remove_edge(from, to);
    else
        return cudaErrorInvalidValue;
    return cudaSuccess;
}

/* Changes all of them or none. */
static cudaError_t change_edges(cudaGraph_t handle, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                                const cudaGraphEdgeData *edges, size_t count, bool add)
{
    Graph *graph;
    TRY(graph_of(handle, &graph));
    if (count > 0 && (!from || !to))
        return cudaErrorInvalidValue;
    if (count > 0 && !add && has_memory_nodes(graph))
        return cudaErrorNotSupported;
    for (size_t i = 0; i < count; i++) {
        if (change_edge(graph, from[i], to[i], label_of(edges, i), add) != cudaSuccess) {
            while (i-- > 0)
                change_edge(graph, from[i], to[i], label_of(edges, i), !add);
            return cudaErrorInvalidValue;
        }
    }
    return cudaSuccess;
}

cudaError_t api_add_edges(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                          const cudaGraphEdgeData *edges, size_t count)
{
    return change_edges(graph, from, to, edges, count, true);
}

cudaError_t api_add_edges_12(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                             size_t count)
{
    return change_edges(graph, from, to, NULL, count, true);
}

cudaError_t api_remove_edges(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                             const cudaGraphEdgeData *edges, size_t count)
{
    return change_edges(graph, from, to, edges, count, false);
}

cudaError_t api_remove_edges_12(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                                size_t count)
{
    return change_edges(graph, from, to, NULL, count, false);
}

/* The answer to a query for a list. Without `nodes` it only counts. With them, *count is the room in each
 * array. */
typedef struct {
    cudaGraphNode_t *nodes, *targets;
    cudaGraphEdgeData *edges;
    size_t *count;
    size_t listed;
    bool lossy;
} Listing;

static void list(Listing *listing, Node *node, Node *target, uint64_t label)
{
    size_t at = listing->listed++;
    if (!listing->nodes || !listing->count || at >= *listing->count)
        return;
    listing->nodes[at] = node ? handle_of_node(node) : NULL;
    if (listing->targets)
        listing->targets[at] = target ? handle_of_node(target) : NULL;
    if (listing->edges)
        memcpy(&listing->edges[at], &label, sizeof label);
    listing->lossy |= label && !listing->edges;
}

static cudaError_t end_listing(Listing *listing)
{
    if (!listing->count || (listing->edges && !listing->nodes))
        return cudaErrorInvalidValue;
    size_t total = listing->listed;
    while (listing->nodes && listing->listed < *listing->count)
        list(listing, NULL, NULL, 0);
    *listing->count = listing->nodes ? min_u64(total, *listing->count) : total;
    return listing->lossy ? cudaErrorLossyQuery : cudaSuccess;
}

static cudaError_t list_nodes(cudaGraph_t handle, Listing listing, bool only_roots)
{
    Graph *graph;
    TRY(graph_of(handle, &graph));
    LIST_EACH(node, graph->nodes)
        if (!only_roots || (*node)->before.count == 0)
            list(&listing, *node, NULL, 0);
    return end_listing(&listing);
}

cudaError_t api_graph_nodes(cudaGraph_t graph, cudaGraphNode_t *found, size_t *count)
{
    return list_nodes(graph, (Listing){.nodes = found, .count = count}, false);
}

cudaError_t api_graph_roots(cudaGraph_t graph, cudaGraphNode_t *found, size_t *count)
{
    return list_nodes(graph, (Listing){.nodes = found, .count = count}, true);
}

cudaError_t api_graph_edges(cudaGraph_t handle, cudaGraphNode_t *from, cudaGraphNode_t *to,
                            cudaGraphEdgeData *edges, size_t *count)
{
    Graph *graph;
    TRY(graph_of(handle, &graph));
    if (!from != !to)
        return cudaErrorInvalidValue;
    Listing listing = {.nodes = from, .targets = to, .edges = edges, .count = count};
    LIST_EACH(node, graph->nodes)
        LIST_EACH(edge, (*node)->before)
            list(&listing, edge->node, *node, edge->label);
    return end_listing(&listing);
}

cudaError_t api_graph_edges_12(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to, size_t *count)
{
    return api_graph_edges(graph, from, to, NULL, count);
}

static cudaError_t list_neighbours(const Edges *edges, Listing listing)
{
    LIST_EACH(edge, *edges)
        list(&listing, edge->node, NULL, edge->label);
    return end_listing(&listing);
}

cudaError_t api_nodes_before(cudaGraphNode_t handle, cudaGraphNode_t *found, cudaGraphEdgeData *edges,
                             size_t *count)
{
    Node *node;
    TRY(node_of(handle, &node));
    return list_neighbours(&node->before, (Listing){.nodes = found, .edges = edges, .count = count});
}

cudaError_t api_nodes_after(cudaGraphNode_t handle, cudaGraphNode_t *found, cudaGraphEdgeData *edges,
                            size_t *count)
{
    Node *node;
    TRY(node_of(handle, &node));
    return list_neighbours(&node->after, (Listing){.nodes = found, .edges = edges, .count = count});
}

cudaError_t api_nodes_before_12(cudaGraphNode_t node, cudaGraphNode_t *found, size_t *count)
{
    return api_nodes_before(node, found, NULL, count);
}

cudaError_t api_nodes_after_12(cudaGraphNode_t node, cudaGraphNode_t *found, size_t *count)
{
    return api_nodes_after(node, found, NULL, count);
}
