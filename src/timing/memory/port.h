/* A resource that moves a fixed number of bytes a cycle, and starts at most one transfer a cycle. A transfer
 * can start in the cycle where the last one ends, so a width need not divide a sector. */
#pragma once

#include "base/util.h"

typedef struct {
    Cycle free;    /* the first cycle in which a transfer can start */
    uint32_t used; /* bytes of that cycle that are already taken */
} Port;

typedef struct {
    Cycle first, last;
} Transfer;

/* Reservations must be made in order of time. */
static inline Transfer port_reserve(Port *port, uint32_t width, Cycle ready, uint32_t bytes)
{
    Cycle first = max_u64(ready, port->free);
    uint32_t total = (ready > port->free ? 0 : port->used) + bytes;
    uint32_t full_cycles = total / width, rest = full_cycles ? total % width : 0;
    *port = (Port){.free = first + max_u64(full_cycles, 1), .used = rest};
    return (Transfer){first, port->free - (rest == 0)};
}
