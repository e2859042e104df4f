#include "exec/arith/atomics.h"

uint64_t add_32(uint64_t old, uint64_t a, uint64_t b) { return (uint32_t)(old + a); }
