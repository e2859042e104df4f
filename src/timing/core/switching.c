#include "timing/core/switching.h"

#include <stdlib.h>

/* Contexts are beyond every warp's local memory. Each running launch has its own modelled addresses there,
 * and each work-group a place in those. */
#define MODEL_CONTEXT_BASE (MODEL_LOCAL_BASE + ((Address)1 << 44))
#define CONTEXT_BYTES_PER_LAUNCH ((Address)1 << 36)

void departure_free(Departure *departure)
{
    if (departure)
        free(departure->saved);
    free(departure);
}

void core_recall_group(Core *core, GroupEvent recall)
{
    LIST_PUSH(core->recalls, recall);
    core->is_switching = true;
}

void plan_random_switch(Core *core, GroupSlot *group)
{
    group->phase_ends = random_switch_time(&group->group, core->now);
    core->is_switching |= group->phase_ends != NEVER;
}

static void enter_phase(GroupSlot *group, GroupPhase phase)
{
    group->phase = phase;
    group->phase_ends = NEVER;
}

/* Sends all the lines past the L1 at once. The ticket sets the phase's end. Returns the bytes. */
static uint64_t move_context(Core *core, GroupSlot *group, PacketKind kind)
{
    enum { LANE_BYTES = 16 }; /* the widest that a lane stores */
    const Launch *launch = group->group.launch;
    uint64_t bytes = modelled_context_bytes(launch, group->group.live_warps);
    uint64_t stride = round_up(modelled_context_bytes(launch, launch->occupancy.warps), LINE_BYTES);
    Address base = MODEL_CONTEXT_BASE + group->account * CONTEXT_BYTES_PER_LAUNCH +
                   group_number(&group->group) * stride % CONTEXT_BYTES_PER_LAUNCH;
    uint32_t ticket = ticket_open(core, group->warps[0], NULL, TICKET_CONTEXT);
    for (uint64_t at = 0; at < bytes; at += LINE_BYTES) {
        unsigned size = (unsigned)min_u64(bytes - at, LINE_BYTES);
        LineAccess line = {.line = (base + at) / LINE_BYTES,
                           .words = (uint32_t)low_bits(size / 4),
                           .lanes = (uint16_t)(size / LANE_BYTES),
                           .sectors = (uint8_t)low_bits(size / SECTOR_BYTES),
                           .whole_words = true};
        send_uncached(core, ticket, kind, &line, core->now);
    }
    ticket_release(core, ticket, core->now);
    return bytes;
}

static void halt_warps(Core *core, const GroupSlot *group)
{
    for (unsigned index = 0; index < group->group.warp_count; index++)
        if (!group->warps[index]->is_retired)
            core->model->halt_warp(core, group->warps[index]);
}

static void halt(Core *core, GroupSlot *group)
{
    if (group->is_recalled ? !group->group.live_warps : !group_can_run(&group->group)) {
        enter_phase(group, GROUP_RUNNING);
        return;
    }
    enter_phase(group, GROUP_HALTING);
    group->switch_started = core->now;
    halt_warps(core, group);
}

static void start_saving(Core *core, GroupSlot *group)
{
    Counters *counters = counters_of(core, group->account);
    enter_phase(group, GROUP_SAVING);
    counters->context_halt_cycles += core->now - group->switch_started;
    group->switch_started = core->now;
    counters->context_saved_bytes += move_context(core, group, PACKET_WRITE);
}

/* The context's round trip has taken a window at least, so all that the work-group logged is committed. */
static void finish_saving(Core *core, GroupSlot *group)
{
    const Launch *launch = group->group.launch;
    Counters *counters = counters_of(core, group->account);
    counters->context_saves++;
    counters->context_save_cycles += core->now - group->switch_started;
    Departure *departure = allocate(1, sizeof *departure);
    for (unsigned index = 0; index < group->group.warp_count; index++) {
        const ResidentWarp *resident = group->warps[index];
        if (!resident->is_retired)
            counters->core_warp_cycles += core->now - resident->started;
        if (core->model->asleep_until)
            departure->asleep_until[index] = core->model->asleep_until(resident);
    }
    TELL_TOOLS(launch->tools, group_saved, &group->group, core->index, core->now);
    vacate_slot(core, group, departure);
    departure->saved = group_switch_out(&group->group);
}

