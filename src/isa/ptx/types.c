#include "isa/ptx/types.h"

#include <string.h>

#define AS_TYPE_INFO(id, name, bits, kind) [TYPE_##id] = {name, bits, KIND_##kind},
const PtxTypeInfo ptx_types[TYPE_COUNT] = {[TYPE_NONE] = {"", 0, KIND_BITS}, PTX_TYPES(AS_TYPE_INFO)};

PtxType ptx_type_named(const char *name, size_t length)
{
    for (PtxType type = TYPE_NONE + 1; type < TYPE_COUNT; type++)
        if (strncmp(ptx_types[type].name, name, length) == 0 && !ptx_types[type].name[length])
            return type;
    return TYPE_NONE;
}
