#include "isa/evergreen/memory/lds.h"

#include "exec/arith/atomics.h"
#include "exec/word_lookup.h"
#include "isa/evergreen/memory/move.h"

enum { QUEUE_A, QUEUE_B, QUEUE_COUNT };
enum { LDS_RETURNS = 32 }; /* the bit of an opcode that queues what it read */

/* Where an operation's second access is. The first is always at source 0. */
typedef enum {
    ONE_ADDRESS,
    NEAR,       /* the offset in words further on */
    FAR,        /* 64 times as far */
    AT_SOURCE,  /* at source 1 */
    WRITE_THERE /* at source 1, and it writes source 2 */
} SecondAccess;

typedef struct {
    const char *name;
    uint8_t sources;
    uint8_t kind; /* INSN_LOAD, INSN_STORE or INSN_ATOMIC */
    uint8_t bytes;
    bool is_signed;
    SecondAccess second;
    AtomicFn atomic;
} LdsOpcode;

#define ATOMIC(title, count, function)                                                                  \
    {                                                                                                   \
        .name = "LDS_" title, .sources = (count), .kind = INSN_ATOMIC, .bytes = 4, .atomic = (function) \
    }
#define WITH_RETURN(number, title, count, function) \
    [number] = ATOMIC(title, count, function),      \
    [LDS_RETURNS | (number)] = ATOMIC(title "_RET", count, function)

static const LdsOpcode lds_opcodes[64] = {
    WITH_RETURN(0, "ADD", 2, add_32),
    WITH_RETURN(1, "SUB", 2, subtract),
    WITH_RETURN(2, "RSUB", 2, subtract_reversed),
    WITH_RETURN(3, "INC", 2, increment),
    WITH_RETURN(4, "DEC", 2, decrement),
    WITH_RETURN(5, "MIN_INT", 2, min_s32),
    WITH_RETURN(6, "MAX_INT", 2, max_s32),
    WITH_RETURN(7, "MIN_UINT", 2, min_unsigned),
    WITH_RETURN(8, "MAX_UINT", 2, max_unsigned),
    WITH_RETURN(9, "AND", 2, and_bits),
    WITH_RETURN(10, "OR", 2, or_bits),
    WITH_RETURN(11, "XOR", 2, xor_bits),
    WITH_RETURN(12, "MSKOR", 3, mask_or),
    [13] = {"LDS_WRITE", 2, INSN_STORE, 4, false, ONE_ADDRESS, NULL},
    [14] = {"LDS_WRITE_REL", 3, INSN_STORE, 4, false, NEAR, NULL},
    [15] = {"LDS_WRITE2", 3, INSN_STORE, 4, false, FAR, NULL},
    [16] = ATOMIC("CMP_STORE", 3, compare_and_swap),
    [17] = ATOMIC("CMP_STORE_SPF", 3, compare_and_swap_f32),
    [18] = {"LDS_BYTE_WRITE", 2, INSN_STORE, 1, false, ONE_ADDRESS, NULL},
    [19] = {"LDS_SHORT_WRITE", 2, INSN_STORE, 2, false, ONE_ADDRESS, NULL},
    [45] = ATOMIC("XCHG_RET", 2, exchange),
    [46] = {"LDS_XCHG_REL_RET", 3, INSN_ATOMIC, 4, false, NEAR, exchange},
    [47] = {"LDS_XCHG2_RET", 3, INSN_ATOMIC, 4, false, FAR, exchange},
    [48] = ATOMIC("CMP_XCHG_RET", 3, compare_and_swap),
    [49] = ATOMIC("CMP_XCHG_SPF_RET", 3, compare_and_swap_f32),
    [50] = {"LDS_READ_RET", 1, INSN_LOAD, 4, false, ONE_ADDRESS, NULL},
    [51] = {"LDS_READ_REL_RET", 1, INSN_LOAD, 4, false, NEAR, NULL},
    [52] = {"LDS_READ2_RET", 2, INSN_LOAD, 4, false, AT_SOURCE, NULL},
    [53] = {"LDS_READWRITE_RET", 3, INSN_LOAD, 4, false, WRITE_THERE, NULL},
    [54] = {"LDS_BYTE_READ_RET", 1, INSN_LOAD, 1, true, ONE_ADDRESS, NULL},
    [55] = {"LDS_UBYTE_READ_RET", 1, INSN_LOAD, 1, false, ONE_ADDRESS, NULL},
    [56] = {"LDS_SHORT_READ_RET", 1, INSN_LOAD, 2, true, ONE_ADDRESS, NULL},
    [57] = {"LDS_USHORT_READ_RET", 1, INSN_LOAD, 2, false, ONE_ADDRESS, NULL},
};

