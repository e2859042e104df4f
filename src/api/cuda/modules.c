/* Modules, libraries and the linker. Modules and libraries are both the registry's binaries. */
#include <stdio.h>
#include <string.h>

#include "api/common/handles.h"
#include "api/cuda/driver.h"

enum { LAST_JIT_OPTION = 34, LAST_LIBRARY_OPTION = CU_LIBRARY_BINARY_IS_PRESERVED };

static void **option(JitOptions options, int name)
{
    for (unsigned i = 0; i < options.count; i++)
        if (options.names[i] == name)
            return &options.values[i];
    return NULL;
}

static unsigned number_option(JitOptions options, int name)
{
    void **value = option(options, name);
    return value ? (unsigned)(uintptr_t)*value : 0;
}

/* The options that are not read anywhere in this file tune machine code, and cannot change a result. */
static cudaError_t check_options(JitOptions options)
{
    if (options.count > 0 && (!options.names || !options.values))
        return cudaErrorInvalidValue;
    for (unsigned i = 0; i < options.count; i++)
        if ((unsigned)options.names[i] > LAST_JIT_OPTION)
            return cudaErrorInvalidValue;
    if (number_option(options, CU_JIT_GLOBAL_SYMBOL_COUNT))
        return unsupported("CU_JIT_GLOBAL_SYMBOL_NAMES");
    return cudaSuccess;
}

/* A log's size comes back as how much of it was filled. */
static void write_log(JitOptions options, int buffer_name, int size_name, const char *text)
{
    void **buffer = option(options, buffer_name);
    unsigned size = number_option(options, size_name);
    if (buffer && *buffer && size > 0) {
        snprintf(*buffer, size, "%s", text);
        *option(options, size_name) = host_pointer(strlen(*buffer));
    }
}

