/* The paths of a warp whose lanes have gone different ways.
 *
 * The warp's pc and active lanes are its current path. The others are on a stack. A branch that splits a path
 * leaves an entry for all its lanes at the branch's post-dominator, under the entries of the parts, and a
 * part ends when it gets there.
 *
 * A path can also block, at a barrier or to meet other lanes, and with independent lanes it can yield in a
 * loop that waits. Another path then runs; if there is none, lanes that were waiting at a post-dominator go
 * on without the rest. Which path runs never depends on time. */
#pragma once

#include "exec/anatomy.h"
#include "isa/ptx/run/ptx_kernel.h"

static inline const PtxKernel *ptx_kernel(const Exec *x) { return (const PtxKernel *)x->launch->kernel; }

uint32_t divergence_bytes(unsigned lanes);
void divergence_start(Exec *x);

/* Sends some of the active lanes, not all, to `target`. They meet the others again at `join`, unless that is
 * NO_PC. */
void divergence_split(Exec *x, LaneMask lanes, uint32_t target, uint32_t join);

/* Drops the current path, whose lanes are accounted for, and finds another. */
void divergence_resume(Exec *x);

/* The executing lanes end. */
void divergence_exit(Exec *x);

/* A divergent warp makes an access by which it may be waiting. */
void divergence_note_poll(Exec *x, const Insn *in);

/* The current path sleeps, which only a waiting one does. */
void divergence_note_sleep(Exec *x);

/* The current path has gone round a loop that may be waiting for other lanes. */
void divergence_spin(Exec *x);

/* These lanes, if any, stay in a loop that only an mbarrier can end, going by a test that may be stale. */
void divergence_note_refusal(Exec *x, LaneMask lanes);

/* Whether all the lanes that could run are in such loops. */
bool divergence_only_waits(const Exec *x);

/* The lanes for which the current path would block. With `core.divergence = stack` they are only those of
 * other paths that have yet to run: a way out of a loop, even if no lane takes it, can put their
 * post-dominator beyond a barrier that they all reach. */
LaneMask divergence_awaitable(const Exec *x);

/* The executing lanes arrive at a barrier. The warp arrives when all its lanes have. */
void divergence_barrier(Exec *x, uint32_t id, uint32_t threads, bool wait, LaneMask votes_for);

/* The executing lanes wait at a collective instruction for the rest of those that its last source names. */
void divergence_meet(Exec *x);

/* The next instruction of a lane, on whichever path, or NO_PC once it has exited. */
uint32_t divergence_pc_of(const Exec *x, unsigned lane);

/* The state that faults strike, as an Anatomy describes it: the current path's lanes and join, and then the
 * lanes, pc and join of each entry from the bottom of the stack. */
uint32_t divergence_bits(unsigned lanes);
bool divergence_cell(const Exec *x, uint32_t index, Cell *cell);
bool divergence_is_meeting(const Exec *x, int lane);
void divergence_mend(Exec *x, LaneMask was_active);
void divergence_mend_after_step(Exec *x);

/* A line for the current path, and one for each on the stack from its top. */
void divergence_print(const Exec *x, FILE *out);
