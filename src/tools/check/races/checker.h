/* The state of the checker of races, shared by its files. */
#pragma once

#include "exec/cluster.h"
#include "tools/check/findings.h"
#include "tools/check/races/flags.h"

typedef struct {
    bool is_classified;
    uint8_t role; /* of its loads */
    Area *area;   /* that it last reached in global memory */
} Site;

/* Strong accesses to a cluster's shared memory all pass through one clock, whatever their addresses. That may
 * hide a race, but invents none. */
typedef struct {
    Gathering barrier;
    Clock *flagged;
} ClusterOrder;

typedef struct {
    const Launch *launch; /* NULL once it has ended */
    const Kernel *kernel;
    uint64_t started, ended; /* in one order with those of other launches */
    bool is_machine_code, listens;
    Site *sites; /* by pc */
    GridOrder grid;
    ClusterOrder *clusters; /* by number; NULL until one is needed */
    LIST(struct Resident *) residents, spare;
} Run;

typedef struct Resident {
    Run *run;
    GroupOrder *order;
} Resident;

/* What outlasts a work-group. */
typedef struct {
    const Run *run;
    uint32_t id[3];
    uint16_t size[2];
} GroupName;

/* A strong read whose value comes at the window's end, when more may have been released. */
typedef struct {
    FlagAccess access;
    uint32_t group, acquisitions;
    unsigned bytes;
    Address addresses[MAX_LANES];
} LateRead;

/* Everything in it is forgotten whenever no launch is running. */
typedef struct {
    Tool tool;
    Findings *findings;
    uint64_t launch_events;
    unsigned running;
    LIST(Run *) runs;
    LIST(GroupName) groups; /* by number, less one */
    LIST(Area *) areas;     /* by serial */
    LIST(LateRead) late_reads;
    Area *heap; /* its one flag orders a block's old owner before its new one */
} RaceChecker;

typedef struct {
    Judge judge;
    RaceChecker *checker;
    const Exec *x;
    const Insn *in;
    const Resident *resident;
    const Touch *touch;
    Area *area;
    Event event;
} Trial;

static inline void race_resume(GroupOrder *group, const Exec *x, LaneMask lanes)
{
    const WarpOrder *warp = &group->warps[x->warp->index];
    if (warp->at_barrier | warp->at_meeting | warp->at_gathering)
        order_resume(group, x, lanes);
}

/* verdicts.c */
bool race_consider(Judge *judge, const Event *earlier, unsigned earlier_lane, unsigned lane);

/* accesses.c */
void race_check_accesses(RaceChecker *checker, const Resident *resident, const Exec *x, const Insn *in);
void race_member_accessed(Tool *tool, const Exec *x, const Insn *in, Group *member, const Touch *touch);
void race_read_flags(RaceChecker *checker, const Exec *x, const FlagAccess *access, bool is_late);
void race_advanced(Tool *tool, Cycle now);
Area *race_area_of_region(RaceChecker *checker, const Region *region, const Area *shared);
LaneMask race_lanes_inside(const Area *area, const Touch *touch, LaneMask lanes);

/* clusters.c */
void race_copy_started(Tool *tool, const Exec *x, const struct BulkCopy *copy);
void race_arrived_remotely(Tool *tool, const Exec *x, unsigned lane, unsigned rank, uint32_t offset);
void race_phase_completed(Tool *tool, const Group *group, uint32_t offset);
size_t race_cluster_count(const Launch *launch);
void race_use_cluster_barrier(const Resident *resident, const Exec *x, const Insn *in, LaneMask lanes);
bool race_is_cluster_flag(const Exec *x, const Insn *in);
void race_use_cluster_flag(const Resident *resident, const Exec *x, const Insn *in, LaneMask lanes);
void race_hear_members(const Resident *resident, const Exec *x);
