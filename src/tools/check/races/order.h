/* What each warp knows to have happened before it, and how barriers, fences and flags pass that on.
 *
 * A work-group's time ticks whenever it synchronises. Barriers of the whole work-group and of a whole warp
 * only note that time, so a kernel that uses nothing else has no clocks. What is learnt from other warps is
 * kept for a warp as a whole; the order among its own lanes is kept by lane. */
#pragma once

#include "exec/warp.h"
#include "tools/check/races/shadow.h"

typedef enum {
    VIEW_KNOWN,
    VIEW_SEEN,            /* released by other work-groups, and known after the next fence */
    VIEW_FENCED_NARROWLY, /* what a strong write releases to the work-group */
    VIEW_FENCED,          /* and to everyone */
    VIEW_READS_DONE,      /* orders only reads before it, and is passed on with no fence */
    VIEW_COUNT,
} View;

/* Each warp is three agents: all its threads' accesses, its asynchronous copies, and its strong accesses. */
enum { FIRST_COPY_AGENT = 64, FIRST_STRONG_AGENT = 128 };
enum { COMMITS_KEPT = 16 };

/* A thread's bulk copies are further agents: its stores' reads, their writes, and its copies to each
 * mbarrier. */
enum { FIRST_MBARRIER_AGENT = 192 };

static inline uint16_t store_copier(unsigned warp, unsigned lane, bool writes)
{
    return (uint16_t)thread_key(0, FIRST_COPY_AGENT + warp, lane + writes * MAX_LANES);
}

static inline uint16_t mbarrier_copier(unsigned slot, unsigned lane)
{
    return (uint16_t)thread_key(0, FIRST_MBARRIER_AGENT + slot, lane);
}

/* The lane that made an access. A bulk copy's pieces are spread over all. */
static inline unsigned lane_behind(const Event *event, unsigned lane)
{
    return event->copier ? (event->copier - 1U) % MAX_LANES : lane;
}

/* What a cluster's barrier or a warp-group's commit has been given, by the parity of its round. */
typedef struct {
    Clock *rounds[2];
} Gathering;

typedef struct {
    uint32_t count;
    Tick times[COMMITS_KEPT];
} Commits;

/* For a warp that has needed it. */
typedef struct {
    uint32_t members[MAX_LANES];    /* whom each lane waits for */
    Tick met[MAX_LANES][MAX_LANES]; /* a lane knows another's accesses before this time */
} Meetings;

typedef struct {
    Clock *views[VIEW_COUNT];
    Tick met;              /* when all its lanes last did */
    Tick drained;          /* of machine code: its oldest global store that it has not waited for, or 0 */
    uint32_t acquisitions; /* counts its fences that acquire */
    LaneMask at_barrier, at_meeting;
    LaneMask arrived; /* at a barrier that they do not wait at, ahead of the other lanes */
    LaneMask idle;    /* lanes that have met and made no access since */
    uint8_t barrier;
    bool at_grid_barrier;
    bool awaits_member; /* it has made a strong read of another work-group's shared memory */
    Meetings *meetings;
    Tick last_copy; /* past its latest asynchronous copy */
    Commits commits, bulk_commits;
    LaneMask at_gathering;
    Clock *const *gathered; /* what they will learn there */
    uint8_t *round;         /* one of the next two, which then goes on */
    uint8_t cluster_round, product_round;
} WarpOrder;

typedef struct {
    uint64_t waiting; /* a mask of warps */
    bool is_partial;
    Clock *views[VIEW_COUNT]; /* of those that only arrived */
} BarrierOrder;

enum { WARP_GROUP = 4 };

typedef struct {
    uint32_t number; /* 0 once it has ended */
    Tick now, barrier;
    bool is_lockstep, has_clocks;
    bool keeps_history; /* bulk copies or other work-groups reach its shared memory, whatever its barriers */
    Gathering warp_groups[64 / WARP_GROUP];
    Area *shared;
    BarrierOrder barriers[GROUP_BARRIERS];
    unsigned warp_count;
    WarpOrder warps[];
} GroupOrder;

void order_start(GroupOrder *group, uint32_t number, unsigned warp_count);
void order_end(GroupOrder *group);

/* Whether a lane of the warp comes after a lane of an event. With `sees`, it needs no fence to acquire. */
typedef enum { UNORDERED, ORDERED_FOR_LANE, ORDERED_FOR_WARP } Ordering;
Ordering order_of(const GroupOrder *group, unsigned index, unsigned lane, const Event *earlier,
                  unsigned earlier_lane, bool sees);

/* Whether the warp comes after a strong access to a flag, though after nothing else that it may need to. */
bool order_has_observed(const GroupOrder *group, unsigned warp, const Event *earlier);

/* These lanes are running, so whatever they waited for is over. */
void order_resume(GroupOrder *group, const Exec *x, LaneMask lanes);

void order_barrier(GroupOrder *group, const Exec *x, const Insn *in, LaneMask lanes);
void order_meet(GroupOrder *group, const Exec *x, LaneMask lanes);
void order_sync_warp(GroupOrder *group, const Exec *x, const uint32_t *members, LaneMask lanes);
void order_fence(GroupOrder *group, const Exec *x, const Insn *in, LaneMask lanes);

/* A warp arrives at a gathering, or waits for it. `round` is its own count of them. */
void order_arrive(GroupOrder *group, const Exec *x, LaneMask lanes, Gathering *gathering, uint8_t round);
void order_await(GroupOrder *group, const Exec *x, LaneMask lanes, const Gathering *gathering,
                 uint8_t *round);
void gathering_clear(Gathering *gathering);

/* For an instruction that closes or waits for groups of asynchronous copies. */
void order_copies(GroupOrder *group, const Exec *x, const Insn *in, LaneMask lanes);

/* Adds to a clock all that these lanes have done and know. */
void order_release(GroupOrder *group, const Exec *x, LaneMask lanes, Clock **into);

void order_learn(GroupOrder *group, unsigned warp, View view, Clock *clock);
