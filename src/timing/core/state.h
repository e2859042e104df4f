/* What every model of a core has: work-groups, caches and requests. A model decides when its warps issue. Its
 * own core and warp begin with the ones here, and it is called through a CoreModel. */
#pragma once

#include "base/host_cache.h"
#include "timing/core/caches.h"
#include "timing/core/core.h"
#include "timing/core/stamp.h"
#include "timing/memory/port.h"

typedef struct ResidentWarp {
    Warp *warp;
    struct GroupSlot *group;
    const Insn *code;
    uint64_t age; /* 0 once its work-group has left, which makes its tickets stale */
    Stamp fetched;
    Cycle buffer_filled, started;
    uint32_t buffer_start; /* the fetch index of the first instruction in its buffer */
    uint8_t account;
    bool is_observed, is_retired;
} ResidentWarp;

/* A line of code, and its set in the instruction cache. */
typedef struct {
    uint64_t line : 44, set : 20;
} CodeLine;

enum { MAX_GROUP_WARPS = 64 };

typedef enum { GROUP_RUNNING, GROUP_HALTING, GROUP_SAVING, GROUP_RESTORING } GroupPhase;

typedef struct GroupSlot {
    Group group;
    bool resident;
    uint8_t account;
    uint32_t unretired_warps;
    GroupPhase phase;
    bool is_recalled;
    Cycle phase_ends; /* or NEVER, while that is not known */
    Cycle switch_started;
    Departure *departure; /* while it is being restored */
    ResidentWarp *warps[MAX_GROUP_WARPS];
} GroupSlot;

/* Warps that something outside the core has let go. */
typedef struct {
    GroupSlot *group;
    uint64_t warps;
    Cycle at;
} Waking;

/* Each stage of asking the host's cache for a core's state follows one more link, from a reply to the warp
 * that waits for it. */
typedef enum { WARM_CORE, WARM_FILLS, WARM_TICKETS, WARM_SLOTS, WARM_WARPS } WarmStage;

struct CoreModel {
    /* Takes a core from the pool that is zeroed apart from the model's own part. */
    Core *(*create)(const Config *config, unsigned index, HugePool *pool);
    void (*destroy)(Core *core); /* frees what that part points to; may be NULL */
    /* May be NULL. Makes what it will find in Launch.timing_table, as one allocation. */
    void *(*make_table)(const Core *core, const Kernel *kernel);
    /* Give each of a work-group's warps a slot with admit_warp, and take the slots back. */
    void (*seat_group)(Core *core, GroupSlot *group);
    void (*unseat_group)(Core *core, GroupSlot *group);
    /* Lets a warp go that has just been seated, and may have been halted since. */
    void (*run_warp)(Core *core, ResidentWarp *resident, Cycle asleep_until);
    /* A warp that was at a barrier goes on, no sooner than `at`. NULL if nothing outside a core can do that.
     */
    void (*wake_warp)(Core *core, ResidentWarp *resident, Cycle at);
    /* For a context switch: the warp starts nothing new. Then its work-group is quiet from some cycle on, or
     * NEVER while it has something in flight. A sleep is not waited for; the last is NULL if there is none.
     */
    void (*halt_warp)(Core *core, ResidentWarp *resident);
    Cycle (*quiet_at)(const GroupSlot *group);
    Cycle (*asleep_until)(const ResidentWarp *resident);
    /* Does all that is due before `until`, and moves `next_visit` on. */
    void (*run)(Core *core, Cycle until);
    void (*end_starvation)(Core *core); /* called now and then; see STARVATION_CYCLES */
    void (*ticket_completed)(Core *core, const Ticket *ticket);
    void (*requests_drained)(Core *core);      /* none waits for a credit or an MSHR any more */
    void (*warm)(Core *core, WarmStage stage); /* may be NULL */
};

struct Core {
    const Config *config;
    const CoreModel *model;
    Worker *worker;
    Cycle now, window_end, starvation_check;
    Cycle next_visit; /* when its model has something to do */
    unsigned index;
    uint32_t buffer_size;   /* core.instruction_buffer */
    uint64_t *settled_code; /* by set of the instruction cache: a line that a fetch would leave as it is */

    const Reply *replies, *replies_end; /* of this window */
    HugePool *pool;
    GroupSlot *groups;
    unsigned resident_groups, groups_used; /* the second counts the slots that ever were */
    uint64_t shared_in_use, carveout, warps_started;
    uint64_t next_launch; /* the first launch that has not yet emptied its caches */
    LIST(GroupEvent) arrivals;
    size_t next_arrival;
    LIST(GroupEvent) recalls;
    LIST(Waking) wakings;
    Port cluster_port;
    bool is_switching; /* some context switch is planned or under way */

    Requests requests;
    Cache l1, constants, textures, instructions;
    StoreLog log;
    Fault fault;
};

static inline Counters *counters_of(const Core *core, unsigned account)
{
    return core->worker->memory.accounts[account];
}

static inline Tally *tally_of(const Core *core, const ResidentWarp *resident)
{
    return core->worker->tallies[resident->account];
}

/* A request waits for a credit or an MSHR, and until it has left the core starts no other access. */
static inline bool is_throttled(const Core *core) { return core->requests.unsent; }

/* Makes the worker ready to execute this warp's instructions. */
ALWAYS_INLINE Exec *bind_warp(const Core *core, const ResidentWarp *resident)
{
    Exec *x = &core->worker->x;
    exec_bind(x, &resident->group->group, resident->warp);
    x->tally = tally_of(core, resident);
    x->now = core->now;
    return x;
}

/* Makes `resident` the work-group's warp `index`. */
void admit_warp(Core *core, ResidentWarp *resident, GroupSlot *group, unsigned index);

/* Lets a seated work-group's warps go. `asleep_until` is by warp, or NULL. */
void run_group(Core *core, GroupSlot *group, const Cycle *asleep_until);

/* The work-group leaves the core: for good if `departure` is NULL. */
void vacate_slot(Core *core, GroupSlot *group, Departure *departure);

/* The warp has exited and has its last result. The work-group leaves with the last of them. */
void retire_warp(Core *core, ResidentWarp *resident);
