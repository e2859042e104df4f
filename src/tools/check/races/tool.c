/* Finds data races: two conflicting accesses, neither of which happens before the other. This is the tool,
 * which follows launches, work-groups and the instructions that synchronise. */
#include <stdlib.h>

#include "isa/ptx/run/collective.h"
#include "tools/check/checkers.h"
#include "tools/check/races/checker.h"

/* A warp-group's products are made together, so one of its threads may hand their operands back. */
static void commit_products(GroupOrder *group, const Exec *x, LaneMask lanes)
{
    Gathering *gathering = &group->warp_groups[x->warp->index / WARP_GROUP];
    uint8_t *round = &group->warps[x->warp->index].product_round;
    order_arrive(group, x, lanes, gathering, *round);
    order_await(group, x, lanes, gathering, round);
}

static void use_heap(RaceChecker *checker, GroupOrder *group, const Exec *x, const Insn *in, LaneMask lanes)
{
    static const Insn at_device_scope;
    Touch touch = {.bytes = 4};
    if (in->dst_count)
        race_read_flags(checker, x,
                        &(FlagAccess){group, x->warp->index, &at_device_scope, checker->heap, &touch, 1,
                                      .acquires = true},
                        x->log != NULL);
    else
        order_release(group, x, lanes, area_flag(checker->heap, 0, EVERYONE, true));
}

static void wait_for_grid(Run *run, GroupOrder *group, const Exec *x, const Insn *in, LaneMask lanes)
{
    WarpOrder *warp = &group->warps[x->warp->index];
    if (!warp->at_grid_barrier)
        grid_arrive(&run->grid, group, x, lanes);
    warp->at_grid_barrier = &run->kernel->code[x->warp->pc] == in;
    order_learn(group, x->warp->index, VIEW_KNOWN, run->grid.passed);
}

enum {
    SYNCHRONISES = INSN_BARRIER | INSN_FENCE | INSN_CONVERGENT | INSN_WAITS | INSN_COMMITS_COPIES |
                   INSN_AWAITS_COPIES | INSN_GRID_BARRIER | INSN_SERVICE | INSN_TENSOR_WORK,
};

static void synchronise(RaceChecker *checker, const Resident *resident, const Exec *x, const Insn *in,
                        LaneMask lanes)
{
    GroupOrder *group = resident->order;
    if (in->flags & INSN_BARRIER) {
        if (config_runs_ptx(x->launch->config) &&
            ((const uint32_t *)operand_lanes(x, in->src[0]))[lowest_bit(lanes)] == BARRIER_CLUSTER)
            race_use_cluster_barrier(resident, x, in, lanes);
        else
            order_barrier(group, x, in, lanes);
    } else if (in->flags & INSN_TENSOR_WORK) {
        if (in->tensor.action == TENSOR_COMMITS)
            commit_products(group, x, lanes);
    } else if (in->flags & INSN_WAITS) {
        if (!in->outstanding[COUNTS_VECTOR_MEMORY])
            group->warps[x->warp->index].drained = 0;
    } else if (in->flags & INSN_FENCE) {
        order_fence(group, x, in, lanes);
    } else if (in->flags & INSN_GRID_BARRIER) {
        wait_for_grid(resident->run, group, x, in, lanes);
    } else if (in->flags & INSN_SERVICE) {
        if (x->launch->kernel->uses_heap)
            use_heap(checker, group, x, in, lanes);
    } else if (in->flags & INSN_CONVERGENT) {
        if (group->is_lockstep || !in->src_count)
            return;
        if (in->dst_count)
            order_meet(group, x, lanes);
        else
            order_sync_warp(group, x, collective_members(x, in), lanes);
    } else if (!(in->flags & INSN_ACCESS)) {
        order_copies(group, x, in, lanes);
    }
}

static void after_step(Tool *tool, Exec *x, const Insn *in, LaneMask lanes)
{
    RaceChecker *checker = (RaceChecker *)tool;
    const Resident *resident = x->group->shadows[SHADOW_RACES];
    WarpOrder *warp = &resident->order->warps[x->warp->index];
    if ((!lanes && !(in->flags & INSN_UNMASKED)) || x->warp->state == WARP_FAULTED)
        return;
    race_resume(resident->order, x, lanes);
    race_hear_members(resident, x);
    if (x->footprint->count) {
        warp->idle = 0;
        race_check_accesses(checker, resident, x, in);
        if (in->memory.collective)
            order_meet(resident->order, x, lanes);
    }
    if (race_is_cluster_flag(x, in))
        race_use_cluster_flag(resident, x, in, lanes);
    if (in->flags & SYNCHRONISES)
        synchronise(checker, resident, x, in, lanes);
}

