/* What kernels ask of the system: printing, and the heap. They concern the whole GPU, so in a timed run they
 * are done at the window's end, in order of cycle and core. */
#pragma once

#include "exec/store_log.h"

/* At once in a functional run, and never in a launch that may be undone. */
void service_in_order(Exec *x, Deferred work);

/* Reads bytes at a generic address, as the lane would. Faults, and returns false, if it may not. */
bool thread_read(Exec *x, unsigned lane, Address address, void *bytes, size_t size);

/* The string at a generic address, for the caller to free. NULL after a fault. */
char *thread_read_string(Exec *x, unsigned lane, Address address, size_t most_bytes);

/* Prints on the program's standard output, with arguments packed at their natural alignment. Returns how many
 * it took. */
int service_printf(Exec *x, unsigned lane, Address format, Address arguments);

/* Leaves the address in the instruction's two destinations, low word first. */
void service_allocate(Exec *x, const Insn *in, unsigned lane, uint64_t size);
void service_release(Exec *x, unsigned lane, Address address);
