#include "timing/dispatcher.h"

#include "timing/plugin_placement.h"
#include "timing/preemption.h"

#include <stdlib.h>

void dispatcher_init(Dispatcher *dispatcher, const Config *config, Core **cores, Cycle *core_events)
{
    *dispatcher = (Dispatcher){.config = config,
                               .cores = cores,
                               .starts = port_of_width(config->dispatch_rate),
                               .core_events = core_events,
                               .loads = allocate(config->core_count, sizeof(CoreLoad)),
                               .plugin = plugin_placement_create(config),
                               .preemption = preemption_create(config)};
}

void dispatcher_free(Dispatcher *dispatcher)
{
    plugin_placement_destroy(dispatcher->plugin);
    preemption_destroy(dispatcher->preemption);
    for (DispatchJob *job = dispatcher->jobs; job < dispatcher->jobs + MAX_ACCOUNTS; job++) {
        LIST_EACH(group, job->returned)
            departure_free(group->departure);
        free(job->returned.items);
    }
    cluster_pool_free(&dispatcher->clusters);
    free(dispatcher->loads);
    free(dispatcher->coming.items);
    free(dispatcher->waiting.items);
}

void load_change(CoreLoad *load, const Launch *launch, unsigned account, int groups)
{
    const Occupancy *need = &launch->occupancy;
    load->warps += (int64_t)groups * need->warps;
    load->registers += (int64_t)groups * need->warps * need->warp_registers;
    load->shared_bytes += (int64_t)groups * need->shared_bytes;
    load->scalar_registers += (int64_t)groups * need->warps * need->warp_scalar_registers;
    load->barrier_groups += need->warps > 1 ? groups : 0;
    load->groups += groups;
    load->groups_of[account] += groups;
}

bool load_has_room(const Config *config, const CoreLoad *load, const DispatchJob *job)
{
    const Occupancy *need = &job->launch->occupancy;
    return load->groups_of[job->account] < need->groups_per_core && load->groups < config->core_max_groups &&
           (load->warps + need->warps) * config->core_warp_size <= config->core_max_threads &&
           load->registers + (uint64_t)need->warps * need->warp_registers <= config->core_registers &&
           load->scalar_registers + (uint64_t)need->warps * need->warp_scalar_registers <=
               config->core_scalar_registers &&
           load->barrier_groups + (need->warps > 1) <= config->core_max_barrier_groups &&
           load->shared_bytes + need->shared_bytes <= config_shared_capacity(config);
}

bool dispatcher_has_room(const Dispatcher *dispatcher, unsigned core)
{
    return dispatcher->waiting.count &&
           load_has_room(dispatcher->config, &dispatcher->loads[core], dispatcher->waiting.items[0]);
}

static GroupEvent take_next_group(DispatchJob *job)
{
    if (job->returned.count)
        return job->returned.items[--job->returned.count];
    return (GroupEvent){
        .launch = job->launch, .number = job->launch->groups_started++, .account = job->account};
}

static Cycle reserve_start(Dispatcher *dispatcher, Cycle ready)
{
    return port_reserve(&dispatcher->starts, ready, 1000).first;
}

/* The core's load already counts it. */
static void give_group(Dispatcher *dispatcher, GroupEvent group, unsigned core, Cycle at)
{
    group.core = (uint16_t)core;
    group.cycle = at;
    dispatcher->core_events[core] = min_u64(dispatcher->core_events[core], at);
    dispatcher->resident_groups++;
    core_give_group(dispatcher->cores[core], group);
    if (dispatcher->preemption)
        preemption_note_given(dispatcher->preemption, &group);
}

/* The least busy core of the GPC that has room, or core.count. */
static unsigned emptiest_core(const Dispatcher *dispatcher, unsigned gpc)
{
    const Config *config = dispatcher->config;
    unsigned none = (unsigned)config->core_count, best = none;
    for (unsigned core = 0; core < none; core++)
        if (gpc_of(config, core) == gpc && dispatcher_has_room(dispatcher, core) &&
            (best == none || dispatcher->loads[core].groups < dispatcher->loads[best].groups))
            best = core;
    return best;
}

