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

/* The rest is for the files that implement them. */

enum { QUEUE_PROPERTIES = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE };

/* A call of one of the program's functions, which `invoke` makes without the lock. */
typedef struct Callback Callback;
struct Callback {
    void (*invoke)(const Callback *callback);
    void *function, *data;
    void *handle; /* an event, which is held until the call returns, or a destroyed memory object */
    cl_int status;
};

typedef LIST(cl_event) Events;

struct _cl_command_queue {
    Object object;
    cl_command_queue_properties properties;
    uint64_t id;
    uint64_t enqueued, flushed; /* commands */
    cl_event first, last;       /* of the incomplete ones, which are linked in order */
    cl_event barrier;           /* the latest that later ones wait for, while it is incomplete */
    Command *past_barrier;      /* or else its command, for the gap between kernels */
};

/* An event is CL_QUEUED while it depends on a user event that is not set. The device knows nothing of it
 * until then, so all that the device has been given can complete. */
struct _cl_event {
    Object object;
    Observer observer;
    cl_command_queue queue; /* NULL for a user event */
    cl_command_type type;
    cl_int status;
    cl_int failure;  /* the status that it will end with, in place of doing its work */
    uint64_t number; /* in its queue */
    cl_event earlier, later;
    Cycle queued, submitted, started, ended;
    LIST(Callback) callbacks;
    LIST(void *) used;

    /* Until it is submitted. */
    Work *work;
    Events after; /* first its wait list, then what the queue's order adds */
    size_t wait_count;
    size_t blockers; /* those of them that are queued, or are user events that are not set */
    Events blocked;  /* that have it as a blocker */

    Command *command;
};

static inline bool event_has_ended(cl_event event) { return event->status <= CL_COMPLETE; }

/* calls.c */

/* It is made by the end of the present call, or by whichever thread is running the device. */
void callback_post(const Callback *callback);

bool in_callback(void);

/* Lends the lock while only another thread can bring the goal about. */
void wait_until(Goal reached, const void *subject);

/* platform.c */

void context_note_fault(cl_context context);

/* events.c */

cl_event event_create(cl_context context, cl_command_type type);

/* Checks the handles, and that they belong to `context`. */
cl_int events_check(cl_uint count, const cl_event *events, cl_context context);

/* Takes the work, and submits it to the device as soon as no user event holds up the events in `after`. */
void event_submit_when_free(cl_event event, const Work *work);

/* Returns how it ended. */
cl_int event_wait(cl_event event);

/* queues.c */

void queue_remove(cl_event event);

/* Runs the flushed commands that have callbacks, since the program may now wait for those without a call. */
void queue_serve_callbacks(cl_command_queue queue);
