#include "api/cudart/registry.h"

#include <dlfcn.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/cudart/fatbin.h"

enum { WRAPPER_MAGIC = 0x466243b1, WRAPPER_LINKED = 2 };

/* Given a choice, PTX for a later architecture is passed over, since it may use instructions that Heddle
 * lacks. */
enum { LATEST_PTX_TARGET = 89 };

typedef struct {
    uint32_t magic, version;
    const void *container;
    const void *const *objects; /* after linking with -rdc, the containers that hold the PTX; ends in NULL */
} Wrapper;

struct Binary {
    const Wrapper *wrapper;
    char *file; /* the executable or library that holds it, for messages */
    LIST(Function *) functions;
    LIST(Variable *) variables;
    Module *module;
    cudaError_t load_error;
    Image cubin;
    Binary *next;
};

static Binary *binaries;

/* Search trees. Functions and variables both start with their key. */
static void *functions, *variables;
static LIST(Variable *) managed_variables;

static int compare_keys(const void *a, const void *b)
{
    uintptr_t left = *(const uintptr_t *)a, right = *(const uintptr_t *)b;
    return (left > right) - (left < right);
}

static void *find(void **tree, const void *key)
{
    void **node = tfind(&key, tree, compare_keys);
    return node ? *node : NULL;
}

/* A template's stub is registered by every file that uses it, and only the first is in the tree. */
static void forget(void **tree, void *item)
{
    if (find(tree, *(const void **)item) == item)
        tdelete(item, tree, compare_keys);
    free(item);
}

Binary *api_register_binary(const void *wrapper)
{
    Binary *binary = allocate(1, sizeof *binary);
    Dl_info holder;
    binary->file = strdup(dladdr(wrapper, &holder) ? basename(holder.dli_fname) : "the program");
    binary->wrapper = wrapper;
    runtime_lock();
    binary->next = binaries;
    binaries = binary;
    runtime_unlock();
    return binary;
}

/* Loading waits for the first use. */
void api_register_binary_end(Binary *binary) {}

void api_register_function(Binary *binary, const void *stub, const char *unused, const char *symbol)
{
    Function *function = allocate(1, sizeof *function);
    *function = (Function){.key = stub, .binary = binary, .symbol = symbol};
    runtime_lock();
    LIST_PUSH(binary->functions, function);
    tsearch(function, &functions, compare_keys);
    runtime_unlock();
}

static void add_variable(Variable description)
{
    Variable *variable = allocate(1, sizeof *variable);
    *variable = description;
    runtime_lock();
    LIST_PUSH(variable->binary->variables, variable);
    if (variable->managed)
        LIST_PUSH(managed_variables, variable);
    tsearch(variable, &variables, compare_keys);
    runtime_unlock();
}

void api_register_variable(Binary *binary, void *shadow, const char *unused, const char *symbol, int external,
                           size_t size, int constant)
{
    if (!external)
        add_variable((Variable){shadow, binary, symbol, size, .constant = constant});
}

void api_register_managed_variable(Binary *binary, void **pointer, const char *unused, const char *symbol,
                                   int external, size_t size)
{
    add_variable((Variable){pointer, binary, symbol, size, .managed = true});
}

void api_unregister_binary(Binary *binary)
{
    runtime_lock();
    if (binary->module && !runtime_is_forked())
        device_unload(the_device, binary->module);
    Binary **link = &binaries;
    while (*link != binary)
        link = &(*link)->next;
    *link = binary->next;
    size_t kept = 0;
    LIST_EACH(variable, managed_variables)
        if ((*variable)->binary != binary)
            managed_variables.items[kept++] = *variable;
    managed_variables.count = kept;
    LIST_EACH(function, binary->functions)
        forget(&functions, *function);
    LIST_EACH(variable, binary->variables)
        forget(&variables, *variable);
    runtime_unlock();
    free(binary->functions.items);
    free(binary->variables.items);
    free(binary->cubin.bytes);
    free(binary->file);
    free(binary);
}

typedef LIST(PtxText) PtxTexts;

static bool add_ptx(const Binary *binary, const void *container, PtxTexts *texts, Error *error)
{
    unsigned target = min_u64(device_config(the_device)->gpu_compute_capability, LATEST_PTX_TARGET);
    Image ptx;
    if (!fatbin_extract(container, IMAGE_PTX, target, &ptx, error))
        return false;
    if (ptx.bytes) {
        char name[256];
        snprintf(name, sizeof name, "%s.%zu.sm_%u.ptx", binary->file, texts->count + 1, ptx.architecture);
        LIST_PUSH(*texts, (PtxText){strdup(name), ptx.bytes, ptx.size});
    }
    return true;
}

static bool extract(Binary *binary, PtxTexts *texts, Error *error)
{
    const Wrapper *wrapper = binary->wrapper;
    if (wrapper->magic != WRAPPER_MAGIC)
        return fail(error, ERROR_INVALID, "what it registered is not a fat binary");
    if (wrapper->version == WRAPPER_LINKED) {
        for (const void *const *object = wrapper->objects; *object; object++)
            if (!add_ptx(binary, *object, texts, error))
                return false;
    } else if (!add_ptx(binary, wrapper->container, texts, error)) {
        return false;
    }
    unsigned architecture = device_config(the_device)->gpu_compute_capability;
    return binary->cubin.bytes ||
           fatbin_extract(wrapper->container, IMAGE_CUBIN, architecture, &binary->cubin, error);
}

