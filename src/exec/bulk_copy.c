#include "exec/bulk_copy.h"

#include "exec/cluster.h"
#include "exec/journal.h"
#include "exec/locate.h"
#include "exec/mbarrier.h"

#include <stdlib.h>

/* A box's data, row after row, and what to do with it. */
typedef struct {
    Tile tile;
    AtomicFn reduce;
    unsigned element_bytes;
    bool rounds_to_tf32;
    _Alignas(BULK_UNIT) uint8_t data[];
} Parcel;

static Parcel *parcel_create(const BulkCopy *copy, const Tile *tile)
{
    Parcel *parcel = reallocate(NULL, 1, sizeof *parcel + tile_bytes(tile));
    *parcel = (Parcel){*tile, copy->reduce, copy->element_bytes, copy->rounds_to_tf32};
    return parcel;
}

/* To the nearest, ties to even. */
static uint32_t round_to_tf32(uint32_t bits)
{
    enum { DROPPED = 13, EXPONENT = 0x7f800000 };
    if ((bits & EXPONENT) == EXPONENT)
        return bits;
    return (bits + low_bits(DROPPED - 1) + (bits >> DROPPED & 1)) & ~low_bits(DROPPED);
}

ALWAYS_INLINE void put(const Parcel *parcel, uint8_t *to, const uint8_t *from, size_t bytes)
{
    size_t size = parcel->element_bytes;
    if (parcel->reduce)
        for (size_t at = 0; at < bytes; at += size)
            write_element(
                to + at, size,
                parcel->reduce(read_element(to + at, size, false), read_element(from + at, size, false), 0));
    else if (parcel->rounds_to_tf32)
        for (size_t at = 0; at < bytes; at += size)
            write_element(to + at, size, round_to_tf32((uint32_t)read_element(from + at, size, false)));
    else
        memcpy(to, from, bytes);
}

static void unpack(uint8_t *shared, const Parcel *parcel)
{
    const Tile tile = parcel->tile;
    const uint8_t *data = parcel->data;
    for (uint32_t row = 0; row < tile.rows; row++, data += tile.row_bytes) {
        if (!tile.swizzle)
            put(parcel, shared + tile_offset(&tile, row, 0), data, tile.row_bytes);
        for (uint32_t column = 0; tile.swizzle && column < tile.row_bytes; column += BULK_UNIT)
            put(parcel, shared + tile_offset(&tile, row, column), data + column, BULK_UNIT);
    }
}

static void pack(uint8_t *data, const uint8_t *shared, const Tile *tile)
{
    for (uint32_t row = 0; row < tile->rows; row++)
        for (uint32_t column = 0; column < tile->row_bytes; column += BULK_UNIT, data += BULK_UNIT)
            memcpy(data, shared + tile_offset(tile, row, column), BULK_UNIT);
}

static void receive(Exec *x, const void *payload) { unpack(x->group->shared, payload); }

/* Loads. */

/* A load whose source a deferred access may yet change is made again after that. The messages to the other
 * members are delivered later still. */
typedef struct {
    Parcel *parcel;
    uint8_t *shared; /* NULL if it is only for others */
    uint8_t *copies[MAX_CLUSTER_GROUPS];
    size_t run_count;
    BulkRun runs[];
} Reload;

static void load_later(const Deferred *work)
{
    Reload *reload = work->object;
    Parcel *parcel = reload->parcel;
    for (const BulkRun *run = reload->runs; run < reload->runs + reload->run_count; run++)
        memcpy(parcel->data + run->at, host_pointer(run->address), run->bytes);
    if (reload->shared)
        unpack(reload->shared, parcel);
    for (unsigned index = 0; index < MAX_CLUSTER_GROUPS && reload->copies[index]; index++)
        memcpy(reload->copies[index], parcel, sizeof *parcel + tile_bytes(&parcel->tile));
    free(parcel);
    free(reload);
}

static void defer_load(Exec *x, const BulkCopy *copy, Parcel *parcel)
{
    Reload *reload = allocate(1, sizeof *reload + copy->runs.count * sizeof(BulkRun));
    uint32_t own = 1U << x->group->rank;
    reload->parcel = parcel;
    reload->shared = copy->ranks & own ? x->group->shared : NULL;
    for (unsigned index = 0; index < count_bits(copy->ranks & ~own); index++)
        reload->copies[index] = x->log->messages.items[x->log->messages.count - 1 - index]->payload;
    reload->run_count = copy->runs.count;
    memcpy(reload->runs, copy->runs.items, copy->runs.count * sizeof(BulkRun));
    LIST_PUSH(x->log->deferred, (Deferred){.perform = load_later, .cycle = x->now, .object = reload});
}

