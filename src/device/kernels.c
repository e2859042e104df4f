/* Kernel launches: their way through the engine, their records, and the ways in which they stop a run. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "device/internal.h"

enum { ADVANCES_AT_A_TIME = 16, WORKSPACE_BYTES = 8 };

struct KernelCommand {
    Command command;
    Launch launch;
    bool cooperative, has_place, is_open;
    _Alignas(max_align_t) uint8_t parameters[];
};

static void hold(Device *device, Command *command)
{
    KernelCommand *kernel = (KernelCommand *)command;
    /* Not in the device's own memory, which the program may have filled. */
    if (kernel->cooperative)
        kernel->launch.workspace = address_space_allocate(device->memory, WORKSPACE_BYTES, REGION_MANAGED, 0);
    const FrontEnd *front_end = kernel->launch.kernel->front_end;
    kernel->is_open = front_end->open_launch != NULL;
    if (kernel->is_open)
        front_end->open_launch(&kernel->launch, kernel->parameters, device->memory);
    LIST_PUSH(device->held, kernel);
}

/* Not when the engine is done with the kernel, which may be before the clock has reached its end. */
static void give_up_place(Device *device, Command *command)
{
    KernelCommand *kernel = (KernelCommand *)command;
    device->places_taken -= kernel->has_place;
    device->kernels_completed++;
    if (kernel->is_open)
        kernel->launch.kernel->front_end->close_launch(&kernel->launch, device->memory);
    if (kernel->launch.workspace)
        address_space_release(device->memory, kernel->launch.workspace);
}

/* One that has started beside its predecessor ends no sooner than that. */
static void start_in_turn(Device *device, Command *command)
{
    KernelCommand *kernel = (KernelCommand *)command;
    Launch *launch = &kernel->launch;
    if (!launch->awaits_predecessor) {
        hold(device, command);
        return;
    }
    launch->awaits_predecessor = false;
    if (launch->state == LAUNCH_RUNNING) {
        device->engine->resume(device->engine, launch);
    } else if (launch->state == LAUNCH_FINISHED) {
        command->start = launch->start;
        command_end_at(device, command, launch->end);
    }
}

static const CommandType kernel_type = {.start = start_in_turn, .complete = give_up_place};

/* One of a higher priority could take the room that its predecessor still needs. */
static bool can_overlap(const KernelCommand *kernel, const Command *dependent)
{
    if (dependent->type != &kernel_type)
        return false;
    const Launch *launch = &((const KernelCommand *)dependent)->launch;
    return launch->may_overlap && !launch->awaits_predecessor && dependent->waiting_for == 1 &&
           launch->stream == kernel->launch.stream && launch->priority >= kernel->launch.priority;
}

/* Programmatic dependent launch. Returns whether it has added to the held kernels. */
static bool hold_dependents(Device *device)
{
    size_t before = device->held.count;
    LIST_EACH(kernel, device->running) {
        LIST_EACH(dependent, (*kernel)->command.dependents) {
            Cycle at = can_overlap(*kernel, *dependent) ? launch_signalled_at(&(*kernel)->launch) : NEVER;
            if (at == NEVER)
                continue;
            ((KernelCommand *)*dependent)->launch.awaits_predecessor = true;
            (*dependent)->next_kernel_at = max_u64((*dependent)->next_kernel_at, at);
            hold(device, *dependent);
        }
    }
    return device->held.count > before;
}

/* Its predecessor may be done in the engine, and end a little later. */
static bool may_be_resumed(const Device *device)
{
    LIST_EACH(kernel, device->running)
        if ((*kernel)->launch.awaits_predecessor && device->ending.count)
            return true;
    return false;
}

const Launch *command_launch(const Command *command)
{
    return command->type == &kernel_type ? &((const KernelCommand *)command)->launch : NULL;
}

bool parameters_point_at(const Device *device, const Launch *launch,
                         bool (*is_wanted)(const Device *, Address))
{
    for (size_t at = 0; at + sizeof(Address) <= launch->kernel->parameter_bytes; at += sizeof(Address)) {
        Address word;
        memcpy(&word, launch->parameters + at, sizeof word);
        if (is_wanted(device, word))
            return true;
    }
    return false;
}

