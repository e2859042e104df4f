#include "exec/context.h"

#include <libiberty/hashtab.h>
#include <stdlib.h>
#include <string.h>

enum { WHOLE_GROUP = UINT32_MAX, POISON = 0xa5 };

/* Every context starts with whose it is. */
typedef struct {
    uint64_t symbol_hash, code_count, warp_bytes;
    uint32_t id[3], size[3], shared_bytes, warp;
} Owner;

/* Shared memory and the warps follow. */
typedef struct {
    Owner owner;
    uint64_t live_warps, released;
    Barrier barriers[GROUP_BARRIERS];
    Mbarriers mbarriers;
    GroupSync sync;
} GroupHeader;

struct SavedGroup {
    const Launch *launch;
    uint64_t number;
    uint32_t switches;
    void *shadows[SHADOW_COUNT];
    uint8_t context[];
};

static Owner owner_of(const Group *group, uint32_t warp)
{
    const Launch *launch = group->launch;
    return (Owner){.symbol_hash = htab_hash_string(launch->kernel->symbol),
                   .code_count = launch->kernel->code_count,
                   .warp_bytes = launch->warp_bytes,
                   .id = {group->id[0], group->id[1], group->id[2]},
                   .size = {group->size[0], group->size[1], group->size[2]},
                   .shared_bytes = launch->shared_bytes,
                   .warp = warp};
}

static bool check_owner(const Group *group, uint32_t warp, const void *buffer, Error *error)
{
    Owner owner = owner_of(group, warp);
    return memcmp(&owner, buffer, sizeof owner) == 0 ||
           fail(error, ERROR_INVALID, "it was not saved from this %s of this kernel",
                warp == WHOLE_GROUP ? "work-group" : "warp");
}

size_t warp_context_size(const Group *group) { return sizeof(Owner) + group->launch->warp_bytes; }

void warp_save(const Group *group, unsigned index, void *buffer)
{
    Owner owner = owner_of(group, index);
    memcpy(mempcpy(buffer, &owner, sizeof owner), group_warp(group, index), owner.warp_bytes);
}

bool warp_restore(Group *group, unsigned index, const void *buffer, Error *error)
{
    if (!check_owner(group, index, buffer, error))
        return false;
    const uint8_t *block = (const uint8_t *)buffer + sizeof(Owner);
    Warp *warp = group_warp(group, index), saved;
    memcpy(&saved, block, sizeof saved);
    if (saved.state != warp->state || (saved.state == WARP_AT_BARRIER && saved.barrier != warp->barrier))
        return fail(error, ERROR_INVALID,
                    "the warp has since ended, or reached or left a barrier; restore its whole work-group");
    memcpy(warp, block, group->launch->warp_bytes);
    return true;
}

static size_t storage_in_use(const Group *group)
{
    return group->launch->shared_bytes + group->warp_count * group->launch->warp_bytes;
}

size_t group_context_size(const Group *group) { return sizeof(GroupHeader) + storage_in_use(group); }

void group_save(const Group *group, void *buffer)
{
    GroupHeader header = {
        .owner = owner_of(group, WHOLE_GROUP), .live_warps = group->live_warps, .released = group->released};
    memcpy(header.barriers, group->barriers, sizeof header.barriers);
    header.mbarriers = group->mbarriers;
    memcpy(&header.sync, &group->sync, sizeof header.sync);
    memcpy(mempcpy(buffer, &header, sizeof header), group->shared, storage_in_use(group));
}

static void load_group(Group *group, const uint8_t *buffer)
{
    GroupHeader header;
    memcpy(&header, buffer, sizeof header);
    group->live_warps = (uint32_t)header.live_warps;
    group->released = header.released;
    group->sync = header.sync;
    memcpy(group->barriers, header.barriers, sizeof header.barriers);
    group->barriers_used = (uint32_t)low_bits(GROUP_BARRIERS);
    group->mbarriers = header.mbarriers;
    memcpy(group->shared, buffer + sizeof header, storage_in_use(group));
}

bool group_restore(Group *group, const void *buffer, Error *error)
{
    if (!check_owner(group, WHOLE_GROUP, buffer, error))
        return false;
    load_group(group, buffer);
    return true;
}

uint64_t modelled_context_bytes(const Launch *launch, unsigned warps)
{
    const Occupancy *need = &launch->occupancy;
    uint64_t warp_bytes = ((uint64_t)need->warp_registers + need->warp_scalar_registers) * sizeof(uint32_t) +
                          launch->config->context_control_size;
    return round_up(warps * warp_bytes + need->shared_bytes, SECTOR_BYTES);
}

SavedGroup *group_switch_out(Group *group)
{
    SavedGroup *saved = reallocate(NULL, 1, sizeof *saved + group_context_size(group));
    *saved =
        (SavedGroup){.launch = group->launch, .number = group_number(group), .switches = group->switches + 1};
    memcpy(saved->shadows, group->shadows, sizeof saved->shadows);
    memset(group->shadows, 0, sizeof group->shadows);
    group_save(group, saved->context);
    if (group->launch->config->context_random_interval) {
        memset(group->shared, POISON, storage_in_use(group));
        memset(group, POISON, offsetof(Group, shadows));
        group->barriers_used = (uint32_t)low_bits(GROUP_BARRIERS);
    }
    return saved;
}

void group_switch_in(Group *group, SavedGroup *saved)
{
    group_place(group, saved->launch, saved->number);
    group->switches = saved->switches;
    memcpy(group->shadows, saved->shadows, sizeof group->shadows);
    load_group(group, saved->context);
    free(saved);
}

/* SplitMix64's step. */
static uint64_t mix(uint64_t value)
{
    value += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

/* Stays grow, so that a work-group ends however short the interval is, and however the others' contexts crowd
 * the memory. */
Cycle random_switch_time(const Group *group, Cycle now)
{
    const Config *config = group->launch->config;
    if (!config->context_random_interval || launch_is_pinned(group->launch))
        return NEVER;
    uint64_t draw = mix(config->context_random_seed);
    draw = mix(mix(mix(draw ^ group->launch->number) ^ group_number(group)) ^ group->switches);
    uint64_t stay = group->switches + 1;
    return now + 1 + draw % (config->context_random_interval * stay * stay);
}

bool group_can_run(const Group *group)
{
    for (unsigned index = 0; index < group->warp_count; index++)
        if (group_warp(group, index)->state == WARP_RUNNING)
            return true;
    return false;
}
