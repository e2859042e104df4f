/* One direction of the crossbar: requests from cores to slices, or replies from slices to cores.
 *
 * A packet waits for its sender's port, travels for crossbar.latency cycles, and waits for its receiver's
 * port, which takes packets in order of (arrival, sender). It is in hand when its last byte is.
 *
 * Senders and receivers run in different phases. Each host thread posts into mailboxes of its own, and the
 * receiver merges them. A port starts one packet a cycle, so the order has no ties for threads to decide. */
#pragma once

#include "timing/memory/memory_system.h"
#include "timing/memory/queue.h"

typedef enum { TOWARDS_SLICES, TOWARDS_CORES } Direction;
typedef QUEUE(Packet) PacketQueue;
typedef struct Crossbar Crossbar;

Crossbar *crossbar_create(const Config *config, Direction direction, unsigned workers);
void crossbar_destroy(Crossbar *crossbar);

/* The packet leaves no sooner than `ready`, and behind the sender's earlier packets. */
void crossbar_send(Crossbar *crossbar, const MemoryWorker *worker, unsigned from, unsigned to,
                   const Packet *packet, Cycle ready);

/* Appends the packets that reach the receiver's port before `end`, all of which must have been sent. Each
 * one's time becomes the cycle when it is in hand, which may be `end` or later. */
void crossbar_receive(Crossbar *crossbar, const MemoryWorker *worker, unsigned to, Cycle end,
                      PacketQueue *queue);

/* Follows each crossbar_receive: the receiver has work of its own at `wake`, or NEVER. */
void crossbar_sleep(Crossbar *crossbar, const MemoryWorker *worker, unsigned to, Cycle wake);

/* Between phases. For each receiver, the earlier of its own work and its next packet's arrival. */
const Cycle *crossbar_wake_times(Crossbar *crossbar);