static LaunchTiming choose_timing(Device *device, const Launch *launch)
{
    LaunchChoice *choice = &device->timed_kernels;
    if (!choice->items.count)
        return TIMING_TIMED;
    if (launch->number < device->warms_before && !launch_choice_is_open(choice))
        device->warms_before = launch->number;
    return launch_choice_next(choice, launch->kernel->symbol) ? TIMING_TIMED : TIMING_UNTIMED;
}

Command *kernel_create(Device *device, const KernelWork *work, uint64_t queue_id)
{
    size_t bytes = work->launch.kernel->parameter_bytes;
    KernelCommand *kernel = command_create(&kernel_type, sizeof *kernel + bytes);
    kernel->cooperative = work->cooperative;
    kernel->launch = work->launch;
    kernel->launch.number = device->kernels_enqueued++;
    if (!device->has_told_of_kernels)
        send_time(device);
    kernel->launch.stream = queue_id;
    kernel->launch.heap = device->heap;
    kernel->launch.tools = device->tools;
    kernel->launch.timing = choose_timing(device, &kernel->launch);
    kernel->launch.is_profiled = device->options.profiles && kernel->launch.timing == TIMING_TIMED;
    kernel->launch.parameters = memcpy(kernel->parameters, work->launch.parameters, bytes);
    kernel->command.watched =
        device->kernels_are_watched ||
        (device->has_host_visible_memory && parameters_point_at(device, &kernel->launch, is_host_visible));
    return &kernel->command;
}

static Cycle end_so_far(const Device *device, const Launch *launch)
{
    return max_u64(launch->state == LAUNCH_FINISHED ? launch->end : device->engine->now, launch->start);
}

/* An untimed launch takes time on the timeline, but that is no count of cycles. */
static Cycle cycles_so_far(const Device *device, const Launch *launch)
{
    if (launch->state == LAUNCH_PENDING || launch->timing == TIMING_UNTIMED)
        return 0;
    return end_so_far(device, launch) - launch->start;
}

static uint64_t instructions_so_far(const Launch *launch)
{
    return launch->state == LAUNCH_PENDING ? 0 : launch_warp_instructions(launch);
}

static void send_record(Device *device, const Launch *launch)
{
    if (launch->state == LAUNCH_PENDING)
        return;
    KernelRecord record;
    launch_record(launch, end_so_far(device, launch), &record);
    session_send_kernel(device->session, launch->kernel->symbol, &record);
}

void kernels_send_running(Device *device)
{
    LIST_EACH(kernel, device->running)
        send_record(device, &(*kernel)->launch);
    send_time(device);
}

static void end_observing(Device *device, const Launch *launch)
{
    if (launch->state == LAUNCH_PENDING)
        return;
    if (launch->is_profiled)
        profile_send(device, launch);
    TELL_TOOLS(launch->tools, launch_ended, launch, end_so_far(device, launch));
}

/* Takes a launch's last figures. */
static void account(Device *device, const Launch *launch)
{
    send_record(device, launch);
    end_observing(device, launch);
    device->past_cycles += cycles_so_far(device, launch);
    device->past_instructions += instructions_so_far(launch);
}

static void retire(Device *device, KernelCommand *kernel, Cycle end)
{
    const Config *config = device_config(device);
    if (kernel->launch.state != LAUNCH_PENDING)
        kernel->command.start = min_u64(kernel->launch.start, end);
    launch_release(&kernel->launch);
    kernel->command.next_kernel_at = end + ns_to_cycles(config, config->queue_launch_gap);
    if (!kernel->launch.awaits_predecessor)
        command_end_at(device, &kernel->command, end);
}

static bool retire_finished(Device *device)
{
    size_t before = device->running.count, kept = 0;
    LIST_EACH(kernel, device->running) {
        if ((*kernel)->launch.state == LAUNCH_FINISHED) {
            account(device, &(*kernel)->launch);
            retire(device, *kernel, (*kernel)->launch.end);
        } else {
            device->running.items[kept++] = *kernel;
        }
    }
    device->running.count = kept;
    return kept < before;
}

