#include "tools/check/races/order.h"

#include <stdlib.h>
#include <string.h>

#include "isa/ptx/run/collective.h"

static void clear_views(Clock *views[VIEW_COUNT])
{
    for (View view = 0; view < VIEW_COUNT; view++)
        clock_assign(&views[view], NULL);
}

static void join_views(Clock *into[VIEW_COUNT], Clock *const views[VIEW_COUNT])
{
    for (View view = 0; view < VIEW_COUNT; view++)
        clock_join(&into[view], views[view]);
}

void order_start(GroupOrder *group, uint32_t number, unsigned warp_count)
{
    group->number = number;
    group->now = 1;
    group->barrier = 0;
    group->warp_count = warp_count;
    memset(group->warps, 0, warp_count * sizeof *group->warps);
}

void order_end(GroupOrder *group)
{
    for (WarpOrder *warp = group->warps; warp < group->warps + group->warp_count; warp++) {
        if (group->has_clocks)
            clear_views(warp->views);
        if (warp->meetings)
            free(warp->meetings);
    }
    for (BarrierOrder *barrier = group->barriers; barrier < group->barriers + GROUP_BARRIERS; barrier++) {
        if (group->has_clocks)
            clear_views(barrier->views);
        barrier->waiting = barrier->is_partial = 0;
    }
    for (size_t index = 0; group->has_clocks && index < COUNT_OF(group->warp_groups); index++)
        gathering_clear(&group->warp_groups[index]);
    area_forget(group->shared);
    group->has_clocks = group->keeps_history = false;
    group->number = group->warp_count = 0;
}

static Ordering order_in_clock(const Clock *clock, const Event *earlier, unsigned lane)
{
    if (!clock)
        return UNORDERED;
    if (earlier->copier)
        return earlier->time < clock_at(clock, group_key(earlier->group) | earlier->copier) ? ORDERED_FOR_WARP
                                                                                            : UNORDERED;
    if (earlier->is_async)
        return earlier->time < clock_at(clock, agent_key(earlier->group, FIRST_COPY_AGENT + earlier->warp))
                   ? ORDERED_FOR_WARP
                   : UNORDERED;
    if (earlier->time < clock_at(clock, group_key(earlier->group)) ||
        earlier->time < clock_at(clock, agent_key(earlier->group, earlier->warp)))
        return ORDERED_FOR_WARP;
    return earlier->time < clock_at(clock, thread_key(earlier->group, earlier->warp, lane)) ? ORDERED_FOR_LANE
                                                                                            : UNORDERED;
}

Ordering order_of(const GroupOrder *group, unsigned index, unsigned lane, const Event *earlier,
                  unsigned earlier_lane, bool sees)
{
    const WarpOrder *warp = &group->warps[index];
    if (earlier->group == group->number && !earlier->is_async) {
        bool is_own = earlier->warp == index;
        if (earlier->time < group->barrier || (is_own && (group->is_lockstep || earlier->time < warp->met)))
            return ORDERED_FOR_WARP;
        if (is_own && (lane == earlier_lane ||
                       (warp->meetings && earlier->time < warp->meetings->met[lane][earlier_lane])))
            return ORDERED_FOR_LANE;
    }
    if (READING_ROLES & 1U << earlier->role) {
        if (earlier->time < clock_at(warp->views[VIEW_READS_DONE], group_key(earlier->group)))
            return ORDERED_FOR_WARP;
        sees = true; /* no cache can make a write reach back to it */
    }
    Ordering ordering = order_in_clock(warp->views[VIEW_KNOWN], earlier, earlier_lane);
    return ordering || !sees ? ordering : order_in_clock(warp->views[VIEW_SEEN], earlier, earlier_lane);
}

bool order_has_observed(const GroupOrder *group, unsigned warp, const Event *earlier)
{
    Clock *const *views = group->warps[warp].views;
    ClockKey key = agent_key(earlier->group, FIRST_STRONG_AGENT + earlier->warp);
    return earlier->time < clock_at(views[VIEW_KNOWN], key) ||
           earlier->time < clock_at(views[VIEW_SEEN], key);
}

void order_learn(GroupOrder *group, unsigned warp, View view, Clock *clock)
{
    clock_join(&group->warps[warp].views[view], clock);
    group->has_clocks = true;
}

/* What any of these lanes knows of each other. */
static void gather_meetings(const Meetings *meetings, LaneMask lanes, unsigned width, Tick *restrict times)
{
    memset(times, 0, width * sizeof *times);
    FOR_EACH_LANE(lane, lanes)
        for (size_t other = 0; other < width; other++)
            times[other] =
                times[other] > meetings->met[lane][other] ? times[other] : meetings->met[lane][other];
}