typedef struct {
    Insn run; /* works out the addresses; its details are this access */
    Insn move;
    Operand address;
    uint32_t offset;
    unsigned queue, queue_rows;
} LdsAccess;

struct LdsOp {
    unsigned count;
    LdsAccess accesses[QUEUE_COUNT];
};

const char *lds_name(unsigned opcode)
{
    return opcode < COUNT_OF(lds_opcodes) ? lds_opcodes[opcode].name : NULL;
}
unsigned lds_source_count(unsigned opcode) { return lds_name(opcode) ? lds_opcodes[opcode].sources : 0; }

unsigned lds_queue_rows(Lowering *lowering)
{
    if (!lowering->queue_rows)
        lowering->queue_rows = reserve_rows(lowering, QUEUE_COUNT * LDS_QUEUE_DEPTH);
    return lowering->queue_rows;
}

/* `place` counts from the oldest answer. */
static unsigned queue_row(const Exec *x, unsigned queue_rows, unsigned queue, unsigned place)
{
    return queue_rows + queue * LDS_QUEUE_DEPTH + (wave_of(x)->queue_first[queue] + place) % LDS_QUEUE_DEPTH;
}

static void queue_fault(Exec *x, unsigned queue, const char *state)
{
    if (x->warp->state != WARP_FAULTED)
        warp_fault(x, FAULT_ILLEGAL_INSTRUCTION, lowest_bit(x->mask ? x->mask : x->warp->alive),
                   "the LDS's queue %c is %s", "AB"[queue], state);
}

const uint32_t *lds_queue_front(Exec *x, unsigned queue_rows, unsigned queue)
{
    if (UNLIKELY(!wave_of(x)->queue_count[queue]))
        queue_fault(x, queue, "empty");
    return row_words(x, queue_row(x, queue_rows, queue, 0));
}

void lds_queue_pop(Exec *x, unsigned queue)
{
    Wave *wave = wave_of(x);
    if (UNLIKELY(!wave->queue_count[queue])) {
        queue_fault(x, queue, "empty");
        return;
    }
    wave->queue_count[queue]--;
    wave->queue_first[queue] = (wave->queue_first[queue] + 1) % LDS_QUEUE_DEPTH;
}

/* The row that lds_execute has just added to the access's queue. */
ALWAYS_INLINE unsigned answer_row(const Exec *x, const LdsAccess *access)
{
    return queue_row(x, access->queue_rows, access->queue, wave_of(x)->queue_count[access->queue] - 1U);
}

ALWAYS_INLINE void access_lds(Exec *x, const Insn *in)
{
    const LdsAccess *access = in->details;
    Insn move = access->move;
    Operand answer = row_operand(answer_row(x, access));
    move.dst = &answer;
    move_at(x, &move, 0, operand_lanes(x, access->address), access->offset);
}

VECTOR_LOOP(any_access, access_lds(x, in));

