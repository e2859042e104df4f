/* Which launches may be tried without timing: those that have the GPU to themselves, and whose writes the
 * program does not watch. */
#include "device/internal.h"

/* With more commands than this to look at, a launch is simply timed. */
enum { SEARCHED_COMMANDS = 64 };

typedef struct {
    const Command *items[SEARCHED_COMMANDS];
    size_t count;
} Seen;

static bool has_seen(const Seen *seen, const Command *command)
{
    for (size_t index = 0; index < seen->count; index++)
        if (seen->items[index] == command)
            return true;
    return false;
}

/* False if there is no room. */
static bool see(Seen *seen, const Command *command)
{
    if (has_seen(seen, command))
        return true;
    if (seen->count == SEARCHED_COMMANDS)
        return false;
    seen->items[seen->count++] = command;
    return true;
}

/* Whether what else is under way may lead to a kernel that does not wait for this one. */
static bool may_get_company(const Device *device, const Command *kernel)
{
    if (!device->ending.count)
        return false;
    Seen later = {{kernel}, 1}, beside = {0};
    for (size_t index = 0; index < later.count; index++)
        LIST_EACH(dependent, later.items[index]->dependents)
            see(&later, *dependent);
    LIST_EACH(command, device->ending)
        if (!see(&beside, *command))
            return true;
    for (size_t index = 0; index < beside.count; index++) {
        if (command_launch(beside.items[index]))
            return true;
        LIST_EACH(dependent, beside.items[index]->dependents)
            if (!has_seen(&later, *dependent) && !see(&beside, *dependent))
                return true;
    }
    return false;
}

static bool may_overlap(const Command *kernel)
{
    LIST_EACH(dependent, kernel->dependents)
        if (command_launch(*dependent) && command_launch(*dependent)->may_overlap)
            return true;
    return command_launch(kernel)->may_overlap;
}

static bool has_signals(const Kernel *kernel)
{
    for (const Insn *in = kernel->code; in < kernel->code + kernel->code_count; in++)
        if (in->flags & INSN_DEVICE_SCOPE && in->flags & (INSN_FENCE | INSN_LOAD | INSN_STORE))
            return true;
    return false;
}

static bool is_pinned(const Device *device, Address address)
{
    return is_host_visible(device, address) && device_region(device, address)->kind != REGION_MANAGED;
}

/* OpenCL lets no program look at memory that a running kernel writes. */
static bool may_signal_host(const Device *device, const Command *kernel)
{
    const Launch *launch = command_launch(kernel);
    return kernel->watched && !launch->is_opencl &&
           (has_signals(launch->kernel) || parameters_point_at(device, launch, is_pinned));
}

bool kernel_can_be_tried(const Device *device)
{
    const Command *kernel = (const Command *)device->running.items[0];
    return !device->held.count && !device->ready.count && !device->host_calls_running &&
           !may_overlap(kernel) && !may_get_company(device, kernel) && !may_signal_host(device, kernel);
}
