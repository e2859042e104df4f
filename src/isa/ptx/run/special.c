#include "isa/ptx/run/special.h"

#include "exec/arith/lane_loops.h"
#include "exec/cluster.h"
#include "exec/transfer.h"
#include "exec/warp.h"

#include <stdlib.h>

enum {
    WIDE = 1,
    PREDICATE = 2,
    CHANGES = 4,
    NEEDS_32_LANES = 8,
    HAS_AXES = 16,      /* .x, .y and .z; the value sees `axis` */
    SYSTEM_SHARED = 64, /* it points into the shared memory that the system reserves */
    NUMBERED = 32,      /* the name ends in a number, which the value sees as `axis` */
};

static uint32_t user_shared_bytes(const Launch *launch)
{
    return launch->shared_bytes - launch->kernel->system_shared_bytes;
}

static uint64_t global_size(const Launch *launch, unsigned axis)
{
    uint64_t whole_groups = launch->grid[axis] - (launch->remainder[axis] != 0);
    return whole_groups * launch->block[axis] + launch->remainder[axis];
}

/* Name, flags and value. No performance monitor is set up, and no graph is launched from the device. A launch
 * without clusters has clusters of one work-group. %dimensions, %global_size, %global_offset and %group_size
 * are not NVIDIA's: they are for OpenCL's builtins. */
#define LAUNCH_REGISTERS(X)                                                                       \
    X(ntid, HAS_AXES, launch->block[axis])                                                        \
    X(nctaid, HAS_AXES, launch->grid[axis])                                                       \
    X(dimensions, 0, launch->dimensions)                                                          \
    X(global_size, HAS_AXES | WIDE, global_size(launch, axis))                                    \
    X(global_offset, HAS_AXES | WIDE, launch->global_offset[axis])                                \
    X(nsmid, 0, config->core_count)                                                               \
    X(nwarpid, 0, config->core_max_threads / config->core_warp_size)                              \
    X(gridid, WIDE, launch->number + 1)                                                           \
    X(dynamic_smem_size, 0, launch->dynamic_shared_bytes)                                         \
    X(total_smem_size, 0, user_shared_bytes(launch))                                              \
    X(aggr_smem_size, 0, user_shared_bytes(launch) + config->shared_reserved)                     \
    X(reserved_smem_offset_begin, SYSTEM_SHARED, user_shared_bytes(launch))                       \
    X(reserved_smem_offset_end, SYSTEM_SHARED, launch->shared_bytes)                              \
    X(reserved_smem_offset_cap, SYSTEM_SHARED, SYSTEM_SHARED_BYTES)                               \
    X(reserved_smem_offset_0, SYSTEM_SHARED, user_shared_bytes(launch))                           \
    X(reserved_smem_offset_1, SYSTEM_SHARED, user_shared_bytes(launch) + SYSTEM_SHARED_BYTES / 4) \
    X(current_graph_exec, WIDE, 0)                                                                \
    X(pm, NUMBERED | WIDE, 0)                                                                     \
    X(envreg, NUMBERED, axis == 1 ? launch->workspace >> 32 : axis == 2 ? launch->workspace : 0)  \
    X(is_explicit_cluster, PREDICATE, launch->cluster[0] != 0)                                    \
    X(nclusterid, HAS_AXES, launch->grid[axis] / cluster_extent(launch, axis))                    \
    X(cluster_nctaid, HAS_AXES, cluster_extent(launch, axis))                                     \
    X(cluster_nctarank, 0, launch->cluster_groups)

