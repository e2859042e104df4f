#include "tools/check/races/flags.h"

#include <string.h>

#include "exec/mbarrier.h"

static LaneMask distinct_lanes(const FlagAccess *access)
{
    return access->touch->spread ? access->lanes : bit(lowest_bit(access->lanes));
}

#define FOR_EACH_WORD(word, access)                          \
    FOR_EACH_LANE(lane_, distinct_lanes(access))             \
        for (Address word = (access)->touch->address[lane_]; \
             (word) < (access)->touch->address[lane_] + (access)->touch->bytes; (word) += 4)

static void publish(const FlagAccess *access, uint32_t audience, Clock *clock)
{
    if (!clock)
        return;
    /* Neighbouring words mostly hold the same clock. */
    Clock *before = NULL, *after = NULL;
    FOR_EACH_WORD(word, access)
    {
        Clock **flag = area_flag(access->area, word, audience, true);
        if (after && *flag == before) {
            clock_assign(flag, after);
        } else {
            clock_assign(&before, *flag);
            clock_join(flag, clock);
            clock_assign(&after, *flag);
        }
    }
    clock_assign(&before, NULL);
    clock_assign(&after, NULL);
}

static uint32_t near_audience(const FlagAccess *access)
{
    return access->area->serial ? access->group->number : NEIGHBOURS;
}

void mbarrier_release(GroupOrder *owner, Address offset, Clock *released)
{
    owner->keeps_history = true;
    clock_join(area_flag(owner->shared, offset, NEXT_PHASE, true), released);
}

void mbarrier_pass(Area *shared, Address offset)
{
    Clock *released = *area_flag(shared, offset, NEXT_PHASE, true);
    clock_join(area_flag(shared, offset, NEIGHBOURS, true), released);
}

static void arrive_at_mbarrier(const FlagAccess *access, const Exec *x)
{
    GroupOrder *group = access->group;
    Clock *released = NULL;
    if (access->in->flags & INSN_COMMITS_COPIES)
        clock_raise(&released, agent_key(group->number, FIRST_COPY_AGENT + access->warp), ++group->now);
    else
        order_release(group, x, access->lanes, &released);
    FOR_EACH_LANE(lane, distinct_lanes(access)) {
        Address address = access->touch->address[lane];
        uint64_t state, arrivals = 0;
        memcpy(&state, x->group->shared + address, sizeof state);
        FOR_EACH_LANE(other, access->lanes)
            arrivals += access->touch->address[other] == address;
        clock_join(area_flag(access->area, address, NEXT_PHASE, true), released);
        if (mbarrier_arrivals(state) < (access->in->flags & INSN_COMMITS_COPIES ? 1 : arrivals))
            mbarrier_pass(access->area, address);
    }
    clock_assign(&released, NULL);
}

/* In machine code a work-group's accesses take effect in order, so any write releases to it. Others get what
 * came before the oldest store that the warp has not waited for. */
static void release_machine_code(Clock **into, uint32_t group, unsigned warp, Clock *known, Tick barrier,
                                 Tick time)
{
    Clock *own = NULL;
    clock_raise(&own, group_key(group), barrier);
    clock_raise(&own, agent_key(group, warp), time);
    clock_join(&own, known);
    clock_join(into, own);
    clock_assign(&own, NULL);
}

/* A read has its value by the next barrier, so it is over for whoever sees a later flag. Thrust's algorithms
 * that work in place rely on that. */
static void publish_reads(const FlagAccess *access)
{
    GroupOrder *group = access->group;
    Clock *done = NULL;
    clock_raise(&done, group_key(group->number), group->barrier);
    clock_join(&done, group->warps[access->warp].views[VIEW_READS_DONE]);
    publish(access, OVERWRITERS, done);
    clock_assign(&done, NULL);
}

