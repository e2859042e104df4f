/* One direction of the crossbar: requests from cores to slices, or replies from slices to cores.
 *
 * A packet waits for its sender's port, travels for crossbar.latency cycles, and waits for its receiver's
 * port, which takes packets in order of (arrival, sender). It is in hand when its last byte is.
 *
 * Senders and receivers run in different phases. Each host thread posts into mailboxes of its own, and the
 * receiver merges them. A port starts one packet a cycle, so the order has no ties for threads to decide. */
#pragma once

#include "timing/memory/memory_system.h"
#include "timing/memory/port.h"
#include "timing/memory/queue.h"

typedef enum { TOWARDS_SLICES, TOWARDS_CORES } Direction;
typedef QUEUE(Packet) PacketQueue;
typedef QUEUE(Reply) ReplyQueue;

/* Whatever a host thread writes within a phase is on host cache lines of its own. */

/* Packets or Replies, in no order. */
typedef struct {
    _Alignas(HOST_CACHE_LINE) char *first;
    char *end, *limit;
    Cycle earliest; /* in a thread's, of those posted since the last crossbar_wake_times */
} Mailbox;

typedef struct {
    _Alignas(HOST_CACHE_LINE) Port port;
} Sender;

typedef struct {
    Cycle latency, window;
    unsigned receiver_count, workers;
    HugePool *pool;
    Sender *senders;
    Mailbox *mailboxes; /* by worker, and then by receiver */
    struct Receiver *receivers;
    struct Changes *changes; /* by worker */
    Cycle *wake_times;
} Crossbar;

void crossbar_init(Crossbar *crossbar, const Config *config, Direction direction, unsigned workers,
                   HugePool *pool);

/* A sender, as one host thread sees it. */
typedef struct {
    Port *port;
    Mailbox *mailboxes; /* by receiver */
    struct Changes *changes;
    Cycle latency;
} Outlet;

Outlet crossbar_outlet(const Crossbar *crossbar, const MemoryWorker *worker, unsigned from);

/* For crossbar_post: the mailbox is full, or this is its first packet for a while. */
void crossbar_prepare_mailbox(Mailbox *mailbox, struct Changes *changes, unsigned to);

/* Sends a Packet or a Reply, of this size, and returns it for the caller to fill in all but its time. It
 * leaves no sooner than `ready`, and behind the sender's earlier packets. */
ALWAYS_INLINE void *crossbar_post(const Outlet *outlet, size_t to, Cycle ready, uint32_t bytes, size_t size,
                                  Counters *counters)
{
    Mailbox *mailbox = &outlet->mailboxes[to];
    if (UNLIKELY(mailbox->earliest == NEVER || mailbox->end == mailbox->limit))
        crossbar_prepare_mailbox(mailbox, outlet->changes, (unsigned)to);
    Cycle departure = port_reserve(outlet->port, ready, bytes).first, arrival = departure + outlet->latency;
    counters->crossbar_wait_cycles += departure - ready;
    Reply *posted = (Reply *)mailbox->end;
    mailbox->end += size;
    warm((char *)posted + HOST_CACHE_LINE);
    mailbox->earliest = min_u64(mailbox->earliest, arrival);
    posted->time = arrival;
    return posted;
}

/* Append the packets that reach the receiver's port before `end`, all of which must have been sent. Each
 * one's time becomes the cycle when it is in hand, which may be `end` or later. */
void crossbar_receive_requests(Crossbar *crossbar, const MemoryWorker *worker, unsigned to, Cycle end,
                               PacketQueue *queue);
void crossbar_receive_replies(Crossbar *crossbar, const MemoryWorker *worker, unsigned to, Cycle end,
                              ReplyQueue *queue);

/* Follows each of those: the receiver has work of its own at `wake`, or NEVER. */
void crossbar_sleep(Crossbar *crossbar, const MemoryWorker *worker, unsigned to, Cycle wake);

/* Between phases. For each receiver, the earlier of its own work and its next packet's arrival. */
const Cycle *crossbar_wake_times(Crossbar *crossbar);
