#include "tools/check/races/cells.h"

#include <stdlib.h>

#include "exec/lanes.h"
#include "tools/check/races/buffers.h"

enum {
    UNSET_SHIFT = 63,
    CACHED_BYTES = 64 * 1024, /* the cells of a smaller area stay near on the host */
    LEAST_EVENT_LIMIT = 4096,
    MOST_EVENTS = 1 << 24, /* so that numbers fit in a Cell */
};

void cells_start(Area *area)
{
    area->shift = UNSET_SHIFT;
    area->low = area->size;
    area->first_event = 1;
    area->event_limit = LEAST_EVENT_LIMIT;
}

static size_t plane_bytes(const Area *area, unsigned shift)
{
    return ((area->size >> shift) + 1) * sizeof(Cell);
}

static void drop_planes(Area *area)
{
    for (Plane plane = 0; plane < PLANE_COUNT; plane++) {
        buffer_destroy(area->planes[plane], plane_bytes(area, area->shift));
        area->planes[plane] = NULL;
    }
    area->first_event = 1;
}

void cells_forget(Area *area)
{
    if (area->holds_clocks)
        LIST_EACH(event, area->events)
            clock_assign(&event->known, NULL);
    area->holds_clocks = false;
    area->first_event += (uint32_t)area->events.count;
    area->events.count = area->live_planes = 0;
    area->newest_group = area->newest_cell = 0;
    area->low = area->size;
    area->high = 0;
    if (area->first_event > MOST_EVENTS)
        drop_planes(area);
}

void cells_destroy(Area *area)
{
    drop_planes(area);
    buffer_destroy(area->events.items, area->events.capacity * sizeof(Event));
}

static Cell first_cell(const Area *area) { return area->first_event << CELL_LANE_BITS; }

static Event *event_of(const Area *area, Cell cell)
{
    return &area->events.items[(cell >> CELL_LANE_BITS) - area->first_event];
}

#define FOR_EACH_LIVE_CELL(cell, area)                                                    \
    FOR_EACH_BIT(plane_, (area)->live_planes)                                             \
        for (Cell *cell = (area)->planes[plane_] + ((area)->low >> (area)->shift);        \
             (cell) < (area)->planes[plane_] + ((area)->high >> (area)->shift); (cell)++) \
            if (*(cell) >= first_cell(area))

/* Drops the events that no cell names. */
static void collect_events(Area *area)
{
    uint32_t *numbers = allocate(area->events.count, sizeof *numbers), kept = 0;
    FOR_EACH_LIVE_CELL(cell, area)
    numbers[event_of(area, *cell) - area->events.items] = 1;
    for (size_t index = 0; index < area->events.count; index++) {
        if (numbers[index]) {
            numbers[index] = area->first_event + kept;
            area->events.items[kept++] = area->events.items[index];
        } else {
            clock_assign(&area->events.items[index].known, NULL);
        }
    }
    FOR_EACH_LIVE_CELL(cell, area)
    *cell = numbers[event_of(area, *cell) - area->events.items] << CELL_LANE_BITS | cell_lane(*cell);
    free(numbers);
    area->events.count = kept;
    area->newest_cell = 0;
    area->event_limit = min_u64(max_u64(LEAST_EVENT_LIMIT, 4 * (uint64_t)kept), 2 * (uint64_t)MOST_EVENTS);
    if (kept > MOST_EVENTS)
        cells_forget(area);
}

/* Returns its cell for lane 0. */
static Cell add_event(Area *area, const Event *event)
{
    /* Collecting goes through the cells, so it waits until the events are as large as a plane. */
    if (UNLIKELY(area->events.count >= area->event_limit) &&
        area->events.count >= min_u64((area->high - area->low) / sizeof(Event) * 2, MOST_EVENTS))
        collect_events(area);
    if (UNLIKELY(area->events.count == area->events.capacity))
        area->events.items = buffer_grow(area->events.items, &area->events.capacity,
                                         32 * area->events.capacity, sizeof(Event));
    area->events.items[area->events.count++] = *event;
    if (event->known) {
        Event *copy = &area->events.items[area->events.count - 1];
        copy->known = NULL;
        clock_assign(&copy->known, event->known);
        area->holds_clocks = true;
    }
    Cell cell = (area->first_event + (uint32_t)area->events.count - 1) << CELL_LANE_BITS;
    if (event->group > area->newest_group) {
        area->newest_group = event->group;
        area->newest_cell = cell;
    }
    return cell;
}

