/* A core: a streaming multiprocessor or a compute unit. It runs a window at a time, alone, on any host
 * thread. */
#pragma once

#include "exec/cluster.h"
#include "timing/memory/memory_system.h"

/* A saved work-group, which belongs to whoever holds its event. */
typedef struct Departure Departure;
void departure_free(Departure *departure);

/* A work-group on its way to a core, or one that has left it. */
typedef struct {
    Cycle cycle;
    const Launch *launch;
    uint64_t number;
    Departure *departure; /* NULL if it has not begun, or has ended */
    Cluster *cluster;     /* NULL if it is alone in its cluster */
    uint16_t core;
    uint8_t account; /* its launch's place among those that are running */
    bool has_ended;
} GroupEvent;

typedef struct {
    int64_t requests_in_flight; /* only the sum over workers means anything */
    Cycle last_event;
} Progress;

/* What a host thread keeps while it runs cores. */
typedef struct {
    Exec x;
    MemoryWorker memory;
    Tally *tallies[MAX_ACCOUNTS];
    Progress progress[MAX_ACCOUNTS];
    LIST(GroupEvent) left;
    bool is_cold;    /* so many cores run that none stays in the host's cache */
    uint64_t events; /* a measure of the work done */
} Worker;

typedef struct Core Core;
typedef struct CoreModel CoreModel;

/* Sub-cores that issue one instruction at a time, and engines that take a clause at a time. */
extern const CoreModel subcore_model, clause_model;

/* A clause's constants are the launch's arguments, which are taken to fill a line that follows the code. */
static inline uint64_t argument_line(const Kernel *kernel)
{
    return divide_up(kernel->code_address + kernel->code_bytes, LINE_BYTES);
}

Core *core_create(const CoreModel *model, const Config *config, unsigned index, MemorySystem *memory,
                  HugePool *pool);
void core_destroy(Core *core);

/* What a launch of this kernel needs as its `timing_table`, on any of the GPU's cores. */
const void *core_timing_table(const Core *core, const Kernel *kernel);

/* Between windows. Work-groups are given in order of time, and only when there will be room for them. */
void core_give_group(Core *core, GroupEvent start);

/* Between windows. From that cycle on, the work-group with that account and number is to leave by a context
 * switch, or is not to start. It may end first. */
void core_recall_group(Core *core, GroupEvent recall);

/* Between windows. The warps that have been `released` in one of its work-groups go on, no sooner than `at`.
 */
void core_wake_group(Core *core, Group *group, Cycle at);

/* Between windows. Lets go the launch's warps that wait for its predecessor. Returns whether there were any.
 */
bool core_resume_launch(Core *core, const Launch *launch);

/* Between windows. A line of code enters the instruction cache, or a page the TLB, in no time. */
void core_warm_instructions(Core *core, uint64_t line);
void core_warm_tlb(Core *core, uint64_t page);

/* Gives some cores their replies for a window that ends then. Doing several at once lets the host overlap the
 * fetching of their state. */
void cores_begin_window(Core *const *cores, size_t count, Worker *worker, Cycle end);

/* Then runs the window [start, end). Returns the cycle of the core's next event, other than a reply, or
 * NEVER. */
Cycle core_run(Core *core, Worker *worker, Cycle start, Cycle end);

StoreLog *core_store_log(Core *core);
Fault *core_fault(Core *core);
void core_describe_stuck(const Core *core, StuckReport *report);
