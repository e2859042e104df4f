/* The stages around a body's loop, each written once. An execute function is those that it may need. */
#include "isa/gcn/vector/numbers.h"
#include "isa/gcn/vector/operation.h"
#include "isa/gcn/vector/rows.h"

#include <fenv.h>

typedef struct {
    _Alignas(HOST_CACHE_LINE) uint32_t words[MAX_WORDS * WAVE_LANES];
} Rows;

/* What is known when an execute function is built. */
typedef struct {
    unsigned stages;
    VectorWidth width;
} Runner;

/* Sources */

ALWAYS_INLINE void spread(uint32_t *to, const uint32_t *scalar, unsigned words)
{
    uint32_t low = scalar[0];
    FOR_ALL(lane)
        to[lane] = low;
    if (words > 1) {
        uint32_t high = scalar[1];
        FOR_ALL(lane)
            to[WAVE_LANES + lane] = high;
    }
}

/* Returns the lanes that are to be written. */
static LaneMask shuffle_rows(uint32_t *to, const uint32_t *from, unsigned words, const Shuffle *shuffle,
                             LaneMask active)
{
    LaneMask sourced = shuffle->sourced;
    if (active != UINT64_MAX)
        FOR_EACH_LANE(lane, sourced & active)
            sourced &= ~((~active >> shuffle->from[lane] & 1) << lane);
    for (unsigned word = 0; word < words; word++, to += WAVE_LANES, from += WAVE_LANES) {
        for (size_t lane = 0; lane < WAVE_LANES; lane++)
            to[lane] = from[shuffle->from[lane]];
        FOR_EACH_LANE(lane, ~sourced)
            to[lane] = 0;
    }
    return shuffle->reads_zero ? shuffle->enabled : shuffle->enabled & sourced;
}

ALWAYS_INLINE void flush_rows(uint32_t *to, const uint32_t *from, OperandType type)
{
    if (type == TYPE_F64) {
        FOR_ALL(lane) {
            uint32_t normal = all_ones_if(from[WAVE_LANES + lane] & F64_EXPONENT >> 32);
            to[lane] = from[lane] & normal;
            to[WAVE_LANES + lane] = from[WAVE_LANES + lane] & (normal | F32_SIGN);
        }
    } else {
        uint32_t exponent = type == TYPE_F16 ? F16_EXPONENT : F32_EXPONENT,
                 sign = type == TYPE_F16 ? F16_SIGN : F32_SIGN;
        FOR_ALL(lane)
            to[lane] = from[lane] & (all_ones_if(from[lane] & exponent) | sign);
    }
}

ALWAYS_INLINE void select_part(uint32_t *to, const uint32_t *from, SourceModifiers with)
{
    uint32_t mask = low_bits_32(with.bits), sign = (mask ^ mask >> 1) & all_ones_if(with.is_signed);
    uint32_t kept = with.type == TYPE_U16 || with.type == TYPE_F16 ? 0xffff : UINT32_MAX;
    FOR_ALL(lane)
        to[lane] = (((from[lane] >> with.shift & mask) ^ sign) - sign) & kept;
}

ALWAYS_INLINE void change_signs(uint32_t *to, const uint32_t *from, unsigned words, SourceModifiers with,
                                VectorWidth width)
{
    if (words > 1) {
        copy_row(to, from, width);
        to += WAVE_LANES, from += WAVE_LANES;
    }
    FOR_ALL(lane)
        to[lane] = (from[lane] & with.keep) ^ with.flip;
}

/* The rows that a body reads: a register's own, or else in `buffer`. */
ALWAYS_INLINE const uint32_t *fetch(const Exec *x, const Operation *op, unsigned n, uint32_t *buffer,
                                    LaneMask *mask, uint32_t mode, Runner runner)
{
    const Source *source = &op->sources[n];
    const SourceModifiers *with = &op->modifiers[n];
    unsigned stages = source->stages & runner.stages;
    const uint32_t *rows = register_rows(x, source->offset);
    if (stages & STAGE_SPREAD) {
        spread(buffer, (const uint32_t *)(x->pools[source->pool] + source->offset), source->words);
        rows = buffer;
    }
    if (stages & (STAGE_SHUFFLE | STAGE_SELECT | STAGE_PICK_HALVES)) {
        if (stages & STAGE_SHUFFLE) {
            *mask &= shuffle_rows(buffer, rows, source->words, op->shuffle, x->mask);
            rows = buffer;
        }
        if (stages & STAGE_SELECT)
            select_part(buffer, rows, *with);
        if (stages & STAGE_PICK_HALVES) {
            unsigned low = with->shift, high = with->high_shift;
            FOR_ALL(lane)
                buffer[lane] = (rows[lane] >> low & 0xffff) | rows[lane] >> high << 16;
        }
        rows = buffer;
    }
    if (stages & STAGE_SIGNS) {
        change_signs(buffer, rows, source->words, *with, runner.width);
        rows = buffer;
    }
    if (runner.stages & STAGE_MODE && source->unflushed_by & ~mode) {
        flush_rows(buffer, rows, with->type);
        rows = buffer;
    }
    if (stages & STAGE_WIDEN)
        FOR_ALL(lane)
            // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the half was selected into the buffer
            buffer[lane] = f32_bits(half_to_f32(buffer[lane]));
    return rows;
}

