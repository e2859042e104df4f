/* The crossbar's receiving ends; crossbar.h has the rules. */
#include "timing/memory/crossbar.h"

typedef LIST(uint16_t) ReceiverList;

typedef struct Receiver {
    Mailbox travelling; /* taken from the threads' mailboxes, but not yet arrived */
    Port port;
    Cycle wake;
} Receiver;

/* What a host thread has done since the last crossbar_wake_times. */
typedef struct Changes {
    _Alignas(HOST_CACHE_LINE) HugePool *pool;
    ReceiverList posted, slept;
} Changes;

void crossbar_init(Crossbar *crossbar, const Config *config, Direction direction, unsigned workers,
                   HugePool *pool)
{
    bool outward = direction == TOWARDS_SLICES;
    unsigned cores = (unsigned)config->core_count;
    unsigned slices = (unsigned)(config->dram_channels * config->l2_slices_per_channel);
    unsigned senders = outward ? cores : slices, receivers = outward ? slices : cores;
    *crossbar = (Crossbar){
        .latency = config->crossbar_latency,
        .window = config_window(config),
        .receiver_count = receivers,
        .workers = workers,
        .pool = pool,
        .senders = huge_pool_take(pool, senders * sizeof(Sender)),
        .mailboxes = huge_pool_take(pool, (size_t)workers * receivers * sizeof(Mailbox)),
        .receivers = huge_pool_take(pool, receivers * sizeof(Receiver)),
        .changes = huge_pool_take(pool, workers * sizeof(Changes)),
        .wake_times = huge_pool_take(pool, receivers * sizeof(Cycle)),
    };
    for (unsigned from = 0; from < senders; from++)
        crossbar->senders[from].port =
            port_of_width(outward ? config->crossbar_core_width : config->crossbar_slice_width);
    for (unsigned to = 0; to < receivers; to++) {
        crossbar->receivers[to].port =
            port_of_width(outward ? config->crossbar_write_width : config->crossbar_core_width);
        crossbar->receivers[to].travelling.earliest = crossbar->wake_times[to] = NEVER;
    }
    for (unsigned worker = 0; worker < workers; worker++)
        crossbar->changes[worker].pool = pool;
    for (unsigned index = 0; index < workers * receivers; index++)
        crossbar->mailboxes[index].earliest = NEVER;
}

static size_t bytes_in(const Mailbox *mailbox) { return (size_t)(mailbox->end - mailbox->first); }

static void make_room(HugePool *pool, Mailbox *mailbox, size_t more)
{
    if ((size_t)(mailbox->limit - mailbox->end) >= more)
        return;
    size_t used = bytes_in(mailbox), capacity = round_up(2 * (used + more), 16 * sizeof(Packet));
    mailbox->first = huge_pool_grow(pool, mailbox->first, used, capacity);
    mailbox->end = mailbox->first + used;
    mailbox->limit = mailbox->first + capacity;
}

Outlet crossbar_outlet(const Crossbar *crossbar, const MemoryWorker *worker, unsigned from)
{
    return (Outlet){&crossbar->senders[from].port,
                    &crossbar->mailboxes[(size_t)worker->index * crossbar->receiver_count],
                    &crossbar->changes[worker->index], crossbar->latency};
}

void crossbar_prepare_mailbox(Mailbox *mailbox, Changes *changes, unsigned to)
{
    make_room(changes->pool, mailbox, 1);
    if (mailbox->earliest == NEVER)
        *POOLED_APPEND(changes->pool, changes->posted) = (uint16_t)to;
}

/* The rest is compiled for both sizes of packet. */
#define EACH_PACKET(packet, first, end, size)                                                        \
    for (Reply *packet = (Reply *)(first), *packet##_end = (Reply *)(end); (packet) != packet##_end; \
         (packet) = (Reply *)((char *)(packet) + (size)))

/* The receiver's own mailbox, and then each thread's. */
static Mailbox *mailbox_for(const Crossbar *crossbar, unsigned to, unsigned number)
{
    return number ? &crossbar->mailboxes[(number - 1) * crossbar->receiver_count + to]
                  : &crossbar->receivers[to].travelling;
}

static size_t bytes_for(const Crossbar *crossbar, unsigned to)
{
    size_t bytes = 0;
    for (unsigned number = 0; number <= crossbar->workers; number++)
        bytes += bytes_in(mailbox_for(crossbar, to, number));
    return bytes;
}

/* Empties the mailboxes into `sorted`, nearly in order, by a counting sort of the window before `end` into a
 * few buckets for each packet. Returns the end of those that arrive in time. */
