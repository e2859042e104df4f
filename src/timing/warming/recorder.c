#include "timing/warming/recorder.h"

#include <stdlib.h>
#include <string.h>

#include "exec/bulk_copy.h"
#include "exec/lane_runs.h"

/* Up to a store, so many of a warp's loads are taken to be in flight together. */
enum { LOADS_AT_ONCE = 8 };

static void pass_moments(Recorder *recorder, uint64_t count)
{
    for (uint64_t passed = 0; passed < min_u64(count, MOMENTS); passed++) {
        History *moment = &recorder->moments[(recorder->now + passed) % MOMENTS];
        history_append(recorder->history, moment);
        history_clear(moment);
    }
    recorder->now += count;
}

void recorder_flush(Recorder *recorder)
{
    pass_moments(recorder, MOMENTS);
    recorder->now = 0;
}

/* The first work-groups start together, on the cores in turn. The rest follow one by one, on whichever core
 * has room, which is left to chance. */
static void meet_group(Recorder *recorder, const Exec *x)
{
    const Launch *launch = x->launch;
    if (recorder->launch != launch->number) {
        recorder_flush(recorder);
        recorder->launch = launch->number;
    }
    uint64_t number = group_number(x->group),
             resident = launch->occupancy.groups_per_core * recorder->config->core_count;
    uint64_t start = number < resident ? 0 : number * MOMENTS_IN_A_LIFE / resident;
    if (start > recorder->now)
        pass_moments(recorder, start - recorder->now);
    memcpy(recorder->group, x->group->id, sizeof recorder->group);
    recorder->group_start = x->now;
    recorder->side =
        (number < resident ? x->core : (unsigned)scramble(launch->number << 32 ^ number)) % MAX_SIDES;
    memset(recorder->warps, 0, x->group->warp_count * sizeof *recorder->warps);
}

/* Returns its moment. `kind` is INSN_LOAD, INSN_STORE or INSN_ATOMIC. */
ALWAYS_INLINE History *count_access(Recorder *recorder, const Exec *x, uint32_t kind)
{
    if (recorder->launch != x->launch->number ||
        memcmp(recorder->group, x->group->id, sizeof recorder->group) != 0)
        meet_group(recorder, x);
    AccessCounts *counts = &recorder->counts;
    WarpProgress *warp = &recorder->warps[x->warp->index];
    counts->longest_warp = max_u64(counts->longest_warp, ++warp->accesses);
    counts->heaviest_group = max_u64(counts->heaviest_group, x->now - recorder->group_start);
    if (!(kind & INSN_LOAD) || ++warp->loads_in_flight > LOADS_AT_ONCE) {
        warp->age = (uint8_t)((uint64_t)warp->accesses * MOMENTS_IN_A_LIFE / counts->longest_warp);
        warp->loads_in_flight = 0;
    }
    return &recorder->moments[(recorder->now + warp->age) % MOMENTS];
}

static LineUse use_like(const Recorder *recorder, uint32_t kind)
{
    unsigned own_side = 0xfU << recorder->side * LINE_SECTORS;
    if (kind & INSN_ATOMIC)
        return (LineUse){.dirtied = 0xf, .stale = 0xff};
    return kind & INSN_STORE ? (LineUse){.dirtied = 0xf, .stale = 0xff ^ own_side}
                             : (LineUse){.read = own_side};
}

