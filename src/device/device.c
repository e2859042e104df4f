/* The device's life, its link to `heddle run`, and the way into the simulator. */
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "device/internal.h"
#include "device/sampling/mixed_engine.h"
#include "timing/gpu.h"
#include "tools/campaign/survey.h"
#include "tools/tools.h"

Device *device_create(void)
{
    Device *device = allocate(1, sizeof *device);
    pthread_mutex_init(&device->lock, NULL);
    return device;
}

static void create_memory(Device *device)
{
    device->memory = address_space_create(device->options.config.memory_size);
    if (config_isa(&device->options.config) == ISA_EVERGREEN)
        address_space_narrow(device->memory);
}

static void start_background_again(void *context)
{
    Device *device = context;
    device->has_background_thread = false;
    run_in_background_when_idle(device);
}

static bool add_faults(Device *device, Error *error)
{
    SpareThread background = {&device->has_background_thread, start_background_again, device};
    return device->options.campaign.surveys
               ? tools_add_survey(&device->tools, &device->options, device->session, background, error)
               : tools_add_faults(&device->tools, &device->options, device->session, error);
}

bool device_connect(Device *device, Error *error)
{
    if (device->session)
        return true;
    device->session = session_connect(&device->options, error);
    if (!device->session)
        return false;
    tools_add_checkers(&device->tools, &device->options, device->session);
    const char *choice = device->options.timed_kernels;
    device->warms_before = UINT64_MAX;
    if ((*choice && !launch_choice_parse(&device->timed_kernels, choice, error)) ||
        !add_faults(device, error) ||
        !tools_add_plugins(&device->tools, &device->options, device->session, error) ||
        !tools_add_tracers(&device->tools, &device->options, device->session, error)) {
        session_report(device->session, STOP_UNSUPPORTED, error->message);
        _exit(EXIT_FAILURE); /* `heddle run` chooses the status */
    }
    create_memory(device);
    device->progress_sent_at = wall_seconds();
    return true;
}

void device_hang_up(Device *device)
{
    if (device->session)
        session_hang_up(device->session);
}

bool device_is_connected(const Device *device) { return device->session != NULL; }
const Config *device_config(const Device *device) { return &device->options.config; }

bool device_is_profiled_or_traced(const Device *device)
{
    const RunOptions *options = &device->options;
    return options->profiles || options->checks || options->faults.count || options->campaign.is_active ||
           *options->trace.path || options->trace.follows_threads;
}

FaultKind device_fault(const Device *device) { return device->fault; }

void lock_for_turn(Device *device)
{
    device->lock_seekers++;
    pthread_mutex_lock(&device->lock);
    device->lock_seekers--;
    device->lock_turns++;
}

void device_lock(Device *device)
{
    lock_for_turn(device);
    device->calls++;
}

void device_unlock(Device *device) { pthread_mutex_unlock(&device->lock); }

/* The program's signals are for its own threads, so this one takes none but those of its own faults. */
pthread_t start_thread(void *(*function)(void *), void *argument)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &blocked);
    pthread_t thread;
    int failure = pthread_create(&thread, &attributes, function, argument);
    if (failure) {
        fprintf(stderr, "heddle: cannot start a thread: %s\n", strerror(failure));
        abort();
    }
    pthread_attr_destroy(&attributes);
    return thread;
}

void device_report(Device *device, StopReason reason, const char *format, ...)
{
    char message[2 * sizeof(Error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    LIST_EACH(earlier, device->reported)
        if (strcmp(*earlier, message) == 0)
            return;
    LIST_PUSH(device->reported, strdup(message));
    session_report(device->session, reason, message);
}

void device_reset(Device *device)
{
    device_finish(device);
    while (device->modules.count > 0)
        device_unload(device, device->modules.items[0]);
    queues_destroy_all(device);
    pools_free_blocks(device);
    engine_discard(device);
    if (device->heap)
        heap_destroy(device->heap);
    device->heap = NULL;
    address_space_destroy(device->memory);
    create_memory(device);
    device->fault = FAULT_NONE;
}

double wall_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void simulator_enter(Device *device)
{
    fegetenv(&device->program_environment);
    fesetenv(FE_DFL_ENV);
    device->entered_at = wall_seconds();
    device->simulating_thread = pthread_self();
}

void simulator_leave(Device *device)
{
    TELL_TOOLS(device->tools, flush);
    device->host_seconds += wall_seconds() - device->entered_at;
    fesetenv(&device->program_environment);
    device->simulating_thread = 0;
}

bool device_is_interrupted(const Device *device)
{
    return pthread_equal(device->simulating_thread, pthread_self());
}

void send_time(Device *device)
{
    double seconds =
        device->host_seconds + (device->simulating_thread ? wall_seconds() - device->entered_at : 0);
    device->has_told_of_kernels = device->kernels_completed < device->kernels_enqueued;
    session_send_time(device->session, device->now, seconds, device->has_told_of_kernels);
}

Engine *engine_of(Device *device)
{
    if (!device->engine) {
        const RunOptions *options = &device->options;
        device->engine = options->functional ? functional_engine_create(&options->config, device->memory)
                                             : timed_engine_create(&options->config, device->memory,
                                                                   device->tools ? 1 : options->threads);
        device->engine->now = device->now;
        if (times_only_some(options))
            device->engine = mixed_engine_create(device, device->engine);
    }
    return device->engine;
}

void engine_discard(Device *device)
{
    if (device->engine)
        device->engine->destroy(device->engine);
    device->engine = NULL;
}
