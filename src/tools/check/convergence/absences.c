/* Tells threads that pass a barrier or a warp-wide instruction by from those that return before it. */
#include "tools/check/convergence/checker.h"

#include <string.h>

enum { BY_THOSE_THAT_CAME = 1, BY_THOSE_THAT_MISSED = 2 };

static unsigned count_threads(const Group *group, const LaneMask *masks)
{
    unsigned count = 0;
    for (unsigned warp = 0; warp < group->warp_count; warp++)
        count += count_bits(masks[warp]);
    return count;
}

static Culprit first_thread(const Group *group, const LaneMask *masks, uint32_t pc, const char *action)
{
    unsigned warp = 0;
    while (!masks[warp])
        warp++;
    return culprit_in(group, warp, lowest_bit(masks[warp]), pc, action);
}

static void report(const Group *group, Absence *absence, FindingKind kind, const char *deed)
{
    absence->is_reported = true;
    Finding finding = {.kind = kind,
                       .culprit = first_thread(group, absence->came, absence->pc, "reached"),
                       .other = first_thread(group, absence->missed, absence->pc, "not reached")};
    unsigned came = count_threads(group, absence->came), missed = count_threads(group, absence->missed);
    Findings *findings = convergence_of(group)->findings;
    if (absence->kind == FINDING_WARP_MASK)
        findings_add(findings, &finding, "wrong warp mask: %u of the %u lanes that it names %s", missed,
                     came + missed, deed);
    else
        findings_add(findings, &finding, "divergent barrier: %u of %u threads %s", missed, came + missed,
                     deed);
}

static void mark(const Group *group, Absence *absence, uint32_t pc, unsigned by)
{
    absence->acted[pc] |= by;
    if (absence->acted[pc] == (BY_THOSE_THAT_CAME | BY_THOSE_THAT_MISSED) && !absence->is_reported)
        report(group, absence, absence->kind, "go on without reaching it");
}

static void remember(WarpShadow *shadow, uint32_t pc, LaneMask lanes)
{
    unsigned kept = 0;
    for (LastAction *action = shadow->last_actions; action < shadow->last_actions + shadow->last_action_count;
         action++)
        if ((action->lanes &= ~lanes))
            shadow->last_actions[kept++] = *action;
    shadow->last_actions[kept] = (LastAction){pc, lanes, lanes};
    shadow->last_action_count = kept + 1;
}

void absences_note_action(const Exec *x, uint32_t pc, const Insn *in)
{
    LaneMask lanes = x->warp->active;
    bool is_barrier = in->flags & INSN_BARRIER;
    if (!lanes || (in->flags & INSN_SCALAR && !is_barrier))
        return;
    if (!is_barrier)
        remember(warp_shadow(x), pc, lanes);
    unsigned warp = x->warp->index;
    LIST_EACH(absence, convergence_of(x->group)->absences) {
        unsigned by = (lanes & absence->came[warp] ? BY_THOSE_THAT_CAME : 0) |
                      (lanes & absence->missed[warp] ? BY_THOSE_THAT_MISSED : 0);
        if (!is_barrier)
            mark(x->group, absence, pc, by);
        else if (by & BY_THOSE_THAT_MISSED && !absence->is_reported)
            report(x->group, absence, absence->kind, "miss it, and go on to a barrier");
    }
}

void absences_add(const Group *group, FindingKind kind, uint32_t pc, const LaneMask *came,
                  const LaneMask *missed)
{
    Convergence *state = convergence_of(group);
    const Kernel *kernel = group->launch->kernel;
    if (findings_have(state->findings, kind, kernel, pc, pc))
        return;
    /* Each warp has its own meetings. */
    unsigned first = 0;
    while (!came[first])
        first++;
    Absence *absence = NULL;
    LIST_EACH(known, state->absences)
        if (known->pc == pc && (kind != FINDING_WARP_MASK || known->came[first]))
            absence = known;
    size_t bytes = group->warp_count * sizeof *came;
    if (absence && (absence->is_reported || memcmp(absence->missed, missed, bytes) == 0))
        return;
    if (!absence) {
        LIST_PUSH(state->absences,
                  (Absence){.kind = kind, .pc = pc, .acted = allocate(kernel->code_count, 1)});
        absence = &state->absences.items[state->absences.count - 1];
    }
    memset(absence->acted, 0, kernel->code_count);
    memcpy(absence->came, came, bytes);
    memcpy(absence->missed, missed, bytes);

    /* Those that missed it may be ahead, or gone. A mask may name lanes that have left its loop and exited.
     */
    for (unsigned warp = 0; warp < group->warp_count; warp++) {
        const WarpShadow *shadow = &state->warps[warp];
        for (const LastAction *action = shadow->last_actions;
             action < shadow->last_actions + shadow->last_action_count; action++)
            if (action->lanes & missed[warp] && !(kind == FINDING_WARP_MASK && action->together & came[warp]))
                absence->acted[action->pc] = BY_THOSE_THAT_MISSED;
    }
}

/* The cards of CUDA and HIP leave threads that have exited out of a barrier, but OpenCL promises nothing. */
void absences_end(const Group *group)
{
    bool is_opencl = group->launch->is_opencl;
    LIST_EACH(absence, convergence_of(group)->absences)
        if (absence->kind == FINDING_DIVERGENT_BARRIER && !absence->is_reported)
            report(group, absence, is_opencl ? FINDING_DIVERGENT_BARRIER : FINDING_EARLY_EXIT,
                   is_opencl ? "return without reaching it, which OpenCL forbids"
                             : "exit without reaching it");
}
