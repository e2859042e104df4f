/* The state that the parts of the convergence checker share. Each work-group has its own. */
#pragma once

#include "tools/check/findings.h"

enum { MAX_GROUP_WARPS = 64 };

/* An action is an access or a guarded instruction. This is the last one of some lanes. */
typedef struct {
    uint32_t pc;
    LaneMask lanes, together; /* the second are all that were there */
} LastAction;

/* For each register row of a warp, the lanes whose values come from a lane that was not at a shuffle. */
typedef struct {
    LaneMask lanes;
    uint32_t shuffle_pc;
    uint8_t source[MAX_LANES]; /* the lane that was missing */
    uint8_t reader[MAX_LANES];
} UndefinedRow;

typedef struct {
    LastAction last_actions[MAX_LANES];
    unsigned last_action_count;
    LaneMask arrived;          /* at the barrier that the work-group is gathering at */
    LaneMask blocked;          /* lanes that take no step before their barrier is over */
    uint32_t barrier_pc;       /* where the first of those waits */
    LaneMask meeting;          /* lanes that wait for the others of their mask */
    uint32_t waits[MAX_LANES]; /* the pc of each of those */
    UndefinedRow *undefined;   /* NULL until there is such a value */
} WarpShadow;

/* Threads that did not come to a barrier or a warp-wide instruction. That is a mistake if they go on to the
 * same code as those that came. If they only exit, it is an early return. */
typedef struct {
    FindingKind kind;
    uint32_t pc;
    bool is_reported;
    LaneMask came[MAX_GROUP_WARPS], missed[MAX_GROUP_WARPS];
    uint8_t *acted; /* by pc, which of the two have acted there since */
} Absence;

typedef struct {
    Findings *findings;
    LIST(Absence) absences;
    uint32_t gathering_pc; /* of the first arrival at a barrier for all threads, or NO_PC */
    uint32_t gathering_id, gathering_warp, gathering_lane;
    uint32_t counted_barriers; /* a mask of those that have been given a number of threads */
    bool has_undefined;
    WarpShadow warps[];
} Convergence;

static inline Convergence *convergence_of(const Group *group) { return group->shadows[SHADOW_CONVERGENCE]; }
static inline WarpShadow *warp_shadow(const Exec *x)
{
    return &convergence_of(x->group)->warps[x->warp->index];
}

/* The lanes of a warp that are threads, whether or not they have exited. */
LaneMask existing_lanes(const Group *group, unsigned warp);

/* absences.c. `pc` is that of the step that the bound warp is about to take. */
void absences_note_action(const Exec *x, uint32_t pc, const Insn *in);
void absences_add(const Group *group, FindingKind kind, uint32_t pc, const LaneMask *came,
                  const LaneMask *missed);
void absences_end(const Group *group);

/* barriers.c */
void barriers_note_step(const Exec *x);
void barriers_note_arrival(const Exec *x, const Insn *in, LaneMask lanes);
void barriers_settle(const Group *group);
void barriers_explain_deadlock(const Group *group);

/* masks.c */
void masks_note_arrival(const Exec *x, const Insn *in, LaneMask lanes);
void masks_note_meeting(const Exec *x, const Insn *in, LaneMask present);
bool masks_explain_deadlock(const Group *group);

/* undefined.c */
void undefined_note_shuffle(const Exec *x, const Insn *in, LaneMask lanes, Operand offer,
                            const uint32_t *sources, LaneMask present);
void undefined_note_permute(const Exec *x, const Insn *in);
void undefined_follow(const Exec *x, const Insn *in, LaneMask lanes);
