/* Synchronisation through memory: a strong write releases to whoever reads the word after it. */
#pragma once

#include "tools/check/races/order.h"

/* Audiences that are no work-group's number. An mbarrier collects its arrivals until its phase is complete.
 */
#define EVERYONE UINT32_MAX
#define NEXT_PHASE (UINT32_MAX - 1)
#define OVERWRITERS (UINT32_MAX - 3) /* everyone, for VIEW_READS_DONE */
#define NEIGHBOURS (UINT32_MAX - 4)  /* all who can reach a word of shared memory */
#define POLLED (UINT32_MAX - 2)      /* has no clock, and marks a word as a flag */

/* One warp's access within one area. */
typedef struct {
    GroupOrder *group;
    unsigned warp;
    const Insn *in;
    Area *area;
    const Touch *touch;
    LaneMask lanes;
    bool is_machine_code;
    bool acquires;     /* with no fence after it */
    bool reads_stores; /* a plain store may be what it waits for */
} FlagAccess;

/* `has_listeners` is false if nothing in the work-group can wait for a flag. */
void flags_write(const FlagAccess *access, const Exec *x, bool has_listeners);
void flags_read(const FlagAccess *access);
void flags_note_poll(const FlagAccess *access);

/* For an mbarrier that is reached other than by its own work-group's arrivals. */
void mbarrier_release(GroupOrder *owner, Address offset, Clock *released);
void mbarrier_pass(Area *shared, Address offset);

/* A launch's barrier over the grid. Those that wait get only what its completed rounds released: a fast
 * work-group's next arrival would otherwise hide its races with the slow ones. */
typedef struct {
    uint64_t arrivals;
    Clock *arrived, *passed;
} GridOrder;

void grid_arrive(GridOrder *grid, GroupOrder *group, const Exec *x, LaneMask lanes);
