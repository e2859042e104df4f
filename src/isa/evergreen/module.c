/* An object as a Module. */
#include "isa/decoded.h"
#include "isa/evergreen/object.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Module module;
    Arena arena;
    const char *name;
    const Config *config;
    AddressSpace *memory;
    Object object;
    Address base;
    Decoded *decoded; /* in the order of the object's */
} EvergreenModule;

static const Kernel *find_kernel(Module *base, const char *symbol, Error *error)
{
    EvergreenModule *module = (EvergreenModule *)base;
    for (size_t index = 0; index < module->object.kernel_count; index++) {
        const KernelImage *image = &module->object.kernels[index];
        if (strcmp(image->name, symbol) != 0)
            continue;
        Decoded *decoded = &module->decoded[index];
        if (!decoded_is_known(decoded) &&
            !(decoded->kernel = evergreen_kernel_decode(base, image, module->name, module->config,
                                                        module->memory, &module->arena, error)))
            fail(error, error->kind, "%s: kernel %s: %s", module->name, symbol, error->message);
        return decoded_result(decoded, &module->arena, error);
    }
    fail(error, ERROR_NOT_FOUND, "%s has no kernel %s", module->name, symbol);
    return NULL;
}

/* OpenCL 1.2 has no variables that the host can name. */
static bool find_variable(Module *base, const char *name, Address *address, uint64_t *size) { return false; }

static const char *kernel_symbol(Module *base, size_t index)
{
    const Object *object = &((EvergreenModule *)base)->object;
    return index < object->kernel_count ? object->kernels[index].name : NULL;
}

static void destroy(Module *base)
{
    EvergreenModule *module = (EvergreenModule *)base;
    if (module->base)
        address_space_release(module->memory, module->base);
    arena_free(&module->arena);
    free(module);
}

static bool check_gpu(const Config *config, const Object *object, Error *error)
{
    if (strcmp(object->processor, config_processor_name(config)) != 0)
        return fail(error, ERROR_UNSUPPORTED, "it is for %s", object->processor);
    return true;
}

/* Kernels read their constant tables from this copy. */
static bool copy_to_device(EvergreenModule *module, Error *error)
{
    Object *object = &module->object;
    module->base = address_space_allocate(module->memory, object->size, REGION_MODULE, 0);
    if (!module->base)
        return fail(error, ERROR_NO_MEMORY, "the device has no room for it");
    address_space_describe(module->memory,
                           (Allocation){ALLOCATION_CODE_OBJECT, module->base, object->size, NULL});
    for (size_t index = 0; index < object->pointer_count; index++) {
        uint32_t pointer;
        memcpy(&pointer, object->bytes + object->pointers[index], sizeof pointer);
        pointer += (uint32_t)(module->base - NARROW_WINDOW_BASE);
        memcpy(object->bytes + object->pointers[index], &pointer, sizeof pointer);
    }
    memcpy(host_pointer(module->base), object->bytes, object->size);
    return true;
}

Module *evergreen_load(const EvergreenImage *image, const Config *config, AddressSpace *memory, Error *error)
{
    EvergreenModule *module = allocate(1, sizeof *module);
    *module = (EvergreenModule){.module = {find_kernel, find_variable, destroy, kernel_symbol, NULL},
                                .config = config,
                                .memory = memory};
    module->name = arena_string(&module->arena, image->name, strlen(image->name));
    if (object_read(&module->object, image, &module->arena, error) &&
        check_gpu(config, &module->object, error) && copy_to_device(module, error)) {
        module->decoded = arena_allocate(&module->arena, module->object.kernel_count, sizeof(Decoded));
        return &module->module;
    }
    fail(error, error->kind, "%s: cannot load the object on %s: %s", image->name,
         config_processor_name(config), error->message);
    destroy(&module->module);
    return NULL;
}

bool evergreen_disassemble(const EvergreenImage *image, const char *name, FILE *out, Error *error)
{
    Arena arena = {0};
    Object object;
    bool is_read = object_read(&object, image, &arena, error);
    for (size_t index = 0; is_read && index < object.kernel_count; index++) {
        const KernelImage *kernel = &object.kernels[index];
        if (name && strcmp(name, kernel->name) != 0)
            continue;
        fprintf(out, "%s: ; %u registers, %u stack entries, %u bytes of local memory\n", kernel->name,
                kernel->gprs, kernel->stack_entries, kernel->shared_bytes);
        print_program(out, kernel->program);
    }
    arena_free(&arena);
    return is_read;
}
