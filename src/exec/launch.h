/* One launch of a kernel over an ND-range. */
#pragma once

#include "base/profile.h"
#include "base/record.h"
#include "exec/address_space.h"
#include "exec/kernel.h"
#include "exec/tool.h"

typedef enum {
    FAULT_NONE,
    FAULT_ILLEGAL_ADDRESS,
    FAULT_MISALIGNED_ADDRESS,
    FAULT_ADDRESS_SPACE, /* an operation that the address's space does not allow */
    FAULT_ILLEGAL_INSTRUCTION,
    FAULT_INVALID_PC,
    FAULT_STACK_OVERFLOW,
    FAULT_TRAP,
    FAULT_ASSERT,
} FaultKind;

/* A kernel's mistake. The message names the kernel, the thread, the address and the line. */
typedef struct Fault {
    FaultKind kind;
    Cycle cycle;
    const struct Launch *launch;
    char *message; /* owned by the engine */
} Fault;

/* One host thread's counts for one launch. Sums do not depend on which thread counted what. */
typedef struct Tally {
    Counters counters;
    uint64_t warp_instructions;
    uint64_t groups_signalled; /* that dependent launches may start, if only by exiting */
    Cycle last_signal;
    bool is_observed;            /* its launch has tools or a profile */
    uint32_t watched_flags;      /* as observed_flags gives them */
    InsnProfile *profile;        /* by pc, or NULL */
    ProfiledCounters *unsettled; /* the instruction's that is owed what has been counted beyond `settled` */
    ProfiledCounters settled;
    uint64_t by_active_lanes[MAX_LANES + 1];
    uint64_t by_stack_depth[MAX_STACK_DEPTH +
                            1]; /* control-flow instructions, by the masks that they leave stacked */
    uint64_t executions[];      /* by pc */
} Tally;

/* How many work-groups of a launch fit on a core, and what each takes. */
typedef struct {
    uint32_t warps, warp_registers, warp_scalar_registers, shared_bytes;
    uint32_t groups_per_core; /* 0 when not even one fits */
    OccupancyLimit limit;
} Occupancy;

Occupancy occupancy_of(const Config *config, const struct Launch *launch);

enum { MAX_LOCAL_BYTES = 512 * 1024 }; /* of a thread */

typedef enum { LAUNCH_PENDING, LAUNCH_RUNNING, LAUNCH_FINISHED } LaunchState;

/* Sees the steps of a functional launch that have one of these flags, at far less cost than a Tool. It finds
 * in Exec what the timing model would. */
enum { WITNESSED_FLAGS = INSN_ACCESS | INSN_TEXTURE | INSN_BULK | INSN_SLEEP };
typedef struct Witness {
    void (*after_step)(struct Witness *witness, Exec *x, const Insn *in);
} Witness;

typedef struct Launch {
    /* Set by the device, which has checked that a work-group fits on a core. */
    const Kernel *kernel;
    uint64_t number, stream;
    uint32_t grid[3], block[3];
    uint32_t remainder[3]; /* the size of the last work-group along an axis, or 0 if that is whole */
    uint32_t dimensions;   /* as the program gave the range, and where that starts */
    uint64_t global_offset[3];
    uint32_t cluster[3]; /* in work-groups; zeros if the launch names no clusters */
    uint32_t registers;  /* of a thread */
    uint32_t dynamic_shared_bytes;
    uint32_t stack_bytes; /* of a thread */
    int priority;         /* the work-groups of a lower number start first */
    int carveout_percent; /* of shared.size that the program prefers; negative for what full occupancy needs
                           */
    const uint8_t *parameters;
    struct Heap *heap;           /* for a kernel that uses one */
    Address workspace;           /* of a cooperative launch, for its barrier over the whole grid */
    Address print_buffer;        /* of a front end that prints through memory */
    struct Hostcalls *hostcalls; /* of one whose kernels wait for the host's answers */
    Tool *tools;
    Witness *witness;        /* these two may be NULL, and are in a timed launch */
    struct Journal *journal; /* of a launch that may be undone */
    LaunchTiming timing;
    bool is_profiled, is_opencl;
    bool may_overlap;        /* it may start once all its predecessor's work-groups have signalled */
    bool awaits_predecessor; /* it has done so, and that has not finished */

    /* Set by the engine. */
    LaunchState state;
    Cycle start, end;
    const Config *config;
    const AddressSpace *memory;
    Occupancy occupancy;
    uint64_t group_count, groups_started, groups_finished;
    uint32_t cluster_groups;                     /* 1 without clusters */
    uint32_t threads, shared_bytes, local_bytes; /* of a work-group, a work-group and a thread */
    uint32_t registers_offset, local_offset;     /* in a warp's block */
    size_t warp_bytes;
    uint8_t *constants;
    const void *timing_table; /* its kernel's TimingTable */
    Tally **tallies;          /* by host thread */
    unsigned tally_count;
    struct Timeline *timeline; /* if it is profiled */
} Launch;

/* Its work-groups wait for others in ways that a context switch would break, so they neither are switched out
 * nor have others make way. */
static inline bool launch_is_pinned(const Launch *launch)
{
    return launch->cluster_groups > 1 || launch->may_overlap;
}

/* When the last of its work-groups allowed dependent launches to start, or NEVER. */
Cycle launch_signalled_at(const Launch *launch);

/* For engines: moves a launch from pending to running. */
void launch_begin(Launch *launch, const Config *config, const AddressSpace *memory, unsigned threads,
                  Cycle start);

/* Frees what launch_begin made, if it was called. */
void launch_release(Launch *launch);

uint64_t launch_warp_instructions(const Launch *launch);
uint64_t launch_thread_instructions(const Launch *launch);

/* Describes a running launch up to `now`, or a finished one. Counters mean nothing after a functional run. */
void launch_record(const Launch *launch, Cycle now, KernelRecord *record);
