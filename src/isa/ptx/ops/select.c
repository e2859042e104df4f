/* Finds the row of the form tables that an instruction fits. */
#include "isa/ptx/ops/forms.h"

#include <string.h>

static const Form *const families[] = {
    ptx_move_forms,    ptx_integer_forms,   ptx_float_forms,       ptx_logic_forms, ptx_compare_forms,
    ptx_convert_forms, ptx_bit_field_forms, ptx_approximate_forms, ptx_carry_forms,
};

/* A modifier that is not here only chooses between rows, or names what a zero field means. */
static const struct {
    char name[12];
    Modifiers sets;
} modifier_meanings[] = {
    {"lo", {.mode = HALF_LOW}},
    {"hi", {.mode = HALF_HIGH}},
    {"ftz", {.ftz = 1}},
    {"sat", {.sat = 1}},
    {"relu", {.relu = 1}},
    {"NaN", {.nan = 1}},
    {"xorsign", {.xorsign = 1}},
    {"abs", {.abs = 1}},
    {"rz", {.rounding = ROUND_ZERO}},
    {"rm", {.rounding = ROUND_DOWN}},
    {"rp", {.rounding = ROUND_UP}},
    {"rzi", {.rounding = ROUND_ZERO}},
    {"rmi", {.rounding = ROUND_DOWN}},
    {"rpi", {.rounding = ROUND_UP}},
    {"and", {.boolean = BOOLEAN_AND}},
    {"or", {.boolean = BOOLEAN_OR}},
    {"xor", {.boolean = BOOLEAN_XOR}},
    {"eq", {.mode = EQUAL}},
    {"ne", {.mode = LESS | GREATER}},
    {"lt", {.mode = LESS}},
    {"le", {.mode = LESS | EQUAL}},
    {"gt", {.mode = GREATER}},
    {"ge", {.mode = GREATER | EQUAL}},
    {"ls", {.mode = LESS | EQUAL}},
    {"hs", {.mode = GREATER | EQUAL}},
    {"equ", {.mode = UNORDERED | EQUAL}},
    {"neu", {.mode = UNORDERED | LESS | GREATER}},
    {"ltu", {.mode = UNORDERED | LESS}},
    {"leu", {.mode = UNORDERED | LESS | EQUAL}},
    {"gtu", {.mode = UNORDERED | GREATER}},
    {"geu", {.mode = UNORDERED | GREATER | EQUAL}},
    {"num", {.mode = LESS | EQUAL | GREATER}},
    {"nan", {.mode = UNORDERED}},
    {"finite", {.mode = CLASS_NORMAL | CLASS_SUBNORMAL}},
    {"infinite", {.mode = CLASS_INFINITE}},
    {"number", {.mode = CLASS_NORMAL | CLASS_SUBNORMAL | CLASS_INFINITE}},
    {"notanumber", {.mode = CLASS_NAN}},
    {"normal", {.mode = CLASS_NORMAL}},
    {"subnormal", {.mode = CLASS_SUBNORMAL}},
    {"clamp", {.mode = MODE_CLAMP}},
    {"shiftamt", {.mode = MODE_SHIFT_AMOUNT}},
    {"b4e", {.mode = PERMUTE_B4E}},
    {"rc8", {.mode = PERMUTE_RC8}},
    {"ecl", {.mode = PERMUTE_ECL}},
    {"ecr", {.mode = PERMUTE_ECR}},
    {"rc16", {.mode = PERMUTE_RC16}},
    {"u2", {.mode = PACK_2_BITS}},
    {"s2", {.mode = PACK_2_BITS | PACK_SIGNED}},
    {"u4", {.mode = PACK_4_BITS}},
    {"s4", {.mode = PACK_4_BITS | PACK_SIGNED}},
    {"u16x2", {.type = TYPE_U16}},
    {"s16x2", {.type = TYPE_S16}},
};

enum { MAX_SUFFIXES = 10 };

typedef struct {
    const char *text;
    size_t length;
} Word;

/* A mnemonic, taken apart at its dots. */
typedef struct {
    Word opcode, suffixes[MAX_SUFFIXES];
    unsigned suffix_count;
    unsigned type_suffixes; /* a bit for each suffix that is a type */
    Modifiers modifiers;
} Mnemonic;

static bool in_word(char c) { return (c >= '0' && c <= '9') || ((c | ' ') >= 'a' && (c | ' ') <= 'z'); }

static Word word_at(const char *text)
{
    size_t length = 0;
    while (in_word(text[length]))
        length++;
    return (Word){text, length};
}

static bool starts_with(const char *text, Word word)
{
    for (size_t i = 0; i < word.length; i++)
        if (text[i] != word.text[i])
            return false;
    return !in_word(text[word.length]);
}

static Modifiers meaning_of(Word modifier)
{
    for (size_t i = 0; i < COUNT_OF(modifier_meanings); i++)
        if (starts_with(modifier_meanings[i].name, modifier))
            return modifier_meanings[i].sets;
    return (Modifiers){0};
}

