/* A core's window, and the coming and going of its work-groups. */
#include "timing/core/observing.h"
#include "timing/core/policy.h"
#include "timing/core/switching.h"

#include <stdlib.h>

/* A kernel's start and end are instructions too, so they reach the caches as a program's own do. */
static const Insn launch_start = {.flags = INSN_LAUNCH | INSN_INVALIDATES};
static const Insn launch_end = {.flags = INSN_LAUNCH | INSN_FENCE | INSN_DEVICE_SCOPE};

Core *core_create(const CoreModel *model, const Config *config, unsigned index, MemorySystem *memory,
                  HugePool *pool)
{
    Core *core = model->create(config, index, pool);
    core->pool = pool;
    core->config = config;
    core->model = model;
    core->index = index;
    core->next_visit = NEVER;
    core->cluster_port = port_of_width(config->cluster_width);
    core->buffer_size = (uint32_t)config->core_instruction_buffer;
    core->groups = huge_pool_take(pool, config->core_max_groups * sizeof(GroupSlot));
    requests_init(core, memory);
    cache_init(core, &core->l1, FOR_L1, config->l1_size, config->l1_ways, (Indexing)config->l1_indexing,
               config->l1_latency);
    core->l1.replacer = replacer_create(config, 1, index, &core->l1.tags);
    cache_init(core, &core->textures, FOR_TEXTURES, config->texture_size, config->texture_ways, INDEXING_EVEN,
               config->l1_latency);
    cache_init(core, &core->constants, FOR_CONSTANTS, config->constant_size, config->constant_ways,
               INDEXING_EVEN, config->constant_latency);
    cache_init(core, &core->instructions, FOR_CODE, config->icache_size, config->icache_ways, INDEXING_EVEN,
               config->icache_latency);
    core->settled_code =
        huge_pool_take(pool, core->instructions.tags.sets.count.value * sizeof *core->settled_code);
    return core;
}

void core_destroy(Core *core)
{
    if (core->model->destroy)
        core->model->destroy(core);
    for (unsigned index = 0; index < core->groups_used; index++) {
        group_free(&core->groups[index].group);
        departure_free(core->groups[index].departure);
    }
    for (size_t index = core->next_arrival; index < core->arrivals.count; index++)
        departure_free(core->arrivals.items[index].departure);
    replacer_destroy(core->l1.replacer);
    requests_free(core);
    store_log_free(&core->log);
    free(core->fault.message);
    free(core->arrivals.items);
    free(core->recalls.items);
    free(core->wakings.items);
}

const void *core_timing_table(const Core *core, const Kernel *kernel)
{
    if (!core->model->make_table)
        return NULL;
    LIST_EACH(known, kernel->module->timing_tables)
        if (known->kernel == kernel)
            return known->table;
    void *table = core->model->make_table(core, kernel);
    LIST_PUSH(kernel->module->timing_tables, (TimingTable){kernel, table});
    return table;
}

void core_give_group(Core *core, GroupEvent start)
{
    if (core->next_arrival) {
        core->arrivals.count -= core->next_arrival;
        memmove(core->arrivals.items, core->arrivals.items + core->next_arrival,
                core->arrivals.count * sizeof start);
        core->next_arrival = 0;
    }
    LIST_PUSH(core->arrivals, start);
}

void core_wake_group(Core *core, Group *group, Cycle at)
{
    LIST_PUSH(core->wakings, (Waking){(GroupSlot *)group, group->released, at});
    group->released = 0;
}

bool core_resume_launch(Core *core, const Launch *launch)
{
    for (GroupSlot *slot = core->groups; slot < core->groups + core->config->core_max_groups; slot++) {
        if (slot->resident && slot->group.launch == launch) {
            group_unblock(&slot->group, BARRIER_PREDECESSOR, UINT64_MAX);
            core_wake_group(core, &slot->group, 0);
        }
    }
    return core->wakings.count;
}

static void wake_warps(Core *core)
{
    LIST_EACH(waking, core->wakings)
        FOR_EACH_BIT(index, waking->warps)
            core->model->wake_warp(core, waking->group->warps[index], waking->at);
    core->wakings.count = 0;
}

/* Shared memory takes what the kernel needs at full occupancy, or more if the program prefers that. */
static uint64_t carveout_for(const Core *core, const Launch *launch)
{
    const Config *config = core->config;
    if (config->shared_separate)
        return 0;
    uint64_t group = launch->occupancy.shared_bytes;
    uint64_t needed = max_u64(group * launch->occupancy.groups_per_core, core->shared_in_use + group);
    uint64_t percent = launch->carveout_percent < 0 ? 0 : (uint64_t)launch->carveout_percent;
    return config_carveout(config, max_u64(needed, config_shared_capacity(config) * percent / 100));
}

