/* NVIDIA's fat binaries: containers of PTX and machine code (cubins) for several architectures. */
#pragma once

#include "base/error.h"

typedef enum { IMAGE_PTX = 1, IMAGE_CUBIN = 2 } ImageKind;

typedef struct {
    char *bytes; /* uncompressed, and the caller's to free; NULL if there is no image of the kind */
    size_t size;
    unsigned architecture; /* 75 for sm_75 */
} Image;

/* Takes the image for the highest architecture up to `architecture`, or failing that for the lowest. */
bool fatbin_extract(const void *container, ImageKind kind, unsigned architecture, Image *image, Error *error);

/* A thread's registers in a kernel of the cubin, or 0 if it does not say. */
uint32_t cubin_registers(const Image *cubin, const char *symbol);
