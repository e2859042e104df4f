/* Channel formats and arrays. */
#include "api/cuda/textures.h"

static const struct {
    CUarray_format format;
    enum cudaChannelFormatKind kind;
    int bits;
} formats[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 8},
    {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 16},
    {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 32},
    {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 8},
    {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 16},
    {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 32},
    {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 16},
    {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 32},
};

static cudaError_t refuse_format(void)
{
    return unsupported("a normalised, planar or block-compressed CUarray_format");
}

cudaError_t translate_channels(CUarray_format format, unsigned count, struct cudaChannelFormatDesc *channels)
{
    if (format > CU_AD_FORMAT_FLOAT)
        return refuse_format();
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i].format == format && count <= 4 && count_bits(count) == 1) {
            int bits = formats[i].bits;
            *channels = (struct cudaChannelFormatDesc){bits, count > 1 ? bits : 0, count > 2 ? bits : 0,
                                                       count > 2 ? bits : 0, formats[i].kind};
            return cudaSuccess;
        }
    }
    return cudaErrorInvalidValue;
}

cudaError_t untranslate_channels(const struct cudaChannelFormatDesc *channels, CUarray_format *format,
                                 unsigned *count)
{
    *count = channels->w ? 4 : channels->y ? 2 : 1;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].kind == channels->f && formats[i].bits == channels->x)
            return ANSWER(format, formats[i].format);
    return refuse_format();
}

cudaError_t array_element_bytes(CUarray array, size_t *bytes)
{
    struct cudaChannelFormatDesc channels;
    TRY(api_array_channels(&channels, (cudaArray_t)array));
    *bytes = (size_t)(channels.x + channels.y + channels.z + channels.w) / 8;
    return cudaSuccess;
}

/* The two APIs give an array's flags the same numbers. */
cudaError_t driver_array_create_3d(cudaArray_t *array, const CUDA_ARRAY3D_DESCRIPTOR *d)
{
    struct cudaChannelFormatDesc channels;
    TRY(d ? translate_channels(d->Format, d->NumChannels, &channels) : cudaErrorInvalidValue);
    return api_allocate_array_3d(array, &channels, (struct cudaExtent){d->Width, d->Height, d->Depth},
                                 d->Flags);
}

cudaError_t driver_array_create(cudaArray_t *array, const CUDA_ARRAY_DESCRIPTOR *d)
{
    if (!d)
        return cudaErrorInvalidValue;
    return driver_array_create_3d(
        array, &(CUDA_ARRAY3D_DESCRIPTOR){d->Width, d->Height, 0, d->Format, d->NumChannels, 0});
}

cudaError_t driver_mipmapped_array_create(cudaMipmappedArray_t *array, const CUDA_ARRAY3D_DESCRIPTOR *d,
                                          unsigned levels)
{
    struct cudaChannelFormatDesc channels;
    TRY(d ? translate_channels(d->Format, d->NumChannels, &channels) : cudaErrorInvalidValue);
    return api_allocate_mipmapped_array(array, &channels, (struct cudaExtent){d->Width, d->Height, d->Depth},
                                        levels, d->Flags);
}

cudaError_t driver_array_description_3d(CUDA_ARRAY3D_DESCRIPTOR *description, cudaArray_t array)
{
    struct cudaChannelFormatDesc channels;
    struct cudaExtent extent;
    unsigned flags;
    TRY(api_array_info(&channels, &extent, &flags, array));
    CUDA_ARRAY3D_DESCRIPTOR answer = {extent.width, extent.height, extent.depth, .Flags = flags};
    TRY(untranslate_channels(&channels, &answer.Format, &answer.NumChannels));
    return ANSWER(description, answer);
}

cudaError_t driver_array_description(CUDA_ARRAY_DESCRIPTOR *description, cudaArray_t array)
{
    CUDA_ARRAY3D_DESCRIPTOR d;
    TRY(driver_array_description_3d(&d, array));
    CUDA_ARRAY_DESCRIPTOR answer = {d.Width, d.Height, d.Format, d.NumChannels};
    return d.Depth == 0 ? ANSWER(description, answer) : cudaErrorInvalidValue;
}