#define WARP_REGISTERS(X)                                                            \
    X(ctaid, HAS_AXES, x->group->id[axis])                                           \
    X(clusterid, HAS_AXES, x->group->id[axis] / cluster_extent(x->launch, axis))     \
    X(cluster_ctaid, HAS_AXES, x->group->id[axis] % cluster_extent(x->launch, axis)) \
    X(cluster_ctarank, 0, x->group->rank)                                            \
    X(group_size, HAS_AXES, x->group->size[axis])                                    \
    X(warpid, 0, x->warp->slot)                                                      \
    X(smid, 0, x->core)                                                              \
    X(clock, CHANGES, x->now)                                                        \
    X(clock_hi, CHANGES, x->now >> 32)                                               \
    X(clock64, CHANGES | WIDE, x->now)                                               \
    X(globaltimer, CHANGES | WIDE, cycles_to_ns(config, x->now))                     \
    X(globaltimer_lo, CHANGES, cycles_to_ns(config, x->now))                         \
    X(globaltimer_hi, CHANGES, cycles_to_ns(config, x->now) >> 32)

#define LANE_REGISTERS(X)                              \
    X(laneid, 0, lane)                                 \
    X(lanemask_eq, NEEDS_32_LANES, bit(lane))          \
    X(lanemask_lt, NEEDS_32_LANES, low_bits(lane))     \
    X(lanemask_le, NEEDS_32_LANES, low_bits(lane + 1)) \
    X(lanemask_ge, NEEDS_32_LANES, ~low_bits(lane))    \
    X(lanemask_gt, NEEDS_32_LANES, ~low_bits(lane + 1))

#define AS_ID(name, flags, value) SPECIAL_##name,
enum { SPECIAL_tid, LAUNCH_REGISTERS(AS_ID) WARP_REGISTERS(AS_ID) LANE_REGISTERS(AS_ID) SPECIAL_COUNT };

/* A register's number is its id times this, plus its axis. */
enum { AXIS_COUNT = 32 };

#define AS_CASE(name, flags, value) \
    case SPECIAL_##name: return (flags)&WIDE ? (uint64_t)(value) : (uint32_t)(value);

uint64_t special_of_launch(const Launch *launch, uint32_t number)
{
    const Config *config = launch->config;
    unsigned axis = number % AXIS_COUNT;
    switch (number / AXIS_COUNT) {
        LAUNCH_REGISTERS(AS_CASE) // NOLINT(bugprone-branch-clone)
    default: abort();
    }
}

ALWAYS_INLINE uint64_t special_of_warp(const Exec *x, uint32_t number)
{
    const Config *config = x->launch->config;
    unsigned axis = number % AXIS_COUNT;
    switch (number / AXIS_COUNT) {
        WARP_REGISTERS(AS_CASE) // NOLINT(bugprone-branch-clone)
    default: abort();
    }
}

static uint64_t special_of_lane(unsigned lane, uint32_t number)
{
    switch (number / AXIS_COUNT) {
        LANE_REGISTERS(AS_CASE)
    default: abort();
    }
}

/* Of a chunk's lanes, the nth gets first + n * step. */
ALWAYS_INLINE void write_chunk(const Exec *x, uint32_t *row, uint32_t chunk, uint32_t first, uint32_t step)
{
    uint32_t values[CHUNK_LANES];
    VECTORISE_THEN_UNROLL
    for (uint32_t i = 0; i < CHUNK_LANES; i++)
        values[i] = first + i * step;
    store_chunk_uint32_t(row + chunk, values, (uint16_t)(x->mask >> chunk));
}

ALWAYS_INLINE void write_uniform(const Exec *x, Operand operand, uint32_t value)
{
    uint32_t *row = operand_lanes(x, operand);
    for (uint32_t chunk = 0, lanes = x->lanes; chunk < lanes; chunk += CHUNK_LANES)
        write_chunk(x, row, chunk, value, 0);
}

ALWAYS_INLINE void advance_thread_id(uint32_t id[3], const uint32_t block[3], uint32_t threads)
{
    id[0] += threads;
    for (unsigned axis = 0; axis < 2 && id[axis] == block[axis]; axis++) {
        id[axis] = 0;
        id[axis + 1]++;
    }
}

