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

// A graph outlives its kernel's module, and runs again once it is given another's.
static void unloaded_from_graph()
{
    CUmodule module;
    CUdeviceptr out;
    unsigned amount = 1;
    void *arguments[] = {&out, &amount};
    CUDA_KERNEL_NODE_PARAMS kernel = {nullptr, 1, 1, 1, 1, 1, 1, 0, arguments}, asked;
    CUgraph graph, parent, clone;
    CUgraphNode node, child;
    CUgraphExec exec, nested, late;
    OK(cuMemAlloc(&out, 4));
    OK(cuMemsetD8(out, 0, 4));
    OK(cuModuleLoadData(&module, ADD_PTX));
    OK(cuModuleGetFunction(&kernel.func, module, "add"));
    OK(cuGraphCreate(&graph, 0));
    OK(cuGraphCreate(&parent, 0));
    OK(cuGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
    OK(cuGraphAddChildGraphNode(&child, parent, nullptr, 0, graph));
    OK(cuGraphInstantiate(&exec, graph, 0));
    OK(cuGraphInstantiate(&nested, parent, 0));
    OK(cuGraphLaunch(exec, nullptr));
    OK(cuModuleUnload(module));
    GIVES(CUDA_ERROR_INVALID_HANDLE, cuGraphLaunch(exec, nullptr));
    GIVES(CUDA_ERROR_INVALID_HANDLE, cuGraphLaunch(nested, nullptr));
    OK(cuGraphClone(&clone, parent));
    GIVES(CUDA_ERROR_INVALID_HANDLE, cuGraphInstantiate(&late, clone, 0));
    OK(cuGraphKernelNodeGetParams(node, &asked));
    TRUE(!asked.func);

    OK(cuModuleLoadData(&module, ADD_PTX));
    OK(cuModuleGetFunction(&kernel.func, module, "add"));
    OK(cuGraphExecKernelNodeSetParams(exec, node, &kernel));
    OK(cuGraphLaunch(exec, nullptr));
    EQUAL(read_device(out), 202);
}

// Before sm_20, subnormals are flushed and mad names no rounding.
static void old_ptx()
{
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr out;
    void *arguments[] = {&out};
    OK(cuMemAlloc(&out, 16));
    OK(cuModuleLoadData(&module, R"(.version 1.4
        .target sm_10, map_f64_to_f32
        .entry singles(.param .u64 out) { .reg .u64 %p; .reg .f32 %f; ld.param.u64 %p, [out];
            mad.f32 %f, 0f3f800800, 0f3f800800, -1.0; st.global.f32 [%p], %f;
            add.f32 %f, 0f00000001, 0f00000001; st.global.f32 [%p + 4], %f;
            div.full.f32 %f, 1.0, 4.0; st.global.f32 [%p + 8], %f;
            sqrt.approx.f32 %f, %f; st.global.f32 [%p + 12], %f;
            exit; }
        .entry doubles { .reg .f64 %d; add.f64 %d, 1.0, 1.0; exit; })"));
    OK(cuModuleGetFunction(&kernel, module, "singles"));
    OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    EQUAL(read_device(out), 0x3a000400);
    EQUAL(read_device(out + 4), 0);
    TRUE(read_device<float>(out + 8) == 0.25f && read_device<float>(out + 12) == 0.5f);
    GIVES(CUDA_ERROR_NOT_SUPPORTED, cuModuleGetFunction(&kernel, module, "doubles"));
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
    else if (scenario == "unloaded_from_graph")
        unloaded_from_graph();
    else if (scenario == "old_ptx")
        old_ptx();
    else
        failures++;
    return verdict();
}
