/* Makes the dispatch table and its functions from the rows of calls.def. */
#include <string.h>

#include "api/opencl/calls.h"
#include "api/parameters.h"

#define LOCKED(error, work)      \
    cl_int error = call_begin(); \
    if (!(error))                \
        (error) = (work);        \
    call_end();

#define RETURNING_ERROR(name, work, ...)    \
    static cl_int entry_##name(__VA_ARGS__) \
    {                                       \
        LOCKED(error, work)                 \
        return error;                       \
    }

#define RETURNING_RESULT(name, type, work, ...)                 \
    static type entry_##name(__VA_ARGS__, cl_int *error_wanted) \
    {                                                           \
        type result = NULL;                                     \
        LOCKED(error, work)                                     \
        if (error_wanted)                                       \
            *error_wanted = error;                              \
        return result;                                          \
    }

#define CALL(name, function, ...) \
    RETURNING_ERROR(name, function(ARGUMENTS(__VA_ARGS__)), PARAMETERS(__VA_ARGS__))
#define CREATE(name, type, function, ...) \
    RETURNING_RESULT(name, type, function(ARGUMENTS(__VA_ARGS__), &result), PARAMETERS(__VA_ARGS__))
#define QUERY(name, function, ...)                                                           \
    RETURNING_ERROR(name, function(ARGUMENTS(__VA_ARGS__), (Answer){capacity, value, size}), \
                    PARAMETERS(__VA_ARGS__), size_t capacity, void *value, size_t *size)
#define COUNTED(noun, type, kind)                                             \
    RETURNING_ERROR(clRetain##noun, object_retain(handle, kind), type handle) \
    RETURNING_ERROR(clRelease##noun, object_release(handle, kind), type handle)
#define MISSING(name) RETURNING_ERROR(name, unsupported(#name), void)
#define MISSING_CREATE(name, ...) RETURNING_RESULT(name, void *, unsupported(#name), PARAMETERS(__VA_ARGS__))
#include "api/opencl/calls.def"
#undef CALL
#undef CREATE
#undef QUERY
#undef COUNTED
#undef MISSING
#undef MISSING_CREATE

/* The calls that have no way to return an error. */

static void *allocate_shared(cl_context context, cl_svm_mem_flags flags, size_t size, unsigned alignment)
{
    LOCKED(error, unsupported("clSVMAlloc"))
    return NULL;
}

void *clGetExtensionFunctionAddress(const char *name)
{
    return name && strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)clIcdGetPlatformIDsKHR : NULL;
}

static void *get_extension_function(cl_platform_id platform, const char *name)
{
    return platform == &the_platform ? clGetExtensionFunctionAddress(name) : NULL;
}

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    return dispatch_table.clGetPlatformIDs(num_entries, platforms, num_platforms);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name, size_t param_value_size,
                         void *param_value, size_t *param_value_size_ret)
{
    return dispatch_table.clGetPlatformInfo(platform, param_name, param_value_size, param_value,
                                            param_value_size_ret);
}

const cl_icd_dispatch dispatch_table = {
    .clUnloadCompiler = api_unload_compiler,
    .clSVMAlloc = allocate_shared,
    .clGetExtensionFunctionAddress = clGetExtensionFunctionAddress,
    .clGetExtensionFunctionAddressForPlatform = get_extension_function,
#define CALL(name, ...) .name = entry_##name,
#define CREATE CALL
#define QUERY CALL
#define COUNTED(noun, ...) CALL(clRetain##noun) CALL(clRelease##noun)
#define MISSING(name) .name = (void *)entry_##name,
#define MISSING_CREATE(name, ...) MISSING(name)
#include "api/opencl/calls.def"
};
