/* Lowering turns each instruction as written into ops on virtual registers. A mistake is recorded in the
 * lowering and the helpers carry on with harmless values, so that callers need not check each step. */
#pragma once

#include "isa/ptx/decode/routine.h"
#include "isa/ptx/matrix/opcodes.h"
#include "isa/ptx/ops/select.h"
#include "isa/ptx/texture/opcodes.h"

enum { MAX_MODIFIERS = 24, MAX_OP_VALUES = 160 };

typedef struct {
    Value values[MAX_OP_VALUES];
    unsigned count;
} Values;

/* A narrow result that goes to a 64-bit register once the instruction has made it. */
typedef struct {
    Value to, from;
    bool is_signed;
} Widening;

typedef struct {
    Decoder *decoder;
    Routine *routine;
    const PtxFunction *function;
    bool failed;
    OpList *ops; /* where ops go */
    Block *block;
    size_t converged_ops;  /* after this many of the block's ops the warp is known to be whole; or 0 */
    uint32_t *block_of;    /* by instruction */
    uint32_t *register_of; /* by register as written */
    Value carry;
    Value frame; /* of a recursive function; any other's is at a fixed address */
    uint32_t frame_bytes;
    bool has_parameters_in_memory;
    bool moves_stack; /* so the epilogue puts the stack pointer back to `frame` */

    /* The instruction being lowered. */
    const PtxInstruction *instruction;
    uint32_t origin;
    char words[256];
    const char *modifiers[MAX_MODIFIERS]; /* those not yet taken */
    unsigned modifier_count;
    LIST(Widening) widenings;
} Lowering;

void invalid(Lowering *l, const char *format, ...) PRINTF_LIKE(2, 3);
void unsupported(Lowering *l, const char *format, ...) PRINTF_LIKE(2, 3);

/* Modifiers. Any that nothing takes makes the instruction unsupported. */
int take_choice(Lowering *l, const char *choices); /* "a|b|c": the index of the one that it has, or -1 */
bool take(Lowering *l, const char *choices);
PtxType take_type(Lowering *l);

/* Fails, and returns NULL, unless the instruction has this many operands. */
const PtxOperand *expect_operands(Lowering *l, unsigned least, unsigned most);
void require_32_lanes(Lowering *l);
void require_capability(Lowering *l, unsigned capability);

/* Values. */
static inline Width width_of(PtxType type)
{
    return type == TYPE_PRED ? WIDTH_PREDICATE : ptx_types[type].bits >= 64 ? WIDTH_WIDE : WIDTH_NARROW;
}
Value new_register(Lowering *l, Width width);
Value temporary(Lowering *l, Width width);
Value literal(Lowering *l, Width width, uint64_t value);
Value fixed(Lowering *l, uint32_t index);
Value written_register(const Lowering *l, uint32_t reg);
Value resize(Lowering *l, Value value, Width width);
Value source(Lowering *l, const PtxOperand *operand, PtxType type);
Value destination(Lowering *l, const PtxOperand *operand, PtxType type);

/* Append an operand's elements; a b128 is two values. `count` is how many elements it must have. */
void add_sources(Lowering *l, Values *values, const PtxOperand *operand, PtxType type, unsigned count);
void add_destinations(Lowering *l, Values *values, const PtxOperand *operand, PtxType type, unsigned count);
void add_value(Lowering *l, Values *values, Value value);

static inline bool is_compound(const PtxOperand *operand)
{
    return operand->kind == OPERAND_VECTOR || operand->kind == OPERAND_PAIR;
}
static inline unsigned element_count(const PtxOperand *operand)
{
    return is_compound(operand) ? operand->count : 1;
}
static inline const PtxOperand *element_of(const PtxOperand *operand, unsigned index)
{
    return is_compound(operand) ? &operand->items[index] : operand;
}

/* Ops. A pointer to one is good until the next is emitted. None is guarded until `guarded` makes it so. */
Op *emit(Lowering *l, ExecFn exec, UnitClass unit, const Value *values, unsigned dst_count,
         unsigned src_count);
Op *emit_selection(Lowering *l, const PtxSelection *selection, const Value *values, unsigned dst_count,
                   unsigned count);
Op *emit_copy(Lowering *l, Value to, Value from);
Op *emit_form(Lowering *l, const char *mnemonic, const Value *values, unsigned count);
#define EMIT_FORM(l, mnemonic, ...) \
    emit_form(l, mnemonic, (Value[]){__VA_ARGS__}, sizeof((Value[]){__VA_ARGS__}) / sizeof(Value))
