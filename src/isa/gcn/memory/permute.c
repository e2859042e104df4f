/* The DS instructions that move values between lanes and touch no memory. An inactive lane gives 0. */
#include "exec/word_lookup.h"
#include "isa/gcn/memory/plan.h"

/* Each lane takes the value of the lane that its address names, at four bytes a lane. */
ALWAYS_INLINE void pull(Exec *x, const Insn *in, const uint32_t *addresses, Operand source,
                        WordLookup look_up)
{
    const uint32_t *row = operand_lanes(x, source);
    _Alignas(HOST_CACHE_LINE) uint32_t offered[(ROW_BYTES + LOOKUP_SLACK_BYTES) / sizeof(uint32_t)],
        offsets[WAVE_LANES];
    uint32_t offset = in->variant;
    lanes_as_words(x->mask, offered);
    for (unsigned lane = 0; lane < WAVE_LANES; lane++) {
        offered[lane] &= row[lane];
        offsets[lane] = (addresses[lane] + offset) % ROW_BYTES & ~3U;
    }
    look_up(operand_lanes(x, in->dst[0]), x->mask, (const uint8_t *)offered, offsets, MAX_LANES);
}

ALWAYS_INLINE void pull_by_register(Exec *x, const Insn *in, WordLookup look_up)
{
    pull(x, in, operand_lanes(x, in->src[0]), in->src[1], look_up);
}

ALWAYS_INLINE void pull_by_pattern(Exec *x, const Insn *in, WordLookup look_up)
{
    pull(x, in, in->details, in->src[0], look_up);
}

LOOKUP_LOOP(backward, pull_by_register);
LOOKUP_LOOP(swizzle, pull_by_pattern);

/* Of the lanes that send to the same one, the highest wins. */
static void exec_push(Exec *x, const Insn *in)
{
    const uint32_t *addresses = operand_lanes(x, in->src[0]), *values = operand_lanes(x, in->src[1]);
    uint32_t results[WAVE_LANES] = {0}, *row = operand_lanes(x, in->dst[0]);
    FOR_EACH_LANE(lane, x->mask)
        results[(addresses[lane] + in->variant) / 4 % WAVE_LANES] = values[lane];
    FOR_EACH_LANE(lane, x->mask)
        row[lane] = results[lane];
}

/* A swizzle stays within each half of the wavefront. */
static uint32_t swizzle_source(Processor processor, uint32_t pattern, uint32_t lane)
{
    enum { QUAD = 0x8000, ROTATE = 0xc000, BUTTERFLY = 0xe000, HALF_BITS = 5 };
    uint32_t kept = bits_of(pattern, 0, HALF_BITS), middle = bits_of(pattern, HALF_BITS, HALF_BITS),
             reversed = 0;
    if (pattern < QUAD)
        return ((lane & kept) | middle) ^ bits_of(pattern, 2 * HALF_BITS, HALF_BITS);
    if (pattern < ROTATE || processor == GFX803)
        return (lane & ~3U) | bits_of(pattern, lane % 4 * 2, 2);
    if (pattern < BUTTERFLY)
        return (lane & kept) | ((bits_of(pattern, 2 * HALF_BITS, 1) ? lane - middle : lane + middle) & ~kept);
    for (unsigned place = 0; place < HALF_BITS; place++)
        reversed = reversed << 1 | bits_of(lane, place, 1);
    return reversed >> count_bits(kept) | (lane & kept);
}

bool lower_permute(Lowering *lowering, const Instruction *instruction, Insn *in)
{
    enum { HALF = WAVE_LANES / 2 };
    OpcodeId id = instruction->opcode->id;
    if (id != OP_ds_swizzle_b32) {
        in->variant = (uint32_t)instruction->immediate;
        in->exec = id == OP_ds_permute_b32 ? exec_push : backward.by_width[lowering->vector_width];
        return true;
    }
    uint32_t *addresses = arena_allocate(lowering->arena, WAVE_LANES, sizeof *addresses);
    for (unsigned lane = 0; lane < WAVE_LANES; lane++)
        addresses[lane] =
            4 * ((lane & HALF) |
                 swizzle_source(lowering->processor, (uint32_t)instruction->immediate, lane) % HALF);
    in->details = addresses;
    in->exec = swizzle.by_width[lowering->vector_width];
    return true;
}
