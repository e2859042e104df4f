/* Changes to an object's IR that keep LLVM 19 from giving wrong code. */
#pragma once

#include "api/opencl/compiler/bytes.h"

/* Neither back end can call a kernel. */
Bytes inline_kernel_calls(Arena *arena, Bytes object);

/* AMD's printf stores a string of 4n characters in a word less than its description says, and so misplaces
 * the arguments after it. Such a string gets a last character of 0xff, which isa/gcn/print_buffer.c drops. */
Bytes pad_printed_strings(Arena *arena, Bytes object);
