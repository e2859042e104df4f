/* The static instruction: what a front end decodes a kernel into, and all that the timing model knows of it.
 */
#pragma once

#include "base/units.h"
#include "base/util.h"

typedef uint64_t LaneMask;
#define FOR_EACH_LANE FOR_EACH_BIT

typedef struct Exec Exec;
typedef struct Insn Insn;
typedef void (*ExecFn)(Exec *x, const Insn *in);

typedef enum { POOL_REGISTERS, POOL_CONSTANTS, POOL_WARP /* its header */, POOL_COUNT } OperandPool;

/* An array with one value per lane: a row of 32-bit words, or two rows' worth of 64-bit ones. */
typedef struct {
    uint32_t offset;    /* bytes into its pool */
    uint16_t row;       /* its scoreboard entry; row 0 is never busy */
    uint8_t pool;       /* an OperandPool */
    uint8_t bank_reads; /* rows read from the register banks: none for a constant or a predicate */
} Operand;

typedef enum {
    SPACE_GLOBAL,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_CONSTANT,
    SPACE_PARAMETER,
    SPACE_GENERIC
} Space;

enum {
    INSN_LOAD = 1 << 0,
    INSN_STORE = 1 << 1,
    INSN_ATOMIC = 1 << 2,
    INSN_FENCE = 1 << 3,
    INSN_DEVICE_SCOPE = 1 << 4, /* of an access: it bypasses the L1; of a fence: it reaches other cores */
    INSN_BRANCH = 1 << 5,       /* may change the warp's pc or active lanes */
    INSN_BARRIER = 1 << 6,
    INSN_SHUFFLE = 1 << 7, /* moves values between lanes through the load/store unit */
    INSN_ORDERED = 1 << 8, /* nothing may be moved across it, and it is never removed */
    INSN_GUARDED = 1 << 9,
    INSN_GUARD_NEGATED = 1 << 10,
    INSN_CONVERGENT =
        1 << 11, /* other lanes take part, so it is never removed and keeps its order with its like */
    INSN_TEXTURE = 1 << 12, /* reads the texels that it leaves in Exec */
    INSN_SERVICE = 1 << 13, /* asks the system for something, whose result comes at the window's end */
    INSN_SLEEP = 1 << 14,   /* the warp then sleeps for the time that it leaves in Exec */
    /* A load that goes to shared memory. A commit closes a batch of those: a group, or if it is an access,
     * what the barrier at its address waits for. A wait is for all but the last `variant` groups, or for that
     * barrier's batches. */
    INSN_COPIES = 1 << 15,
    INSN_COMMITS_COPIES = 1 << 16,
    INSN_AWAITS_COPIES = 1 << 17,
    /* Gives the copy engine what it leaves in Exec, or commits or awaits that engine's stores. A wait is for
     * their sources to be read, or with INSN_DEVICE_SCOPE for their end. */
    INSN_BULK = 1 << 28,
    INSN_UNMASKED = 1 << 18,    /* executes even when no lane is active */
    INSN_SCALAR = 1 << 19,      /* has one value for the whole warp; as an access, it is lane 0's */
    INSN_FLAT = 1 << 20,        /* needs the shared-memory and the global pipeline, wherever its lanes go */
    INSN_WAITS = 1 << 21,       /* until no more than `outstanding` of each WaitCounter's instructions are */
    INSN_INVALIDATES = 1 << 22, /* the L1, or with INSN_SCALAR the scalar cache */
    INSN_LAUNCH = 1 << 23,      /* stands for a kernel's start or end */
    /* Belongs to the clause that the last instruction without this flag started. */
    INSN_IN_CLAUSE = 1 << 24,
    INSN_GRID_BARRIER = 1 << 25, /* repeats until one warp of each work-group has reached it */
    /* It depends on nothing but its warp's registers and place, changes only its destinations, and cannot
     * fault. */
    INSN_SELF_CONTAINED = 1 << 26,
    INSN_TENSOR_WORK = 1 << 30, /* goes to the tensor unit, beside the warp, as `tensor` says */
    INSN_ACCESS = INSN_LOAD | INSN_STORE | INSN_ATOMIC,
};

