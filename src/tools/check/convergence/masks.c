/* Checks the masks of PTX's warp-wide instructions. */
#include "tools/check/convergence/checker.h"

#include "isa/ptx/run/collective.h"

static bool has_mask(const Insn *in) { return !(in->variant & COLLECTIVE_NO_WAIT); }

void masks_note_arrival(const Exec *x, const Insn *in, LaneMask lanes)
{
    if (!has_mask(in) || !lanes)
        return;
    const uint32_t *members = collective_members(x, in);
    WarpShadow *shadow = warp_shadow(x);
    uint32_t pc = x->warp->pc, common = UINT32_MAX;
    for (unsigned lane = 0; lane < COLLECTIVE_LANES; lane++)
        common &= members[lane];
    if (common == UINT32_MAX && lanes == x->warp->alive)
        return;
    shadow->meeting |= lanes;
    Findings *findings = convergence_of(x->group)->findings;
    FOR_EACH_LANE(lane, lanes)
        shadow->waits[lane] = pc;
    if (common == UINT32_MAX || findings_have(findings, FINDING_WARP_MASK, x->launch->kernel, pc, NO_PC))
        return;

    for (LaneMask left = lanes, alike; left; left &= ~alike) {
        uint32_t mask = members[lowest_bit(left)];
        alike = 0;
        FOR_EACH_LANE(lane, left)
            alike |= (LaneMask)(members[lane] == mask) << lane;
        LaneMask outsiders = alike & ~(LaneMask)mask, dissenters = lanes & mask & ~alike;
        if (!outsiders && !dissenters)
            continue;
        unsigned lane = lowest_bit(outsiders ? outsiders : alike);
        Finding finding = {.kind = FINDING_WARP_MASK, .culprit = culprit_of(x, pc, lane, "reached")};
        if (outsiders)
            findings_add(findings, &finding, "wrong warp mask: lane %u is not in its own mask, 0x%08x", lane,
                         mask);
        else
            findings_add(findings, &finding,
                         "wrong warp mask: lane %u's mask, 0x%08x, names lane %u, whose mask is 0x%08x", lane,
                         mask, lowest_bit(dissenters), members[lowest_bit(dissenters)]);
        return;
    }
}

static void note_absent_lanes(const Exec *x, const Insn *in, LaneMask present)
{
    unsigned warp = x->warp->index;
    LaneMask absent = existing_lanes(x->group, warp) & ~present;
    const uint32_t *members = collective_members(x, in);
    LaneMask named = 0;
    FOR_EACH_LANE(lane, absent ? x->mask : 0)
        named |= members[lane];
    if (!(named & absent))
        return;
    LaneMask came[MAX_GROUP_WARPS] = {0}, missed[MAX_GROUP_WARPS] = {0};
    came[warp] = x->mask;
    missed[warp] = named & absent;
    absences_add(x->group, FINDING_WARP_MASK, (uint32_t)(in - x->launch->kernel->code), came, missed);
}

void masks_note_meeting(const Exec *x, const Insn *in, LaneMask present)
{
    WarpShadow *shadow = warp_shadow(x);
    bool is_whole = present == low_bits(COLLECTIVE_LANES) && !(shadow->meeting & x->mask);
    shadow->meeting &= ~x->mask;
    if (has_mask(in) && !is_whole)
        note_absent_lanes(x, in, present);
    Collective kind = in->variant & COLLECTIVE_KIND;
    if (kind < SHUFFLE_UP || kind > SHUFFLE_INDEX) {
        if (shadow->undefined)
            undefined_follow(x, in, x->mask);
        return;
    }
    if (is_whole && !shadow->undefined)
        return;
    uint32_t sources[COLLECTIVE_LANES];
    collective_sources(x, in, sources);
    undefined_note_shuffle(x, in, x->mask, in->src[0], sources, present);
}

bool masks_explain_deadlock(const Group *group)
{
    Convergence *state = convergence_of(group);
    bool explained = false;
    for (unsigned index = 0; index < group->warp_count; index++) {
        const Warp *warp = group_warp(group, index);
        const WarpShadow *shadow = &state->warps[index];
        if (warp->state != WARP_STUCK || !shadow->meeting)
            continue;
        explained = true;
        unsigned lane = lowest_bit(shadow->meeting);
        uint32_t pc = shadow->waits[lane];
        Finding finding = {.kind = FINDING_WARP_MASK,
                           .culprit = culprit_in(group, index, lane, pc, "reached")};
        FOR_EACH_LANE(other, shadow->meeting | (shadow->blocked & warp->alive)) {
            uint32_t other_pc = shadow->meeting & bit(other) ? shadow->waits[other] : shadow->barrier_pc;
            if (other_pc != pc && !finding.other.kernel)
                finding.other = culprit_in(group, index, other, other_pc, "reached");
        }
        if (!findings_have(state->findings, FINDING_WARP_MASK, group->launch->kernel, pc, NO_PC))
            findings_add(state->findings, &finding,
                         "wrong warp mask: lanes that it names never come with that mask");
    }
    return explained;
}
