/* Accesses that no register waits for. */
#pragma once

#include "exec/exec.h"

/* Copies from the global address src[0] to the shared address src[1], filling with zeros after the first
 * src[2] bytes. The data moves at once: a kernel that waits for its copies cannot tell, and the timing model
 * makes it wait. */
void exec_async_copy(Exec *x, const Insn *in);

/* Names the lines at src[0] for the timing model to fetch. A bad address is ignored. */
void exec_prefetch(Exec *x, const Insn *in);
