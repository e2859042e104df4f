/* The structure of graphs. */
#include "device/graph.h"

#include <stdlib.h>
#include <string.h>

#include "device/internal.h"

Graph *device_create_graph(void) { return allocate(1, sizeof(Graph)); }

static void drop_work(Device *device, const Work *work)
{
    if (work->kind == WORK_KERNEL)
        free((void *)work->kernel.launch.parameters);
    resource_release(device, work_resource(work), 1);
}

void device_set_work(Device *device, Node *node, const Work *work)
{
    Work old = node->work;
    node->work = *work;
    if (work->kind == WORK_KERNEL) {
        Launch *launch = &node->work.kernel.launch;
        size_t bytes = launch->kernel->parameter_bytes;
        launch->parameters = memcpy(allocate(bytes + 1, 1), launch->parameters, bytes);
    }
    resource_retain(work_resource(work), 1);
    drop_work(device, &old);
}

Node *device_add_node(Device *device, Graph *graph, const Work *work)
{
    Node *node = allocate(1, sizeof *node);
    *node = (Node){.graph = graph, .index = graph->nodes.count, .id = ++device->nodes_created};
    device_set_work(device, node, work);
    LIST_PUSH(graph->nodes, node);
    return node;
}

void device_add_body(Node *node, Graph *body)
{
    body->parent = node;
    LIST_PUSH(node->bodies, body);
}

static void free_node(Device *device, Node *node)
{
    drop_work(device, &node->work);
    LIST_EACH(body, node->bodies)
        device_destroy_graph(device, *body);
    free(node->bodies.items);
    free(node->before.items);
    free(node->after.items);
    free(node);
}

void device_remove_node(Device *device, Node *node)
{
    while (node->before.count > 0)
        device_remove_edge(node->before.items[0].node, node);
    while (node->after.count > 0)
        device_remove_edge(node, node->after.items[0].node);
    Graph *graph = node->graph;
    LIST_REMOVE(graph->nodes, &graph->nodes.items[node->index]);
    for (size_t i = node->index; i < graph->nodes.count; i++)
        graph->nodes.items[i]->index = i;
    free_node(device, node);
}

static void drop_holdings(Device *device, Graph *graph)
{
    LIST_EACH(holding, graph->holdings)
        resource_release(device, holding->resource, holding->count);
    graph->holdings.count = 0;
}

static void copy_holdings(Device *device, Graph *graph, const Graph *source)
{
    drop_holdings(device, graph);
    LIST_EACH(holding, source->holdings)
        device_graph_hold(device, graph, holding->resource, (int64_t)holding->count);
}

void device_destroy_graph(Device *device, Graph *graph)
{
    LIST_EACH(node, graph->nodes)
        free_node(device, *node);
    drop_holdings(device, graph);
    device_release(graph->last_launch);
    free(graph->nodes.items);
    free(graph->order.items);
    free(graph->holdings.items);
    free(graph);
}

static void clone_edges(Edges *edges, const Edges *source, const Graph *clone)
{
    LIST_EACH(edge, *source)
        LIST_PUSH(*edges, (Edge){clone->nodes.items[edge->node->index], edge->label});
}

Graph *device_clone_graph(Device *device, const Graph *graph)
{
    Graph *clone = device_create_graph();
    LIST_EACH(source, graph->nodes) {
        Node *node = device_add_node(device, clone, &(*source)->work);
        node->origin = (*source)->id;
        node->disabled = (*source)->disabled;
        LIST_EACH(body, (*source)->bodies)
            device_add_body(node, device_clone_graph(device, *body));
    }
    LIST_EACH(node, clone->nodes) {
        const Node *source = graph->nodes.items[(*node)->index];
        clone_edges(&(*node)->before, &source->before, clone);
        clone_edges(&(*node)->after, &source->after, clone);
    }
    copy_holdings(device, clone, graph);
    return clone;
}

void device_update_graph(Device *device, Graph *graph, const Graph *source)
{
    LIST_EACH(node, graph->nodes) {
        const Node *counterpart = source->nodes.items[(*node)->index];
        device_set_work(device, *node, &counterpart->work);
        for (size_t i = 0; i < counterpart->bodies.count; i++)
            device_update_graph(device, (*node)->bodies.items[i], counterpart->bodies.items[i]);
    }
    copy_holdings(device, graph, source);
}

static Edge *edge_to(const Edges *edges, const Node *node)
{
    LIST_EACH(edge, *edges)
        if (edge->node == node)
            return edge;
    return NULL;
}

