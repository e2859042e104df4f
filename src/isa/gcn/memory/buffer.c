/* MUBUF and MTBUF: accesses through a descriptor. Out of its range a load gives zeros and a store does
 * nothing.
 *
 * Scratch memory is a buffer that is swizzled by word and lane. That is how local memory is laid out, so its
 * descriptor's base is an offset in the wavefront's local memory. */
#include "isa/gcn/memory/buffer_descriptor.h"
#include "isa/gcn/memory/format.h"
#include "isa/gcn/memory/to_shared.h"

typedef struct {
    Plan plan;
    Insn scratch_move;
    Processor processor;
    bool has_index, has_offset, is_to_shared;
    bool has_own_format; /* else a converting access takes the descriptor's */
    Format format;
    Conversion conversion;
    unsigned word_count; /* 0 unless its words are checked for range and swizzled one by one */
    Insn words[];
} BufferPlan;

static bool is_scratch(const Buffer *buffer)
{
    return buffer->is_swizzled && buffer->adds_lane && buffer->index_stride == WAVE_LANES &&
           buffer->base < WINDOW_BYTES;
}

/* A buffer as one instruction sees it. */
typedef struct {
    Buffer buffer;
    uint32_t scalar_offset;
    uint32_t indices[WAVE_LANES], offsets[WAVE_LANES];
} View;

static void open_view(const Exec *x, const BufferPlan *plan, View *view)
{
    const uint32_t *rows = operand_lanes(x, plan->plan.address);
    view->buffer = buffer_of(scalar_words(x, plan->plan.base), plan->processor);
    view->scalar_offset = scalar_word(x, plan->plan.scalar);
    for (unsigned lane = 0; lane < WAVE_LANES; lane++) {
        view->indices[lane] = (plan->has_index ? rows[lane] : 0) + (view->buffer.adds_lane ? lane : 0);
        view->offsets[lane] =
            (plan->has_offset ? rows[plan->has_index * WAVE_LANES + lane] : 0) + (uint32_t)plan->plan.offset;
    }
}

/* The processors differ in when `records` counts bytes, and in whether the scalar offset uses them up. */
static bool is_in_range(const BufferPlan *plan, const View *view, uint64_t index, uint64_t end)
{
    const Buffer *buffer = &view->buffer;
    if (buffer->adds_lane && !plan->has_index)
        return true;
    if (plan->processor != GFX803)
        return buffer->stride && plan->has_index ? index < buffer->records : end <= buffer->records;
    if (buffer->stride && buffer->is_swizzled)
        return index < buffer->records && (!plan->has_index || end <= buffer->stride);
    return index * buffer->stride + end + view->scalar_offset <= buffer->records;
}

static uint64_t offset_in(const Buffer *buffer, uint64_t index, uint64_t offset)
{
    uint64_t element = buffer->element_bytes, group = buffer->index_stride;
    if (!buffer->is_swizzled)
        return index * buffer->stride + offset;
    return (index / group * buffer->stride + offset / element * element) * group + index % group * element +
           offset % element;
}

/* Leaves the addresses of `size` bytes, `skipped` bytes into each lane's access. Returns the lanes in range.
 */
static LaneMask place_lanes(Exec *x, const BufferPlan *plan, const View *view, unsigned skipped,
                            unsigned size)
{
    LaneMask inside = 0;
    FOR_EACH_LANE(lane, x->mask) {
        uint64_t index = view->indices[lane], offset = (uint64_t)view->offsets[lane] + skipped;
        inside |= (LaneMask)is_in_range(plan, view, index, offset + size) << lane;
        x->access.address[lane] =
            view->buffer.base + view->scalar_offset + offset_in(&view->buffer, index, offset);
    }
    return inside;
}

static void access_by_lane(Exec *x, const BufferPlan *plan)
{
    View view;
    open_view(x, plan, &view);
    unsigned size = access_bytes(&plan->plan.move);
    LaneMask inside = place_lanes(x, plan, &view, 0, size);
    if (!plan->word_count || (inside == x->mask && !view.buffer.is_swizzled)) {
        if (plan->is_to_shared)
            load_zeros_to_shared(x, &plan->plan, x->mask & ~inside);
        move_inside(x, &plan->plan.move, inside);
        return;
    }
    /* The timing model sees the first word's addresses. */
    bool deferred = false;
    for (unsigned word = plan->word_count; word-- && x->warp->state != WARP_FAULTED;) {
        move_inside(x, &plan->words[word], place_lanes(x, plan, &view, 4 * word, 4));
        deferred |= x->access.deferred;
    }
    x->access.deferred = deferred;
}

