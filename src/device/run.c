/* Runs the device: completes commands in order of time, with the engine running in between. */
#include <sched.h>
#include <unistd.h>

#include "device/internal.h"

#define PROGRESS_SECONDS 0.2
#define TURN_SECONDS 0.002 /* that a thread runs the device while others want the lock */

enum { MAX_INCOMPLETE_COMMANDS = 4096, NAP_MICROSECONDS = 200 };

static void start_ready(Device *device)
{
    /* Starting one may add others. */
    for (size_t i = 0; i < device->ready.count; i++) {
        Command *command = device->ready.items[i];
        command->start = device->now;
        if (command->observer)
            command->observer->started(command->observer);
        if (command->type->start && !device->fault)
            command->type->start(device, command);
        else
            command_end_at(device, command, device->now);
    }
    device->ready.count = 0;
    kernels_start_held(device);
}

static Command **first_to_end(Device *device)
{
    Command **first = NULL;
    LIST_EACH(command, device->ending)
        if (!first || (*command)->end < (*first)->end)
            first = command;
    return first;
}

static void wait_for_other_threads(Device *device)
{
    simulator_leave(device);
    device_unlock(device);
    usleep(NAP_MICROSECONDS);
    lock_for_turn(device);
    simulator_enter(device);
}

/* Returns false when nothing more happens by the deadline. */
static bool step(Device *device, Cycle deadline)
{
    start_ready(device);
    Command **first = first_to_end(device);
    Cycle until = first ? min_u64((*first)->end, deadline) : deadline;
    /* A running kernel may yet end before then. */
    if (device->running.count > 0 && device->engine->now < until) {
        kernels_advance(device, until);
        return true;
    }
    if (until == NEVER && device->host_calls_running > 0) {
        wait_for_other_threads(device);
        return true;
    }
    if (until == NEVER)
        return false;
    device->now = max_u64(device->now, until);
    if (!first || (*first)->end > deadline)
        return false;
    Command *command = *first;
    LIST_REMOVE(device->ending, first);
    (command->type->end ? command->type->end : command_complete)(device, command);
    return true;
}

/* What another thread is about to enqueue may be what a running kernel waits for. */
static void lend_lock(Device *device)
{
    /* That thread's commands must not start in the engine's past. */
    if (device->running.count > 0) {
        Command **first = first_to_end(device);
        device->now = max_u64(device->now, min_u64(device->engine->now, first ? (*first)->end : NEVER));
    }
    simulator_leave(device);
    uint64_t turns = device->lock_turns;
    device_unlock(device);
    while (device->lock_turns == turns)
        sched_yield();
    lock_for_turn(device);
    simulator_enter(device);
}

bool run_until(Device *device, Goal reached, const void *subject, Cycle deadline)
{
    if (reached(device, subject))
        return true;
    Cycle before = device->now;
    device->waiting_threads++;
    simulator_enter(device);
    while (!reached(device, subject) && step(device, deadline)) {
        double wall = wall_seconds();
        if (wall - device->progress_sent_at > PROGRESS_SECONDS) {
            device->progress_sent_at = wall;
            kernels_send_running(device);
            TELL_TOOLS(device->tools, flush);
        }
        if (device->lock_seekers > 0 && wall - device->entered_at > TURN_SECONDS)
            lend_lock(device);
    }
    if (device->now != before ||
        device->has_told_of_kernels != (device->kernels_completed < device->kernels_enqueued))
        send_time(device);
    simulator_leave(device);
    device->waiting_threads--;
    return reached(device, subject);
}

bool device_run_until(Device *device, Goal reached, const void *subject)
{
    return run_until(device, reached, subject, NEVER);
}

static bool is_never(Device *device, const void *unused) { return false; }
void device_run_due(Device *device) { run_until(device, is_never, NULL, device->now); }

bool device_run_slice(Device *device, Goal reached, const void *subject)
{
    const Config *config = device_config(device);
    return run_until(device, reached, subject, device->now + ns_to_cycles(config, config->queue_poll_slice));
}

static bool is_complete(Device *device, const void *command) { return ((const Command *)command)->complete; }

static bool is_idle(Device *device, const void *queue) { return queue_is_idle(device, queue); }
static bool is_finished(Device *device, const void *unused) { return device->incomplete == 0; }

static bool is_half_empty(Device *device, const void *unused)
{
    return device->incomplete <= MAX_INCOMPLETE_COMMANDS / 2;
}

static bool wait_until(Device *device, Goal reached, const void *subject)
{
    run_until(device, reached, subject, NEVER);
    pools_trim(device);
    return true;
}

/* The reference keeps the marker alive while another thread has the lock. */
static bool run_to_marker(Device *device, Command *marker, bool wait)
{
    bool complete = (wait ? wait_until : device_run_slice)(device, is_complete, device_retain(marker));
    device_release(marker);
    return complete;
}

void device_wait(Device *device, Command *marker) { run_to_marker(device, marker, true); }
bool device_poll(Device *device, Command *marker) { return run_to_marker(device, marker, false); }
void device_wait_queue(Device *device, Queue *queue) { wait_until(device, is_idle, queue); }
bool device_poll_queue(Device *device, Queue *queue) { return device_run_slice(device, is_idle, queue); }
void device_finish(Device *device) { wait_until(device, is_finished, NULL); }

void device_make_room(Device *device)
{
    if (device->incomplete >= MAX_INCOMPLETE_COMMANDS)
        run_until(device, is_half_empty, NULL, NEVER);
}
