/* Finds divergent barriers and wrong warp masks. */
#include "tools/check/convergence/checker.h"

#include <stdlib.h>

#include "isa/ptx/run/collective.h"
#include "tools/check/checkers.h"

enum {
    ACTIONS = INSN_ACCESS | INSN_GUARDED,
    MEETINGS = INSN_BARRIER | INSN_CONVERGENT | INSN_SHUFFLE,
};

typedef struct {
    const Launch *launch;
    Convergence *state;
    unsigned warp_count;
} LiveGroup;

typedef struct {
    Tool tool;
    Findings *findings;
    LIST(const Launch *) launches; /* the running ones in which threads can meet */
    LIST(LiveGroup) groups;
    unsigned groups_with_undefined; /* while there are any, every instruction is watched */
} Checker;

LaneMask existing_lanes(const Group *group, unsigned warp)
{
    unsigned lanes = (unsigned)group->launch->config->core_warp_size;
    return low_bits(
        (unsigned)min_u64(lanes, group->size[0] * group->size[1] * group->size[2] - warp * lanes));
}

static void choose_watched(Checker *checker, const Launch *launch)
{
    checker->tool.watched_flags = checker->groups_with_undefined ? 0
                                  : checker->launches.count      ? ACTIONS | MEETINGS
                                                                 : MEETINGS;
    for (unsigned index = 0; index < launch->tally_count; index++)
        launch->tallies[index]->watched_flags = observed_flags(launch);
}

static void launch_started(Tool *tool, const Launch *launch)
{
    Checker *checker = (Checker *)tool;
    uint32_t flags = 0;
    for (uint32_t pc = 0; pc < launch->kernel->code_count; pc++)
        flags |= launch->kernel->code[pc].flags;
    if (flags & MEETINGS)
        LIST_PUSH(checker->launches, launch);
    choose_watched(checker, launch);
}

static const Launch **find_launch(const Checker *checker, const Launch *launch)
{
    LIST_EACH(known, checker->launches)
        if (*known == launch)
            return known;
    return NULL;
}

static void group_started(Tool *tool, Group *group, unsigned core, Cycle now)
{
    Checker *checker = (Checker *)tool;
    group->shadows[SHADOW_CONVERGENCE] = NULL;
    if (!find_launch(checker, group->launch))
        return;
    Convergence *state = allocate(1, sizeof *state + group->warp_count * sizeof(WarpShadow));
    state->findings = checker->findings;
    state->gathering_pc = NO_PC;
    group->shadows[SHADOW_CONVERGENCE] = state;
    LIST_PUSH(checker->groups, (LiveGroup){group->launch, state, group->warp_count});
}

static void forget(Checker *checker, LiveGroup *group)
{
    Convergence *state = group->state;
    if (state->has_undefined && !--checker->groups_with_undefined)
        choose_watched(checker, group->launch);
    LIST_EACH(absence, state->absences)
        free(absence->acted);
    for (unsigned warp = 0; warp < group->warp_count; warp++)
        free(state->warps[warp].undefined);
    free(state->absences.items);
    free(state);
    *group = checker->groups.items[--checker->groups.count];
}

static void group_ended(Tool *tool, Group *group, unsigned core, Cycle now)
{
    Checker *checker = (Checker *)tool;
    if (!convergence_of(group))
        return;
    barriers_settle(group);
    absences_end(group);
    LiveGroup *live = checker->groups.items;
    while (live->state != convergence_of(group))
        live++;
    forget(checker, live);
}

static void launch_ended(Tool *tool, const Launch *launch, Cycle end)
{
    Checker *checker = (Checker *)tool;
    for (size_t index = checker->groups.count; index-- > 0;)
        if (checker->groups.items[index].launch == launch)
            forget(checker, &checker->groups.items[index]);
    const Launch **known = find_launch(checker, launch);
    if (known)
        *known = checker->launches.items[--checker->launches.count];
}

static void group_stuck(Tool *tool, const Group *group)
{
    if (convergence_of(group) && !masks_explain_deadlock(group))
        barriers_explain_deadlock(group);
}

/* Call it after whatever may have made the work-group's first undefined value. */
static void watch_for_undefined(Checker *checker, const Exec *x)
{
    Convergence *state = convergence_of(x->group);
    if (!warp_shadow(x)->undefined || state->has_undefined)
        return;
    checker->groups_with_undefined++;
    state->has_undefined = true;
    choose_watched(checker, x->launch);
}

static LaneMask chosen_lanes(const Exec *x, const Insn *in)
{
    if (!(in->flags & INSN_GUARDED))
        return x->warp->active;
    LaneMask chosen = predicate_mask(x, in->guard);
    return x->warp->active & (in->flags & INSN_GUARD_NEGATED ? ~chosen : chosen);
}

static void before_step(Tool *tool, Exec *x, const Insn *in)
{
    if (!convergence_of(x->group))
        return;
    WarpShadow *shadow = warp_shadow(x);
    if (shadow->blocked)
        barriers_note_step(x);
    if (in->flags & (ACTIONS | INSN_BARRIER))
        absences_note_action(x, x->warp->pc, in);
    if (in->flags & INSN_BARRIER) {
        barriers_note_arrival(x, in, chosen_lanes(x, in));
    } else if (in->flags & INSN_CONVERGENT && insn_is_collective(in)) {
        masks_note_arrival(x, in, chosen_lanes(x, in));
    } else if (in->flags & INSN_SHUFFLE) {
        undefined_note_permute(x, in);
        watch_for_undefined((Checker *)tool, x);
    } else if (shadow->undefined) {
        undefined_follow(x, in, chosen_lanes(x, in));
    }
}

static void lanes_met(Tool *tool, const Exec *x, const Insn *in, LaneMask present)
{
    masks_note_meeting(x, in, present);
    watch_for_undefined((Checker *)tool, x);
}

Tool *convergence_checker_create(const RunOptions *options, Findings *findings)
{
    Checker *checker = allocate(1, sizeof *checker);
    checker->tool = (Tool){.watched_flags = MEETINGS,
                           .launch_started = launch_started,
                           .launch_ended = launch_ended,
                           .group_started = group_started,
                           .group_ended = group_ended,
                           .group_stuck = group_stuck,
                           .before_step = before_step,
                           .lanes_met = lanes_met};
    checker->findings = findings;
    return &checker->tool;
}
