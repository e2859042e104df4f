#include "exec/store_log.h"

#include <stdlib.h>

static Address line_of(Address address) { return address & ~(Address)(LINE_BYTES - 1); }

/* The table's slot that holds this line, or the empty one where it would go. */
static uint32_t find_slot(const StoreLog *log, Address line)
{
    uint32_t mask = log->table_size - 1,
             slot = (uint32_t)(line / LINE_BYTES * 0x9e3779b97f4a7c15 >> 36) & mask;
    while (log->table[slot] && log->lines.items[log->table[slot] - 1].address != line)
        slot = (slot + 1) & mask;
    return slot;
}

static void grow_table(StoreLog *log)
{
    free(log->table);
    log->table_size = log->table_size ? 2 * log->table_size : 256;
    log->table = allocate(log->table_size, sizeof *log->table);
    for (uint32_t index = 0; index < log->lines.count; index++) {
        LoggedLine *line = &log->lines.items[index];
        line->table_slot = find_slot(log, line->address);
        log->table[line->table_slot] = index + 1;
    }
}

LoggedLine *store_log_find(const StoreLog *log, Address address)
{
    uint32_t entry = !log->lines.count ? 0 : log->table[find_slot(log, line_of(address))];
    return entry ? &log->lines.items[entry - 1] : NULL;
}

ALWAYS_INLINE LoggedLine *add_line(StoreLog *log, Address address)
{
    if (UNLIKELY(4 * log->lines.count >= log->table_size))
        grow_table(log);
    uint32_t slot = find_slot(log, line_of(address));
    if (!log->table[slot]) {
        LIST_RESERVE(log->lines, log->lines.count + 1);
        LoggedLine *line = &log->lines.items[log->lines.count++];
        memset(line, 0, offsetof(LoggedLine, data));
        line->address = line_of(address);
        line->table_slot = slot;
        log->filter[filter_bit(address) / 64] |= bit(filter_bit(address) % 64);
        log->table[slot] = (uint32_t)log->lines.count;
    }
    return &log->lines.items[log->table[slot] - 1];
}

static void copy_written(uint8_t *to, const uint8_t *from, uint32_t bytes)
{
    while (bytes) {
        unsigned first = lowest_bit(bytes);
        if ((bytes >> first & 0xf) == 0xf) {
            memcpy(to + first, from + first, 4);
            bytes &= ~(0xfU << first);
        } else {
            to[first] = from[first];
            bytes &= bytes - 1;
        }
    }
}

/* How many of these bytes are in the first one's sector. */
static size_t in_sector(Address address, size_t size)
{
    return min_u64(size, SECTOR_BYTES - address % SECTOR_BYTES);
}

static uint32_t sector_bit(Address address) { return 1U << address % LINE_BYTES / SECTOR_BYTES; }

bool store_log_read(const StoreLog *log, Address address, uint8_t *bytes, size_t size)
{
    bool settled = true;
    memcpy(bytes, host_pointer(address), size);
    for (size_t part; size; address += part, bytes += part, size -= part) {
        const LoggedLine *line = store_log_find(log, address);
        unsigned at = address % LINE_BYTES;
        part = in_sector(address, size);
        if (!line)
            continue;
        copy_written(bytes, line->data + at,
                     line->written[at / SECTOR_BYTES] >> at % SECTOR_BYTES & low_bits(part));
        settled &= !(line->deferred_sectors & sector_bit(address));
    }
    return settled;
}

bool store_log_try_write(StoreLog *log, Address address, const void *data, size_t size)
{
    for (Address at = address; log->deferred.count && at < address + size; at += in_sector(at, size)) {
        const LoggedLine *line = store_log_find(log, at);
        if (line && line->deferred_sectors & sector_bit(at))
            return false;
    }
    store_log_write(log, address, data, size);
    return true;
}

void store_log_defer(StoreLog *log, const Deferred *work, size_t size)
{
    for (Address at = work->address; at < work->address + size; at += in_sector(at, size))
        add_line(log, at)->deferred_sectors |= sector_bit(at);
    LIST_PUSH(log->deferred, *work);
}

static void access_later(const Deferred *work)
{
    lane_perform(work->insn, work->registers, work->lane, host_pointer(work->address), work->provided);
}

