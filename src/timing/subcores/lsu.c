/* The load/store unit. The sub-cores share it, and it serves the L1, shared memory and shuffles in order, one
 * pass a cycle. With shared.separate, shared memory and shuffles have a unit of their own beside it. */
#include "timing/core/banks.h"
#include "timing/subcores/state.h"

/* Each warp slot's local memory has its own modelled addresses. */
#define LOCAL_BYTES_PER_WARP ((Address)MAX_LOCAL_BYTES * MAX_LANES)

typedef struct {
    Core *core;
    WarpSlot *slot;
    const Insn *in;
    const Access *access;
    Counters *counters;
    Cycle at;
    uint32_t ticket;
} Operation;

/* Books the unit, and returns the first of the cycles. */
ALWAYS_INLINE Cycle reserve(const Operation *op, UnitQueue unit, unsigned cycles)
{
    bool is_separate = unit == QUEUE_SHARED && op->core->config->shared_separate;
    Cycle *free_at = &sm_of(op->core)->unit_free[is_separate ? QUEUE_SHARED : QUEUE_GLOBAL];
    Cycle start = max_u64(op->at, *free_at);
    *free_at = start + cycles;
    *(is_separate ? &op->counters->shared_busy_cycles : &op->counters->lsu_busy_cycles) += cycles;
    return start;
}

ALWAYS_INLINE Cycle access_shared(const Operation *op)
{
    const Config *config = op->core->config;
    Counters *counters = op->counters;
    uint32_t flags = op->in->flags;
    Passes passes = shared_passes(config, op->access, op->access->lanes[SPACE_SHARED],
                                  flags & INSN_ATOMIC && !op->in->memory.combines);
    ++*(flags & INSN_LOAD    ? &counters->shared_loads
        : flags & INSN_STORE ? &counters->shared_stores
                             : &counters->shared_atomics);
    counters->shared_bank_conflicts += (passes.passes - passes.least) << op->in->memory.paired;
    unsigned cycles = flags & INSN_ATOMIC ? 2 * passes.passes : passes.passes; /* it reads and then writes */
    cycles <<= op->in->memory.paired;
    return reserve(op, QUEUE_SHARED, cycles) + cycles - 1 + config->shared_latency +
           (passes.passes - passes.least) * config->shared_conflict_latency;
}

/* Lanes that go to other work-groups meet the same conflicts there, and their data takes the core's port. */
static Cycle access_cluster(const Operation *op, Cycle ready)
{
    Core *core = op->core;
    uint32_t bytes = 0;
    FOR_EACH_LANE(lane, op->access->lanes[SPACE_SHARED])
        bytes += op->access->address[lane] >> CLUSTER_RANK_SHIFT ? op->access->bytes : 0;
    op->counters->cluster_accesses++;
    Transfer transfer = port_reserve(&core->cluster_port, op->at, bytes);
    Cycle *unit_free = &sm_of(core)->unit_free[QUEUE_GLOBAL];
    *unit_free = max_u64(*unit_free, transfer.first);
    return ready + transfer.last - op->at + core->config->cluster_latency;
}

/* A launch brings its parameters with it. A miss fetches a pair of sectors. */
static bool misses_constants(const Operation *op, Space space, uint64_t line, unsigned sectors, Cycle at)
{
    Core *core = op->core;
    return space != SPACE_PARAMETER && !core->config->memory_perfect &&
           cache_read(core, &core->constants, op->ticket, line,
                      whole_pieces(sectors, 2 * (uint64_t)SECTOR_BYTES), at);
}

