/* What goes between a core and an L2 slice: a request for sectors of one line, and exactly one reply. */
#pragma once

#include "base/config.h"

typedef enum { PACKET_READ, PACKET_WRITE, PACKET_ATOMIC } PacketKind;

enum { ALL_SECTORS = (1 << LINE_SECTORS) - 1, SECTOR_WORDS = SECTOR_BYTES / 4 };

/* The memory system's additions to Label.answer. */
enum {
    ANSWER_CROSSES = 1 << LINE_SECTORS,   /* a write or an atomic whose home is on the L2's other side */
    ANSWER_FROM_COPY = 2 << LINE_SECTORS, /* a read of such a line */
    ANSWER_TO_COPY = 4 << LINE_SECTORS,   /* a read by the facing slice, whose MSHR is the tag */
};

/* All that it takes to answer a request. */
typedef struct {
    uint32_t tag;    /* the core's own */
    uint16_t sender; /* of a request, the core; of a reply, the slice */
    uint8_t account; /* whose counters it adds to */
    uint8_t answer;  /* a mask of the sectors that the reply carries */
} Label;

typedef struct {
    uint32_t whole_words;  /* of a write, the line's 4-byte words that it covers fully; the L2 adds them up */
    uint8_t kind;          /* a PacketKind */
    uint8_t sectors;       /* a mask */
    uint8_t whole_sectors; /* of a write or an atomic, those that it covers fully */
    uint8_t lanes;         /* of a write; of an atomic, the most that must go one by one */
} Payload;

typedef struct {
    Cycle time;
    Label label;
} Reply;

enum { LINE_BITS = 41 };

/* It begins as a Reply does, which is all that the crossbar reads. */
typedef struct {
    Cycle time;
    Label label;
    union {
        struct {
            uint64_t line : LINE_BITS;     /* its modelled address / LINE_BYTES */
            uint64_t set : 64 - LINE_BITS; /* in its slice; the memory system fills this in */
        };
        uint64_t place; /* for writing both without a read */
    };
    Payload payload;
} Packet;

static inline unsigned sector_count(unsigned sectors) { return count_bits(sectors); }
static inline uint32_t sector_bytes(unsigned sectors) { return sector_count(sectors) * SECTOR_BYTES; }

static inline uint32_t request_bytes(Payload payload)
{
    return sector_bytes(payload.sectors & -(unsigned)(payload.kind != PACKET_READ));
}

static inline uint32_t reply_bytes(Label label) { return sector_bytes(label.answer & ALL_SECTORS); }

/* A bit for each byte whose top bit is set. */
static inline unsigned top_bits_of_bytes(uint32_t bytes) { return (bytes & 0x80808080) * 0x204081 >> 28; }

/* Of a mask of a line's words: the sectors that it has a part of, and those that it has all of. */
static inline unsigned sectors_touched(uint32_t words)
{
    return top_bits_of_bytes(((words & 0x7f7f7f7f) + 0x7f7f7f7f) | words);
}

static inline unsigned sectors_covered(uint32_t words) { return sectors_touched(~words) ^ ALL_SECTORS; }