/* Results */

/* Which NaN the host gives depends on the order in which its compiler put the operands. */
static void replace_nans(uint32_t *result, const uint32_t *const *sources, const Operation *op,
                         LaneMask suspects)
{
    bool wide = op->words > 1;
    uint64_t size = wide ? ~F64_SIGN : ~F32_SIGN, infinity = wide ? F64_EXPONENT : F32_EXPONENT;
    FOR_EACH_LANE(lane, suspects) {
        if (wide && (read_wide(result, lane) & size) <= infinity)
            continue;
        uint64_t nan = wide ? F64_INVALID : F32_INVALID;
        FOR_EACH_BIT(n, op->nan_sources) {
            uint64_t source = wide ? read_wide(sources[n], lane) : sources[n][lane];
            if ((source & size) > infinity) {
                nan = source;
                break;
            }
        }
        if (wide)
            write_wide(result, lane, nan | F64_QUIET);
        else
            result[lane] = (uint32_t)nan | F32_QUIET;
    }
}

/* It is not IEEE 754's arithmetic, so it does nothing in IEEE mode or where subnormals are kept. */
static void apply_omod(uint32_t *result, const Operation *op, uint32_t mode)
{
    if (mode & (MODE_IEEE |
                (op->type == TYPE_F32 ? MODE_KEEP_SUBNORMAL_RESULTS_32 : MODE_KEEP_SUBNORMAL_RESULTS_64)))
        return;
    float factor = op->omod == 3 ? 0.5f : 2.0f * op->omod;
    for (size_t lane = 0; lane < WAVE_LANES; lane++) {
        if (op->type == TYPE_F64) {
            double scaled = f64_from_bits(read_wide(result, lane)) * factor;
            WRITE_F64(fabs(scaled) < DBL_MIN ? 0 : scaled);
        } else {
            float scaled = f32_from_bits(result[lane]) * factor;
            WRITE_F32(fabsf(scaled) < FLT_MIN ? 0 : scaled);
        }
    }
}

ALWAYS_INLINE void clamp(uint32_t *result, OperandType type, uint32_t mode)
{
    bool passes_nan = !(mode & MODE_DX10_CLAMP);
    if (type == TYPE_U16) {
        FOR_ALL(lane)
            result[lane] = SMALLER(result[lane], UINT16_MAX);
    } else if (type == TYPE_I16) {
        FOR_ALL(lane)
            WRITE_I32(LARGER(SMALLER((int32_t)result[lane], INT16_MAX), INT16_MIN));
    } else if (type == TYPE_F64) {
        for (size_t lane = 0; lane < WAVE_LANES; lane++) {
            READ_F64(a, result);
            WRITE_F64(passes_nan && isnan(a) ? a : f64_saturate(a));
        }
    } else {
        uint32_t passed = all_ones_if(passes_nan);
        FOR_ALL(lane) {
            READ_F32(a, result);
            WRITE_U32(select_bits(all_ones_if(isnan(a)) & passed, f32_bits(a), f32_bits(f32_saturate(a))));
        }
    }
}

ALWAYS_INLINE void place(uint32_t *result, const uint32_t *old, const Operation *op)
{
    unsigned shift = op->shift;
    uint32_t mask = low_bits_32(op->bits),
             sign = (mask ^ mask >> 1) & all_ones_if(op->unused == UNUSED_SIGN_EXTEND);
    uint32_t preserved = ~(mask << shift) & all_ones_if(op->unused == UNUSED_PRESERVE);
    FOR_ALL(lane)
        result[lane] = (((result[lane] & mask) ^ sign) - sign) << shift | (old[lane] & preserved);
}

