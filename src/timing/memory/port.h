/* A resource that moves a fixed number of bytes a cycle, and starts at most one transfer a cycle. A transfer
 * can start in the cycle where the last one ends, so a width need not divide a sector. */
#pragma once

#include "base/util.h"

enum { PORT_FRACTION_BITS = 31 }; /* exact while the width times a transfer's bytes is far below 2^31 */

typedef struct {
    Cycle free;    /* the first cycle in which a transfer can start */
    uint16_t used; /* bytes of that cycle that are already taken */
    uint16_t width;
    uint32_t cycles_per_byte;
} Port;

typedef struct {
    Cycle first, last;
} Transfer;

static inline Port port_of_width(uint64_t width)
{
    return (Port){.width = (uint16_t)width,
                  .cycles_per_byte = (uint32_t)divide_up(bit(PORT_FRACTION_BITS), width)};
}

/* The cycles that these bytes fill. */
ALWAYS_INLINE uint64_t port_cycles(const Port *port, uint64_t bytes)
{
    return bytes * port->cycles_per_byte >> PORT_FRACTION_BITS;
}

/* Reservations must be made in order of time. */
ALWAYS_INLINE Transfer port_reserve(Port *port, Cycle ready, uint32_t bytes)
{
    Cycle first = max_u64(ready, port->free);
    if (port->used + bytes <= port->width) {
        port->free = first + 1;
        port->used = 0;
        return (Transfer){first, first};
    }
    uint64_t total = (port->used & -(uint32_t)(ready <= port->free)) + bytes;
    uint64_t full_cycles = port_cycles(port, total);
    uint64_t rest = (total - full_cycles * port->width) & -(uint64_t)(full_cycles != 0);
    Cycle free = first + full_cycles + !full_cycles;
    port->free = free;
    port->used = (uint16_t)rest;
    return (Transfer){first, free - !rest};
}
