/* Tickets, and requests on their way to the L2 and back. */
#include "timing/core/observing.h"
#include "timing/core/sending.h"

#include <stdlib.h>

void requests_init(Core *core, MemorySystem *memory)
{
    const Config *config = core->config;
    Requests *requests = &core->requests;
    *requests =
        (Requests){.memory = memory,
                   .credits_left = (uint32_t)config->crossbar_credits,
                   .mshrs_left = (uint32_t)config->l1_mshrs,
                   /* With no TLB every line is in the page that `last_page` starts as. */
                   .page_shift = config->tlb_entries ? lowest_bit(config->tlb_page_size / LINE_BYTES) : 63};
    *POOLED_APPEND(core->pool, requests->tickets) = (Ticket){0};
    *POOLED_APPEND(core->pool, requests->fills) = (Fill){0};
    *POOLED_APPEND(core->pool, requests->waiters) = (Waiter){0};
    const uint64_t latencies[PURPOSE_COUNT] = {[FOR_TICKET] = config->l1_latency,
                                               [FOR_L1] = config->l1_latency,
                                               [FOR_CONSTANTS] = config->constant_latency,
                                               [FOR_TEXTURES] = config->l1_latency,
                                               [FOR_CODE] = config->icache_latency};
    for (Purpose purpose = 0; purpose < PURPOSE_COUNT; purpose++)
        requests->reply_latency[purpose] =
            (uint32_t)(latencies[purpose] - min_u64(latencies[purpose], config->crossbar_overlap));
    unsigned entries = (unsigned)max_u64(config->tlb_entries, 1);
    tags_init(&requests->tlb, entries, entries, INDEXING_EVEN, core->pool);
}

void requests_free(Core *core)
{
    Requests *requests = &core->requests;
    free(requests->deferred.items);
    free(requests->timings.items);
}

uint32_t ticket_open(Core *core, ResidentWarp *resident, const Insn *in, TicketKind kind)
{
    Requests *requests = &core->requests;
    uint32_t index = TAKE_FREE(core, requests->tickets, requests->free_ticket);
    requests->tickets.items[index] =
        (Ticket){.resident = resident, .age = resident->age, .insn = in, .remaining = 1, .kind = kind};
    if (kind == TICKET_FETCH)
        resident->fetched = stamp(PENDING, WAIT_FETCH);
    if (UNLIKELY(is_observed(resident)) && kind == TICKET_ACCESS)
        observe_ticket_opened(core, index, resident, in);
    return index;
}

void ticket_hold(Core *core, uint32_t held, uint32_t holder)
{
    core->requests.tickets.items[held].remaining++;
    core->requests.tickets.items[holder].held = held;
}

static void complete(Core *core, const Ticket *ticket)
{
    ResidentWarp *resident = ticket->resident;
    if (resident->age != ticket->age)
        return;
    if (UNLIKELY(ticket->kind == TICKET_CONTEXT)) {
        resident->group->phase_ends = ticket->ready;
        return;
    }
    if (ticket->kind == TICKET_FETCH)
        resident->fetched = stamp(resident->buffer_filled = ticket->ready, WAIT_FETCH);
    core->model->ticket_completed(core, ticket);
}

/* Returns the ticket that it held open, if any, and in `ready` when it lets go. */
static __attribute__((noinline)) uint32_t close_ticket(Core *core, uint32_t index, Cycle *ready)
{
    Requests *requests = &core->requests;
    Ticket done = requests->tickets.items[index];
    requests->tickets.items[index].remaining = 0; /* it may still be listed as deferred */
    GIVE_BACK(requests->tickets, requests->free_ticket, index);
    *ready = done.ready = max_u64(done.ready, *ready) + done.delay;
    if (UNLIKELY(done.is_timed))
        observe_ticket_completed(core, index, *ready);
    complete(core, &done);
    return done.held;
}

ALWAYS_INLINE void release(Core *core, uint32_t index, Cycle ready)
{
    for (; index; index = close_ticket(core, index, &ready)) {
        Ticket *ticket = &core->requests.tickets.items[index];
        if (ticket->remaining > 1) {
            ticket->remaining--;
            ticket->ready = max_u64(ticket->ready, ready);
            return;
        }
    }
}

void ticket_release(Core *core, uint32_t index, Cycle ready) { release(core, index, ready); }