void order_release(GroupOrder *group, const Exec *x, LaneMask lanes, Clock **into)
{
    unsigned index = x->warp->index;
    WarpOrder *warp = &group->warps[index];
    Tick now = ++group->now;
    bool is_whole = group->is_lockstep || !(x->warp->alive & ~lanes);
    Clock *own = NULL;
    clock_raise(&own, group_key(group->number), group->barrier);
    clock_raise(&own, agent_key(group->number, index), is_whole ? now : warp->met);
    FOR_EACH_LANE(lane, is_whole ? 0 : lanes)
        clock_raise(&own, thread_key(group->number, index, lane), now);
    if (!is_whole && warp->meetings) {
        Tick times[MAX_LANES];
        gather_meetings(warp->meetings, lanes, x->lanes, times);
        for (unsigned lane = 0; lane < x->lanes; lane++)
            if (times[lane] > warp->met && times[lane] > group->barrier)
                clock_raise(&own, thread_key(group->number, index, lane), times[lane]);
    }
    clock_join(&own, warp->views[VIEW_KNOWN]);
    clock_join(into, own);
    clock_assign(&own, NULL);
    group->has_clocks = true;
}

static Meetings *meetings_of(WarpOrder *warp)
{
    if (!warp->meetings)
        warp->meetings = allocate(1, sizeof *warp->meetings);
    return warp->meetings;
}

void order_meet(GroupOrder *group, const Exec *x, LaneMask lanes)
{
    WarpOrder *warp = &group->warps[x->warp->index];
    if (!(x->warp->alive & ~lanes)) {
        warp->met = ++group->now;
    } else if (lanes != warp->idle) {
        Meetings *meetings = meetings_of(warp);
        Tick times[MAX_LANES], now = ++group->now;
        gather_meetings(meetings, lanes, x->lanes, times);
        FOR_EACH_LANE(lane, lanes)
            times[lane] = now;
        FOR_EACH_LANE(lane, lanes)
            memcpy(meetings->met[lane], times, x->lanes * sizeof *times);
        warp->idle = lanes;
    }
}

/* The meeting counts when the first of its lanes goes on, since they may come by different paths. */
void order_sync_warp(GroupOrder *group, const Exec *x, const uint32_t *members, LaneMask lanes)
{
    WarpOrder *warp = &group->warps[x->warp->index];
    uint32_t common = UINT32_MAX;
    FOR_EACH_LANE(lane, lanes)
        common &= members[lane];
    if (lanes == x->warp->alive && !(lanes & ~collective_lanes(common))) {
        order_meet(group, x, lanes);
        return;
    }
    Meetings *meetings = meetings_of(warp);
    FOR_EACH_LANE(lane, lanes)
        meetings->members[lane] = members[lane];
    warp->at_meeting |= lanes;
}

static bool has_copies_in_flight(const GroupOrder *group, const Clock *known)
{
    for (unsigned index = 0; index < group->warp_count; index++) {
        Tick last = group->warps[index].last_copy;
        if (last && last > clock_at(known, agent_key(group->number, FIRST_COPY_AGENT + index)))
            return true;
    }
    return false;
}

static void pass_barrier(GroupOrder *group, const Exec *x, BarrierOrder *barrier)
{
    Tick now = ++group->now;
    uint64_t passing = 0;
    FOR_EACH_BIT(index, barrier->waiting) {
        WarpOrder *warp = &group->warps[index];
        if (barrier->is_partial && group_warp(x->group, index)->alive & ~warp->at_barrier)
            continue; /* the rest of its lanes are still to come */
        passing |= bit(index);
        warp->at_barrier = 0;
        if (barrier->is_partial) {
            clock_raise(&barrier->views[VIEW_KNOWN], agent_key(group->number, index), now);
            group->has_clocks = true;
        }
    }
    if (group->has_clocks) {
        FOR_EACH_BIT(index, passing)
            join_views(barrier->views, group->warps[index].views);
        FOR_EACH_BIT(index, passing)
            for (View view = 0; view < VIEW_COUNT; view++)
                clock_assign(&group->warps[index].views[view], barrier->views[view]);
    }
    if (!barrier->is_partial) {
        group->barrier = now;
        if (!group->keeps_history && !has_copies_in_flight(group, barrier->views[VIEW_KNOWN]))
            area_forget(group->shared);
    }
    if (group->has_clocks)
        clear_views(barrier->views);
    barrier->waiting &= ~passing;
    barrier->is_partial = barrier->waiting != 0;
}