/* All the members start in one cycle. */
static bool place_cluster(Dispatcher *dispatcher, DispatchJob *job, unsigned gpc, Cycle ready)
{
    const Launch *launch = job->launch;
    unsigned cores[MAX_CLUSTER_GROUPS], size = launch->cluster_groups;
    for (unsigned rank = 0; rank < size; rank++) {
        cores[rank] = emptiest_core(dispatcher, gpc);
        if (cores[rank] == dispatcher->config->core_count) {
            while (rank-- > 0)
                load_change(&dispatcher->loads[cores[rank]], launch, job->account, -1);
            return false;
        }
        load_change(&dispatcher->loads[cores[rank]], launch, job->account, 1);
        ready = max_u64(ready, dispatcher->loads[cores[rank]].free_since);
    }
    for (unsigned rank = 0; rank < size; rank++)
        ready = reserve_start(dispatcher, ready);
    Cluster *cluster = cluster_create(&dispatcher->clusters, launch);
    for (unsigned rank = 0; rank < size; rank++) {
        GroupEvent group = take_next_group(job);
        group.number = cluster_group_number(launch, group.number);
        group.cluster = cluster;
        give_group(dispatcher, group, cores[rank], ready);
    }
    return true;
}

/* Places the next work-group on the core, or the next cluster in its GPC. */
static bool try_place(Dispatcher *dispatcher, unsigned core, Cycle at)
{
    if (!dispatcher_has_room(dispatcher, core))
        return false;
    DispatchJob **first = dispatcher->waiting.items, *job = *first;
    CoreLoad *load = &dispatcher->loads[core];
    Cycle ready = max_u64(at, job->ready);
    if (job->launch->cluster_groups == 1) {
        load_change(load, job->launch, job->account, 1);
        give_group(dispatcher, take_next_group(job), core,
                   reserve_start(dispatcher, max_u64(ready, load->free_since)));
    } else if (!place_cluster(dispatcher, job, gpc_of(dispatcher->config, core), ready)) {
        return false;
    }
    if (!job_groups_waiting(job))
        memmove(first, first + 1, --dispatcher->waiting.count * sizeof(DispatchJob *));
    return true;
}

/* One work-group to each core in turn, so that a small grid spreads out. */
static bool place_in_turn(Dispatcher *dispatcher, Cycle at)
{
    bool is_placed = false;
    for (unsigned tried = 0; tried < dispatcher->config->core_count && !is_placed; tried++) {
        is_placed = try_place(dispatcher, dispatcher->next_core, at);
        dispatcher->next_core = (dispatcher->next_core + 1) % dispatcher->config->core_count;
    }
    return is_placed;
}

static void place_everywhere(Dispatcher *dispatcher, Cycle at)
{
    while (dispatcher->waiting.count && place_in_turn(dispatcher, at))
        continue;
}

static void place_by_plugin(Dispatcher *dispatcher, uint32_t freed_core, Cycle at)
{
    for (size_t jobs = dispatcher->waiting.count; dispatcher->waiting.count;) {
        if (dispatcher->waiting.items[0]->launch->cluster_groups > 1) { /* a plug-in picks only one core */
            if (!place_in_turn(dispatcher, at))
                return;
            continue;
        }
        uint32_t core = plugin_placement_pick(
            dispatcher, dispatcher->waiting.count == jobs ? freed_core : HEDDLE_NONE, at);
        if (core == HEDDLE_NONE)
            return;
        try_place(dispatcher, core, at);
    }
}

static void place_anywhere(Dispatcher *dispatcher, Cycle at)
{
    if (dispatcher->plugin)
        place_by_plugin(dispatcher, HEDDLE_NONE, at);
    else
        place_everywhere(dispatcher, at);
}