static _Noreturn void stop(Device *device, StopReason reason, const char *message)
{
    if (device->running.count > 0)
        device->now = max_u64(device->now, device->engine->now);
    LIST_EACH(command, device->ending)
        if ((*command)->type == &kernel_type)
            device->now = max_u64(device->now, (*command)->end);
    kernels_send_running(device);
    LIST_EACH(kernel, device->running)
        end_observing(device, &(*kernel)->launch);
    TELL_TOOLS(device->tools, flush);
    fflush(NULL);
    session_report(device->session, reason, message);
    /* The program's exit handlers would call the device again. `heddle run` chooses the status. */
    _exit(EXIT_FAILURE);
}

static _Noreturn void stop_at_deadlock(Device *device)
{
    char *message = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&message, &length);
    fputs("deadlock: no warp can run and nothing is in flight\n", out);
    device->engine->describe_stuck(device->engine, out);
    fclose(out);
    if (message[length - 1] == '\n')
        message[length - 1] = '\0';
    stop(device, STOP_DEADLOCK, message);
}

/* As on a card, a fault ends every kernel. */
static void abandon_after_fault(Device *device)
{
    Cycle end = device->engine->now;
    device->fault = device->engine->fault.kind;
    LIST_EACH(kernel, device->running)
        account(device, &(*kernel)->launch);
    session_report(device->session, STOP_DEVICE_FAULT, device->engine->fault.message);
    engine_discard(device);
    LIST_EACH(kernel, device->running)
        retire(device, *kernel, end);
    LIST_EACH(kernel, device->held)
        retire(device, *kernel, end);
    device->running.count = device->held.count = 0;
}

void kernels_start_held(Device *device)
{
    hold_dependents(device);
    while (device->held.count > 0 && device->places_taken < device_config(device)->dispatch_max_kernels) {
        if (device->kernels_started++ == device->options.max_kernels)
            stop(device, STOP_MAX_KERNELS, "stopped at the limit of --max-kernels");
        KernelCommand **first = device->held.items;
        LIST_EACH(kernel, device->held)
            if ((*kernel)->launch.priority < (*first)->launch.priority)
                first = kernel;
        KernelCommand *kernel = *first;
        LIST_REMOVE(device->held, first);
        LIST_PUSH(device->running, kernel);
        kernel->has_place = true;
        device->places_taken++;
        Engine *engine = engine_of(device);
        engine->start(engine, &kernel->launch, max_u64(kernel->command.next_kernel_at, device->now));
    }
}

static void check_instruction_limit(Device *device)
{
    if (device->options.max_instructions == NO_LIMIT)
        return;
    uint64_t used = device->past_instructions;
    LIST_EACH(kernel, device->running)
        used += instructions_so_far(&(*kernel)->launch);
    /* Not at the limit itself: the kernels may have issued their last instruction. */
    if (used > device->options.max_instructions)
        stop(device, STOP_MAX_INSTRUCTIONS, "stopped at the limit of --max-instructions");
}

/* Returns the earliest time at which the running kernels can reach the limit. */
static Cycle check_cycle_limit(Device *device)
{
    if (device->options.max_cycles == NO_LIMIT)
        return NEVER;
    uint64_t used = device->past_cycles;
    LIST_EACH(kernel, device->running)
        used += cycles_so_far(device, &(*kernel)->launch);
    if (used > device->options.max_cycles ||
        (used == device->options.max_cycles && device->running.count > 0))
        stop(device, STOP_MAX_CYCLES, "stopped at the limit of --max-cycles");
    uint64_t left = min_u64(device->options.max_cycles - used, NEVER);
    return device->engine->now + divide_up(left, max_u64(device->running.count, 1));
}

void kernels_advance(Device *device, Cycle until)
{
    Engine *engine = device->engine;
    Cycle limit = check_cycle_limit(device);
    bool changed = false;
    for (int i = 0; i < ADVANCES_AT_A_TIME && engine->now < until && !changed; i++) {
        EngineStatus status = engine->advance(engine, min_u64(until, limit));
        TELL_TOOLS(device->tools, advanced, engine->now);
        changed = hold_dependents(device);
        changed |= retire_finished(device);
        if (status == ENGINE_FAULTED) {
            abandon_after_fault(device);
            return;
        }
        if (status == ENGINE_STUCK && may_be_resumed(device))
            engine->now = until;
        else if (status == ENGINE_STUCK && !changed)
            stop_at_deadlock(device);
        check_instruction_limit(device);
        limit = check_cycle_limit(device);
    }
}
