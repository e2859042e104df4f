/* From work to commands, and the commands that take no time. */
#include "device/internal.h"

typedef struct {
    Command command;
    Resource *resource;
    uint64_t count;
} Holder;

static void let_go(Device *device, Command *command)
{
    const Holder *holder = (Holder *)command;
    resource_release(device, holder->resource, holder->count);
}

static Command *hold(const CommandType *type, Resource *resource, uint64_t count)
{
    Holder *holder = command_create(type, sizeof *holder);
    holder->resource = resource_retain(resource, count);
    holder->count = count;
    return &holder->command;
}

Command *holder_create(Resource *resource, uint64_t count)
{
    static const CommandType type = {.complete = let_go};
    return hold(&type, resource, count);
}

Command *marker_create(void)
{
    static const CommandType type = {0};
    return command_create(&type, sizeof(Command));
}

static Command *record_create(DeviceEvent *event)
{
    device_release(event->marker);
    return event->marker = device_retain(marker_create());
}

static Command *await_create(const DeviceEvent *event)
{
    Command *waiter = marker_create();
    command_depend(waiter, event->marker);
    return waiter;
}

static const PoolBlock *block_held(const Command *command)
{
    return (const PoolBlock *)((const Holder *)command)->resource;
}

static void complete_allocation(Device *device, Command *command)
{
    device_describe(device, ALLOCATION_POOLED, block_held(command)->base, block_held(command)->size);
    let_go(device, command);
}

static Command *allocation_create(Device *device, PoolBlock *block)
{
    static const CommandType type = {.complete = complete_allocation};
    block_allocate(device, block);
    return hold(&type, &block->resource, 1);
}

static void complete_free(Device *device, Command *command)
{
    TELL_TOOLS(device->tools, memory_freed, block_held(command)->base, 1);
    let_go(device, command);
}

static Command *free_create(Device *device, PoolBlock *block, uint64_t queue_id)
{
    static const CommandType type = {.complete = complete_free};
    Command *holder = hold(&type, &block->resource, 1);
    block->freed_in = queue_id;
    device_free_block(device, block);
    return holder;
}

static Command *command_for(Device *device, const Work *work, uint64_t queue_id)
{
    switch (work->kind) {
    case WORK_KERNEL: return kernel_create(device, &work->kernel, queue_id);
    case WORK_COPY: return copy_create(device, &work->transfer);
    case WORK_FILL: return transfer_create(device, &work->transfer);
    case WORK_HOST: return host_call_create(&work->host);
    case WORK_RECORD: return record_create((DeviceEvent *)work->resource);
    case WORK_AWAIT: return await_create((DeviceEvent *)work->resource);
    case WORK_ALLOCATE: return allocation_create(device, (PoolBlock *)work->resource);
    case WORK_FREE: return free_create(device, (PoolBlock *)work->resource, queue_id);
    default: return marker_create();
    }
}

Command *command_of_work(Device *device, const Work *work, uint64_t queue_id)
{
    Command *command = command_for(device, work, queue_id);
    command->queue_id = queue_id;
    return command;
}

void device_submit(Device *device, Queue *queue, const Work *work)
{
    command_enqueue(device, queue, command_of_work(device, work, queue->info.id));
    device_make_room(device);
}