Edge *device_find_edge(const Node *from, const Node *to) { return edge_to(&to->before, from); }

void device_add_edge(Node *from, Node *to, uint64_t label)
{
    LIST_PUSH(from->after, (Edge){to, label});
    LIST_PUSH(to->before, (Edge){from, label});
}

static void remove_edge_to(Edges *edges, const Node *node)
{
    Edge *edge = edge_to(edges, node);
    if (edge)
        LIST_REMOVE(*edges, edge);
}

void device_remove_edge(Node *from, Node *to)
{
    remove_edge_to(&from->after, to);
    remove_edge_to(&to->before, from);
}

bool device_graph_hold(Device *device, Graph *graph, Resource *resource, int64_t count)
{
    if (count > 0) {
        LIST_PUSH(graph->holdings, (Holding){resource_retain(resource, (uint64_t)count), (uint64_t)count});
        return true;
    }
    uint64_t wanted = (uint64_t)-count, held = 0;
    size_t kept = 0;
    LIST_EACH(holding, graph->holdings)
        held += holding->resource == resource ? holding->count : 0;
    if (held < wanted)
        return false;
    LIST_EACH(holding, graph->holdings)
        if (holding->resource != resource)
            graph->holdings.items[kept++] = *holding;
    graph->holdings.count = kept;
    if (held > wanted)
        LIST_PUSH(graph->holdings, (Holding){resource, held - wanted});
    resource_release(device, resource, wanted);
    return true;
}

static void destroy_condition(Device *device, Resource *resource)
{
    address_space_release(device->memory, ((Condition *)resource)->address);
    free(resource);
}

Condition *device_create_condition(Device *device, Graph *graph, uint32_t initial, bool resets)
{
    Address address = device_allocate(device, sizeof initial, REGION_MODULE, 0);
    if (!address)
        return NULL;
    Condition *condition = allocate(1, sizeof *condition);
    *condition = (Condition){{0, destroy_condition}, address, initial, resets, false};
    device_graph_hold(device, graph, &condition->resource, 1);
    return condition;
}

Condition *device_as_condition(Resource *resource)
{
    return resource->destroy == destroy_condition ? (Condition *)resource : NULL;
}

Node *device_search_graph(const Graph *graph, bool (*test)(const Node *node, const void *subject),
                          const void *subject)
{
    LIST_EACH(node, graph->nodes) {
        if (test(*node, subject))
            return *node;
        LIST_EACH(body, (*node)->bodies) {
            Node *found = device_search_graph(*body, test, subject);
            if (found)
                return found;
        }
    }
    return NULL;
}

static bool is_clone_of(const Node *node, const void *original)
{
    return node->origin == ((const Node *)original)->id;
}

Node *device_find_clone(const Graph *graph, const Node *original)
{
    if (original->index < graph->nodes.count && is_clone_of(graph->nodes.items[original->index], original))
        return graph->nodes.items[original->index];
    return device_search_graph(graph, is_clone_of, original);
}

bool device_node_precedes(const Node *earlier, const Node *later)
{
    bool *seen = allocate(earlier->graph->nodes.count, sizeof *seen);
    LIST(const Node *) frontier = {0};
    LIST_PUSH(frontier, earlier);
    for (size_t next = 0; next < frontier.count && !seen[later->index]; next++) {
        const Node *node = frontier.items[next];
        LIST_EACH(edge, node->after) {
            if (!seen[edge->node->index])
                LIST_PUSH(frontier, edge->node);
            seen[edge->node->index] = true;
        }
    }
    bool reached = seen[later->index];
    free(frontier.items);
    free(seen);
    return reached;
}

bool device_sort_graph(Graph *graph)
{
    size_t *edges_passed = allocate(graph->nodes.count + 1, sizeof *edges_passed);
    bool bodies_sorted = true;
    graph->order.count = 0;
    LIST_EACH(node, graph->nodes)
        if ((*node)->before.count == 0)
            LIST_PUSH(graph->order, *node);
    for (size_t next = 0; next < graph->order.count; next++) {
        const Node *node = graph->order.items[next];
        LIST_EACH(edge, node->after)
            if (++edges_passed[edge->node->index] == edge->node->before.count)
                LIST_PUSH(graph->order, edge->node);
        LIST_EACH(body, node->bodies)
            bodies_sorted = bodies_sorted && device_sort_graph(*body);
    }
    free(edges_passed);
    return bodies_sorted && graph->order.count == graph->nodes.count;
}
