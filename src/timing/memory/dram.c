/* A DRAM channel's scheduler and timing; dram.h has the rules. */
#include "timing/memory/dram.h"

#include "timing/memory/dram_plugin.h"
#include "timing/memory/tags.h"

enum { BEATS_PER_CYCLE = 2 };

static Beat beats(uint64_t dram_cycles) { return dram_cycles * BEATS_PER_CYCLE; }

static Beat first_beat_from(const Dram *dram, Cycle cycle)
{
    return quotient_up(cycle * dram->beat_rate.value, &dram->cycle_rate);
}

static Cycle first_cycle_from(const Dram *dram, Beat beat)
{
    return quotient_up(beat * dram->cycle_rate.value, &dram->beat_rate);
}

static Cycle last_cycle_until(const Dram *dram, Beat beat)
{
    return quotient(beat * dram->cycle_rate.value, &dram->beat_rate);
}

void dram_init(Dram *dram, const Config *config, unsigned channel, HugePool *pool)
{
    Beat interval = beats(config->dram_t_refi);
    *dram = (Dram){
        .next_pick = NEVER,
        .next_refresh = interval - interval * channel / config->dram_channels,
        .pool = pool,
        .banks = huge_pool_take(pool, config->dram_banks * sizeof(DramBank)),
        .plugin = dram_plugin_create(config, channel),
        .config = config,
        .cycle_rate = divisor_of(config->core_clock),
        .beat_rate = divisor_of(beats(config->dram_clock)),
        .row_lines = divisor_of(config->dram_row_size / LINE_BYTES),
        .bank_count = divisor_of(config->dram_banks),
        .latency = ns_to_cycles(config, config->dram_latency),
    };
    for (unsigned sectors = 1; sectors <= LINE_SECTORS; sectors++)
        dram->burst[sectors] = divide_up(sectors * SECTOR_BYTES * 8, config->dram_bus_width);
}

void dram_free(Dram *dram) { dram_plugin_destroy(dram->plugin); }

/* Turning the bus round is costly, so writes wait until a batch has gathered, and then go together. Reads
 * have at least as long a turn. */
static DramDirection choose_direction(const Dram *dram)
{
    uint64_t batch = min_u64(dram->config->dram_write_batch, dram->config->dram_queue);
    bool has_turn = dram->batch < batch && !QUEUE_EMPTY(dram->waiting[dram->direction]);
    if (has_turn)
        return dram->direction;
    bool reads_wait = dram->direction == DRAM_WRITE && !QUEUE_EMPTY(dram->waiting[DRAM_READ]);
    return QUEUE_LENGTH(dram->waiting[DRAM_WRITE]) >= batch && !reads_wait ? DRAM_WRITE : DRAM_READ;
}

static void schedule_pick(Dram *dram, Cycle now)
{
    dram->next_pick =
        QUEUE_EMPTY(dram->waiting[choose_direction(dram)]) ? NEVER : max_u64(now, dram->can_pick);
}

void dram_request(Dram *dram, const MemoryWorker *worker, Cycle now, DramDirection direction, uint64_t line,
                  unsigned sectors, unsigned account, DramClient client)
{
    uint64_t row = quotient(line, &dram->row_lines);
    DramRequest request = {.row = row + 1,
                           .client = client,
                           .bank = (uint8_t)spread(row, &dram->bank_count),
                           .sectors = (uint8_t)sectors,
                           .account = (uint8_t)account};
    QUEUE_PUSH(dram->pool, dram->waiting[direction], request);
    if (UNLIKELY(dram->plugin))
        dram_plugin_note_arrival(dram, direction, now);
    schedule_pick(dram, now);

    Counters *counters = worker->accounts[account];
    *(direction == DRAM_READ ? &counters->dram_read_bytes : &counters->dram_write_bytes) +=
        sector_bytes(sectors);
}

/* First ready, first come: the oldest request to an open row, or else the oldest whose bank can close its row
 * now, or else the one whose bank can do so soonest. */
static size_t choose_first_ready(const Dram *dram, const DramRequest *requests, size_t count, Beat now)
{
    for (size_t i = 0; i < count; i++)
        if (dram->banks[requests[i].bank].open_row == requests[i].row)
            return i;
    size_t soonest = 0;
    for (size_t i = 0; i < count; i++) {
        Beat can_precharge = dram->banks[requests[i].bank].can_precharge;
        if (can_precharge <= now)
            return i;
        if (can_precharge < dram->banks[requests[soonest].bank].can_precharge)
            soonest = i;
    }
    return soonest;
}