/* Whether the addresses that have been gathered are surely in the range of a buffer that is plain bytes. */
ALWAYS_INLINE bool all_in_range(const Exec *x, const Buffer *buffer)
{
    Address highest = x->access.address[0] | x->access.spread;
    if (highest + x->access.bytes <= buffer->base + buffer->records)
        return true;
    highest = 0;
    for (unsigned lane = 0; lane < WAVE_LANES; lane++)
        highest = max_u64(highest, x->access.address[lane]);
    return highest + x->access.bytes <= buffer->base + buffer->records;
}

ALWAYS_INLINE void access_buffer(Exec *x, const Insn *in)
{
    const BufferPlan *plan = in->memory.details;
    Buffer buffer = buffer_of(scalar_words(x, plan->plan.base), plan->processor);
    Address start = buffer.base + scalar_word(x, plan->plan.scalar);
    bool is_local = is_scratch(&buffer);
    if (plan->has_index || plan->is_to_shared || (!is_local && (buffer.is_swizzled || buffer.adds_lane))) {
        access_by_lane(x, plan);
        return;
    }
    Address first = (is_local ? start / WAVE_LANES : start) + (uint32_t)plan->plan.offset;
    Address kept_bits = is_local ? UINT32_MAX : UINT64_MAX;
    access_begin(&x->access, access_bytes(in));
    if (plan->has_offset)
        gather_addresses(x, operand_lanes(x, plan->plan.address), BASES_NARROW, first, kept_bits);
    else
        gather_one_address(x, first & kept_bits);
    if (is_local)
        run_move(x, &plan->scratch_move);
    else if (all_in_range(x, &buffer))
        run_move(x, &plan->plan.move);
    else
        access_by_lane(x, plan);
}

VECTOR_LOOP(plain, access_buffer(x, in));

static void exec_converting(Exec *x, const Insn *in)
{
    const BufferPlan *plan = in->memory.details;
    const uint32_t *words = scalar_words(x, plan->plan.base);
    Format described = {get_bits(words, buffer_data_format), get_bits(words, buffer_number_format),
                        get_bits(words, buffer_picks)};
    Format format = plan->has_own_format ? plan->format : described;
    unsigned size = format_bytes(format);
    if (!size && format.data != DATA_INVALID) {
        format_fault(x, format);
        return;
    }
    View view;
    open_view(x, plan, &view);
    conversion_run(x, &plan->conversion, format, size ? place_lanes(x, plan, &view, 0, size) : 0);
}

bool lower_buffer_access(Lowering *lowering, const Instruction *instruction, Insn *in)
{
    const Opcode *opcode = instruction->opcode;
    if (opcode->id == OP_buffer_store_lds_dword)
        return fail(lowering->error, ERROR_UNSUPPORTED, "stores from the LDS are not supported");
    const Field *data = in->flags & INSN_LOAD ? NULL : &instruction->src[0];
    const Field *address = &instruction->src[data ? 1 : 0];
    if (address[1].kind != FIELD_SGPR)
        return fail(lowering->error, ERROR_INVALID, "its descriptor is not in scalar registers");
    bool converts = opcode->traits & TRAIT_FORMAT;
    unsigned words = opcode->elements > 1 && !converts ? opcode->elements : 0;
    BufferPlan *plan = plan_create(lowering, instruction, in, sizeof *plan + words * sizeof(Insn));
    plan->processor = lowering->processor;
    plan->has_index = instruction->idxen;
    plan->has_offset = instruction->offen;
    plan->is_to_shared = instruction->lds;
    if (address->kind != FIELD_NONE)
        plan->plan.address = lower_field(lowering, address, 0);
    plan->plan.base = lower_field(lowering, address + 1, 0);
    plan->plan.scalar = lower_field(lowering, address + 2, 0);
    plan_move(lowering, instruction, data, SPACE_GLOBAL, &plan->plan.move);
    plan->scratch_move = plan->plan.move;
    plan->scratch_move.memory.space = SPACE_LOCAL;
    plan->word_count = words;
    for (unsigned word = 0; word < words; word++)
        plan->words[word] = part_of_move(lowering, &plan->plan.move, word, words);
    in->exec = converts ? exec_converting : plain.by_width[lowering->vector_width];
    if (converts) {
        plan->has_own_format = instruction->encoding == ENCODING_MTBUF;
        plan->format = (Format){instruction->data_format, instruction->number_format,
                                format_plain_picks(instruction->data_format)};
        plan->conversion = (Conversion){
            plan->plan.move, components_of(lowering->processor, (unsigned)low_bits(opcode->elements),
                                           opcode->traits & TRAIT_D16, opcode->traits & TRAIT_HIGH)};
    }
    return !instruction->lds || plan_load_to_shared(lowering, instruction, &plan->plan);
}
