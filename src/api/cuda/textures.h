/* Arrays, texture and surface objects, and modules' named references. */
#pragma once

#include "api/cuda/driver.h"

/* arrays.c */

cudaError_t translate_channels(CUarray_format format, unsigned count, struct cudaChannelFormatDesc *channels);
cudaError_t untranslate_channels(const struct cudaChannelFormatDesc *channels, CUarray_format *format,
                                 unsigned *count);
cudaError_t array_element_bytes(CUarray array, size_t *bytes);
cudaError_t driver_array_create(cudaArray_t *array, const CUDA_ARRAY_DESCRIPTOR *description);
cudaError_t driver_array_create_3d(cudaArray_t *array, const CUDA_ARRAY3D_DESCRIPTOR *description);
cudaError_t driver_mipmapped_array_create(cudaMipmappedArray_t *array,
                                          const CUDA_ARRAY3D_DESCRIPTOR *description, unsigned levels);
cudaError_t driver_array_description(CUDA_ARRAY_DESCRIPTOR *description, cudaArray_t array);
cudaError_t driver_array_description_3d(CUDA_ARRAY3D_DESCRIPTOR *description, cudaArray_t array);

/* textures.c */

cudaError_t driver_texture_create(unsigned long long *object, const CUDA_RESOURCE_DESC *resource,
                                  const CUDA_TEXTURE_DESC *texture, const struct cudaResourceViewDesc *view);
cudaError_t driver_surface_create(unsigned long long *object, const CUDA_RESOURCE_DESC *resource);
cudaError_t driver_object_resource(CUDA_RESOURCE_DESC *resource, unsigned long long object, bool is_surface);
cudaError_t driver_texture_description(CUDA_TEXTURE_DESC *texture, unsigned long long object);

/* references.c. A reference's handle is the address of the module's variable. */

typedef struct {
    bool is_bound;
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC texture;
    CUarray_format format; /* of plain memory; an array has its own */
    unsigned channels;
} Reference;

cudaError_t reference_read(Address handle, Reference *reference);
cudaError_t reference_write(Address handle, const Reference *reference);

/* Evaluates an expression in `reference`. The second keeps what the expression changes. */
#define READING(handle, answer)                           \
    ({                                                    \
        Reference reference;                              \
        THEN(reference_read(handle, &reference), answer); \
    })
#define CHANGING(handle, ...) READING(handle, (__VA_ARGS__, reference_write(handle, &reference)))

cudaError_t driver_module_reference(Address *handle, Binary *binary, const char *name, bool is_surface);
cudaError_t driver_bind_array(Address handle, CUresourcetype type, CUarray array);
cudaError_t driver_bind_memory(size_t *offset, Address handle, Address base, size_t bytes);
cudaError_t driver_bind_rows(Address handle, const CUDA_ARRAY_DESCRIPTOR *shape, Address base, size_t pitch);
cudaError_t driver_bound(void **resource, Address handle, CUresourcetype type);
cudaError_t driver_reference_border(Address handle, float *colour, bool sets);