void admit_warp(Core *core, ResidentWarp *resident, GroupSlot *group, unsigned index)
{
    *resident = (ResidentWarp){.warp = group_warp(&group->group, index),
                               .group = group,
                               .code = group->group.launch->kernel->code,
                               .age = ++core->warps_started,
                               .started = core->now,
                               .buffer_start = UINT32_MAX,
                               .account = group->account,
                               .is_observed = core->worker->tallies[group->account]->is_observed};
    resident->is_retired = resident->warp->state == WARP_EXITED;
    group->warps[index] = resident;
}

/* A work-group would otherwise allocate for itself, which suits a deep stack: its pages are seldom all
 * touched. */
static void provide_storage(Core *core, Group *group, const Launch *launch)
{
    enum { MOST_POOLED_BYTES = 512 * KIB };
    size_t bytes = group_storage_bytes(launch);
    if (bytes <= group->storage_bytes || bytes > MOST_POOLED_BYTES)
        return;
    bytes = max_u64(bytes, 2 * group->storage_bytes); /* since what it outgrows is lost */
    group_lend_storage(group, huge_pool_take(core->pool, bytes), bytes);
}

static GroupSlot *take_slot(Core *core, const GroupEvent *event)
{
    const Launch *launch = event->launch;
    if (launch->number >= core->next_launch) {
        core->next_launch = launch->number + 1;
        core->carveout = carveout_for(core, launch);
        control_caches(core, &launch_start, 0, event->account);
    }
    GroupSlot *group = core->groups;
    while (group->resident)
        group++;
    provide_storage(core, &group->group, launch);
    core->groups_used = (unsigned)max_u64(core->groups_used, group - core->groups + 1);
    group->resident = true;
    group->account = event->account;
    group->phase = GROUP_RUNNING;
    group->is_recalled = false;
    core->resident_groups++;
    core->shared_in_use += launch->occupancy.shared_bytes;
    return group;
}

static void receive_group(Core *core, const GroupEvent *event)
{
    GroupSlot *group = take_slot(core, event);
    if (event->departure) {
        restore_group(core, group, event->departure);
        return;
    }
    group_start(&group->group, &core->worker->x, event->launch, event->number);
    if (event->cluster)
        cluster_join(event->cluster, &group->group, core->index);
    Counters *counters = counters_of(core, group->account);
    counters->dispatch_groups++;
    counters->context_bytes += modelled_context_bytes(event->launch, group->group.warp_count);
    TELL_TOOLS(event->launch->tools, group_started, &group->group, core->index, core->now);
    core->model->seat_group(core, group);
    plan_random_switch(core, group);
    run_group(core, group, NULL);
}

void vacate_slot(Core *core, GroupSlot *group, Departure *departure)
{
    const Launch *launch = group->group.launch;
    for (unsigned index = 0; index < group->group.warp_count; index++)
        group->warps[index]->age = 0;
    core->model->unseat_group(core, group);
    group->resident = false;
    core->shared_in_use -= launch->occupancy.shared_bytes;
    /* One that is saved may come back on another core, so its stores must not stay in this L1. */
    if (!--core->resident_groups || departure)
        control_caches(core, &launch_end, 0, group->account);
    LIST_PUSH(core->worker->left, (GroupEvent){.cycle = core->now,
                                               .launch = launch,
                                               .number = group_number(&group->group),
                                               .departure = departure,
                                               .cluster = group->group.cluster,
                                               .core = (uint16_t)core->index,
                                               .account = group->account,
                                               .has_ended = !departure});
}

static void finish_group(Core *core, GroupSlot *group)
{
    if (UNLIKELY(group->group.launch->tools))
        observe_group_ended(core, &group->group);
    vacate_slot(core, group, NULL);
}

/* Those that wait go first, since one that runs may release them. */
void run_group(Core *core, GroupSlot *group, const Cycle *asleep_until)
{
    uint64_t warps[2] = {0};
    for (unsigned index = 0; index < group->group.warp_count; index++)
        if (!group->warps[index]->is_retired)
            warps[group->warps[index]->warp->state == WARP_RUNNING] |= bit(index);
    group->unretired_warps = group->group.live_warps;
    if (!group->unretired_warps)
        finish_group(core, group);
    for (unsigned pass = 0; pass < COUNT_OF(warps); pass++)
        FOR_EACH_BIT(index, warps[pass])
            core->model->run_warp(core, group->warps[index], asleep_until ? asleep_until[index] : 0);
}

