/* From a vector instruction to an Operation: finds its body, and the stages that its operands call for. */
#include "isa/gcn/vector/numbers.h"
#include "isa/gcn/vector/operation.h"

static Body own_body(const Opcode *opcode)
{
    const Body *tables[] = {gcn_integer_bodies, gcn_float_bodies, gcn_division_bodies};
    for (size_t table = 0; table < COUNT_OF(tables); table++)
        if (tables[table][opcode->id].loop || tables[table][opcode->id].like)
            return tables[table][opcode->id];
    return (Body){0};
}

/* With the loops and rules of those that it is like. */
static Body whole_body(const Opcode *opcode)
{
    Body body = own_body(opcode);
    for (const Opcode *like = body.like; like;) {
        Body other = own_body(like);
        body.loop = other.loop;
        body.clamped = other.clamped;
        body.rules |= other.rules;
        like = other.like;
    }
    return body;
}

static bool is_single_float(OperandType type)
{
    return type == TYPE_F16 || type == TYPE_F32 || type == TYPE_F64;
}

/* Bits of a register: a byte, a half or all. */
typedef struct {
    unsigned shift, bits;
} Part;

static Part half_part(bool high) { return (Part){high ? 16 : 0, 16}; }

static Part sdwa_part(SdwaSelect select)
{
    if (select < SELECT_WORD_0)
        return (Part){8 * select, 8};
    return select < SELECT_DWORD ? half_part(select == SELECT_WORD_1) : (Part){0, 32};
}

/* `single` is the bit of MODE for single precision. That for the others is two above. */
static uint8_t subnormal_bit(OperandType type, unsigned rules, unsigned single)
{
    if (type == TYPE_F32)
        return rules & FLUSHES ? 0 : single;
    return is_single_float(type) ? single << 2 : 0;
}

/* One source of one element. */
typedef struct {
    const Field *field;
    OperandType type;
    unsigned word; /* its first */
    Part part;
    bool negate;
} Reading;

static void add_source(Lowering *lowering, Operation *op, unsigned n, Reading reading)
{
    const Field *field = reading.field;
    OperandType type = reading.type;
    Operand operand = lower_field(lowering, field, reading.word);
    Source *source = &op->sources[n];
    *source = (Source){.offset = operand.offset, .pool = operand.pool, .words = type_words(type)};
    if (field->kind != FIELD_VGPR && field->kind != FIELD_AGPR)
        source->stages |= STAGE_SPREAD;
    else if (n == 0 && op->shuffle)
        source->stages |= STAGE_SHUFFLE;

    unsigned type_bits = SMALLER(8 * type_bytes(type), 32);
    uint32_t sign = 1u << (type_bits - 1);
    op->modifiers[n] = (SourceModifiers){
        .keep = field->absolute ? ~sign : UINT32_MAX,
        .flip = reading.negate ? sign : 0,
        .shift = reading.part.shift,
        .bits = SMALLER(reading.part.bits, type_bits),
        .is_signed = reading.part.bits < type_bits ? field->sign_extend : type == TYPE_I16,
        .type = type,
        .is_vgpr = field->kind == FIELD_VGPR,
    };
    if (op->modifiers[n].bits < 32)
        source->stages |= STAGE_SELECT;
    if (field->absolute || reading.negate)
        source->stages |= STAGE_SIGNS;
    if (type == TYPE_F16 && !(op->rules & HALF_BITS))
        source->stages |= STAGE_WIDEN;
    if (!(op->rules & READS_SUBNORMALS))
        source->unflushed_by = subnormal_bit(type, op->rules, MODE_KEEP_SUBNORMAL_INPUTS_32);
    if (is_single_float(type) && source->words == op->words)
        op->nan_sources |= 1u << n;
}

/* A dot product's source, of which op_sel and neg choose and negate each half. */
static void pick_halves(Operation *op, const Instruction *instruction, unsigned n)
{
    SourceModifiers *with = &op->modifiers[n];
    with->shift = half_part(instruction->op_sel >> n & 1).shift;
    with->high_shift = half_part(instruction->op_sel_hi >> n & 1).shift;
    with->flip =
        (instruction->src[n].negate ? F16_SIGN : 0) | (instruction->negate_hi >> n & 1 ? F32_SIGN : 0);
    if (with->shift || !with->high_shift)
        op->sources[n].stages |= STAGE_PICK_HALVES;
    if (with->flip)
        op->sources[n].stages |= STAGE_SIGNS;
}

