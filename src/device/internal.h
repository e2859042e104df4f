/* The device's state, shared by the files of this folder.
 *
 * Commands form a graph. One waits for the commands that it depends on, is then ready, is started by its
 * type, and completes at the end time that its type sets. */
#pragma once

#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>

#include "device/pools.h"
#include "device/tasks.h"
#include "exec/engine.h"
#include "exec/heap.h"

typedef LIST(Command *) Commands;

typedef struct {
    /* Leads to command_end_at, at once or later. NULL for a command that takes no time. */
    void (*start)(Device *device, Command *command);
    /* Leads to command_complete, at once or later. NULL for at once. */
    void (*end)(Device *device, Command *command);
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
    bool watched; /* the program may well wait for it without a call */
    bool is_in_blocking_queue;
    Observer *observer;
    uint64_t queue_id;
    Cycle start, end;
    Cycle next_kernel_at; /* the earliest start of a kernel that depends on it */
};

struct Queue {
    QueueInfo info;
    Command *last;
    size_t place;   /* among the device's queues */
    bool is_busy;   /* it is among those that the default queue's next command waits for */
    bool destroyed; /* it is kept while it is busy */
};

/* Each moves one transfer at a time. */
typedef enum { PATH_TO_DEVICE, PATH_TO_HOST, PATH_IN_DEVICE, PATH_IN_HOST, PATH_COUNT } CopyPath;

typedef struct KernelCommand KernelCommand;

struct Device {
    pthread_mutex_t lock;
    _Atomic pthread_t simulating_thread; /* 0 if none is */
    atomic_uint lock_seekers;
    atomic_ullong lock_turns;
    uint64_t calls; /* the turns that were the program's */

    Session *session;
    RunOptions options;
    LIST(char *) reported;
    Tool *tools;
    LIST(const Kernel *) codes_sent; /* by their numbers in profiles; NULL for one that may be gone */

    AddressSpace *memory;
    LIST(Module *) modules;
    LIST(Pool *) pools;
    struct htab *blocks; /* by base; NULL before the first */
    LIST(PoolBlock *) unallocated_blocks;
    Heap *heap;
    Engine *engine; /* use engine_of, unless a kernel is running */
    FaultKind fault;

    /* The host's clock and the commands' are the same: everything up to here has completed. */
    Cycle now;
    Queue default_queue;
    LIST(Queue *) queues, busy_queues;
    uint64_t blocking_commands; /* those that are incomplete */
    uint64_t queues_created, nodes_created;
    Commands ready, ending;
    uint64_t incomplete, watched; /* commands, and those of them that are */
    unsigned waiting_threads, host_calls_running;

    LIST(KernelCommand *) held, running; /* the first wait for a place */
    uint64_t places_taken;               /* of dispatch.max_kernels */
    uint64_t kernels_enqueued, kernels_started, kernels_completed;
    bool has_told_of_kernels;                /* the command takes some to be incomplete */
    uint64_t past_cycles, past_instructions; /* of the kernels that are no longer running */
    LaunchChoice timed_kernels;
    uint64_t warms_before; /* no launch from this number on can be followed by a timed one */

    Cycle path_free_at[PATH_COUNT];
    uint64_t staged_bytes;

    bool has_host_visible_memory, kernels_are_watched, has_background_thread;

    fenv_t program_environment;
    double entered_at, host_seconds, progress_sent_at;
};

/* device.c */

/* These bracket all simulation: they swap the floating-point state, and count the wall time in between. */
void simulator_enter(Device *device);
void simulator_leave(Device *device);
void lock_for_turn(Device *device); /* which is not a call by the program */
pthread_t start_thread(void *(*function)(void *), void *argument);
double wall_seconds(void);
void send_time(Device *device);
Engine *engine_of(Device *device);
void engine_discard(Device *device);

/* queue.c */

/* `size` is that of the type's own structure, which is zeroed. */
void *command_create(const CommandType *type, size_t size);
void command_depend(Command *command, Command *earlier); /* before it is submitted; `earlier` may be NULL */
void command_submit(Device *device, Command *command);
void command_enqueue(Device *device, Queue *queue, Command *command); /* submits it in the queue's order */
void command_end_at(Device *device, Command *command, Cycle end);
void command_complete(Device *device, Command *command);
bool queue_is_idle(Device *device, const Queue *queue);
void queues_destroy_all(Device *device);

/* work.c, and the commands that it makes elsewhere. The caller submits them. */

Command *command_of_work(Device *device, const Work *work, uint64_t queue_id);
Command *marker_create(void);
Command *holder_create(Resource *resource, uint64_t count); /* keeps references until it completes */
Command *kernel_create(Device *device, const KernelWork *work, uint64_t queue_id);
Command *transfer_create(Device *device, const TransferWork *work);
Command *copy_create(Device *device, const TransferWork *work); /* whose sides may be in arrays */
Command *host_call_create(const HostWork *work);

/* memory.c */

/* For whatever may be the first to allocate, since --check changes the layout. */
AddressSpace *memory_of(Device *device);

/* Tells the caches and the tools of a copy to the device, or with a `from` of 0, of a fill. */
void note_transfer(Device *device, Address to, Address from, uint64_t size);

/* pools.c */

void block_allocate(Device *device, PoolBlock *block);
void pools_trim(Device *device);
void pools_free_blocks(Device *device);

/* profiles.c */

void profile_send(Device *device, const Launch *launch);

/* run.c */

/* Returns whether the goal was reached by the deadline. */
bool run_until(Device *device, Goal reached, const void *subject, Cycle deadline);

/* background.c */

bool is_host_visible(const Device *device, Address address);
void run_in_background_when_idle(Device *device);

/* kernels.c */

const Launch *command_launch(const Command *command); /* NULL unless it is a kernel */
bool parameters_point_at(const Device *device, const Launch *launch,
                         bool (*is_wanted)(const Device *, Address));
void kernels_start_held(Device *device);
/* Runs the engine for a short while. Returns early at `until`, or when a kernel ends. */
void kernels_advance(Device *device, Cycle until);
void kernels_send_running(Device *device);

/* sampling/eligibility.c */

bool kernel_can_be_tried(const Device *device); /* the only one that is running */

/* Removes the item that `item` points at from a LIST, keeping the order. */
#define LIST_REMOVE(list, item)           \
    __builtin_memmove((item), (item) + 1, \
                      (size_t)((list).items + --(list).count - (item)) * sizeof(__typeof__(*(item))))

/* The search starts at the end, since what was added last tends to go first. */
#define LIST_REMOVE_VALUE(list, value)               \
    for (size_t index = (list).count; index-- > 0;)  \
        if ((list).items[index] == (value)) {        \
            LIST_REMOVE(list, &(list).items[index]); \
            break;                                   \
        }