ALWAYS_INLINE void finish(uint32_t *result, const uint32_t *old, const Operation *op, uint32_t mode,
                          Runner runner)
{
    unsigned stages = op->stages & runner.stages;
    if (stages & (STAGE_OMOD | STAGE_CLAMP | STAGE_NARROW)) {
        if (stages & STAGE_OMOD)
            apply_omod(result, op, mode);
        if (stages & STAGE_CLAMP)
            clamp(result, op->type, mode);
        if (stages & STAGE_NARROW) {
            uint32_t overflow_mode = mode & (op->rounded_by | MODE_FP16_OVERFLOW);
            FOR_ALL(lane)
                result[lane] =
                    f32_to_half(f32_from_bits(result[lane]), largest_half(overflow_mode, result[lane]));
        }
    }
    if (runner.stages & STAGE_MODE && op->unflushed_by & ~mode)
        flush_rows(result, result, op->type);
    if (stages & STAGE_PLACE)
        place(result, old, op);
}

/* The whole of it. `destination` is where the result's register is, and `mask` the lanes to write there. */
ALWAYS_INLINE void perform(Exec *x, const Operation *op, uint32_t *destination, LaneMask mask, Runner runner)
{
    enum { AFTER_LOOP = STAGE_NANS | STAGE_OMOD | STAGE_CLAMP | STAGE_NARROW | STAGE_PLACE };
    Rows buffers[MAX_SOURCES], result;
    _Alignas(HOST_CACHE_LINE) uint32_t flags[WAVE_LANES];
    uint32_t mode = wave_of(x)->mode;
    unsigned stages = op->stages & runner.stages;
    const uint32_t *first = fetch(x, op, 0, buffers[0].words, &mask, mode, runner);
    const uint32_t *second = fetch(x, op, 1, buffers[1].words, &mask, mode, runner);
    const uint32_t *third = fetch(x, op, 2, buffers[2].words, &mask, mode, runner);
    if (stages & STAGE_MASK_IN)
        mask_to_row(flags, read_lane_mask(x, op->mask_in), runner.width);

    bool flushes = runner.stages & STAGE_MODE && op->unflushed_by & ~mode;
    if (!(stages & AFTER_LOOP) && !flushes && LIKELY(mask == UINT64_MAX)) {
        op->loop(destination, first, second, third, flags, mode);
    } else {
        op->loop(result.words, first, second, third, flags, mode);
        LaneMask suspects =
            stages & STAGE_NANS ? suspected_nans(result.words, op->words, runner.width) & mask : 0;
        if (UNLIKELY(suspects))
            replace_nans(result.words, (const uint32_t *[]){first, second, third}, op, suspects);
        finish(result.words, destination, op, mode, runner);
        for (size_t start = 0; start < op->words * WAVE_LANES; start += WAVE_LANES)
            store_row(destination + start, result.words + start, mask, runner.width);
    }

    if (stages & STAGE_MASK_OUT)
        write_lane_mask(x, op, row_signs(flags, runner.width), mask);
}

typedef void (*Performer)(Exec *x, const Operation *op, uint32_t *destination, LaneMask mask);

/* Any instruction in any mode */

/* Moves a register operand up by `index`. False if the kernel has no such register. */
static bool index_register(uint32_t *offset, unsigned words, uint32_t index, const Operation *op)
{
    bool exists = *offset / ROW_BYTES - SCALAR_ROWS + (uint64_t)index + words <= op->vgprs;
    *offset = exists ? *offset + index * ROW_BYTES : SCALAR_ROWS * ROW_BYTES;
    return exists;
}

/* Applies v_movrel's index, or that of GPR-index mode, where M0 also says which operands have it. A source
 * that is out of range is v0, and such a result is not written: returns false then. */
static bool index_registers(const Exec *x, Operation *op)
{
    enum { RESULT = 1 << MAX_SOURCES };
    uint32_t m0 = wave_sgprs(x)[SGPR_M0], index = m0 & 0xff, chosen = m0 >> 12;
    if (op->stages & STAGE_INDEX) {
        index = m0;
        chosen = (op->rules & INDEXED_SOURCE ? 1 : 0) | (op->rules & INDEXED_RESULT ? RESULT : 0);
    }
    for (unsigned n = 0; n < MAX_SOURCES; n++)
        if (op->modifiers[n].is_vgpr && chosen & (n == 2 && op->accumulates ? RESULT : 1u << n))
            index_register(&op->sources[n].offset, op->sources[n].words, index, op);
    return !(op->is_vgpr && chosen & RESULT) || index_register(&op->offset, op->words, index, op);
}

ALWAYS_INLINE void perform_packed(Exec *x, const Operation *op, LaneMask mask, Performer performer,
                                  VectorWidth width)
{
    /* The second element may read the register that the first is for. */
    Rows elements;
    bool halves = op->stages & STAGE_PLACE;
    uint32_t *destination = register_rows(x, op->offset);
    if (halves)
        copy_row(elements.words, destination, width);
    performer(x, &op[0], elements.words, halves ? mask : UINT64_MAX);
    if (halves)
        performer(x, &op[1], elements.words, mask);
    else
        performer(x, &op[1], register_rows(x, op[1].offset), mask);
    store_row(destination, elements.words, mask, width);
}

