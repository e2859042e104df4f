// What only the simulator does. Link with -lcuda. The first argument names the scenario.
#include "check.h"

// Prints the result and the error log.
static void load(const char *path, bool from_memory)
{
    char log[512] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    CUmodule module;
    CUfunction add;
    CUresult result = from_memory ? cuModuleLoadDataEx(&module, read_file(path).c_str(), 2, options, values)
                                  : cuModuleLoad(&module, path);
    if (result == CUDA_SUCCESS)
        result = cuModuleGetFunction(&add, module, "add");
    const char *name;
    OK(cuGetErrorName(result, &name));
    std::printf("%s %s\n", name, log);
}

static void link_object(const char *path)
{
    CUlinkState linker;
    CUmodule module;
    void *cubin;
    OK(cuLinkCreate(0, nullptr, nullptr, &linker));
    OK(cuLinkAddFile(linker, CU_JIT_INPUT_OBJECT, path, 0, nullptr, nullptr));
    OK(cuLinkComplete(linker, &cubin, nullptr));
    OK(cuModuleLoadData(&module, cubin));
    CHECK_ADD(module);
}

static void missing()
{
    const void *table;
    CUuuid id = {};
    CUipcMemHandle handle;
    for (int i = 0; i < 2; i++) {
        GIVES(CUDA_ERROR_NOT_SUPPORTED, cuGetExportTable(&table, &id));
        GIVES(CUDA_ERROR_NOT_SUPPORTED, cuIpcGetMemHandle(&handle, 0));
    }
}

// A kernel touches memory that is mapped but was never made accessible. A library outlives the context.
static void fault(CUcontext context)
{
    CUlibrary library;
    CUkernel add;
    OK(cuLibraryLoadData(&library, ADD_PTX, nullptr, nullptr, 0, nullptr, nullptr, 0));
    OK(cuLibraryGetKernel(&add, library, "add"));
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUdeviceptr base, other;
    CUmemGenericAllocationHandle piece;
    size_t size = 2 << 20, free_bytes, total_bytes;
    OK(cuMemAddressReserve(&base, size, 0, 0, 0));
    OK(cuMemCreate(&piece, size, &properties, 0));
    OK(cuMemMap(base, size, 0, piece, 0));
    OK(launch_add(CUfunction(add), base, 1));
    GIVES(CUDA_ERROR_ILLEGAL_ADDRESS, cuCtxSynchronize());
    GIVES(CUDA_ERROR_ILLEGAL_ADDRESS, cuMemAlloc(&other, 4));
    OK(cuCtxDestroy(context));

    create_context();
    OK(cuMemGetInfo(&free_bytes, &total_bytes));
    EQUAL(total_bytes - free_bytes, size);
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    OK(cuMemSetAccess(base, size, &access, 1));
    OK(launch_add(CUfunction(add), base, 1));
    EQUAL(read_device(base), 101);
}

static void stale_handles()
{
    CUmodule module;
    CUfunction add;
    CUcontext context = create_context();
    OK(cuModuleLoadData(&module, ADD_PTX));
    OK(cuModuleGetFunction(&add, module, "add"));
    OK(cuCtxDestroy(context));
    GIVES(CUDA_ERROR_INVALID_HANDLE, launch_add(add, 0, 0));
    GIVES(CUDA_ERROR_INVALID_HANDLE, cuModuleUnload(module));
    GIVES(CUDA_ERROR_INVALID_CONTEXT, cuCtxPushCurrent(context));
    GIVES(CUDA_ERROR_INVALID_HANDLE, cuLinkDestroy(CUlinkState(8)));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuModuleLoadData(&module, nullptr));
}

int main(int count, char **arguments)
{
    std::string scenario = arguments[1];
    OK(cuInit(0));
    CUcontext context = create_context();
    if (scenario == "load_file" || scenario == "load_data")
        for (int i = 2; i < count; i++)
            load(arguments[i], scenario == "load_data");
    else if (scenario == "link_object")
        link_object(arguments[2]);
    else if (scenario == "missing")
        missing();
    else if (scenario == "fault")
        fault(context);
    else if (scenario == "stale_handles")
        stale_handles();
    else
        failures++;
    return verdict();
}
