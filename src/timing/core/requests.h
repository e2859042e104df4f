/* A core's requests to the L2.
 *
 * An instruction that touches memory is a ticket until all its lines have come. A miss is a fill; tickets
 * that need the same sectors wait on the one fill. A request leaves when there is a crossbar credit for it
 * and, if it fills the L1, an MSHR. Until then the core starts no other access. */
#pragma once

#include "exec/tool.h"
#include "timing/memory/memory_system.h"
#include "timing/memory/tags.h"

struct Core;
struct ResidentWarp;

typedef enum { TICKET_ACCESS, TICKET_FETCH, TICKET_BATCH, TICKET_CONTEXT, TICKET_BULK } TicketKind;

/* In these pools index 0 means none, and `next` links free items too. */
typedef struct {
    struct ResidentWarp *resident;
    uint64_t age;     /* of the warp, which may leave before its stores are done */
    const Insn *insn; /* of an access */
    Cycle ready;
    uint32_t remaining;
    union {
        uint32_t held; /* a ticket that it holds open */
        uint32_t next;
    };
    uint32_t delay; /* after its last line has come */
    uint8_t kind;
    uint8_t counted_at; /* an access's place in the first of its wait counters, or a bulk copy's lines */
    bool is_group;      /* of a batch */
    bool is_timed;      /* tools want to know when it completes */
} Ticket;

typedef struct {
    uint32_t ticket, next;
} Waiter;

typedef struct {
    Tag *tag;        /* which may have gone to another line by the time of the reply */
    uint32_t ticket; /* that missed, or 0 */
    uint32_t next;   /* the last of the Waiters that have joined it */
} Fill;

/* What a reply is for. A request's tag is this, a flag, and the index of its Fill, or else of its ticket. */
typedef enum { FOR_TICKET, FOR_L1, FOR_CONSTANTS, FOR_TEXTURES, FOR_CODE, PURPOSE_COUNT } Purpose;
enum { TAG_PURPOSE = 7, TAG_MISSED_TLB = 8, TAG_INDEX_STEP = 16 };

typedef struct {
    MemorySystem *memory;
    uint32_t credits_left, mshrs_left;
    LIST(Packet) outbox; /* the window's requests */
    size_t unsent;       /* the last of those, which cannot leave yet */
    LIST(Ticket) tickets;
    LIST(Fill) fills;
    LIST(Waiter) waiters;
    uint32_t free_ticket, free_fill, free_waiter;
    uint32_t page_shift;                   /* from a line to its page */
    uint32_t reply_latency[PURPOSE_COUNT]; /* from the core's port to the ticket */
    uint64_t last_page;
    LIST(uint32_t) deferred; /* tickets that also wait for the window's end */
    Tags tlb;
    Tag no_tag;
    LIST(InsnTiming) timings; /* by ticket, of those that are timed */
    const Insn *last_timed;
} Requests;

void requests_init(struct Core *core, MemorySystem *memory);
void requests_free(struct Core *core);

/* A ticket is open until ticket_release, so that it cannot complete while its lines are being looked up. */
uint32_t ticket_open(struct Core *core, struct ResidentWarp *resident, const Insn *in, TicketKind kind);
void ticket_hold(struct Core *core, uint32_t held, uint32_t holder);
void ticket_release(struct Core *core, uint32_t index, Cycle ready);
void ticket_defer(struct Core *core, uint32_t ticket);
void release_deferred(struct Core *core);

/* At the window's end, gives the memory system the requests that have left. */
void post_requests(struct Core *core);

/* Takes the first reply, and those after it for as long as nothing else is due before them. Returns the rest.
 */
const Reply *receive_replies(struct Core *core, const Reply *reply, const Reply *end, Cycle latest);
