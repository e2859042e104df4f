#include "isa/gcn/gcn.h"

Module *gcn_load(const GcnImage *image, const Config *config, AddressSpace *memory, Error *error)
{
    fail(error, ERROR_UNSUPPORTED, "%s: AMD code objects cannot be loaded", image->name);
    return NULL;
}
