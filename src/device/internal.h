/* The device's state, shared by the files of this folder.
 *
 * Commands form a graph. One waits for the commands that it depends on, is then ready, is started by its
 * type, and completes at the end time that its type sets. */
#pragma once

#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>

#include "device/device.h"
#include "exec/engine.h"

typedef LIST(Command *) Commands;

typedef struct {
    /* Leads to command_end_at, at once or later. NULL for a command that takes no time. */
    void (*start)(Device *device, Command *command);
    /* Takes effect, unless the device has faulted, and frees what the command owns. May be NULL. */
    void (*complete)(Device *device, Command *command);
} CommandType;

/* The first member of each type's own structure. */
struct Command {
    const CommandType *type;
    unsigned references;
    unsigned waiting_for; /* commands */
    Commands dependents;
    bool complete;
    Cycle end;
    Cycle next_kernel_at; /* the earliest start of a kernel that depends on it */
};

struct Queue {
    QueueInfo info;
    Command *last;
    bool destroyed; /* it is kept while the default queue has to wait for it */
};

/* Each moves one transfer at a time. */
typedef enum { PATH_TO_DEVICE, PATH_TO_HOST, PATH_IN_DEVICE, PATH_IN_HOST, PATH_COUNT } CopyPath;

typedef struct KernelCommand KernelCommand;

struct Device {
    pthread_mutex_t lock;
    atomic_uint lock_seekers;
    atomic_ullong lock_turns;

    Session *session;
    RunOptions options;
    LIST(char *) reported;

    AddressSpace *memory;
    LIST(Module *) modules;
    Engine *engine; /* use engine_of, unless a kernel is running */
    FaultKind fault;

    /* The host's clock and the commands' are the same: everything up to here has completed. */
    Cycle now;
    Queue default_queue;
    LIST(Queue *) queues;
    uint64_t queues_created;
    Commands ready, ending;
    uint64_t incomplete;
    unsigned waiting_threads;

    LIST(KernelCommand *) held, running; /* the first wait for a place */
    uint64_t places_taken;               /* of dispatch.max_kernels */
    uint64_t kernels_enqueued, kernels_started;
    uint64_t past_cycles, past_instructions; /* of the kernels that are no longer running */

    Cycle path_free_at[PATH_COUNT];
    uint64_t staged_bytes;

    bool expects_polling, has_background_thread;

    fenv_t program_environment;
    double entered_at, host_seconds, progress_sent_at;
};

/* device.c */

/* These bracket all simulation: they swap the floating-point state, and count the wall time in between. */
void simulator_enter(Device *device);
void simulator_leave(Device *device);
double wall_seconds(void);
void send_time(Device *device);
Engine *engine_of(Device *device);
void engine_discard(Device *device);

/* queue.c */

/* `size` is that of the type's own structure, which is zeroed. */
void *command_create(const CommandType *type, size_t size);
void command_enqueue(Device *device, Queue *queue, Command *command);
void command_end_at(Device *device, Command *command, Cycle end);
void command_complete(Device *device, Command *command);
bool queue_is_idle(Device *device, const Queue *queue);
void queues_destroy_all(Device *device);

/* run.c */

/* Runs the device until there is room for another command, as a full queue blocks a real driver. */
void run_until_room(Device *device);
void run_in_background_when_idle(Device *device);

/* kernels.c */

void kernels_start_held(Device *device);
/* Runs the engine for a short while. Returns early at `until`, or when a kernel ends. */
void kernels_advance(Device *device, Cycle until);
void kernels_send_running(Device *device);

/* Removes the item that `item` points at from a LIST, keeping the order. */
#define LIST_REMOVE(list, item)           \
    __builtin_memmove((item), (item) + 1, \
                      (size_t)((list).items + --(list).count - (item)) * sizeof(__typeof__(*(item))))
