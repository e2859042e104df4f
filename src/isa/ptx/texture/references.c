#include "isa/ptx/texture/references.h"

#include <string.h>

/* The index of the property's value among `words`, which end with NULL, or -1. */
static int value_among(const PtxProperty *property, const char *const *words)
{
    for (int index = 0; words[index]; index++)
        if (property->word ? strcmp(property->word, words[index]) == 0 : property->number == (uint64_t)index)
            return index;
    return -1;
}

/* Binding a reference replaces these. */
static bool describes_image(const char *name)
{
    static const char *const names[] = {"width",
                                        "height",
                                        "depth",
                                        "channel_data_type",
                                        "channel_order",
                                        "array_size",
                                        "num_mipmap_levels",
                                        "num_samples",
                                        "memory_layout"};
    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (strcmp(name, names[index]) == 0)
            return true;
    return false;
}

static bool set_property(Sampler *sampler, const PtxProperty *property)
{
    static const char *const truths[] = {"0", "1", NULL}, *const filters[] = {"nearest", "linear", NULL};
    static const char *const axes[] = {"addr_mode_0", "addr_mode_1", "addr_mode_2"};
    static const char *const modes[] = {[ADDRESS_WRAP] = "wrap",
                                        [ADDRESS_MIRROR] = "mirror",
                                        [ADDRESS_HALF_BORDER] = "clamp_ogl",
                                        [ADDRESS_CLAMP] = "clamp_to_edge",
                                        [ADDRESS_BORDER] = "clamp_to_border",
                                        NULL};
    int value = describes_image(property->name) ? 0 : -1;
    if (strcmp(property->name, "filter_mode") == 0)
        sampler->linear = (value = value_among(property, filters)) > 0;
    if (strcmp(property->name, "normalized_coords") == 0)
        sampler->normalized_coordinates = (value = value_among(property, truths)) > 0;
    if (strcmp(property->name, "force_unnormalized_coords") == 0)
        sampler->forces_unnormalized = (value = value_among(property, truths)) > 0;
    for (size_t axis = 0; axis < COUNT_OF(axes); axis++)
        if (strcmp(property->name, axes[axis]) == 0)
            sampler->address_mode[axis] = value = value_among(property, modes);
    return value >= 0;
}

bool reference_initialize(const PtxVariable *variable, Error *error)
{
    Descriptor descriptor = {.kind = variable->type == TYPE_TEXREF    ? DESCRIPTOR_TEXTURE
                                     : variable->type == TYPE_SURFREF ? DESCRIPTOR_SURFACE
                                                                      : DESCRIPTOR_SAMPLER};
    memset(descriptor.sampler.address_mode, ADDRESS_CLAMP, sizeof descriptor.sampler.address_mode);
    for (uint32_t index = 0; index < variable->property_count; index++)
        if (!set_property(&descriptor.sampler, &variable->properties[index]))
            return fail(error, ERROR_INVALID, "line %u: %s cannot have this value of %s", variable->line,
                        variable->name, variable->properties[index].name);
    descriptor_store(variable->address, &descriptor);
    return true;
}
