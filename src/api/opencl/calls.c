/* What every call goes through: the lock, the lazy connection, and the process's fork and exit. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/opencl/events.h"
#include "api/process.h"

enum { NAP_MICROSECONDS = 200 };

Device *the_device;

static uint64_t callbacks_due;
static _Thread_local bool is_callback_thread;

static void follow_process(void) { the_device = device_of_process(); }

static void finish_at_exit(void)
{
    if (!call_begin() && !in_callback())
        device_finish(the_device);
    call_end();
}

static void start(void)
{
    follow_process();
    pthread_atfork(NULL, NULL, follow_process);
    atexit(finish_at_exit);
}

cl_int call_begin(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static bool refused;
    pthread_once(&once, start);
    if (device_is_interrupted(the_device))
        return CL_INVALID_OPERATION;
    device_lock(the_device);
    if (device_was_left_to_parent())
        return CL_OUT_OF_RESOURCES;
    Error error;
    if (!refused && !device_connect(the_device, &error)) {
        fprintf(stderr, "heddle: %s\n", error.message);
        refused = true;
    }
    return refused ? CL_PLATFORM_NOT_FOUND_KHR : CL_SUCCESS;
}

void call_end(void)
{
    if (device_is_interrupted(the_device))
        return;
    if (device_is_connected(the_device)) {
        objects_destroy_unused();
        /* The thread that waits for a callback goes on to any others. */
        if (callbacks_due > 0 && !in_callback())
            device_run_due(the_device);
    }
    device_unlock(the_device);
}

bool in_callback(void) { return is_callback_thread; }

static void run_callback(const HostWork *work, FaultKind fault)
{
    Callback *callback = work->data;
    is_callback_thread = true;
    callback->invoke(callback);
    call_begin();
    callbacks_due--;
    object_drop(work->context);
    free(callback);
    call_end();
}

void callback_post(const Callback *callback)
{
    Callback *copy = allocate(1, sizeof *copy);
    *copy = *callback;
    void *held = object_check(copy->handle, OBJECT_EVENT) ? NULL : object_hold(copy->handle);
    callbacks_due++;
    device_call_host_soon(the_device, &(HostWork){.invoke = run_callback, .data = copy, .context = held});
}

void wait_until(Goal reached, const void *subject)
{
    while (!device_run_until(the_device, reached, subject)) {
        call_end();
        usleep(NAP_MICROSECONDS);
        call_begin();
    }
}

bool device_runs_ptx(void) { return config_runs_ptx(the_config()); }

cl_int unsupported(const char *what)
{
    device_report(the_device, STOP_UNSUPPORTED, "%s is not supported", what);
    return CL_INVALID_OPERATION;
}
