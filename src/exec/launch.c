#include "exec/launch.h"

#include "exec/clause_counts.h"
#include "exec/observed.h"
#include "exec/warp.h"

#include <stdlib.h>
#include <string.h>

enum { SHARED_ALLOCATION_BYTES = 128 };

static void limit_groups(Occupancy *occupancy, OccupancyLimit limit, uint64_t groups)
{
    if (groups < occupancy->groups_per_core) {
        occupancy->groups_per_core = (uint32_t)groups;
        occupancy->limit = limit;
    }
}

/* A warp's registers all come from one sub-core's part of the file. */
static uint64_t warps_in_file(const Config *config, uint64_t file_words, uint64_t warp_words)
{
    return file_words / config->core_subcores / warp_words * config->core_subcores;
}

/* A preferred carve-out holds if one work-group fits in it, and if the kernel has shared memory of its own.
 */
static uint64_t shared_on_offer(const Config *config, const Launch *launch, uint64_t group_bytes)
{
    uint64_t capacity = config_shared_capacity(config);
    if (launch->carveout_percent < 0 || config->shared_separate || !group_bytes)
        return capacity;
    return config_carveout(config, max_u64(capacity * (uint64_t)launch->carveout_percent / 100, group_bytes));
}

Occupancy occupancy_of(const Config *config, const Launch *launch)
{
    const Kernel *kernel = launch->kernel;
    uint32_t threads = launch->block[0] * launch->block[1] * launch->block[2];
    uint64_t shared_bytes = (uint64_t)kernel->shared_bytes + launch->dynamic_shared_bytes;
    uint64_t lanes = config->core_warp_size;
    uint64_t shared = round_up(shared_bytes + config->shared_reserved, config->shared_group_granule);
    Occupancy occupancy = {
        .warps = (uint32_t)divide_up(max_u64(threads, 1), lanes),
        .warp_registers =
            (uint32_t)round_up(max_u64(launch->registers, 1) * lanes, config->core_register_granule),
        .warp_scalar_registers =
            (uint32_t)round_up(kernel->scalar_registers, config->core_scalar_register_granule),
        .shared_bytes = (uint32_t)min_u64(shared, UINT32_MAX),
        .groups_per_core = UINT32_MAX,
    };
    limit_groups(&occupancy, LIMIT_THREADS, config->core_max_threads / lanes / occupancy.warps);
    limit_groups(&occupancy, LIMIT_GROUPS, config->core_max_groups);
    limit_groups(&occupancy, LIMIT_REGISTERS,
                 warps_in_file(config, config->core_registers, occupancy.warp_registers) / occupancy.warps);
    if (occupancy.warp_scalar_registers)
        limit_groups(&occupancy, LIMIT_SCALAR_REGISTERS,
                     warps_in_file(config, config->core_scalar_registers, occupancy.warp_scalar_registers) /
                         occupancy.warps);
    if (occupancy.warps > 1)
        limit_groups(&occupancy, LIMIT_BARRIERS, config->core_max_barrier_groups);
    if (shared)
        limit_groups(&occupancy, LIMIT_SHARED,
                     shared_on_offer(config, launch, shared_bytes ? shared : 0) / shared);
    return occupancy;
}

void launch_begin(Launch *launch, const Config *config, const AddressSpace *memory, unsigned threads,
                  Cycle start)
{
    const Kernel *kernel = launch->kernel;
    size_t row_bytes = config->core_warp_size * sizeof(uint32_t);
    uint64_t shared_bytes = (uint64_t)kernel->shared_bytes + launch->dynamic_shared_bytes;

    launch->state = LAUNCH_RUNNING;
    launch->start = launch->end = start;
    launch->config = config;
    launch->memory = memory;
    launch->threads = launch->block[0] * launch->block[1] * launch->block[2];
    launch->occupancy = occupancy_of(config, launch);
    const uint32_t *cluster = launch->cluster;
    launch->cluster_groups = cluster[0] ? cluster[0] * cluster[1] * cluster[2] : 1;
    launch->group_count = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
    launch->groups_started = launch->groups_finished = 0;
    launch->shared_bytes =
        (uint32_t)round_up(shared_bytes, SHARED_ALLOCATION_BYTES) + kernel->system_shared_bytes;

    /* Our frames are larger than the vendor's, whose assembler keeps fewer values across a call. */
    enum { STACK_ALLOWANCE = 8 };
    uint64_t stack_bytes = kernel->uses_stack ? (uint64_t)launch->stack_bytes * STACK_ALLOWANCE : 0;
    launch->local_bytes = (uint32_t)round_up(min_u64(kernel->local_bytes + stack_bytes, MAX_LOCAL_BYTES), 16);
    launch->registers_offset = (uint32_t)round_up(sizeof(Warp) + kernel->divergence_bytes, HOST_CACHE_LINE);
    launch->local_offset = (uint32_t)(launch->registers_offset + kernel->rows * row_bytes);
    launch->warp_bytes = launch->local_offset + launch->local_bytes * config->core_warp_size;

    launch->constants = allocate_aligned(kernel->constant_bytes);
    kernel->front_end->start_launch(launch, launch->constants);
    launch->tally_count = threads;
    launch->tallies = allocate(threads, sizeof(Tally *));
    for (unsigned thread = 0; thread < threads; thread++) {
        Tally *tally = launch->tallies[thread] =
            allocate_aligned(sizeof(Tally) + kernel->code_count * sizeof(uint64_t));
        tally->is_observed = launch->tools || launch->is_profiled;
        tally->watched_flags = observed_flags(launch);
        tally->profile = launch->is_profiled ? allocate(kernel->code_count, sizeof(InsnProfile)) : NULL;
    }
    launch->timeline = launch->is_profiled ? allocate(1, sizeof(Timeline)) : NULL;
    TELL_TOOLS(launch->tools, launch_started, launch);
}

