/* Follows a work-group's threads as they gather at a barrier. */
#include "tools/check/convergence/checker.h"

#include <string.h>

#include "isa/ptx/run/divergence.h"

static bool is_ptx(const Kernel *kernel) { return kernel->front_end == &ptx_front_end; }

/* Only PTX's `barrier` without `.aligned` lets threads meet from different instructions. */
static bool is_aligned(const Kernel *kernel, uint32_t pc)
{
    const char *mnemonic = kernel->origins[pc].mnemonic;
    return !is_ptx(kernel) || strncmp(mnemonic, "barrier", strlen("barrier")) != 0 ||
           strstr(mnemonic, ".aligned");
}

/* The decoder may have unrolled a loop for only some warps, so one instruction can have several pcs. */
static bool may_meet(const Kernel *kernel, uint32_t pc, uint32_t other_pc)
{
    const InsnOrigin *a = &kernel->origins[pc], *b = &kernel->origins[other_pc];
    return pc == other_pc || (is_ptx(kernel) && a->line == b->line && a->file == b->file) ||
           !is_aligned(kernel, pc) || !is_aligned(kernel, other_pc);
}

void barriers_settle(const Group *group)
{
    Convergence *state = convergence_of(group);
    if (state->gathering_pc == NO_PC)
        return;
    LaneMask came[MAX_GROUP_WARPS], missed[MAX_GROUP_WARPS], any_missed = 0;
    for (unsigned warp = 0; warp < group->warp_count; warp++) {
        WarpShadow *shadow = &state->warps[warp];
        came[warp] = shadow->arrived;
        any_missed |= missed[warp] = existing_lanes(group, warp) & ~shadow->arrived;
        shadow->arrived = shadow->blocked = 0;
    }
    if (any_missed && !(state->counted_barriers & bit(state->gathering_id)))
        absences_add(group, FINDING_DIVERGENT_BARRIER, state->gathering_pc, came, missed);
    state->gathering_pc = NO_PC;
}

void barriers_note_step(const Exec *x)
{
    WarpShadow *shadow = warp_shadow(x);
    if (x->warp->active && !(x->warp->active & shadow->blocked))
        return;
    if (shadow->arrived || !is_ptx(x->launch->kernel))
        barriers_settle(x->group);
    shadow->blocked = 0;
}

static void report_parting(const Exec *x, LaneMask lanes, unsigned other_warp, unsigned other_lane,
                           uint32_t other_pc)
{
    Finding finding = {.kind = FINDING_DIVERGENT_BARRIER,
                       .culprit = culprit_of(x, x->warp->pc, lowest_bit(lanes), "reached"),
                       .other = culprit_in(x->group, other_warp, other_lane, other_pc, "reached")};
    findings_add(convergence_of(x->group)->findings, &finding,
                 "divergent barrier: threads wait at different barriers");
}

void barriers_note_arrival(const Exec *x, const Insn *in, LaneMask lanes)
{
    const Kernel *kernel = x->launch->kernel;
    Convergence *state = convergence_of(x->group);
    WarpShadow *shadow = warp_shadow(x);
    uint32_t pc = x->warp->pc, id = 0, threads = 0;
    if (is_ptx(kernel)) {
        if (!lanes)
            return;
        id = ((const uint32_t *)operand_lanes(x, in->src[0]))[lowest_bit(lanes)];
        threads = ((const uint32_t *)operand_lanes(x, in->src[1]))[lowest_bit(lanes)];
        if (id >= GROUP_BARRIERS)
            return; /* it faults */
    }
    if (!shadow->blocked)
        shadow->barrier_pc = pc;
    else if (!may_meet(kernel, pc, shadow->barrier_pc))
        report_parting(x, lanes, x->warp->index, lowest_bit(shadow->blocked), shadow->barrier_pc);
    shadow->blocked |= is_ptx(kernel) && divergence_awaitable(x) ? lanes : UINT64_MAX;

    /* With a number of threads, the program says that it is not for all. */
    if (threads)
        state->counted_barriers |= bit(id);
    if (threads || !lanes)
        return;
    shadow->arrived |= lanes;
    if (state->gathering_pc == NO_PC) {
        state->gathering_pc = pc;
        state->gathering_id = id;
        state->gathering_warp = x->warp->index;
        state->gathering_lane = lowest_bit(lanes);
    } else if (id != state->gathering_id || !may_meet(kernel, pc, state->gathering_pc)) {
        report_parting(x, lanes, state->gathering_warp, state->gathering_lane, state->gathering_pc);
    }
}

void barriers_explain_deadlock(const Group *group)
{
    Convergence *state = convergence_of(group);
    Finding finding = {.kind = FINDING_DIVERGENT_BARRIER};
    for (unsigned index = 0; index < group->warp_count; index++) {
        const Warp *warp = group_warp(group, index);
        const WarpShadow *shadow = &state->warps[index];
        bool waits = warp->state != WARP_EXITED && shadow->blocked & warp->alive;
        if (waits && !finding.culprit.kernel)
            finding.culprit = culprit_in(group, index, lowest_bit(shadow->blocked & warp->alive),
                                         shadow->barrier_pc, "reached");
        else if (warp->state != WARP_EXITED && !finding.other.kernel &&
                 (!waits || shadow->barrier_pc != finding.culprit.pc))
            finding.other = culprit_in(group, index, lowest_bit(warp->alive),
                                       waits ? shadow->barrier_pc : warp->barrier_pc, "reached");
    }
    if (finding.culprit.kernel)
        findings_add(state->findings, &finding,
                     "divergent barrier: the threads that it waits for never come");
}