Value emit_pack(Lowering *l, Value low, Value high);
void emit_unpack(Lowering *l, Value low, Value high, Value wide);
Op *guarded(Lowering *l, Op *op);              /* by the instruction's own guard, if it has one */
Op *free_of_charge(const Lowering *l, Op *op); /* the vendor's assembler makes nothing of it */
void finish_widenings(Lowering *l);

static inline ExecFn loop_function(const Lowering *l, const LaneLoop *loop)
{
    return loop->by_width[l->decoder->module->vector_width];
}

/* Variables. */
void place_variables(Lowering *l);
Value variable_address(Lowering *l, PtxVariable *variable, uint64_t offset, Width width);
Space variable_space(const PtxVariable *variable);
uint32_t variable_place(const PtxVariable *variable); /* its offset, or its first register */
bool is_in_registers(const PtxVariable *variable);
bool lay_out_parameters(Decoder *decoder, const PtxFunction *function, Kernel *kernel);

/* Memory. `values` are the destinations, the address and the data. */
Op *emit_access(Lowering *l, uint32_t flags, MemoryOp memory, const Value *values, unsigned dst_count,
                unsigned src_count);
Space take_space(Lowering *l);
unsigned take_cache_hints(Lowering *l); /* returns how many operands they add */
void add_address(Lowering *l, Values *values, const PtxOperand *operand,
                 MemoryOp *memory); /* and sets the offset */
/* One that is part of an access has ORDER_WEAK, since it orders nothing but that. */
Op *emit_fence(Lowering *l, MemoryOrder order, MemoryScope scope);
void make_poll(const Lowering *l, Op *access);
void emit_local_access(Lowering *l, uint32_t kind, Value base, uint32_t offset, Value data);

/* An .aligned instruction needs the whole warp at it: this makes divergent lanes wait for each other first.
 */
void emit_convergence(Lowering *l);

/* Asynchronous copies. */
void emit_copy_group(Lowering *l, uint32_t flags, uint64_t groups_left);
void lower_group_wait(Lowering *l, uint32_t flags);
void lower_bulk_copy(Lowering *l);
void lower_send(Lowering *l, bool reduces); /* st.async and red.async */

/* Clusters. */
void lower_cluster_barrier(Lowering *l);

/* Calls. */
void lower_prologue(Lowering *l);
void lower_epilogue(Lowering *l);
void lower_parameter_access(Lowering *l, bool is_load, PtxType type, unsigned elements);

/* The instructions that are not in ptx_select's table: opcode, what lowers it, and its class in histograms.
 */
#define LOWERED_OPCODES(X)                  \
    X("ld", load, MEMORY)                   \
    X("ldu", load, MEMORY)                  \
    X("st", store, MEMORY)                  \
    X("atom", atomic, MEMORY)               \
    X("red", reduction, MEMORY)             \
    X("membar", fence, MEMORY)              \
    X("fence", fence, MEMORY)               \
    X("cvta", convert_address, INT)         \
    X("isspacep", is_space, INT)            \
    X("bra", branch, BRANCH)                \
    X("brx", branch_indexed, BRANCH)        \
    X("call", call, BRANCH)                 \
    X("ret", return, BRANCH)                \
    X("exit", exit, BRANCH)                 \
    X("trap", trap, BRANCH)                 \
    X("bar", barrier, BRANCH)               \
    X("barrier", barrier, BRANCH)           \
    X("shfl", shuffle, MEMORY)              \
    X("vote", vote, INT)                    \
    X("activemask", active_mask, INT)       \
    X("match", match, INT)                  \
    X("redux", warp_reduction, INT)         \
    X("elect", elect, INT)                  \
    X("mapa", map_address, INT)             \
    X("getctarank", rank_of_address, INT)   \
    X("setmaxnreg", set_registers, BRANCH)  \
    X("griddepcontrol", dependency, BRANCH) \
    X("nanosleep", sleep, BRANCH)           \
    X("brkpt", trap, BRANCH)                \
    X("pmevent", monitor_event, INT)        \
    X("alloca", stack_allocate, INT)        \
    X("stacksave", stack_save, INT)         \
    X("stackrestore", stack_restore, INT)   \
    X("cp", copy, MEMORY)                   \
    X("tensormap", tensor_map, MEMORY)      \
    X("mbarrier", mbarrier, MEMORY)         \
    X("prefetch", prefetch, MEMORY)         \
    X("prefetchu", prefetch, MEMORY)        \
    X("discard", cache_hint, MEMORY)        \
    X("applypriority", cache_hint, MEMORY)  \
    X("createpolicy", create_policy, INT)   \
    MATRIX_OPCODES(X)                       \
    TEXTURE_OPCODES(X)

#define AS_LOWERER(opcode, name, unit) void lower_##name(Lowering *l);
LOWERED_OPCODES(AS_LOWERER)