/* False if the data is not yet final. */
static bool read_global(const Exec *x, const BulkCopy *copy, Parcel *parcel)
{
    enum { NAN_HALF = 0x7ff7 }; /* repeated, it is a NaN of every type */
    uint32_t inside = 0, bytes = tile_bytes(&parcel->tile);
    LIST_EACH(run, copy->runs)
        inside += run->bytes;
    for (uint32_t at = 0; inside < bytes && at < bytes; at += 2)
        write_element(parcel->data + at, 2, copy->fills_nan ? NAN_HALF : 0);
    bool is_settled = true, is_direct = !x->log || !x->log->lines.count;
    LIST_EACH(run, copy->runs) {
        if (is_direct)
            memcpy(parcel->data + run->at, host_pointer(run->address), run->bytes);
        else
            is_settled &= store_log_read(x->log, run->address, parcel->data + run->at, run->bytes);
    }
    return is_settled;
}

static void copy_to_shared(Exec *x, const BulkCopy *copy)
{
    Parcel *parcel = parcel_create(copy, &copy->to);
    uint32_t bytes = tile_bytes(&copy->to);
    bool is_settled = true;
    if (copy->kind == BULK_LOAD)
        is_settled = read_global(x, copy, parcel);
    else if (copy->kind == BULK_FORWARD)
        pack(parcel->data, x->group->shared, &copy->from);
    else
        memcpy(parcel->data, copy->data, bytes);
    FOR_EACH_BIT(rank, copy->ranks)
        cluster_send(x, copy->lane, rank, receive, parcel, sizeof *parcel + bytes);
    if (is_settled)
        free(parcel);
    else
        defer_load(x, copy, parcel);
    if (!x->log || copy->kind == BULK_SEND)
        mbarrier_complete(x, copy->lane, copy->ranks, copy->barrier, bytes);
}

/* Stores. */

static void store_later(const Deferred *work)
{
    Parcel *parcel = work->object;
    put(parcel, host_pointer(work->address), parcel->data, work->size);
    free(parcel);
}

static void copy_to_global(Exec *x, const BulkCopy *copy)
{
    Parcel *parcel = parcel_create(copy, &copy->from);
    pack(parcel->data, x->group->shared, &copy->from);
    LIST_EACH(run, copy->runs) {
        const uint8_t *data = parcel->data + run->at;
        if (x->launch->journal)
            journal_keep(x->launch->journal, run->address, run->bytes);
        if (!x->log) {
            put(parcel, host_pointer(run->address), data, run->bytes);
        } else if (copy->reduce || !store_log_try_write(x->log, run->address, data, run->bytes)) {
            Parcel *part = parcel_create(copy, &(Tile){.rows = 1, .row_bytes = run->bytes});
            memcpy(part->data, data, run->bytes);
            Deferred work = {store_later, x->now, .address = run->address, .object = part,
                             .size = run->bytes};
            store_log_defer(x->log, &work, run->bytes);
        }
    }
    free(parcel);
}

/* Requests. */

static bool check_runs(Exec *x, const BulkCopy *copy)
{
    Location at = {0};
    LIST_EACH(run, copy->runs)
        if (!locate_aligned(x, copy->lane, SPACE_GLOBAL, run->address, run->bytes, 1,
                            copy->kind == BULK_STORE ? INSN_STORE : INSN_LOAD, &at))
            return false;
    return true;
}

/* Only a prefetch can have runs that are in no allocation, and they are dropped. */
static void model_runs(const Exec *x, BulkRuns *runs)
{
    Location at = {SPACE_GLOBAL, 0, NULL};
    size_t kept = 0;
    LIST_EACH(run, *runs) {
        at.address = run->address;
        if (!at.region || at.address - at.region->base >= at.region->reach)
            at.region = address_space_find(x->launch->memory, at.address);
        if (!at.region)
            continue;
        Address address = modelled_address(&at);
        uint32_t bytes = (uint32_t)min_u64(run->bytes, at.region->reach - (at.address - at.region->base));
        BulkRun *last = kept ? &runs->items[kept - 1] : NULL;
        if (last && last->address + last->bytes == address)
            last->bytes += bytes;
        else
            runs->items[kept++] = (BulkRun){address, run->at, bytes};
    }
    runs->count = kept;
}

static void add_request(Exec *x, BulkCopy *copy)
{
    BulkRequest **end = &x->bulk_requests;
    while (*end)
        end = &(*end)->next;
    model_runs(x, &copy->runs);
    *end = allocate(1, sizeof **end);
    **end = (BulkRequest){.kind = copy->kind,
                          .bytes = tile_bytes(copy->kind == BULK_STORE ? &copy->from : &copy->to),
                          .ranks = copy->ranks,
                          .barrier = copy->barrier,
                          .reduces = copy->reduce != NULL,
                          .runs = copy->runs};
    copy->runs.items = NULL;
}

void bulk_copy_start(Exec *x, BulkCopy *copy)
{
    if (copy->kind != BULK_PREFETCH && check_runs(x, copy)) {
        TELL_TOOLS(x->launch->tools, copy_started, x, copy);
        (copy->kind == BULK_STORE ? copy_to_global : copy_to_shared)(x, copy);
    }
    if ((x->log || x->launch->witness) && copy->kind != BULK_SEND)
        add_request(x, copy);
    free(copy->runs.items);
}

void bulk_requests_free(BulkRequest *first)
{
    for (BulkRequest *next; first; first = next) {
        next = first->next;
        free(first->runs.items);
        free(first);
    }
}