static void refine(Area *area, unsigned shift)
{
    unsigned lane_shift = area->row_bytes ? lowest_bit(area->row_bytes) : area->shift;
    for (Plane plane = 0; plane < PLANE_COUNT; plane++) {
        Cell *coarse = area->planes[plane], *fine = NULL;
        if (area->live_planes & bit(plane)) {
            fine = buffer_create(plane_bytes(area, shift));
            for (uint64_t at = area->low; at < area->high; at += bit(shift))
                if (coarse[at >> area->shift] >= first_cell(area))
                    fine[at >> shift] =
                        coarse[at >> area->shift] + (Cell)((at & low_bits(area->shift)) >> lane_shift);
        }
        buffer_destroy(coarse, plane_bytes(area, area->shift));
        area->planes[plane] = fine;
    }
    area->shift = shift;
    area->row_bytes = 0;
}

static Cell *use_plane(Area *area, Plane plane)
{
    if (UNLIKELY(!area->planes[plane]))
        area->planes[plane] = buffer_create(plane_bytes(area, area->shift));
    area->live_planes |= 1U << plane;
    return area->planes[plane];
}

/* A warp's access, as the units that it covers. */
typedef struct {
    LaneMask lanes;
    unsigned length; /* of each lane's */
    uint64_t offsets[MAX_LANES];
} Span;

static void make_span(Area *area, const Address *addresses, LaneMask lanes, unsigned bytes, Span *span)
{
    uint64_t low = UINT64_MAX, high = 0, fineness = bytes | area->row_bytes, base = area->base;
    FOR_EACH_LANE(lane, lanes) {
        uint64_t offset = span->offsets[lane] = addresses[lane] - base;
        fineness |= offset;
        low = min_u64(low, offset);
        high = max_u64(high, offset);
    }
    if (UNLIKELY(lowest_bit(fineness) < area->shift))
        refine(area, lowest_bit(fineness));
    area->low = min_u64(area->low, low);
    area->high = max_u64(area->high, high + bytes);
    span->lanes = lanes;
    span->length = bytes >> area->shift;
}

/* For a whole warp's access to consecutive bytes. False unless it is one of the area's rows. */
static bool make_row_span(Area *area, Address address, unsigned bytes, Span *span)
{
    uint64_t offset = address - area->base, length = (uint64_t)bytes * area->warp_size;
    if (length & (length - 1) || offset & (length - 1))
        return false;
    if (area->shift == UNSET_SHIFT) {
        area->row_bytes = bytes;
        area->shift = lowest_bit(length);
    } else if (area->row_bytes != bytes) {
        return false;
    }
    area->low = min_u64(area->low, offset);
    area->high = max_u64(area->high, offset + length);
    span->lanes = span->length = 1;
    span->offsets[0] = offset;
    return true;
}

static bool is_same_warp(const Event *a, const Event *b)
{
    return a->group == b->group && a->warp == b->warp && !a->is_async && !b->is_async;
}

static bool conflict(const Event *earlier, const Event *event)
{
    unsigned roles = (1U << earlier->role) | (1U << event->role);
    return role_conflicts(event->role) & 1U << earlier->role ||
           ((earlier->is_narrow || event->is_narrow) && earlier->group != event->group &&
            roles & ~READING_ROLES);
}

/* What has been learnt about an earlier event, since neighbouring units mostly name the same. */
typedef struct {
    Cell settled; /* with any lane */
    Cell own;     /* the same warp's, so settled for the same lane */
} Memo;

__attribute__((noinline)) static void check_cell(const Area *area, Cell cell, const Event *event,
                                                 unsigned lane, Judge *judge, Memo *memo)
{
    const Event *earlier = event_of(area, cell);
    bool is_own = is_same_warp(earlier, event);
    if (is_own && cell_lane(cell) == lane)
        memo->own = cell - lane;
    else if (!conflict(earlier, event) || judge->consider(judge, earlier, cell_lane(cell), lane))
        memo->settled = cell - cell_lane(cell);
    else if (area->row_bytes)
        for (unsigned other = 1; other < area->warp_size; other++)
            judge->consider(judge, earlier, other, other);
}

ALWAYS_INLINE bool needs_check(Cell cell, Cell first, unsigned lane, const Memo *memo)
{
    return cell >= first && cell != memo->own + lane && (cell ^ memo->settled) >= MAX_LANES;
}

/* With `supersedes`, the access stands for those from now on. */
ALWAYS_INLINE void check_plane(Area *area, Plane plane, const Span *span, unsigned length, const Event *event,
                               Judge *judge, bool supersedes)
{
    Cell *cells = area->planes[plane], first = first_cell(area);
    unsigned shift = area->shift;
    Memo memo = {0};
    FOR_EACH_LANE(lane, span->lanes) {
        for (Cell *cell = cells + (span->offsets[lane] >> shift), *end = cell + length; cell < end; cell++) {
            if (UNLIKELY(needs_check(*cell, first, lane, &memo)))
                check_cell(area, *cell, event, lane, judge, &memo);
            if (supersedes && *cell >= first)
                *cell = 0;
        }
    }
}

