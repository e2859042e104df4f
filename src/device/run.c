/* Runs the device: completes commands in order of time, with the engine running in between. */
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "device/internal.h"

#define PROGRESS_SECONDS 0.2
#define TURN_SECONDS 0.002 /* that a thread runs the device while others want the lock */

enum { MAX_INCOMPLETE_COMMANDS = 4096, IDLE_TICK_MICROSECONDS = 250000, IDLE_TICKS = 4 };

typedef bool (*Goal)(Device *device, const void *subject);

static void start_ready(Device *device)
{
    LIST_EACH(command, device->ready) {
        if ((*command)->type->start && !device->fault)
            (*command)->type->start(device, *command);
        else
            command_end_at(device, *command, device->now);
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
    device->now = max_u64(device->now, until);
    if (!first || (*first)->end > deadline)
        return false;
    Command *command = *first;
    LIST_REMOVE(device->ending, first);
    command_complete(device, command);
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
    device_lock(device);
    simulator_enter(device);
}

/* Returns whether the goal was reached by the deadline. */
static bool run(Device *device, Goal reached, const void *subject, Cycle deadline)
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
        }
        if (device->lock_seekers > 0 && wall - device->entered_at > TURN_SECONDS)
            lend_lock(device);
    }
    if (device->now != before)
        send_time(device);
    simulator_leave(device);
    device->waiting_threads--;
    return reached(device, subject);
}

static bool run_for_slice(Device *device, Goal reached, const void *subject)
{
    const Config *config = device_config(device);
    return run(device, reached, subject, device->now + ns_to_cycles(config, config->queue_poll_slice));
}

static bool is_complete(Device *device, const void *command) { return ((const Command *)command)->complete; }

static bool is_idle(Device *device, const void *queue) { return queue_is_idle(device, queue); }
static bool is_finished(Device *device, const void *unused) { return device->incomplete == 0; }

static bool is_half_empty(Device *device, const void *unused)
{
    return device->incomplete <= MAX_INCOMPLETE_COMMANDS / 2;
}

/* The reference keeps the marker alive while another thread has the lock. */
static bool run_to_marker(Device *device, Command *marker, bool wait)
{
    marker->references++;
    bool complete =
        wait ? run(device, is_complete, marker, NEVER) : run_for_slice(device, is_complete, marker);
    device_release(marker);
    return complete;
}

void device_wait(Device *device, Command *marker) { run_to_marker(device, marker, true); }
bool device_poll(Device *device, Command *marker) { return run_to_marker(device, marker, false); }
void device_wait_queue(Device *device, Queue *queue) { run(device, is_idle, queue, NEVER); }
bool device_poll_queue(Device *device, Queue *queue) { return run_for_slice(device, is_idle, queue); }
void device_finish(Device *device) { run(device, is_finished, NULL, NEVER); }

void run_until_room(Device *device)
{
    if (device->incomplete >= MAX_INCOMPLETE_COMMANDS)
        run(device, is_half_empty, NULL, NEVER);
}

static bool is_finished_or_called(Device *device, const void *turns)
{
    return device->incomplete == 0 || device->lock_turns != *(const uint64_t *)turns;
}

static void *run_when_idle(void *argument)
{
    Device *device = argument;
    uint64_t turns = 0;
    for (unsigned quiet_ticks = 0;; usleep(IDLE_TICK_MICROSECONDS)) {
        if (pthread_mutex_trylock(&device->lock) != 0) {
            quiet_ticks = 0;
            continue;
        }
        bool quiet = device->lock_turns == turns && device->waiting_threads == 0;
        quiet_ticks = quiet ? quiet_ticks + 1 : 0;
        turns = device->lock_turns;
        if (quiet_ticks >= IDLE_TICKS)
            run(device, is_finished_or_called, &turns, NEVER);
        device_unlock(device);
    }
    return NULL;
}

void run_in_background_when_idle(Device *device)
{
    if (!device->expects_polling || device->has_background_thread)
        return;
    /* The program's signals are for its own threads. */
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread;
    device->has_background_thread = pthread_create(&thread, &attributes, run_when_idle, device) == 0;
    pthread_attr_destroy(&attributes);
}

void device_expect_polling(Device *device)
{
    device->expects_polling = true;
    if (device->incomplete > 0)
        run_in_background_when_idle(device);
}