static bool try_access(StoreLog *log, const Exec *x, const Insn *in, unsigned lane, Address address)
{
    unsigned at = address % LINE_BYTES, size = access_bytes(in);
    if (in->flags & INSN_ATOMIC)
        return false;
    if (in->flags & INSN_LOAD) {
        _Alignas(8) uint8_t bytes[MAX_LOAD_BYTES] = {0};
        bool settled = store_log_read(log, address, bytes, size);
        lane_receive(in, x->pools[POOL_REGISTERS], lane, bytes);
        return settled;
    }
    if (UNLIKELY(in_sector(address, size) < size)) {
        _Alignas(8) uint8_t bytes[MAX_ACCESS_BYTES] = {0};
        lane_provide(x, in, lane, bytes);
        return store_log_try_write(log, address, bytes, size);
    }
    LoggedLine *line = add_line(log, address);
    if (line->deferred_sectors & sector_bit(address))
        return false;
    lane_provide(x, in, lane, line->data + at);
    line->written[at / SECTOR_BYTES] |= (uint32_t)low_bits(size) << at % SECTOR_BYTES;
    return true;
}

bool store_log_access(StoreLog *log, const Exec *x, const Insn *in, unsigned lane, Address address)
{
    if (try_access(log, x, in, lane, address))
        return false;
    Deferred work = {access_later, x->now, in, x->pools[POOL_REGISTERS], address, lane, {{0}}};
    lane_provide(x, in, lane, work.provided);
    store_log_defer(log, &work, access_bytes(in));
    return true;
}

void store_log_write(StoreLog *log, Address address, const void *data, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        unsigned at = (address + done) % LINE_BYTES;
        part = min_u64(size - done, LINE_BYTES - at);
        LoggedLine *line = add_line(log, address + done);
        memcpy(line->data + at, (const uint8_t *)data + done, part);
        for (unsigned sector = at / SECTOR_BYTES; sector * SECTOR_BYTES < at + part; sector++) {
            unsigned start = sector * SECTOR_BYTES;
            line->written[sector] |=
                (uint32_t)(low_bits(at + part - start) & ~low_bits(at > start ? at - start : 0));
        }
    }
}

void store_log_scatter(StoreLog *log, const Exec *x, const Insn *in)
{
    uint32_t bytes = (uint32_t)low_bits(access_bytes(in));
    const uint32_t *words = bytes == 0xf && in->src_count == 2 ? operand_lanes(x, in->src[1]) : NULL;
    FOR_EACH_LANE(lane, x->mask) {
        Address address = x->access.address[lane];
        LoggedLine *line = add_line(log, address);
        unsigned at = address % LINE_BYTES;
        if (words)
            write_element(line->data + at, sizeof *words, words[lane]);
        else
            lane_provide(x, in, lane, line->data + at);
        line->written[at / SECTOR_BYTES] |= bytes << at % SECTOR_BYTES;
    }
}

static void apply_stores(StoreLog *log)
{
    LIST_EACH(line, log->lines)
        warm(host_pointer(line->address + (line->written[0] | line->written[1] ? 0 : HOST_CACHE_LINE)));
    LIST_EACH(line, log->lines) {
        uint8_t *memory = host_pointer(line->address);
        for (size_t sector = 0, at = 0; sector < LINE_SECTORS; sector++, at += SECTOR_BYTES) {
            if (line->written[sector] == UINT32_MAX)
                memcpy(memory + at, line->data + at, SECTOR_BYTES);
            else
                copy_written(memory + at, line->data + at, line->written[sector]);
        }
        log->table[line->table_slot] = 0;
    }
    log->lines.count = 0;
    memset(log->filter, 0, sizeof log->filter);
}

/* One log's deferred accesses of one cycle. */
typedef struct {
    const Deferred *first, *end;
    size_t log;
} Batch;

static int compare_batches(const void *left, const void *right)
{
    const Batch *a = left, *b = right;
    if (a->first->cycle != b->first->cycle)
        return a->first->cycle < b->first->cycle ? -1 : 1;
    return a->log < b->log ? -1 : a->log > b->log;
}

void store_logs_commit(StoreLog *const *logs, size_t count)
{
    LIST(Batch) batches = {0};
    for (size_t index = 0; index < count; index++) {
        StoreLog *log = logs[index];
        apply_stores(log);
        LIST_EACH(access, log->deferred) {
            if (access == log->deferred.items || access[-1].cycle != access->cycle)
                LIST_PUSH(batches, (Batch){access, access, index});
            batches.items[batches.count - 1].end++;
        }
        log->deferred.count = 0;
    }
    if (batches.count)
        qsort(batches.items, batches.count, sizeof(Batch), compare_batches);
    LIST_EACH(batch, batches)
        for (const Deferred *work = batch->first; work < batch->end; work++)
            work->perform(work);
    free(batches.items);
}

void store_log_free(StoreLog *log)
{
    free(log->lines.items);
    free(log->deferred.items);
    LIST_EACH(message, log->messages)
        free(*message);
    free(log->messages.items);
    free(log->table);
}
