#include "exec/texture/descriptor.h"

#include <string.h>

static uint64_t seal_of(Address handle)
{
    const uint64_t *words = host_pointer(handle);
    uint64_t seal = handle, factor = 0x9e3779b97f4a7c15;
    for (size_t i = 0; i < sizeof(Descriptor) / sizeof *words; i++, factor += 0x632be59bd9b4e01a)
        seal += (words[i] ^ words[i] >> 32) * factor;
    return seal;
}

void descriptor_store(Address handle, const Descriptor *descriptor)
{
    StoredDescriptor *stored = host_pointer(handle);
    memmove(&stored->descriptor, descriptor, sizeof *descriptor);
    stored->seal = seal_of(handle);
}

const Descriptor *descriptor_find(const AddressSpace *memory, Address handle, DescriptorKind kind)
{
    const Region *region = address_space_find(memory, handle);
    if (!region || region->kind != REGION_MODULE || handle % _Alignof(StoredDescriptor) ||
        handle - region->base + sizeof(StoredDescriptor) > region->size)
        return NULL;
    const StoredDescriptor *stored = host_pointer(handle);
    return stored->seal == seal_of(handle) && stored->descriptor.kind == kind ? &stored->descriptor : NULL;
}
