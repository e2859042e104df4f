/* What Heddle needs from an image, whatever its format: PTX text, a fat binary or a cubin. */
#pragma once

#include "api/cudart/cubin.h"
#include "isa/ptx/ptx.h"

/* Zeroed, it is empty. */
typedef struct {
    LIST(PtxText) texts;
    size_t text_bytes; /* in all of them */
    Image cubin;       /* for its register counts, if there is one */
} DeviceCode;

/* Copies what suits the architecture. `size` may be UNKNOWN_SIZE. Fails with ERROR_UNSUPPORTED if the image
 * has no PTX. */
bool device_code_add(DeviceCode *code, const void *image, size_t size, const char *name,
                     unsigned architecture, Error *error);

/* The same for a host's object file, which need not have any device code. */
bool device_code_add_object(DeviceCode *code, const void *object, size_t size, const char *name,
                            unsigned architecture, Error *error);

void device_code_free(DeviceCode *code);

/* Ends the bytes with a NUL that the size does not count. */
bool image_read(const char *path, Image *image, Error *error);