ALWAYS_INLINE void read_thread_id(Exec *x, const Insn *in)
{
    const uint32_t *block = x->group->size;
    unsigned axis = in->variant % AXIS_COUNT;
    uint32_t id[3], *row = operand_lanes(x, in->dst[0]);
    thread_id(x, 0, id);
    for (uint32_t chunk = 0, lanes = x->lanes; chunk < lanes; chunk += CHUNK_LANES) {
        if (id[0] + CHUNK_LANES <= block[0]) {
            write_chunk(x, row, chunk, id[axis], axis == 0);
            advance_thread_id(id, block, CHUNK_LANES);
            continue;
        }
        for (unsigned lane = chunk; lane < chunk + CHUNK_LANES; lane++, advance_thread_id(id, block, 1))
            if (x->mask & bit(lane))
                row[lane] = id[axis];
    }
}

static void read_wide_warp_register(Exec *x, const Insn *in)
{
    uint64_t *row = operand_lanes(x, in->dst[0]), value = special_of_warp(x, in->variant);
    FOR_EACH_LANE(lane, x->mask)
        row[lane] = value;
}

static void read_lane_register(Exec *x, const Insn *in)
{
    uint32_t *row = operand_lanes(x, in->dst[0]);
    FOR_EACH_LANE(lane, x->mask)
        row[lane] = (uint32_t)special_of_lane(lane, in->variant);
}

VECTOR_LOOP(thread_id_loop, read_thread_id(x, in));
VECTOR_LOOP(warp_loop, write_uniform(x, in->dst[0], (uint32_t)special_of_warp(x, in->variant)));
SCALAR_LOOP(wide_warp_loop, read_wide_warp_register(x, in));
SCALAR_LOOP(lane_loop, read_lane_register(x, in));

#define AS_LAUNCH_ROW(name, flags, value) {"%" #name, flags, NULL},
#define AS_WARP_ROW(name, flags, value) {"%" #name, flags, (flags)&WIDE ? &wide_warp_loop : &warp_loop},
#define AS_LANE_ROW(name, flags, value) {"%" #name, flags, &lane_loop},

static const struct {
    const char *name;
    unsigned flags;
    const LaneLoop *loop;
} registers[SPECIAL_COUNT] = {{"%tid", HAS_AXES, &thread_id_loop},
                              LAUNCH_REGISTERS(AS_LAUNCH_ROW) WARP_REGISTERS(AS_WARP_ROW)
                                  LANE_REGISTERS(AS_LANE_ROW)};

/* The axis that follows a register's name, or AXIS_COUNT if the wrong thing does. */
static unsigned parse_axis(const char *suffix, unsigned flags)
{
    if (flags & HAS_AXES)
        return suffix[0] == '.' && suffix[1] >= 'x' && suffix[1] <= 'z' && !suffix[2] ? suffix[1] - 'x'
                                                                                      : AXIS_COUNT;
    if (!(flags & NUMBERED))
        return *suffix ? AXIS_COUNT : 0;
    char *end;
    unsigned long number = strtoul(suffix, &end, 10);
    return end > suffix && (!*end || (flags & WIDE && strcmp(end, "_64") == 0))
               ? (unsigned)min_u64(number, AXIS_COUNT)
               : AXIS_COUNT;
}

bool special_find(const char *name, Special *special)
{
    for (unsigned id = 0; id < SPECIAL_COUNT; id++) {
        size_t length = strlen(registers[id].name);
        unsigned flags = registers[id].flags;
        unsigned axis =
            strncmp(name, registers[id].name, length) ? AXIS_COUNT : parse_axis(name + length, flags);
        if (axis < AXIS_COUNT) {
            bool by_lane = id == SPECIAL_tid || registers[id].loop == &lane_loop;
            *special = (Special){id * AXIS_COUNT + axis,
                                 registers[id].loop,
                                 flags & WIDE,
                                 flags & PREDICATE,
                                 by_lane,
                                 flags & CHANGES,
                                 flags & NEEDS_32_LANES,
                                 flags & SYSTEM_SHARED};
            return true;
        }
    }
    return false;
}