/* The scalar unit reads through the constant cache. What it writes goes straight to the L2. */
static Cycle access_scalar(const Operation *op)
{
    enum { BYTES_PER_CYCLE = 16 };
    Core *core = op->core;
    uint32_t flags = op->in->flags;
    Space space = op->access->lanes[SPACE_PARAMETER] ? SPACE_PARAMETER : SPACE_GLOBAL;
    bool is_cached = space == SPACE_PARAMETER || core->config->memory_perfect ||
                     (flags & INSN_LOAD && !(flags & INSN_DEVICE_SCOPE));
    PacketKind kind = flags & INSN_LOAD ? PACKET_READ : flags & INSN_STORE ? PACKET_WRITE : PACKET_ATOMIC;
    Lines lines;
    lines.count = 0;
    coalesce(op->access, op->access->lanes[space], &lines);
    bool missed = false;
    for (const LineAccess *line = lines.items; line < lines.items + lines.count; line++) {
        if (is_cached)
            missed |= misses_constants(op, space, line->line, line->sectors, op->at);
        else
            send_uncached(core, op->ticket, kind, line, op->at);
    }
    op->counters->lsu_scalar_accesses++;
    *(missed ? &op->counters->constant_misses : &op->counters->constant_hits) += is_cached;
    return op->at + (op->access->bytes - 1) / BYTES_PER_CYCLE + core->constants.latency;
}

/* The constant cache serves one address a cycle, to every lane that wants it. */
static Cycle access_constants(const Operation *op, Space space)
{
    Core *core = op->core;
    const Address *addresses = op->access->address;
    Cycle at = op->at;
    for (LaneMask left = op->access->lanes[space]; left; at++) {
        Address address = addresses[lowest_bit(left)];
        FOR_EACH_LANE(lane, op->access->spread ? left : 0)
            left &= ~((LaneMask)(addresses[lane] == address) << lane);
        left = op->access->spread ? left : 0;
        bool missed =
            misses_constants(op, space, address / LINE_BYTES, 1U << address % LINE_BYTES / SECTOR_BYTES, at);
        ++*(missed ? &op->counters->constant_misses : &op->counters->constant_hits);
    }
    Cycle *pipe_free = &sm_of(core)->subcores[op->slot->subcore]->pipes[PIPE_MEMORY].free_at;
    *pipe_free = max_u64(*pipe_free, at);
    return at - 1 + core->constants.latency;
}

ALWAYS_INLINE void coalesce_by_setting(const Config *config, const Access *access, LaneMask lanes,
                                       Lines *lines)
{
    if (UNLIKELY(config->lsu_coalescing == COALESCE_HALF_WARP)) {
        LaneMask first_half = lanes & low_bits((unsigned)config->core_warp_size / 2);
        coalesce(access, first_half, lines);
        lanes ^= first_half;
    }
    coalesce(access, lanes, lines);
}

static void coalesce_local(const Operation *op, Lines *lines)
{
    const Core *core = op->core;
    const Config *config = core->config;
    const Access *access = op->access;
    LaneMask lanes = access->lanes[SPACE_LOCAL], run = lanes >> lowest_bit(lanes);
    uint64_t warp = (uint64_t)core->index * sm_of(core)->subcore_count * sm_of(core)->subcore_warps +
                    op->slot->base.warp->slot;
    Address base = MODEL_LOCAL_BASE + warp * LOCAL_BYTES_PER_WARP;
    bool interleaved = config->lsu_interleave_local;
    uint64_t lane_stride = interleaved ? 4 : op->slot->base.group->group.launch->local_bytes;
    uint64_t word_stride = interleaved ? 4 * config->core_warp_size : 4;

    Access placed;
    placed.bytes = interleaved ? (unsigned)min_u64(access->bytes, 4) : access->bytes;
    placed.spread = interleaved ? access->spread : UINT64_MAX; /* only its alignment matters */
    placed.contiguous = interleaved && placed.bytes == 4 && !access->spread && !(run & (run + 1));
    for (unsigned part = 0; part < access->bytes; part += placed.bytes) {
        FOR_EACH_LANE(lane, lanes)
            placed.address[lane] = base + (access->address[lane] + part) / 4 * word_stride +
                                   lane * lane_stride + access->address[lane] % 4;
        coalesce_by_setting(config, &placed, lanes, lines);
    }
}