void retire_warp(Core *core, ResidentWarp *resident)
{
    resident->is_retired = true;
    counters_of(core, resident->account)->core_warp_cycles += core->now + 1 - resident->started;
    if (!--resident->group->unretired_warps)
        finish_group(core, resident->group);
}

static Cycle next_arrival(const Core *core)
{
    return core->next_arrival < core->arrivals.count ? core->arrivals.items[core->next_arrival].cycle : NEVER;
}

/* When a work-group next comes, or a context switch needs attention. */
static Cycle next_group_event(Core *core)
{
    return UNLIKELY(core->is_switching) ? min_u64(next_arrival(core), next_switch_event(core))
                                        : next_arrival(core);
}

static void take_replies(Core *core, Worker *worker, Cycle end)
{
    size_t count = memory_receive(core->requests.memory, &worker->memory, core->index, end, &core->replies);
    core->replies_end = count ? core->replies + count : core->replies;
    core->window_end = end;
    worker->events += count;
}

static void warm_fills(const Core *core)
{
    const Requests *pools = &core->requests;
    for (const Reply *reply = core->replies; reply != core->replies_end; reply++) {
        size_t index = reply->label.tag / TAG_INDEX_STEP;
        touch(reply->label.tag & TAG_PURPOSE ? (void *)&pools->fills.items[index]
                                             : &pools->tickets.items[index]);
    }
    touch(&pools->tickets.items[pools->free_ticket]);
    touch(&pools->fills.items[pools->free_fill]);
    touch(core->settled_code);
    if (core->next_arrival < core->arrivals.count)
        touch(&core->arrivals.items[core->next_arrival]);
}

static void warm_tickets(const Core *core)
{
    const Requests *pools = &core->requests;
    for (const Reply *reply = core->replies; reply != core->replies_end; reply++) {
        if (!(reply->label.tag & TAG_PURPOSE))
            continue;
        const Fill *fill = &pools->fills.items[reply->label.tag / TAG_INDEX_STEP];
        touch(fill->tag);
        touch(&pools->waiters.items[fill->next]);
        touch(&pools->tickets.items[fill->ticket]);
    }
    for (unsigned index = 0; index < core->groups_used; index++)
        touch(&core->groups[index]);
}

void cores_begin_window(Core *const *cores, size_t count, Worker *worker, Cycle end)
{
    if (!worker->is_cold) {
        for (size_t index = 0; index < count; index++)
            take_replies(cores[index], worker, end);
        return;
    }
    for (size_t index = 0; index < count; index++)
        touch_bytes(cores[index], offsetof(Core, fault));
    void (*warm_model)(Core *, WarmStage) = cores[0]->model->warm;
    for (WarmStage stage = WARM_CORE; stage <= WARM_WARPS; stage++) {
        for (size_t index = 0; index < count; index++) {
            if (warm_model)
                warm_model(cores[index], stage);
            if (stage == WARM_CORE)
                take_replies(cores[index], worker, end);
            else if (stage == WARM_FILLS)
                warm_fills(cores[index]);
            else if (stage == WARM_TICKETS)
                warm_tickets(cores[index]);
        }
    }
}

Cycle core_run(Core *core, Worker *worker, Cycle start, Cycle end)
{
    core->worker = worker;
    core->now = start;
    worker->x.core = core->index;
    worker->x.log = &core->log;
    worker->x.fault = &core->fault;
    wake_warps(core);
    release_deferred(core);
    if (UNLIKELY(start >= core->starvation_check)) {
        core->starvation_check = start + STARVATION_CYCLES / 16;
        core->model->end_starvation(core);
    }

    /* Within a cycle, replies and new work-groups come before the schedulers. */
    for (const Reply *replies = core->replies, *last = core->replies_end;;) {
        Cycle reply = replies != last ? replies->time : NEVER, group_event = next_group_event(core);
        Cycle event = min_u64(reply, group_event);
        if (core->next_visit < min_u64(event, end))
            core->model->run(core, min_u64(event, end));
        if (event >= end)
            break;
        core->now = event;
        if (event == reply)
            replies = receive_replies(core, replies, last, core->is_switching ? 0 : group_event);
        else if (event == next_arrival(core))
            receive_group(core, &core->arrivals.items[core->next_arrival++]);
        else
            run_switches(core);
    }
    post_requests(core);
    return core->requests.deferred.count ? end : min_u64(core->next_visit, next_group_event(core));
}

StoreLog *core_store_log(Core *core) { return &core->log; }

Fault *core_fault(Core *core) { return &core->fault; }

void core_describe_stuck(const Core *core, StuckReport *report)
{
    for (unsigned index = 0; index < core->config->core_max_groups; index++)
        if (core->groups[index].resident)
            stuck_report_add(report, &core->groups[index].group);
}
