/* What the device says of itself, as hipDeviceProp_t and as single attributes. Both come from properties.def.
 */
#include <stdio.h>
#include <string.h>

#include "api/common/runtime.h"

/* A processor's name is "gfx" and its major, minor and stepping numbers in hexadecimal. */
static int architecture_digit(unsigned place)
{
    char digit = config_processor_name(device_config(the_device))[strlen("gfx") + place];
    return digit >= 'a' ? digit - 'a' + 10 : digit - '0';
}

hipError_t own_properties(hipDeviceProp_t *properties, int ordinal)
{
    if (!properties)
        return hipErrorInvalidValue;
    TRY(check_device(ordinal));
    const Config *config = device_config(the_device);
    memset(properties, 0, sizeof *properties);
    snprintf(properties->name, sizeof properties->name, "%s", config->gpu_name);
    snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s", config_processor_name(config));
    memset(&properties->arch, 0xff, sizeof properties->arch);
    properties->arch.hasSurfaceFuncs = properties->arch.hasDynamicParallelism = false;
#define PROPERTY(member, attribute, value) properties->member = (__typeof__(properties->member))(value);
#define ATTRIBUTE(attribute, value)
#include "api/hip/properties.def"
#undef PROPERTY
#undef ATTRIBUTE
    return hipSuccess;
}

hipError_t own_attribute(int *answer, hipDeviceAttribute_t wanted, int ordinal)
{
    TRY(check_device(ordinal));
    const Config *config = device_config(the_device);
    switch (wanted) {
#define PROPERTY(member, attribute, value) ATTRIBUTE(attribute, value)
#define ATTRIBUTE(attribute, value)     \
    case hipDeviceAttribute##attribute: \
        return ANSWER(answer, (int)min_u64(value, INT32_MAX));
#include "api/hip/properties.def"
    default: break;
    }
    bool exists =
        (unsigned)wanted <= hipDeviceAttributeMemoryPoolsSupported ||
        (wanted >= hipDeviceAttributeAmdSpecificBegin && wanted <= hipDeviceAttributeFineGrainSupport);
    return exists ? ANSWER(answer, 0) : hipErrorInvalidValue;
}

hipError_t own_device_name(char *name, int length, int ordinal)
{
    TRY(check_device(ordinal));
    if (!name || length <= 0)
        return hipErrorInvalidValue;
    snprintf(name, (size_t)length, "%s", device_config(the_device)->gpu_name);
    return hipSuccess;
}

hipError_t own_device_uuid(hipUUID *uuid, int ordinal)
{
    return THEN(check_device(ordinal), ANSWER(uuid, (hipUUID){"Heddle GPU 0000"}));
}

hipError_t own_compute_capability(int *major, int *minor, int ordinal)
{
    TRY(own_attribute(major, hipDeviceAttributeComputeCapabilityMajor, ordinal));
    return own_attribute(minor, hipDeviceAttributeComputeCapabilityMinor, ordinal);
}

hipError_t own_total_memory(size_t *bytes, int ordinal)
{
    return THEN(check_device(ordinal), ANSWER(bytes, device_config(the_device)->memory_size));
}
