/* Execute functions for control flow, barriers and the like. */
#pragma once

#include "exec/exec.h"

/* To branch.target. A `variant` of BRANCH_SPINS marks the way round a loop that may wait for another thread.
 */
enum { BRANCH_SPINS = 1, BRANCH_WAITS_IF_TAKEN = 2, BRANCH_WAITS_UNLESS_TAKEN = 4 };
void exec_branch(Exec *x, const Insn *in);

/* A branch on the test of an mbarrier. Its `variant` also says which way leads only back to that test. */
void exec_waiting_branch(Exec *x, const Insn *in);

/* To entry src[0] of the table of branch.target entries at index `variant` of the kernel's jump targets. */
void exec_branch_indexed(Exec *x, const Insn *in);

/* A call leaves its return address in dst[0], and goes to branch.target or to the function at src[0]. */
void exec_call(Exec *x, const Insn *in);
void exec_call_indirect(Exec *x, const Insn *in);
void exec_return(Exec *x, const Insn *in);

void exec_exit(Exec *x, const Insn *in);
void exec_trap(Exec *x, const Insn *in);

/* Sources: the barrier, its threads or 0, and a predicate to count. `variant` says whether the warp waits. */
void exec_barrier(Exec *x, const Insn *in);

typedef enum { REDUCE_COUNT, REDUCE_AND, REDUCE_OR } BarrierReduction;
void exec_barrier_result(Exec *x, const Insn *in);

/* An access by which a loop may wait for another thread. `variant` is its VectorWidth. */
void exec_polling_access(Exec *x, const Insn *in);

static inline bool insn_tests_mbarrier(const Insn *in)
{
    return in->flags & INSN_LOAD && in->flags & INSN_AWAITS_COPIES;
}

/* An atomic on an mbarrier. `variant` is its VectorWidth. */
void exec_mbarrier_update(Exec *x, const Insn *in);

/* For src[0] nanoseconds. */
void exec_sleep(Exec *x, const Insn *in);

void exec_active_mask(Exec *x, const Insn *in);

/* Whether the generic address src[0] is in the Space `variant`. */
void exec_is_space(Exec *x, const Insn *in);

/* For an instruction that only takes time. */
void exec_nothing(Exec *x, const Insn *in);
