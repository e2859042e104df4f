/* What passes between the simulator and `heddle run`: one message a packet, over an abstract Unix socket.
 * Being named in the environment, the socket reaches programs that a script starts, and it leaves no file
 * behind. */
#pragma once

#include "base/session.h"

#define SESSION_VARIABLE "HEDDLE_SESSION"

/* The exit status when the fault is with Heddle's input or its abilities, not with the program. */
enum { EXIT_REFUSED = 125 };

typedef enum {
    MESSAGE_HELLO,  /* answered with a Welcome */
    MESSAGE_KERNEL, /* followed by a KernelRecord without its unused tail, then the symbol */
    MESSAGE_TIME,
    MESSAGE_PROFILE_PART, /* followed by some bytes of a profile */
    MESSAGE_PROFILE_END,  /* and by the last of them */
    MESSAGE_REPORT,       /* followed by the text; answered with one byte once that is printed */
    MESSAGE_NOTE,         /* followed by its fields */
    MESSAGE_QUESTION,     /* followed by some bytes; answered with one */
} MessageKind;

typedef struct {
    MessageKind kind;
    StopReason reason;
    NoteList list;
    uint64_t process; /* from an earlier Welcome; 0 in a process's first hello */
    Cycle elapsed;
    double host_seconds;
    bool has_queued_launches;
} Message;

typedef struct {
    uint64_t process;
    uint64_t record_bytes; /* with the Welcome's own size, shows that both ends come from one build */
    RunOptions options;
} Welcome;

enum { MAX_MESSAGE_TEXT = 128 * 1024 };

static inline size_t record_used_bytes(const KernelRecord *record)
{
    return offsetof(KernelRecord, by_opcode) + record->opcode_count * sizeof(OpcodeCount);
}
