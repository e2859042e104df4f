/* Queues, the dependencies that they put between commands, and the commands that take no time. */
#include <stdlib.h>

#include "device/internal.h"

void *command_create(const CommandType *type, size_t size)
{
    Command *command = allocate(1, size);
    command->type = type;
    command->references = 1; /* until it completes */
    return command;
}

void device_release(Command *marker)
{
    if (marker && --marker->references == 0)
        free(marker);
}

Cycle device_completion_time(const Command *marker) { return marker->end; }

static void depend(Command *command, Command *earlier)
{
    if (!earlier)
        return;
    if (earlier->complete) {
        command->next_kernel_at = max_u64(command->next_kernel_at, earlier->next_kernel_at);
    } else {
        command->waiting_for++;
        LIST_PUSH(earlier->dependents, command);
    }
}

void command_enqueue(Device *device, Queue *queue, Command *command)
{
    depend(command, queue->last);
    if (queue->info.blocking)
        depend(command, device->default_queue.last);
    if (queue == &device->default_queue)
        LIST_EACH(other, device->queues)
            if ((*other)->info.blocking)
                depend(command, (*other)->last);
    device_release(queue->last);
    queue->last = command;
    command->references++;
    device->incomplete++;
    if (command->waiting_for == 0)
        LIST_PUSH(device->ready, command);
    run_in_background_when_idle(device);
}

void command_end_at(Device *device, Command *command, Cycle end)
{
    command->end = max_u64(end, device->now);
    LIST_PUSH(device->ending, command);
}

void command_complete(Device *device, Command *command)
{
    if (command->type->complete)
        command->type->complete(device, command);
    command->complete = true;
    device->incomplete--;
    LIST_EACH(dependent, command->dependents) {
        depend(*dependent, command);
        if (--(*dependent)->waiting_for == 0)
            LIST_PUSH(device->ready, *dependent);
    }
    free(command->dependents.items);
    device_release(command);
}

static bool is_empty(const Queue *queue) { return !queue->last || queue->last->complete; }

bool queue_is_idle(Device *device, const Queue *queue)
{
    if (queue == &device->default_queue)
        LIST_EACH(other, device->queues)
            if ((*other)->info.blocking && !is_empty(*other))
                return false;
    return is_empty(queue);
}

Queue *device_default_queue(Device *device) { return &device->default_queue; }
QueueInfo device_queue_info(const Queue *queue) { return queue->info; }

Queue *device_create_queue(Device *device, int priority, bool blocking)
{
    Queue *queue = allocate(1, sizeof *queue);
    queue->info = (QueueInfo){.id = ++device->queues_created, .priority = priority, .blocking = blocking};
    LIST_PUSH(device->queues, queue);
    return queue;
}

static void free_destroyed_queues(Device *device)
{
    size_t kept = 0;
    LIST_EACH(queue, device->queues) {
        if ((*queue)->destroyed && is_empty(*queue)) {
            device_release((*queue)->last);
            free(*queue);
        } else {
            device->queues.items[kept++] = *queue;
        }
    }
    device->queues.count = kept;
}

void device_destroy_queue(Device *device, Queue *queue)
{
    queue->destroyed = true;
    free_destroyed_queues(device);
}

void queues_destroy_all(Device *device)
{
    LIST_EACH(queue, device->queues)
        (*queue)->destroyed = true;
    free_destroyed_queues(device);
}

static const CommandType marker_type = {0};

Command *device_mark(Device *device, Queue *queue)
{
    run_until_room(device);
    Command *marker = command_create(&marker_type, sizeof *marker);
    marker->references++;
    command_enqueue(device, queue, marker);
    return marker;
}

void device_queue_await(Device *device, Queue *queue, Command *marker)
{
    Command *waiter = command_create(&marker_type, sizeof *waiter);
    depend(waiter, marker);
    command_enqueue(device, queue, waiter);
    run_until_room(device);
}

typedef struct {
    Command command;
    HostFunction function;
    void *data;
} HostCall;

static void call_host(Device *device, Command *command)
{
    const HostCall *call = (HostCall *)command;
    simulator_leave(device);
    call->function(call->data, device->fault);
    simulator_enter(device);
}

static const CommandType host_call_type = {.complete = call_host};

void device_call_host(Device *device, Queue *queue, HostFunction function, void *data)
{
    run_until_room(device);
    device_expect_polling(device);
    HostCall *call = command_create(&host_call_type, sizeof *call);
    call->function = function;
    call->data = data;
    command_enqueue(device, queue, &call->command);
}
