/* Texture and surface objects. */
#include <string.h>
#include <texture_types.h>

#include "api/cudart/arrays.h"

/* CUDA 13 appends reserved fields to these two structures. This much is in both versions. */
enum { RESOURCE_BYTES = 64, VIEW_BYTES = 48 };
enum { RESOURCE_BYTES_13 = 144, VIEW_BYTES_13 = 112 };

enum { MAX_ANISOTROPY = 16 };

/* What the program asked for, to answer its queries. */
typedef struct {
    struct cudaResourceDesc resource;
    struct cudaTextureDesc texture;
    struct cudaResourceViewDesc view;
    bool has_view;
} ObjectNote;

static bool is_aligned(uint64_t value, enum cudaDeviceAttr alignment)
{
    int bytes;
    return api_device_attribute(&bytes, alignment, 0) == cudaSuccess && value % (uint64_t)bytes == 0;
}

static bool can_hold_texture(const void *base)
{
    return device_region(the_device, (Address)base) && is_aligned((Address)base, cudaDevAttrTextureAlignment);
}

/* A texture may be declared larger than its allocation, so long as no more is read. This is what there is. */
static uint64_t bytes_from(const void *base)
{
    const Region *region = device_region(the_device, (Address)base);
    return region->reach - ((Address)base - region->base);
}

static cudaError_t linear_image(const struct cudaResourceDesc *resource, TexelImage *image)
{
    __auto_type linear = &resource->res.linear;
    TexelFormat format;
    TRY(format_of(&linear->desc, &format));
    uint64_t width = linear->sizeInBytes / texel_bytes(format);
    if (!can_hold_texture(linear->devPtr) || !is_within_limit(width, cudaDevAttrMaxTexture1DLinearWidth))
        return cudaErrorInvalidValue;
    width = min_u64(width, bytes_from(linear->devPtr) / texel_bytes(format));
    *image = device_image_of_memory((Address)linear->devPtr, format, (uint32_t)width, 0, 0);
    return cudaSuccess;
}

static cudaError_t pitched_image(const struct cudaResourceDesc *resource, TexelImage *image)
{
    __auto_type pitched = &resource->res.pitch2D;
    TexelFormat format;
    TRY(format_of(&pitched->desc, &format));
    uint64_t pitch = pitched->pitchInBytes, row_bytes = pitched->width * texel_bytes(format);
    if (!can_hold_texture(pitched->devPtr) ||
        !is_within_limit(pitched->width, cudaDevAttrMaxTexture2DLinearWidth) ||
        !is_within_limit(pitched->height, cudaDevAttrMaxTexture2DLinearHeight) ||
        !is_within_limit(pitch, cudaDevAttrMaxTexture2DLinearPitch) ||
        !is_aligned(pitch, cudaDevAttrTexturePitchAlignment) || row_bytes > pitch ||
        (pitched->height - 1) * pitch + row_bytes > bytes_from(pitched->devPtr))
        return cudaErrorInvalidValue;
    *image = device_image_of_memory((Address)pitched->devPtr, format, (uint32_t)pitched->width,
                                    (uint32_t)pitched->height, pitch);
    return cudaSuccess;
}

static cudaError_t image_of(const struct cudaResourceDesc *resource, TexelImage *image)
{
    const Descriptor *array;
    switch (resource->resType) {
    case cudaResourceTypeLinear: return linear_image(resource, image);
    case cudaResourceTypePitch2D: return pitched_image(resource, image);
    case cudaResourceTypeArray: TRY(array_of(resource->res.array.array, &array)); break;
    case cudaResourceTypeMipmappedArray: TRY(mipmapped_array_of(resource->res.mipmap.mipmap, &array)); break;
    default: return cudaErrorInvalidValue;
    }
    *image = array->image;
    return cudaSuccess;
}