void order_barrier(GroupOrder *group, const Exec *x, const Insn *in, LaneMask lanes)
{
    WarpOrder *warp = &group->warps[x->warp->index];
    uint32_t id = 0, threads = 0;
    bool waits = true;
    if (config_runs_ptx(x->launch->config)) {
        id = ((const uint32_t *)operand_lanes(x, in->src[0]))[lowest_bit(lanes)];
        threads = ((const uint32_t *)operand_lanes(x, in->src[1]))[lowest_bit(lanes)];
        waits = in->variant;
    }
    BarrierOrder *barrier = &group->barriers[id];
    barrier->is_partial |= !waits || (threads && divide_up(threads, x->lanes) != group->warp_count);
    if (waits) {
        barrier->waiting |= bit(x->warp->index);
        warp->barrier = (uint8_t)id;
        warp->at_barrier |= group->is_lockstep ? UINT64_MAX : lanes;
    } else {
        warp->arrived |= group->is_lockstep ? UINT64_MAX : lanes;
        join_views(barrier->views, warp->views);
        order_release(group, x, lanes, &barrier->views[VIEW_KNOWN]);
    }
    /* The next round's arrivals must not join this one. Only a counted barrier can have any so soon. */
    bool has_arrived = !(x->warp->alive & ~(waits ? warp->at_barrier : warp->arrived));
    if (has_arrived)
        warp->arrived = 0;
    if (has_arrived && barrier->is_partial && !x->group->barriers[id].arrived)
        pass_barrier(group, x, barrier);
}

void order_resume(GroupOrder *group, const Exec *x, LaneMask lanes)
{
    WarpOrder *warp = &group->warps[x->warp->index];
    if (warp->at_barrier && (group->is_lockstep || warp->at_barrier & lanes))
        pass_barrier(group, x, &group->barriers[warp->barrier]);
    if (warp->at_gathering & lanes) {
        order_learn(group, x->warp->index, VIEW_KNOWN, *warp->gathered);
        warp->at_gathering = 0;
        ++*warp->round;
    }
    while (warp->at_meeting & lanes) {
        unsigned lane = lowest_bit(warp->at_meeting & lanes);
        LaneMask met = (collective_lanes(warp->meetings->members[lane]) & warp->at_meeting) | bit(lane);
        warp->at_meeting &= ~met;
        order_meet(group, x, met);
    }
}

void order_fence(GroupOrder *group, const Exec *x, const Insn *in, LaneMask lanes)
{
    WarpOrder *warp = &group->warps[x->warp->index];
    MemoryOrder order = in->memory.order;
    bool is_wide = !scope_is_narrow(in->memory.scope);
    if (!config_runs_ptx(x->launch->config))
        order = in->flags & INSN_INVALIDATES ? ORDER_ACQUIRE : ORDER_WEAK;
    if (is_wide && (order == ORDER_ACQUIRE || order == ORDER_BOTH)) {
        clock_join(&warp->views[VIEW_KNOWN], warp->views[VIEW_SEEN]);
        clock_assign(&warp->views[VIEW_SEEN], NULL);
        warp->acquisitions++;
    }
    if (order == ORDER_RELEASE || order == ORDER_BOTH) {
        order_release(group, x, lanes, &warp->views[VIEW_FENCED_NARROWLY]);
        if (is_wide)
            clock_join(&warp->views[VIEW_FENCED], warp->views[VIEW_FENCED_NARROWLY]);
    }
}

void order_arrive(GroupOrder *group, const Exec *x, LaneMask lanes, Gathering *gathering, uint8_t round)
{
    order_release(group, x, lanes, &gathering->rounds[round % 2]);
}

void order_await(GroupOrder *group, const Exec *x, LaneMask lanes, const Gathering *gathering, uint8_t *round)
{
    WarpOrder *warp = &group->warps[x->warp->index];
    warp->at_gathering |= lanes;
    warp->gathered = &gathering->rounds[*round % 2];
    warp->round = round;
}

void gathering_clear(Gathering *gathering)
{
    clock_assign(&gathering->rounds[0], NULL);
    clock_assign(&gathering->rounds[1], NULL);
}

void order_copies(GroupOrder *group, const Exec *x, const Insn *in, LaneMask lanes)
{
    unsigned index = x->warp->index;
    WarpOrder *warp = &group->warps[index];
    Commits *commits = in->flags & INSN_BULK ? &warp->bulk_commits : &warp->commits;
    if (in->flags & INSN_COMMITS_COPIES)
        commits->times[commits->count++ % COMMITS_KEPT] = ++group->now;
    if (!(in->flags & INSN_AWAITS_COPIES) || commits->count <= in->variant)
        return;
    Tick time = commits->times[(commits->count - 1 - min_u64(in->variant, COMMITS_KEPT - 1)) % COMMITS_KEPT];
    Clock **known = &warp->views[VIEW_KNOWN];
    group->has_clocks = true;
    if (!(in->flags & INSN_BULK)) {
        clock_raise(known, agent_key(group->number, FIRST_COPY_AGENT + index), time);
        return;
    }
    FOR_EACH_LANE(lane, lanes) {
        clock_raise(known, group_key(group->number) | store_copier(index, lane, false), time);
        if (in->flags & INSN_DEVICE_SCOPE)
            clock_raise(known, group_key(group->number) | store_copier(index, lane, true), time);
    }
}
