/* NVRTC's cubins, with their PTX added. */
#include <stdlib.h>
#include <string.h>

#include "api/cuda/compilers/interpose.h"
#include "api/cudart/cubin.h"

/* nvrtcResult. The build does not need NVRTC's header. */
enum { SUCCESS = 0, INVALID_INPUT = 3, INTERNAL_ERROR = 11 };

static int fetch(void *program, const char *size_call, const char *bytes_call, Image *image)
{
    int (*get_size)(void *, size_t *) = nvidia_function(size_call);
    int (*get_bytes)(void *, char *) = nvidia_function(bytes_call);
    int result = get_size && get_bytes ? get_size(program, &image->size) : INTERNAL_ERROR;
    if (result != SUCCESS || image->size == 0)
        return result;
    image->bytes = allocate(image->size, 1);
    return get_bytes(program, image->bytes);
}

/* A program compiled for a virtual architecture has an empty one. */
static int make_cubin(void *program, Image *cubin)
{
    Image ptx = {0};
    int result = fetch(program, "nvrtcGetCUBINSize", "nvrtcGetCUBIN", cubin);
    if (result == SUCCESS && cubin->bytes &&
        fetch(program, "nvrtcGetPTXSize", "nvrtcGetPTX", &ptx) == SUCCESS && ptx.bytes)
        cubin_add_ptx(cubin, ptx.bytes, strnlen(ptx.bytes, ptx.size));
    free(ptx.bytes);
    return result;
}

EXPORTED int nvrtcGetCUBINSize(void *program, size_t *size)
{
    Image cubin = {0};
    int result = size ? make_cubin(program, &cubin) : INVALID_INPUT;
    if (result == SUCCESS)
        *size = cubin.size;
    free(cubin.bytes);
    return result;
}

EXPORTED int nvrtcGetCUBIN(void *program, char *bytes)
{
    Image cubin = {0};
    int result = bytes ? make_cubin(program, &cubin) : INVALID_INPUT;
    if (result == SUCCESS && cubin.bytes)
        memcpy(bytes, cubin.bytes, cubin.size);
    free(cubin.bytes);
    return result;
}
