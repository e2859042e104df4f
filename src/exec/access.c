/* An access first gathers its lanes' addresses and summarises them. If they all lie in one piece of memory,
 * as they nearly always do, it is checked once and moved in a tight loop. Everything else, faults included,
 * goes lane by lane. */
#include "exec/access.h"

#include "exec/arith/atomics.h"
#include "exec/cluster.h"
#include "exec/gather.h"
#include "exec/journal.h"
#include "exec/locate.h"
#include "exec/store_log.h"
#include "exec/word_lookup.h"

static void access_local_lane(Exec *x, const Insn *in, unsigned lane, Address address)
{
    _Alignas(8) uint8_t bytes[MAX_ACCESS_BYTES] = {0};
    unsigned size = access_bytes(in), step = lowest_bit(address | size) < 2 ? 1 : 4;
    if (in->flags & INSN_STORE) {
        lane_provide(x, in, lane, bytes);
        for (unsigned at = 0; at < size; at += step)
            write_element(local_byte(x, lane, address + at), step, read_element(bytes + at, step, false));
    } else {
        for (unsigned at = 0; at < size; at += step)
            write_element(bytes + at, step, read_element(local_byte(x, lane, address + at), step, false));
        lane_receive(in, x->pools[POOL_REGISTERS], lane, bytes);
    }
}

void access_checked_lane(Exec *x, const Insn *in, unsigned lane, Space space, Address address)
{
    if (space == SPACE_LOCAL) {
        access_local_lane(x, in, lane, address);
    } else if (space == SPACE_GLOBAL && x->log) {
        x->access.deferred |= store_log_access(x->log, x, in, lane, address);
    } else {
        _Alignas(8) uint8_t provided[MAX_ACCESS_BYTES] = {0};
        lane_provide(x, in, lane, provided);
        if (UNLIKELY(x->launch->journal) && space == SPACE_GLOBAL && in->flags & (INSN_STORE | INSN_ATOMIC))
            journal_keep(x->launch->journal, address, access_bytes(in));
        lane_perform(in, x->pools[POOL_REGISTERS], lane, host_pointer(host_origin(x, space) + address),
                     provided);
    }
}

static unsigned alignment_of(const Insn *in)
{
    return in->memory.lenient && !(in->flags & INSN_ATOMIC) ? 1 : access_bytes(in);
}

static bool is_beyond_shared(const Exec *x, Space named, Address address)
{
    return (named == SPACE_GENERIC ? space_of_generic(address) : named) == SPACE_SHARED &&
           address % WINDOW_BYTES + x->access.bytes > x->launch->shared_bytes;
}

void access_nothing(Exec *x, const Insn *in, LaneMask lanes)
{
    static const uint8_t zeros[MAX_LOAD_BYTES];
    FOR_EACH_LANE(lane, lanes)
        lane_receive(in, x->pools[POOL_REGISTERS], lane, zeros);
}

/* `named` is the space that the addresses in x->access are in. */
static void access_by_lane(Exec *x, const Insn *in, Space named)
{
    Access *access = &x->access;
    access->contiguous = false;
    access->spread = UINT64_MAX;
    Location at = {0};
    LaneMask remote = x->group->cluster ? cluster_access(x, in, named) : 0;
    FOR_EACH_LANE(lane, x->mask & ~remote) {
        if (in->memory.lenient && is_beyond_shared(x, named, access->address[lane])) {
            access_nothing(x, in, bit(lane));
            touch_lane(x, in->flags & INSN_ACCESS, SPACE_SHARED, lane, access->address[lane] % WINDOW_BYTES,
                       access->bytes);
            access->lanes[SPACE_SHARED] |= bit(lane);
            continue;
        }
        if (!locate_aligned(x, lane, named, access->address[lane], access->bytes, alignment_of(in),
                            in->flags & INSN_ACCESS, &at))
            return;
        access_checked_lane(x, in, lane, at.space, at.address);
        touch_lane(x, in->flags & INSN_ACCESS, at.space, lane, at.address, access->bytes);
        access->lanes[at.space] |= bit(lane);
        access->address[lane] = modelled_address(&at);
    }
}

ALWAYS_INLINE bool all_within(const Exec *x, Address base, uint64_t size)
{
    const Access *access = &x->access;
    if (size < access->bytes)
        return false;
    uint64_t last = size - access->bytes, lowest = access->address[0] & ~access->spread;
    if (lowest - base <= last && (lowest | access->spread) - base <= last)
        return true;
    uint64_t outside = 0;
    for (size_t lane = 0, lanes = x->lanes; lane < lanes; lane++)
        outside |= (access->address[lane] - base) | (last - (access->address[lane] - base));
    return !(outside >> 63);
}

typedef uint8_t RowPiece __attribute__((vector_size(32), aligned(1)));