ALWAYS_INLINE void read_word(Exec *x, const Insn *in, WordLookup look_up)
{
    const LdsAccess *access = in->details;
    _Alignas(HOST_CACHE_LINE) uint32_t addresses[WAVE_LANES];
    if (LIKELY(gather_shared_words(x, operand_lanes(x, access->address), access->offset, 4, 4,
                                   x->launch->shared_bytes, addresses, MAX_LANES))) {
        if (UNLIKELY(x->footprint)) {
            Operand answer = row_operand(answer_row(x, access));
            Insn move = access->move;
            move.dst = &answer;
            show_move(x, &move);
        }
        touch_warp(x, INSN_LOAD, SPACE_SHARED, 0);
        look_up(row_words(x, answer_row(x, access)), x->mask, x->group->shared, addresses, MAX_LANES);
    } else {
        any_access.by_width[VECTOR_BASELINE](x, in);
    }
}

LOOKUP_LOOP(word_read, read_word);

void lds_execute(Exec *x, const LdsOp *op)
{
    if (UNLIKELY(!x->mask))
        access_begin_scattered(&x->access, 4);
    for (const LdsAccess *access = op->accesses; access < op->accesses + op->count; access++) {
        uint8_t *queued = &wave_of(x)->queue_count[access->queue];
        if (UNLIKELY(*queued + access->move.dst_count > LDS_QUEUE_DEPTH)) {
            queue_fault(x, access->queue, "full");
            return;
        }
        *queued += access->move.dst_count;
        if (LIKELY(x->mask) && x->warp->state != WARP_FAULTED)
            access->run.exec(x, &access->run);
    }
}

static LdsAccess *add_access(Lowering *lowering, LdsOp *op, unsigned number, uint32_t kind, Operand address,
                             Rows data)
{
    const LdsOpcode *opcode = &lds_opcodes[number];
    bool answers = number & LDS_RETURNS && kind != INSN_STORE;
    MemoryOp memory = {.space = SPACE_SHARED,
                       .element_bytes = opcode->bytes,
                       .elements = 1,
                       .sign_extend = opcode->is_signed,
                       .atomic = opcode->atomic};
    const LaneLoop *loop = kind == INSN_LOAD && opcode->bytes == 4 ? &word_read : &any_access;
    LdsAccess *access = &op->accesses[op->count];
    *access = (LdsAccess){.run = {.exec = loop->by_width[lowering->width], .details = access},
                          .move = make_move(lowering, kind, memory, (Rows){.count = answers}, data),
                          .address = address,
                          .queue = op->count++,
                          .queue_rows = answers ? lds_queue_rows(lowering) : 0};
    return access;
}

const LdsOp *lower_lds(Lowering *lowering, unsigned opcode, unsigned offset, const Operand sources[3],
                       Insn *bundle)
{
    const LdsOpcode *row = &lds_opcodes[opcode];
    LdsOp *op = arena_allocate(lowering->arena, 1, sizeof *op);
    unsigned data_each = row->kind == INSN_LOAD ? 0 : row->second == ONE_ADDRESS ? row->sources - 1U : 1;
    Rows data = {.count = data_each};
    memcpy(data.items, sources + 1, data_each * sizeof *sources);
    add_access(lowering, op, opcode, row->kind, sources[0], data);
    if (row->second == NEAR || row->second == FAR) {
        data.items[0] = data_each ? sources[2] : (Operand){0};
        add_access(lowering, op, opcode, row->kind, sources[0], data)->offset =
            4 * offset * (row->second == FAR ? 64 : 1);
    } else if (row->second == AT_SOURCE) {
        add_access(lowering, op, opcode, INSN_LOAD, sources[1], data);
    } else if (row->second == WRITE_THERE) {
        add_access(lowering, op, opcode, INSN_STORE, sources[1], (Rows){{sources[2]}, 1});
    }

    /* Only a bundle's last access is left in Exec, so the timing model takes the other for its like. */
    bundle->memory.paired = op->count > 1 || bundle->flags & INSN_ACCESS;
    bundle->memory.space = SPACE_SHARED;
    bundle->memory.element_bytes = row->bytes;
    bundle->memory.elements = 1;
    bundle->memory.returns |= row->kind == INSN_ATOMIC && opcode & LDS_RETURNS;
    bundle->flags = (bundle->flags & ~(uint32_t)INSN_ACCESS) | row->kind;
    return op;
}
