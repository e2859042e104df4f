/* Comparisons. Only the lower half of a type's conditions have a loop: the others are their inverses. */
#include "isa/gcn/vector/direct.h"

#define COMPARISON(name, type, ...) ROW_LOOP(name, MAP_ROWS((MASK, type, type), __VA_ARGS__))
#define COMMON_COMPARISON(name, type, ...) \
    DIRECT_ROW_LOOP(name, (MASK, type, type), true, MAP_ROWS((MASK, type, type), __VA_ARGS__))

ROW_LOOP(never, FOR_ALL(lane) WRITE_MASK(false));

#define INTEGER_COMPARISONS(type, equal)             \
    COMMON_COMPARISON(less_##type, type, a < b);     \
    COMMON_COMPARISON(at_most_##type, type, a <= b); \
    static const Loops *const type##_loops[] = {&never, &less_##type, &equal, &at_most_##type}

#define FLOAT_COMPARISONS(type, ORDER)                                                              \
    ORDER(less_##type, type, a < b);                                                                \
    COMPARISON(equal_##type, type, a == b);                                                         \
    COMPARISON(at_most_##type, type, a <= b);                                                       \
    ORDER(greater_##type, type, a > b);                                                             \
    COMPARISON(unequal_##type, type, (a < b) | (a > b));                                            \
    COMPARISON(at_least_##type, type, a >= b);                                                      \
    COMPARISON(ordered_##type, type, !isunordered(a, b));                                           \
    static const Loops *const type##_loops[] = {&never,           &less_##type,    &equal_##type,   \
                                                &at_most_##type,  &greater_##type, &unequal_##type, \
                                                &at_least_##type, &ordered_##type}

COMMON_COMPARISON(equal_32, U32, a == b);
INTEGER_COMPARISONS(I32, equal_32);
INTEGER_COMPARISONS(U32, equal_32);
FLOAT_COMPARISONS(F32, COMMON_COMPARISON);
FLOAT_COMPARISONS(F64, COMPARISON);

/* 64-bit integers go by their words, which spares putting them together. */
#define WIDE_COMPARISON(name, High, ...)                                                  \
    DIRECT_ROW_LOOP(                                                                      \
        name, (MASK, U64, U64), true, FOR_ALL(lane) {                                     \
            High a = (High)first[WAVE_LANES + lane], b = (High)second[WAVE_LANES + lane]; \
            WRITE_MASK(__VA_ARGS__);                                                      \
        })

WIDE_COMPARISON(equal_64, uint32_t, (a == b) & (first[lane] == second[lane]));
WIDE_COMPARISON(less_I64, int32_t, (a < b) | ((a == b) & (first[lane] < second[lane])));
WIDE_COMPARISON(less_U64, uint32_t, (a < b) | ((a == b) & (first[lane] < second[lane])));
WIDE_COMPARISON(at_most_I64, int32_t, (a < b) | ((a == b) & (first[lane] <= second[lane])));
WIDE_COMPARISON(at_most_U64, uint32_t, (a < b) | ((a == b) & (first[lane] <= second[lane])));
static const Loops *const I64_loops[] = {&never, &less_I64, &equal_64, &at_most_I64};
static const Loops *const U64_loops[] = {&never, &less_U64, &equal_64, &at_most_U64};

/* `classes` has a bit for a signalling and for a quiet NaN, and then for each kind of number from minus to
 * plus infinity. `top` is the number's word with its sign, and the others are its format's fields in that
 * word. */
ALWAYS_INLINE bool is_in_class(uint32_t top, uint32_t rest, uint32_t classes, uint32_t sign,
                               uint32_t exponent)
{
    uint32_t size = (top & (sign - 1)) | (rest != 0), least_normal = exponent & -exponent;
    uint32_t rank = (size != 0) + (size >= least_normal) + (size >= exponent);
    uint32_t number = select_bits(all_ones_if(top & sign), 5 - rank, 6 + rank);
    return classes >> select_bits(all_ones_if(size > exponent), (size & least_normal / 2) != 0, number) & 1;
}

ROW_LOOP(class_f16, MAP_ROWS((MASK, U32, U32), is_in_class(a, 0, b, 0x8000, 0x7c00)));
ROW_LOOP(class_f32, MAP_ROWS((MASK, U32, U32), is_in_class(a, 0, b, F32_SIGN, F32_EXPONENT)));
ROW_LOOP(class_f64, MAP_ROWS((MASK, U32, U32),
                             is_in_class(first[WAVE_LANES + lane], a, b, F32_SIGN, F64_EXPONENT >> 32)));

Body comparison_body(const Opcode *opcode, bool *inverted)
{
    static const Loops *const classes[] = {
        [TYPE_F16] = &class_f16, [TYPE_F32] = &class_f32, [TYPE_F64] = &class_f64};
    static const Loops *const *const loops[] = {
        [TYPE_I16] = I32_loops, [TYPE_U16] = U32_loops, [TYPE_F16] = F32_loops,
        [TYPE_I32] = I32_loops, [TYPE_U32] = U32_loops, [TYPE_F32] = F32_loops,
        [TYPE_I64] = I64_loops, [TYPE_U64] = U64_loops, [TYPE_F64] = F64_loops};
    OperandType type = opcode->src[0];
    if (opcode->src[1] != type)
        return (Body){.loop = classes[type], .rules = READS_SUBNORMALS | HALF_BITS};
    unsigned top = type_is_float(type) ? IF_UNORDERED : IF_GREATER;
    *inverted = opcode->condition & top;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no comparison has a packed type
    return (Body){.loop = loops[type][(*inverted ? ~opcode->condition : opcode->condition) & (top - 1)]};
}
