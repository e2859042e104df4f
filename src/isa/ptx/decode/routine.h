/* A function on its way from syntax to static instructions, and the passes that take it there:
 *
 *   call graph -> lower -> fold -> vectorise -> fuse -> unroll -> operands -> branches -> pipelines
 *              -> schedule -> save across recursion -> assign rows -> link
 *
 * Each kernel is decoded with its own copy of every function that it can call. */
#pragma once

#include "base/input_limits.h"
#include "isa/ptx/decode/idioms.h"
#include "isa/ptx/module.h"
#include "isa/ptx/ops/select.h"
#include "isa/ptx/run/ptx_kernel.h"

typedef enum { WIDTH_NARROW, WIDTH_WIDE, WIDTH_PREDICATE } Width;

/* What a value takes of the register file. */
static inline unsigned width_words(Width width) { return width == WIDTH_WIDE ? 2 : width == WIDTH_NARROW; }

typedef enum {
    VALUE_SINK,
    VALUE_REGISTER, /* one of the routine's virtual registers */
    VALUE_CONSTANT, /* one of the decoder's */
    VALUE_FIXED,    /* a row that all routines share; see below */
} ValueKind;

/* Calls pass arguments and results in 32-bit words, from FIXED_WORDS on. */
enum { FIXED_STACK_POINTER, FIXED_RETURN_ADDRESS, FIXED_WORDS };

typedef struct {
    uint8_t kind, width;
    uint32_t index;
} Value;

typedef enum {
    OP_PLAIN,
    OP_COPY,
    OP_JUMP,       /* to block `target` */
    OP_JUMP_TABLE, /* to one of its block's successors, in their order */
    OP_CALL,
    OP_LEAVE, /* a return, an exit or a trap */
} OpKind;

#define NO_ORIGIN UINT32_MAX

typedef struct {
    Insn insn;     /* without its operands and targets */
    Value *values; /* destinations, sources, and then the guard if it has one */
    OpKind kind;
    Idiom idiom;
    uint32_t origin; /* the instruction as written that it is part of */
    uint32_t target;
    const struct Routine *callee; /* NULL for an indirect call */
    bool recurses;                /* a call that can come back into this routine */
    bool polls;                   /* it may be how a loop waits for another thread */
    bool invariant;               /* a load of what nothing writes */
    bool fused;                   /* its machine instruction already does another op's work too */
    bool is_arithmetic;           /* as INSN_SELF_CONTAINED says, unless it has other flags */
    bool stands_in;               /* for predicated code that a warp skips, so it has no code of its own */
} Op;

typedef LIST(Op) OpList;

#define NO_BLOCK UINT32_MAX

typedef struct {
    OpList ops;
    uint32_t first_written, written_count;
    uint32_t copies; /* of those instructions: several in an unrolled loop */
    LIST(uint32_t) successors;
    uint32_t join; /* its immediate post-dominator */
    uint32_t pc;
} Block;

typedef struct {
    Width width;
    bool temporary;             /* holds nothing from one instruction as written to the next */
    bool is_upper_half;         /* of a .b128 */
    uint32_t row;               /* among the rows of its pool */
    uint32_t words[2];          /* the thread's physical registers that hold it */
    const PtxRegister *written; /* NULL for one that the decoder adds */
} Register;

/* What a routine needs for itself comes after what the routines that call it need. */
typedef struct {
    uint32_t narrow_rows, wide_rows, local_bytes, live_words;
} Footprint;

typedef struct Routine {
    PtxFunction *function;
    LIST(struct Routine *) callees;
    uint32_t component; /* routines that can call each other have the same */
    bool recursive;
    Footprint base, end;
    LIST(Block) blocks; /* the prologue, the body, the epilogue */
    LIST(Register) registers;
    Value return_address;
    uint8_t *written_units; /* the class of each instruction as written */
    uint32_t visit, low_visit;
    int64_t *steps_left; /* the decoder's */
} Routine;

typedef struct {
    PtxModule *module;
    const Config *config;
    Error *error;
    Arena scratch;
    LIST(Routine *) routines; /* callers before callees */
    Routine **routine_of;     /* by function number */
    LIST(Constant) constants;
    uint32_t *constant_table, constant_table_size;
    LIST(PtxVariable *) placed;        /* those whose `address` is this decoder's, and must be cleared */
    uint64_t op_count, register_count; /* that lowering has made, in all routines */
    int64_t steps_left;
    uint32_t fixed_words;
    uint32_t shared_bytes, system_shared_bytes, dynamic_shared_align;
    bool uses_fixed_rows, uses_stack, uses_heap, pools_registers;
} Decoder;

