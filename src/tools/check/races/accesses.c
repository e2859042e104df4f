/* Turns a step's accesses into events of the areas that they reach, and into uses of flags. */
#include <string.h>

#include "exec/lanes.h"
#include "exec/transfer.h"
#include "isa/gcn/hostcall.h"
#include "tools/check/races/checker.h"

Area *race_area_of_region(RaceChecker *checker, const Region *region, const Area *shared)
{
    size_t low = 0, high = checker->areas.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        uint64_t serial = checker->areas.items[middle]->serial;
        if (serial == region->serial)
            return checker->areas.items[middle];
        if (serial < region->serial)
            low = middle + 1;
        else
            high = middle;
    }
    LIST_PUSH(checker->areas, NULL);
    Area **place = &checker->areas.items[low];
    memmove(place + 1, place, (checker->areas.count - 1 - low) * sizeof(Area *));
    return *place = area_create(region->base, region->reach, region->serial, shared->warp_size,
                                shared->is_lockstep);
}

/* An atomic that adds something and returns the count hands out tickets. CUDA's manual lets the holder of the
 * last one read with no fence. */
static bool is_ticket(const Exec *x, const Insn *in, unsigned lane)
{
    if (!in->memory.counts || in->flags & INSN_SCALAR || in->src_count < in->memory.elements)
        return false;
    size_t width = register_bytes(in->memory.element_bytes);
    const uint8_t *amounts = operand_lanes(x, in->src[in->src_count - in->memory.elements]);
    return read_element(amounts + lane * width, width, false) != 0;
}

void race_read_flags(RaceChecker *checker, const Exec *x, const FlagAccess *access, bool is_late)
{
    flags_read(access);
    if (!is_late)
        return;
    LIST_PUSH(checker->late_reads, (LateRead){*access,
                                              access->group->number,
                                              access->group->warps[access->warp].acquisitions,
                                              access->touch->bytes,
                                              {0}});
    memcpy(checker->late_reads.items[checker->late_reads.count - 1].addresses, access->touch->address,
           x->lanes * sizeof(Address));
}

void race_advanced(Tool *tool, Cycle now)
{
    RaceChecker *checker = (RaceChecker *)tool;
    LIST_EACH(read, checker->late_reads) {
        FlagAccess *access = &read->access;
        if (access->group->number != read->group)
            continue;
        Touch touch = {.bytes = read->bytes, .spread = UINT64_MAX};
        memcpy(touch.address, read->addresses, sizeof touch.address);
        access->touch = &touch;
        access->acquires |= access->group->warps[access->warp].acquisitions != read->acquisitions;
        flags_read(access);
    }
    checker->late_reads.count = 0;
}

static bool is_grid_barrier(const Exec *x, const Area *area)
{
    return area->serial && area->base == x->launch->workspace;
}

static void access_strongly(Trial *trial, Area *area, LaneMask lanes)
{
    Event *event = &trial->event;
    const Exec *x = trial->x;
    const Insn *in = trial->in;
    const Touch *touch = trial->touch;
    Run *run = trial->resident->run;
    GroupOrder *group = trial->resident->order;
    if (is_grid_barrier(x, area)) {
        if (touch->kind == INSN_ATOMIC) {
            grid_arrive(&run->grid, group, x, lanes);
            clock_assign(area_flag(area, touch->address[0], EVERYONE, true), run->grid.passed);
        }
        race_read_flags(trial->checker, x,
                        &(FlagAccess){group, event->warp, in, area, touch, lanes, .acquires = true},
                        x->access.deferred);
        return;
    }
    MemoryOrder order = in->memory.order;
    bool returns = touch->kind == INSN_ATOMIC && atomic_returns(in);
    bool has_ticket = returns && order <= ORDER_VOLATILE && is_ticket(x, in, lowest_bit(lanes));
    if (run->is_machine_code && returns && !has_ticket)
        event->role = ROLE_SIGNAL;
    event->is_narrow = area->serial && scope_is_narrow(in->memory.scope);
    FlagAccess access = {group,
                         event->warp,
                         in,
                         area,
                         touch,
                         lanes,
                         run->is_machine_code,
                         .acquires = has_ticket || order == ORDER_ACQUIRE || order == ORDER_BOTH,
                         .reads_stores = event->role == ROLE_POLL || event->role == ROLE_SIGNAL};
    /* It is judged by what it acquires, and is itself among what it releases. */
    if (returns || (touch->kind == INSN_LOAD && (order != ORDER_WEAK || event->role == ROLE_POLL)))
        race_read_flags(trial->checker, x, &access, x->access.deferred);
    if (event->role == ROLE_ATOMIC_READ ? order != ORDER_WEAK : returns && area->flag_count)
        flags_note_poll(&access);
    if (event->role != ROLE_POLL)
        area_access(area, event, touch, lanes, &trial->judge);
    if (touch->kind == INSN_LOAD)
        return;
    flags_write(&access, x, run->listens);
    if (returns && lanes & (lanes - 1) && !group->is_lockstep)
        flags_read(&access); /* its lanes follow one another */
}

