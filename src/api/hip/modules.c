/* Code objects: those that the program registers, and those that it loads by calls. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/common/registry.h"
#include "base/input_limits.h"

enum { WRAPPER_MAGIC = 0x48495046 };

typedef struct {
    uint32_t magic, version;
    const void *bundle;
} Wrapper;

/* Of the modules that calls load, which a reset unloads. */
static const char owner;

void note_reset(void) { registry_unload_owned(&owner); }
uint32_t device_code_registers(const DeviceCode *code, const char *symbol) { return 0; }

hipError_t load_device_code(DeviceCode *code, const void *wrapper, const char *file, Module **module,
                            Error *error)
{
    const Wrapper *registered = wrapper;
    if (registered && registered->magic != WRAPPER_MAGIC) {
        fail(error, ERROR_INVALID, "what it registered is not a fat binary");
        return hipErrorInvalidImage;
    }
    *module = device_load_gcn(the_device, registered ? &(GcnImage){file, registered->bundle, SIZE_MAX} : code,
                              error);
    if (*module)
        return hipSuccess;
    return error->kind == ERROR_NO_MEMORY     ? hipErrorOutOfMemory
           : error->kind == ERROR_UNSUPPORTED ? hipErrorNoBinaryForGpu
                                              : hipErrorInvalidImage;
}

/* The loader's message has the name. */
void report_unloadable(const char *name, const Error *error)
{
    device_report(the_device, STOP_UNSUPPORTED, "%s", error->message);
}

/* The host follows its pointer to the variable without asking, so the binary is loaded at once. */
void own_register_managed_variable(Binary *binary, void **pointer, void *initial, const char *symbol,
                                   size_t size)
{
    api_register_managed_variable(binary, pointer, NULL, symbol, false, size);
    if (!api_init_module(binary) || !*pointer)
        *pointer = initial;
}

/* A texture or surface reference matters only once a call binds it. */
void own_register_reference(void) {}

static hipError_t load(Binary **binary, GcnImage image)
{
    Error error;
    const char *name = image.name;
    if (!binary || !image.bytes)
        return hipErrorInvalidValue;
    hipError_t result = registry_load(&image, name, &owner, 0, binary, &error);
    if (result != hipSuccess && result != hipErrorOutOfMemory)
        report_unloadable(name, &error);
    return result;
}

hipError_t own_module_load_data(Binary **binary, const void *image)
{
    return load(binary, (GcnImage){"a module", image, SIZE_MAX});
}

hipError_t own_module_load(Binary **binary, const char *path)
{
    FILE *file = path ? fopen(path, "rb") : NULL;
    if (!file)
        return path ? hipErrorFileNotFound : hipErrorInvalidValue;
    LIST(char) bytes = {0};
    do {
        LIST_RESERVE(bytes, bytes.count + BUFSIZ);
        bytes.count += fread(bytes.items + bytes.count, 1, BUFSIZ, file);
    } while (!feof(file) && !ferror(file) && bytes.count <= MAX_IMAGE_BYTES);
    fclose(file);
    hipError_t result = load(binary, (GcnImage){path, bytes.items, bytes.count});
    free(bytes.items);
    return result;
}

hipError_t own_module_function(const void **key, Binary *binary, const char *symbol)
{
    if (!key || !symbol)
        return hipErrorInvalidValue;
    Function *function;
    TRY(registry_named_function(binary, symbol, key));
    return registry_function(*key, &function);
}

hipError_t own_module_global(void **pointer, size_t *size, Binary *binary, const char *symbol)
{
    Module *module;
    Address address;
    uint64_t bytes;
    TRY(registry_module(binary, &module));
    if (!symbol)
        return hipErrorInvalidValue;
    if (!module->variable(module, symbol, &address, &bytes))
        return hipErrorNotFound;
    if (pointer)
        *pointer = host_pointer(address);
    if (size)
        *size = bytes;
    return hipSuccess;
}