ALWAYS_INLINE void load_rows(Exec *x, const Insn *in, uintptr_t origin, size_t size)
{
    const Access *access = &x->access;
    size_t width = register_bytes(size), lanes = x->lanes;
    bool sign_extend = in->memory.sign_extend, whole_warp = x->mask == low_bits(lanes);
    for (unsigned element = 0; element < in->dst_count; element++, origin += size) {
        uint8_t *restrict row = operand_lanes(x, in->dst[element]);
        const uint8_t *first = host_pointer(origin + access->address[0]);
        if (!whole_warp) {
            FOR_EACH_LANE(lane, x->mask)
                write_element(row + lane * width, width,
                              read_element(host_pointer(origin + access->address[lane]), size, sign_extend));
        } else if (!access->spread) {
            uint64_t value = read_element(first, size, sign_extend);
            for (size_t chunk = 0; chunk < lanes; chunk += CHUNK_LANES)
                for (size_t i = 0; i < CHUNK_LANES; i++)
                    write_element(row + (chunk + i) * width, width, value);
        } else if (access->contiguous && access->bytes == width && size == width) {
            for (size_t chunk = 0; chunk < lanes; chunk += CHUNK_LANES)
#pragma GCC unroll 4
                for (size_t at = 0; at < CHUNK_LANES * width;
                     at += sizeof(RowPiece)) /* memcpy's pieces are too narrow to forward */
                    *(RowPiece *)(row + chunk * width + at) = *(const RowPiece *)(first + chunk * width + at);
        } else if (access->contiguous && access->bytes == size && !sign_extend) {
            for (size_t chunk = 0; chunk < lanes; chunk += CHUNK_LANES)
#pragma GCC unroll 1
                for (size_t i = 0; i < CHUNK_LANES; i++)
                    write_element(row + (chunk + i) * width, width,
                                  read_element(first + (chunk + i) * size, size, false));
        } else {
#pragma GCC unroll 8
            for (size_t lane = 0; lane < lanes; lane++)
                write_element(row + lane * width, width,
                              read_element(host_pointer(origin + access->address[lane]), size, sign_extend));
        }
    }
}

ALWAYS_INLINE void store_rows(Exec *x, const Insn *in, uintptr_t origin, size_t size)
{
    const Access *access = &x->access;
    size_t width = register_bytes(size);
    for (unsigned source = 1; source < in->src_count; source++, origin += size) {
        const uint8_t *row = operand_lanes(x, in->src[source]);
        if (access->contiguous && access->bytes == width && size == width)
            memcpy(host_pointer(origin + access->address[0]), row + lowest_bit(x->mask) * width,
                   count_bits(x->mask) * width);
        else
            FOR_EACH_LANE(lane, x->mask)
                write_element(host_pointer(origin + access->address[lane]), size,
                              read_element(row + lane * width, width, false));
    }
}

static bool updates_one_word(const Insn *in)
{
    return in->memory.element_bytes == 4 && in->memory.elements == 1 && in->src_count == 2;
}

/* Such an atomic, in memory that is written directly. */
static void update_words(Exec *x, const Insn *in, uintptr_t origin)
{
    const uint32_t *operands = operand_lanes(x, in->src[1]);
    uint32_t *results = in->dst_count ? operand_lanes(x, in->dst[0]) : NULL;
    AtomicFn operation = in->memory.atomic;
    FOR_EACH_LANE(lane, x->mask) {
        uint32_t *word = host_pointer(origin + x->access.address[lane]), old = *word;
        *word = operation == add_32 ? old + operands[lane] : (uint32_t)operation(old, operands[lane], 0);
        if (results)
            results[lane] = old;
    }
}

/* Gives each element size loops of its own. */
#define WITH_ELEMENT_SIZE(function, x, in, origin) \
    switch ((in)->memory.element_bytes) {          \
    case 1: function(x, in, origin, 1); break;     \
    case 2: function(x, in, origin, 2); break;     \
    case 4: function(x, in, origin, 4); break;     \
    default: function(x, in, origin, 8); break;    \
    }

static void access_checked_lanes(Exec *x, const Insn *in, Space space, LaneMask lanes)
{
    FOR_EACH_LANE(lane, lanes)
        access_checked_lane(x, in, lane, space, x->access.address[lane]);
}

/* Loads again those lanes whose line this core has written in this window. */
static void reload_logged_lanes(Exec *x, const Insn *in, bool lenient)
{
    const Access *access = &x->access;
    LaneMask logged = 0;
    if (access->contiguous) {
        Address first = access->address[0], end = first + (Address)count_bits(x->mask) * access->bytes;
        Address line = first - first % LINE_BYTES;
        while (line < end && !store_log_touches(x->log, line))
            line += LINE_BYTES;
        if (line >= end)
            return;
    }
    FOR_EACH_LANE(lane, x->mask)
        if (store_log_touches(x->log, access->address[lane]) ||
            (lenient && access->address[lane] % LINE_BYTES + access->bytes > LINE_BYTES))
            logged |= bit(lane);
    access_checked_lanes(x, in, SPACE_GLOBAL, logged);
}

