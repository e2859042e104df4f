/* Making a request, for the caches. It is inlined, since a scattered access makes one for each lane. */
#pragma once

#include "timing/core/state.h"

/* The index of a free item of a list, which grows when it has none. */
#define TAKE_FREE(core, list, first_free)            \
    ({                                               \
        uint32_t taken = (first_free);               \
        if (LIKELY(taken)) {                         \
            (first_free) = (list).items[taken].next; \
            warm(&(list).items[first_free]);         \
        } else {                                     \
            taken = (uint32_t)(list).count;          \
            (void)POOLED_APPEND((core)->pool, list); \
        }                                            \
        taken;                                       \
    })
#define GIVE_BACK(list, first_free, index) ((list).items[index].next = (first_free), (first_free) = (index))

/* Returns TAG_MISSED_TLB or 0. Only the request that misses pays, on its way back, so that later ones pass
 * it. */
uint32_t translate(Core *core, uint64_t page, unsigned account);

ALWAYS_INLINE bool take_credit(Requests *requests, bool needs_mshr)
{
    if (!requests->credits_left || requests->mshrs_left < needs_mshr)
        return false;
    requests->credits_left--;
    requests->mshrs_left -= needs_mshr;
    return true;
}

/* The reply carries the sectors in `answer`. The ticket, which may be 0, waits for it. A kernel does not end
 * before its requests are answered, though instructions fetched ahead may still be coming. */
ALWAYS_INLINE void request_make(Core *core, Purpose purpose, uint32_t index, uint32_t ticket,
                                unsigned account, Cycle at, uint64_t line, Payload payload, unsigned answer)
{
    Requests *requests = &core->requests;
    uint32_t tag = index * TAG_INDEX_STEP + purpose;
    uint64_t page = line >> requests->page_shift;
    if (page != requests->last_page)
        tag |= translate(core, page, account);
    requests->tickets.items[ticket].remaining++;
    core->worker->progress[account].requests_in_flight += purpose != FOR_CODE;
    *POOLED_APPEND(core->pool, requests->outbox) =
        (Packet){.time = max_u64(at, core->now),
                 .label = {tag, (uint16_t)core->index, (uint8_t)account, (uint8_t)answer},
                 .line = line,
                 .payload = payload};
    if (is_throttled(core) || !take_credit(requests, purpose == FOR_L1)) {
        Counters *counters = counters_of(core, account);
        ++*(purpose == FOR_L1 && !requests->mshrs_left ? &counters->l1_mshr_waits
                                                       : &counters->crossbar_credit_waits);
        requests->unsent++;
    }
}

/* Asks for sectors of the tag's line, which other tickets can then wait for too. */
ALWAYS_INLINE void request_fill(Core *core, Purpose purpose, Tag *tag, uint64_t line, unsigned sectors,
                                uint32_t ticket, unsigned account, Cycle at)
{
    Requests *requests = &core->requests;
    uint32_t index = TAKE_FREE(core, requests->fills, requests->free_fill);
    if (UNLIKELY(index > UINT16_MAX)) /* more than there can be credits: it will fill nothing */
        tag = &requests->no_tag;
    requests->fills.items[index] = (Fill){.tag = tag, .ticket = ticket};
    tag->pending |= sectors;
    FOR_EACH_BIT(sector, sectors)
        tag->fills[sector] = (uint16_t)index;
    request_make(core, purpose, index, ticket, account, at, line,
                 (Payload){.kind = PACKET_READ, .sectors = (uint8_t)sectors}, sectors);
}

ALWAYS_INLINE void join_fill(Core *core, uint32_t fill, uint32_t ticket)
{
    Requests *requests = &core->requests;
    uint32_t waiter = TAKE_FREE(core, requests->waiters, requests->free_waiter);
    requests->waiters.items[waiter] = (Waiter){ticket, requests->fills.items[fill].next};
    requests->fills.items[fill].next = waiter;
    requests->tickets.items[ticket].remaining++;
}