Cycle launch_signalled_at(const Launch *launch)
{
    uint64_t groups = 0;
    Cycle last = 0;
    for (unsigned thread = 0; thread < launch->tally_count; thread++) {
        groups += launch->tallies[thread]->groups_signalled;
        last = max_u64(last, launch->tallies[thread]->last_signal);
    }
    return launch->tally_count && groups >= launch->group_count ? last : NEVER;
}

void launch_release(Launch *launch)
{
    for (unsigned thread = 0; thread < launch->tally_count; thread++) {
        free(launch->tallies[thread]->profile);
        free(launch->tallies[thread]);
    }
    free(launch->timeline);
    launch->timeline = NULL;
    free(launch->tallies);
    free(launch->constants);
    launch->tallies = NULL;
    launch->tally_count = 0;
    launch->constants = NULL;
}

uint64_t launch_warp_instructions(const Launch *launch)
{
    uint64_t count = 0;
    for (unsigned thread = 0; thread < launch->tally_count; thread++)
        count += launch->tallies[thread]->warp_instructions;
    return count;
}

uint64_t launch_thread_instructions(const Launch *launch)
{
    uint64_t count = 0;
    for (unsigned thread = 0; thread < launch->tally_count; thread++)
        for (unsigned lanes = 0; lanes <= MAX_LANES; lanes++)
            count += lanes * launch->tallies[thread]->by_active_lanes[lanes];
    return count;
}

static void count_opcode(KernelRecord *record, const char *opcode, uint64_t count)
{
    OpcodeCount *entry = record->by_opcode, *end = entry + record->opcode_count;
    while (entry < end && strcmp(entry->name, opcode) != 0)
        entry++;
    if (entry == record->by_opcode + MAX_OPCODES) {
        entry--;
    } else if (entry == end) {
        *entry = (OpcodeCount){0};
        snprintf(entry->name, sizeof entry->name, "%s",
                 ++record->opcode_count < MAX_OPCODES ? opcode : "other");
    }
    entry->count += count;
}

static void count_instructions(const Launch *launch, KernelRecord *record)
{
    const Kernel *kernel = launch->kernel;
    for (const WrittenInsn *written = kernel->written; written < kernel->written + kernel->written_count;
         written++) {
        uint64_t count = 0;
        for (unsigned thread = 0; thread < launch->tally_count; thread++)
            count += launch->tallies[thread]->executions[written->pc];
        if (count) {
            record->by_class[written->unit] += count;
            count_opcode(record, written->opcode, count);
        }
    }
}

/* Cores charge only the cycles in which they hold the kernel's warps. The rest are idle. */
static void count_idle_cycles(const Config *config, KernelRecord *record)
{
    uint64_t all = record->cycles * config->core_count * config->core_subcores, charged = 0;
    for (unsigned counter = COUNTER_scheduler_issue; counter < COUNTER_stall_idle; counter++)
        charged += record->counters.values[counter];
    record->counters.stall_idle = all - min_u64(charged, all);
}

void launch_record(const Launch *launch, Cycle now, KernelRecord *record)
{
    bool finished = launch->state == LAUNCH_FINISHED;
    memset(record, 0, offsetof(KernelRecord, by_opcode));
    record->launch = launch->number;
    record->stream = launch->stream;
    record->finished = finished;
    record->timing = launch->timing;
    memcpy(record->grid, launch->grid, sizeof record->grid);
    memcpy(record->block, launch->block, sizeof record->block);
    record->registers = launch->registers;
    record->scalar_registers = launch->kernel->scalar_registers;
    record->shared_bytes = launch->kernel->shared_bytes + launch->dynamic_shared_bytes;
    record->groups_per_core = launch->occupancy.groups_per_core;
    record->occupancy_limit = launch->occupancy.limit;
    record->groups_finished = launch->groups_finished;
    record->start_cycle = launch->start;
    if (launch->timing != TIMING_UNTIMED)
        record->cycles = (finished ? launch->end : max_u64(now, launch->start)) - launch->start;

    for (unsigned thread = 0; thread < launch->tally_count; thread++) {
        const Tally *tally = launch->tallies[thread];
        for (unsigned counter = 0; counter < COUNTER_COUNT; counter++)
            record->counters.values[counter] += tally->counters.values[counter];
        for (unsigned lanes = 0; lanes <= MAX_LANES; lanes++)
            record->by_active_lanes[lanes] += tally->by_active_lanes[lanes];
    }
    record->thread_instructions = launch_thread_instructions(launch);
    record->warp_instructions = launch_warp_instructions(launch);
    count_instructions(launch, record);
    if (config_isa(launch->config) == ISA_EVERGREEN)
        count_clauses(launch, &record->clauses);
    count_idle_cycles(launch->config, record);
    if (launch->timing == TIMING_UNTIMED) /* execution counts a few by itself */
        memset(record->counters.values, 0, BUILT_IN_COUNTERS * sizeof(uint64_t));
}
