/* PTX's named textures, samplers and surfaces. Each is a variable that holds a descriptor. */
#pragma once

#include "exec/texture/descriptor.h"
#include "isa/ptx/parse/syntax.h"

static inline bool is_reference(const PtxVariable *variable)
{
    return ptx_types[variable->type].kind == KIND_OPAQUE;
}

/* Stores the descriptor that the variable's initialiser describes. It is bound to no image. */
bool reference_initialize(const PtxVariable *variable, Error *error);
