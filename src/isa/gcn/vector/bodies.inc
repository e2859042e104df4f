/* Makes the loops of the file ROWS, and then their TABLE. A COMMON row is a BODY that also gets execute
 * functions of its own, a RARE one is built for one vector width only, and a WRITTEN one has its loop already. */
#define BODY(name, types, its_rules, ...) ROW_LOOP(name, MAP_ROWS(types, __VA_ARGS__));
#define COMMON(name, types, its_rules, ...) \
    DIRECT_ROW_LOOP(name, types, THIRD_OF(__VA_ARGS__, true, false, 0), MAP_ROWS(types, __VA_ARGS__));
#define RARE(name, types, its_rules, ...) RARE_ROW_LOOP(name, MAP_ROWS(types, __VA_ARGS__));
#define CLAMPED(name, types, ...) RARE_ROW_LOOP(name##_clamped, MAP_ROWS(types, __VA_ARGS__));
#define WRITTEN(name, its_rules)
#define LIKE(name, other, its_rules)
#include ROWS
#undef BODY
#undef COMMON
#undef RARE
#undef CLAMPED
#undef WRITTEN
#undef LIKE

#define WRITTEN(name, its_rules) [OP_##name].loop = &name, [OP_##name].rules = its_rules,
#define BODY(name, types, its_rules, ...) WRITTEN(name, its_rules)
#define COMMON BODY
#define RARE BODY
#define CLAMPED(name, ...) [OP_##name].clamped = &name##_clamped,
#define LIKE(name, other, its_rules) [OP_##name] = {.like = &gcn_opcodes[OP_##other], .rules = its_rules},
const Body TABLE[OPCODE_COUNT] = {
#include ROWS
};