static DramRequest take_request(Dram *dram, const MemoryWorker *worker, Beat now)
{
    const Config *config = dram->config;
    DramRequest *requests = dram->waiting[dram->direction].first;
    size_t visible = min_u64(QUEUE_LENGTH(dram->waiting[dram->direction]), config->dram_queue);
    uint64_t *bypasses = &dram->bypasses[dram->direction];
    bool in_order = config->dram_scheduler == DRAM_FCFS || *bypasses >= config->dram_max_bypasses;
    size_t chosen = UNLIKELY(dram->plugin)     ? dram_plugin_choose(dram, worker, visible, now)
                    : in_order || visible == 1 ? 0
                                               : choose_first_ready(dram, requests, visible, now);
    *bypasses = chosen ? *bypasses + 1 : 0;

    DramRequest request = requests[chosen];
    if (chosen)
        memmove(requests + 1, requests, chosen * sizeof *requests);
    dram->waiting[dram->direction].first++;
    return request;
}

/* Returns when the row can take a column command. */
static Beat open_row(Dram *dram, DramBank *bank, uint64_t row, Beat now)
{
    const Config *config = dram->config;
    Beat precharged = bank->open_row ? max_u64(now, bank->can_precharge) + beats(config->dram_t_rp) : now;
    Beat activate = max_u64(precharged, dram->can_activate);
    dram->can_activate = activate + beats(config->dram_t_rrd);
    *bank = (DramBank){.open_row = row, .can_precharge = activate + beats(config->dram_t_ras)};
    return activate + beats(config->dram_t_rcd);
}

/* Returns when the data starts. Of the refreshes that fell due since the last transfer, only the latest can
 * still be in its way. */
static Beat wait_for_bus(Dram *dram, Beat ready)
{
    Beat start = max_u64(ready, dram->bus_free);
    if (LIKELY(start < dram->next_refresh))
        return start;
    Beat interval = beats(dram->config->dram_t_refi), due = start - (start - dram->next_refresh) % interval;
    dram->next_refresh = due + interval;
    return max_u64(start, max_u64(due, dram->bus_free) + beats(dram->config->dram_t_rfc));
}

void dram_pick(Dram *dram, const MemoryWorker *worker)
{
    const Config *config = dram->config;
    Cycle cycle = dram->next_pick;
    Beat now = first_beat_from(dram, cycle);

    DramDirection direction = choose_direction(dram);
    if (direction != dram->direction) {
        dram->direction = direction;
        dram->batch = 0;
        dram->bus_free += beats(config->dram_t_turnaround);
    }
    dram->batch++;
    DramRequest request = take_request(dram, worker, now);

    /* A row hit needs no wait of its own: on the bus it follows the request that opened its row. */
    DramBank *bank = &dram->banks[request.bank];
    bool row_hit = bank->open_row == request.row;
    worker->accounts[request.account]->dram_row_hits += row_hit;
    worker->accounts[request.account]->dram_row_misses += !row_hit;
    Beat column = row_hit ? now : open_row(dram, bank, request.row, now);
    Beat t_cl = beats(config->dram_t_cl);
    dram->bus_free = wait_for_bus(dram, column + t_cl) + dram->burst[sector_count(request.sectors)];
    /* A write's row stays open until its data is in; a read's only until its last column command. */
    bank->can_precharge = max_u64(bank->can_precharge, dram->bus_free - (direction == DRAM_READ ? t_cl : 0));

    if (request.client.slice != DRAM_NOBODY) {
        Cycle arrival = first_cycle_from(dram, dram->bus_free) + dram->latency;
        QUEUE_PUSH(dram->pool, dram->fills, (DramFill){arrival, request.client, request.sectors});
    }

    Beat row_miss = beats(config->dram_t_rp + config->dram_t_rcd) + t_cl;
    dram->can_pick = max_u64(cycle, last_cycle_until(dram, max_u64(dram->bus_free, row_miss) - row_miss));
    schedule_pick(dram, cycle);
}
