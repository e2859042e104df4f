/* Stopping a warp for a context switch. It is taken off everything that could wake it, so the schedulers need
 * not know. Its accesses, copies and fences complete as they always do. */
#include "timing/subcores/state.h"

void halt_warp(Core *core, ResidentWarp *resident)
{
    WarpSlot *slot = slot_of(resident);
    Subcore *sub = sm_of(core)->subcores[slot->subcore];
    WarpMask others = ~bit(slot->index);
    sub->ready &= others;
    sub->far &= others;
    for (unsigned cycle = 0; cycle < WHEEL_CYCLES; cycle++)
        sub->wheel[cycle] &= others;
    sub->pipes[sub->pipe_of[slot->index]].wants &= others;
    sub->waiting[slot->wait] &= others;
    sub->halted |= bit(slot->index);
    slot->blocked = false;
    visit_by(core, slot->subcore, core->now); /* for the stall's new reason */
}

static bool is_asleep(const WarpSlot *slot) { return stamp_wait(slot->not_before) == WAIT_SLEEP; }

Cycle warp_asleep_until(const ResidentWarp *resident)
{
    return is_asleep(slot_of(resident)) ? stamp_cycle(slot_of(resident)->not_before) : 0;
}

static bool has_bulk_copies(const WarpSlot *slot)
{
    return slot->bulk.holds || slot->bulk.landed.stores != slot->bulk.stores;
}

Cycle group_quiet_at(const GroupSlot *group)
{
    for (unsigned index = 0; index < group->group.warp_count; index++)
        if (slot_of(group->warps[index])->accesses_pending || has_bulk_copies(slot_of(group->warps[index])))
            return NEVER;
    Stamp last = 0;
    for (unsigned index = 0; index < group->group.warp_count; index++) {
        const WarpSlot *slot = slot_of(group->warps[index]);
        last = max_u64(last, is_asleep(slot) ? 0 : slot->not_before);
        last = max_u64(last, stamp(max_u64(slot->last_result, slot->copies.landed), WAIT_MEMORY));
        last = max_u64(last, stamp(slot->products.last_done, WAIT_DEPENDENCY));
        for (unsigned row = 0; row < group->group.launch->kernel->rows; row++)
            last = max_u64(last, slot->scoreboard[row]);
        for (WaitCounter counter = 0; slot->counters && counter < WAIT_COUNTER_COUNT; counter++)
            last = max_u64(last, slot->counters[counter].last_settled);
    }
    return stamp_cycle(last) < PENDING ? stamp_cycle(last) : NEVER;
}