void dispatcher_add(Dispatcher *dispatcher, Launch *launch, unsigned account, Cycle ready)
{
    DispatchJob *job = &dispatcher->jobs[account];
    *job = (DispatchJob){
        .launch = launch, .ready = ready, .account = (uint8_t)account, .returned = job->returned};
    LIST_PUSH(dispatcher->coming, job);
    DispatchJob **place = &dispatcher->coming.items[dispatcher->coming.count - 1];
    for (; place > dispatcher->coming.items && place[-1]->ready > ready; place--)
        *place = place[-1];
    *place = job;
}

Cycle dispatcher_next_launch(const Dispatcher *dispatcher)
{
    return dispatcher->coming.count ? dispatcher->coming.items[0]->ready : NEVER;
}

/* A launch whose work-groups come back keeps its turn. They may be waited for by those that stayed. */
static bool goes_before(const DispatchJob *a, const DispatchJob *b)
{
    return a->launch->priority != b->launch->priority ? a->launch->priority < b->launch->priority
                                                      : a->turn < b->turn;
}

static void start_waiting(Dispatcher *dispatcher, DispatchJob *job)
{
    LIST_PUSH(dispatcher->waiting, job);
    DispatchJob **place = &dispatcher->waiting.items[dispatcher->waiting.count - 1];
    for (; place > dispatcher->waiting.items && goes_before(job, place[-1]); place--)
        *place = place[-1];
    *place = job;
}

void dispatcher_admit(Dispatcher *dispatcher, Cycle end)
{
    while (dispatcher_next_launch(dispatcher) < end) {
        DispatchJob **first = dispatcher->coming.items, *job = *first;
        memmove(first, first + 1, --dispatcher->coming.count * sizeof(DispatchJob *));
        /* On an empty GPU a kernel starts at the first core, so its time does not depend on those before it.
         */
        if (!dispatcher->resident_groups)
            dispatcher->next_core = 0;
        job->turn = dispatcher->turns++;
        start_waiting(dispatcher, job);
        place_anywhere(dispatcher, job->ready);
        preemption_make_room(dispatcher, job->ready);
    }
}

/* Returns when the room can be used again. */
static Cycle free_room(Dispatcher *dispatcher, const GroupEvent *event)
{
    const Config *config = dispatcher->config;
    CoreLoad *load = &dispatcher->loads[event->core];
    load_change(load, event->launch, event->account, -1);
    dispatcher->resident_groups--;
    if (event->cluster)
        cluster_drop(&dispatcher->clusters, event->cluster);
    if (dispatcher->preemption)
        preemption_note_left(dispatcher->preemption, event);
    Cycle setting_up = event->launch->occupancy.warps * config->dispatch_warp_interval;
    return load->free_since =
               max_u64(load->free_since, event->cycle + config->dispatch_turnaround + setting_up);
}

static void refill_core(Dispatcher *dispatcher, unsigned core, Cycle at)
{
    if (dispatcher->plugin) {
        place_by_plugin(dispatcher, core, at);
        return;
    }
    size_t waiting = dispatcher->waiting.count;
    while (dispatcher->waiting.count == waiting && try_place(dispatcher, core, at))
        continue;
    if (dispatcher->waiting.count != waiting)
        place_everywhere(dispatcher, at);
}

static void take_back(Dispatcher *dispatcher, const GroupEvent *event)
{
    DispatchJob *job = &dispatcher->jobs[event->account];
    if (!job_groups_waiting(job))
        start_waiting(dispatcher, job);
    LIST_PUSH(job->returned, *event);
    GroupEvent *place = &job->returned.items[job->returned.count - 1];
    for (; place > job->returned.items && place[-1].number < event->number; place--)
        *place = place[-1];
    *place = *event;
}

void dispatcher_refill(Dispatcher *dispatcher, const GroupEvent *events, size_t count, Cycle window_end)
{
    for (const GroupEvent *event = events; event < events + count; event++) {
        Cycle free_at = free_room(dispatcher, event);
        if (event->has_ended) {
            refill_core(dispatcher, event->core, free_at);
        } else {
            take_back(dispatcher, event);
            place_anywhere(dispatcher, free_at);
        }
    }
    preemption_make_room(dispatcher, window_end);
}
