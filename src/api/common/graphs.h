/* What the files about graphs and capture share. The graphs themselves are the device's. */
#pragma once

#include "api/common/work.h"

/* Where a new node goes. `edges` may be NULL, for plain dependencies. */
typedef struct {
    cudaGraph_t graph;
    const cudaGraphNode_t *before;
    const cudaGraphEdgeData *edges;
    size_t count;
} Place;

/* graphs.c. Graphs and nodes get their handles when the program first hears of them. */

cudaError_t graph_of(cudaGraph_t handle, Graph **graph);
cudaError_t node_of(cudaGraphNode_t handle, Node **node);
cudaGraph_t handle_of_graph(Graph *graph);
cudaGraphNode_t handle_of_node(Node *node);

/* An array that the program may read until the node is asked for another, or is destroyed. */
void **node_array(Node *node, size_t count);

enum cudaGraphNodeType type_of_node(const Node *node);
cudaError_t check_place(Place place, Graph **graph);
bool is_before_place(const Node *node, Place place);
cudaError_t add_node(Place place, const Work *work, cudaGraphNode_t *handle);

/* A graph with memory or conditional nodes cannot be cloned, and has at most one executable graph. */
bool is_unique(const Graph *graph);

/* A node outlives its kernel's module, but cannot run until it is given another kernel. */
void forget_kernel_in(Graph *graph, const Kernel *kernel);
cudaError_t check_kernels_loaded(const Graph *graph);

cudaError_t replace_child(cudaGraphNode_t handle, cudaGraph_t child);

/* graph_nodes.c */

/* Also checks that the call's other `argument` is given. */
cudaError_t node_of_kind(cudaGraphNode_t handle, WorkKind kind, const void *argument, Node **node);

cudaError_t take_attributes(Work *work, const Work *source);
cudaError_t replace_work(Node *node, Work *work);
cudaError_t set_work(cudaGraphNode_t handle, Work *work);

const Graph *enclosing(const Graph *graph);
cudaError_t add_parent(Place place, const Work *work, cudaGraphNode_t *handle, Node **node);
cudaError_t add_child(Place place, cudaGraph_t child_handle, bool move, cudaGraphNode_t *handle);

/* graph_memory.c */

Pool *graph_pool(void);
bool has_memory_nodes(const Graph *graph);
cudaError_t add_allocation(Place place, size_t size, cudaGraphNode_t *handle, void **pointer);
cudaError_t add_described_allocation(Place place, struct cudaMemAllocNodeParams *parameters,
                                     cudaGraphNode_t *handle);
cudaError_t add_free(Place place, void *pointer, cudaGraphNode_t *handle);

/* Checks that a launch would allocate only what is free, and free only what is allocated. */
cudaError_t prepare_graph_memory(const Graph *graph, bool free_first);
void graph_memory_forget(void);

/* graph_execs.c */

/* A graph with a cycle is an invalid value. */
cudaError_t create_exec(cudaGraphExec_t *handle, cudaGraph_t source, unsigned long long flags);
cudaError_t exec_set_work(cudaGraphExec_t handle, cudaGraphNode_t original, Work *work);
void execs_forget(void);
void execs_forget_kernel(const Kernel *kernel);

/* capture.c */

cudaError_t capture_work(Stream *stream, const Work *work);
cudaError_t capture_allocation(Stream *stream, size_t size, void **pointer);
cudaError_t capture_free(Stream *stream, void *pointer);
cudaError_t capture_record(Stream *stream, CapturePoint *point);
cudaError_t capture_wait(Stream *stream, const CapturePoint *point);
void capture_leave(Stream *stream); /* which is being destroyed */
void capture_point_clear(CapturePoint *point);

/* These refuse what a capture forbids, and then invalidate it. */
cudaError_t check_stream_runs(const Stream *stream);    /* for work that goes to the device now */
cudaError_t check_event_ran(const CapturePoint *point); /* for a question about an event's latest record */