/* Directed rounding is the host's own, which IEEE 754 makes the same on all. */
static void run_unusually(Exec *x, const Operation *given, unsigned elements, Performer performer)
{
    static const int host_roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    uint32_t mode = wave_of(x)->mode;
    Operation op[2] = {*given};
    LaneMask mask = x->mask;
    for (unsigned element = 0; element < elements; element++) {
        op[element] = given[element];
        if ((given->stages & STAGE_INDEX || mode & MODE_GPR_INDEX) && !index_registers(x, &op[element]))
            mask = 0;
    }
    bool directed = mode & given->rounded_by;
    if (directed)
        fesetround(host_roundings[wave_rounding(mode, given->rounded_by)]);
    if (elements == 1)
        performer(x, op, register_rows(x, op->offset), mask);
    else
        perform_packed(x, op, mask, performer, VECTOR_BASELINE);
    if (directed)
        fesetround(FE_TONEAREST);
}

ALWAYS_INLINE void run_any(Exec *x, const Operation *op, unsigned elements, Performer performer,
                           VectorWidth width)
{
    if (UNLIKELY(wave_of(x)->mode & (op->rounded_by | MODE_GPR_INDEX) || op->stages & STAGE_INDEX))
        run_unusually(x, op, elements, performer);
    else if (elements == 1)
        performer(x, op, register_rows(x, op->offset), x->mask);
    else
        perform_packed(x, op, x->mask, performer, width);
}

/* The execute functions */

ALWAYS_INLINE void run_some(Exec *x, const Insn *in, ExecFn any, Runner runner)
{
    const Operation *op = in->details;
    if ((wave_of(x)->mode ^ USUAL_MODE) & op->heeded_mode)
        any(x, in);
    else
        perform(x, op, register_rows(x, op->offset), x->mask, runner);
}

/* Those that know few stages, the quickest first. */
#define QUICK_RUNNERS(X, ...)                                            \
    X(rows, 0, __VA_ARGS__)                                              \
    X(scalars, STAGE_SPREAD, __VA_ARGS__)                                \
    X(masks, STAGE_SPREAD | STAGE_MASK_IN | STAGE_MASK_OUT, __VA_ARGS__) \
    X(floats, STAGE_SPREAD | STAGE_SIGNS | STAGE_NANS, __VA_ARGS__)

#define AS_FUNCTION(name, stages, suffix, width, target)              \
    target static void run_##name##_##suffix(Exec *x, const Insn *in) \
    {                                                                 \
        run_some(x, in, run_any_##suffix, (Runner){stages, width});   \
    }

#define RUNNERS_OF_WIDTH(suffix, width, target)                                                         \
    target __attribute__((noinline)) static void perform_##suffix(Exec *x, const Operation *op,         \
                                                                  uint32_t *destination, LaneMask mask) \
    {                                                                                                   \
        perform(x, op, destination, mask, (Runner){~0u, width});                                        \
    }                                                                                                   \
    target static void run_any_##suffix(Exec *x, const Insn *in)                                        \
    {                                                                                                   \
        run_any(x, in->details, 1, perform_##suffix, width);                                            \
    }                                                                                                   \
    target static void run_packed_##suffix(Exec *x, const Insn *in)                                     \
    {                                                                                                   \
        run_any(x, in->details, 2, perform_##suffix, width);                                            \
    }                                                                                                   \
    QUICK_RUNNERS(AS_FUNCTION, suffix, width, target)

RUNNERS_OF_WIDTH(baseline, VECTOR_BASELINE, )
RUNNERS_OF_WIDTH(avx2, VECTOR_AVX2, TARGET_AVX2)
RUNNERS_OF_WIDTH(avx512, VECTOR_AVX512, TARGET_AVX512)

#define BY_WIDTH(name) ((ExecFn[]){run_##name##_baseline, run_##name##_avx2, run_##name##_avx512})

ExecFn operation_runner(const Operation *operation, VectorWidth width)
{
#define AS_CHOICE(name, known, ...)      \
    if (!(operation->stages & ~(known))) \
        return BY_WIDTH(name)[width];
    QUICK_RUNNERS(AS_CHOICE, 0)
    return BY_WIDTH(any)[width];
}

ExecFn packed_runner(VectorWidth width) { return BY_WIDTH(packed)[width]; }