static void log_store(Exec *x, const Insn *in)
{
    const Access *access = &x->access;
    if (!access->contiguous || x->log->deferred.count) {
        bool is_aligned =
            count_bits(access->bytes) == 1 && !((access->address[0] | access->spread) & (access->bytes - 1));
        if (is_aligned && !x->log->deferred.count)
            store_log_scatter(x->log, x, in);
        else
            access_checked_lanes(x, in, SPACE_GLOBAL, x->mask);
        return;
    }
    _Alignas(8) uint8_t packed[MAX_LANES * MAX_ACCESS_BYTES];
    WITH_ELEMENT_SIZE(store_rows, x, in, (uintptr_t)packed - access->address[0])
    store_log_write(x->log, access->address[0], packed, (size_t)count_bits(x->mask) * access->bytes);
}

/* Lanes that name the same local word, as for a spill or an unindexed array, move whole rows. */
ALWAYS_INLINE void access_local_rows(Exec *x, const Insn *in, bool is_load)
{
    for (size_t element = 0; element < in->memory.elements; element++) {
        uint32_t *memory = (uint32_t *)local_byte(x, 0, x->access.address[0] + 4 * element);
        uint32_t *row = operand_lanes(x, is_load ? in->dst[element] : in->src[1 + element]);
        uint32_t *restrict to = is_load ? row : memory;
        const uint32_t *restrict from = is_load ? memory : row;
        for (size_t chunk = 0, lanes = x->lanes; chunk < lanes; chunk += CHUNK_LANES) {
            uint32_t chunk_mask = (uint32_t)(x->mask >> chunk);
            for (size_t i = 0; i < CHUNK_LANES; i++)
                to[chunk + i] ^=
                    (to[chunk + i] ^ from[chunk + i]) & (chunk_mask & chunk_bit[i] ? UINT32_MAX : 0);
        }
    }
}

/* Whether every lane's address is good and in the same piece of memory as the first one's. `shift` leads from
 * there to the modelled addresses. */
ALWAYS_INLINE bool check_warp(Exec *x, Space space, uint32_t kind, bool lenient, Address *shift)
{
    const Access *access = &x->access;
    if ((!lenient || kind == INSN_ATOMIC) && (access->address[0] | access->spread) & (access->bytes - 1))
        return false;
    if (space_has_window(space)) {
        bool allowed =
            space == SPACE_SHARED || kind == INSN_LOAD || (space == SPACE_LOCAL && kind == INSN_STORE);
        return allowed && all_within(x, 0, space_bytes(x, space));
    }
    const Region *region = address_space_find(x->launch->memory, access->address[0]);
    if (!region || region->kind == REGION_REGISTERED)
        return false;
    *shift = region->model_base - region->base;
    return all_within(x, region->base, region->reach);
}

static void shift_addresses(Exec *x, Address shift)
{
    Access *access = &x->access;
    access->spread = 0;
    for (size_t lane = 0; lane < x->lanes; lane++) {
        access->address[lane] += shift;
        access->spread |= access->address[lane] ^ access->address[0];
    }
}

void show_move(const Exec *x, const Insn *move) { TELL_TOOLS(x->launch->tools, before_move, x, move); }

ALWAYS_INLINE void access_gathered(Exec *x, const Insn *in, uint32_t kind, bool lenient)
{
    Access *access = &x->access;
    Space space = in->memory.space;
    if (UNLIKELY(x->footprint))
        show_move(x, in);
    if (space == SPACE_GENERIC) {
        space = space_of_generic(access->address[0]);
        if (space_has_window(space) && access->spread >= WINDOW_BYTES) {
            access_by_lane(x, in, SPACE_GENERIC);
            return;
        }
        if (space_has_window(space))
            for (size_t lane = 0, lanes = x->lanes; lane < lanes; lane++)
                access->address[lane] %= WINDOW_BYTES;
    }
    Address shift = 0;
    if (UNLIKELY(!check_warp(x, space, kind, lenient, &shift))) {
        access_by_lane(x, in, space == SPACE_GLOBAL ? in->memory.space : space);
        return;
    }

    touch_warp(x, kind, space, 0);
    access->lanes[space] = x->mask;
    if (kind != INSN_LOAD && space == SPACE_GLOBAL && UNLIKELY(x->launch->journal))
        journal_keep_access(x->launch->journal, access, x->mask);
    bool logged = space == SPACE_GLOBAL && x->log;
    if (space == SPACE_LOCAL && !access->spread && in->memory.element_bytes == 4 &&
        access->address[0] % 4 == 0) {
        access_local_rows(x, in, kind == INSN_LOAD);
    } else if (kind == INSN_ATOMIC && !logged && updates_one_word(in)) {
        update_words(x, in, host_origin(x, space));
    } else if (space == SPACE_LOCAL || kind == INSN_ATOMIC || (lenient && in->memory.part)) {
        access_checked_lanes(x, in, space, x->mask);
    } else if (kind == INSN_LOAD) {
        WITH_ELEMENT_SIZE(load_rows, x, in, host_origin(x, space))
        if (logged && !store_log_is_empty(x->log))
            reload_logged_lanes(x, in, lenient);
    } else if (logged) {
        log_store(x, in);
    } else {
        WITH_ELEMENT_SIZE(store_rows, x, in, host_origin(x, space))
    }
    if (UNLIKELY(shift))
        shift_addresses(x, shift);
}

