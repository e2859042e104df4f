/* Checks one lane's access and finds its memory: the slow way, which also explains a fault. */
#pragma once

#include "exec/access.h"
#include "exec/warp.h"

typedef struct {
    Space space;
    Address address;      /* within that space */
    const Region *region; /* for a space without a window; kept as a guess for the next lane */
} Location;

/* `kind` is INSN_LOAD, INSN_STORE or INSN_ATOMIC. Faults, and returns false, if the lane may not. */
bool locate_aligned(Exec *x, unsigned lane, Space named, Address address, unsigned size, unsigned alignment,
                    uint32_t kind, Location *location);

static inline bool locate(Exec *x, unsigned lane, Space named, Address address, unsigned size, uint32_t kind,
                          Location *location)
{
    return locate_aligned(x, lane, named, address, size, size, kind, location);
}

static inline Address modelled_address(const Location *location)
{
    return space_has_window(location->space)
               ? location->address
               : location->address - location->region->base + location->region->model_base;
}

static inline uint64_t space_bytes(const Exec *x, Space space)
{
    return space == SPACE_SHARED  ? x->launch->shared_bytes
           : space == SPACE_LOCAL ? x->launch->local_bytes
                                  : x->launch->kernel->parameter_bytes;
}

/* Local memory is interleaved by word, so a warp's accesses to one variable are a row, and an unused stack is
 * never touched. */
static inline uint8_t *local_byte(const Exec *x, unsigned lane, Address address)
{
    return (uint8_t *)x->warp + x->launch->local_offset + (address / 4 * x->lanes + lane) * 4 + address % 4;
}

/* Where address 0 of a space other than local memory is on the host. */
ALWAYS_INLINE uintptr_t host_origin(const Exec *x, Space space)
{
    return space == SPACE_SHARED      ? (uintptr_t)x->group->shared
           : space == SPACE_PARAMETER ? (uintptr_t)x->launch->parameters
                                      : 0;
}
