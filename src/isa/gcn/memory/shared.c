/* DS: accesses to the local data share, which is the work-group's shared memory. */
#include "exec/word_lookup.h"
#include "isa/gcn/memory/plan.h"

enum { MAX_WORDS = 4 };

typedef struct {
    Plan plan;
    bool is_limited; /* by M0, as on gfx803 */
    /* A read of whole words finds them this far past its lowest offset. */
    uint32_t lowest_offset, distances[MAX_WORDS], reach;
    int32_t second_offset; /* of an instruction with two addresses */
    Insn second_move;
} SharedPlan;

static uint32_t m0_of(const Exec *x) { return wave_sgprs(x)[SGPR_M0]; }

static uint64_t limit_of(const Exec *x, const SharedPlan *shared)
{
    return min_u64(x->launch->shared_bytes, shared->is_limited ? m0_of(x) : UINT32_MAX);
}

/* Puts the addresses that are past a limit where no shared memory is. */
static void apply_limit(Exec *x, uint64_t limit)
{
    Access *access = &x->access;
    for (unsigned lane = 0; lane < WAVE_LANES; lane++)
        if (access->address[lane] + access->bytes > limit)
            access->address[lane] = WINDOW_BYTES - MAX_ACCESS_BYTES;
    access->contiguous = false;
    access->spread = WINDOW_BYTES - 1;
}

ALWAYS_INLINE void access_shared(Exec *x, const SharedPlan *shared, const Insn *move,
                                 const uint32_t *addresses, uint32_t offset)
{
    access_begin(&x->access, access_bytes(move));
    gather_addresses(x, addresses, BASES_NARROW, offset, UINT32_MAX);
    if (UNLIKELY(limit_of(x, shared) < x->launch->shared_bytes))
        apply_limit(x, limit_of(x, shared));
    run_move(x, move);
}

ALWAYS_INLINE void access_addressed(Exec *x, const Insn *in)
{
    const SharedPlan *shared = in->memory.details;
    const uint32_t *addresses = operand_lanes(x, shared->plan.address);
    if (in->memory.paired)
        access_shared(x, shared, &shared->second_move, addresses, (uint32_t)shared->second_offset);
    access_shared(x, shared, &shared->plan.move, addresses, (uint32_t)shared->plan.offset);
}

VECTOR_LOOP(addressed, access_addressed(x, in));

/* The commonest instruction of a tiled kernel. It gathers once for both of a pair. */
ALWAYS_INLINE void read_words(Exec *x, const Insn *in, WordLookup look_up)
{
    const SharedPlan *shared = in->memory.details;
    _Alignas(HOST_CACHE_LINE) uint32_t addresses[WAVE_LANES];
    if (UNLIKELY(!gather_shared_words(x, operand_lanes(x, shared->plan.address), shared->lowest_offset,
                                      access_bytes(in), shared->reach, limit_of(x, shared), addresses,
                                      MAX_LANES))) {
        addressed.by_width[VECTOR_BASELINE](x, in);
        return;
    }
    if (UNLIKELY(x->footprint))
        for (unsigned word = 0; word < in->dst_count; word += in->memory.elements)
            footprint_add_warp(x, INSN_LOAD, SPACE_SHARED, shared->distances[word]);
    LaneMask mask = x->mask;
    for (unsigned word = 0; word < in->dst_count; word++)
        look_up(operand_lanes(x, in->dst[word]), mask, x->group->shared + shared->distances[word], addresses,
                MAX_LANES);
}

LOOKUP_LOOP(word_reads, read_words);

static void exec_by_lane_number(Exec *x, const Insn *in)
{
    const SharedPlan *shared = in->memory.details;
    uint32_t addresses[WAVE_LANES];
    for (unsigned lane = 0; lane < WAVE_LANES; lane++)
        addresses[lane] = 4 * lane;
    access_shared(x, shared, &shared->plan.move, addresses,
                  bits_of(m0_of(x), 0, 16) + (uint32_t)shared->plan.offset);
}

/* Returns the old value. */
static uint64_t update(Exec *x, const SharedPlan *shared, uint32_t address, AtomicFn operation,
                       uint64_t operand)
{
    unsigned size = x->access.bytes;
    if ((uint64_t)address + size > limit_of(x, shared))
        return 0;
    uint64_t old = read_element(x->group->shared + address, size, false);
    write_element(x->group->shared + address, size, operation(old, operand, 0));
    return old;
}

/* The operand is a signed number of words away. That is in the offset, or else in the address's upper bits.
 */
static void exec_from_memory(Exec *x, const Insn *in)
{
    enum { ADDRESS_BITS = 17, DISTANCE_BITS = 32 - ADDRESS_BITS };
    const SharedPlan *shared = in->memory.details;
    const uint32_t *addresses = operand_lanes(x, shared->plan.address);
    uint32_t offset = (uint32_t)shared->plan.offset;
    bool is_per_lane = offset >> DISTANCE_BITS;
    unsigned size = access_bytes(in);
    access_begin_scattered(&x->access, size);
    x->access.lanes[SPACE_SHARED] = x->mask;
    FOR_EACH_LANE(lane, x->mask) {
        uint32_t address = bits_of(addresses[lane], 0, ADDRESS_BITS);
        int32_t words = (int32_t)(is_per_lane ? addresses[lane] : offset << ADDRESS_BITS) >> ADDRESS_BITS;
        uint64_t source = address + 4 * (uint32_t)words;
        uint64_t operand =
            source + size <= limit_of(x, shared) ? read_element(x->group->shared + source, size, false) : 0;
        update(x, shared, address, shared->plan.move.memory.atomic, operand);
        touch_lane(x, INSN_LOAD, SPACE_SHARED, lane, source, size);
        touch_lane(x, INSN_ATOMIC, SPACE_SHARED, lane, address, size);
        x->access.address[lane] = address;
    }
}

