/* Loading: parses the texts, resolves names between them, and places their variables. */
#include "isa/ptx/module.h"

#include "exec/access.h"
#include "isa/ptx/run/ptx_kernel.h"
#include "isa/ptx/texture/references.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A table holds functions or variables, and both start with their name. */
_Static_assert(offsetof(PtxFunction, name) == 0, "a function starts with its name");
_Static_assert(offsetof(PtxVariable, name) == 0, "a variable starts with its name");

static const char *name_of(const void *symbol) { return *(const char *const *)symbol; }
static hashval_t hash_name(const void *symbol) { return htab_hash_string(name_of(symbol)); }
static int have_same_name(const void *a, const void *b) { return strcmp(name_of(a), name_of(b)) == 0; }

static htab_t new_table(void)
{
    return htab_create_alloc(0, hash_name, have_same_name, NULL, allocate, free);
}
static void *find_name(htab_t table, const char *name) { return htab_find(table, &name); }
static void set_name(htab_t table, void *symbol) { *htab_find_slot(table, symbol, INSERT) = symbol; }

/* Of two definitions of a name, the stronger counts. An internal one is listed only so that the host can find
 * it. */
static int strength(PtxLinkage linkage) { return linkage == LINK_VISIBLE ? 2 : linkage != LINK_INTERNAL; }

static void link_functions(PtxModule *module)
{
    LIST_EACH(item, module->functions) {
        PtxFunction *function = *item, *rival = find_name(module->function_names, function->name);
        if ((function->has_body || function->alias_of) &&
            (!rival || strength(function->linkage) > strength(rival->linkage)))
            set_name(module->function_names, function);
    }
    LIST_EACH(item, module->functions) {
        PtxFunction *function = *item, *named = find_name(module->function_names, function->name);
        function->definition =
            function->linkage != LINK_INTERNAL && named && strength(named->linkage) ? named : function;
    }
    LIST_EACH(item, module->functions)
        if ((*item)->definition->alias_of)
            (*item)->definition = (*item)->definition->alias_of->definition;
    LIST_EACH(item, module->functions)
        if ((*item)->is_kernel && find_name(module->function_names, (*item)->name) == *item)
            LIST_PUSH(module->kernels, (*item)->name);
}

static void link_variables(PtxModule *module)
{
    LIST_EACH(item, module->variables) {
        PtxVariable *variable = *item, *rival = find_name(module->variable_names, variable->name);
        if (variable->linkage != LINK_EXTERN &&
            (!rival || strength(variable->linkage) > strength(rival->linkage)))
            set_name(module->variable_names, variable);
    }
    LIST_EACH(item, module->variables) {
        PtxVariable *variable = *item, *named = find_name(module->variable_names, variable->name);
        variable->definition =
            variable->linkage != LINK_INTERNAL && named && strength(named->linkage) ? named : variable;
    }
}

static bool lives_in_device_memory(const PtxVariable *variable)
{
    return (variable->space == PTX_GLOBAL || variable->space == PTX_CONST) &&
           variable->definition == variable && variable->linkage != LINK_EXTERN;
}

static bool place_variable(PtxModule *module, PtxVariable *variable, Error *error)
{
    enum { ALLOCATION_ALIGNMENT = 512 };
    if (is_reference(variable))
        variable->size = sizeof(StoredDescriptor);
    uint64_t slack = variable->align > ALLOCATION_ALIGNMENT ? variable->align : 0;
    Address base = address_space_allocate(module->memory, max_u64(variable->size, 1) + slack, REGION_MODULE,
                                          variable->space == PTX_CONST ? REGION_HOLDS_CONSTANTS : 0);
    if (!base)
        return fail(error, ERROR_NO_MEMORY, "the device has no room for the %" PRIu64 " bytes of %s",
                    variable->size, variable->name);
    LIST_PUSH(module->allocations, base);
    variable->address = round_up(base, max_u64(slack, 1));
    AllocationKind kind = variable->space == PTX_CONST ? ALLOCATION_CONSTANT : ALLOCATION_VARIABLE;
    address_space_describe(module->memory,
                           (Allocation){kind, variable->address, variable->size, variable->name});
    return true;
}

static bool initialize_variable(const PtxVariable *variable, Error *error)
{
    if (is_reference(variable))
        return reference_initialize(variable, error);
    uint8_t *memory = host_pointer(variable->address);
    if (variable->initial_size)
        memcpy(memory, variable->initial, variable->initial_size);
    for (uint32_t index = 0; index < variable->relocation_count; index++) {
        const PtxRelocation *relocation = &variable->relocations[index];
        if (relocation->function)
            relocation->function->definition->address_taken = true;
        else if (!lives_in_device_memory(relocation->variable->definition))
            return fail(error, ERROR_INVALID,
                        "%s is initialised with the address of %s, which is not defined in device memory",
                        variable->name, relocation->variable->name);
        Address target = relocation->function ? function_address(relocation->function->definition->number)
                                              : relocation->variable->definition->address;
        uint64_t value = (target + (uint64_t)relocation->addend) >> relocation->shift;
        memcpy(memory + relocation->offset, &value, relocation->bytes);
    }
    return true;
}