ALWAYS_INLINE void record_write(Area *area, const Span *span, unsigned length, const Event *event, Cell own,
                                Judge *judge)
{
    Cell *cells = use_plane(area, PLANE_WRITE), first = first_cell(area);
    unsigned shift = area->shift;
    Memo memo = {0};
    FOR_EACH_LANE(lane, span->lanes) {
        for (Cell *cell = cells + (span->offsets[lane] >> shift), *end = cell + length; cell < end; cell++) {
            if (UNLIKELY(needs_check(*cell, first, lane, &memo)))
                check_cell(area, *cell, event, lane, judge, &memo);
            *cell = own + lane;
        }
    }
}

/* How unlikely it is that whatever is ordered after a new access is also ordered after an earlier one. */
typedef enum { SUPERSEDED, OTHER_LANE, OTHER_WARP, OTHER_GROUP, WEAKER } Distance;

ALWAYS_INLINE Distance distance_of(const Area *area, Cell cell, const Event *event, unsigned lane)
{
    const Event *earlier = event_of(area, cell);
    if (earlier->role != event->role && role_conflicts(earlier->role) & ~role_conflicts(event->role))
        return WEAKER;
    if (earlier->group != event->group)
        return OTHER_GROUP;
    if (earlier->time < event->barrier)
        return SUPERSEDED;
    return earlier->warp != event->warp                   ? OTHER_WARP
           : area->is_lockstep || cell_lane(cell) == lane ? SUPERSEDED
                                                          : OTHER_LANE;
}

/* Of accesses that may be many at once, keeps the last and the one that is farthest from it. */
ALWAYS_INLINE void record_among_others(Area *area, Plane plane, const Span *span, unsigned length,
                                       const Event *event, Cell own)
{
    Cell *cells = use_plane(area, plane), *olds = NULL, first = first_cell(area);
    unsigned shift = area->shift, kin = plane == PLANE_READ ? READING_ROLES : STRONG_ROLES & ~READING_ROLES;
    bool is_newest = event->group == area->newest_group && (area->roles & kin) == 1U << event->role;
    Cell foreign_below = is_newest ? area->newest_cell : 0;
    FOR_EACH_LANE(lane, span->lanes) {
        for (uint64_t unit = span->offsets[lane] >> shift, end = unit + length; unit < end; unit++) {
            Cell last = cells[unit];
            cells[unit] = own + lane;
            if (last < first)
                continue;
            if (UNLIKELY(!olds))
                olds = use_plane(area, plane + 1);
            if (last < foreign_below) {
                olds[unit] = last;
                continue;
            }
            Cell old = olds[unit];
            if (old >= first && old < foreign_below)
                continue;
            Distance distance = distance_of(area, last, event, lane);
            if (distance != SUPERSEDED && (old < first || distance >= distance_of(area, old, event, lane)))
                olds[unit] = last;
        }
    }
}

ALWAYS_INLINE void apply_span(Area *area, const Event *event, const Span *span, unsigned length, Judge *judge)
{
    enum { WRITING_PLANES = 1 << PLANE_WRITE | 1 << PLANE_UPDATE | 1 << PLANE_OLD_UPDATE };
    Cell own = add_event(area, event);
    bool reads = READING_ROLES & 1U << event->role;
    if (event->role == ROLE_WRITE) {
        FOR_EACH_BIT(plane, area->live_planes & ~bit(PLANE_WRITE))
            check_plane(area, plane, span, length, event, judge, true);
        record_write(area, span, length, event, own, judge);
        return;
    }
    FOR_EACH_BIT(plane, !judge ? 0 : reads ? area->live_planes & WRITING_PLANES : area->live_planes)
        check_plane(area, plane, span, length, event, judge, false);
    record_among_others(area, reads ? PLANE_READ : PLANE_UPDATE, span, length, event, own);
}

void cells_apply(Area *area, const Event *event, const Address *addresses, LaneMask lanes, unsigned bytes,
                 bool is_row, Judge *judge)
{
    Span span;
    if (!is_row || !make_row_span(area, addresses[0], bytes, &span))
        make_span(area, addresses, lanes, bytes, &span);
    /* What is done with one lane's cells is hard to predict, so the host would not look ahead to the next. */
    FOR_EACH_BIT(plane, area->size >= CACHED_BYTES && !is_row ? area->live_planes : 0)
        FOR_EACH_LANE(lane, span.lanes)
            warm(area->planes[plane] + (span.offsets[lane] >> area->shift));
    if (span.length == 1)
        apply_span(area, event, &span, 1, judge);
    else
        apply_span(area, event, &span, span.length, judge);
}

Event *area_last_write(Area *area, Address address)
{
    Cell cell = area->live_planes & bit(PLANE_WRITE)
                    ? area->planes[PLANE_WRITE][(address - area->base) >> area->shift]
                    : 0;
    return cell >= first_cell(area) ? event_of(area, cell) : NULL;
}
