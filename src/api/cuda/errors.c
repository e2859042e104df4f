/* The driver's error codes and their words. */
#include "api/cuda/driver.h"

typedef struct {
    int code;
    const char *name;
} ErrorName;

static const char *name_of(int code)
{
    static const ErrorName names[] = {
#define ERROR(code, name) {code, #name},
#include "api/cuda/errors.def"
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].code == code)
            return names[i].name;
    return NULL;
}

/* An error that both APIs have has one number. The runtime's others are kinds of bad argument. */
CUresult result_of_error(cudaError_t error)
{
    if (error == cudaErrorInvalidDeviceFunction)
        return CUDA_ERROR_INVALID_HANDLE;
    return error == cudaSuccess || name_of(error) ? (CUresult)error : CUDA_ERROR_INVALID_VALUE;
}

cudaError_t driver_error_name(int code, const char **name)
{
    TRY(ANSWER(name, name_of(code)));
    return *name ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t driver_error_string(int code, const char **description)
{
    TRY(driver_error_name(code, description));
    const char *words = api_error_string((cudaError_t)code);
    if (words != api_error_name((cudaError_t)code))
        *description = words;
    return cudaSuccess;
}
