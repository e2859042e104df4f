#include "timing/subcores/waiting.h"

static void release_from_barrier(Core *core, const WarpSlot *releaser)
{
    GroupSlot *group = releaser->base.group;
    uint64_t released = group->group.released;
    group->group.released = 0;
    if (core->worker->is_cold)
        warm_released(core, group, released);
    FOR_EACH_BIT(index, released) {
        WarpSlot *slot = slot_of(group->warps[index]);
        slot->not_before =
            max_u64(slot->not_before, stamp(core->now + core->config->core_barrier_latency, WAIT_BARRIER));
        if (slot != releaser)
            prepare_warp(core, slot);
    }
}

static void stop_warp(Core *core, Subcore *sub, WarpSlot *slot)
{
    bool has_exited = slot->base.warp->state == WARP_EXITED;
    if (!has_exited || slot->results_pending || (slot->uses_extras && slot->bulk.holds)) {
        sleep_until(core, sub, slot, NULL, stamp(PENDING, has_exited ? WAIT_DRAIN : WAIT_BARRIER), core->now,
                    core->now, true);
        return;
    }
    sub->waiting[slot->wait] &= ~bit(slot->index);
    visit_by(core, slot->subcore, core->now); /* which ends any stall that was this warp's */
    retire_warp(core, &slot->base);
}

ALWAYS_INLINE Cycle prepare(Core *core, Subcore *sub, WarpSlot *slot, bool plain)
{
    const Warp *warp = slot->base.warp;
    Cycle earliest = max_u64(core->now, sub->free_at);
    for (const Step *steps = slot->next - slot->next->pc;;) {
        if (UNLIKELY(slot->base.group->group.released))
            release_from_barrier(core, slot);
        if (UNLIKELY(warp->state != WARP_RUNNING)) {
            stop_warp(core, sub, slot);
            return NEVER;
        }
        const Step *step = &steps[warp->pc - slot->ahead];
        if (plain && step->run_ahead && !slot->ahead)
            run_ahead(core, slot, step, false);
        if (LIKELY(step->kind != STEP_FREE))
            return await_step(core, sub, slot, step, core->now, earliest, plain);

        /* What the assembler removes takes no time, and passes on the wait for its sources. */
        const Insn *in = step->insn;
        Stamp ready = dependences_ready(core, slot, step, plain);
        if (stamp_cycle(ready) >= PENDING)
            return sleep_until(core, sub, slot, step, ready, core->now, earliest, plain);
        if (plain && slot->ahead)
            catch_up(tally_of(core, &slot->base), slot, step);
        else
            execute(core, slot, in);
        set_step_results(slot, step, ready);
        if (in->flags & INSN_BRANCH) /* what it would skip is predicated, and waits for the same condition */
            slot->not_before = max_u64(slot->not_before, ready);
    }
}

Cycle prepare_plain(Core *core, Subcore *sub, WarpSlot *slot) { return prepare(core, sub, slot, true); }

Cycle prepare_general(Core *core, Subcore *sub, WarpSlot *slot) { return prepare(core, sub, slot, false); }

void prepare_warp(Core *core, WarpSlot *slot)
{
    Subcore *sub = subcore_of(core, slot);
    slot->blocked = false;
    Cycle wake = sm_of(core)->is_plain ? prepare_plain(core, sub, slot) : prepare_general(core, sub, slot);
    if (wake != NEVER && core->worker->is_cold && sm_of(core)->is_plain)
        warm_next(core, slot, slot->next + slot->ahead, 0);
    /* The stall that follows an issue has been given its reason in advance, which may now be another. */
    bool stalls_soon = sub->free_at >= core->now && !sub->ready;
    visit_by(core, slot->subcore, min_u64(wake, stalls_soon ? sub->free_at : NEVER));
}
