/* Loaded code. */
#include "device/internal.h"
#include "device/sampling/mixed_engine.h"

#include <stdlib.h>

static Module *leave_with(Device *device, Module *module)
{
    simulator_leave(device);
    if (module)
        LIST_PUSH(device->modules, module);
    return module;
}

Module *device_load_ptx(Device *device, const PtxText *texts, size_t count, Error *error)
{
    simulator_enter(device);
    return leave_with(device, ptx_load(texts, count, device_config(device), memory_of(device), error));
}

Module *device_load_gcn(Device *device, const GcnImage *image, Error *error)
{
    simulator_enter(device);
    return leave_with(device, gcn_load(image, device_config(device), memory_of(device), error));
}

Module *device_load_evergreen(Device *device, const EvergreenImage *image, Error *error)
{
    simulator_enter(device);
    return leave_with(device, evergreen_load(image, device_config(device), memory_of(device), error));
}

const Kernel *device_kernel(Device *device, Module *module, const char *symbol, Error *error)
{
    simulator_enter(device);
    const Kernel *kernel = module->kernel(module, symbol, error);
    simulator_leave(device);
    return kernel;
}

void device_unload(Device *device, Module *module)
{
    device_finish(device);
    device_unload_unused(device, module);
}

static void destroy_module(Module *module)
{
    LIST_EACH(known, module->timing_tables)
        free(known->table);
    free(module->timing_tables.items);
    module->destroy(module);
}

void device_unload_unused(Device *device, Module *module)
{
    LIST_EACH(loaded, device->modules) {
        if (*loaded == module) {
            LIST_REMOVE(device->modules, loaded);
            if (device->engine && times_only_some(&device->options))
                mixed_engine_forget(device->engine, module);
            destroy_module(module);
            LIST_EACH(kernel, device->codes_sent)
                *kernel = NULL;
            return;
        }
    }
}
