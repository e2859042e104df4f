/* The address range is cut into slots, from the bottom up. A slot never moves or changes its size: a freed
 * one waits for the next allocation of its size class. So the list stays sorted by appending, and allocating
 * and freeing take constant time. Addresses are plentiful, and a free slot holds no host memory.
 *
 * In a narrow space they are scarce. There, an allocation that finds no slot waiting turns the free ones into
 * gaps, and takes the lowest gap that will do. */
#include "exec/address_space.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/config.h"
#include "exec/tool.h"

/* AddressSanitizer leaves this range to the program. */
#define FIRST_ADDRESS NARROW_WINDOW_BASE
#define NARROW_START (NARROW_WINDOW_BASE + 64 * MIB)
#define NARROW_END (NARROW_WINDOW_BASE + 4 * GIB)
#define MAPPING_STEP (256 * MIB)
#define HOST_BYTES (1024 * GIB) /* the most pinned, managed and registered memory */
#define PAGE_BYTES (4 * KIB)
#define HUGE_PAGE_BYTES (2 * MIB)
#define LEAST_RED_ZONE (16 * KIB)
#define MOST_RED_ZONE (16 * MIB)
#define QUARANTINE_BYTES (256 * GIB) /* of addresses */

enum { QUARANTINE_SLOTS = 1 << 16 };
enum { GRANULE = 512, CLASS_BITS = 2, CLASS_COUNT = 64 << CLASS_BITS };

typedef LIST(Region) Regions; /* sorted by base */

struct AddressSpace {
    Regions slots;      /* a reach of 0 marks one that kernels may not touch */
    Regions registered; /* and mapped */
    LIST(size_t) free_slots[CLASS_COUNT];
    Address top, mapped_end, code_top;
    uint64_t device_bytes_left, host_bytes_left, serials;
    bool is_narrow;
    uint64_t gaps_below; /* in a narrow space, no gap will hold a slot of this size */
    Tool *tools;
    /* Has the slots that there would be without the tools, whose addresses the caches see. Their `model_base`
     * leads back. */
    AddressSpace *plain;
    bool holds_no_data;
    LIST(Address) quarantine; /* the bases of freed slots, oldest first */
    uint64_t quarantined_bytes;
};

AddressSpace *address_space_create(uint64_t device_bytes)
{
    AddressSpace *space = allocate(1, sizeof *space);
    space->top = space->mapped_end = FIRST_ADDRESS;
    space->code_top = MODEL_CODE_BASE;
    space->device_bytes_left = device_bytes;
    space->host_bytes_left = HOST_BYTES;
    return space;
}

void address_space_destroy(AddressSpace *space)
{
    if (!space->holds_no_data)
        munmap(host_pointer(FIRST_ADDRESS), space->mapped_end - FIRST_ADDRESS);
    for (size_t i = 0; i < CLASS_COUNT; i++)
        free(space->free_slots[i].items);
    if (space->plain)
        address_space_destroy(space->plain);
    free(space->quarantine.items);
    free(space->slots.items);
    free(space->registered.items);
    free(space);
}

void address_space_narrow(AddressSpace *space)
{
    assert(space->slots.count == 0);
    space->is_narrow = true;
    space->top = NARROW_START;
}

void address_space_check(AddressSpace *space, Tool *tools, bool is_timed)
{
    assert(space->slots.count == 0);
    if (is_timed) {
        AddressSpace *plain = allocate(1, sizeof *plain);
        *plain = *space;
        plain->holds_no_data = true;
        space->plain = plain;
    }
    space->tools = tools;
}

bool address_space_is_checked(const AddressSpace *space) { return space->tools != NULL; }

void address_space_describe(const AddressSpace *space, Allocation allocation)
{
    TELL_TOOLS(space->tools, memory_allocated, &allocation);
}

uint64_t address_space_pointer(const AddressSpace *space, Address address)
{
    return space->is_narrow ? address - NARROW_WINDOW_BASE : address;
}

/* How many regions start at or below `address`. */
static size_t count_up_to(const Regions *regions, Address address)
{
    if (regions->count == 0)
        return 0;
    size_t first = 0;
    for (size_t left = regions->count; left > 1; left -= left / 2)
        first += regions->items[first + left / 2].base <= address ? left / 2 : 0;
    return first + (regions->items[first].base <= address);
}

static const Region *find_in(const Regions *regions, Address address)
{
    size_t count = count_up_to(regions, address);
    if (count == 0)
        return NULL;
    const Region *region = &regions->items[count - 1];
    return address - region->base < region->reach ? region : NULL;
}

const Region *address_space_find(const AddressSpace *space, Address address)
{
    bool in_slots = address >= FIRST_ADDRESS && address < space->top;
    return find_in(in_slots ? &space->slots : &space->registered, address);
}

Address address_space_behind_model(const AddressSpace *space, Address modelled)
{
    const Region *slot = space->plain ? find_in(&space->plain->slots, modelled) : NULL;
    return slot ? modelled - slot->base + slot->model_base : modelled;
}