static cudaError_t load_module(Binary *binary, Error *error)
{
    PtxTexts texts = {0};
    cudaError_t result = cudaSuccess;
    if (!extract(binary, &texts, error)) {
        result = cudaErrorInvalidKernelImage;
    } else if (texts.count == 0) {
        fail(error, ERROR_UNSUPPORTED,
             "it has only machine code, and Heddle runs PTX. Rebuild it with nvcc -arch=sm_80, or add "
             "-gencode arch=compute_80,code=compute_80");
        result = cudaErrorNoKernelImageForDevice;
    } else if (!(binary->module = device_load_ptx(the_device, texts.items, texts.count, error))) {
        result = error->kind == ERROR_NO_MEMORY ? cudaErrorMemoryAllocation : cudaErrorInvalidPtx;
    }
    LIST_EACH(text, texts) {
        free((char *)text->name);
        free((char *)text->text);
    }
    free(texts.items);
    return result;
}

static cudaError_t load(Binary *binary)
{
    if (binary->module || binary->load_error)
        return binary->load_error;
    Error error;
    cudaError_t result = load_module(binary, &error);
    if (result == cudaErrorMemoryAllocation)
        return result; /* the program may free some and try again */
    if (result != cudaSuccess) {
        device_report(the_device, STOP_UNSUPPORTED, "cannot load the device code of %s: %s", binary->file,
                      error.message);
        return binary->load_error = result;
    }
    LIST_EACH(item, binary->variables) {
        Variable *variable = *item;
        if (!binary->module->variable(binary->module, variable->symbol, &variable->address, &variable->size))
            variable->address = 0;
        if (variable->managed) {
            *(void **)variable->key = host_pointer(variable->address);
            device_expect_polling(the_device);
        }
    }
    return cudaSuccess;
}

/* Called before the host's first use of a managed variable. */
char api_init_module(Binary *binary)
{
    cudaError_t refusal = call_begin(caller, NEEDS_DEVICE);
    return call_end(refusal ? refusal : load(binary), NEEDS_DEVICE) == cudaSuccess;
}

void registry_reset(void)
{
    for (Binary *binary = binaries; binary; binary = binary->next) {
        bool was_loaded = binary->module != NULL;
        binary->module = NULL;
        LIST_EACH(function, binary->functions)
            (*function)->kernel = NULL;
        /* The host will not ask again before it follows its pointer to a managed variable. */
        LIST_EACH(variable, binary->variables)
            if (was_loaded && (*variable)->managed)
                load(binary);
    }
}

static cudaError_t decode(Function *function)
{
    Binary *binary = function->binary;
    TRY(load(binary));
    Error error;
    const Kernel *kernel = device_kernel(the_device, binary->module, function->symbol, &error);
    if (!kernel) {
        device_report(the_device, STOP_UNSUPPORTED, "cannot run kernel %s: %s", function->symbol,
                      error.message);
        return error.kind == ERROR_INVALID     ? cudaErrorInvalidPtx
               : error.kind == ERROR_NOT_FOUND ? cudaErrorNoKernelImageForDevice
                                               : cudaErrorNotSupported;
    }
    uint32_t registers = cubin_registers(&binary->cubin, function->symbol);
    uint64_t shared_bytes = min_u64(DEFAULT_SHARED_BYTES, max_block_shared_bytes());
    function->kernel = kernel;
    function->registers = registers ? registers : kernel->registers;
    function->max_dynamic_shared_bytes = (int)(shared_bytes - min_u64(kernel->shared_bytes, shared_bytes));
    function->carveout_percent = cudaSharedmemCarveoutDefault;
    function->cache_config = cudaFuncCachePreferNone;
    return cudaSuccess;
}

cudaError_t registry_function(const void *stub, Function **function)
{
    *function = find(&functions, stub);
    if (!*function)
        return stub ? cudaErrorInvalidResourceHandle : cudaErrorInvalidDeviceFunction;
    return (*function)->kernel ? cudaSuccess : decode(*function);
}

/* A kernel's handle is its stub, so every call takes either. */
cudaError_t api_get_kernel(cudaKernel_t *kernel, const void *stub)
{
    if (!kernel)
        return cudaErrorInvalidValue;
    if (!find(&functions, stub))
        return cudaErrorInvalidDeviceFunction;
    *kernel = (cudaKernel_t)stub;
    return cudaSuccess;
}

static const Variable *managed_variable_at(Address address)
{
    LIST_EACH(variable, managed_variables)
        if ((*variable)->binary->module && address - (*variable)->address < (*variable)->size)
            return *variable;
    return NULL;
}

bool registry_is_managed(Address address) { return managed_variable_at(address) != NULL; }

cudaError_t registry_variable(const void *shadow, const Variable **variable)
{
    /* The program names a managed variable by the variable's own address. */
    *variable = find(&variables, shadow);
    if (!*variable)
        *variable = managed_variable_at((Address)shadow);
    if (!*variable)
        return cudaErrorInvalidSymbol;
    TRY(load((*variable)->binary));
    return (*variable)->address ? cudaSuccess : cudaErrorInvalidSymbol;
}

uint64_t registry_constant_bytes(const Binary *binary)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < binary->variables.count; i++)
        if (binary->variables.items[i]->constant)
            bytes += binary->variables.items[i]->size;
    return bytes;
}