/* Work that can grow faster than the kernel is paid for in steps. Once they have run out, a pass cuts such
 * work short with any result that is safe to read, and the kernel is refused. */
static inline bool afford(const Routine *routine, uint64_t steps)
{
    return (*routine->steps_left -= (int64_t)steps) >= 0;
}

bool afford_round(const Routine *routine); /* of a loop over all its ops */

static inline bool op_guarded(const Op *op) { return op->insn.flags & INSN_GUARDED; }
static inline Value *op_uses(const Op *op) { return op->values + op->insn.dst_count; }
static inline unsigned op_use_count(const Op *op) { return op->insn.src_count + op_guarded(op); }
static inline unsigned op_value_count(const Op *op) { return op->insn.dst_count + op_use_count(op); }

static inline Op *last_op(const Block *block)
{
    return block->ops.count ? &block->ops.items[block->ops.count - 1] : NULL;
}

static inline bool same_register(Value a, Value b)
{
    return a.kind == VALUE_REGISTER && b.kind == VALUE_REGISTER && a.index == b.index;
}

static inline void set_cost(Op *op, Cost cost)
{
    op->insn.unit = cost.unit;
    op->insn.slots = cost.slots;
    op->insn.depth = cost.depth;
    op->insn.helpers = cost.helpers;
    op->insn.delay = cost.delay;
}

/* A free op is still executed, but takes no time. */
static inline void make_free(Op *op) { set_cost(op, (Cost){.unit = UNIT_NONE}); }
static inline bool is_free(const Op *op) { return op->insn.unit == UNIT_NONE; }

/* Machine instructions that the assembler adds beside an op that is not free. */
static inline void add_helpers(Op *op, unsigned count)
{
    count = (unsigned)min_u64(count, UINT8_MAX - op->insn.slots);
    op->insn.slots += count;
    op->insn.helpers += count;
}

static inline const Constant *constant_of(const Decoder *decoder, Value value)
{
    return value.kind == VALUE_CONSTANT ? &decoder->constants.items[value.index] : NULL;
}

/* Whether the assembler knows its value. */
static inline bool is_literal(const Decoder *decoder, Value value)
{
    const Constant *constant = constant_of(decoder, value);
    return constant && (constant->kind == CONSTANT_LITERAL || constant->kind == CONSTANT_DYNAMIC_SHARED);
}

/* Whether anything but its destination registers shows that it ran. */
static inline bool op_has_effects(const Op *op)
{
    for (unsigned index = 0; index < op->insn.dst_count; index++)
        if (op->values[index].kind == VALUE_FIXED)
            return true;
    return op->insn.flags & (INSN_STORE | INSN_ATOMIC | INSN_ORDERED | INSN_CONVERGENT);
}

bool has_opcode(const PtxInstruction *instruction, const char *opcode);

/* Makes a routine for the kernel and for everything that it can call. */
bool find_routines(Decoder *decoder, PtxFunction *kernel);

/* The operands of a call; absent lists are empty. False if they are not a call's. */
typedef struct {
    const PtxOperand *results, *target, *arguments;
} CallOperands;
bool call_operands(const PtxInstruction *instruction, CallOperands *call);

/* Whether an indirect call may reach this function. */
bool call_may_reach(const CallOperands *call, const PtxFunction *function);

bool lower_routine(Decoder *decoder, Routine *routine);
void fold_routine(Routine *routine);
void vectorise_routine(Decoder *decoder, Routine *routine);
void fuse_routine(const Decoder *decoder, Routine *routine);
bool unroll_loops(Decoder *decoder, Routine *routine); /* returns whether it unrolled any */
void charge_operands(const Decoder *decoder, Routine *routine);
void charge_branches(const Routine *routine);
void choose_pipelines(const Decoder *decoder, const Routine *routine);
void add_stand_ins(Routine *routine);
void schedule_routine(const Config *config, Routine *routine);
bool save_across_recursion(Decoder *decoder, Routine *routine);
void assign_rows(Routine *routine);
void mark_mbarrier_waits(Routine *routine);
void find_joins(Routine *routine);
bool link_kernel(Decoder *decoder, Footprint footprint, PtxKernel *kernel);
const struct PtxNotes *take_notes(const Decoder *decoder, const Kernel *kernel);

Value decoder_constant(Decoder *decoder, Constant constant);