/* ds_append and ds_consume change one counter by the number of active lanes, which all get its old value. */
static void exec_count(Exec *x, const Insn *in)
{
    const SharedPlan *shared = in->memory.details;
    uint32_t address = (bits_of(m0_of(x), 0, 16) + (uint32_t)shared->plan.offset) & ~3U;
    uint32_t *results = operand_lanes(x, in->dst[0]);
    access_begin(&x->access, 4);
    gather_one_address(x, address);
    x->access.lanes[SPACE_SHARED] = bit(lowest_bit(x->mask));
    touch_lane(x, INSN_ATOMIC, SPACE_SHARED, lowest_bit(x->mask), address, 4);
    uint32_t old = (uint32_t)update(x, shared, address, shared->plan.move.memory.atomic, count_bits(x->mask));
    FOR_EACH_LANE(lane, x->mask)
        results[lane] = old;
}

/* In bytes. `half` says which of two addresses. */
static uint32_t offset_of(const Instruction *instruction, unsigned half)
{
    const Opcode *opcode = instruction->opcode;
    uint32_t unit = type_bytes(opcode->data) * (opcode->traits & TRAIT_STRIDE_64 ? 64 : 1),
             offsets = (uint32_t)instruction->immediate;
    return opcode->traits & TRAIT_TWO_OFFSETS ? unit * bits_of(offsets, 8 * half, 8) : offsets;
}

/* Whether `first` writes a register that `second` reads. */
static bool clobbers(const Insn *first, const Insn *second, Operand address)
{
    for (const Operand *written = first->dst; written < first->dst + first->dst_count; written++)
        for (unsigned source = 0; source < second->src_count; source++)
            if (written->offset == (source ? second->src[source] : address).offset)
                return true;
    return false;
}

/* The second move runs first, so that of two writes to one address the first stays. */
static bool split_in_two(Lowering *lowering, const Instruction *instruction, SharedPlan *shared, Insn *in)
{
    Plan *plan = &shared->plan;
    Insn halves[2] = {part_of_move(lowering, &plan->move, 0, 2), part_of_move(lowering, &plan->move, 1, 2)};
    unsigned last = clobbers(&halves[1], &halves[0], plan->address);
    if (last && clobbers(&halves[0], &halves[1], plan->address))
        return fail(lowering->error, ERROR_UNSUPPORTED,
                    "each of its results overwrites the other's operands");
    plan->move = halves[last];
    plan->offset = (int32_t)offset_of(instruction, last);
    shared->second_move = halves[!last];
    shared->second_offset = (int32_t)offset_of(instruction, !last);
    in->memory.elements /= 2;
    in->memory.paired = true;
    return true;
}

static void plan_word_reads(const Instruction *instruction, SharedPlan *shared, const Insn *in)
{
    unsigned words_each = in->memory.elements;
    shared->lowest_offset =
        (uint32_t)min_u64(offset_of(instruction, 0), offset_of(instruction, in->memory.paired));
    for (unsigned word = 0; word < in->dst_count; word++) {
        shared->distances[word] =
            offset_of(instruction, word / words_each) - shared->lowest_offset + word % words_each * 4;
        shared->reach = (uint32_t)max_u64(shared->reach, shared->distances[word] + 4);
    }
}

bool lower_shared_access(Lowering *lowering, const Instruction *instruction, Insn *in)
{
    const Opcode *opcode = instruction->opcode;
    if (opcode->id == OP_ds_gws_barrier)
        return lower_grid_barrier(lowering, instruction, in);
    if (instruction->gds || !(opcode->flags & (INSN_ACCESS | INSN_SHUFFLE)))
        return fail(lowering->error, ERROR_UNSUPPORTED, "the global data share is not supported");
    if (opcode->flags & INSN_SHUFFLE)
        return lower_permute(lowering, instruction, in);
    SharedPlan *shared = plan_create(lowering, instruction, in, sizeof *shared);
    Plan *plan = &shared->plan;
    in->memory.space = SPACE_SHARED;
    unsigned addresses = !(opcode->traits & TRAIT_NO_ADDRESS);
    shared->is_limited = lowering->processor == GFX803;
    plan_move(lowering, instruction, addresses < instruction->src_count ? &instruction->src[addresses] : NULL,
              SPACE_SHARED, &plan->move);
    if (opcode->id == OP_ds_append || opcode->id == OP_ds_consume) {
        plan->move.memory.atomic = gcn_atomic_operation(
            opcode->id == OP_ds_append ? ATOMIC_OP_ADD : ATOMIC_OP_SUB, TYPE_U32, SPACE_SHARED);
        shared->is_limited = false; /* M0 is the address */
        in->exec = exec_count;
        return true;
    }
    if (!addresses) {
        in->exec = exec_by_lane_number;
        return true;
    }
    plan->address = lower_field(lowering, &instruction->src[0], 0);
    in->exec =
        opcode->traits & TRAIT_SOURCE_2 ? exec_from_memory : addressed.by_width[lowering->vector_width];
    if (opcode->traits & TRAIT_TWO_OFFSETS && !split_in_two(lowering, instruction, shared, in))
        return false;
    if (in->flags & INSN_LOAD && in->memory.element_bytes == 4) {
        plan_word_reads(instruction, shared, in);
        in->exec = word_reads.by_width[lowering->vector_width];
    }
    return true;
}