ALWAYS_INLINE void access_lines(const Operation *op, const LineBurst *burst, uint64_t sectors, bool is_local)
{
    Core *core = op->core;
    const Config *config = core->config;
    Counters *counters = op->counters;
    uint32_t flags = op->in->flags;
    bool bypass = !is_local && flags & INSN_DEVICE_SCOPE;
    if (config->memory_perfect) {
        *(flags & INSN_LOAD ? &counters->l1_read_hits : &counters->l1_writes) += sectors;
    } else if (!(flags & (INSN_ATOMIC | INSN_STORE))) {
        l1_read(core, op->ticket, burst, bypass, counters);
    } else if (!(flags & INSN_ATOMIC) && config->l1_enabled) {
        counters->l1_writes += sectors;
        l1_write(core, op->ticket, burst, is_local, bypass);
    } else {
        for (unsigned index = 0; index < burst->count; index++)
            send_uncached(core, op->ticket, flags & INSN_ATOMIC ? PACKET_ATOMIC : PACKET_WRITE,
                          &burst->lines[index], burst_time(burst, index));
    }
}

ALWAYS_INLINE Cycle access_cached(const Operation *op, bool is_local)
{
    Core *core = op->core;
    Counters *counters = op->counters;
    uint32_t flags = op->in->flags;
    Lines lines;
    lines.count = 0;
    if (is_local) {
        ++*(flags & INSN_LOAD ? &counters->lsu_local_loads : &counters->lsu_local_stores);
        coalesce_local(op, &lines);
    } else {
        ++*(flags & INSN_LOAD    ? &counters->lsu_global_loads
            : flags & INSN_STORE ? &counters->lsu_global_stores
                                 : &counters->lsu_global_atomics);
        coalesce_by_setting(core->config, op->access, op->access->lanes[SPACE_GLOBAL], &lines);
    }

    Cycle start = max_u64(op->at, sm_of(core)->unit_free[QUEUE_GLOBAL]);
    Passes passes = l1_passes(core->config, op->access, is_local ? SPACE_LOCAL : SPACE_GLOBAL, &lines);
    unsigned cycles = passes.passes;
    uint64_t sectors = 0;
    for (unsigned index = 0; index < lines.count; index++)
        sectors += sector_count(lines.items[index].sectors);
    access_lines(op, &(LineBurst){lines.items, lines.count, start, start + cycles - 1}, sectors, is_local);
    counters->lsu_sectors += sectors;
    counters->lsu_requests += lines.count;
    counters->l1_bank_conflicts += cycles - passes.least;
    return reserve(op, QUEUE_GLOBAL, cycles) + cycles - 1 + core->l1.latency;
}

/* Within a core everything is seen at once, so a work-group's fence waits only for the warp's loads. One that
 * reaches other cores waits for its stores too, and then for a round trip to the L2, which ends in a later
 * window. */
void try_fence(Core *core, WarpSlot *slot)
{
    bool is_device = slot->fence == FENCE_DEVICE;
    if (is_device ? slot->accesses_pending : slot->results_pending)
        return;
    Cycle done = max_u64(core->now, slot->last_result) + core->config->core_fence_latency;
    slot->not_before = stamp(is_device ? done + config_window(core->config) : done, WAIT_FENCE);
    slot->fence = FENCE_NONE;
}

static void issue_cache_control(const Operation *op, Cycle done)
{
    uint32_t ticket = access_open(op->core, op->slot, op->in);
    control_caches(op->core, op->in, ticket, op->slot->base.account);
    ticket_release(op->core, ticket, done);
}

/* Where the code waits for a fence itself, the fence only goes down the global pipeline. */
static void issue_counted_fence(const Operation *op)
{
    op->counters->core_fences++;
    Cycle start = op->in->flags & INSN_SCALAR ? op->at : reserve(op, QUEUE_GLOBAL, 1);
    issue_cache_control(op, start + op->core->config->core_fence_latency);
}

