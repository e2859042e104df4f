/* suld, sust and sured. Each becomes an op that finds the tiled address, and an ordinary access to it.
 *
 * Which access that is may depend on the surface's format, so there can be several cases. The op sets the
 * predicate of the one that applies, and of none in a lane that is out of range. */
#include "exec/texture/texel.h"
#include "exec/warp.h"
#include "isa/ptx/ops/atomics.h"
#include "isa/ptx/texture/operands.h"

typedef enum { OUTSIDE_TRAPS, OUTSIDE_CLAMPS, OUTSIDE_IS_ZERO } OutsideRule;

typedef enum {
    CASES_NONE,
    CASES_BY_SIGN, /* unsigned, signed */
    CASES_BY_SIZE, /* of a texel, as a power of two; the op also packs a colour into one */
} Cases;

enum { MAX_CASES = 5, TEXEL_WORDS = 4 };
static const unsigned case_counts[] = {1, 2, MAX_CASES};

/* The op's destinations are the address, the predicates and the packed texel. Its sources are the handle,
 * whether the instruction's guard holds, the layer, the coordinates and the colour. */
typedef union {
    uint32_t variant;
    struct {
        unsigned dimensions : 2, layered : 1, rule : 2, cases : 2;
        unsigned bytes : 6;  /* of the access, unless it is a texel's */
        unsigned scaled : 1; /* x counts accesses and not bytes */
        unsigned guard_negated : 1;
    };
} SurfaceForm;

/* Returns 0 for a place that is out of range, unless it is clamped. */
static Address locate(Exec *x, const Insn *in, unsigned lane, const TexelImage *image,
                      const ImageLevel *level)
{
    SurfaceForm form = {in->variant};
    const Operand *next = in->src + 2;
    int64_t texel = texel_bytes(image->format), bytes = form.cases == CASES_BY_SIZE ? texel : form.bytes;
    int64_t at[3] = {0, 0, form.layered ? words_of(x, *next++)[lane] : 0};
    for (unsigned axis = 0; axis < form.dimensions; axis++)
        at[axis] = (int32_t)words_of(x, *next++)[lane];
    at[0] *= form.scaled ? bytes : 1;

    int64_t last[3] = {(level->size[0] * texel / bytes - 1) * bytes, level->size[1] - 1, level->slices - 1};
    for (unsigned axis = 0; axis < 3; axis++) {
        if (LIKELY(at[axis] >= 0 && at[axis] <= last[axis]))
            continue;
        if (form.rule == OUTSIDE_TRAPS)
            warp_fault(x, FAULT_ILLEGAL_ADDRESS, lane,
                       "illegal address: byte %lld of row %lld of slice %lld is outside a surface of %u by "
                       "%u by %u texels of %u bytes",
                       (long long)at[0], (long long)at[1], (long long)at[2], level->size[0], level->size[1],
                       level->slices, (unsigned)texel);
        if (form.rule != OUTSIDE_CLAMPS || last[axis] < 0)
            return 0;
        at[axis] = at[axis] < 0 ? 0 : last[axis];
    }
    return level->base + (uint64_t)at[2] * level->slice_pitch +
           tiled_row((uint64_t)at[1], level->row_pitch, level->tile_shift) +
           tiled_column((uint64_t)at[0], level->tile_shift);
}

static void pack_texel(const Exec *x, const Insn *in, unsigned lane, TexelFormat format)
{
    Colour colour;
    uint32_t packed[TEXEL_WORDS] = {0};
    for (unsigned channel = 0; channel < 4; channel++)
        colour.bits[channel] = words_of(x, in->src[in->src_count - 4 + channel])[lane];
    texel_encode(format, &colour, (uint8_t *)packed);
    for (unsigned word = 0; word < TEXEL_WORDS; word++)
        words_of(x, in->dst[1 + MAX_CASES + word])[lane] = packed[word];
}

static void set_case(const Exec *x, const Insn *in, unsigned lane, unsigned chosen)
{
    for (unsigned index = 0; index < case_counts[((SurfaceForm){in->variant}).cases]; index++)
        words_of(x, in->dst[1 + index])[lane] = index == chosen;
}

