/* What the device says of itself, as cudaDeviceProp and as single attributes. Both come from properties.def.
 */
#include <stdio.h>
#include <string.h>

#include "api/common/runtime.h"

/* cudaDeviceProp differs between the versions, so it is laid out here and not taken from the headers. */
enum { PROPERTIES_BYTES_12 = 1032, PROPERTIES_BYTES_13 = 1008 };

typedef struct {
    char name[256], uuid[16], luid[8];
    unsigned luid_node_mask;
} PropertiesHead;

enum { NO_ATTRIBUTE = 0 };

typedef enum { INT, SIZE, INT_IN_12, INT_IN_13, NO_FIELD } Field;

typedef struct {
    Field field;
    int attribute;
    uint64_t value;
} Property;

static bool has_persisting_l2(void) { return device_config(the_device)->gpu_compute_capability >= 80; }
uint64_t max_persisting_l2_bytes(void)
{
    return has_persisting_l2() ? device_config(the_device)->l2_size / 8 * 5 : 0;
}
uint64_t max_access_window_bytes(void) { return has_persisting_l2() ? 128 * MIB : 0; }

enum {
#define PROPERTY(field, attribute, value) +1
    PROPERTY_COUNT = 0
#include "api/cudart/properties.def"
#undef PROPERTY
};

static void list_properties(Property *next)
{
    const Config *config = device_config(the_device);
#define PROPERTY(field, attribute, value) *next++ = (Property){field, attribute, value};
#include "api/cudart/properties.def"
}

static int as_int(uint64_t value) { return (int64_t)value > INT32_MAX ? INT32_MAX : (int)value; }

cudaError_t api_device_properties(void *out, int ordinal)
{
    if (!out)
        return cudaErrorInvalidValue;
    TRY(check_device(ordinal));
    memset(out, 0, caller.version == 12 ? PROPERTIES_BYTES_12 : PROPERTIES_BYTES_13);
    PropertiesHead *head = out;
    snprintf(head->name, sizeof head->name, "%s", device_config(the_device)->gpu_name);
    memcpy(head->uuid, "Heddle GPU 00000", sizeof head->uuid);

    Property properties[PROPERTY_COUNT];
    list_properties(properties);
    size_t offset = sizeof *head;
    for (const Property *property = properties; property < properties + PROPERTY_COUNT; property++) {
        if (property->field == SIZE) {
            offset = round_up(offset, sizeof(size_t));
            *(size_t *)((char *)out + offset) = property->value;
            offset += sizeof(size_t);
        } else if (property->field == INT ||
                   property->field == (caller.version == 12 ? INT_IN_12 : INT_IN_13)) {
            *(int *)((char *)out + offset) = as_int(property->value);
            offset += sizeof(int);
        }
    }
    return cudaSuccess;
}

cudaError_t api_device_attribute(int *value, enum cudaDeviceAttr attribute, int ordinal)
{
    /* Those without a row are optional features, which are absent. */
    enum { LAST_ATTRIBUTE = 147 };
    if (!value || (int)attribute <= NO_ATTRIBUTE || (int)attribute > LAST_ATTRIBUTE)
        return cudaErrorInvalidValue;
    TRY(check_device(ordinal));
    Property properties[PROPERTY_COUNT];
    list_properties(properties);
    *value = 0;
    for (size_t i = 0; i < PROPERTY_COUNT; i++)
        if (properties[i].attribute == (int)attribute)
            *value = as_int(properties[i].value);
    return cudaSuccess;
}
