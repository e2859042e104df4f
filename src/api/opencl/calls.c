/* What every call goes through: the lock, the lazy connection, and the process's fork and exit. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/opencl/events.h"
#include "api/process.h"

Device *the_device;

static void follow_process(void) { the_device = device_of_process(); }

static void finish_at_exit(void)
{
    if (!call_begin())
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
    if (device_is_connected(the_device))
        objects_destroy_unused();
    device_unlock(the_device);
}

bool device_runs_ptx(void) { return config_runs_ptx(the_config()); }

cl_int unsupported(const char *what)
{
    device_report(the_device, STOP_UNSUPPORTED, "%s is not supported", what);
    return CL_INVALID_OPERATION;
}
