/* How bulk copies and the members of a cluster take part in races, and in what orders them. */
#include "exec/mbarrier.h"
#include "tools/check/copy_touches.h"
#include "tools/check/races/checker.h"

static GroupOrder *order_of_member(const Exec *x, unsigned rank)
{
    const Group *member = running_member(x->group, rank);
    return member ? ((const Resident *)member->shadows[SHADOW_RACES])->order : NULL;
}

static void judge_piece(void *context, const Touch *touch)
{
    Trial *trial = context;
    trial->touch = touch;
    if (touch->space == SPACE_GLOBAL)
        trial->area = race_area_of_region(trial->checker,
                                          address_space_find(trial->x->launch->memory, touch->address[0]),
                                          trial->resident->order->shared);
    area_access(trial->area, &trial->event, touch, race_lanes_inside(trial->area, touch, touch->lanes),
                &trial->judge);
}

/* Its accesses are made at once, and are ordered before only what has waited for it. */
void race_copy_started(Tool *tool, const Exec *x, const BulkCopy *copy)
{
    const Resident *resident = x->group->shadows[SHADOW_RACES];
    GroupOrder *group = resident->order;
    unsigned warp = x->warp->index;
    race_resume(group, x, x->mask);
    group->keeps_history = true;
    Trial trial = {{race_consider}, (RaceChecker *)tool,  x, &x->launch->kernel->code[x->warp->pc - 1],
                   resident,        .area = group->shared};
    Event *event = &trial.event;
    *event = (Event){group->number,
                     group->now++,
                     group->barrier,
                     x->warp->pc - 1,
                     (uint8_t)warp,
                     ROLE_READ,
                     .is_async = true,
                     .copier = copy->kind == BULK_STORE
                                   ? store_copier(warp, copy->lane, false)
                                   : mbarrier_copier(mbarrier_slot(copy->barrier), copy->lane)};
    if (copy->kind == BULK_LOAD)
        touch_runs(x, &copy->runs, INSN_LOAD, judge_piece, &trial);
    else if (copy->kind != BULK_SEND)
        touch_tile(x, &copy->from, INSN_LOAD, judge_piece, &trial);
    event->role = copy->reduce ? ROLE_ATOMIC_WRITE : ROLE_WRITE;
    if (copy->kind == BULK_STORE) {
        event->copier = store_copier(warp, copy->lane, true);
        touch_runs(x, &copy->runs, INSN_STORE, judge_piece, &trial);
        return;
    }
    Clock *released = NULL;
    clock_raise(&released, group_key(group->number) | event->copier, group->now);
    if (copy->kind == BULK_SEND)
        order_release(group, x, bit(copy->lane), &released);
    FOR_EACH_BIT(rank, copy->ranks) {
        GroupOrder *member = order_of_member(x, rank);
        if (!member)
            continue;
        trial.area = member->shared;
        touch_tile(x, &copy->to, INSN_STORE, judge_piece, &trial);
        mbarrier_release(member, copy->barrier, released);
    }
    clock_assign(&released, NULL);
}

void race_arrived_remotely(Tool *tool, const Exec *x, unsigned lane, unsigned rank, uint32_t offset)
{
    GroupOrder *group = order_of_member(x, x->group->rank), *member = order_of_member(x, rank);
    Clock *released = NULL;
    race_resume(group, x, x->mask);
    order_release(group, x, bit(lane), &released);
    if (member)
        mbarrier_release(member, offset, released);
    clock_assign(&released, NULL);
}

void race_phase_completed(Tool *tool, const Group *group, uint32_t offset)
{
    const Resident *resident = group->shadows[SHADOW_RACES];
    if (resident->order->number)
        mbarrier_pass(resident->order->shared, offset);
}

size_t race_cluster_count(const Launch *launch) { return launch->group_count / launch->cluster_groups; }

static ClusterOrder *cluster_of(const Resident *resident, const Exec *x)
{
    const Launch *launch = x->launch;
    Run *run = resident->run;
    if (!run->clusters)
        run->clusters = allocate(race_cluster_count(launch), sizeof(ClusterOrder));
    uint64_t number = 0;
    for (unsigned axis = 3; axis-- > 0;) {
        uint32_t extent = cluster_extent(launch, axis);
        number = number * (launch->grid[axis] / extent) + x->group->id[axis] / extent;
    }
    return &run->clusters[number];
}

void race_use_cluster_barrier(const Resident *resident, const Exec *x, const Insn *in, LaneMask lanes)
{
    Gathering *barrier = &cluster_of(resident, x)->barrier;
    uint8_t *round = &resident->order->warps[x->warp->index].cluster_round;
    if (in->variant)
        order_await(resident->order, x, lanes, barrier, round);
    else
        order_arrive(resident->order, x, lanes, barrier, *round);
}

bool race_is_cluster_flag(const Exec *x, const Insn *in)
{
    return x->group->cluster && in->flags & INSN_ACCESS && x->access.lanes[SPACE_SHARED] &&
           in->memory.order != ORDER_WEAK && !in->memory.mbarrier && !scope_is_narrow(in->memory.scope);
}

void race_use_cluster_flag(const Resident *resident, const Exec *x, const Insn *in, LaneMask lanes)
{
    WarpOrder *warp = &resident->order->warps[x->warp->index];
    Clock **flagged = &cluster_of(resident, x)->flagged;
    if (in->dst_count) {
        order_learn(resident->order, x->warp->index, VIEW_KNOWN, *flagged);
        warp->awaits_member |= x->access.remote;
    }
    if (in->memory.order == ORDER_RELEASE || in->memory.order == ORDER_BOTH)
        order_release(resident->order, x, lanes, flagged);
    if (!(in->flags & INSN_LOAD))
        clock_join(flagged, warp->views[VIEW_FENCED]);
}

/* A remote read gets its value at the window's end, when more may have been released. */
void race_hear_members(const Resident *resident, const Exec *x)
{
    if (UNLIKELY(resident->order->warps[x->warp->index].awaits_member))
        order_learn(resident->order, x->warp->index, VIEW_KNOWN, cluster_of(resident, x)->flagged);
}
