/* A linked set of PTX texts. */
#pragma once

#include "exec/lanes.h"
#include "isa/decoded.h"
#include "isa/ptx/parse/syntax.h"

#include <libiberty/hashtab.h>

typedef struct {
    Module module;
    Arena arena;
    const Config *config;
    AddressSpace *memory;
    VectorWidth vector_width;
    LIST(PtxFunction *) functions; /* by number */
    LIST(const char *) kernels;
    LIST(PtxVariable *) variables;
    LIST(Address) allocations;
    Decoded *decoded; /* by function number */
    htab_t function_names, variable_names;
    bool taken_addresses_marked;
} PtxModule;

const Kernel *ptx_decode(PtxModule *module, PtxFunction *function, Error *error);