static void add_result(Lowering *lowering, Operation *op, const Instruction *instruction, const Body *body,
                       OperandType type, unsigned word)
{
    op->type = type;
    op->words = type_words(type);
    op->offset = lower_field(lowering, &instruction->dst[0], word).offset;
    op->is_vgpr = instruction->dst[0].kind == FIELD_VGPR;
    op->unflushed_by = subnormal_bit(type, op->rules, MODE_KEEP_SUBNORMAL_RESULTS_32);
    if (is_single_float(type)) {
        op->rounded_by = !(op->rules & ROUNDED) ? 0 : type == TYPE_F32 ? MODE_ROUND_32 : MODE_ROUND_64;
        op->omod = instruction->omod;
        op->stages |= (op->rules & OWN_NANS ? 0 : STAGE_NANS) | (op->omod ? STAGE_OMOD : 0) |
                      (instruction->clamp ? STAGE_CLAMP : 0) | (type == TYPE_F16 ? STAGE_NARROW : 0);
    } else if (instruction->clamp && body->clamped) {
        op->loop = body->clamped->by_width[lowering->vector_width];
        op->stages |= type_bytes(type) == 2 ? STAGE_CLAMP : 0;
    }
}

static void place_result(Operation *op, Part part, SdwaUnused unused)
{
    op->shift = part.shift;
    op->bits = part.bits;
    op->unused = unused;
    if (part.bits < 32)
        op->stages |= STAGE_PLACE;
}

static void choose_place(const Lowering *lowering, Operation *op, const Instruction *instruction)
{
    bool high = op->rules & TO_HIGH_HALF || (instruction->encoding == ENCODING_VOP3 &&
                                             lowering->processor > GFX803 && instruction->op_sel & 8);
    bool keeps = high || (op->rules & KEEPS_HALF && lowering->processor > GFX803);
    if (instruction->is_sdwa && instruction->sdwa.dst != SELECT_DWORD)
        place_result(op, sdwa_part(instruction->sdwa.dst), instruction->sdwa.unused);
    else if (type_bytes(op->type) == 2)
        place_result(op, half_part(high), keeps ? UNUSED_PRESERVE : UNUSED_PAD);
}

static void read_mask(Operation *op, Operand mask)
{
    op->stages |= STAGE_MASK_IN;
    op->mask_in = mask;
}

static Reading plain_reading(const Instruction *instruction, unsigned n)
{
    const Field *field = &instruction->src[n];
    Reading reading = {field, instruction->opcode->src[n], .part = {0, 32}, .negate = field->negate};
    if (instruction->opcode->traits & TRAIT_MIXED && !(instruction->op_sel_hi >> n & 1))
        reading.type = TYPE_F32;
    if (instruction->is_sdwa && n < COUNT_OF(instruction->sdwa.src))
        reading.part = sdwa_part(instruction->sdwa.src[n]);
    else if (type_bytes(reading.type) == 2)
        reading.part = half_part(instruction->op_sel >> n & 1);
    return reading;
}

static void lower_plain(Lowering *lowering, Operation *op, const Instruction *instruction, const Body *body)
{
    const Opcode *opcode = instruction->opcode;
    if (opcode->dst != TYPE_MASK) {
        add_result(lowering, op, instruction, body, opcode->dst, 0);
        choose_place(lowering, op, instruction);
    }
    if (opcode->dst == TYPE_MASK || opcode->traits & TRAIT_CARRY_OUT) {
        op->stages |= STAGE_MASK_OUT;
        op->mask_out = lower_field(lowering, &instruction->dst[opcode->dst != TYPE_MASK], 0);
        op->writes_exec = opcode->traits & TRAIT_WRITES_EXEC;
    }
    for (unsigned n = 0; n < instruction->src_count; n++) {
        OperandType type = opcode->src[n];
        if (type == TYPE_MASK)
            read_mask(op, lower_field(lowering, &instruction->src[n], 0));
        else
            add_source(lowering, op, n, plain_reading(instruction, n));
        if (instruction->encoding == ENCODING_VOP3P && (type == TYPE_PK_F16 || type == TYPE_PK_I16))
            pick_halves(op, instruction, n);
    }
    if (op->accumulates)
        add_source(lowering, op, 2, (Reading){&instruction->dst[0], opcode->dst, .part = {0, 32}});
    if (op->rules & READS_VCC)
        read_mask(op, lower_sgpr(SGPR_VCC));
}