void flags_write(const FlagAccess *access, const Exec *x, bool has_listeners)
{
    GroupOrder *group = access->group;
    const WarpOrder *warp = &group->warps[access->warp];
    const MemoryOp *memory = &access->in->memory;
    bool is_wide = access->area->serial && !scope_is_narrow(memory->scope);
    Clock *narrow = NULL, *wide = NULL;
    if (is_wide && access->touch->kind == INSN_STORE &&
        (memory->order > ORDER_VOLATILE || !access->touch->spread))
        publish_reads(access);
    if (memory->mbarrier) {
        arrive_at_mbarrier(access, x);
    } else if (access->is_machine_code) {
        if (has_listeners)
            order_release(group, x, access->lanes, &narrow);
        if (is_wide && config_isa(x->launch->config) == ISA_GCN)
            release_machine_code(&wide, group->number, access->warp, warp->views[VIEW_KNOWN], group->barrier,
                                 warp->drained ? warp->drained : ++group->now);
    } else if (memory->order == ORDER_RELEASE || memory->order == ORDER_BOTH) {
        order_release(group, x, access->lanes, &narrow);
        clock_join(&narrow, warp->views[VIEW_FENCED_NARROWLY]);
        clock_assign(&wide, narrow);
    } else if (warp->views[VIEW_FENCED_NARROWLY]) {
        /* It comes after the fence, yet whoever reads it is after it, and may reset the word. */
        clock_raise(&narrow, agent_key(group->number, FIRST_STRONG_AGENT + access->warp), ++group->now);
        clock_assign(&wide, narrow);
        clock_join(&narrow, warp->views[VIEW_FENCED_NARROWLY]);
        clock_join(&wide, warp->views[VIEW_FENCED]);
    }
    if (!narrow && !wide)
        return;
    publish(access, near_audience(access), narrow);
    publish(access, EVERYONE, is_wide ? wide : NULL);
    clock_assign(&narrow, NULL);
    clock_assign(&wide, NULL);
}

/* That a store is read in this way shows that it was a flag's. */
static void read_plain_store(const FlagAccess *access, Event *store, View view)
{
    GroupOrder *group = access->group;
    bool is_near = store->group == group->number;
    store->role = ROLE_SIGNAL;
    group->has_clocks = true;
    release_machine_code(&group->warps[access->warp].views[is_near ? VIEW_KNOWN : view], store->group,
                         store->warp, store->known, store->barrier, is_near ? store->time : store->drained);
}

void flags_read(const FlagAccess *access)
{
    Area *area = access->area;
    if (!area->flag_count && !access->reads_stores)
        return;
    bool is_wide = area->serial && !scope_is_narrow(access->in->memory.scope);
    View view = access->acquires ? VIEW_KNOWN : VIEW_SEEN;
    const Event *previous = NULL;
    FOR_EACH_WORD(word, access)
    {
        /* A work-group has one L1, which leaves a fence nothing to do. */
        Clock **flag = area_flag(area, word, near_audience(access), false);
        if (flag)
            order_learn(access->group, access->warp, VIEW_KNOWN, *flag);
        if (is_wide && (flag = area_flag(area, word, EVERYONE, false)))
            order_learn(access->group, access->warp, view, *flag);
        if (is_wide && (flag = area_flag(area, word, OVERWRITERS, false)))
            order_learn(access->group, access->warp, VIEW_READS_DONE, *flag);
        Event *store = access->reads_stores ? area_last_write(area, word) : NULL;
        if (store && store != previous)
            read_plain_store(access, store, view);
        previous = store;
    }
}

void flags_note_poll(const FlagAccess *access)
{
    FOR_EACH_WORD(word, access)
    area_flag(access->area, word, POLLED, true);
}

void grid_arrive(GridOrder *grid, GroupOrder *group, const Exec *x, LaneMask lanes)
{
    order_release(group, x, lanes, &grid->arrived);
    if (++grid->arrivals % x->launch->group_count == 0)
        clock_assign(&grid->passed, grid->arrived);
}
