/* The program's callbacks. Each runs on a thread of its own while the device stands still, so it takes no
 * simulated time. It may wait for a call by any of the program's threads, even the one that ran the device.
 */
#include <stdlib.h>
#include <time.h>

#include "device/internal.h"

/* A callback that takes longer is taken to be waiting, and the device goes on without it. */
enum { PATIENCE_SECONDS = 10 };

typedef struct {
    Command command;
    HostWork work;
    Device *device;
    FaultKind fault;
} HostCall;

static void *call_and_complete(void *argument)
{
    HostCall *call = argument;
    Device *device = call->device;
    call->work.invoke(&call->work, call->fault);
    lock_for_turn(device);
    device->host_calls_running--;
    command_complete(device, &call->command);
    device_unlock(device);
    return NULL;
}

static void call_host(Device *device, Command *command)
{
    HostCall *call = (HostCall *)command;
    call->device = device;
    call->fault = device->fault;
    device->host_calls_running++;
    simulator_leave(device);
    device_unlock(device);

    pthread_t thread = start_thread(call_and_complete, call);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0)
        pthread_detach(thread);

    lock_for_turn(device);
    simulator_enter(device);
}

Command *host_call_create(const HostWork *work)
{
    static const CommandType type = {.end = call_host};
    HostCall *call = command_create(&type, sizeof *call);
    call->work = *work;
    call->command.watched = true;
    return &call->command;
}

void device_call_host_soon(Device *device, const HostWork *work)
{
    command_submit(device, host_call_create(work));
}
