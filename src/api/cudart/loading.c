/* Loads the PTX of a binary for the registry. */
#include "api/common/registry.h"

static cudaError_t extract(DeviceCode *code, const Wrapper *wrapper, const char *file, Error *error)
{
    if (wrapper->magic != WRAPPER_MAGIC)
        fail(error, ERROR_INVALID, "what it registered is not a fat binary");
    else if (device_code_add(code, wrapper, UNKNOWN_SIZE, file,
                             device_config(the_device)->gpu_compute_capability, error))
        return cudaSuccess;
    return error->kind == ERROR_INVALID ? cudaErrorInvalidKernelImage : cudaErrorNotSupported;
}

cudaError_t load_device_code(DeviceCode *code, const void *wrapper, const char *file, Module **module,
                             Error *error)
{
    if (wrapper && code->texts.count == 0)
        TRY(extract(code, wrapper, file, error));
    *module = device_load_ptx(the_device, code->texts.items, code->texts.count, error);
    if (*module)
        return cudaSuccess;
    return error->kind == ERROR_NO_MEMORY ? cudaErrorMemoryAllocation : cudaErrorInvalidPtx;
}

uint32_t device_code_registers(const DeviceCode *code, const char *symbol)
{
    return cubin_registers(&code->cubin, symbol);
}

void report_unloadable(const char *name, const Error *error)
{
    device_report(the_device, STOP_UNSUPPORTED, "cannot load the device code of %s: %s", name,
                  error->message);
}