/* False if it has suffixes of a number or a spelling that no row has. */
static bool split_mnemonic(const char *text, Mnemonic *mnemonic)
{
    *mnemonic = (Mnemonic){.opcode = word_at(text)};
    for (text += mnemonic->opcode.length; *text == '.' && mnemonic->suffix_count < MAX_SUFFIXES;) {
        Word suffix = word_at(text + 1);
        PtxType type = ptx_type_named(suffix.text, suffix.length);
        if (type == TYPE_NONE) {
            mnemonic->modifiers.variant |= meaning_of(suffix).variant;
        } else {
            if (count_bits(mnemonic->type_suffixes) == 0)
                mnemonic->modifiers.type = type;
            if (count_bits(mnemonic->type_suffixes) <= 1)
                mnemonic->modifiers.source_type = type;
            mnemonic->type_suffixes |= 1u << mnemonic->suffix_count;
        }
        mnemonic->suffixes[mnemonic->suffix_count++] = suffix;
        text = suffix.text + suffix.length;
    }
    return *text == '\0';
}

/* suffixes = { choice | "{" choice "}" };  choice = "." word { "|" word } */
static bool suffixes_fit(const char *syntax, const Mnemonic *mnemonic)
{
    unsigned unused = (1u << mnemonic->suffix_count) - 1;
    while (*syntax) {
        bool optional = *syntax == '{';
        unsigned types = unused & mnemonic->type_suffixes, later_types = types & (types - 1), taken = 0;
        syntax += optional;
        do {
            syntax++;
            FOR_EACH_BIT(n, taken ? 0 : unused & ~later_types)
                if (starts_with(syntax, mnemonic->suffixes[n]))
                    taken = 1u << n;
            syntax += word_at(syntax).length;
        } while (*syntax == '|');
        syntax += optional;
        if (!taken && !optional)
            return false;
        unused &= ~taken;
    }
    return unused == 0;
}

static PtxType twice_as_wide(PtxType type)
{
    PtxType wide = TYPE_NONE + 1;
    while (ptx_types[wide].kind != ptx_types[type].kind || type_bits(wide) != 2 * type_bits(type))
        wide++;
    return wide;
}

static PtxType element_type(Word name, Modifiers with)
{
    switch (name.text[0]) {
    case 'T': return with.type;
    case 'S': return with.source_type;
    case 'W': return twice_as_wide(with.type);
    default: return ptx_type_named(name.text, name.length);
    }
}

/* operands = operand { ", " operand };  operand = type { "|" type } */
static bool operands_fit(const char *operands, const PtxForm *form, Modifiers with, PtxType *types)
{
    for (unsigned n = 0; n < form->operand_count && n < MAX_FORM_OPERANDS; n++) {
        unsigned elements = 0;
        do {
            Word name = word_at(operands);
            *types++ = element_type(name, with);
            elements++;
            operands += name.length + 1;
        } while (operands[-1] == '|');
        if (elements != form->operands[n].elements || form->operands[n].negated || form->operands[n].selector)
            return false;
        if (operands[-1] == '\0')
            return n + 1 == form->operand_count;
        operands++;
    }
    return false;
}

static bool select_row(const Form *row, const PtxForm *form, Modifiers with, PtxSelection *selection)
{
    *selection = (PtxSelection){
        .loop = row->loop,
        .variant = with.variant,
        .reads_carry = row->carry & CARRY_IN,
        .writes_carry = row->carry & CARRY_OUT,
    };
    if (!operands_fit(row->operands, form, with, selection->types))
        return false;
    bool literal = row->literal_cost.slots && form->operands[form->operand_count - 1].constant;
    Cost cost = literal ? row->literal_cost : row->cost;
    selection->unit = cost.unit;
    selection->slots = cost.slots;
    selection->depth = cost.depth;
    return true;
}

bool ptx_select(const PtxForm *form, PtxSelection *selection, Error *error)
{
    Mnemonic mnemonic;
    bool well_formed = split_mnemonic(form->mnemonic, &mnemonic), opcode_known = false;
    const Form *wrong_operands = NULL;
    for (size_t family = 0; family < COUNT_OF(families); family++) {
        for (const Form *row = families[family]; row->syntax; row++) {
            if (!starts_with(row->syntax, mnemonic.opcode))
                continue;
            opcode_known = true;
            if (!well_formed || !suffixes_fit(row->syntax + mnemonic.opcode.length, &mnemonic))
                continue;
            if (select_row(row, form, mnemonic.modifiers, selection))
                return true;
            wrong_operands = wrong_operands ? wrong_operands : row;
        }
    }
    if (wrong_operands) {
        unsigned expected = 1;
        for (const char *c = wrong_operands->operands; *c; c++)
            expected += *c == ',';
        if (expected != form->operand_count)
            return fail(error, ERROR_INVALID, "'%s' takes %u operands, not %u", form->mnemonic, expected,
                        form->operand_count);
        return fail(error, ERROR_INVALID,
                    "'%s' does not take these vectors, selectors or signs on its operands", form->mnemonic);
    }
    if (opcode_known)
        return fail(error, ERROR_UNSUPPORTED, "'%s': %.*s is not supported with these types and modifiers",
                    form->mnemonic, (int)mnemonic.opcode.length, mnemonic.opcode.text);
    return fail(error, ERROR_NOT_FOUND, "unknown instruction '%s'", form->mnemonic);
}