static uint64_t reach_of(uint64_t size) { return round_up(max_u64(size, 1), GRANULE); }

/* A slot has room for a gap after its region, so that an overrun faults. */
static uint64_t slot_bytes(const AddressSpace *space, uint64_t size)
{
    uint64_t gap = space->tools ? min_u64(max_u64(size, LEAST_RED_ZONE), MOST_RED_ZONE) : GRANULE;
    uint64_t least = reach_of(size) + gap;
    return round_up(least, bit(highest_bit(least) - CLASS_BITS));
}

/* A slot's size as a tiny floating-point number. */
static size_t size_class(uint64_t bytes)
{
    unsigned exponent = highest_bit(bytes);
    return exponent << CLASS_BITS | (bytes >> (exponent - CLASS_BITS) & low_bits(CLASS_BITS));
}

static uint64_t slot_alignment(uint64_t bytes)
{
    if (bytes >= HUGE_PAGE_BYTES)
        return HUGE_PAGE_BYTES;
    return bytes % PAGE_BYTES == 0 ? PAGE_BYTES : GRANULE;
}

static bool map_up_to(AddressSpace *space, Address end)
{
    if (end <= space->mapped_end || space->holds_no_data)
        return true;
    uint64_t bytes = round_up(end - space->mapped_end, MAPPING_STEP);
    if (end > MAPPING_WINDOW_BASE ||
        mmap(host_pointer(space->mapped_end), bytes, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
        return false;
    /* The first copy into an allocation is then many times faster. Red zones would only fill memory. */
    if (!space->tools)
        madvise(host_pointer(space->mapped_end), bytes, MADV_HUGEPAGE);
    space->mapped_end += bytes;
    return true;
}

static uint64_t *budget_of(AddressSpace *space, RegionKind kind)
{
    return kind == REGION_DEVICE || kind == REGION_MODULE ? &space->device_bytes_left
                                                          : &space->host_bytes_left;
}

static void insert(Regions *regions, Region region)
{
    size_t at = count_up_to(regions, region.base);
    LIST_RESERVE(*regions, regions->count + 1);
    memmove(&regions->items[at + 1], &regions->items[at], (regions->count++ - at) * sizeof(Region));
    regions->items[at] = region;
}

static Address slot_end(const AddressSpace *space, const Region *slot)
{
    return slot->base + slot_bytes(space, slot->size);
}

static void drop_free_slots(AddressSpace *space)
{
    Regions *slots = &space->slots;
    size_t kept = 0;
    LIST_EACH(slot, *slots)
        if (slot->reach || slot->is_quarantined)
            slots->items[kept++] = *slot;
    slots->count = kept;
    space->top = kept ? slot_end(space, &slots->items[kept - 1]) : NARROW_START;
    for (size_t i = 0; i < CLASS_COUNT; i++)
        space->free_slots[i].count = 0;
}

static Address place_for_slot(AddressSpace *space, uint64_t bytes)
{
    uint64_t alignment = slot_alignment(bytes);
    if (space->is_narrow && bytes < space->gaps_below) {
        drop_free_slots(space);
        Address base = NARROW_START;
        LIST_EACH(slot, space->slots) {
            if (base + bytes <= slot->base)
                return base;
            base = round_up(slot_end(space, slot), alignment);
        }
        space->gaps_below = bytes;
    }
    return round_up(space->top, alignment);
}

static Region *slot_at(const AddressSpace *space, Address base)
{
    Region *slot = &space->slots.items[count_up_to(&space->slots, base) - 1];
    assert(slot->base == base);
    return slot;
}

static void offer_slot(AddressSpace *space, Region *slot)
{
    slot->is_quarantined = false;
    space->gaps_below = UINT64_MAX;
    LIST_PUSH(space->free_slots[size_class(slot_bytes(space, slot->size))],
              (size_t)(slot - space->slots.items));
}

/* Offers the older half of the slots in quarantine. */
static void shorten_quarantine(AddressSpace *space)
{
    Address *bases = space->quarantine.items;
    size_t count = divide_up(space->quarantine.count, 2);
    for (size_t i = 0; i < count; i++) {
        Region *slot = slot_at(space, bases[i]);
        space->quarantined_bytes -= slot_bytes(space, slot->size);
        offer_slot(space, slot);
    }
    space->quarantine.count -= count;
    memmove(bases, bases + count, space->quarantine.count * sizeof *bases);
}

/* False if the addresses have run out. */
static bool provide_slot(AddressSpace *space, uint64_t bytes)
{
    __auto_type free_slots = &space->free_slots[size_class(bytes)];
    if (free_slots->count > 0)
        return true;
    Address base = place_for_slot(space, bytes);
    if ((space->is_narrow && base + bytes > NARROW_END) || !map_up_to(space, base + bytes))
        return false;
    space->top = max_u64(space->top, base + bytes);
    LIST_PUSH(*free_slots, count_up_to(&space->slots, base));
    insert(&space->slots, (Region){.base = base, .model_base = base});
    return true;
}

static Region *take_slot(AddressSpace *space, uint64_t size, RegionKind kind)
{
    uint64_t *budget = budget_of(space, kind);
    if (size > *budget || reach_of(size) > *budget)
        return NULL;
    uint64_t bytes = slot_bytes(space, size);
    __auto_type free_slots = &space->free_slots[size_class(bytes)];
    while (!provide_slot(space, bytes)) {
        if (space->quarantine.count == 0)
            return NULL;
        shorten_quarantine(space);
    }
    *budget -= reach_of(size);
    Region *slot = &space->slots.items[free_slots->items[--free_slots->count]];
    slot->size = size;
    slot->kind = kind;
    return slot;
}

static void clear_slot(const Region *slot, uint64_t bytes)
{
    if (bytes % PAGE_BYTES == 0)
        madvise(host_pointer(slot->base), bytes, MADV_DONTNEED); /* which also zeroes it */
    else
        memset(host_pointer(slot->base), 0, slot->reach);
}

static void free_slot(AddressSpace *space, Address base)
{
    Region *slot = slot_at(space, base);
    uint64_t bytes = slot_bytes(space, slot->size);
    if (!space->holds_no_data)
        clear_slot(slot, bytes);
    slot->reach = 0;
    *budget_of(space, slot->kind) += reach_of(slot->size);
    if (!space->tools) {
        offer_slot(space, slot);
        return;
    }
    slot->is_quarantined = true;
    LIST_PUSH(space->quarantine, base);
    space->quarantined_bytes += bytes;
    if (space->quarantine.count > QUARANTINE_SLOTS || space->quarantined_bytes > QUARANTINE_BYTES)
        shorten_quarantine(space);
}

Address address_space_allocate(AddressSpace *space, uint64_t size, RegionKind kind, unsigned flags)
{
    Region *slot = take_slot(space, size, kind);
    if (!slot)
        return 0;
    slot->reach = reach_of(size);
    if (space->plain) {
        Region *model = take_slot(space->plain, size, kind);
        if (!model) {
            free_slot(space, slot->base);
            return 0;
        }
        model->reach = slot->reach;
        model->model_base = slot->base;
        slot->model_base = model->base;
    }
    slot->flags = flags;
    slot->serial = ++space->serials;
    address_space_describe(space, (Allocation){ALLOCATION_RUNTIME, slot->base, slot->reach, NULL});
    return slot->base;
}

bool address_space_register(AddressSpace *space, Address base, uint64_t size, unsigned flags)
{
    if (space->is_narrow || size == 0 || base + size < base ||
        (base < MODEL_LOCAL_BASE && base + size > FIRST_ADDRESS))
        return false;
    Regions *regions = &space->registered;
    size_t at = count_up_to(regions, base + size - 1);
    if (at > 0 && regions->items[at - 1].base + regions->items[at - 1].reach > base)
        return false;
    /* An empty slot lends its addresses to the caches, which must not see where the host put the memory. */
    const Region *slot = take_slot(space->plain ?: space, size, REGION_REGISTERED);
    if (!slot)
        return false;
    insert(&space->registered,
           (Region){base, size, size, slot->base, REGION_REGISTERED, flags, ++space->serials, false});
    address_space_describe(space, (Allocation){ALLOCATION_REGISTERED, base, size, NULL});
    return true;
}

void address_space_expose(AddressSpace *space, Address base, uint64_t size)
{
    assert(base >= MAPPING_WINDOW_BASE && base + size <= MAPPING_WINDOW_END);
    insert(&space->registered, (Region){base, size, size, base, REGION_MAPPED, 0, ++space->serials, false});
    address_space_describe(space, (Allocation){ALLOCATION_MAPPED, base, size, NULL});
}

void address_space_release(AddressSpace *space, Address base)
{
    const Region *region = address_space_find(space, base);
    assert(region && region->base == base);
    TELL_TOOLS(space->tools, memory_freed, base, region->reach);
    if (region->kind != REGION_MAPPED)
        free_slot(space->plain ?: space, region->model_base);
    if (region->kind == REGION_REGISTERED || region->kind == REGION_MAPPED) {
        Regions *regions = &space->registered;
        size_t at = (size_t)(region - regions->items);
        memmove(&regions->items[at], &regions->items[at + 1], (--regions->count - at) * sizeof(Region));
    } else if (space->plain) {
        free_slot(space, base);
    }
}

Address address_space_place_code(AddressSpace *space, uint64_t size)
{
    Address base = space->code_top;
    space->code_top += round_up(max_u64(size, 1), LINE_BYTES);
    return base;
}

uint64_t address_space_free_bytes(const AddressSpace *space) { return space->device_bytes_left; }
