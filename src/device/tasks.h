/* For an API that orders commands itself, in place of a queue, and knows which of them use what. */
#pragma once

#include "device/device.h"

/* Its functions are called while the device runs. They may submit, but not wait. */
typedef struct Observer Observer;
struct Observer {
    void (*started)(Observer *observer); /* what it depends on has completed */
    void (*completed)(Observer *observer, Cycle start, Cycle end);
};

typedef struct {
    const Work *work;
    uint64_t queue_id;     /* for the statistics */
    Command *const *after; /* any may be NULL */
    size_t after_count;
    Observer *observer;
} Task;

uint64_t device_create_queue_id(Device *device);

/* Never waits. Release the result with device_release. */
Command *device_submit_task(Device *device, const Task *task);
Command *device_retain(Command *command);

/* Says that the program may wait for the command without making a call. */
void device_watch(Device *device, Command *command);

Cycle device_now(const Device *device);

/* These run the device. The result says whether the goal was reached: by the end of
 * queue.poll_slice, or before there was nothing left to do. */
typedef bool (*Goal)(Device *device, const void *subject);
bool device_run_slice(Device *device, Goal reached, const void *subject);
bool device_run_until(Device *device, Goal reached, const void *subject);
void device_run_due(Device *device); /* what takes no time */

/* Waits while too many commands are incomplete, as a full queue blocks a real driver. */
void device_make_room(Device *device);

/* These do not wait, so no incomplete command may use the region or the module. */
void device_free_unused(Device *device, Address base);
void device_unload_unused(Device *device, Module *module);

/* Lets commands take effect again after a fault, once those submitted so far have completed. */
void device_clear_fault(Device *device);
