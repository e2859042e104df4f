/* The host's side of the buffer through which HIP's device library prints and asks for memory. */
#pragma once

#include "exec/warp.h"

/* For a launch whose kernel has the argument hidden_hostcall_buffer, which gets the result. So does
 * Launch.print_buffer. */
Address hostcall_open(AddressSpace *memory);
void hostcall_close(AddressSpace *memory, Address buffer);

/* For s_sendmsg's interrupt: answers the packets that are ready. */
void hostcall_serve(Exec *x);
