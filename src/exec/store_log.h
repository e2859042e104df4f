/* Within a window global memory is read-only, so that cores can run apart and in any order. Each core logs
 * what it writes, and its own loads look in that log.
 *
 * Plain stores collect in an overlay of lines. An atomic's result depends on other cores, so it is deferred
 * to the window's end, and so is any later access by this core to a sector that it touched. Where
 * plain stores of several cores race within a window, the highest-numbered core's stays. */
#pragma once

#include "exec/transfer.h"

typedef struct {
    Address address;
    uint32_t table_slot;
    uint32_t deferred_sectors;
    uint32_t written[LINE_SECTORS]; /* a mask of each sector's bytes */
    _Alignas(16) uint8_t data[LINE_BYTES];
} LoggedLine;

/* Work for the window's end. Which members matter is up to `perform`. */
typedef struct Deferred {
    void (*perform)(const struct Deferred *work);
    Cycle cycle;
    const Insn *insn;
    uint8_t *registers;
    Address address;
    unsigned lane;
    union {
        _Alignas(8) uint8_t provided[MAX_ACCESS_BYTES];
        struct {
            void *object;
            size_t size;
        };
    };
} Deferred;

typedef struct StoreLog {
    LIST(LoggedLine) lines;
    LIST(Deferred) deferred; /* in order of time */
    uint32_t *table;         /* open addressing; an index into `lines` plus one, or 0 */
    uint32_t table_size;
    uint64_t filter[8];                     /* a bit for each line, by filter_bit, spares most lookups */
    LIST(struct ClusterMessage *) messages; /* in order of time; the engine delivers and frees them */
} StoreLog;

static inline bool store_log_is_empty(const StoreLog *log)
{
    return !log->lines.count && !log->deferred.count;
}

static inline unsigned filter_bit(Address address)
{
    return (unsigned)(address / LINE_BYTES * 0x9e3779b97f4a7c15 >> 55);
}

LoggedLine *store_log_find(const StoreLog *log, Address address);

/* Whether the log holds anything for the line of this address. */
static inline bool store_log_touches(const StoreLog *log, Address address)
{
    unsigned index = filter_bit(address);
    return UNLIKELY(log->filter[index / 64] >> index % 64 & 1) && store_log_find(log, address);
}

/* Does one lane's part of a global access through the log. Returns whether that had to be deferred. */
bool store_log_access(StoreLog *log, const Exec *x, const Insn *in, unsigned lane, Address address);

/* Reads bytes as this core sees them. False if an access that is deferred may yet change them. */
bool store_log_read(const StoreLog *log, Address address, uint8_t *bytes, size_t size);

/* Logs a plain store, unless it must wait behind an access that is deferred. */
bool store_log_try_write(StoreLog *log, Address address, const void *data, size_t size);

/* Leaves work on `size` bytes at its address to the window's end, and so all later accesses to their sectors.
 */
void store_log_defer(StoreLog *log, const Deferred *work, size_t size);

/* Logs a plain store. Only for a log that has nothing deferred. */
void store_log_write(StoreLog *log, Address address, const void *data, size_t size);

/* The same for the lanes in x->access, each of which is within a sector. */
void store_log_scatter(StoreLog *log, const Exec *x, const Insn *in);

/* Applies and empties the logs: stores in the order given, then deferred accesses by cycle and then that
 * order. */
void store_logs_commit(StoreLog *const *logs, size_t count);

void store_log_free(StoreLog *log);
