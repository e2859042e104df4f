/* What the simulator reports of one kernel launch. */
#pragma once

#include "base/config.h"
#include "base/counters.h"

typedef struct {
    char name[40]; /* without modifiers: "ld", "v_fma_f32" */
    uint64_t count;
} OpcodeCount;

/* What bounds the work-groups resident on a core. */
// clang-format off
#define OCCUPANCY_LIMITS(X) \
    X(THREADS, "threads") X(REGISTERS, "registers") X(SHARED, "shared") X(GROUPS, "groups") \
    X(SCALAR_REGISTERS, "scalar registers") X(BARRIERS, "barriers")
// clang-format on
#define AS_OCCUPANCY_LIMIT(id, name) LIMIT_##id,
typedef enum { OCCUPANCY_LIMITS(AS_OCCUPANCY_LIMIT) } OccupancyLimit;

enum { MAX_BUNDLE_SLOTS = 5, MAX_ALU_CLAUSE = 128, MAX_FETCH_CLAUSE = 64 };

// clang-format off
#define CLAUSE_COUNTS(X) \
    X(control_flow) X(exports) X(alu_clauses) X(bundles) X(alu_operations) X(lds_bundles) X(fetch_clauses) X(fetches)
// clang-format on

/* What wavefronts executed of code that is made of clauses. It holds nothing but counts. */
typedef struct {
#define AS_CLAUSE_COUNT(name) uint64_t name;
    CLAUSE_COUNTS(AS_CLAUSE_COUNT)
    uint64_t by_slots[MAX_BUNDLE_SLOTS + 1];
    uint64_t by_alu_clause_length[MAX_ALU_CLAUSE + 1], by_fetch_clause_length[MAX_FETCH_CLAUSE + 1];
    uint64_t by_stack_depth[MAX_STACK_DEPTH + 1];
} ClauseCounts;

enum { MAX_OPCODES = 512 }; /* the last is "other", should a kernel execute more */

/* Where a launch's cycles and counters come from. */
#define LAUNCH_TIMINGS(X) X(TIMED, "timed") X(ESTIMATED, "estimated") X(UNTIMED, "untimed")
#define AS_LAUNCH_TIMING(id, name) TIMING_##id,
typedef enum { LAUNCH_TIMINGS(AS_LAUNCH_TIMING) TIMING_COUNT } LaunchTiming;

/* Holds no pointers, so it can be copied between processes. Histograms count warp instructions as written. */
typedef struct {
    uint64_t launch; /* the launch's number in its process; a later record replaces an earlier one */
    uint64_t stream;
    bool finished;
    LaunchTiming timing;
    uint32_t grid[3], block[3];
    uint32_t registers, shared_bytes; /* of a thread and of a work-group */
    uint32_t scalar_registers;        /* of a warp */
    uint32_t groups_per_core;
    OccupancyLimit occupancy_limit;
    uint64_t groups_finished;
    Cycle start_cycle, cycles;
    uint64_t warp_instructions, thread_instructions;
    Counters counters;
    uint64_t by_class[UNIT_COUNT];
    uint64_t by_active_lanes[MAX_LANES + 1];
    ClauseCounts clauses;
    uint32_t opcode_count;
    OpcodeCount by_opcode[MAX_OPCODES]; /* last, so that the unused tail need not be sent or kept */
} KernelRecord;