void restore_group(Core *core, GroupSlot *group, Departure *departure)
{
    Counters *counters = counters_of(core, group->account);
    group_switch_in(&group->group, departure->saved);
    departure->saved = NULL;
    group->departure = departure;
    group->switch_started = core->now;
    enter_phase(group, GROUP_RESTORING);
    core->is_switching = true;
    TELL_TOOLS(group->group.launch->tools, group_restored, &group->group, core->index, core->now);
    core->model->seat_group(core, group);
    halt_warps(core, group);
    counters->context_restores++;
    counters->context_restored_bytes += move_context(core, group, PACKET_READ);
}

static void finish_restoring(Core *core, GroupSlot *group)
{
    Departure *departure = group->departure;
    counters_of(core, group->account)->context_restore_cycles += core->now - group->switch_started;
    group->departure = NULL;
    enter_phase(group, GROUP_RUNNING);
    if (group->is_recalled)
        group->phase_ends = core->now;
    else
        plan_random_switch(core, group);
    run_group(core, group, departure->asleep_until);
    departure_free(departure);
}

/* The work-group may still be on its way, or may have left by itself. */
static void obey(Core *core, const GroupEvent *recall)
{
    for (GroupSlot *group = core->groups; group < core->groups + core->config->core_max_groups; group++) {
        if (group->resident && group->account == recall->account &&
            group_number(&group->group) == recall->number) {
            group->is_recalled = true;
            if (group->phase == GROUP_RUNNING)
                group->phase_ends = core->now;
            return;
        }
    }
    for (size_t index = core->next_arrival; index < core->arrivals.count; index++) {
        GroupEvent *arrival = &core->arrivals.items[index];
        if (arrival->account == recall->account && arrival->number == recall->number) {
            arrival->cycle = core->now;
            LIST_PUSH(core->worker->left, *arrival);
            memmove(arrival, arrival + 1, (--core->arrivals.count - index) * sizeof *arrival);
            return;
        }
    }
}

/* A work-group that is halting is looked at after everything that happens in its core. */
Cycle next_switch_event(Core *core)
{
    Cycle next = NEVER;
    bool waits_for_memory = false;
    LIST_EACH(recall, core->recalls)
        next = min_u64(next, recall->cycle);
    for (GroupSlot *group = core->groups; group < core->groups + core->config->core_max_groups; group++) {
        if (!group->resident)
            continue;
        if (group->phase == GROUP_HALTING && group->phase_ends == NEVER)
            group->phase_ends = core->model->quiet_at(group);
        if (group->phase == GROUP_HALTING && group->phase_ends == NEVER)
            next = min_u64(next, core->next_visit + 1);
        next = min_u64(next, group->phase_ends);
        waits_for_memory |= group->phase != GROUP_RUNNING;
    }
    core->is_switching = waits_for_memory || next != NEVER;
    return max_u64(next, core->now);
}

void run_switches(Core *core)
{
    size_t kept = 0;
    LIST_EACH(recall, core->recalls) {
        if (recall->cycle <= core->now)
            obey(core, recall);
        else
            core->recalls.items[kept++] = *recall;
    }
    core->recalls.count = kept;

    for (GroupSlot *group = core->groups; group < core->groups + core->config->core_max_groups; group++) {
        if (!group->resident || group->phase_ends > core->now)
            continue;
        switch (group->phase) {
        case GROUP_RUNNING: halt(core, group); break;
        case GROUP_HALTING: start_saving(core, group); break;
        case GROUP_SAVING: finish_saving(core, group); break;
        case GROUP_RESTORING: finish_restoring(core, group); break;
        }
    }
}