ALWAYS_INLINE void access_warp(Exec *x, const Insn *in, uint32_t kind)
{
    const void *bases = operand_lanes(x, in->src[0]);
    Address offset = (Address)(int64_t)in->memory.offset;
    access_begin(&x->access, access_bytes(in));
    if (in->memory.wide_address)
        gather_addresses(x, bases, BASES_WIDE, offset,
                         space_has_window(in->memory.space) ? WINDOW_BYTES - 1 : UINT64_MAX);
    else
        gather_addresses(x, bases, BASES_NARROW, offset, WINDOW_BYTES - 1);
    access_gathered(x, in, kind, false);
}

VECTOR_LOOP(load, access_warp(x, in, INSN_LOAD));
VECTOR_LOOP(store, access_warp(x, in, INSN_STORE));
VECTOR_LOOP(atomic, access_warp(x, in, INSN_ATOMIC));

enum { USUAL_LANES = 32 };

/* Most accesses to shared memory are of whole words at narrow addresses, and take half the work. */
ALWAYS_INLINE bool gather_usual_shared(Exec *x, const Insn *in, uint32_t *addresses)
{
    uint32_t bytes = access_bytes(in);
    return x->lanes == USUAL_LANES && !x->footprint &&
           gather_shared_words(x, operand_lanes(x, in->src[0]), (uint32_t)in->memory.offset, bytes, bytes,
                               x->launch->shared_bytes, addresses, USUAL_LANES) &&
           !((addresses[0] | x->access.spread) & (bytes - 1));
}

ALWAYS_INLINE void load_shared_words(Exec *x, const Insn *in, WordLookup look_up)
{
    _Alignas(HOST_CACHE_LINE) uint32_t addresses[USUAL_LANES];
    if (UNLIKELY(!gather_usual_shared(x, in, addresses))) {
        load_baseline(x, in);
        return;
    }
    for (size_t element = 0; element < in->dst_count; element++)
        look_up(operand_lanes(x, in->dst[element]), x->mask, x->group->shared + 4 * element, addresses,
                USUAL_LANES);
}

ALWAYS_INLINE void write_shared_words(Exec *x, const Insn *in, uint32_t kind)
{
    _Alignas(HOST_CACHE_LINE) uint32_t addresses[USUAL_LANES];
    if (UNLIKELY(!gather_usual_shared(x, in, addresses)))
        (kind == INSN_STORE ? store_baseline : atomic_baseline)(x, in);
    else if (kind == INSN_STORE)
        store_rows(x, in, (uintptr_t)x->group->shared, 4);
    else
        update_words(x, in, (uintptr_t)x->group->shared);
}

LOOKUP_LOOP(shared_load, load_shared_words);
VECTOR_LOOP(shared_store, write_shared_words(x, in, INSN_STORE));
VECTOR_LOOP(shared_atomic, write_shared_words(x, in, INSN_ATOMIC));

const LaneLoop *access_loop(const Insn *in)
{
    bool is_usual =
        in->memory.space == SPACE_SHARED && !in->memory.wide_address && in->memory.element_bytes == 4;
    if (in->flags & INSN_LOAD)
        return is_usual ? &shared_load : &load;
    if (in->flags & INSN_STORE)
        return is_usual ? &shared_store : &store;
    return is_usual && updates_one_word(in) ? &shared_atomic : &atomic;
}

VECTOR_LOOP(lenient_load, access_gathered(x, in, INSN_LOAD, true));
VECTOR_LOOP(lenient_store, access_gathered(x, in, INSN_STORE, true));
SCALAR_LOOP(lenient_atomic, access_gathered(x, in, INSN_ATOMIC, true));

const LaneLoop *gathered_access_loop(const Insn *in)
{
    return in->flags & INSN_LOAD ? &lenient_load : in->flags & INSN_STORE ? &lenient_store : &lenient_atomic;
}