static cudaError_t apply_view(const struct cudaResourceViewDesc *view, TexelImage *image)
{
    /* A view's formats are each of these with 1, 2 and 4 channels. */
    static const TexelFormat scalars[] = {
        {CHANNEL_UNSIGNED, 1, 1}, {CHANNEL_SIGNED, 1, 1}, {CHANNEL_UNSIGNED, 1, 2}, {CHANNEL_SIGNED, 1, 2},
        {CHANNEL_UNSIGNED, 1, 4}, {CHANNEL_SIGNED, 1, 4}, {CHANNEL_FLOAT, 1, 2},    {CHANNEL_FLOAT, 1, 4}};
    unsigned number = view->format;
    if (image->row_pitch || number > cudaResViewFormatUnsignedBlockCompressed7)
        return cudaErrorInvalidValue;
    if (number > cudaResViewFormatFloat4)
        return unsupported("a block-compressed resource view");
    TexelFormat format = image->format;
    if (number != cudaResViewFormatNone) {
        format = scalars[(number - 1) / 3];
        format.channels = (uint8_t)bit((number - 1) % 3);
    }
    const ImageShape *shape = &image->shape;
    if (texel_bytes(format) != texel_bytes(image->format) || view->width != shape->width ||
        view->height != shape->height || (shape->depth && view->depth != shape->depth))
        return cudaErrorInvalidValue;
    image->format = format;
    return device_narrow_image(image, view->firstMipmapLevel, view->lastMipmapLevel, view->firstLayer,
                               view->lastLayer)
               ? cudaSuccess
               : cudaErrorInvalidValue;
}

static cudaError_t sampler_of(const struct cudaTextureDesc *texture, const TexelImage *image,
                              Sampler *sampler)
{
    static const AddressMode modes[] = {[cudaAddressModeWrap] = ADDRESS_WRAP,
                                        [cudaAddressModeClamp] = ADDRESS_CLAMP,
                                        [cudaAddressModeMirror] = ADDRESS_MIRROR,
                                        [cudaAddressModeBorder] = ADDRESS_BORDER};
    if ((unsigned)texture->filterMode > cudaFilterModeLinear ||
        (unsigned)texture->mipmapFilterMode > cudaFilterModeLinear ||
        (unsigned)texture->readMode > cudaReadModeNormalizedFloat)
        return cudaErrorInvalidValue;
    *sampler = (Sampler){
        .linear = texture->filterMode == cudaFilterModeLinear,
        .linear_between_levels = texture->mipmapFilterMode == cudaFilterModeLinear,
        .normalized_coordinates = texture->normalizedCoords,
        .normalized_reads = texture->readMode == cudaReadModeNormalizedFloat,
        .srgb = texture->sRGB,
        .seamless = texture->seamlessCubemap,
        .max_anisotropy = (uint8_t)min_u64(texture->maxAnisotropy, MAX_ANISOTROPY),
        .level_bias = texture->mipmapLevelBias,
        .min_level = texture->minMipmapLevelClamp,
        .max_level = texture->maxMipmapLevelClamp,
    };
    memcpy(sampler->border, texture->borderColor, sizeof sampler->border);
    for (size_t axis = 0; axis < COUNT_OF(sampler->address_mode); axis++) {
        if ((unsigned)texture->addressMode[axis] >= COUNT_OF(modes))
            return cudaErrorInvalidValue;
        sampler->address_mode[axis] = modes[texture->addressMode[axis]];
    }
    if (!format_is_integer(image->format) || (sampler->normalized_reads && image->format.channel_bytes < 4))
        return cudaSuccess;
    if (sampler->linear)
        return cudaErrorInvalidFilterSetting;
    return sampler->normalized_reads ? cudaErrorInvalidNormSetting : cudaSuccess;
}

