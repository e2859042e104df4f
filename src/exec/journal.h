/* What a launch has overwritten in global memory, so that it can be undone. Wherever a launch without a
 * StoreLog writes there, it calls journal_keep first. */
#pragma once

#include "exec/exec.h"

/* A zeroed one is empty. */
typedef struct Journal {
    LIST(uint64_t) words; /* for each write, its old bytes and then its address and size */
    bool is_refused; /* the launch has asked for something that could not be undone, and did not get it */
} Journal;

void journal_keep(Journal *journal, Address address, size_t size);

/* The same for all of an access, whose addresses are still real ones. */
void journal_keep_access(Journal *journal, const Access *access, LaneMask lanes);

/* Both leave it empty. */
void journal_undo(Journal *journal);
void journal_clear(Journal *journal);
