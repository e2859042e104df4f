/* Charges for the moves that bring operands to where a machine instruction can read them. */
#include "isa/ptx/decode/uses.h"

#include <stdlib.h>

typedef struct {
    const Decoder *decoder;
    uint64_t capability;
    Op *outside;         /* the last op so far that is in no loop, ahead of which moves are hoisted */
    uint32_t *loaded_in; /* by constant: the last block that loaded it, plus one */
} Loader;

static bool is_zero(const Decoder *decoder, Value value)
{
    return is_literal(decoder, value) && !constant_of(decoder, value)->value;
}

static void load_once(Loader *loader, Value constant, uint32_t block)
{
    if (constant.kind != VALUE_CONSTANT || loader->loaded_in[constant.index] || !loader->outside)
        return;
    loader->loaded_in[constant.index] = block + 1;
    add_helpers(loader->outside, 1);
}

/* Some constants are made again in each block that uses them. */
static void load_in_block(Loader *loader, Op *op, Value constant, uint32_t block)
{
    bool takes_one_load = loader->capability >= 90 && !is_literal(loader->decoder, constant);
    if (loader->loaded_in[constant.index] != block + 1)
        add_helpers(op, takes_one_load ? 1 : width_words(constant.width));
    loader->loaded_in[constant.index] = block + 1;
}

/* An access takes its data, and any address but a literal one, from registers. */
static void load_for_access(Loader *loader, Op *op, uint32_t block)
{
    for (const Value *use = op_uses(op); use < op_uses(op) + op->insn.src_count; use++) {
        bool is_offset = use == op_uses(op) && use->width != WIDTH_WIDE;
        if (use->kind == VALUE_CONSTANT && !is_offset && !is_zero(loader->decoder, *use))
            load_in_block(loader, op, *use, block);
    }
}

/* An instruction holds only the high word of a double. */
static bool is_long_literal(const Decoder *decoder, const Op *op, Value value)
{
    return op->insn.unit == UNIT_FP64 && is_literal(decoder, value) &&
           (uint32_t)constant_of(decoder, value)->value;
}

/* Arithmetic has room for one constant, which on Hopper must be a literal. Others are loaded once. */
static void load_for_arithmetic(Loader *loader, Op *op, uint32_t block)
{
    bool has_room = true;
    for (const Value *use = op_uses(op); use < op_uses(op) + op->insn.src_count; use++) {
        if (loader->capability >= 90 && is_long_literal(loader->decoder, op, *use))
            load_in_block(loader, op, *use, block);
        if (use->kind != VALUE_CONSTANT || is_zero(loader->decoder, *use))
            continue;
        if (has_room && (loader->capability < 90 || is_literal(loader->decoder, *use))) {
            has_room = false;
        } else {
            load_once(loader, *use, block);
        }
    }
}

/* The halves of a pointer that a loop steps are added in any two registers, and then moved to a pair. */
static void pair_pointer(const Routine *routine, const Uses *uses, const LoopSpan *spans, Op *add,
                         uint32_t block)
{
    Value pointer = op_uses(add)[0];
    if (add->idiom != IDIOM_ADD || add->insn.slots != 2 || !same_register(add->values[0], pointer))
        return;
    LIST_EACH(reader, uses[pointer.index].readers) {
        if (!afford(routine, 1))
            return;
        if (span_has(spans[block], reader->block) && is_address_in(reader->op, pointer) &&
            !reader->op->insn.memory.offset) {
            add_helpers(add, 2);
            return;
        }
    }
}

/* A kernel loads its stack pointer, from Ampere on a descriptor of global memory, and on Hopper works out
 * where in its cluster its shared memory is. */
static unsigned start_slots(const Loader *loader)
{
    const Decoder *decoder = loader->decoder;
    bool has_shared = decoder->shared_bytes || decoder->dynamic_shared_align;
    return 1 + (loader->capability >= 80) + (loader->capability >= 90 && has_shared ? 3 : 0);
}

void charge_operands(const Decoder *decoder, Routine *routine)
{
    Loader loader = {decoder, decoder->config->gpu_compute_capability, NULL,
                     allocate(decoder->constants.count, sizeof(uint32_t))};
    Uses *uses = find_uses(routine);
    LoopSpan *spans = find_loop_spans(routine);
    for (uint32_t block = 0; block < routine->blocks.count; block++) {
        LIST_EACH(op, routine->blocks.items[block].ops) {
            /* An element's size has to make room for the array's address, which is usually a parameter. */
            if (is_free(op) && op->idiom == IDIOM_MULTIPLY_WIDE && loader.capability < 90)
                load_once(&loader, op_uses(op)[1], block);
            if (is_free(op))
                continue;
            if (op->idiom == IDIOM_ADD)
                pair_pointer(routine, uses, spans, op, block);
            if (!spans[block].last && !loader.outside && routine->function->is_kernel)
                add_helpers(op, start_slots(&loader));
            loader.outside = spans[block].last ? loader.outside : op;
            if (op->insn.flags & INSN_ACCESS)
                load_for_access(&loader, op, block);
            else if (op->idiom != IDIOM_NONE)
                load_for_arithmetic(&loader, op, block);
        }
    }
    free(spans);
    free_uses(routine, uses);
    free(loader.loaded_in);
}