/* Where a program waits for memory itself, it does so by counting the accesses that are in flight. */
typedef enum { COUNTS_VECTOR_MEMORY, COUNTS_SHARED_AND_SCALAR, WAIT_COUNTER_COUNT } WaitCounter;

/* An atomic operation's new value. Operands and result are zero-extended. */
typedef uint64_t (*AtomicFn)(uint64_t old, uint64_t a, uint64_t b);

typedef enum { WHOLE_REGISTER, LOW_HALF, HIGH_HALF } RegisterPart;

/* What the program asked of an access or a fence. Only PTX says; machine code is all ORDER_WEAK. */
typedef enum {
    ORDER_WEAK,
    ORDER_VOLATILE, /* or an atomic that names no order */
    ORDER_RELAXED,
    ORDER_ACQUIRE,
    ORDER_RELEASE,
    ORDER_BOTH,
} MemoryOrder;

typedef enum { SCOPE_DEVICE, SCOPE_SYSTEM, SCOPE_CLUSTER, SCOPE_GROUP } MemoryScope;

/* src[0] is the address and the other sources are data. A fence has only an order and a scope. */
typedef struct {
    int32_t offset;
    uint8_t space;         /* a Space */
    uint8_t element_bytes; /* elements of 8 bytes use 64-bit operands */
    uint8_t elements;
    bool sign_extend : 1;
    bool wide_address : 1;
    bool combines : 1; /* an atomic whose lanes the warp combines into one update */
    bool counts : 1;   /* an atomic that changes memory every time, unless its operand is 0 */
    /* It need not be aligned unless it is atomic, and beyond shared memory it reads zeros and writes nothing.
     */
    bool lenient : 1;
    bool joined : 1;     /* an atomic whose two elements are one value */
    bool paired : 1;     /* it stands for two accesses to shared memory, a constant distance apart */
    uint8_t part : 2;    /* a RegisterPart; a load keeps the other half */
    uint8_t order : 3;   /* a MemoryOrder */
    uint8_t scope : 2;   /* a MemoryScope */
    bool compares : 1;   /* an atomic that writes only if it finds a given value */
    bool returns : 1;    /* an atomic whose result goes elsewhere than to its destinations */
    bool mbarrier : 1;   /* its address is an mbarrier's */
    bool collective : 1; /* part of a matrix's transfer, which the warp makes as one */
    union {
        AtomicFn atomic;
        const void *details; /* for an execute function that works out the addresses itself */
    };
} MemoryOp;

/* A commit closes a group of a warp's products, and a wait is for all but the last few groups. */
typedef enum { TENSOR_MULTIPLIES, TENSOR_FENCES, TENSOR_COMMITS, TENSOR_AWAITS } TensorAction;

typedef struct {
    uint8_t action; /* a TensorAction */
    uint8_t groups_left;
    uint16_t steps, shared_bytes; /* the warp's share of a product */
} TensorWork;

struct Insn {
    ExecFn exec;
    const Operand *dst, *src; /* the sources follow the destinations in one array */
    Operand guard;            /* with INSN_GUARDED, a row of 0 or 1 that selects the lanes to execute */
    uint32_t flags;
    uint32_t variant; /* for the execute function's own use */
    uint8_t dst_count, src_count;
    uint8_t unit;         /* a UnitClass */
    uint8_t slots;        /* machine instructions that it stands for; of a bundle, the slots that it fills */
    uint8_t depth;        /* the longest dependent chain among those */
    uint8_t helpers;      /* those among them that go to other pipelines, and so take only an issue slot */
    uint8_t delay;        /* the cycles that the helpers add to the chain */
    uint8_t counted_by;   /* a mask of the WaitCounters that count it until it completes */
    uint32_t weight;      /* instructions as written that it stands for */
    uint32_t fetch_index; /* machine code before it in the kernel, in the kernel's `fetch_unit` */
    union {
        MemoryOp memory;
        struct {
            uint32_t target, join;
        } branch;
        TensorWork tensor;
        uint8_t outstanding[WAIT_COUNTER_COUNT];
        const void *details; /* for the execute function's own use */
    };
};
