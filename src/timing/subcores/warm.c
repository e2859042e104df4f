/* Between two of a core's windows every other core has run, so its state has left the host's cache. Asking
 * for it ahead of time lets the host overlap those misses, which otherwise take half of the time. Nothing
 * here changes a result. */
#include "timing/subcores/state.h"

enum { MOST_WARM_REGISTER_BYTES = 4096, MOST_WARM_SHARED_BYTES = 2048 };

static void touch_slot(const Core *core, const WarpSlot *slot)
{
    touch(slot);
    touch(&slot->next);
    if (!sm_of(core)->is_plain)
        touch(&slot->counters);
}

static void warm_warp(Core *core, const WarpSlot *slot)
{
    Subcore *sub = subcore_of(core, slot);
    if (sub->warmed & bit(slot->index))
        return;
    sub->warmed |= bit(slot->index);
    touch(slot->base.warp);
    GroupSlot *group = slot->base.group;
    const Launch *launch = group->group.launch;
    if (core->config->core_scoreboard)
        touch_bytes(slot->scoreboard, launch->kernel->rows * sizeof(Stamp));
    uint64_t group_bit = bit((group - core->groups) % 64);
    if (!(sm_of(core)->groups_warmed & group_bit) && launch->shared_bytes <= MOST_WARM_SHARED_BYTES)
        touch_bytes(group->group.shared, launch->shared_bytes);
    sm_of(core)->groups_warmed |= group_bit;
    if (sm_of(core)->is_plain) {
        const char *rows = (const char *)slot->base.warp + launch->registers_offset;
        FOR_EACH_BIT(piece, slot->next[slot->ahead].pieces)
            touch_bytes(rows + piece * REGISTER_PIECE_BYTES, REGISTER_PIECE_BYTES);
        return;
    }
    for (WaitCounter counter = 0; slot->counters && counter < WAIT_COUNTER_COUNT; counter++)
        touch(&slot->counters[counter]);
    for (size_t at = launch->registers_offset;
         at < min_u64(launch->local_offset, launch->registers_offset + MOST_WARM_REGISTER_BYTES);
         at += HOST_CACHE_LINE)
        warm((const char *)slot->base.warp + at);
}

void warm_released(Core *core, const GroupSlot *group, uint64_t warps)
{
    FOR_EACH_BIT(index, warps) {
        touch_slot(core, slot_of(group->warps[index]));
        touch(group_warp(&group->group, (unsigned)index));
    }
    FOR_EACH_BIT(index, warps)
        warm_warp(core, slot_of(group->warps[index]));
}

void warm_access(const Core *core, const WarpSlot *slot, const Insn *in)
{
    if (!slot->base.warp->active)
        return;
    const char *registers = (const char *)slot->base.warp + slot->base.group->group.launch->registers_offset;
    const Address *bases = (const Address *)(registers + in->src[0].offset);
    const Tags *l1 = &core->l1.tags;
    LaneMask lanes = slot->base.warp->active;
    LaneMask ends = (lanes & -lanes) | bit(highest_bit(lanes));
    bool is_dense = bases[highest_bit(lanes)] - bases[lowest_bit(lanes)] < LINE_BYTES;
    FOR_EACH_LANE(lane, is_dense ? ends : lanes) {
        Address address = bases[lane] + (Address)(int64_t)in->memory.offset;
        Set set = tags_set(l1, tags_index(l1, address / LINE_BYTES));
        warm(set.groups);
        if (in->flags & INSN_LOAD) {
            warm(set.ways);
            __builtin_prefetch(host_pointer(address));
        }
    }
}

/* A warp that was ready but passed over all through the last window probably will be again. */
static WarpMask warps_due(const Subcore *sub)
{
    WarpMask timed = 0;
    for (unsigned pipe = 0; pipe <= PIPE_FLAT; pipe++)
        timed |= sub->pipes[pipe].wants;
    return timed & (sub->issued | ~sub->ready);
}

static void find_answered(Core *core)
{
    Multiprocessor *sm = sm_of(core);
    const Requests *pools = &core->requests;
    size_t count = 0;
    for (const Reply *reply = core->replies; reply != core->replies_end && count < COUNT_OF(sm->answered) - 1;
         reply++) {
        uint32_t index = reply->label.tag / TAG_INDEX_STEP;
        const Ticket *ticket =
            &pools->tickets.items[reply->label.tag & TAG_PURPOSE ? pools->fills.items[index].ticket : index];
        sm->answered[count] = slot_of(ticket->resident);
        count += (ticket->remaining <= LINE_SECTORS) & (ticket->kind == TICKET_ACCESS) &
                 (ticket->resident != NULL);
    }
    sm->answered[count] = NULL;
    for (const WarpSlot **slot = sm->answered; *slot; slot++)
        touch_slot(core, *slot);
}

void warm_core(Core *core, WarmStage stage)
{
    Multiprocessor *sm = sm_of(core);
    switch (stage) {
    case WARM_CORE: touch_bytes(&core[1], offsetof(Multiprocessor, copy_engine) - sizeof *core); break;
    case WARM_FILLS:
        FOR_EACH_SUBCORE(sub, sm)
        touch_bytes(sub, offsetof(Subcore, policy.older[16]));
        break;
    case WARM_TICKETS:
        FOR_EACH_SUBCORE(sub, sm)
        {
            sub->issued = warps_due(sub);
            sub->warmed = 0;
            FOR_EACH_BIT(index, sub->issued)
                touch_slot(core, &sub->slots[index]);
        }
        break;
    case WARM_SLOTS: find_answered(core); break;
    case WARM_WARPS:
        sm->groups_warmed = 0;
        FOR_EACH_SUBCORE(sub, sm)
        {
            FOR_EACH_BIT(index, sub->issued)
                warm_warp(core, &sub->slots[index]);
            sub->issued = 0;
        }
        for (const WarpSlot **slot = sm->answered; *slot; slot++)
            if ((*slot)->blocked)
                warm_warp(core, *slot);
        break;
    }
}