/* Each lane is taken to stay within its sector. A miss fetches whole pieces. */
ALWAYS_INLINE void add_addresses(Recorder *recorder, History *history, LineUse like, const Address *addresses,
                                 LaneMask lanes, uint64_t piece_bytes)
{
    LineUse *start = history_extend(history, MAX_LANES), *next = start;
    LaneRuns runs = lane_runs(addresses, lanes, SECTOR_BYTES);
    if (2 * count_bits(runs.firsts) > count_bits(lanes)) {
        LineUse by_sector[LINE_SECTORS];
        for (unsigned sector = 0; sector < LINE_SECTORS; sector++)
            by_sector[sector] = use_of_sectors(like, 0, whole_pieces(1U << sector, piece_bytes));
        FOR_EACH_LANE(lane, lanes)
            next++->bits =
                addresses[lane] / LINE_BYTES | by_sector[addresses[lane] % LINE_BYTES / SECTOR_BYTES].bits;
        runs.firsts = 0;
    }
    while (runs.firsts) {
        Address first, last;
        lane_runs_take(&runs, addresses, &first, &last);
        next = put_uses(next, like, first & ~(piece_bytes - 1), last | (piece_bytes - 1));
    }
    history->uses.count += (size_t)(next - start);
    recorder->counts.lines += (size_t)(next - start);
}

static void record_access(Recorder *recorder, const Exec *x, const Insn *in)
{
    const Access *access = &x->access;
    LaneMask lanes = access->lanes[SPACE_GLOBAL] | access->lanes[SPACE_CONSTANT];
    if (!lanes) {
        recorder->counts.strides += access->spread ? lowest_bit(access->spread) : 0;
        return;
    }
    History *moment = count_access(recorder, x, in->flags);
    const Config *config = recorder->config;
    LineUse like = use_like(recorder, in->flags);
    uint64_t piece = like.read && config->l1_enabled && !(in->flags & INSN_DEVICE_SCOPE)
                         ? config->l1_fill_size
                         : SECTOR_BYTES;
    if (access->spread && !access->contiguous) {
        add_addresses(recorder, moment, like, access->address, lanes, piece);
        return;
    }
    Address start = access->address[lowest_bit(lanes)],
            end = start + (uint64_t)access->bytes * (access->contiguous ? count_bits(lanes) : 1);
    start &= ~(piece - 1);
    end = (end + piece - 1) & ~(piece - 1);
    recorder->counts.lines += history_add_range(moment, like, start, end - start);
}

static void record_texels(Recorder *recorder, const Exec *x)
{
    History *moment = count_access(recorder, x, INSN_LOAD);
    for (unsigned first = 0; first < x->texels.count; first += MAX_LANES)
        add_addresses(recorder, moment, use_like(recorder, INSN_LOAD), x->texels.address + first,
                      low_bits(x->texels.count - first), SECTOR_BYTES);
}

static void record_copies(Recorder *recorder, Exec *x)
{
    for (const BulkRequest *request = x->bulk_requests; request; request = request->next) {
        uint32_t kind = request->reduces ? INSN_ATOMIC : request->kind == BULK_STORE ? INSN_STORE : INSN_LOAD;
        History *moment = count_access(recorder, x, kind);
        LIST_EACH(run, request->runs)
            recorder->counts.lines +=
                history_add_range(moment, use_like(recorder, kind), run->address, run->bytes);
    }
    bulk_requests_free(x->bulk_requests);
    x->bulk_requests = NULL;
}

static void after_step(Witness *witness, Exec *x, const Insn *in)
{
    Recorder *recorder = (Recorder *)witness;
    if (LIKELY(in->flags & INSN_ACCESS))
        record_access(recorder, x, in);
    else if (in->flags & INSN_TEXTURE)
        record_texels(recorder, x);
    else if (in->flags & INSN_BULK)
        record_copies(recorder, x);
    else
        recorder->counts.sleep += x->sleep;
}

void recorder_init(Recorder *recorder, const Config *config, History *history)
{
    *recorder =
        (Recorder){.witness = {after_step}, .config = config, .history = history, .launch = UINT64_MAX};
    for (size_t moment = 0; moment < MOMENTS; moment++)
        recorder->moments[moment] = *history; /* which is empty, and lends its table */
}

void recorder_free(Recorder *recorder)
{
    for (size_t moment = 0; moment < MOMENTS; moment++)
        free(recorder->moments[moment].uses.items);
}
