/* Command queues, and the events that stand for their commands. */
#pragma once

#include "api/opencl/objects.h"

/* What every clEnqueue* call is given. */
typedef struct {
    cl_command_queue queue;
    cl_command_type type;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event; /* may be NULL */
    bool blocking;
} Request;

/* Checks the queue and the wait list. The queue's context is then `request_context`. */
cl_int request_check(const Request *request);

static inline cl_context request_context(const Request *request)
{
    return ((const Object *)request->queue)->context;
}

/* Enqueues a checked request. Copies the work and a kernel's parameters, and holds the objects that it uses,
 * any of which may be NULL, until it has completed. */
cl_int request_submit(const Request *request, const Work *work, void *const *used, size_t used_count);