static void issue_fence(const Operation *op)
{
    Core *core = op->core;
    WarpSlot *slot = op->slot;
    op->counters->core_fences++;
    if (op->in->flags & INSN_DEVICE_SCOPE)
        issue_cache_control(op, op->at);
    slot->fence = op->in->flags & INSN_DEVICE_SCOPE ? FENCE_DEVICE : FENCE_GROUP;
    slot->not_before = stamp(PENDING, WAIT_FENCE);
    try_fence(core, slot);
}

static void issue_service(const Operation *op)
{
    uint32_t ticket = access_open(op->core, op->slot, op->in);
    ticket_defer(op->core, ticket);
    ticket_release(op->core, ticket, op->at + op->core->config->core_service_latency);
}

static void issue_shuffle(const Operation *op)
{
    const Config *config = op->core->config;
    unsigned passes = (unsigned)divide_up(config->core_warp_size, config->shared_pass_lanes);
    Cycle ready = reserve(op, QUEUE_SHARED, passes) + passes - 1 + config->lsu_shuffle_latency;
    op->counters->lsu_shuffles++;
    deliver(op->core, op->slot, op->in, op->in->counted_by, stamp(ready, WAIT_SHARED_MEMORY));
}

/* A deferred result is written at the window's end. Even with no scoreboard, a later load to its registers
 * must not overtake it. */
static void hold_rows(const Operation *op)
{
    if (op->core->config->core_scoreboard)
        return;
    op->slot->deferred_until = op->core->window_end;
    set_results(op->slot, op->in, stamp(op->core->window_end, WAIT_MEMORY));
}

/* A flat access passes through both units, wherever its lanes go. */
static void pass_through_unused(const Operation *op)
{
    const LaneMask *lanes = op->access->lanes;
    op->counters->lsu_flat_accesses++;
    if (!lanes[SPACE_SHARED])
        reserve(op, QUEUE_SHARED, 1);
    if (!(lanes[SPACE_GLOBAL] | lanes[SPACE_LOCAL]))
        reserve(op, QUEUE_GLOBAL, 1);
}

static Cycle access_other_spaces(const Operation *op)
{
    const LaneMask *lanes = op->access->lanes;
    Cycle ready = lanes[SPACE_GLOBAL] ? access_cached(op, false) : op->at;
    if (lanes[SPACE_LOCAL])
        ready = max_u64(ready, access_cached(op, true));
    for (Space space = SPACE_CONSTANT; space <= SPACE_PARAMETER; space++)
        if (lanes[space])
            ready = max_u64(ready, access_constants(op, space));
    return ready;
}

static void issue_access(Operation *op, LaneMask lanes)
{
    Core *core = op->core;
    const Access *access = op->access;
    const Insn *in = op->in;
    if (in->flags & INSN_FLAT)
        pass_through_unused(op);
    Cycle ready = access->lanes[SPACE_SHARED] ? access_shared(op) : op->at;
    if (UNLIKELY(access->remote)) {
        ready = access_cluster(op, ready);
    } else if (access->lanes[SPACE_SHARED] == lanes) {
        deliver(core, op->slot, in, in->counted_by, stamp(ready, WAIT_SHARED_MEMORY));
        return;
    }
    /* The ticket holds the first counter. A flat access leaves its second when shared memory is done. */
    if (in->counted_by & (in->counted_by - 1))
        deliver(core, op->slot, in, in->counted_by & (in->counted_by - 1), stamp(ready, WAIT_SHARED_MEMORY));
    op->ticket = access_open(core, op->slot, in);
    ready = max_u64(ready, in->flags & INSN_SCALAR ? access_scalar(op) : access_other_spaces(op));
    if (in->flags & INSN_COPIES) {
        op->counters->lsu_async_copies++;
        reserve(op, QUEUE_SHARED,
                (unsigned)divide_up(count_bits(lanes) * access->bytes, core->config->shared_banks * 4));
        copy_started(core, op->slot, op->ticket);
    }
    if (access->deferred && (in->dst_count || in->counted_by || in->flags & INSN_COPIES)) {
        ticket_defer(core, op->ticket);
        hold_rows(op);
    }
    ticket_release(core, op->ticket, ready);
}

