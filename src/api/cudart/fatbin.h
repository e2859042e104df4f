/* NVIDIA's fat binaries: containers of PTX and machine code (cubins) for several architectures. */
#pragma once

#include "base/config.h"
#include "base/error.h"
#include "base/input_limits.h"

#define CONTAINER_MAGIC 0xba55ed50u

/* Most calls pass an image without its size, so only its own headers say where it ends. */
#define UNKNOWN_SIZE ((size_t)INT64_MAX)

/* What nvcc's generated code registers. */
typedef struct {
    uint32_t magic, version;
    const void *container;
    const void *const *objects; /* after linking with -rdc, the containers that hold the PTX; ends in NULL */
} Wrapper;

enum { WRAPPER_MAGIC = 0x466243b1, WRAPPER_LINKED = 2 };

typedef enum { IMAGE_PTX = 1, IMAGE_CUBIN = 2 } ImageKind;

typedef struct {
    char *bytes; /* uncompressed, and the caller's to free; NULL if there is no image of the kind */
    size_t size;
    unsigned architecture; /* 75 for sm_75 */
} Image;

/* Takes the image for the highest architecture up to `architecture`, or failing that for the lowest. */
bool fatbin_extract(const void *container, size_t size, ImageKind kind, unsigned architecture, Image *image,
                    Error *error);

/* How many of the `size` bytes are the container's. */
bool fatbin_size(const void *container, size_t size, size_t *bytes, Error *error);

/* Whether that part of an image of `size` bytes can be read. */
bool image_holds(const void *image, size_t size, uint64_t offset, uint64_t bytes);
