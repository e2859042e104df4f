/* Tickets, and requests on their way to the L2 and back. */
#include "timing/core/observing.h"

#include <stdlib.h>

/* The index of a free item of a pool, which grows when it has none. */
#define TAKE_FREE(pool, first_free)                     \
    ({                                                  \
        uint32_t taken = (first_free);                  \
        if (taken) {                                    \
            (first_free) = (pool).items[taken].next;    \
        } else {                                        \
            taken = (uint32_t)max_u64((pool).count, 1); \
            (pool).count = taken + 1;                   \
            LIST_RESERVE(pool, (pool).count);           \
        }                                               \
        taken;                                          \
    })
#define GIVE_BACK(pool, first_free, index) ((pool).items[index].next = (first_free), (first_free) = (index))

void requests_init(Core *core, MemorySystem *memory)
{
    core->requests =
        (Requests){.memory = memory, .sent = allocate(core->config->crossbar_credits + 1, sizeof(uint32_t))};
    unsigned entries = (unsigned)max_u64(core->config->tlb_entries, 1);
    tags_init(&core->requests.tlb, entries, entries, INDEXING_EVEN);
}

void requests_free(Core *core)
{
    Requests *requests = &core->requests;
    free(requests->tickets.items);
    free(requests->waiters.items);
    free(requests->requests.items);
    free(requests->deferred.items);
    free(requests->timings.items);
    free(requests->sent);
    tags_free(&requests->tlb);
}

uint32_t ticket_open(Core *core, ResidentWarp *resident, const Insn *in, TicketKind kind)
{
    Requests *requests = &core->requests;
    uint32_t index = TAKE_FREE(requests->tickets, requests->free_ticket);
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

void ticket_release(Core *core, uint32_t index, Cycle ready)
{
    Requests *requests = &core->requests;
    while (index) {
        Ticket *ticket = &requests->tickets.items[index];
        ticket->ready = max_u64(ticket->ready, ready);
        if (--ticket->remaining)
            return;
        Ticket done = *ticket;
        GIVE_BACK(requests->tickets, requests->free_ticket, index);
        ready = done.ready += done.delay;
        if (UNLIKELY(done.is_timed))
            observe_ticket_completed(core, index, ready);
        index = done.held;
        complete(core, &done);
    }
}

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

void request_add_waiter(Core *core, uint32_t request, uint32_t ticket)
{
    Requests *requests = &core->requests;
    uint32_t waiter = TAKE_FREE(requests->waiters, requests->free_waiter);
    requests->waiters.items[waiter] = (Waiter){ticket, requests->requests.items[request].first_waiter};
    requests->requests.items[request].first_waiter = waiter;
    requests->tickets.items[ticket].remaining++;
}

static bool lacks_mshr(const Core *core, const Request *request)
{
    return request->cache == &core->l1 && core->requests.mshrs_used == core->config->l1_mshrs;
}

static bool try_send(Core *core, uint32_t index)
{
    Requests *requests = &core->requests;
    Request *request = &requests->requests.items[index];
    if (requests->in_flight == core->config->crossbar_credits || lacks_mshr(core, request))
        return false;
    uint32_t credit = requests->free_credit ? requests->free_credit : ++requests->credits_used;
    requests->free_credit = requests->sent[credit];
    requests->sent[credit] = index;
    requests->in_flight++;
    requests->mshrs_used += request->cache == &core->l1;
    request->packet.ticket = (uint16_t)credit;
    request->packet.time = max_u64(request->packet.time, core->now);
    memory_send(requests->memory, &core->worker->memory, &request->packet);
    return true;
}

/* A kernel does not end before its requests are answered, though instructions fetched ahead may still be
 * coming. */
static void count_in_flight(Core *core, const Request *request, int change)
{
    if (request->cache == &core->instructions)
        return;
    Progress *progress = &core->worker->progress[request->packet.account];
    progress->requests_in_flight += change;
    progress->last_event = max_u64(progress->last_event, core->now);
}

/* Returns whether it was absent. */
static bool use_page(Requests *requests, uint64_t page)
{
    requests->last_page = page;
    int slot = tags_find(&requests->tlb, 0, page);
    bool missed = slot == NO_SLOT;
    if (missed)
        tags_place(&requests->tlb, slot = tags_victim(&requests->tlb, 0), page);
    tags_touch(&requests->tlb, slot);
    return missed;
}

void core_warm_tlb(Core *core, uint64_t page) { use_page(&core->requests, page); }

/* Only the request that misses pays, on its way back, so that later ones pass it. */
static bool misses_tlb(Core *core, const Packet *packet)
{
    uint64_t page = packet->line * LINE_BYTES >> lowest_bit(core->config->tlb_page_size);
    if (page == core->requests.last_page || !core->config->tlb_entries || !use_page(&core->requests, page))
        return false;
    counters_of(core, packet->account)->tlb_misses++;
    return true;
}

uint32_t request_make(Core *core, Packet packet, Cache *cache, int slot, uint32_t ticket)
{
    Requests *requests = &core->requests;
    uint32_t index = TAKE_FREE(requests->requests, requests->free_request);
    Request *request = &requests->requests.items[index];
    packet.core = (uint16_t)core->index;
    *request = (Request){packet,
                         cache,
                         ticket ? requests->tickets.items[ticket].age : 0,
                         slot,
                         0,
                         0,
                         misses_tlb(core, &packet)};
    count_in_flight(core, request, 1);
    if (ticket)
        request_add_waiter(core, index, ticket);
    if (!requests->first_unsent && try_send(core, index))
        return index;

    Counters *counters = counters_of(core, packet.account);
    ++*(lacks_mshr(core, request) ? &counters->l1_mshr_waits : &counters->crossbar_credit_waits);
    *(requests->first_unsent ? &requests->requests.items[requests->last_unsent].next
                             : &requests->first_unsent) = index;
    requests->last_unsent = index;
    return index;
}

static void send_unsent(Core *core)
{
    Requests *requests = &core->requests;
    while (requests->first_unsent && try_send(core, requests->first_unsent))
        requests->first_unsent = requests->requests.items[requests->first_unsent].next;
    if (!requests->first_unsent)
        core->model->requests_drained(core);
}

void receive_reply(Core *core, const Packet *reply)
{
    Requests *requests = &core->requests;
    uint32_t index = requests->sent[reply->ticket];
    const Request *request = &requests->requests.items[index];
    requests->sent[reply->ticket] = requests->free_credit;
    requests->free_credit = reply->ticket;
    requests->in_flight--;
    requests->mshrs_used -= request->cache == &core->l1;
    count_in_flight(core, request, -1);
    if (request->cache)
        cache_fill(request->cache, request, index);

    uint64_t latency = (request->cache ? request->cache : &core->l1)->latency;
    Cycle ready = core->now + latency - min_u64(latency, core->config->crossbar_overlap) +
                  request->missed_tlb * core->config->tlb_latency;
    if (reply->is_far && reply->kind != PACKET_READ) /* a read has waited for its copy */
        ready += core->config->l2_side_latency;
    uint32_t waiter = request->first_waiter;
    GIVE_BACK(requests->requests, requests->free_request, index);
    if (requests->first_unsent)
        send_unsent(core);
    while (waiter) {
        Waiter served = requests->waiters.items[waiter];
        GIVE_BACK(requests->waiters, requests->free_waiter, waiter);
        ticket_release(core, served.ticket, ready);
        waiter = served.next;
    }
}
