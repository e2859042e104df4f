/* Changes to an object's IR that keep LLVM 19 from failing or giving wrong code. */
#pragma once

#include "api/opencl/compiler/bytes.h"

/* By C99's rules a function that is only `inline` is undefined wherever it is not inlined. The vendors'
 * compilers always inline it, and programs count on that. */
Bytes keep_inline_functions(Arena *arena, Bytes object);

/* The PTX back end aborts when a comparison of two loaded values gives a short2. */
Bytes hide_short2_comparisons(Arena *arena, Bytes object);

/* Neither back end can call a kernel. */
Bytes inline_kernel_calls(Arena *arena, Bytes object);

/* AMD's printf stores a string of 4n characters in a word less than its description says, and so misplaces
 * the arguments after it. Such a string gets a last character of 0xff, which isa/gcn/print_buffer.c drops. */
Bytes pad_printed_strings(Arena *arena, Bytes object);
