/* The textures and surfaces that PTX declares by name. Each change makes an object with the reference's
 * settings, and copies its descriptor into the module's variable. */
#include <string.h>

#include "api/cuda/textures.h"
#include "device/textures.h"

/* A variable's descriptor has its place here, counted from 1, as its flags. */
static LIST(Reference) references;

static const Descriptor *descriptor_of(Address handle)
{
    const Region *region = device_region(the_device, handle);
    if (!region || region->kind != REGION_MODULE)
        return NULL;
    return device_descriptor(the_device, handle, DESCRIPTOR_TEXTURE)
               ?: device_descriptor(the_device, handle, DESCRIPTOR_SURFACE);
}

cudaError_t driver_module_reference(Address *handle, Binary *binary, const char *name, bool is_surface)
{
    void *variable;
    TRY(driver_module_global(&variable, NULL, binary, name));
    if (!device_descriptor(the_device, (Address)variable,
                           is_surface ? DESCRIPTOR_SURFACE : DESCRIPTOR_TEXTURE))
        return cudaErrorSymbolNotFound;
    return ANSWER(handle, (Address)variable);
}

cudaError_t reference_read(Address handle, Reference *reference)
{
    const Descriptor *descriptor = descriptor_of(handle);
    if (!descriptor)
        return cudaErrorInvalidResourceHandle;
    if (descriptor->flags) {
        *reference = references.items[descriptor->flags - 1];
        return cudaSuccess;
    }
    /* What the PTX declared. */
    static const CUaddress_mode modes[] = {[ADDRESS_WRAP] = CU_TR_ADDRESS_MODE_WRAP,
                                           [ADDRESS_MIRROR] = CU_TR_ADDRESS_MODE_MIRROR,
                                           [ADDRESS_HALF_BORDER] = CU_TR_ADDRESS_MODE_CLAMP,
                                           [ADDRESS_CLAMP] = CU_TR_ADDRESS_MODE_CLAMP,
                                           [ADDRESS_BORDER] = CU_TR_ADDRESS_MODE_BORDER};
    const Sampler *sampler = &descriptor->sampler;
    *reference = (Reference){.format = CU_AD_FORMAT_FLOAT, .channels = 1};
    reference->texture.filterMode = sampler->linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
    reference->texture.flags = sampler->normalized_coordinates ? CU_TRSF_NORMALIZED_COORDINATES : 0;
    for (size_t axis = 0; axis < COUNT_OF(sampler->address_mode); axis++)
        reference->texture.addressMode[axis] = modes[sampler->address_mode[axis]];
    return cudaSuccess;
}

/* Leaves `descriptor` with no image if the array or the memory has been freed since it was bound. */
static cudaError_t describe(const Reference *reference, Descriptor *descriptor)
{
    CUDA_RESOURCE_DESC resource = reference->resource;
    descriptor->image = (TexelImage){0};
    if (!reference->is_bound || !device_region(the_device, resource.res.linear.devPtr))
        return cudaSuccess;
    resource.res.linear.format = reference->format;
    resource.res.linear.numChannels = reference->channels;
    unsigned long long object;
    DescriptorKind kind = descriptor->kind;
    TRY(kind == DESCRIPTOR_SURFACE ? driver_surface_create(&object, &resource)
                                   : driver_texture_create(&object, &resource, &reference->texture, NULL));
    *descriptor = *device_descriptor(the_device, object, kind);
    device_destroy_object(the_device, object, kind);
    return cudaSuccess;
}

cudaError_t reference_write(Address handle, const Reference *reference)
{
    Descriptor descriptor = *descriptor_of(handle);
    unsigned place = descriptor.flags;
    TRY(describe(reference, &descriptor));
    if (place)
        references.items[place - 1] = *reference;
    else
        LIST_PUSH(references, *reference);
    descriptor.flags = place ? place : (unsigned)references.count;
    return device_set_descriptor(the_device, handle, &descriptor) ? cudaSuccess
                                                                  : cudaErrorInvalidResourceHandle;
}

static cudaError_t bind_to(Address handle, Reference *reference, CUDA_RESOURCE_DESC resource)
{
    reference->resource = resource;
    reference->is_bound = resource.res.linear.devPtr != 0;
    if (reference->is_bound && !device_region(the_device, resource.res.linear.devPtr))
        return cudaErrorInvalidValue;
    return reference_write(handle, reference);
}

cudaError_t driver_bind_array(Address handle, CUresourcetype type, CUarray array)
{
    Reference reference;
    TRY(reference_read(handle, &reference));
    struct cudaChannelFormatDesc channels;
    if (type == CU_RESOURCE_TYPE_ARRAY) {
        TRY(api_array_channels(&channels, (cudaArray_t)array));
        TRY(untranslate_channels(&channels, &reference.format, &reference.channels));
    }
    return bind_to(handle, &reference, (CUDA_RESOURCE_DESC){.resType = type, .res.array = {array}});
}

cudaError_t driver_bind_memory(size_t *offset, Address handle, Address base, size_t bytes)
{
    int alignment;
    Reference reference;
    TRY(api_device_attribute(&alignment, cudaDevAttrTextureAlignment, 0));
    TRY(reference_read(handle, &reference));
    size_t slack = base % (size_t)alignment;
    if (offset)
        *offset = slack;
    else if (slack)
        return cudaErrorInvalidValue;
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_LINEAR,
                                   .res.linear = {.devPtr = base - slack, .sizeInBytes = bytes + slack}};
    return bind_to(handle, &reference, resource);
}

cudaError_t driver_bind_rows(Address handle, const CUDA_ARRAY_DESCRIPTOR *shape, Address base, size_t pitch)
{
    Reference reference;
    TRY(reference_read(handle, &reference));
    if (!shape)
        return cudaErrorInvalidValue;
    reference.format = shape->Format;
    reference.channels = shape->NumChannels;
    CUDA_RESOURCE_DESC resource = {
        .resType = CU_RESOURCE_TYPE_PITCH2D,
        .res.pitch2D = {
            .devPtr = base, .width = shape->Width, .height = shape->Height, .pitchInBytes = pitch}};
    return bind_to(handle, &reference, resource);
}

cudaError_t driver_bound(void **resource, Address handle, CUresourcetype type)
{
    Reference reference;
    TRY(reference_read(handle, &reference));
    CUresourcetype bound = reference.resource.resType;
    if (!reference.is_bound || type != (bound == CU_RESOURCE_TYPE_PITCH2D ? CU_RESOURCE_TYPE_LINEAR : bound))
        return cudaErrorInvalidValue;
    return ANSWER(resource, host_pointer(reference.resource.res.linear.devPtr));
}

cudaError_t driver_reference_border(Address handle, float *colour, bool sets)
{
    Reference reference;
    TRY(colour ? reference_read(handle, &reference) : cudaErrorInvalidValue);
    float *kept = reference.texture.borderColor;
    memcpy(sets ? kept : colour, sets ? colour : kept, sizeof reference.texture.borderColor);
    return sets ? reference_write(handle, &reference) : cudaSuccess;
}
