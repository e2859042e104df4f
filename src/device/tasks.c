#include "device/internal.h"

uint64_t device_create_queue_id(Device *device) { return ++device->queues_created; }
Cycle device_now(const Device *device) { return device->now; }

Command *device_submit_task(Device *device, const Task *task)
{
    Command *command = command_of_work(device, task->work, task->queue_id);
    command->observer = task->observer;
    for (size_t i = 0; i < task->after_count; i++)
        command_depend(command, task->after[i]);
    command_submit(device, command);
    return device_retain(command);
}

void device_watch(Device *device, Command *command)
{
    if (command->complete || command->watched)
        return;
    command->watched = true;
    device->watched++;
    run_in_background_when_idle(device);
}

static bool has_only_callbacks(Device *device, const void *unused)
{
    return device->incomplete == device->host_calls_running;
}

void device_clear_fault(Device *device)
{
    if (!device->fault)
        return;
    device_run_until(device, has_only_callbacks, NULL);
    device->fault = FAULT_NONE;
}
