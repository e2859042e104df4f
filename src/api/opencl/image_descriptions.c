/* What kernels are told of images and samplers. */
#include <string.h>

#include "api/opencl/compiler/builtins/image_argument.h"
#include "api/opencl/memory.h"
#include "device/gcn_images.h"
#include "device/textures.h"

_Static_assert(sizeof(StoredDescriptor) <= IMAGE_SLOT_BYTES, "a descriptor fits its slot");

static Address copy_to_device(const void *bytes, size_t size)
{
    Address address = device_allocate(the_device, size, REGION_MODULE, 0);
    if (address)
        memcpy(host_pointer(address), bytes, size);
    return address;
}

static Address describe_for_gcn(cl_mem image)
{
    const ImageLayout *layout = &image->image;
    PlainImage plain = {.channel_order = layout->format.image_channel_order,
                        .channel_type = layout->format.image_channel_data_type,
                        .base = image->device.base,
                        .size = {layout->size[0], layout->size[1], layout->size[2]},
                        .row_pitch = image->device.row_pitch};
    switch (image->type) {
    case CL_MEM_OBJECT_IMAGE1D_BUFFER: plain.type = IMAGE_1D_BUFFER; break;
    case CL_MEM_OBJECT_IMAGE1D: plain.type = IMAGE_1D; break;
    case CL_MEM_OBJECT_IMAGE1D_ARRAY: plain.type = IMAGE_1D_ARRAY; break;
    case CL_MEM_OBJECT_IMAGE2D: plain.type = IMAGE_2D; break;
    case CL_MEM_OBJECT_IMAGE2D_ARRAY: plain.type = IMAGE_2D_ARRAY; break;
    default: plain.type = IMAGE_3D;
    }
    uint32_t words[IMAGE_DESCRIPTOR_WORDS];
    return device_describe_gcn_image(the_device, &plain, words) ? copy_to_device(words, sizeof words) : 0;
}

static Sampler sampler_of_slot(unsigned slot)
{
    /* In the order of CL_ADDRESS_*. */
    static const uint8_t modes[] = {ADDRESS_CLAMP, ADDRESS_CLAMP, ADDRESS_BORDER, ADDRESS_WRAP,
                                    ADDRESS_MIRROR};
    unsigned bits = slot % FIRST_LINEAR_SLOT;
    uint8_t mode = modes[(bits & SAMPLER_ADDRESSING) >> lowest_bit(SAMPLER_ADDRESSING)];
    return (Sampler){.address_mode = {mode, mode, mode},
                     .linear = slot >= FIRST_LINEAR_SLOT,
                     .normalized_coordinates = bits & SAMPLER_NORMALIZED};
}

static Address describe_for_ptx(cl_mem image)
{
    const ImageLayout *layout = &image->image;
    bool is_layered = image_is_array(image->type);
    unsigned dimensions = image_axes(image->type) - is_layered;
    TexelImage texels = {.format = layout->texel,
                         .shape = {.width = layout->size[0],
                                   .height = dimensions > 1 ? layout->size[1] : 0,
                                   .depth = dimensions > 2 ? layout->size[2] : 0,
                                   .layers = is_layered ? layout->size[2] : 0},
                         .row_pitch = image->device.row_pitch,
                         .level_base = {image->device.base}};
    Address slots = device_allocate(the_device, (uint64_t)IMAGE_SLOTS * IMAGE_SLOT_BYTES, REGION_MODULE, 0);
    if (!slots)
        return 0;
    for (unsigned slot = 0; slot < IMAGE_SLOTS; slot++)
        device_store_descriptor(
            slots + (Address)slot * IMAGE_SLOT_BYTES,
            &(Descriptor){.kind = slot == SURFACE_SLOT ? DESCRIPTOR_SURFACE : DESCRIPTOR_TEXTURE,
                          .image = texels,
                          .sampler = sampler_of_slot(slot)});
    return slots | (layout->format.image_channel_order - CL_R) |
           (layout->format.image_channel_data_type - CL_SNORM_INT8) << IMAGE_TYPE_SHIFT;
}

bool image_describe(cl_mem image)
{
    image->argument = device_runs_ptx() ? describe_for_ptx(image) : describe_for_gcn(image);
    return image->argument != 0;
}

void image_free_description(cl_mem image)
{
    if (image->argument)
        device_free_unused(the_device, device_region(the_device, image->argument)->base);
}

bool sampler_describe(cl_sampler sampler)
{
    bool linear = sampler->filter == CL_FILTER_LINEAR;
    if (device_runs_ptx()) {
        sampler->argument = (sampler->normalized ? SAMPLER_NORMALIZED : 0) |
                            (sampler->addressing - CL_ADDRESS_NONE) << lowest_bit(SAMPLER_ADDRESSING) |
                            (linear ? SAMPLER_LINEAR : SAMPLER_NEAREST);
    } else {
        uint32_t words[SAMPLER_DESCRIPTOR_WORDS];
        device_describe_gcn_sampler(sampler->normalized, sampler->addressing, linear, words);
        sampler->argument = copy_to_device(words, sizeof words);
    }
    return sampler->argument != 0;
}

void sampler_free_description(cl_sampler sampler)
{
    if (sampler->argument && !device_runs_ptx())
        device_free_unused(the_device, sampler->argument);
}