/* Variables declared in a body link to nothing, but may still be in device memory. */
static void add_function_variables(PtxModule *module)
{
    LIST_EACH(item, module->functions) {
        const PtxFunction *function = *item;
        for (uint32_t index = 0; index < function->parameter_count; index++)
            function->parameters[index]->definition = function->parameters[index];
        for (uint32_t index = 0; index < function->result_count; index++)
            function->results[index]->definition = function->results[index];
        for (uint32_t index = 0; index < function->variable_count; index++) {
            PtxVariable *variable = function->variables[index];
            variable->definition = variable;
            if (lives_in_device_memory(variable))
                LIST_PUSH(module->variables, variable);
        }
    }
}

/* An older text could not say, and its addresses are as wide as the host's. */
enum { FIRST_VERSION_WITH_ADDRESS_SIZE = 23 };

static bool load(PtxModule *module, const PtxText *texts, size_t count, Error *error)
{
    for (const PtxText *text = texts; text < texts + count; text++) {
        PtxUnit *unit = ptx_parse(text, (unsigned)module->config->core_warp_size, &module->arena, error);
        if (!unit)
            return false;
        if (unit->address_bits != 64 && unit->version >= FIRST_VERSION_WITH_ADDRESS_SIZE)
            return fail(error, ERROR_UNSUPPORTED, "%s: only .address_size 64 is supported", unit->name);
        for (uint32_t index = 0; index < unit->function_count; index++) {
            unit->functions[index]->number = (uint32_t)module->functions.count;
            LIST_PUSH(module->functions, unit->functions[index]);
        }
        for (uint32_t index = 0; index < unit->variable_count; index++)
            LIST_PUSH(module->variables, unit->variables[index]);
    }
    module->decoded = arena_allocate(&module->arena, module->functions.count, sizeof(Decoded));
    link_functions(module);
    link_variables(module);
    add_function_variables(module);
    LIST_EACH(variable, module->variables)
        if (lives_in_device_memory(*variable) && !place_variable(module, *variable, error))
            return false;
    LIST_EACH(variable, module->variables)
        if (lives_in_device_memory(*variable) && !initialize_variable(*variable, error))
            return false;
    return true;
}

static const Kernel *find_kernel(Module *base, const char *symbol, Error *error)
{
    PtxModule *module = (PtxModule *)base;
    PtxFunction *function = find_name(module->function_names, symbol);
    if (!function || !function->is_kernel) {
        fail(error, ERROR_NOT_FOUND, "the PTX has no kernel %s", symbol);
        return NULL;
    }
    Decoded *decoded = &module->decoded[function->number];
    if (!decoded_is_known(decoded))
        decoded->kernel = ptx_decode(module, function, error);
    return decoded_result(decoded, &module->arena, error);
}

static bool find_variable(Module *base, const char *symbol, Address *address, uint64_t *size)
{
    const PtxVariable *variable = find_name(((PtxModule *)base)->variable_names, symbol);
    if (!variable || !lives_in_device_memory(variable))
        return false;
    *address = variable->address;
    *size = variable->size;
    return true;
}

static const char *kernel_symbol(Module *base, size_t index)
{
    PtxModule *module = (PtxModule *)base;
    return index < module->kernels.count ? module->kernels.items[index] : NULL;
}

static void destroy(Module *base)
{
    PtxModule *module = (PtxModule *)base;
    LIST_EACH(address, module->allocations)
        address_space_release(module->memory, *address);
    htab_delete(module->function_names);
    htab_delete(module->variable_names);
    free(module->functions.items);
    free(module->kernels.items);
    free(module->variables.items);
    free(module->allocations.items);
    arena_free(&module->arena);
    free(module);
}

Module *ptx_load(const PtxText *texts, size_t count, const Config *config, AddressSpace *memory, Error *error)
{
    PtxModule *module = allocate(1, sizeof *module);
    *module = (PtxModule){.module = {find_kernel, find_variable, destroy, kernel_symbol, NULL},
                          .config = config,
                          .memory = memory,
                          .function_names = new_table(),
                          .variable_names = new_table()};
    if (vector_width_choose(&module->vector_width, error) && load(module, texts, count, error))
        return &module->module;
    destroy(&module->module);
    return NULL;
}