/* The low or the high element of a packed instruction, whose types are those of the one that it is like. */
static void lower_element(Lowering *lowering, Operation *op, const Instruction *instruction, const Body *body,
                          bool high)
{
    const Opcode *element = body->like;
    bool halves = type_bytes(element->dst) == 2, selects = instruction->encoding == ENCODING_VOP3P;
    add_result(lowering, op, instruction, body, element->dst, high && !halves);
    if (halves)
        place_result(op, half_part(high), UNUSED_PRESERVE);
    if (instruction->opcode->id == OP_v_pk_mov_b32) {
        /* Each word of the result has a source of its own. */
        add_source(
            lowering, op, 0,
            (Reading){&instruction->src[high], TYPE_U32, instruction->op_sel >> high & 1, .part = {0, 32}});
        return;
    }
    for (unsigned n = 0; n < instruction->src_count + op->accumulates; n++) {
        const Field *field = n < instruction->src_count ? &instruction->src[n] : &instruction->dst[0];
        bool upper = selects ? (high ? instruction->op_sel_hi : instruction->op_sel) >> n & 1 : high;
        bool negate = high ? instruction->negate_hi >> n & 1 : field->negate;
        add_source(lowering, op, n,
                   (Reading){field, element->src[n], upper && !halves,
                             halves ? half_part(upper) : (Part){0, 32}, negate});
    }
}

static void sum_up(Operation *op)
{
    op->heeded_mode = MODE_GPR_INDEX | op->rounded_by | op->unflushed_by;
    for (unsigned n = 0; n < MAX_SOURCES; n++) {
        op->stages |= op->sources[n].stages;
        op->heeded_mode |= op->sources[n].unflushed_by;
    }
    if (op->rules & (INDEXED_SOURCE | INDEXED_RESULT))
        op->stages |= STAGE_INDEX;
}

static ExecFn quickest_runner(const Lowering *lowering, Operation *op, const Loops *loops)
{
    VectorWidth width = lowering->vector_width;
    op->staged = operation_runner(op, width);
    bool direct =
        loops->direct[width] && op->loop == loops->by_width[width] && !(op->stages & ~DIRECT_STAGES);
    return direct ? loops->direct[width] : op->staged;
}

/* A packed instruction as two plain ones. Indexing could make the second read the first's result. */
typedef struct {
    Insn elements[2], whole;
} Split;

static void exec_split(Exec *x, const Insn *in)
{
    const Split *split = in->details;
    if (UNLIKELY(wave_of(x)->mode & MODE_GPR_INDEX)) {
        split->whole.exec(x, &split->whole);
        return;
    }
    split->elements[0].exec(x, &split->elements[0]);
    split->elements[1].exec(x, &split->elements[1]);
}

static bool reads_result_of(const Operation *reader, const Operation *writer)
{
    for (const Source *source = reader->sources; source < reader->sources + MAX_SOURCES; source++)
        if (source->pool == POOL_REGISTERS && source->offset == writer->offset)
            return true;
    return false;
}

static void run_as_packed(Lowering *lowering, Insn *in, Operation *op, const Loops *loops)
{
    in->exec = packed_runner(lowering->vector_width);
    bool high_first = reads_result_of(&op[1], &op[0]);
    if (op->stages & STAGE_PLACE || (high_first && reads_result_of(&op[0], &op[1])))
        return;
    Split split = {.whole = *in};
    for (unsigned element = 0; element < 2; element++)
        split.elements[element ^ high_first] =
            (Insn){.exec = quickest_runner(lowering, &op[element], loops), .details = &op[element]};
    in->exec = exec_split;
    in->details = arena_copy(lowering->arena, &split, 1, sizeof split);
}