/* Tells the program, and the user, how a load or a link ended. */
static cudaError_t conclude(cudaError_t result, const char *name, const Error *error, JitOptions options)
{
    write_log(options, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    write_log(options, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
              result ? error->message : "");
    if (option(options, CU_JIT_WALL_TIME))
        *option(options, CU_JIT_WALL_TIME) = NULL; /* 0.0f: the host's work takes no simulated time */
    if (result != cudaSuccess && result != cudaErrorMemoryAllocation && result != cudaErrorFileNotFound)
        report_unloadable(name, error);
    return result;
}

static cudaError_t add_code(DeviceCode *code, int type, const void *image, size_t size, const char *name,
                            Error *error)
{
    unsigned architecture = device_config(the_device)->gpu_compute_capability;
    if ((type == CU_JIT_INPUT_OBJECT ? device_code_add_object : device_code_add)(code, image, size, name,
                                                                                 architecture, error))
        return cudaSuccess;
    return error->kind == ERROR_INVALID ? cudaErrorInvalidKernelImage : cudaErrorNotSupported;
}

static cudaError_t add_file(DeviceCode *code, int type, const char *path, Error *error)
{
    Image file;
    if (!image_read(path, &file, error))
        return cudaErrorFileNotFound;
    cudaError_t result = add_code(code, type, file.bytes, file.size, path, error);
    free(file.bytes);
    return result;
}

cudaError_t driver_load(Binary **binary, const void *image, const char *path, CUcontext owner,
                        JitOptions options)
{
    if (!binary || (!image && !path))
        return cudaErrorInvalidValue;
    TRY(check_options(options));
    const char *name = path ? path : owner ? "module" : "library";
    DeviceCode code = {0};
    Error error;
    cudaError_t result = path ? add_file(&code, CU_JIT_INPUT_FATBINARY, path, &error)
                              : add_code(&code, CU_JIT_INPUT_FATBINARY, image, UNKNOWN_SIZE, name, &error);
    if (result == cudaSuccess)
        result =
            registry_load(&code, name, owner, number_option(options, CU_JIT_MAX_REGISTERS), binary, &error);
    device_code_free(&code);
    return conclude(result, name, &error, options);
}

cudaError_t driver_module_function(const void **function, Binary *binary, const char *name)
{
    if (!function || !name)
        return cudaErrorInvalidValue;
    const void *key;
    TRY(registry_named_function(binary, name, &key));
    return api_function_by_symbol(function, key);
}

cudaError_t driver_module_global(void **address, size_t *size, Binary *binary, const char *name)
{
    if (!name || (!address && !size))
        return cudaErrorInvalidValue;
    Module *module;
    TRY(registry_module(binary, &module));
    Address found;
    uint64_t bytes;
    if (!module->variable(module, name, &found, &bytes))
        return cudaErrorSymbolNotFound;
    if (address)
        *address = host_pointer(found);
    if (size)
        *size = bytes;
    return cudaSuccess;
}

typedef LIST(const void *) Keys;

/* Every kernel's name follows the word .entry. The module says which such words, as in comments, are not one.
 */
static void push_kernels(Binary *binary, const PtxText *ptx, Keys *keys)
{
    const char *word = ".entry", *end = ptx->text + ptx->length;
    for (const char *at = ptx->text; (at = memmem(at, (size_t)(end - at), word, strlen(word)));) {
        at += strlen(word);
        at += strspn(at, " \t\r\n");
        char *name = strndup(at, strcspn(at, " \t\r\n({;/"));
        const void *key;
        bool is_new = registry_named_function(binary, name, &key) == cudaSuccess;
        LIST_EACH(known, *keys)
            is_new = is_new && *known != key;
        if (is_new)
            LIST_PUSH(*keys, key);
        free(name);
    }
}

static cudaError_t list_kernels(Binary *binary, const void **kernels, unsigned room, unsigned *count)
{
    Module *module;
    TRY(registry_module(binary, &module));
    Keys keys = {0};
    LIST_EACH(text, registry_code(binary)->texts)
        push_kernels(binary, text, &keys);
    for (size_t i = 0; i < min_u64(room, keys.count); i++)
        kernels[i] = keys.items[i];
    *count = (unsigned)keys.count;
    free(keys.items);
    return cudaSuccess;
}

cudaError_t api_library_kernel_count(unsigned *count, void *library)
{
    return count ? list_kernels(library, NULL, 0, count) : cudaErrorInvalidValue;
}

cudaError_t api_library_kernels(const void **kernels, unsigned room, void *library)
{
    unsigned count;
    return kernels ? list_kernels(library, kernels, room, &count) : cudaErrorInvalidValue;
}

/* One says that the image will outlive the library, and the other is for GPUs with unified function pointers.
 */
static cudaError_t check_library_options(const int *names, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (!names || (unsigned)names[i] > LAST_LIBRARY_OPTION)
            return cudaErrorInvalidValue;
    return cudaSuccess;
}

cudaError_t api_library_load(void **library, const void *image, const int *jit_names, void **jit_values,
                             unsigned jit_count, const int *names, void **values, unsigned count)
{
    TRY(check_library_options(names, count));
    return driver_load((Binary **)library, image, NULL, NULL, (JitOptions){jit_count, jit_names, jit_values});
}

cudaError_t api_library_load_file(void **library, const char *path, const int *jit_names, void **jit_values,
                                  unsigned jit_count, const int *names, void **values, unsigned count)
{
    TRY(check_library_options(names, count));
    return driver_load((Binary **)library, NULL, path, NULL, (JitOptions){jit_count, jit_names, jit_values});
}

cudaError_t api_library_unload(void *library) { return registry_unload(library); }

cudaError_t api_library_kernel(const void **kernel, void *library, const char *name)
{
    return driver_module_function(kernel, library, name);
}

cudaError_t api_library_global(void **address, size_t *size, void *library, const char *name)
{
    return driver_module_global(address, size, library, name);
}

cudaError_t api_library_managed(void **address, size_t *size, void *library, const char *name)
{
    device_expect_polling(the_device);
    return driver_module_global(address, size, library, name);
}

/* Linking gathers the inputs' PTX into a cubin that has no machine code. */
typedef struct {
    JitOptions options; /* the program keeps the values alive, since the logs' sizes are written to them */
    DeviceCode code;
    Image cubin;
} Linker;

static Handles linkers;

cudaError_t driver_link_create(JitOptions options, void **handle)
{
    if (!handle)
        return cudaErrorInvalidValue;
    TRY(check_options(options));
    Linker *linker = allocate(1, sizeof *linker);
    int *names = allocate(options.count + 1, sizeof *names);
    for (unsigned i = 0; i < options.count; i++)
        names[i] = options.names[i];
    linker->options = (JitOptions){options.count, names, options.values};
    *handle = handle_create(&linkers, linker);
    return cudaSuccess;
}

static cudaError_t linker_of(void *handle, Linker **linker)
{
    *linker = handle_find(&linkers, handle);
    return *linker ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

static cudaError_t check_input(int type, const void *input, JitOptions options)
{
    if (type == CU_JIT_INPUT_LIBRARY || type == CU_JIT_INPUT_NVVM)
        return unsupported("linking an archive or NVVM code");
    return !input || (unsigned)type > CU_JIT_INPUT_OBJECT ? cudaErrorInvalidValue : check_options(options);
}

cudaError_t driver_link_add(void *handle, int type, const void *image, size_t size, const char *name,
                            JitOptions options)
{
    Linker *linker;
    TRY(linker_of(handle, &linker));
    TRY(check_input(type, image, options));
    name = name ? name : "input";
    Error error;
    cudaError_t result = add_code(&linker->code, type, image, size, name, &error);
    return result ? conclude(result, name, &error, linker->options) : cudaSuccess;
}

cudaError_t driver_link_add_file(void *handle, int type, const char *path, JitOptions options)
{
    Linker *linker;
    TRY(linker_of(handle, &linker));
    TRY(check_input(type, path, options));
    Error error;
    cudaError_t result = add_file(&linker->code, type, path, &error);
    return result ? conclude(result, path, &error, linker->options) : cudaSuccess;
}

/* Loads the inputs once, so that a mistake is reported now and under its input's name. */
static cudaError_t try_loading(const DeviceCode *code, Error *error)
{
    Module *module = device_load_ptx(the_device, code->texts.items, code->texts.count, error);
    if (!module)
        return error->kind == ERROR_NO_MEMORY ? cudaErrorMemoryAllocation : cudaErrorInvalidPtx;
    device_unload(the_device, module);
    return cudaSuccess;
}

cudaError_t driver_link_complete(void *handle, void **cubin, size_t *size)
{
    Linker *linker;
    TRY(linker_of(handle, &linker));
    if (!cubin || linker->code.texts.count == 0)
        return cudaErrorInvalidValue;
    Error error;
    TRY(conclude(try_loading(&linker->code, &error), "a link", &error, linker->options));
    if (!linker->cubin.bytes) {
        linker->cubin = cubin_empty();
        LIST_EACH(text, linker->code.texts)
            cubin_add_ptx(&linker->cubin, text->text, text->length);
    }
    *cubin = linker->cubin.bytes;
    if (size)
        *size = linker->cubin.size;
    return cudaSuccess;
}

cudaError_t driver_link_destroy(void *handle)
{
    Linker *linker;
    TRY(linker_of(handle, &linker));
    handle_destroy(&linkers, handle);
    device_code_free(&linker->code);
    free((int *)linker->options.names);
    free(linker->cubin.bytes);
    free(linker);
    return cudaSuccess;
}