static void locate_lanes(Exec *x, const Insn *in, LaneMask lanes)
{
    const Descriptor *surface = lane_bound_descriptor(x, in->src[0], lowest_bit(lanes), DESCRIPTOR_SURFACE);
    if (!surface)
        return;
    const TexelImage *image = &surface->image;
    ImageLevel level = image_level(image, 0);
    if (!image_level_region(image, &level, x->launch->memory)) {
        fault_freed_image(x, in->src[0], lowest_bit(lanes), DESCRIPTOR_SURFACE);
        return;
    }
    Cases cases = ((SurfaceForm){in->variant}).cases;
    unsigned chosen = cases == CASES_BY_SIZE ? lowest_bit(texel_bytes(image->format))
                                             : cases == CASES_BY_SIGN && image->format.kind == CHANNEL_SIGNED;
    FOR_EACH_LANE(lane, lanes) {
        Address address = locate(x, in, lane, image, &level);
        if (x->warp->state == WARP_FAULTED)
            return;
        if (cases == CASES_BY_SIZE)
            pack_texel(x, in, lane, image->format);
        ((Address *)operand_lanes(x, in->dst[0]))[lane] = address;
        set_case(x, in, lane, address ? chosen : MAX_CASES);
    }
}

static void exec_locate(Exec *x, const Insn *in)
{
    LaneMask guard = predicate_mask(x, in->src[1]);
    LaneMask left = x->mask & (((SurfaceForm){in->variant}).guard_negated ? ~guard : guard);
    FOR_EACH_LANE(lane, x->mask & ~left)
        set_case(x, in, lane, MAX_CASES);
    while (left && x->warp->state != WARP_FAULTED) {
        LaneMask lanes = lanes_sharing_handle(x, in->src[0], left);
        locate_lanes(x, in, lanes);
        left &= ~lanes;
    }
}

typedef struct {
    SurfaceForm form;
    Geometry geometry;
    bool formatted;
    PtxType type;
    MemoryOp memory;
    Value address, applies[MAX_CASES], packed[TEXEL_WORDS];
} SurfaceAccess;

static SurfaceAccess take_access(Lowering *l)
{
    SurfaceAccess access = {.form = {0}, .geometry = take_geometry(l), .formatted = take(l, "p")};
    if (access.geometry.cube || (!access.formatted && !take(l, "b")))
        invalid(l, "it needs .b or .p, and a geometry that is not a cube");
    int rule = take_choice(l, "trap|clamp|zero");
    unsigned elements = 1U << (take_choice(l, "v2|v4") + 1);
    access.type = take_type(l);
    unsigned bytes = ptx_types[access.type].bits / 8;
    if (bytes == 0 || bytes > sizeof(uint64_t) || bytes * elements > TEXEL_WORDS * sizeof(uint32_t))
        invalid(l, "a surface cannot be accessed as this type");
    access.memory =
        (MemoryOp){.space = SPACE_GLOBAL, .element_bytes = (uint8_t)bytes, .elements = (uint8_t)elements};
    access.form.dimensions = access.geometry.dimensions;
    access.form.layered = access.geometry.layered;
    access.form.rule = rule < 0 ? OUTSIDE_TRAPS : rule;
    access.form.bytes = bytes * elements;
    access.form.scaled = access.formatted;
    return access;
}

static void emit_locate(Lowering *l, SurfaceAccess *access, const PtxOperand *place, const PtxOperand *colour)
{
    const PtxOperand *items = expect_items(l, place, 2, 2);
    if (!items)
        return;
    Values values = {0};
    add_value(l, &values, access->address = temporary(l, WIDTH_WIDE));
    for (unsigned index = 0; index < case_counts[access->form.cases]; index++)
        add_value(l, &values, access->applies[index] = temporary(l, WIDTH_PREDICATE));
    for (unsigned word = 0; colour && word < TEXEL_WORDS; word++)
        add_value(l, &values, access->packed[word] = temporary(l, WIDTH_NARROW));
    unsigned dst_count = values.count;

    const PtxInstruction *written = l->instruction;
    access->form.guard_negated = written->guarded && written->guard_negated;
    add_value(l, &values, handle_source(l, &items[0]));
    add_value(l, &values,
              written->guarded
                  ? source(l, &(PtxOperand){.kind = OPERAND_REGISTER, .reg = written->guard}, TYPE_PRED)
                  : literal(l, WIDTH_PREDICATE, true));
    add_coordinates(l, &values, &items[1], access->geometry, TYPE_S32);
    if (colour)
        add_sources(l, &values, colour, TYPE_B32, access->memory.elements);
    for (unsigned channel = access->memory.elements; colour && channel < 4; channel++)
        add_value(l, &values, literal(l, WIDTH_NARROW, 0));
    Op *op = emit(l, exec_locate, UNIT_INT, values.values, dst_count, values.count - dst_count);
    free_of_charge(l, op)->insn.variant = access->form.variant;
}

