/* A graph as a file for Graphviz. Any flag adds every detail that there is. */
#include <inttypes.h>
#include <stdio.h>

#include "api/common/graphs.h"

static void print_details(FILE *out, const Work *work)
{
    if (work->kind == WORK_KERNEL) {
        const Launch *launch = &work->kernel.launch;
        fprintf(out, "\\n<<<{%u,%u,%u}, {%u,%u,%u}, %u>>>", launch->grid[0], launch->grid[1], launch->grid[2],
                launch->block[0], launch->block[1], launch->block[2], launch->dynamic_shared_bytes);
    } else if (work->kind == WORK_COPY || work->kind == WORK_FILL) {
        Extent extent = work->transfer.extent;
        fprintf(out, "\\n%" PRIu64 " bytes to %#" PRIx64, extent.row_bytes * extent.rows * extent.slices,
                work->transfer.to.base);
    } else if (work->kind == WORK_ALLOCATE || work->kind == WORK_FREE) {
        const PoolBlock *block = (PoolBlock *)work->resource;
        fprintf(out, "\\n%" PRIu64 " bytes at %#" PRIx64, block->size, block->base);
    }
}

static void print_graph(FILE *out, const Graph *graph, bool details)
{
    static const char *const names[] = {
        [WORK_NOTHING] = "EMPTY",
        [WORK_KERNEL] = "KERNEL",
        [WORK_COPY] = "MEMCPY",
        [WORK_FILL] = "MEMSET",
        [WORK_HOST] = "HOST",
        [WORK_RECORD] = "EVENT_RECORD",
        [WORK_AWAIT] = "EVENT_WAIT",
        [WORK_ALLOCATE] = "MEM_ALLOC",
        [WORK_FREE] = "MEM_FREE",
        [WORK_GRAPH] = "GRAPH",
        [WORK_IF] = "IF",
        [WORK_WHILE] = "WHILE",
        [WORK_SWITCH] = "SWITCH",
    };
    LIST_EACH(next, graph->nodes) {
        const Node *node = *next;
        fprintf(out, "node%" PRIu64 " [label=\"%" PRIu64 ": %s", node->id, node->id, names[node->work.kind]);
        if (node->work.kind == WORK_KERNEL)
            fprintf(out, "\\n%s", node->work.kernel.launch.kernel->symbol);
        if (details)
            print_details(out, &node->work);
        fputs("\"];\n", out);
        LIST_EACH(edge, node->before)
            fprintf(out, "node%" PRIu64 " -> node%" PRIu64 ";\n", edge->node->id, node->id);
        for (size_t i = 0; i < node->bodies.count; i++) {
            fprintf(out, "subgraph cluster%" PRIu64 "_%zu {\nlabel=\"body %zu of %" PRIu64 "\";\n", node->id,
                    i, i, node->id);
            print_graph(out, node->bodies.items[i], details);
            fputs("}\n", out);
        }
    }
}

cudaError_t api_graph_print(cudaGraph_t handle, const char *path, unsigned flags)
{
    Graph *graph;
    TRY(graph_of(handle, &graph));
    if (!path)
        return cudaErrorInvalidValue;
    FILE *out = fopen(path, "w");
    if (!out)
        return cudaErrorOperatingSystem;
    fputs("digraph dot {\n", out);
    print_graph(out, graph, flags != 0);
    fputs("}\n", out);
    return fclose(out) == 0 ? cudaSuccess : cudaErrorOperatingSystem;
}