static Run *run_of(const RaceChecker *checker, const Launch *launch)
{
    Run **run = checker->runs.items + checker->runs.count - 1;
    while ((*run)->launch != launch)
        run--;
    return *run;
}

static void group_started(Tool *tool, Group *group, unsigned core, Cycle now)
{
    RaceChecker *checker = (RaceChecker *)tool;
    const Launch *launch = group->launch;
    Run *run = run_of(checker, launch);
    if (!run->spare.count) {
        Resident *resident = allocate(1, sizeof *resident);
        GroupOrder *order = allocate(1, sizeof *order + launch->occupancy.warps * sizeof(WarpOrder));
        order->is_lockstep =
            run->is_machine_code || launch->config->core_divergence != DIVERGENCE_INDEPENDENT;
        order->shared = area_create(0, launch->shared_bytes, 0, (unsigned)launch->config->core_warp_size,
                                    order->is_lockstep);
        *resident = (Resident){run, order};
        LIST_PUSH(run->residents, resident);
        LIST_PUSH(run->spare, resident);
    }
    Resident *resident = group->shadows[SHADOW_RACES] = run->spare.items[--run->spare.count];
    LIST_PUSH(checker->groups, (GroupName){run,
                                           {group->id[0], group->id[1], group->id[2]},
                                           {(uint16_t)group->size[0], (uint16_t)group->size[1]}});
    order_start(resident->order, (uint32_t)checker->groups.count, group->warp_count);
}

static void group_ended(Tool *tool, Group *group, unsigned core, Cycle now)
{
    Resident *resident = group->shadows[SHADOW_RACES];
    order_end(resident->order);
    LIST_PUSH(resident->run->spare, resident);
}

static void launch_started(Tool *tool, const Launch *launch)
{
    RaceChecker *checker = (RaceChecker *)tool;
    Run *run = allocate(1, sizeof *run);
    *run = (Run){.launch = launch,
                 .kernel = launch->kernel,
                 .started = ++checker->launch_events,
                 .is_machine_code = !config_runs_ptx(launch->config),
                 .sites = allocate(launch->kernel->code_count, sizeof(Site))};
    run->listens = run->is_machine_code && kernel_listens(launch);
    LIST_PUSH(checker->runs, run);
    checker->running++;
}

/* Keeps the shadows of the allocations that were just used, since the next launch is likely to use them. */
static void forget_everything(RaceChecker *checker)
{
    size_t kept = 0;
    LIST_EACH(area, checker->areas) {
        if ((*area)->roles) {
            area_forget(*area);
            checker->areas.items[kept++] = *area;
        } else {
            area_destroy(*area);
        }
    }
    checker->areas.count = kept;
    area_forget(checker->heap);
    LIST_EACH(run, checker->runs)
        free(*run);
    checker->runs.count = checker->groups.count = 0;
}

static void launch_ended(Tool *tool, const Launch *launch, Cycle end)
{
    RaceChecker *checker = (RaceChecker *)tool;
    Run *run = run_of(checker, launch);
    race_advanced(tool, end);
    for (size_t index = 0; run->clusters && index < race_cluster_count(launch); index++) {
        gathering_clear(&run->clusters[index].barrier);
        clock_assign(&run->clusters[index].flagged, NULL);
    }
    free(run->clusters);
    run->launch = NULL;
    run->ended = ++checker->launch_events;
    LIST_EACH(resident, run->residents) {
        order_end((*resident)->order);
        area_destroy((*resident)->order->shared);
        free((*resident)->order);
        free(*resident);
    }
    free(run->residents.items);
    free(run->spare.items);
    free(run->sites);
    clock_assign(&run->grid.arrived, NULL);
    clock_assign(&run->grid.passed, NULL);
    if (!--checker->running)
        forget_everything(checker);
}

Tool *race_checker_create(const RunOptions *options, Findings *findings)
{
    RaceChecker *checker = allocate(1, sizeof *checker);
    checker->tool = (Tool){.watched_flags = INSN_ACCESS | SYNCHRONISES,
                           .launch_started = launch_started,
                           .launch_ended = launch_ended,
                           .group_started = group_started,
                           .group_ended = group_ended,
                           .after_step = after_step,
                           .member_accessed = race_member_accessed,
                           .copy_started = race_copy_started,
                           .arrived_remotely = race_arrived_remotely,
                           .phase_completed = race_phase_completed,
                           .advanced = race_advanced};
    checker->findings = findings;
    checker->heap = area_create(0, sizeof(uint32_t), UINT64_MAX, MAX_LANES, false);
    return &checker->tool;
}
