#include "tools/check/races/shadow.h"

#include <stdlib.h>

#include "exec/lanes.h"
#include "exec/transfer.h"
#include "tools/check/races/buffers.h"
#include "tools/check/races/cells.h"

enum {
    WORD_SHIFT = 2,
    LEAST_LOG_BYTES = 256 * 1024,
    MOST_LOG_BYTES = 64 << 20,
    LOG_BYTES_PER_BYTE = 8,
    NARROW_ROLE = 1 << ROLE_COUNT, /* in Area.roles, for any narrow access */
};

/* The low bits of the lanes' addresses follow, unless it has a stride. */
typedef struct {
    LaneMask lanes;
    Address first;
    uint32_t group, pc;
    Tick time, barrier;
    uint8_t warp, role;
    bool is_narrow;
    uint8_t bytes, stride;
    uint8_t address_bytes; /* of each lane: 0, 2 or 4 */
    uint16_t copier;
} Logged;

void area_forget(Area *area)
{
    cells_forget(area);
    area->roles = 0;
    area->log.count = 0;
    if (!area->flags)
        return;
    for (Flag *flag = area->flags; flag < area->flags + area->flag_slots; flag++)
        clock_assign(&flag->clock, NULL);
    free(area->flags);
    area->flags = NULL;
    area->flag_count = area->flag_slots = 0;
}

Area *area_create(Address base, uint64_t size, uint64_t serial, unsigned warp_size, bool is_lockstep)
{
    Area *area = allocate(1, sizeof *area);
    *area = (Area){
        .base = base, .size = size, .serial = serial, .is_lockstep = is_lockstep, .warp_size = warp_size};
    cells_start(area);
    return area;
}

void area_destroy(Area *area)
{
    area_forget(area);
    cells_destroy(area);
    buffer_destroy(area->log.items, area->log.capacity);
    free(area);
}

static void replay_log(Area *area)
{
    for (size_t at = 0; at < area->log.count;) {
        const Logged *logged = (const Logged *)(area->log.items + at);
        const uint8_t *low_parts = (const uint8_t *)(logged + 1);
        size_t width = logged->address_bytes;
        Address addresses[MAX_LANES];
        FOR_EACH_LANE(lane, logged->lanes)
            addresses[lane] = width ? (logged->first & ~low_bits(8 * width)) |
                                          read_element(low_parts + lane * width, width, false)
                                    : logged->first + (lane - lowest_bit(logged->lanes)) * logged->stride;
        Event event = {.group = logged->group,
                       .time = logged->time,
                       .barrier = logged->barrier,
                       .pc = logged->pc,
                       .warp = logged->warp,
                       .role = logged->role,
                       .is_narrow = logged->is_narrow,
                       .is_async = logged->copier,
                       .copier = logged->copier};
        cells_apply(area, &event, addresses, logged->lanes, logged->bytes,
                    logged->stride && logged->lanes == low_bits(area->warp_size), NULL);
        at += sizeof *logged + area->warp_size * width;
    }
    area->log.count = 0;
}

/* False if it has no room. */
static bool add_to_log(Area *area, const Event *event, const Touch *touch, LaneMask lanes)
{
    bool has_stride = touch->spread && touch->contiguous && lanes == touch->lanes;
    size_t width = has_stride || !touch->spread  ? 0
                   : touch->spread <= UINT16_MAX ? 2
                                                 : 4,
           count = area->warp_size;
    size_t end = area->log.count + sizeof(Logged) + count * width;
    if (UNLIKELY(touch->spread > UINT32_MAX))
        return false;
    if (UNLIKELY(end > area->log.capacity)) {
        size_t most = min_u64(LEAST_LOG_BYTES + LOG_BYTES_PER_BYTE * area->size, MOST_LOG_BYTES);
        if (end > most)
            return false;
        area->log.items = buffer_grow(area->log.items, &area->log.capacity, most, 1);
    }
    Logged *logged = (Logged *)(area->log.items + area->log.count);
    area->log.count = end;
    *logged = (Logged){lanes,
                       touch->address[0],
                       event->group,
                       event->pc,
                       event->time,
                       event->barrier,
                       event->warp,
                       event->role,
                       event->is_narrow,
                       (uint8_t)touch->bytes,
                       has_stride ? (uint8_t)touch->bytes : 0,
                       (uint8_t)width,
                       event->copier};
    for (size_t chunk = 0; width && chunk < count; chunk += CHUNK_LANES) {
        const Address *restrict addresses = touch->address + chunk;
        uint16_t *restrict halves = (uint16_t *)(logged + 1) + chunk;
        uint32_t *restrict words = (uint32_t *)(logged + 1) + chunk;
        if (width == 2)
            for (size_t lane = 0; lane < CHUNK_LANES; lane++)
                halves[lane] = (uint16_t)addresses[lane];
        else
            for (size_t lane = 0; lane < CHUNK_LANES; lane++)
                words[lane] = (uint32_t)addresses[lane];
    }
    return true;
}

void area_access(Area *area, const Event *event, const Touch *touch, LaneMask lanes, Judge *judge)
{
    unsigned role = 1U << event->role, conflicts = role_conflicts(event->role);
    if (role & STRONG_ROLES)
        conflicts |= event->is_narrow ? STRONG_ROLES : NARROW_ROLE;
    area->roles |= role | (event->is_narrow ? NARROW_ROLE : 0);
    /* Two of the lanes that share an address stand for them all. */
    if (!touch->spread)
        lanes = bit(lowest_bit(lanes)) | bit(highest_bit(lanes));
    if (!(area->roles & conflicts)) {
        if (add_to_log(area, event, touch, lanes))
            return;
        judge = NULL;
    } else if (area->log.count) {
        replay_log(area);
    }
    cells_apply(area, event, touch->address, lanes, touch->bytes,
                touch->contiguous && lanes == low_bits(area->warp_size), judge);
}

static Flag *find_flag(const Area *area, uint64_t word, uint32_t audience)
{
    for (size_t slot = (word + ((uint64_t)audience << 20)) * 0x9e3779b97f4a7c15 >> 32;; slot++) {
        Flag *flag = &area->flags[slot & (area->flag_slots - 1)];
        if (!flag->audience || (flag->word == word && flag->audience == audience))
            return flag;
    }
}

Clock **area_flag(Area *area, Address address, uint32_t audience, bool create)
{
    if (create && 2 * area->flag_count >= area->flag_slots) {
        Flag *old = area->flags;
        size_t old_slots = area->flag_slots;
        area->flag_slots = max_u64(2 * old_slots, 16);
        area->flags = allocate(area->flag_slots, sizeof *old);
        for (size_t slot = 0; slot < old_slots; slot++)
            if (old[slot].audience)
                *find_flag(area, old[slot].word, old[slot].audience) = old[slot];
        free(old);
    }
    if (!area->flags)
        return NULL;
    Flag *flag = find_flag(area, address >> WORD_SHIFT, audience);
    if (create && !flag->audience) {
        *flag = (Flag){address >> WORD_SHIFT, audience, NULL};
        area->flag_count++;
    }
    return flag->audience ? &flag->clock : NULL;
}
