/* The front end for AMD's GCN and CDNA machine code. */
#pragma once

#include "base/config.h"
#include "exec/address_space.h"
#include "exec/kernel.h"

/* A code object of version 4 or 5, or a bundle of them as hipcc makes. Not needed after loading. */
typedef struct {
    const char *name; /* for messages */
    const void *bytes;
    size_t size; /* SIZE_MAX if the API was not told: then the image's own headers say */
} GcnImage;

/* Refuses code for any processor but gpu.processor as ERROR_UNSUPPORTED, and a corrupt image as
 * ERROR_INVALID. A kernel's `parameters` are its explicit arguments; the caller zeroes the rest of its
 * `parameter_bytes`. */
Module *gcn_load(const GcnImage *image, const Config *config, AddressSpace *memory, Error *error);