static void go_last(Core *core, const WarpSlot *slot)
{
    sm_of(core)->first_subcore = slot->subcore + 1U == sm_of(core)->subcore_count ? 0 : slot->subcore + 1U;
}

static __attribute__((noinline)) void issue_any(Core *core, WarpSlot *slot, const Insn *in, LaneMask lanes,
                                                Cycle at, Counters *counters)
{
    const Access *access = &core->worker->x.access;
    Operation op = {core, slot, in, access, counters, at, 0};
    lanes = in->flags & INSN_SCALAR ? 1 : lanes;
    if (!lanes && !(in->counted_by && in->flags & (INSN_FENCE | INSN_INVALIDATES))) {
        if (in->counted_by)
            deliver(core, slot, in, in->counted_by, stamp(at, WAIT_MEMORY));
        return;
    }
    if (LIKELY(in->flags & INSN_ACCESS)) {
        issue_access(&op, lanes);
    } else if (in->flags & INSN_BULK) {
        bulk_issue(core, slot, in);
        return;
    } else if (in->flags & INSN_SHUFFLE) {
        issue_shuffle(&op);
    } else if (in->flags & INSN_TEXTURE) {
        texture_issue(core, slot, in, lanes, at);
    } else if (in->counted_by && in->flags & (INSN_FENCE | INSN_INVALIDATES)) {
        issue_counted_fence(&op);
    } else if (in->flags & INSN_FENCE) {
        issue_fence(&op);
    } else if (in->flags & INSN_SERVICE) {
        issue_service(&op);
    } else if (in->counted_by) {
        deliver(core, slot, in, in->counted_by, stamp(at, WAIT_MEMORY));
    }
    go_last(core, slot);
    const Address *barrier = in->flags & INSN_ACCESS ? &access->address[lowest_bit(lanes)] : NULL;
    if (in->flags & INSN_COMMITS_COPIES)
        commit_copies(core, slot, barrier);
    if (in->flags & INSN_AWAITS_COPIES)
        await_copies(core, slot, barrier, in->variant);
}

/* What issue_any does for a plain core's access that goes only to global memory, and is not deferred. */
static __attribute__((noinline)) void issue_global(Core *core, WarpSlot *slot, const Step *step, Cycle at,
                                                   Counters *counters)
{
    const Insn *in = step->insn;
    Operation op = {core,
                    slot,
                    in,
                    &core->worker->x.access,
                    counters,
                    at,
                    ticket_open(core, &slot->base, in, TICKET_ACCESS)};
    slot->accesses_pending++;
    slot->results_pending += in->dst_count != 0;
    set_step_results(slot, step, stamp(PENDING, WAIT_MEMORY));
    ticket_release(core, op.ticket, access_cached(&op, false));
    go_last(core, slot);
}

static __attribute__((noinline)) void issue_shared(Core *core, WarpSlot *slot, const Step *step, Cycle at,
                                                   Counters *counters)
{
    Cycle ready =
        access_shared(&(Operation){core, slot, step->insn, &core->worker->x.access, counters, at, 0});
    set_step_results(slot, step, stamp(ready, WAIT_SHARED_MEMORY));
    go_last(core, slot);
}

void lsu_issue(Core *core, WarpSlot *slot, const Step *step, LaneMask lanes, Cycle at, Counters *counters)
{
    const Access *access = &core->worker->x.access;
    if (step->space > SPACE_SHARED ||
        UNLIKELY(access->remote | access->deferred || access->lanes[step->space] != lanes))
        issue_any(core, slot, step->insn, lanes, at, counters);
    else if (step->space == SPACE_SHARED)
        issue_shared(core, slot, step, at, counters);
    else
        issue_global(core, slot, step, at, counters);
}