static cudaError_t create_object(unsigned long long *object, const Descriptor *descriptor,
                                 const ObjectNote *note)
{
    *object = device_create_object(the_device, descriptor, note, sizeof *note);
    return *object ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t api_texture_create(unsigned long long *object, const struct cudaResourceDesc *resource,
                               const void *texture, const struct cudaResourceViewDesc *view)
{
    if (!object || !resource || !texture)
        return cudaErrorInvalidValue;
    ObjectNote note = {.texture = *(const struct cudaTextureDesc *)texture, .has_view = view};
    memcpy(&note.resource, resource, RESOURCE_BYTES);
    Descriptor descriptor = {.kind = DESCRIPTOR_TEXTURE};
    TRY(image_of(resource, &descriptor.image));
    if (view) {
        memcpy(&note.view, view, VIEW_BYTES);
        TRY(apply_view(view, &descriptor.image));
    }
    TRY(sampler_of(texture, &descriptor.image, &descriptor.sampler));
    return create_object(object, &descriptor, &note);
}

cudaError_t api_surface_create(unsigned long long *object, const struct cudaResourceDesc *resource)
{
    if (!object || !resource || resource->resType != cudaResourceTypeArray)
        return cudaErrorInvalidValue;
    ObjectNote note = {0};
    memcpy(&note.resource, resource, RESOURCE_BYTES);
    Descriptor descriptor = {.kind = DESCRIPTOR_SURFACE};
    TRY(image_of(resource, &descriptor.image));
    return create_object(object, &descriptor, &note);
}

static cudaError_t destroy_object(Address object, DescriptorKind kind)
{
    return !object || device_destroy_object(the_device, object, kind) ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t api_texture_destroy(unsigned long long object)
{
    return destroy_object(object, DESCRIPTOR_TEXTURE);
}
cudaError_t api_surface_destroy(unsigned long long object)
{
    return destroy_object(object, DESCRIPTOR_SURFACE);
}

static cudaError_t note_of(Address object, DescriptorKind kind, const void *answer, ObjectNote *note)
{
    return answer && device_object_note(the_device, object, kind, note, sizeof *note) ? cudaSuccess
                                                                                      : cudaErrorInvalidValue;
}

static void write_answer(void *answer, const void *from, size_t bytes, size_t bytes_in_13)
{
    memset(answer, 0, caller.version == 12 ? bytes : bytes_in_13);
    memcpy(answer, from, bytes);
}

static cudaError_t resource_of(struct cudaResourceDesc *resource, Address object, DescriptorKind kind)
{
    ObjectNote note;
    TRY(note_of(object, kind, resource, &note));
    write_answer(resource, &note.resource, RESOURCE_BYTES, RESOURCE_BYTES_13);
    return cudaSuccess;
}

cudaError_t api_texture_resource(struct cudaResourceDesc *resource, unsigned long long object)
{
    return resource_of(resource, object, DESCRIPTOR_TEXTURE);
}

cudaError_t api_surface_resource(struct cudaResourceDesc *resource, unsigned long long object)
{
    return resource_of(resource, object, DESCRIPTOR_SURFACE);
}

cudaError_t api_texture_description(void *texture, unsigned long long object)
{
    ObjectNote note;
    TRY(note_of(object, DESCRIPTOR_TEXTURE, texture, &note));
    memcpy(texture, &note.texture, sizeof note.texture);
    return cudaSuccess;
}

cudaError_t api_texture_view(struct cudaResourceViewDesc *view, unsigned long long object)
{
    ObjectNote note;
    TRY(note_of(object, DESCRIPTOR_TEXTURE, view, &note));
    if (!note.has_view)
        return cudaErrorInvalidValue;
    write_answer(view, &note.view, VIEW_BYTES, VIEW_BYTES_13);
    return cudaSuccess;
}

cudaError_t api_linear_texture_width(size_t *width, const struct cudaChannelFormatDesc *description,
                                     int ordinal)
{
    if (!width || !description)
        return cudaErrorInvalidValue;
    TexelFormat format;
    int most;
    TRY(api_device_attribute(&most, cudaDevAttrMaxTexture1DLinearWidth, ordinal));
    TRY(format_of(description, &format));
    *width = (size_t)most;
    return cudaSuccess;
}
