/* Between two of a core's windows every other core has run, so its state has left the host's cache. Asking
 * for it in batches lets the host overlap those misses, which otherwise take half of the time. Nothing here
 * changes a result. */
#include "timing/subcores/state.h"

enum { MOST_WARM_REGISTER_BYTES = 4096 };

static void warm_bytes(const void *start, size_t size)
{
    for (size_t at = 0; at < size; at += HOST_CACHE_LINE)
        warm((const char *)start + at);
}

static void warm_warp(const Core *core, WarpSlot *slot)
{
    Subcore *sub = subcore_of(core, slot);
    if (sub->warmed & bit(slot->index))
        return;
    const Launch *launch = slot->base.group->group.launch;
    sub->warmed |= bit(slot->index);
    warm(slot->base.warp);
    for (WaitCounter counter = 0; slot->uses_extras && slot->counters && counter < WAIT_COUNTER_COUNT;
         counter++)
        warm(&slot->counters[counter]);
    if (core->config->core_scoreboard)
        warm_bytes(slot->scoreboard, launch->kernel->rows * sizeof(Stamp));
    warm_bytes((const char *)slot->base.warp + launch->registers_offset,
               min_u64(launch->local_offset - launch->registers_offset, MOST_WARM_REGISTER_BYTES));
}

/* Each pass follows one more link from a reply to the warp that waits for it. */
static void warm_replies(Core *core, const Reply *replies, size_t count)
{
    enum { MOST = 512 };
    const Requests *pools = &core->requests;
    uint32_t links[MOST];
    count = min_u64(count, MOST);
    for (size_t index = 0; index < count; index++)
        if (replies[index].label.tag & TAG_PURPOSE)
            warm(&pools->fills.items[replies[index].label.tag / TAG_INDEX_STEP]);
    for (size_t index = 0; index < count; index++) {
        links[index] = replies[index].label.tag / TAG_INDEX_STEP;
        if (replies[index].label.tag & TAG_PURPOSE) {
            const Fill *fill = &pools->fills.items[links[index]];
            warm(fill->tag);
            warm(&pools->waiters.items[fill->next]);
            links[index] = fill->ticket;
        }
        warm(&pools->tickets.items[links[index]]);
    }
    for (size_t index = 0; index < count; index++) {
        const Ticket *ticket = links[index] ? &pools->tickets.items[links[index]] : NULL;
        if (ticket && slot_of(ticket->resident)->blocked && ticket->remaining <= LINE_SECTORS)
            warm_warp(core, slot_of(ticket->resident));
    }
}

void warm_core(Core *core, const Reply *replies, size_t count)
{
    for (Subcore *sub = sm_of(core)->subcores; sub < sm_of(core)->subcores + sm_of(core)->subcore_count;
         sub++) {
        warm_bytes(sub, offsetof(Subcore, policy.older[16]));
        warm(sub->bank_free);
        warm_bytes(sub->collectors, 2 * sizeof *sub->collectors);
        sub->warmed = 0;
        FOR_EACH_BIT(index, sub->resident)
            warm_bytes(&sub->slots[index], offsetof(WarpSlot, counters) + !sm_of(core)->is_plain);
    }
    warm_replies(core, replies, count);
    for (Subcore *sub = sm_of(core)->subcores; sub < sm_of(core)->subcores + sm_of(core)->subcore_count;
         sub++) {
        WarpMask timed = 0;
        for (unsigned pipe = 0; pipe <= PIPE_FLAT; pipe++)
            timed |= sub->wants[pipe];
        /* A warp that was ready but passed over all through the last window probably will be again. */
        FOR_EACH_BIT(index, timed & (sub->issued | ~sub->ready))
            warm_warp(core, &sub->slots[index]);
        sub->issued = 0;
    }
}
