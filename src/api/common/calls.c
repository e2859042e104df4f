/* What every call goes through: the lock, the lazy connection, the last error, and the process's fork and
 * exit.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/common/runtime.h"
#include "api/process.h"

Device *the_device;
_Thread_local Caller caller;

static bool forked;
static _Thread_local bool in_callback;
static _Thread_local unsigned lock_depth;
static _Thread_local cudaError_t last_error;

static void leave_device_to_parent(void)
{
    forked = device_was_left_to_parent();
    the_device = device_of_process();
}

static void create_device(void)
{
    the_device = device_of_process();
    pthread_atfork(NULL, NULL, leave_device_to_parent);
}

/* A callback or a signal's handler may call `exit`, and so the program's destructors. */
static bool is_barred(void) { return in_callback || (lock_depth > 0 && device_is_interrupted(the_device)); }

bool runtime_is_forked(void) { return forked || is_barred(); }

void runtime_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_device);
    if (lock_depth++ == 0)
        device_lock(the_device);
}

void runtime_unlock(void)
{
    if (--lock_depth == 0)
        device_unlock(the_device);
}

void callback_begin(void) { in_callback = true; }

static void finish_at_exit(void)
{
    if (is_barred())
        return;
    runtime_lock();
    device_finish(the_device);
    runtime_unlock();
}

static cudaError_t check_processor(void)
{
    const Config *config = device_config(the_device);
    if (config_isa(config) == NEEDED_ISA)
        return cudaSuccess;
    device_report(the_device, STOP_UNSUPPORTED, WRONG_GPU ", and gpu.processor is %s%s",
                  config_processor_name(config),
                  config_isa(config) == ISA_EVERGREEN ? ", which runs only OpenCL" : "");
    return cudaErrorNoDevice;
}

/* Another library may have connected the device already. */
static cudaError_t connect_device(void)
{
    static bool refused, ready;
    if (forked)
        return cudaErrorInitializationError;
    if (ready)
        return cudaSuccess;
    if (refused)
        return cudaErrorNoDevice;
    Error error;
    refused = !device_connect(the_device, &error);
    if (refused) {
        fprintf(stderr, "heddle: %s\n", error.message);
        return cudaErrorNoDevice;
    }
    TRY(check_processor());
    atexit(finish_at_exit);
    ready = true;
    return cudaSuccess;
}

cudaError_t call_begin(Caller from, Needs needs)
{
    runtime_lock();
    if (needs != NEEDS_NOTHING && is_barred())
        return cudaErrorNotPermitted;
    if (lock_depth == 1)
        caller = from;
    if (needs != NEEDS_NOTHING)
        TRY(connect_device());
    return needs == NEEDS_CONTEXT ? error_of_fault(device_fault(the_device)) : cudaSuccess;
}

cudaError_t call_end(cudaError_t result, Needs needs)
{
    if (needs == NEEDS_CONTEXT && device_fault(the_device))
        result = error_of_fault(device_fault(the_device));
    runtime_unlock();
    if (result != cudaSuccess && result != cudaErrorNotReady)
        last_error = result;
    return result;
}

cudaError_t unsupported(const char *what)
{
    device_report(the_device, STOP_UNSUPPORTED, "%s is not supported", what);
    return cudaErrorNotSupported;
}

void report_unsupported(const char *message)
{
    runtime_lock();
    if (connect_device() == cudaSuccess)
        device_report(the_device, STOP_UNSUPPORTED, "%s", message);
    runtime_unlock();
}

cudaError_t api_peek_at_last_error(void) { return last_error; }

cudaError_t api_get_last_error(void)
{
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}