static unsigned add_rows(Lowering *lowering, Operand *rows, unsigned count, const Field *field)
{
    if (field->kind == FIELD_VGPR || field->kind == FIELD_AGPR)
        for (unsigned word = 0; word < field->words; word++)
            rows[count++] = lower_field(lowering, field, word);
    return count;
}

void list_rows(Lowering *lowering, const Instruction *instruction, Insn *in, bool reads_result)
{
    enum { MOST_ROWS = 32 }; /* of a matrix */
    Operand dst[MOST_ROWS], src[(MAX_SOURCES + 1) * MOST_ROWS];
    unsigned dst_count = instruction->dst_count ? add_rows(lowering, dst, 0, &instruction->dst[0]) : 0;
    unsigned src_count = 0;
    for (unsigned n = 0; n < instruction->src_count; n++)
        src_count = add_rows(lowering, src, src_count, &instruction->src[n]);
    if (reads_result)
        src_count = add_rows(lowering, src, src_count, &instruction->dst[0]);
    lower_operands(lowering, in, dst, dst_count, src, src_count);
}

static bool is_vector_field(const Field *field)
{
    return field->kind == FIELD_VGPR || field->kind == FIELD_AGPR;
}

/* The encodings can name registers that an instruction has no way to use. */
static bool check_kinds(const Lowering *lowering, const Instruction *instruction)
{
    const Opcode *opcode = instruction->opcode;
    for (unsigned n = 0; n < instruction->dst_count; n++) {
        bool scalar = n > 0 || opcode->dst == TYPE_MASK || opcode->traits & TRAIT_SCALAR_DST;
        if (scalar ? instruction->dst[n].kind != FIELD_SGPR : !is_vector_field(&instruction->dst[n]))
            return fail(lowering->error, ERROR_INVALID, "a result of %s must be in %s registers",
                        opcode->name, scalar ? "scalar" : "vector");
    }
    for (unsigned n = 0; n < instruction->src_count; n++)
        if (opcode->src[n] == TYPE_B128 && (!is_vector_field(&instruction->src[n]) ||
                                            instruction->src[n].negate || instruction->src[n].absolute))
            return fail(lowering->error, ERROR_INVALID,
                        "the sums of %s must be vector registers without modifiers", opcode->name);
    return true;
}

bool lower_vector(Lowering *lowering, const Instruction *instruction, Insn *in)
{
    const Opcode *opcode = instruction->opcode;
    if (!check_kinds(lowering, instruction))
        return false;
    if (opcode->id == OP_v_mqsad_u32_u8 && instruction->clamp)
        return fail(lowering->error, ERROR_UNSUPPORTED, "its clamp is not supported");
    if (opcode->matrix.size)
        return lower_matrix_product(lowering, instruction, in);
    if (lower_lane_move(lowering, instruction, in))
        return true;

    Operation first = {.vgprs = lowering->vgprs};
    Body body = opcode->dst == TYPE_MASK ? comparison_body(opcode, &first.inverts_mask) : whole_body(opcode);
    if (!body.loop)
        return fail(lowering->error, ERROR_UNSUPPORTED, "%s is for graphics, which is not supported",
                    opcode->name);
    first.shuffle = instruction->is_dpp ? lower_dpp(lowering, instruction) : NULL;
    if (instruction->is_dpp && !first.shuffle)
        return false;
    first.loop = body.loop->by_width[lowering->vector_width];
    first.rules = body.rules;
    first.accumulates = opcode->traits & TRAIT_READS_DST && instruction->src_count < MAX_SOURCES;

    bool packed = body.like && type_bytes(opcode->dst) == 2 * type_bytes(body.like->dst) &&
                  opcode->src[0] == opcode->dst;
    Operation *op = arena_allocate(lowering->arena, 1 + packed, sizeof *op);
    for (unsigned element = 0; element <= packed; element++) {
        op[element] = first;
        if (packed)
            lower_element(lowering, &op[element], instruction, &body, element);
        else
            lower_plain(lowering, op, instruction, &body);
        sum_up(&op[element]);
    }
    in->details = op;
    if (packed)
        run_as_packed(lowering, in, op, body.loop);
    else
        in->exec = quickest_runner(lowering, op, body.loop);
    list_rows(lowering, instruction, in, first.accumulates || (!packed && op->unused == UNUSED_PRESERVE));
    return true;
}
