/* Finds the device code in a file, whatever its format. */
#pragma once

#include "api/cudart/device_code.h"
#include "base/arena.h"

/* What is loaded as one module. */
typedef struct {
    InstructionSet isa;
    const char *processor; /* as gpu.processor */
    DeviceCode ptx;
    const char *bytes; /* of an object for one of AMD's processors */
    size_t size;
} Unit;

typedef struct {
    const char *name;      /* of the file */
    unsigned architecture; /* that chooses among a fat binary's PTX */
    Arena arena;
    LIST(Unit) units;
    size_t unpacked_bytes; /* of NVIDIA's images */
    Image machine_code;    /* the last cubin with kernels of which there is no PTX, if any */
} Units;

/* Fails for a file that is damaged or is for an unsupported processor, and finds nothing in one without
 * device code. A NUL follows the bytes, which must outlast the units. */
bool units_find(Units *found, const Image *file, Error *error);
void units_free(Units *found);
