/* One DRAM channel: banks with row buffers behind one data bus, and a controller that orders the requests.
 *
 * Nothing is ticked. The controller picks one request at a time, as late as it can while still hiding a row
 * miss behind the transfers already booked, and books that request's commands and data at once:
 *
 *   precharge  >= the bank's last activate + t_ras, and the end of its last column access
 *   activate   >= precharge + t_rp, and the channel's last activate + t_rrd
 *   column     >= activate + t_rcd
 *   data       >= column + t_cl, and the bus being free (+ t_turnaround after a change of direction)
 *
 * The bus also pauses for t_rfc after every t_refi, each channel in its turn. A read reaches the L2
 * dram.latency after its data. The interface counts core cycles; inside, time is in beats, two to a DRAM
 * cycle. */
#pragma once

#include "base/divisor.h"
#include "timing/memory/memory_system.h"
#include "timing/memory/queue.h"

typedef uint64_t Beat;

typedef enum { DRAM_READ, DRAM_WRITE } DramDirection;
typedef enum { DRAM_FR_FCFS, DRAM_FCFS } DramScheduler; /* in the order of dram.scheduler */

/* Who waits for a read. */
typedef struct {
    uint32_t mshr : 24;
    uint32_t slice : 8; /* among the partition's, or DRAM_NOBODY */
} DramClient;
enum { DRAM_NOBODY = UINT8_MAX };

typedef struct {
    uint64_t row; /* numbered over the channel, from 1 */
    DramClient client;
    uint8_t bank, sectors, account;
} DramRequest;

typedef struct {
    Cycle time;
    DramClient client;
    uint8_t sectors;
} DramFill;
typedef QUEUE(DramFill) FillQueue;

typedef struct {
    uint64_t open_row; /* 0 while none is */
    Beat can_precharge;
} DramBank;

typedef struct DramPlugin DramPlugin;

typedef struct {
    Cycle next_pick; /* when dram_pick is due; NEVER while it would find nothing to do */
    FillQueue fills; /* reads on their way back, in order of time; the L2 takes them */

    QUEUE(DramRequest) waiting[2]; /* by direction, oldest first */
    DramDirection direction;
    uint64_t batch;       /* requests served since the direction changed */
    uint64_t bypasses[2]; /* by direction, requests served ahead of the one that is now oldest */
    Cycle can_pick;
    Beat bus_free, can_activate, next_refresh;
    DramBank *banks;
    DramPlugin *plugin; /* NULL for a scheduler of Heddle's own */

    const Config *config;
    HugePool *pool;
    Divisor cycle_rate, beat_rate, row_lines, bank_count; /* the rates are in MHz */
    Cycle latency;
    Beat burst[LINE_SECTORS + 1]; /* by number of sectors */
} Dram;

void dram_init(Dram *dram, const Config *config, unsigned channel, HugePool *pool);
void dram_free(Dram *dram);

/* Reads are bounded by the L2's MSHRs; writes by this. */
static inline bool dram_takes_write(const Dram *dram)
{
    return QUEUE_LENGTH(dram->waiting[DRAM_WRITE]) < dram->config->dram_queue;
}

/* Queues an access to sectors of one of the channel's lines, and charges its bytes to `account`. */
void dram_request(Dram *dram, const MemoryWorker *worker, Cycle now, DramDirection direction, uint64_t line,
                  unsigned sectors, unsigned account, DramClient client);

/* Serves one request, at dram->next_pick. */
void dram_pick(Dram *dram, const MemoryWorker *worker);
