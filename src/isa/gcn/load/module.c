/* A code object as a Module. */
#include "isa/decoded.h"
#include "isa/gcn/kernel.h"
#include "isa/gcn/load/bundle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Module module;
    Arena arena;
    const Config *config;
    AddressSpace *memory;
    CodeObject object;
    Decoded *decoded; /* in the order of the metadata */
} GcnModule;

static const Kernel *find_kernel(Module *base, const char *symbol, Error *error)
{
    GcnModule *module = (GcnModule *)base;
    const CodeObject *object = &module->object;
    LIST_EACH(metadata, object->metadata.kernels) {
        if (strcmp(metadata->name, symbol) != 0)
            continue;
        Decoded *decoded = &module->decoded[metadata - object->metadata.kernels.items];
        if (!decoded_is_known(decoded) &&
            !(decoded->kernel =
                  gcn_kernel_decode(base, object, metadata, module->config, &module->arena, error)))
            fail(error, error->kind, "%s: kernel %s: %s", object->name, symbol, error->message);
        return decoded_result(decoded, &module->arena, error);
    }
    fail(error, ERROR_NOT_FOUND, "%s has no kernel %s", object->name, symbol);
    return NULL;
}

/* Under a managed variable's own name, HIP's kernels find a pointer to it. */
static const ObjectSymbol *managed_storage(const CodeObject *object, const char *name)
{
    char *storage = allocate(strlen(name) + sizeof ".managed", 1);
    sprintf(storage, "%s.managed", name);
    const ObjectSymbol *symbol = code_object_symbol(object, storage);
    free(storage);
    return symbol;
}

static void point_at_managed_variables(const CodeObject *object)
{
    LIST_EACH(pointer, object->symbols) {
        const ObjectSymbol *storage = managed_storage(object, pointer->name);
        if (storage && pointer->span.end - pointer->span.start == sizeof(Address))
            memcpy(host_pointer(object->base + pointer->span.start),
                   &(Address){object->base + storage->span.start}, sizeof(Address));
    }
}

static bool find_variable(Module *base, const char *name, Address *address, uint64_t *size)
{
    const CodeObject *object = &((GcnModule *)base)->object;
    const ObjectSymbol *symbol = managed_storage(object, name) ?: code_object_symbol(object, name);
    if (!symbol || symbol->is_function)
        return false;
    *address = object->base + symbol->span.start;
    *size = symbol->span.end - symbol->span.start;
    return true;
}

static const char *kernel_symbol(Module *base, size_t index)
{
    const Metadata *metadata = &((GcnModule *)base)->object.metadata;
    return index < metadata->kernels.count ? metadata->kernels.items[index].name : NULL;
}

static void destroy(Module *base)
{
    GcnModule *module = (GcnModule *)base;
    code_object_free(&module->object, module->memory);
    arena_free(&module->arena);
    free(module);
}

static bool check_gpu(const Config *config, Error *error)
{
    if (config_isa(config) != ISA_GCN)
        return fail(error, ERROR_UNSUPPORTED, "it is machine code for AMD's GCN");
    return true;
}

Module *gcn_load(const GcnImage *image, const Config *config, AddressSpace *memory, Error *error)
{
    GcnModule *module = allocate(1, sizeof *module);
    *module = (GcnModule){.module = {find_kernel, find_variable, destroy, kernel_symbol, NULL},
                          .config = config,
                          .memory = memory};
    CodeObject *object = &module->object;
    object->name = arena_string(&module->arena, image->name, strlen(image->name));
    object->processor = config_processor(config);
    GcnImage chosen = *image;
    if (check_gpu(config, error) && bundle_choose(&chosen, config_processor_name(config), error) &&
        code_object_load(object, &chosen, memory, &module->arena, error)) {
        point_at_managed_variables(object);
        module->decoded = arena_allocate(&module->arena, object->metadata.kernels.count, sizeof(Decoded));
        return &module->module;
    }
    fail(error, error->kind, "%s: cannot load the code object on %s: %s", image->name,
         config_processor_name(config), error->message);
    destroy(&module->module);
    return NULL;
}
