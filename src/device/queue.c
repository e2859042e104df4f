/* Queues and the dependencies between commands. */
#include <stdlib.h>

#include "device/internal.h"

void *command_create(const CommandType *type, size_t size)
{
    Command *command = allocate(1, size);
    command->type = type;
    command->references = 1; /* until it completes */
    return command;
}

Command *device_retain(Command *command)
{
    command->references++;
    return command;
}

void device_release(Command *marker)
{
    if (marker && --marker->references == 0)
        free(marker);
}

Cycle device_completion_time(const Command *marker) { return marker->end; }

void command_depend(Command *command, Command *earlier)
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

void command_submit(Device *device, Command *command)
{
    device->incomplete++;
    device->watched += command->watched;
    if (command->waiting_for == 0)
        LIST_PUSH(device->ready, command);
    if (command->watched || device->has_host_visible_memory)
        run_in_background_when_idle(device);
}

static bool is_empty(const Queue *queue) { return !queue->last || queue->last->complete; }

static void stop_being_busy(Queue *queue)
{
    queue->is_busy = false;
    if (!queue->destroyed)
        return;
    device_release(queue->last);
    free(queue);
}

/* A program that never uses the default queue must not pile up the others. */
static void become_busy(Device *device, Queue *queue)
{
    if (device->busy_queues.count == device->busy_queues.capacity) {
        size_t kept = 0;
        LIST_EACH(other, device->busy_queues) {
            if ((*other)->destroyed && is_empty(*other))
                stop_being_busy(*other);
            else
                device->busy_queues.items[kept++] = *other;
        }
        device->busy_queues.count = kept;
        LIST_RESERVE(device->busy_queues, 2 * kept);
    }
    queue->is_busy = true;
    LIST_PUSH(device->busy_queues, queue);
}

/* `command` may be NULL. */
static void follow_busy_queues(Device *device, Command *command)
{
    LIST_EACH(queue, device->busy_queues) {
        if (command)
            command_depend(command, (*queue)->last);
        stop_being_busy(*queue);
    }
    device->busy_queues.count = 0;
}

void command_enqueue(Device *device, Queue *queue, Command *command)
{
    command->queue_id = queue->info.id;
    command_depend(command, queue->last);
    if (queue == &device->default_queue) {
        follow_busy_queues(device, command);
    } else if (queue->info.blocking) {
        command_depend(command, device->default_queue.last);
        command->is_in_blocking_queue = true;
        device->blocking_commands++;
        if (!queue->is_busy)
            become_busy(device, queue);
    }
    device_release(queue->last);
    queue->last = device_retain(command);
    command_submit(device, command);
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
    device->watched -= command->watched;
    device->blocking_commands -= command->is_in_blocking_queue;
    if (command->observer)
        command->observer->completed(command->observer, command->start, command->end);
    LIST_EACH(dependent, command->dependents) {
        command_depend(*dependent, command);
        if (--(*dependent)->waiting_for == 0)
            LIST_PUSH(device->ready, *dependent);
    }
    free(command->dependents.items);
    device_release(command);
}

bool queue_is_idle(Device *device, const Queue *queue)
{
    return is_empty(queue) && (queue != &device->default_queue || !device->blocking_commands);
}

Queue *device_default_queue(Device *device) { return &device->default_queue; }
QueueInfo device_queue_info(const Queue *queue) { return queue->info; }

Queue *device_create_queue(Device *device, bool blocking)
{
    Queue *queue = allocate(1, sizeof *queue);
    queue->info = (QueueInfo){.id = device_create_queue_id(device), .blocking = blocking};
    queue->place = device->queues.count;
    LIST_PUSH(device->queues, queue);
    return queue;
}

void device_destroy_queue(Device *device, Queue *queue)
{
    Queue *moved = device->queues.items[queue->place] = device->queues.items[--device->queues.count];
    moved->place = queue->place;
    queue->destroyed = true;
    if (is_empty(queue)) {
        device_release(queue->last);
        queue->last = NULL;
    }
    if (!queue->is_busy)
        stop_being_busy(queue);
}

void queues_destroy_all(Device *device)
{
    follow_busy_queues(device, NULL);
    while (device->queues.count > 0)
        device_destroy_queue(device, device->queues.items[device->queues.count - 1]);
}