void ticket_defer(Core *core, uint32_t ticket)
{
    core->requests.tickets.items[ticket].remaining++;
    LIST_PUSH(core->requests.deferred, ticket);
}

void release_deferred(Core *core)
{
    LIST_EACH(ticket, core->requests.deferred)
        ticket_release(core, *ticket, core->now);
    core->requests.deferred.count = 0;
}

/* Returns whether it was absent. */
static bool use_page(Requests *requests, uint64_t page)
{
    requests->last_page = page;
    Set set = tags_set(&requests->tlb, 0);
    int way = tags_find(&requests->tlb, set, page);
    bool missed = way == NO_WAY;
    if (missed)
        tags_place(&requests->tlb, set, way = tags_victim(&requests->tlb, set), page);
    tags_touch(&requests->tlb, set, way);
    return missed;
}

void core_warm_tlb(Core *core, uint64_t page) { use_page(&core->requests, page); }

uint32_t translate(Core *core, uint64_t page, unsigned account)
{
    if (!use_page(&core->requests, page))
        return 0;
    counters_of(core, account)->tlb_misses++;
    return TAG_MISSED_TLB;
}

ALWAYS_INLINE void send_unsent(Core *core, Cycle now)
{
    Requests *requests = &core->requests;
    do {
        Packet *packet = &requests->outbox.items[requests->outbox.count - requests->unsent];
        if (!take_credit(requests, (packet->label.tag & TAG_PURPOSE) == FOR_L1))
            return;
        packet->time = max_u64(packet->time, now);
    } while (--requests->unsent);
    core->model->requests_drained(core);
}

void post_requests(Core *core)
{
    Requests *requests = &core->requests;
    size_t sent = requests->outbox.count - requests->unsent;
    if (!sent)
        return;
    memory_send(requests->memory, &core->worker->memory, core->index, requests->outbox.items, sent);
    requests->outbox.count = requests->unsent;
    memmove(requests->outbox.items, requests->outbox.items + sent, requests->unsent * sizeof(Packet));
}

/* Returns the Fill, which is free again. */
ALWAYS_INLINE Fill finish_fill(Requests *requests, uint32_t index, unsigned sectors)
{
    Fill fill = requests->fills.items[index];
    GIVE_BACK(requests->fills, requests->free_fill, index);
    unsigned filled = 0;
    FOR_EACH_BIT(sector, sectors)
        filled |= (unsigned)(fill.tag->fills[sector] == index) << sector;
    filled &= fill.tag->pending;
    fill.tag->valid |= filled;
    fill.tag->pending ^= filled;
    return fill;
}

ALWAYS_INLINE void receive_reply(Core *core, Cycle now, Label label)
{
    Requests *requests = &core->requests;
    Purpose purpose = label.tag & TAG_PURPOSE;
    uint32_t index = label.tag / TAG_INDEX_STEP;
    core->now = now;
    requests->credits_left++;
    requests->mshrs_left += purpose == FOR_L1;
    if (LIKELY(purpose != FOR_CODE)) {
        Progress *progress = &core->worker->progress[label.account];
        progress->requests_in_flight--;
        progress->last_event = max_u64(progress->last_event, now);
    }
    Cycle ready = now + requests->reply_latency[purpose];
    if (UNLIKELY(label.tag & TAG_MISSED_TLB))
        ready += core->config->tlb_latency;
    if (label.answer & ANSWER_CROSSES) /* a read has waited for its copy */
        ready += core->config->l2_side_latency;

    Fill fill = purpose == FOR_TICKET ? (Fill){.ticket = index}
                                      : finish_fill(requests, index, label.answer & ALL_SECTORS);
    if (is_throttled(core))
        send_unsent(core, now);
    for (uint32_t waiter = fill.next; waiter;) {
        Waiter served = requests->waiters.items[waiter];
        GIVE_BACK(requests->waiters, requests->free_waiter, waiter);
        release(core, served.ticket, ready);
        waiter = served.next;
    }
    release(core, fill.ticket, ready);
}

const Reply *receive_replies(Core *core, const Reply *reply, const Reply *end, Cycle latest)
{
    do
        receive_reply(core, reply->time, reply->label);
    while (++reply < end && reply->time <= min_u64(latest, core->next_visit));
    return reply;
}
