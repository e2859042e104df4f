/* What part an instruction plays in races and in synchronisation, from its own marks and the code around it.
 */
#pragma once

#include "exec/launch.h"

/* The strong roles come last. */
typedef enum {
    ROLE_READ,
    ROLE_WRITE,
    ROLE_VOLATILE_READ, /* of data: nothing branches on its value */
    ROLE_VOLATILE_WRITE,
    ROLE_ATOMIC_READ,
    ROLE_ATOMIC_WRITE,
    /* In machine code an atomic store looks like any other. So these two never race with a store. */
    ROLE_POLL,
    ROLE_SIGNAL,
    ROLE_COUNT,
} Role;

#define ROLES(a, b) (1U << ROLE_##a | 1U << ROLE_##b)
enum {
    READING_ROLES = ROLES(READ, VOLATILE_READ) | ROLES(ATOMIC_READ, POLL),
    STRONG_ROLES = (1U << ROLE_COUNT) - 1 - ROLES(READ, WRITE),
};

/* A mask of the roles that it races with, whatever their scopes. */
static inline unsigned role_conflicts(Role role)
{
    static const uint8_t conflicts[ROLE_COUNT] = {
        [ROLE_READ] = ROLES(WRITE, VOLATILE_WRITE) | ROLES(ATOMIC_WRITE, SIGNAL),
        [ROLE_WRITE] =
            ROLES(READ, WRITE) | ROLES(VOLATILE_READ, VOLATILE_WRITE) | ROLES(ATOMIC_READ, ATOMIC_WRITE),
        [ROLE_VOLATILE_READ] = ROLES(WRITE, VOLATILE_WRITE),
        [ROLE_VOLATILE_WRITE] = ROLES(READ, WRITE) | 1U << ROLE_VOLATILE_READ,
        [ROLE_ATOMIC_READ] = 1U << ROLE_WRITE,
        [ROLE_ATOMIC_WRITE] = ROLES(READ, WRITE),
        [ROLE_SIGNAL] = 1U << ROLE_READ,
    };
    return conflicts[role];
}

/* A cluster's scope is taken for the device's. */
static inline bool scope_is_narrow(MemoryScope scope) { return scope == SCOPE_GROUP; }

Role role_of_load(const Launch *launch, uint32_t pc);

static inline bool atomic_returns(const Insn *in)
{
    return in->flags & INSN_IN_CLAUSE ? in->memory.returns : in->dst_count > 0;
}

/* Whether any of its instructions can wait for a flag. */
bool kernel_listens(const Launch *launch);
