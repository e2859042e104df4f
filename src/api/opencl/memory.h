/* Buffers, images and samplers. */
#pragma once

#include "api/opencl/objects.h"

typedef struct {
    void *pointer;
    uint64_t offset; /* of the box in the object */
    Extent extent;
    bool writes;
} Mapping;

typedef struct {
    void (*function)(cl_mem memory, void *data);
    void *data;
} Destructor;

typedef struct {
    cl_image_format format;
    size_t texel_bytes;
    size_t size[3]; /* as a region counts: the layers of an array take the axis after its last */
} ImageLayout;

struct _cl_mem {
    Object object;
    cl_mem_object_type type;
    cl_mem_flags flags;
    size_t size;
    Address argument; /* what a kernel is passed: a buffer's address, or that of an image's description */
    Strided device;   /* the contents */
    Strided host;     /* where maps put them: the program's memory, or else made at the first map */
    cl_mem parent;    /* which has the contents of a sub-buffer or of an image of a buffer */
    size_t offset;    /* in the parent */
    ImageLayout image;
    LIST(Mapping) mappings;
    LIST(Destructor) destructors;
};

struct _cl_sampler {
    Object object;
    cl_bool normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
    Address argument; /* what a kernel is passed, in 8 bytes */
};
