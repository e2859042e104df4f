/* The one platform, its one device, and contexts. */
#include <stdlib.h>
#include <string.h>

#include "api/opencl/calls.h"
#include "api/opencl/events.h"

struct _cl_platform_id the_platform = {{.dispatch = &dispatch_table, .kind = OBJECT_PLATFORM}};
struct _cl_device_id the_device_id = {{.dispatch = &dispatch_table, .kind = OBJECT_DEVICE}};

struct _cl_context {
    Object object;
    LIST(cl_context_properties) properties;
    ContextNotify notify;
    void *notify_data;
    bool has_faulted;
};

static cl_int check_platform(cl_platform_id platform)
{
    return !platform || platform == &the_platform ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

cl_int api_get_platform_ids(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    if (platforms ? capacity == 0 : !count)
        return CL_INVALID_VALUE;
    if (platforms)
        platforms[0] = &the_platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

cl_int api_get_platform_info(cl_platform_id platform, cl_platform_info name, Answer answer)
{
    TRY(check_platform(platform));
    switch (name) {
    case CL_PLATFORM_PROFILE: return answer_text(answer, "FULL_PROFILE");
    case CL_PLATFORM_VERSION: return answer_text(answer, "OpenCL 1.2 Heddle " HEDDLE_VERSION);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
    case CL_PLATFORM_ICD_SUFFIX_KHR: return answer_text(answer, "Heddle");
    case CL_PLATFORM_EXTENSIONS: return answer_text(answer, "cl_khr_icd");
    default: return CL_INVALID_VALUE;
    }
}

static cl_int match_type(cl_device_type type)
{
    cl_device_type ours = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU;
    cl_device_type known = ours | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    if (type != CL_DEVICE_TYPE_ALL && (type == 0 || type & ~known))
        return CL_INVALID_DEVICE_TYPE;
    return type & ours ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int api_get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                          cl_device_id *devices, cl_uint *count)
{
    TRY(check_platform(platform));
    if (devices ? capacity == 0 : !count)
        return CL_INVALID_VALUE;
    cl_int mismatch = match_type(type);
    if (count)
        *count = mismatch ? 0 : 1;
    if (devices && !mismatch)
        devices[0] = &the_device_id;
    return mismatch;
}

cl_int api_retain_or_release_device(cl_device_id device) { return check_device(device); }

/* The device offers no way of partitioning, for which this is the error. */
cl_int api_create_sub_devices(cl_device_id device, const cl_device_partition_property *properties,
                              cl_uint capacity, cl_device_id *devices, cl_uint *count)
{
    TRY(check_device(device));
    return CL_INVALID_VALUE;
}

/* Gives the length of the list, with its terminator. */
static cl_int check_properties(const cl_context_properties *properties, size_t *length)
{
    bool has_platform = false, has_sync = false;
    size_t at = 0;
    for (; properties && properties[at]; at += 2) {
        cl_context_properties name = properties[at], value = properties[at + 1];
        if (name == CL_CONTEXT_PLATFORM && !has_platform) {
            has_platform = true;
            if (value != (cl_context_properties)&the_platform)
                return CL_INVALID_PLATFORM;
        } else if (name == CL_CONTEXT_INTEROP_USER_SYNC && !has_sync &&
                   (value == CL_TRUE || value == CL_FALSE)) {
            has_sync = true;
        } else {
            return CL_INVALID_PROPERTY;
        }
    }
    *length = properties ? at + 1 : 0;
    return CL_SUCCESS;
}

static void destroy_context(Object *object) { free(((cl_context)object)->properties.items); }

cl_int api_create_context_from_type(const cl_context_properties *properties, cl_device_type type,
                                    ContextNotify notify, void *data, cl_context *result)
{
    size_t length;
    TRY(check_properties(properties, &length));
    if (data && !notify)
        return CL_INVALID_VALUE;
    TRY(match_type(type));
    device_clear_fault(the_device);
    cl_context context = *result = object_create(OBJECT_CONTEXT, sizeof *context, NULL, destroy_context);
    for (size_t i = 0; i < length; i++)
        LIST_PUSH(context->properties, properties[i]);
    context->notify = notify;
    context->notify_data = data;
    return CL_SUCCESS;
}

cl_int api_create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                          ContextNotify notify, void *data, cl_context *result)
{
    if (count == 0 || !devices)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        TRY(check_device(devices[i]));
    return api_create_context_from_type(properties, CL_DEVICE_TYPE_GPU, notify, data, result);
}

cl_int api_get_context_info(cl_context context, cl_context_info name, Answer answer)
{
    TRY(object_check(context, OBJECT_CONTEXT));
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT: return ANSWER(answer, cl_uint, context->object.references);
    case CL_CONTEXT_NUM_DEVICES: return ANSWER(answer, cl_uint, 1);
    case CL_CONTEXT_DEVICES: return ANSWER(answer, cl_device_id, &the_device_id);
    case CL_CONTEXT_PROPERTIES:
        return answer_bytes(answer, context->properties.items,
                            context->properties.count * sizeof(cl_context_properties));
    default: return CL_INVALID_VALUE;
    }
}

static void notify_fault(const Callback *callback)
{
    ((ContextNotify)callback->function)("CL_OUT_OF_RESOURCES: a kernel faulted", NULL, 0, callback->data);
}

void context_note_fault(cl_context context)
{
    if (context->notify && !context->has_faulted)
        callback_post(&(Callback){
            .invoke = notify_fault, .function = (void *)context->notify, .data = context->notify_data});
    context->has_faulted = true;
}
