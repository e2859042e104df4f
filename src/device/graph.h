/* Graphs of work, which are built once and launched many times. */
#pragma once

#include "device/pools.h"

typedef struct Graph Graph;
typedef struct Node Node;

typedef struct {
    Node *node;     /* at the other end */
    uint64_t label; /* the API's own */
} Edge;
typedef LIST(Edge) Edges;

struct Node {
    Graph *graph;
    size_t index; /* in the graph's nodes */
    uint64_t id,
        origin; /* its own, which no other node has had, and that of the node that it is a clone of */
    Work work;
    bool disabled;
    LIST(Graph *) bodies;
    Edges before, after;
    void *handle; /* the API's own; a clone has none */
};

typedef struct {
    Resource *resource;
    uint64_t count;
} Holding;

struct Graph {
    LIST(Node *) nodes;     /* in order of creation */
    LIST(Node *) order;     /* see device_sort_graph */
    LIST(Holding) holdings; /* each clone and each unfinished launch has the same references again */
    Node *parent;           /* whose body this is */
    Command *last_launch;
    void *handle; /* the API's own; a clone has none */
};

/* A word of device memory, which kernels write to steer a conditional node. A graph holds it. */
typedef struct {
    Resource resource;
    Address address;
    uint32_t initial;
    bool resets; /* to `initial`, at each launch */
    bool has_node;
} Condition;

/* Building. */

Graph *device_create_graph(void);
Graph *device_clone_graph(Device *device, const Graph *graph);
void device_destroy_graph(Device *device, Graph *graph);

Node *device_add_node(Device *device, Graph *graph, const Work *work);
void device_set_work(Device *device, Node *node, const Work *work);
void device_add_body(Node *node, Graph *body); /* which the node then owns */
void device_remove_node(Device *device, Node *node);

Edge *device_find_edge(const Node *from, const Node *to);
void device_add_edge(Node *from, Node *to, uint64_t label);
void device_remove_edge(Node *from, Node *to);

/* Adds references. A negative count gives them back, and fails if the graph has too few. */
bool device_graph_hold(Device *device, Graph *graph, Resource *resource, int64_t count);

/* NULL if the device has no room. */
Condition *device_create_condition(Device *device, Graph *graph, uint32_t initial, bool resets);
Condition *device_as_condition(Resource *resource); /* NULL if it is something else */

/* Gives each node of `graph` the work of its counterpart in `source`, which has the same shape. */
void device_update_graph(Device *device, Graph *graph, const Graph *source);

/* Asking. */

/* The first node, of the graph or of a body within it, that passes the test. */
Node *device_search_graph(const Graph *graph, bool (*test)(const Node *node, const void *subject),
                          const void *subject);

/* The clone of `original` within a graph or its bodies, or NULL. */
Node *device_find_clone(const Graph *graph, const Node *original);

/* Whether a path of edges leads from one node to the other. */
bool device_node_precedes(const Node *earlier, const Node *later);

/* Launching. */

enum { OWN_PRIORITIES = INT32_MAX };

/* Puts the nodes, and those of every body, in an order that their edges allow. Fails if there is a cycle. */
bool device_sort_graph(Graph *graph);

/* Enqueues a sorted graph, behind its own earlier launches. It may be changed or destroyed at once. Its
 * kernels have `priority`, unless that is OWN_PRIORITIES. */
void device_launch_graph(Device *device, Queue *queue, Graph *graph, int priority);