ALWAYS_INLINE char *sort_roughly(const Crossbar *crossbar, unsigned to, Cycle end, char *sorted, size_t count,
                                 size_t size)
{
    enum { BUCKETS_PER_PACKET = 4, MAX_BUCKETS = 1024 };
    unsigned shift = 0;
    while (crossbar->window >> shift >= min_u64(count * BUCKETS_PER_PACKET, MAX_BUCKETS))
        shift++;
    uint64_t late = (crossbar->window >> shift) + 1;
    Cycle start = end - (late << shift);

    uint32_t places[MAX_BUCKETS + 1];
    memset(places, 0, (late + 1) * sizeof *places);
    for (unsigned number = 0; number <= crossbar->workers; number++) {
        const Mailbox *mailbox = mailbox_for(crossbar, to, number);
        EACH_PACKET(packet, mailbox->first, mailbox->end, size)
        places[min_u64((packet->time - start) >> shift, late)]++;
    }
    uint32_t place = 0;
#pragma GCC unroll 4
    for (uint64_t bucket = 0; bucket <= late; bucket++) {
        uint32_t packets = places[bucket];
        places[bucket] = place;
        place += packets;
    }
    char *arrived_end = sorted + places[late] * size;
    for (unsigned number = 0; number <= crossbar->workers; number++) {
        Mailbox *mailbox = mailbox_for(crossbar, to, number);
        EACH_PACKET(packet, mailbox->first, mailbox->end, size)
        memcpy(sorted + places[min_u64((packet->time - start) >> shift, late)]++ * size, packet, size);
        mailbox->end = mailbox->first;
    }
    return arrived_end;
}

ALWAYS_INLINE uint64_t arrival_order(const void *packet)
{
    return ((const Reply *)packet)->time << 16 | ((const Reply *)packet)->label.sender;
}

ALWAYS_INLINE void finish_sorting(char *first, char *end, size_t size)
{
    uint64_t highest = 0;
    for (char *next = first; next < end; next += size) {
        uint64_t order = arrival_order(next);
        if (LIKELY(order >= highest)) {
            highest = order;
            continue;
        }
        Packet moving;
        memcpy(&moving, next, size);
        char *place = next;
        do
            memcpy(place, place - size, size);
        while ((place -= size) > first && arrival_order(place - size) > order);
        memcpy(place, &moving, size);
    }
}

/* `sorted` has room for all `count` that are in the mailboxes. Returns the end of those that have arrived. */
ALWAYS_INLINE void *receive(Crossbar *crossbar, const MemoryWorker *worker, unsigned to, Cycle end,
                            void *sorted, size_t count, size_t size)
{
    Receiver *receiver = &crossbar->receivers[to];
    for (size_t at = 0; at < count * size; at += HOST_CACHE_LINE)
        warm((char *)sorted + at);
    char *arrived_end = sort_roughly(crossbar, to, end, sorted, count, size),
         *all_end = (char *)sorted + count * size;
    make_room(crossbar->pool, &receiver->travelling, (size_t)(all_end - arrived_end));
    Cycle earliest = NEVER;
    char *kept = receiver->travelling.first;
    EACH_PACKET(packet, arrived_end, all_end, size)
    {
        earliest = min_u64(earliest, packet->time);
        kept = mempcpy(kept, packet, size);
    }
    receiver->travelling.end = kept;
    receiver->travelling.earliest = earliest;

    finish_sorting(sorted, arrived_end, size);
    Port port = receiver->port;
    EACH_PACKET(packet, sorted, arrived_end, size)
    {
        uint32_t bytes =
            size == sizeof(Reply) ? reply_bytes(packet->label) : request_bytes(((Packet *)packet)->payload);
        Transfer transfer = port_reserve(&port, packet->time, bytes);
        worker->accounts[packet->label.account]->crossbar_wait_cycles += transfer.first - packet->time;
        packet->time = transfer.last;
    }
    receiver->port = port;
    return arrived_end;
}

#define RECEIVE_INTO(queue)                                       \
    size_t count = bytes_for(crossbar, to) / sizeof *(queue).end; \
    if (!count)                                                   \
        return;                                                   \
    QUEUE_REWIND(queue);                                          \
    QUEUE_MAKE_ROOM(crossbar->pool, queue, count);                \
    (queue).end = receive(crossbar, worker, to, end, (queue).end, count, sizeof *(queue).end)

void crossbar_receive_requests(Crossbar *crossbar, const MemoryWorker *worker, unsigned to, Cycle end,
                               PacketQueue *queue)
{
    RECEIVE_INTO(*queue);
}

void crossbar_receive_replies(Crossbar *crossbar, const MemoryWorker *worker, unsigned to, Cycle end,
                              ReplyQueue *queue)
{
    RECEIVE_INTO(*queue);
}

void crossbar_sleep(Crossbar *crossbar, const MemoryWorker *worker, unsigned to, Cycle wake)
{
    Receiver *receiver = &crossbar->receivers[to];
    receiver->wake = min_u64(wake, receiver->travelling.earliest);
    *POOLED_APPEND(crossbar->pool, crossbar->changes[worker->index].slept) = (uint16_t)to;
}

const Cycle *crossbar_wake_times(Crossbar *crossbar)
{
    Cycle *times = crossbar->wake_times;
    for (Changes *changes = crossbar->changes; changes < crossbar->changes + crossbar->workers; changes++) {
        LIST_EACH(to, changes->slept)
            times[*to] = crossbar->receivers[*to].wake;
        changes->slept.count = 0;
    }
    for (unsigned worker = 0; worker < crossbar->workers; worker++) {
        LIST_EACH(to, crossbar->changes[worker].posted) {
            Mailbox *mailbox = &crossbar->mailboxes[worker * crossbar->receiver_count + *to];
            times[*to] = min_u64(times[*to], mailbox->earliest);
            mailbox->earliest = NEVER;
        }
        crossbar->changes[worker].posted.count = 0;
    }
    return times;
}
