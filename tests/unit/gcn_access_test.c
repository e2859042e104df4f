/* Every access in the tables has a body, or is one of the few that are refused. */
#include "isa/gcn/lower.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static bool should_be_refused(const char *name)
{
    static const char *const prefixes[] = {"ds_gws_init",  "ds_gws_sema_",           "ds_ordered_count",
                                           "s_scratch_",   "buffer_store_lds_dword", "image_gather4h",
                                           "image_get_lod"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

/* An instruction with no result among its other operands. */
static uint64_t encode(const Opcode *opcode)
{
#define AS_BITS(id, mask, bits) bits,
    static const uint32_t fixed_bits[] = {ENCODINGS(AS_BITS)};
    uint64_t bits = fixed_bits[opcode->encoding], number = opcode->number;
    switch (opcode->encoding) {
    case ENCODING_DS: return bits | number << 17 | (opcode->dst ? (uint64_t)8 << 56 : 0);
    case ENCODING_MTBUF: return bits | number << 15;
    case ENCODING_MIMG: return bits | number << 18 | (opcode->atomic == ATOMIC_OP_CMPSWAP ? 3 : 1) << 8;
    default: return bits | number << 18;
    }
}

static void every_access_has_a_body(void **state)
{
    Arena arena = {0};
    unsigned lowered = 0;
    for (Processor processor = 0; processor < PROCESSOR_COUNT; processor++) {
        for (const Opcode *opcode = gcn_opcodes; opcode < gcn_opcodes + OPCODE_COUNT; opcode++) {
            if (opcode->encoding < ENCODING_SMEM ||
                opcode_find(processor, opcode->encoding, opcode->number) != opcode)
                continue;
            uint32_t words[2] = {(uint32_t)encode(opcode), (uint32_t)(encode(opcode) >> 32)};
            Error error = {0};
            Lowering lowering = {.processor = processor, .arena = &arena, .error = &error, .vgprs = 32};
            Instruction instruction;
            Insn in = {0};
            bool has_body = gcn_decode(processor, words, 2, &instruction, &error) &&
                            lower_instruction(&lowering, &instruction, &in);
            if (has_body == should_be_refused(opcode->name) || (!has_body && error.kind != ERROR_UNSUPPORTED))
                fail_msg("%s: %s", opcode->name, has_body ? "has a body" : error.message);
            assert_true(!has_body || (in.exec && (in.counted_by || in.unit == UNIT_BRANCH)));
            lowered += has_body;
            free(lowering.constants.items);
        }
    }
    assert_true(lowered > 2000);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_access_has_a_body)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