ALWAYS_INLINE void access_area(Trial *trial, Site *site, Area *area, LaneMask lanes)
{
    const Exec *x = trial->x;
    const Insn *in = trial->in;
    const Touch *touch = trial->touch;
    GroupOrder *group = trial->resident->order;
    WarpOrder *warp = &group->warps[x->warp->index];
    Event *event = &trial->event;
    *event = (Event){.group = group->number,
                     .time = group->now,
                     .barrier = group->barrier,
                     .pc = (uint32_t)(in - x->launch->kernel->code),
                     .warp = (uint8_t)x->warp->index};
    if (touch->kind == INSN_LOAD) {
        if (UNLIKELY(!site->is_classified))
            *site = (Site){true, (uint8_t)role_of_load(x->launch, event->pc), site->area};
        event->role = site->role;
    } else if (touch->kind == INSN_ATOMIC) {
        event->role = in->memory.mbarrier && in->memory.order == ORDER_WEAK ? ROLE_WRITE : ROLE_ATOMIC_WRITE;
    } else if (trial->resident->run->is_machine_code) {
        event->role = ROLE_WRITE;
        event->time = ++group->now;
        event->known = warp->views[VIEW_KNOWN];
        if (area->serial && !warp->drained)
            warp->drained = event->time;
        event->drained = warp->drained;
    } else {
        MemoryOrder order = in->memory.order;
        event->role = order == ORDER_WEAK       ? ROLE_WRITE
                      : order == ORDER_VOLATILE ? ROLE_VOLATILE_WRITE
                                                : ROLE_ATOMIC_WRITE;
        event->is_async = in->flags & INSN_COPIES;
        if (event->is_async)
            warp->last_copy = event->time + 1;
    }
    trial->area = area;
    if (STRONG_ROLES & 1U << event->role)
        access_strongly(trial, area, lanes);
    else
        area_access(area, event, touch, lanes, &trial->judge);
}

LaneMask race_lanes_inside(const Area *area, const Touch *touch, LaneMask lanes)
{
    if (area->size < touch->bytes)
        return 0;
    Address first = touch->address[0], last = area->size - touch->bytes;
    Address low = touch->contiguous ? first : first & ~touch->spread;
    Address high = touch->contiguous ? first + (Address)(count_bits(touch->lanes) - 1) * touch->bytes
                                     : first | touch->spread;
    if (low - area->base <= last && high - area->base <= last)
        return lanes;
    uint64_t outside = 0;
    for (size_t lane = 0, end = round_up(highest_bit(lanes) + 1, CHUNK_LANES); lane < end; lane++)
        outside |= (touch->address[lane] - area->base) | (last - (touch->address[lane] - area->base));
    FOR_EACH_LANE(lane, outside >> 63 ? lanes : 0)
        if (touch->address[lane] - area->base > last)
            lanes &= ~bit(lane);
    return lanes;
}

void race_check_accesses(RaceChecker *checker, const Resident *resident, const Exec *x, const Insn *in)
{
    Site *site = &resident->run->sites[in - x->launch->kernel->code];
    Trial trial = {.judge = {race_consider}, .checker = checker, .x = x, .in = in, .resident = resident};
    FOR_EACH_TOUCH(touch, x)
    {
        trial.touch = touch;
        if (touch->space == SPACE_SHARED && !touch->is_dropped)
            access_area(&trial, site, resident->order->shared, touch->lanes);
        for (LaneMask left = touch->space == SPACE_GLOBAL ? touch->lanes : 0, inside; left; left &= ~inside) {
            if (!site->area || !(inside = race_lanes_inside(site->area, touch, left))) {
                const Region *region =
                    address_space_find(x->launch->memory, touch->address[lowest_bit(left)]);
                if (!region)
                    break;
                site->area = race_area_of_region(checker, region, resident->order->shared);
                if (!(inside = race_lanes_inside(site->area, touch, left)))
                    break;
            }
            /* The runtime's library and the host take turns with this, in ways that machine code hides. */
            if (!x->launch->hostcalls || site->area->base != hostcall_buffer(x->launch))
                access_area(&trial, site, site->area, inside);
        }
    }
}

void race_member_accessed(Tool *tool, const Exec *x, const Insn *in, Group *member, const Touch *touch)
{
    const Resident *resident = x->group->shadows[SHADOW_RACES], *owner = member->shadows[SHADOW_RACES];
    if (in->memory.order != ORDER_WEAK)
        return;
    race_resume(resident->order, x, x->mask);
    race_hear_members(resident, x);
    Trial trial = {{race_consider}, (RaceChecker *)tool, x, in, resident, .touch = touch};
    access_area(&trial, &resident->run->sites[in - x->launch->kernel->code], owner->order->shared,
                touch->lanes);
}