static void emit_case(Lowering *l, const SurfaceAccess *access, unsigned index, uint32_t flags,
                      const Values *values)
{
    if (l->failed)
        return;
    unsigned dst_count = flags & INSN_LOAD ? values->count - 1 : 0;
    Op *op = emit_access(l, flags | INSN_GUARDED, access->memory, values->values, dst_count,
                         values->count - dst_count);
    op->values[values->count] = access->applies[index];
}

void lower_surface_load(Lowering *l)
{
    uint32_t flags = INSN_LOAD | (take(l, "cg|cv") ? INSN_DEVICE_SCOPE : 0);
    take(l, "ca|cs");
    SurfaceAccess access = take_access(l);
    if (access.formatted)
        invalid(l, "a load cannot be formatted");
    const PtxOperand *operands = expect_operands(l, 2, 2);
    if (!operands)
        return;
    emit_locate(l, &access, &operands[1], NULL);
    Values values = {0};
    add_destinations(l, &values, &operands[0], access.type, access.memory.elements);
    /* For the lanes that are out of range. It also shows later passes that the old values are dead. */
    for (unsigned index = 0; index < values.count; index++)
        guarded(l, free_of_charge(
                       l, emit_copy(l, values.values[index], literal(l, values.values[index].width, 0))));
    add_value(l, &values, access.address);
    emit_case(l, &access, 0, flags, &values);
}

static void emit_formatted_store(Lowering *l, SurfaceAccess *access, const PtxOperand *operands,
                                 uint32_t flags)
{
    if (access->type != TYPE_B32)
        invalid(l, "a formatted store must be .b32");
    access->form.cases = CASES_BY_SIZE;
    emit_locate(l, access, &operands[0], &operands[1]);
    for (unsigned index = 0; index < MAX_CASES; index++) {
        access->memory.element_bytes = (uint8_t)min_u64(bit(index), sizeof(uint32_t));
        access->memory.elements = (uint8_t)divide_up(bit(index), sizeof(uint32_t));
        Values values = {{access->address}, 1};
        for (unsigned word = 0; word < access->memory.elements; word++)
            add_value(l, &values, access->packed[word]);
        emit_case(l, access, index, flags, &values);
    }
}

void lower_surface_store(Lowering *l)
{
    uint32_t flags = INSN_STORE | (take(l, "cg|wt") ? INSN_DEVICE_SCOPE : 0);
    take(l, "wb|cs");
    SurfaceAccess access = take_access(l);
    const PtxOperand *operands = expect_operands(l, 2, 2);
    if (!operands)
        return;
    if (access.formatted) {
        emit_formatted_store(l, &access, operands, flags);
        return;
    }
    emit_locate(l, &access, &operands[0], NULL);
    Values values = {{access.address}, 1};
    add_sources(l, &values, &operands[1], access.type, access.memory.elements);
    emit_case(l, &access, 0, flags, &values);
}

void lower_surface_reduction(Lowering *l)
{
    static const char *const operations[] = {"and", "or", "add", "min", "max"};
    enum { FIRST_ARITHMETIC = 2 };
    int operation = take_choice(l, "and|or|add|min|max");
    SurfaceAccess access = take_access(l);
    if (operation < 0 || access.memory.elements > 1 || ptx_types[access.type].kind == KIND_FLOAT)
        invalid(l, "there is no such reduction");
    const PtxOperand *operands = expect_operands(l, 2, 2);
    if (!operands || operation < 0)
        return;
    PtxType types[2] = {access.type, access.type};
    unsigned cases = 1;
    if (access.formatted && operation >= FIRST_ARITHMETIC &&
        (access.type == TYPE_B32 || access.type == TYPE_B64)) {
        access.form.cases = CASES_BY_SIGN;
        cases = COUNT_OF(types);
        types[0] = access.type == TYPE_B32 ? TYPE_U32 : TYPE_U64;
        types[1] = access.type == TYPE_B32 ? TYPE_S32 : TYPE_S64;
    }
    emit_locate(l, &access, &operands[0], NULL);
    Values values = {{access.address}, 1};
    add_sources(l, &values, &operands[1], access.type, 1);
    for (unsigned index = 0; index < cases; index++) {
        access.memory.atomic = ptx_atomic_operation(operations[operation], types[index], SPACE_GLOBAL);
        if (!access.memory.atomic)
            invalid(l, "there is no such reduction");
        emit_case(l, &access, index, INSN_ATOMIC | INSN_ORDERED | INSN_DEVICE_SCOPE, &values);
    }
}
