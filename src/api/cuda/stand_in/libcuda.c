/* libcuda.so.1. Each of its names is a jump into the library that also holds the runtime. */
#include "api/cuda/names.h"

#define JUMP(function, symbol, ...)                                                       \
    __asm__(".pushsection .text\n.globl " symbol "\n.type " symbol ", @function\n" symbol \
            ":\njmp " #function "@PLT\n.size " symbol ", . - " symbol "\n.popsection");

#define MISSING(name, suffix, since, forms, ...) forms(JUMP, __cudaDriver_##name##suffix, #name #suffix, )
#define PROBE MISSING
#define CALL MISSING
#include "api/cuda/calls.def"
